"""Files counted on a Dask cluster, whose workers read their own shards and return statistics.

Files break at different offsets, so a first round of tasks counts the lines in each shard. Each
task of the second round then finds the same lines in every file. Rows with ids may lie anywhere in
their files, so the client joins those, and sends the workers their text.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import replace
from functools import partial, reduce
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

import numpy as np

from fastbleu import parallel
from fastbleu.checks.review import Inspector
from fastbleu.checks.sample import HEAD_SEGMENTS
from fastbleu.engine.file_chunks import CountedChunk, count_file_chunk
from fastbleu.engine.file_heads import Heads
from fastbleu.errors import InputError, import_extra
from fastbleu.readers.align.aligned import Assignment, FileChunk, chunks_of_files, skips_absent
from fastbleu.readers.align.lengths import Extent, common_length, text_length
from fastbleu.readers.align.passes import FileChunks, Pass
from fastbleu.readers.align.sharding import Survey, assignments, placed, split, survey
from fastbleu.readers.formats.base import Source
from fastbleu.readers.formats.sources import taking_part
from fastbleu.readers.io.blocks import Block
from fastbleu.tokenizers.units import Unit
from fastbleu.version import __version__

Outcome = TypeVar("Outcome")

# A shard's size: enough work to hide the scheduler's share, and little to redo if a worker dies.
CHUNKS_IN_SHARD = 16

# Chunks in a task that carries its text.
_CHUNKS_SENT = 4

# The client is sent the first segments, to choose and check by, but no more than this many tasks'.
_BATCHES_IN_HEAD = 2

# Tasks in flight for each thread of the cluster, while their results are large.
_TASKS_AHEAD = 3


def counting_on(
    client: Any, system: Pass, heads: Heads, keep: bool
) -> AbstractContextManager[tuple[int | None, Iterator[CountedChunk]]]:
    count = partial(count_assignment, heads.inspectors, keep)
    units = [unit for metric in heads.review.metrics for unit in metric.units]
    return mapping_on(
        client, system.sources, count, large=keep, units=units, aligned=system.chunks, heads=heads
    )


@contextmanager
def mapping_on(
    client: Any,
    sources: Sequence[Source],
    function: Callable[[Iterable[FileChunk]], Outcome],
    *,
    large: bool,
    alone: bool = False,
    units: Iterable[Unit] = (),
    aligned: FileChunks | None = None,
    heads: Heads | None = None,
) -> Iterator[tuple[int | None, Iterator[Outcome]]]:
    """The number of segments if it is known, and what `function` makes of each run of chunks.

    Outcomes come in order, and only a few ahead if they are `large`. A file that is read `alone`
    gives the chunks of `chunks_of_texts`. Workers must have the client's tokenizers for these
    `units`. Where the client must align the files, it takes any chunks that are `aligned` already.
    `heads` is shown the first segments before any are counted.
    Leaving cancels the remaining tasks.
    """
    distributed = import_extra("distributed", "dask", "scoring on a cluster")
    if not isinstance(client, distributed.Client) or client.asynchronous:
        raise InputError(f"client must be a synchronous dask.distributed.Client, not {client!r}")
    ahead = _TASKS_AHEAD * max(1, sum(client.nthreads().values()))
    with closing(_Tasks(client, list(units))) as tasks:
        try:
            if (
                not sources
                or sources[0].held is not None
                or taking_part(sources)
                or skips_absent(sources)
            ):
                with closing(aligned or chunks_of_files(sources)) as file_chunks:
                    opened = heads.opened(file_chunks) if heads else file_chunks
                    sent = (partial(function, batch) for batch in _parsed_batches(opened))
                    yield None, tasks.results("count", sent, ahead)
                return
            shared = list(map(_as_workers_see_it, sources))
            surveys = _surveys(tasks, shared)
            extents = [reduce(Extent.then, (found.extent for found in file)) for file in surveys]
            length = (
                text_length(sources[0], extents[0]) if alone else common_length(sources, extents)
            )
            if heads:
                head = Assignment(0, min(length, HEAD_SEGMENTS), ())
                read = partial(_read_by, _first_chunks, shared, head)
                chunks = next(tasks.results("head", [read]))
                heads.opened(iter(chunks), reach_the_end=sum(map(len, chunks)) == length)
            work = (
                partial(_read_by, function, narrowed, assignment)
                for narrowed, assignment in assignments(shared, surveys, length)
            )
            yield length, tasks.results("count", work, ahead if large else None)
        except (distributed.KilledWorker, CancelledError) as error:
            raise ConnectionError(f"the cluster gave up on the job: {error}") from error


def _parsed_batches(file_chunks: Iterator[FileChunk]) -> Iterator[list[FileChunk]]:
    parsed = (FileChunk([Block.of(chunk.parsed().packed())], chunk.first) for chunk in file_chunks)
    while batch := list(islice(parsed, min(CHUNKS_IN_SHARD, _CHUNKS_SENT))):
        yield batch


def _first_chunks(file_chunks: Iterable[FileChunk]) -> list[FileChunk]:
    batches = islice(_parsed_batches(iter(file_chunks)), _BATCHES_IN_HEAD)
    return list(chain.from_iterable(batches))


def _read_by(
    function: Callable[[Iterable[FileChunk]], Outcome],
    sources: Sequence[Source],
    assignment: Assignment,
) -> Outcome:
    with closing(chunks_of_files(sources, assignment)) as file_chunks:
        return function(file_chunks)


def count_assignment(
    inspectors: Mapping[str, Inspector[Any]], keep: bool, file_chunks: Iterable[FileChunk]
) -> CountedChunk:
    (inspector,) = inspectors.values()
    chunks = (count_file_chunk(inspector, chunk, keep) for chunk in file_chunks)
    total = next(chunks)
    for chunk in chunks:
        total.add(chunk)
    for tally in total.tallies:
        tally.blocks = [np.concatenate(tally.blocks)] if keep else []
    return total


def _as_workers_see_it(source: Source) -> Source:
    for shard in source.shards:
        if shard.is_stream:
            raise InputError(
                f"a cluster's workers cannot read {shard.name}: "
                "save it as a file on storage that they share"
            )
    shards = [replace(shard, path=str(Path(shard.path).absolute())) for shard in source.shards]
    return replace(source, shards=tuple(shards))


def _surveys(tasks: "_Tasks", sources: Sequence[Source]) -> list[list[Survey]]:
    size = CHUNKS_IN_SHARD * parallel.CHUNK_SIZE
    splits = tasks.results("split", (partial(split, s, p, size) for s in sources for p in s.shards))
    try:
        shards = [list(chain.from_iterable(islice(splits, len(s.shards)))) for s in sources]
    except (ImportError, RuntimeError) as error:
        raise InputError(
            "the cluster could not load its first task: install this release of fastbleu "
            f"on the scheduler and on every worker ({error})"
        ) from error
    files = list(zip(sources, shards, strict=True))
    found = tasks.results("survey", (partial(survey, s, p) for s, file in files for p in file))
    surveys: list[list[Survey]] = []
    for source, file in files:
        surveys.append([])
        for shard in file:
            shard = placed(shard, surveys[-1])
            try:
                surveys[-1].append(next(found)._replace(shard=shard))
            except InputError:
                if shard.start:  # once more, now that the message can name the right line
                    next(tasks.results("survey", [partial(survey, source, shard)]))
                raise
    return surveys


class _Tasks:
    """Holds a job's futures, so that none outlives it."""

    def __init__(self, client: Any, units: list[Unit]) -> None:
        self._client = client
        self._run = partial(_run, __version__, units)
        self._queues: list[deque[Any]] = []

    def results(
        self, name: str, work: Iterable[Callable[[], Outcome]], ahead: int | None = None
    ) -> Iterator[Outcome]:
        """Each result once and in order, however often Dask had to run its task."""
        running: deque[Any] = deque()
        self._queues.append(running)
        work = iter(work)
        while True:
            room = None if ahead is None else ahead - len(running)
            if batch := list(islice(work, room)):
                keys = [f"fastbleu-{name}-{uuid4().hex}" for _ in batch]
                running += self._client.map(self._run, batch, key=keys)
            if not running:
                return
            yield running.popleft().result()

    def close(self) -> None:
        for running in self._queues:
            while running:
                running.pop().release()


def _run(version: str, units: list[Unit], task: Callable[[], Outcome]) -> Outcome:
    if version != __version__:
        raise InputError(
            f"a worker has fastbleu {__version__}, but the client has {version}: "
            "install the same release everywhere"
        )
    for unit in units:
        unit.check_unchanged()
    return task()
