"""Many systems, each read whole against the same references."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from fastbleu.errors import Hint, InputError, Option
from fastbleu.inputs.advice import Advisor
from fastbleu.inputs.corpus import Corpus
from fastbleu.inputs.labels import Labels
from fastbleu.readers.align.aligned import FileChunk, Segments, chunks_of_files
from fastbleu.readers.align.labels import check_same_labels
from fastbleu.readers.align.lengths import no_segments
from fastbleu.readers.align.whole_files import held, whole
from fastbleu.readers.formats.base import Source
from fastbleu.readers.formats.batches import lacks_column
from fastbleu.readers.formats.sources import (
    check_together,
    hypothesis_source,
    reference_sources,
    sources_of,
    with_columns,
)
from fastbleu.readers.io.blocks import note_absent
from fastbleu.readers.io.cells import first_difference, joined, last_filled, merged
from fastbleu.readers.io.locations import STDIN, Location
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.options import Reading
from fastbleu.text.texts import Texts


class Systems:
    """Every corpus has the same segments in the same order. The first system settles them.

    With no `references`, each system's file has its own, and they must agree. `labels` and `ids`
    are known once a system has been read, and are None where the files give none.
    """

    def __init__(
        self, references: Sequence[Location], reading: Reading, workers: int | None = None
    ) -> None:
        self._workers, self._advisor = workers, Advisor([])
        self._reading = replace(reading, keep_ids=not references, groups=None)
        shared = reference_sources(references, reading) if references else []
        column = reading.group_by
        if column and any(s.is_table and not lacks_column(s, column) for s in shared):
            self._reading = replace(self._reading, group_by=None)
        else:
            column = None
        wanted = replace(reading, keep_columns=(), keep_ids=bool(shared), group_by=column)
        self._shared = list(map(held, with_columns(shared, wanted)))
        for source in self._shared:
            if not source.held:
                raise no_segments(source)
        self._has_references = bool(references)
        if not references and not reading.ref_columns:
            # Said now rather than of each system, unless they are logs with their own references.
            sources_of(STDIN, [], self._reading)
        self._first: tuple[Source, Parsed, Corpus] | None = None
        self.labels: Labels | None = None
        self.ids: list[Any] | None = None

    def read(self, path: str) -> Corpus:
        with _naming(path):
            sources = self._sources(path)
            chunks = chunks_of_files(sources, workers=self._workers)
            if self._first is None:
                return self._settle(sources[0], whole(sources[0], chunks, self._advisor))
            first_source, first, corpus = self._first
            if self._has_references:
                parsed = whole(sources[0], chunks, self._advisor)
            else:
                own = replace(sources[0], held=whole(sources[0], chunks, self._advisor))
                parsed = self._beside(own, first_source, first)
            assert parsed.hypotheses is not None
            hypotheses = _as_long_as(parsed.hypotheses, path, len(corpus), first_source.name)
            if self._reading.group_by is not None and self.labels is not None:
                check_same_labels(parsed, path, self.labels, first_source.name)
            return Corpus(hypotheses, corpus.references, corpus.groups)

    def _sources(self, path: str) -> list[Source]:
        reading = self._reading
        if self._first is not None and reading.group_by is not None:
            source = hypothesis_source(path, reading)
            if not source.is_table or lacks_column(source, reading.group_by):
                reading = replace(reading, group_by=None)
        if not self._has_references:
            return [*sources_of(path, [], reading), *(self._shared if self._first is None else [])]
        sources = [*with_columns([hypothesis_source(path, reading)], reading), *self._shared]
        check_together(sources, reading)
        return sources

    def _settle(self, source: Source, parsed: Parsed) -> Corpus:
        segments = Segments.of(parsed)
        self._first = source, parsed, segments.corpus
        self.labels = segments.labels
        self.ids = parsed.kept.get(self._reading.id_column or "id")
        return segments.corpus

    def _beside(self, source: Source, first_source: Source, first: Parsed) -> Parsed:
        """The rows of a file that has references of its own, in the first file's order."""
        leader = replace(first_source, has_hypotheses=False, held=replace(first, hypotheses=None))
        parts = []
        for file_chunk in chunks_of_files([source, leader], workers=self._workers):
            check_same_references(file_chunk, [source, leader], self._reading)
            parts.append(file_chunk.blocks[0].parsed())
        parsed = Parsed.joined(parts)
        assert source.held is not None
        note_absent(source.name, parsed.absent_count - source.held.absent_count)
        return parsed


def check_same_references(
    file_chunk: FileChunk, sources: Sequence[Source], reading: Reading
) -> None:
    """Tables that bring their own references can be compared only if those agree, row for row."""
    *others, first = (block.parsed() for block in file_chunk.blocks)
    for source, other in zip(sources, others, strict=False):
        rows = slice(None) if other.absent is None else np.flatnonzero(~other.absent)
        ours, theirs = (
            merged([cells[rows] for cells in part.references]) for part in (other, first)
        )
        if np.array_equal(ours[1], theirs[1]) and first_difference(ours[0], theirs[0]) is None:
            continue
        problem = f"{source.name} has other references than {sources[-1].name}"
        if source.has_ids:
            raise InputError(f"{problem} under the same ids")
        raise InputError(
            f"{problem}, or has them in another order",
            hint=Hint.naming("if the rows have ids, join them with {}", Option("id_column")),
        )


def _as_long_as(hypotheses: Texts, name: str, length: int, first_name: str) -> Texts:
    """Blank lines that end the references are segments if the first system has them too."""
    if last_filled(hypotheses) > length:
        raise InputError(
            f"{name} has {len(hypotheses):,} segments, but {first_name} has {length:,}"
        )
    if len(hypotheses) >= length:
        return hypotheses[:length]
    return joined([hypotheses, Texts.of([""] * (length - len(hypotheses)))])


@contextmanager
def _naming(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(error.strerror or error, place=path) from None
    except InputError as error:
        raise (
            error if error.message(shell=True).startswith(path) else error.within(path)
        ) from None
