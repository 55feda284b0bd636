"""Several files read in step, as chunks of segments that a worker turns into a `Corpus`."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from fastbleu.checks.findings import Finding, distinct
from fastbleu.errors import InputError, counted, warn
from fastbleu.inputs.corpus import Corpus, groups_of
from fastbleu.inputs.labels import Labels
from fastbleu.parallel import ordered_map
from fastbleu.readers.align.blank_ends import BlankEnd
from fastbleu.readers.align.labels import labels_in
from fastbleu.readers.align.lengths import (
    Extent,
    common_length,
    extent_of,
    text_length,
)
from fastbleu.readers.align.saved_lists import SavedLists
from fastbleu.readers.align.segment_ids import other_ids
from fastbleu.readers.formats.base import Source
from fastbleu.readers.formats.batches import cut_beside, readers_of
from fastbleu.readers.formats.sources import leader_of, taking_part
from fastbleu.readers.io.blocks import Block, Blocks, Cursor, copies, until_used
from fastbleu.readers.io.cells import merged
from fastbleu.readers.io.parsed import Parsed


@dataclass(slots=True, eq=False)
class Segments:
    corpus: Corpus
    kept: dict[str, list[Any]]
    findings: list[Finding]
    labels: Labels | None = None
    absent: int = 0  # hypotheses that the files lack, and that are scored as empty
    signed: dict[str, Any] = field(default_factory=dict)  # the options that a signature names

    @staticmethod
    def of(parsed: Parsed, first: int = 0) -> "Segments":
        assert parsed.hypotheses is not None
        references, counts = merged(parsed.references)
        groups = groups_of(counts, first)
        return Segments(
            Corpus(parsed.hypotheses, references, groups, first, parsed.has_alternatives),
            parsed.kept,
            parsed.findings,
            None if parsed.labels is None else labels_in(parsed.labels),
            parsed.absent_count,
            parsed.signed,
        )

    def __getitem__(self, rows: slice) -> "Segments":
        """What is said of all the segments stays with the first of them."""
        return Segments(
            self.corpus[rows],
            {name: cells[rows] for name, cells in self.kept.items()},
            [] if rows.start else self.findings,
            None if self.labels is None else self.labels[rows],
            0 if rows.start else self.absent,
            self.signed,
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
        parsed.findings += other_ids(parts, self.first)
        return parsed

    def segments(self) -> Segments:
        return Segments.of(self.parsed(), self.first)


class Assignment(NamedTuple):
    """Some of the segments: `length` of them after `first`, with rows to skip in each source."""

    first: int
    length: int
    skips: tuple[int, ...]
    openings: Sequence[Source] = ()  # past the first segment: each file's start, to judge it by


def chunks_of_files(
    sources: Sequence[Source], assignment: Assignment | None = None, workers: int | None = None
) -> Generator[FileChunk, None, None]:
    """Every segment, or those assigned. Files of unequal length are an error at their end.

    Files with ids are parsed here, by `workers` threads, and come in the references' order.
    """
    chunks = _in_step(sources, assignment, workers)
    return _without_absent(sources, chunks, workers) if skips_absent(sources) else chunks


def skips_absent(sources: Sequence[Source]) -> bool:
    return any(source.reading.missing == "skip" for source in sources)


def _in_step(
    sources: Sequence[Source], assignment: Assignment | None, workers: int | None
) -> Generator[FileChunk, None, None]:
    sources = [cut_beside(source, sources[leader_of(sources)]) for source in sources]
    with ExitStack() as stack:
        readers = [stack.enter_context(closing(reader)) for reader in readers_of(sources)]
        if members := taking_part(sources):
            from fastbleu.readers.align.joining import joined_by_id

            join = joined_by_id(
                [sources[i] for i in members], [readers[i] for i in members], workers
            )
            stack.enter_context(closing(join))
            for place, parts in enumerate(copies(join, len(members))):
                readers[members[place]] = _one_side(parts, place)
        cursors = list(map(Cursor, readers))
        openings = cursors
        if assignment and assignment.first:
            starts = readers_of(assignment.openings)
            openings = [Cursor(stack.enter_context(closing(reader))) for reader in starts]
        lists = SavedLists(sources, [cursor.block for cursor in openings])
        first, stop = (
            (assignment.first, assignment.first + assignment.length) if assignment else (0, 1 << 62)
        )
        for cursor, rows in zip(cursors, assignment.skips if assignment else (), strict=False):
            cursor.skip(rows)
        while rows := min(stop - first, *(len(cursor.block or ()) for cursor in cursors)):
            yield FileChunk(lists.read([cursor.take(rows) for cursor in cursors]), first)
            first += rows
        if assignment is None:
            rests = _rests(sources, cursors)
            common_length(sources, list(map(Extent(first, first).then, rests)))
        elif first < stop:
            raise InputError(f"{sources[0].name} or its references changed while they were read")


def _without_absent(
    sources: Sequence[Source], chunks: Generator[FileChunk, None, None], workers: int | None
) -> Generator[FileChunk, None, None]:
    """The segments for which every system has a hypothesis."""

    def present(chunk: FileChunk) -> tuple[list[Parsed], int]:
        parts = [block.parsed() for block in chunk.blocks]
        parts[0] = replace(parts[0], findings=parts[0].findings + other_ids(parts, chunk.first))
        systems = (
            part for source, part in zip(sources, parts, strict=True) if source.has_hypotheses
        )
        absent = np.any([part.absent for part in systems if part.absent is not None], axis=0)
        rows = np.flatnonzero(~np.broadcast_to(absent, len(chunk)))
        return [replace(part[rows], id_like={}) for part in parts], len(chunk)

    first = total = 0
    findings: list[Finding] = []
    with closing(chunks):
        for parts, length in ordered_map(present, chunks, workers):
            total += length
            if rows := len(parts[0]):
                parts[0].findings += findings
                yield FileChunk(list(map(Block.of, parts)), first)
                first, findings = first + rows, []
            else:
                findings = distinct([*findings, *(one for part in parts for one in part.findings)])
    names = ", ".join(source.name for source in sources if source.has_hypotheses)
    if not first:
        raise InputError(
            f"none of the {counted(total, 'segment')} has a hypothesis in {names:.200}"
        )
    if first < total:
        warn(f"left out {total - first:,} of {counted(total, 'segment')}, for lack of a hypothesis")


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
    """One file by itself."""
    first = 0
    with closing(chunks_of_files([source], workers=workers)) as file_chunks:
        blocks = BlankEnd(source, (file_chunk.blocks[0] for file_chunk in file_chunks))
        for block in blocks:
            yield FileChunk([block], first)
            first += len(block)
    text_length(source, Extent(first + sum(map(len, blocks.rest)), first))
