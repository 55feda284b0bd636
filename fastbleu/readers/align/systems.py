"""Several systems' files, aligned in one order: the references', or else the first file's.

If the systems' files bring the references or the labels, those of the first file hold for all,
and no other file may contradict them.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace

import numpy as np

from fastbleu.checks.collector import Collector
from fastbleu.errors import InputError
from fastbleu.inputs.corpus import Corpus, LineNumbers
from fastbleu.inputs.labels import Labels
from fastbleu.readers.align.aligned import FileChunk, Segments, chunks_of_files
from fastbleu.readers.align.lengths import no_segments
from fastbleu.readers.align.passes import FileChunks, Pass, pass_in_step
from fastbleu.readers.align.whole_files import held, whole
from fastbleu.readers.formats.base import Source
from fastbleu.readers.formats.batches import lacks_column
from fastbleu.readers.formats.sources import (
    check_together,
    hypothesis_source,
    leader_of,
    reference_sources,
    sources_of,
    with_columns,
)
from fastbleu.readers.io.blocks import Block
from fastbleu.readers.io.cells import Cells, last_filled, whole_numbers
from fastbleu.readers.io.locations import Location
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.options import Reading
from fastbleu.text.texts import Texts

# How many systems are compared with the first in one pass. More would shrink their chunks.
_SYSTEMS_IN_STEP = 8


class _Alignment:
    """What the systems share, and how each is read beside that."""

    def __init__(
        self, references: Sequence[Location], reading: Reading, workers: int | None
    ) -> None:
        shared = reference_sources(references, reading) if references else []
        column = reading.group_by
        in_shared = reading.groups is not None or (
            column and any(s.is_table and not lacks_column(s, column) for s in shared)
        )
        self.shared = with_columns(
            shared, reading if in_shared else replace(reading, group_by=None)
        )
        self.model: Source | None = None  # the first system, if it has references or labels
        self._reading = replace(reading, groups=None, group_by=None if in_shared else column)
        self._has_references, self._workers = bool(references), workers
        self._first: tuple[str, int] | None = None  # its name and its number of segments

    @property
    def needs_model(self) -> bool:
        return not self._has_references or self._reading.group_by is not None

    def source_of(self, path: str) -> Source:
        """A system's file. Only the model must have the column to group by."""
        reading = self._reading
        if self.model is not None and reading.group_by is not None:
            source = hypothesis_source(path, reading)
            if not source.is_table or lacks_column(source, reading.group_by):
                reading = replace(reading, group_by=None)
        if not self._has_references:
            return _as_one_source(sources_of(path, [], reading))
        (source,) = with_columns([hypothesis_source(path, reading)], reading)
        check_together([source, *self.shared], reading)
        return source

    def pass_over(self, systems: Sequence[Source]) -> Pass:
        found = pass_in_step(systems, self.shared, self.model, self._workers)
        if len(systems) > 1:
            return found
        return found._replace(chunks=self._as_long_as_first(systems[0].name, found.chunks))

    def _as_long_as_first(self, name: str, chunks: FileChunks) -> FileChunks:
        """Blank lines that end the references are segments if the first system has them too."""
        end = 0
        with closing(chunks):
            for chunk in chunks:
                end = chunk.first + len(chunk)
                yield from _before_end(chunk, name, *self._first) if self._first else [chunk]
        if self._first is None:
            self._first = name, end
        elif end < self._first[1]:
            yield _blank_after(chunk, self._first[1] - end)


def passes_over(
    paths: Sequence[str],
    references: Sequence[Location],
    reading: Reading,
    *,
    one_by_one: bool = False,
    workers: int | None = None,
) -> Iterator[Pass]:
    """The systems in turn, as their files are read. Finish each pass before taking the next.

    Several share a pass where that spares reading a file again, unless they must go `one_by_one`.
    """
    alignment = _Alignment(references, reading, workers)
    first = alignment.source_of(paths[0])
    alignment.model = first if alignment.needs_model else None
    repeated = [*alignment.shared, *[first] * alignment.needs_model]
    size = _SYSTEMS_IN_STEP if alignment.needs_model else 1
    if any(shard.is_stream for one in repeated if one.held is None for shard in one.shards):
        size = len(paths)
    size = 1 if one_by_one else size
    for start in range(0, len(paths), size):
        places = range(start, min(start + size, len(paths)))
        yield alignment.pass_over(
            [alignment.source_of(paths[at]) if at else first for at in places]
        )


class WholeSystems:
    """The systems in memory, in any sequence. The first of `paths` that can be read leads.

    `labels` and `lines` are known once a system has been read. `lines` gives each segment's line,
    from 0, in a file with a number for each segment, and is None if that is its own position.
    """

    def __init__(
        self,
        paths: Sequence[str],
        references: Sequence[Location],
        reading: Reading,
        workers: int | None = None,
    ) -> None:
        self._alignment, self._collector = _Alignment(references, reading, workers), Collector()
        self._alignment.shared = list(map(held, self._alignment.shared))
        for source in self._alignment.shared:
            if not source.held:
                raise no_segments(source)
        self._untried = iter(paths)
        self._failures: dict[str, InputError] = {}
        self._first: tuple[str, Corpus] | None = None
        self.labels: Labels | None = None
        self.lines: LineNumbers | None = None

    def read(self, path: str) -> Corpus:
        while self._first is None and path not in self._failures:
            self._try_as_first(next(self._untried))
        if self._first is None or path in self._failures:
            raise self._failures[path]
        first_path, corpus = self._first
        if path == first_path:
            return corpus
        with _naming(path):
            hypotheses = self._whole(self._alignment.source_of(path)).hypotheses
        assert hypotheses is not None
        return replace(corpus, hypotheses=hypotheses)

    def _try_as_first(self, path: str) -> None:
        alignment = self._alignment
        try:
            with _naming(path):
                source = alignment.source_of(path)
                source = held(source) if alignment.needs_model else source
                segments = Segments.of(self._whole(source))
        except InputError as error:
            self._failures[path] = error.at(error.place)  # without the text in its traceback
            return
        alignment.model = source if alignment.needs_model else None
        self._first, self.labels = (path, segments.corpus), segments.labels
        self.lines = _lines_by_id([source, *alignment.shared])

    def _whole(self, source: Source) -> Parsed:
        return whole(source, self._alignment.pass_over([source]).chunks, self._collector)


def _as_one_source(sources: Sequence[Source]) -> Source:
    """A log with hypotheses and references is two sources, which are joined in memory."""
    if len(sources) == 1:
        return sources[0]
    parts = [
        replace(chunk.parsed(), ids=chunk.blocks[1].parsed().ids)
        for chunk in chunks_of_files(sources)
    ]
    return replace(sources[0], held=Parsed.joined(parts))


def _lines_by_id(sources: Sequence[Source]) -> LineNumbers | None:
    """A decoder's log has its segments out of order, and their ids are the numbers of lines."""
    leader = sources[leader_of(sources)]
    if not leader.format.is_ranked or leader.held is None or leader.held.ids is None:
        return None
    return LineNumbers(np.argsort(np.argsort(whole_numbers(leader.held.ids))), len(leader.held))


def _before_end(chunk: FileChunk, name: str, first_name: str, length: int) -> list[FileChunk]:
    """The chunk without the segments past `length`, whose hypotheses must be blank."""
    rows = max(0, length - chunk.first)
    if rows >= len(chunk):
        return [chunk]
    beyond = chunk.blocks[0][rows:].parsed().hypotheses
    if beyond is not None and last_filled(beyond):
        raise InputError(f"{name} has text after segment {length:,}, the last of {first_name}")
    return [FileChunk([block[:rows] for block in chunk.blocks], chunk.first)] if rows else []


def _blank_after(chunk: FileChunk, rows: int) -> FileChunk:
    like, blank = chunk.parsed(), Texts.of([""] * rows)
    parsed = Parsed(
        blank,
        [Cells(blank) for _ in like.references],
        labels=None if like.labels is None else [""] * rows,
        absent=None if like.absent is None else np.zeros(rows, np.bool_),
        signed=like.signed,
    )
    return FileChunk([Block.of(parsed)], chunk.first + len(chunk))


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
