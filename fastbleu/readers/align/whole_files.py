"""Files read whole into memory, for work that needs every segment at once."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from fastbleu.errors import InputWarning
from fastbleu.inputs.advice import Advisor
from fastbleu.inputs.corpus import Corpus
from fastbleu.readers.align.aligned import FileChunk, Segments, chunks_of_files, chunks_of_texts
from fastbleu.readers.align.segment_ids import OTHER_IDS, whole_numbers
from fastbleu.readers.formats.catalogue import blocks_of
from fastbleu.readers.formats.sources import Location, Source, sources_of, text_source
from fastbleu.readers.io.blocks import NUMBERING, Block, note_absent
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.options import Reading
from fastbleu.text.texts import Texts


def read_segments(location: Location, reading: Reading) -> Texts:
    """Every line of a file, blank ones too, or a table's hypothesis column. "-" is stdin."""
    source = text_source(location, reading)
    return _texts(source, chunks_of_files([source]))


def read_texts(location: Location, reading: Reading) -> Texts:
    """The texts of a file by itself, in any format. Blank lines at its end are no texts."""
    source = text_source(location, reading)
    return _texts(source, chunks_of_texts(source))


def read_corpus(hypothesis: Location, references: Sequence[Location], reading: Reading) -> Corpus:
    """With no `references`, they are in the hypotheses' own file."""
    sources = sources_of(hypothesis, references, reading)
    return Segments.of(whole(sources[0], chunks_of_files(sources)), reading.blank_is_missing).corpus


def whole(
    source: Source, file_chunks: Iterable[FileChunk], advisor: Advisor | None = None
) -> Parsed:
    """All these chunks as one. An `advisor` that is shared gives no message twice."""
    parsed = Parsed.joined(list(map(FileChunk.parsed, file_chunks)))
    parsed.advice.pop(NUMBERING, None)
    if isinstance(disorder := parsed.advice.get(OTHER_IDS), InputWarning):
        parsed.advice[OTHER_IDS] = disorder.within(source.name)
    (advisor or Advisor([])).give({str(message): message for message in parsed.advice.values()})
    parsed = replace(parsed, advice={})
    note_absent(source.name, parsed.absent_count)
    return parsed


def held(source: Source) -> Source:
    """The same file with its rows in memory, just as they stand, to be read any number of times."""
    return replace(
        source, held=Parsed.joined(list(map(Block.parsed, blocks_of(source))) or [Parsed()])
    )


def _texts(source: Source, file_chunks: Iterable[FileChunk]) -> Texts:
    parsed = whole(source, file_chunks)
    assert parsed.hypotheses is not None
    if source.is_ranked and parsed.ids is not None:  # a decoder writes its batches by length
        return parsed.hypotheses[np.argsort(whole_numbers(parsed.ids))]
    return parsed.hypotheses
