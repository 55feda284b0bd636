"""Several systems' files, aligned in one order: the references', or else the first file's.

If the systems' files bring the references or the labels, those of the first file hold for all,
and no other file may contradict them.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fastbleu.arrays import Int64s
from fastbleu.checks.collector import Collector
from fastbleu.errors import InputError
from fastbleu.inputs.corpus import Corpus, LineNumbers
from fastbleu.inputs.labels import Labels
from fastbleu.readers.align.aligned import FileChunk, Segments, chunks_of_files, skips_absent
from fastbleu.readers.align.blank_ends import filled_rows
from fastbleu.readers.align.lengths import no_segments
from fastbleu.readers.align.passes import FileChunks, Pass, pass_in_step
from fastbleu.readers.align.segment_ids import numbered
from fastbleu.readers.align.whole_files import held, whole
from fastbleu.readers.formats.base import FileFormat, Source
from fastbleu.readers.formats.batches import lacks_column
from fastbleu.readers.formats.catalogue import format_by_suffix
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
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.options import Reading
from fastbleu.text.texts import Texts

# How many systems are compared with the first in one pass. More would shrink their chunks.
_SYSTEMS_IN_STEP = 8

_LINE = "line"


class Part(NamedTuple):
    """One of several systems in a file."""

    path: str
    format: FileFormat


def parts_of(path: str, reading: Reading) -> dict[str, Part]:
    """By the systems' names. It is empty unless the file has several, and none was chosen."""
    named = format_by_suffix(shard := Shard(path))
    if named and named.systems and reading.hyp_column is None and not shard.is_stream:
        with suppress(InputError, OSError):  # a bad file is reported when it is scored
            source = hypothesis_source(path, reading)
            formats = source.format.systems(source) if source.format.systems else {}
            return {name: Part(path, own) for name, own in formats.items()}
    return {}


class _Alignment:
    """What the systems share, and how each is read beside that."""

    def __init__(
        self, references: Sequence[Location], reading: Reading, workers: int | None
    ) -> None:
        shared = reference_sources(references, reading) if references else []
        column = reading.group_by
        in_shared = reading.groups is not None or (
            column and any(_may_have(source, column) for source in shared)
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
            if not _may_have(source, reading.group_by):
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
    if one_by_one:
        size = 1
    if skips_absent([first]):  # the segments that all systems have are known only side by side
        if one_by_one:
            raise InputError(
                "a cluster scores one system at a time, so it cannot skip what another one lacks",
                hint="score these systems on one machine",
            )
        size = len(paths)
    for start in range(0, len(paths), size):
        places = range(start, min(start + size, len(paths)))
        yield alignment.pass_over(
            [alignment.source_of(paths[at]) if at else first for at in places]
        )


class WholeSystems:
    """The systems in memory, in any sequence. The first of `paths` that can be read leads.

    `labels` and `lines` are known once a system has been read. `lines` is None if the segments are
    just those of the references, in their order. The keys of `parts` can stand among the paths.
    """

    def __init__(
        self,
        paths: Sequence[str],
        references: Sequence[Location],
        reading: Reading,
        workers: int | None = None,
        parts: Mapping[str, Part] | None = None,
    ) -> None:
        self._parts = parts or {}
        self._alignment, self._collector = _Alignment(references, reading, workers), Collector()
        self._alignment.shared = list(map(_filled, self._alignment.shared))
        self._waiting, self._skips = list(paths), reading.missing == "skip"
        self._opening: dict[str, Corpus | InputError] = {}  # what was read to settle the segments
        self._corpus: Corpus | None = None
        self.labels: Labels | None = None
        self.lines: LineNumbers | None = None

    def read(self, path: str) -> Corpus:
        while self._corpus is None and path not in self._opening:
            # The segments that all systems have are known only once all are read.
            count = len(self._waiting) if self._skips else 1
            self._settle(self._waiting[:count])
            del self._waiting[:count]
        if path not in self._opening:
            with _naming(path):
                (parsed,) = self._whole([self._source_of(path)])
            return self._with_hypotheses(parsed)
        if isinstance(found := self._opening[path], InputError):
            raise found
        return found

    def _source_of(self, path: str) -> Source:
        if (part := self._parts.get(path)) is None:
            return self._alignment.source_of(path)
        return replace(self._alignment.source_of(part.path), name=path, format=part.format)

    def _settle(self, paths: Sequence[str]) -> None:
        """Read these systems together, and take the segments and their labels from the first."""
        alignment, sources = self._alignment, dict[str, Source]()
        for path in paths:
            with self._noting_failure([path]), _naming(path):
                source = self._source_of(path)
                sources[path] = _filled(source) if alignment.needs_model or self._skips else source
                if alignment.needs_model and alignment.model is None:
                    alignment.model = sources[path]
        if not sources:
            return
        with self._noting_failure(sources), _naming(*sources):
            systems, total = self._numbered(list(sources.values()))
            parts = self._whole(systems)
            segments = Segments.of(parts[0])
            self._corpus, self.labels = segments.corpus, segments.labels
            self._opening |= zip(sources, map(self._with_hypotheses, parts), strict=True)
            if lines := segments.kept.get(_LINE):
                self.lines = LineNumbers(np.array(lines), max(total, max(lines) + 1))
        if self._corpus is None:
            alignment.model = None

    def _numbered(self, systems: list[Source]) -> tuple[list[Source], int]:
        """Give the leading file a column of line numbers, if segments can move or be skipped."""
        alignment, files = self._alignment, [*systems, *self._alignment.shared]
        leader = files[at := leader_of(files)]
        if leader.held is None or not (self._skips or leader.format.is_ranked):
            return systems, 0
        lines, total = _line_numbers(leader, leader.held)
        files[at] = replace(leader, held=replace(leader.held, kept={_LINE: lines.tolist()}))
        alignment.model = alignment.model and files[0]
        alignment.shared = files[len(systems) :]
        return files[: len(systems)], total

    def _whole(self, systems: list[Source]) -> list[Parsed]:
        chunks = list(self._alignment.pass_over(systems).chunks)
        return [
            whole(source, chunks[at :: len(systems)], self._collector)
            for at, source in enumerate(systems)
        ]

    def _with_hypotheses(self, parsed: Parsed) -> Corpus:
        assert self._corpus is not None
        assert parsed.hypotheses is not None
        return replace(self._corpus, hypotheses=parsed.hypotheses)

    @contextmanager
    def _noting_failure(self, paths: Iterable[str]) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            # A copy, since the traceback holds the files' text.
            self._opening |= dict.fromkeys(paths, error.at(error.place))


def _may_have(source: Source, column: str) -> bool:
    return not lacks_column(source, column) if source.is_table else column in source.format.fields


def _filled(source: Source) -> Source:
    """The file in memory. It must have some rows."""
    if not (source := held(source)).held:
        raise no_segments(source)
    return source


def _as_one_source(sources: Sequence[Source]) -> Source:
    """A log with hypotheses and references is two sources, which are joined in memory."""
    if len(sources) == 1:
        return sources[0]
    parts = [
        replace(chunk.parsed(), ids=chunk.blocks[1].parsed().ids)
        for chunk in chunks_of_files(sources)
    ]
    return replace(sources[0], held=Parsed.joined(parts))


def _line_numbers(leader: Source, rows: Parsed) -> tuple[Int64s, int]:
    """Each row's line in a file with a number for each segment, and how many lines that has."""
    if rows.ids is None:
        return np.arange(len(rows)), filled_rows(leader, rows)
    if leader.format.is_ranked:  # a decoder writes out of order, and its ids count the lines
        lines = np.unique(whole_numbers(rows.ids), return_inverse=True)[1]
    else:  # several rows of references may share an id
        lines = numbered(rows.ids)
    return lines, int(lines.max()) + 1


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
def _naming(path: str, *others: str) -> Iterator[None]:
    """Place errors in the file that is read. Where there are `others`, errors name their own."""
    try:
        yield
    except OSError as error:
        raise InputError(error.strerror or error, place=path) from None
    except InputError as error:
        raise (
            error if others or error.message(shell=True).startswith(path) else error.within(path)
        ) from None
