"""One pass over files, which gives one or more systems the same segments in the same order."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from fastbleu.errors import Hint, InputError, Option
from fastbleu.parallel import ordered_map
from fastbleu.readers.align.aligned import FileChunk, chunks_of_files
from fastbleu.readers.align.labels import check_same_labels, labels_in
from fastbleu.readers.formats.base import Source
from fastbleu.readers.io.blocks import Block
from fastbleu.readers.io.cells import first_difference, merged
from fastbleu.readers.io.parsed import Parsed

FileChunks = Generator[FileChunk, None, None]


class Pass(NamedTuple):
    """`chunks` has some segments of each named system in turn, then their next ones, and so on.

    A cluster's workers read the `sources` for themselves. There are none if systems are compared.
    """

    names: list[str]
    chunks: FileChunks
    sources: Sequence[Source] = ()
    again: Callable[[], FileChunks] | None = None  # the same chunks afresh, unless from a pipe


def single_pass(sources: Sequence[Source], workers: int | None) -> Pass:
    """One system, then the files beside it."""
    chunks = partial(chunks_of_files, sources, workers=workers)
    return Pass([sources[0].name], chunks(), sources, None if _has_pipe(sources) else chunks)


def pass_in_step(
    systems: Sequence[Source], shared: Sequence[Source], model: Source | None, workers: int | None
) -> Pass:
    """Systems beside the `shared` references and labels.

    `model` is a system whose own references and labels hold for all. It need not be in `systems`.
    """
    files = [*systems] if model is None or model is systems[0] else [model, *systems]
    if len(files) == 1:
        return single_pass([*files, *shared], workers)

    def apart(chunk: FileChunk) -> list[FileChunk]:
        parts = [block.parsed() for block in chunk.blocks]
        own, beside = parts[: len(files)], list(map(Block.of, parts[len(files) :]))
        if model is not None:
            for at in range(1, len(files)):
                own[at] = _following(files[at], own[at], model, own[0], chunk.first)
        return [FileChunk([Block.of(part), *beside], chunk.first) for part in own[-len(systems) :]]

    def chunks() -> FileChunks:
        with closing(chunks_of_files([*files, *shared], workers=workers)) as together:
            for parts in ordered_map(apart, together, workers):
                yield from parts

    again = None if _has_pipe([*files, *shared]) else chunks
    return Pass([source.name for source in systems], chunks(), again=again)


def _has_pipe(sources: Sequence[Source]) -> bool:
    return any(shard.is_stream for one in sources if one.held is None for shard in one.shards)


def _following(source: Source, own: Parsed, model: Source, models: Parsed, first: int) -> Parsed:
    """A system's rows with the model's references and labels, which its own may not contradict."""
    if models.references and not _has_references_of(own, models):
        problem = f"{source.name} has other references than {model.name}"
        if source.has_ids:
            raise InputError(f"{problem} under the same ids")
        raise InputError(
            f"{problem}, or has them in another order",
            hint=Hint.naming("if the rows have ids, join them with {}", Option("id_column")),
        )
    if models.labels is not None:
        check_same_labels(own, source.name, labels_in(models.labels), model.name, first)
    return replace(own, references=models.references, labels=models.labels)


def _has_references_of(own: Parsed, other: Parsed) -> bool:
    """Rows that the system lacks are not compared."""
    rows = slice(None) if own.absent is None else np.flatnonzero(~own.absent)
    (ours, our_counts), (theirs, their_counts) = (
        merged([cells[rows] for cells in part.references]) for part in (own, other)
    )
    return np.array_equal(our_counts, their_counts) and first_difference(ours, theirs) is None
