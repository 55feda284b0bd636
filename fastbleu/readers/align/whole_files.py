"""Files read whole into memory, for work that needs every segment at once."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from fastbleu.arrays import Int64s
from fastbleu.checks.collector import Collector
from fastbleu.checks.files import for_corpus_score
from fastbleu.inputs.corpus import groups_of
from fastbleu.inputs.references import Grouped
from fastbleu.readers.align.aligned import FileChunk, chunks_of_files, chunks_of_texts
from fastbleu.readers.formats.base import Source
from fastbleu.readers.formats.batches import blocks_of
from fastbleu.readers.formats.catalogue import format_by_suffix
from fastbleu.readers.formats.sources import reference_sources, text_source
from fastbleu.readers.io.blocks import Block, note_absent
from fastbleu.readers.io.cells import merged, whole_numbers
from fastbleu.readers.io.locations import Location
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.options import Reading
from fastbleu.text.alternatives import no_choice
from fastbleu.text.texts import Texts


def read_segments(location: Location, reading: Reading) -> Texts:
    """Every line of a file, blank ones too, or a table's hypothesis column. "-" is stdin."""
    source = text_source(location, reading)
    return _texts(source, chunks_of_files([source]))


def read_texts(location: Location, reading: Reading) -> Texts:
    """The texts of a file by itself, in any format. Blank lines at its end are no texts."""
    source = text_source(location, reading)
    return _texts(source, chunks_of_texts(source))


def read_references(locations: Sequence[str], reading: Reading) -> Grouped:
    """Reference files by themselves. The columns that were named apply only if they are tables."""
    if not (reading.ref_format or reading.table_format or format_by_suffix(Shard(locations[0]))):
        reading = replace(reading, ref_columns=(), id_column=None)
    sources = reference_sources(locations, reading)
    return plain_references(whole(sources[0], chunks_of_files(sources)))


def plain_references(parsed: Parsed) -> Grouped:
    if parsed.has_alternatives:
        raise no_choice("this command")
    references, counts = merged(parsed.references)
    return Grouped(references, groups_of(counts))


def whole(
    source: Source, file_chunks: Iterable[FileChunk], collector: Collector | None = None
) -> Parsed:
    """All these chunks as one. A `collector` that is shared tells nothing twice."""
    parsed = Parsed.joined(list(map(FileChunk.parsed, file_chunks)))
    (collector or Collector()).report(for_corpus_score(parsed.findings))
    note_absent(source.name, parsed.absent_count)
    return replace(parsed, findings=[])


def all_rows(source: Source) -> Parsed:
    """A file's rows just as they stand, not joined to any other file's."""
    return Parsed.joined(list(map(Block.parsed, blocks_of(source))) or [Parsed()])


def held(source: Source) -> Source:
    """The same file with its rows in memory, to be read any number of times."""
    return replace(source, held=all_rows(source))


def decoder_order(ids: Texts) -> Int64s:
    """The rows in the order of their ids. Decoders write theirs sorted by the text's length."""
    return np.argsort(whole_numbers(ids))


def _texts(source: Source, file_chunks: Iterable[FileChunk]) -> Texts:
    parsed = whole(source, file_chunks)
    assert parsed.hypotheses is not None
    if source.is_ranked and parsed.ids is not None:
        return parsed.hypotheses[decoder_order(parsed.ids)]
    return parsed.hypotheses
