"""The `race` fixture: prove that the scores agree, then time fastbleu and its peers in one run."""

import compileall
import gc
import statistics
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pytest

import fastbleu as fb

# A case that takes fastbleu over a second has fewer rounds.
ROUNDS, FEWER_ROUNDS = 5, 3

# A peer that has taken this long sits out the remaining rounds.
PEER_SECONDS = 3


class Peer(NamedTuple):
    name: str
    run: Callable[[], Any]
    agrees: Callable[[Any], bool]  # with fastbleu, given what `run` returned
    share: float = 1  # of the work, when the peer is timed on a slice
    target: float | None = None  # the ratio that the project aims for
    start_up: Callable[[], Any] | None = None  # the part of `run` that more work would not repeat


def _timed(run):
    gc.collect()
    start = time.perf_counter()
    outcome = run()
    return time.perf_counter() - start, outcome


def _take_turn(peer, times):
    if sum(times) < PEER_SECONDS:
        seconds, outcome = _timed(peer.run)
        assert times or peer.agrees(outcome), f"{peer.name} and fastbleu disagree"
        times.append(seconds)


def _record(peer, times):
    fixed = _timed(peer.start_up)[0] if peer.start_up else 0
    seconds = fixed + (statistics.median(times) - fixed) / peer.share
    return {"name": peer.name, "seconds": seconds, "share": peer.share, "target": peer.target}


def _time_plain_read(sources):
    """One pass on one thread over the same bytes: arrays and text from memory, files from cache."""
    block = bytearray(1 << 20)

    def read():
        for source in loaded:
            if isinstance(source, Path):
                with source.open("rb", buffering=0) as file:
                    while file.readinto(block):
                        pass
            else:
                source.max()

    loaded = [source if isinstance(source, Path) else _bytes_of(source) for source in sources]
    return min(_timed(read)[0] for _ in range(ROUNDS))


def _bytes_of(source):
    if isinstance(source, np.ndarray):
        return np.ascontiguousarray(source).reshape(-1).view(np.uint8)
    texts = (text if isinstance(text, str) else " ".join(text) for text in source)
    return np.frombuffer("".join(texts).encode(), np.uint8)


@pytest.fixture(scope="session", autouse=True)
def _bytecode():
    """pip compiled the peers' bytecode; a checkout has none under PYTHONDONTWRITEBYTECODE."""
    compileall.compile_dir(Path(fb.__file__).parent, quiet=1)


@pytest.fixture
def race(benchmark):
    """`race(title, ours, reads=[...], peers=[...])`, where a peer is `race.peer(...)`.

    `reads` lists the input (paths, arrays, lists of strings or of token lists), to time a plain
    read of it. Further keywords, such as `peak_megabytes`, are saved with the result.
    """

    def run(title, ours, *, reads, peers=(), **notes):
        is_slow = _timed(ours)[0] > 1  # this also loads or compiles the kernels
        gc.freeze()  # or else every collection would walk the input and the peers' libraries
        turns = [(peer, []) for peer in peers]

        # A shared machine's speed drifts, so the two sides alternate.
        def peers_first():
            for turn in turns:
                _take_turn(*turn)

        benchmark.pedantic(ours, setup=peers_first, rounds=FEWER_ROUNDS if is_slow else ROUNDS)
        benchmark.extra_info.update(
            notes,
            title=title,
            peers=[_record(*turn) for turn in turns],
            read_seconds=_time_plain_read(reads),
        )

    run.peer = Peer
    with warnings.catch_warnings(action="ignore", category=fb.InputWarning):
        yield run
    gc.unfreeze()
