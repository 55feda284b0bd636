"""The one ordered map over threads, its progress bar, and locks that survive a fork."""

import functools
import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from fastbleu.arrays import Array
from fastbleu.errors import Hint, InputError, Option, check_integer
from fastbleu.limits import MAX_WORKERS

if TYPE_CHECKING:
    from concurrent.futures import Future

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Bytes, characters or tokens in one task: enough to hide Python's share, few enough for the cache.
CHUNK_SIZE = 1 << 21

_LARGE_BLOCK = 24 << 20

# In a worker thread, `events` tell whether its map, or one that encloses it, has been abandoned.
_maps = threading.local()


class AbandonedError(Exception):
    """Ends a task whose outcome nobody waits for."""


def stop_if_abandoned() -> None:
    """Call this between the steps of a long task, so that Ctrl-C ends it on any thread."""
    for event in getattr(_maps, "events", ()):
        if event.is_set():
            raise AbandonedError


def worker_count(workers: int | None) -> int:
    """`workers`, checked; by default, the number of cores that this process may use."""
    if workers is not None:
        return check_integer("workers", workers, 1, MAX_WORKERS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _cpu_quota())


@functools.cache
def _cpu_quota(root: Path = Path("/")) -> int:
    """The cores' worth of time that Linux grants this process's control group, rounded up.

    A container sees every core of its host. The libraries that know this take longer to import
    than a test set takes to score.
    """
    quotas = [MAX_WORKERS]
    with suppress(OSError, ValueError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers and "cpu" not in controllers.split(","):
                continue
            files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            own = Path(group.lstrip("/"))
            for level in (own, *own.parents):
                folder = root / "sys/fs/cgroup" / ("cpu" if controllers else "") / level
                with suppress(OSError, ValueError):  # no such group here, or the quota is "max"
                    allowed, period = " ".join((folder / n).read_text() for n in files).split()
                    if int(allowed) > 0:
                        quotas.append(math.ceil(int(allowed) / int(period)))
    return min(quotas)


def process_lock() -> Callable[[], AbstractContextManager[bool]]:
    """A module's lock, taken as `with lock():`.

    A forked child gets a new one, since a thread that held the old one does not exist there.
    """
    locks = [threading.RLock()]
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: locks.append(threading.RLock()))
    return lambda: locks[-1]


def chunks_by_size(sizes: Array, times: int = 1) -> list[slice]:
    """Cut rows into chunks of about `times * CHUNK_SIZE`; a larger row is never split."""
    ends = sizes.cumsum()
    if not len(ends):
        return []
    step = times * CHUNK_SIZE
    if ends[-1] <= step:
        return [slice(0, len(ends))]
    if ends[-1] <= step * len(ends):
        cuts = np.searchsorted(ends, np.arange(step, ends[-1], step)) + 1
    else:  # rows are larger than chunks, so there are fewer of them to look at
        cuts = np.flatnonzero(np.diff(ends // step, prepend=0)) + 1
    return [slice(*ends) for ends in pairwise(sorted({0, *cuts.tolist(), len(ends)}))]


def even_chunks(rows: int, row_size: int) -> list[slice]:
    """Cut rows of one size into chunks of about `CHUNK_SIZE`."""
    step = max(1, CHUNK_SIZE // max(1, row_size))
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


@functools.cache
def _keep_freed_buffers() -> None:
    """Free one large, untouched block.

    That teaches glibc to keep smaller ones, rather than return each chunk's buffers to the system
    and fault them in again.
    """
    np.empty(_LARGE_BLOCK, np.uint8)


def ordered_map(
    function: Callable[[Item], Outcome], items: Iterable[Item], workers: int | None = None
) -> Iterator[Outcome]:
    """Yield `function(item)` in order, reading only a few items ahead.

    The threads live for one call, since a pool that outlived it would hang a forked child. The
    caller waits in Python, where Ctrl-C reaches it, and does not wait for work that it abandons.
    """
    threads = worker_count(workers)
    items = iter(items)
    first = list(islice(items, 2))
    if len(first) == 2:
        _keep_freed_buffers()
    if threads == 1 or len(first) < 2:
        for item in chain(first, items):
            stop_if_abandoned()
            yield function(item)
        return

    from concurrent.futures import ThreadPoolExecutor

    abandoned = threading.Event()
    events = (*getattr(_maps, "events", ()), abandoned)
    pool = ThreadPoolExecutor(
        threads, "fastbleu", functools.partial(setattr, _maps, "events", events)
    )

    def submit(item: Item) -> "Future[Outcome]":
        try:
            return pool.submit(function, item)
        except RuntimeError as error:  # no memory for its stack, or a limit on processes
            hint = Hint.naming("use {}", Option("workers", 1))
            raise InputError(f"no more threads can be started ({error})", hint=hint) from None

    try:
        running = deque(submit(first.pop(0)) for _ in range(2))
        for item in items:
            running.append(submit(item))
            if len(running) > 2 * threads:
                yield _awaited(running.popleft())
        while running:
            yield _awaited(running.popleft())
        pool.shutdown()
    finally:
        abandoned.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _awaited(future: "Future[Outcome]") -> Outcome:
    """Wakes now and then: on Windows, or once Polars is imported, Ctrl-C cannot end a wait."""
    while not future.done():
        with suppress(TimeoutError):
            future.exception(timeout=0.1)
    return future.result()


def for_each(
    function: Callable[[Item], object], items: Iterable[Item], workers: int | None = None
) -> None:
    """`ordered_map` for a function that writes its outcome in place."""
    deque(ordered_map(function, items, workers), maxlen=0)


@contextmanager
def progress_bar(
    shown: bool, total: int | None = None, unit: str = "segments"
) -> Iterator[Callable[[int], object]]:
    """Yield a function that advances a bar, drawn only for long work on a terminal."""
    if not shown:
        yield lambda _: None
        return

    from tqdm.auto import tqdm

    with tqdm(
        total=total, unit=f" {unit}", unit_scale=True, delay=0.5, leave=False, disable=None
    ) as bar:
        yield bar.update
