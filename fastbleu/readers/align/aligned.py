"""Several files read in step, as chunks of segments that a worker turns into a `Corpus`."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any, NamedTuple

from fastbleu.errors import InputError, InputWarning
from fastbleu.inputs.advice import Advice
from fastbleu.inputs.corpus import Corpus, groups_of
from fastbleu.inputs.labels import Labels
from fastbleu.readers.align.joining import joined_by_id, no_segments, taking_part
from fastbleu.readers.align.segment_ids import id_advice
from fastbleu.readers.formats.catalogue import readers_of
from fastbleu.readers.formats.label_files import labels_in
from fastbleu.readers.formats.line_files import format_warning
from fastbleu.readers.formats.sources import Source
from fastbleu.readers.io.blocks import Block, Blocks, Cursor, copies, note_blank_lines, until_used
from fastbleu.readers.io.cells import last_filled, merged
from fastbleu.readers.io.line_reader import Lines
from fastbleu.readers.io.parsed import Parsed


class Extent(NamedTuple):
    """How many rows a file has, and how many there are up to the last that is not blank."""

    rows: int = 0
    filled: int = 0
    doubt: InputWarning | None = None  # about its format, which would explain a wrong length

    def then(self, other: "Extent") -> "Extent":
        filled = self.rows + other.filled if other.filled else self.filled
        return Extent(self.rows + other.rows, filled, self.doubt or other.doubt)


@dataclass(slots=True, eq=False)
class Segments:
    corpus: Corpus
    kept: dict[str, list[Any]]
    advice: Advice
    labels: Labels | None = None
    absent: int = 0  # hypotheses that the files lack, and that are scored as empty
    remove_bpe: str | None = None

    @staticmethod
    def of(parsed: Parsed, blank_is_missing: bool, first: int = 0) -> "Segments":
        assert parsed.hypotheses is not None
        references, counts = merged(parsed.references, blank_is_missing)
        return Segments(
            Corpus(parsed.hypotheses, references, groups_of(counts, first), first),
            parsed.kept,
            parsed.advice,
            None if parsed.labels is None else labels_in(parsed.labels),
            parsed.absent_count,
            parsed.remove_bpe,
        )

    def __getitem__(self, rows: slice) -> "Segments":
        """What is said of all the segments stays with the first of them."""
        return Segments(
            self.corpus[rows],
            {name: cells[rows] for name, cells in self.kept.items()},
            {} if rows.start else self.advice,
            None if self.labels is None else self.labels[rows],
            0 if rows.start else self.absent,
            self.remove_bpe,
        )


@dataclass(slots=True)
class FileChunk:
    """The same rows of each file, after `first` earlier ones."""

    blocks: list[Block]
    first: int

    def __len__(self) -> int:
        return len(self.blocks[0])

    def parsed(self) -> Parsed:
        """All that the files supply, in their order."""
        parts = list(map(Block.parsed, self.blocks))
        parsed = Parsed.side_by_side(parts)
        parsed.advice |= id_advice(parts, self.first)
        return parsed

    def segments(self, blank_is_missing: bool) -> Segments:
        return Segments.of(self.parsed(), blank_is_missing, self.first)


class Assignment(NamedTuple):
    """Some of the segments: `length` of them after `first`, with rows to skip in each source."""

    first: int
    length: int
    skips: tuple[int, ...]


def chunks_of_files(
    sources: Sequence[Source], assignment: Assignment | None = None, workers: int | None = None
) -> Generator[FileChunk, None, None]:
    """Every segment, or those assigned. Files of unequal length are an error at their end.

    Files with ids are parsed here, by `workers` threads, and come in the references' order.
    """
    with ExitStack() as stack:
        readers = [stack.enter_context(closing(reader)) for reader in readers_of(sources)]
        if members := taking_part(sources):
            join = joined_by_id(
                [sources[i] for i in members], [readers[i] for i in members], workers
            )
            stack.enter_context(closing(join))
            for place, parts in enumerate(copies(join, len(members))):
                readers[members[place]] = _one_side(parts, place)
        cursors = list(map(Cursor, readers))
        doubts = [_doubt(s, cursor.block) for s, cursor in zip(sources, cursors, strict=True)]
        first, stop = (
            (assignment.first, assignment.first + assignment.length) if assignment else (0, 1 << 62)
        )
        for cursor, rows in zip(cursors, assignment.skips if assignment else (), strict=False):
            cursor.skip(rows)
        while rows := min(stop - first, *(len(cursor.block or ()) for cursor in cursors)):
            yield FileChunk([cursor.take(rows) for cursor in cursors], first)
            first += rows
        if assignment is None:
            rests = _rests(sources, cursors)
            starts = (Extent(first, first, doubt) for doubt in doubts)
            common_length(sources, list(map(Extent.then, starts, rests)))
        elif first < stop:
            raise InputError(f"{sources[0].name} or its references changed while they were read")


def _one_side(joined: Iterator[list[Parsed]], place: int) -> Blocks:
    for parts in joined:
        yield from until_used(Block.of(parts[place]))


def _rests(sources: Sequence[Source], cursors: Sequence[Cursor]) -> list[Extent]:
    """What each file has left. They take turns, since joined files are read together."""
    extents = [Extent()] * len(sources)
    while any(cursor.block for cursor in cursors):
        for index, (source, cursor) in enumerate(zip(sources, cursors, strict=True)):
            if cursor.block:
                extents[index] = extents[index].then(extent_of(source, [cursor.block]))
                cursor.advance(None)
    return extents


def chunks_of_texts(source: Source, workers: int | None = None) -> Generator[FileChunk, None, None]:
    """One file by itself. Blank lines at the end of a line file are no texts."""
    first, blank = 0, list[Block]()
    with closing(chunks_of_files([source], workers=workers)) as file_chunks:
        for file_chunk in file_chunks:
            (block,) = file_chunk.blocks
            if filled := _filled(source, block):
                for part in [*blank, block[:filled]]:
                    yield FileChunk([part], first)
                    first += len(part)
                blank = []
            if filled < len(block):
                blank.append(block[filled:])
    text_length(source, Extent(first + sum(map(len, blank)), first))


def text_length(source: Source, extent: Extent) -> int:
    if not extent.filled:
        raise InputError(f"{source.name} has no text")
    if extent.filled < extent.rows:
        note_blank_lines(source.name, extent.rows - extent.filled)
    return extent.filled


def extent_of(source: Source, blocks: Iterable[Block]) -> Extent:
    extent = Extent()
    for block in blocks:
        extent = extent.then(Extent(len(block), _filled(source, block), _doubt(source, block)))
    return extent


def _filled(source: Source, block: Block) -> int:
    if isinstance(block.rows, Lines):
        return last_filled(block.rows.raw)
    return block.parsed().filled() if source.format in ("lines", "labels") else len(block)


def _doubt(source: Source, block: Block | None) -> InputWarning | None:
    if block is None or source.format != "lines":
        return None
    if isinstance(block.rows, Lines):
        return format_warning(source, block.rows)
    doubt = block.parsed().advice.get(f"format of {source.name}")
    return doubt if isinstance(doubt, InputWarning) else None


def common_length(sources: Sequence[Source], extents: Sequence[Extent]) -> int:
    """The number of segments: that of the shortest file, if the others go on only in blanks."""
    length = min(extent.rows for extent in extents)
    files = list(zip(sources, extents, strict=True))
    if any(extent.filled > length for extent in extents):
        longer = next(i for i, extent in enumerate(extents) if extent.filled > length)
        shorter = next(i for i, extent in enumerate(extents) if extent.rows == length)
        problem = ", but ".join(
            f"{source.name} has {source.counted(extent.rows)}"
            for source, extent in (files[i] for i in sorted([shorter, longer]))
        )
        if doubt := extents[longer].doubt or extents[shorter].doubt:
            raise InputError(f"{problem}; {doubt.problem}", hint=doubt.hint)
        raise InputError(problem)
    for source, extent in files:
        if not extent.rows:
            raise no_segments(source)
    for source, extent in files:
        if extent.rows > length:
            note_blank_lines(source.name, extent.rows - length)
    return length
