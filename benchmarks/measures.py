"""Measurements that several cases take beside their time."""

import contextlib
import math
import time
import tracemalloc
from unittest import mock

import fastbleu as fb
from benchmarks import other_python, workload
from fastbleu.kernels.runtime.loading import Kernel


def close(left, right):
    return math.isclose(left, right, abs_tol=1e-9)


def extra_megabytes(run):
    """The most memory that a call allocates at once, its result included."""
    run()
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def gil_share(run_on_one_worker):
    """The share of time outside kernels that release the GIL: an upper bound, as NumPy may too."""
    released = []

    def timed(kernel, *arguments):
        compiled, start = kernel.load(), time.perf_counter()
        outcome = compiled(*arguments)
        if not kernel.holds_gil:
            released.append(time.perf_counter() - start)
        return outcome

    run_on_one_worker()
    with mock.patch.object(Kernel, "__call__", timed):
        start = time.perf_counter()
        run_on_one_worker()
        return 1 - sum(released) / (time.perf_counter() - start)


def sacrebleu_peer(race, ours, theirs, hypotheses, streams, sliced, target):
    count = workload.scaled(sliced)
    hypotheses_, streams_ = hypotheses[:count], [stream[:count] for stream in streams]
    (expected,) = fb.score(hypotheses_, fb.References.from_streams(streams_), [ours])
    return race.peer(
        "sacrebleu",
        lambda: theirs().corpus_score(hypotheses_, streams_),
        lambda result: close(result.score, expected.score),
        count / len(hypotheses),
        target,
    )


@contextlib.contextmanager
def mojo_peers(race, metric, hypotheses, references, sliced):
    """A list with sacrebleu-mojo, for "bleu" or "chrf". It is empty if that is not installed."""
    if not other_python.mojo_version():
        yield []
        return
    count = workload.scaled(sliced)
    sides = {"hypotheses": hypotheses[:count], "references": references[:count]}
    expected = getattr(fb, metric)(*sides.values()).score
    setup = f"from sacrebleu_mojo import corpus_{metric} as score; score(['a'], [['a']])"
    with other_python.interpreter(other_python.MOJO_PYTHON, setup, sides) as evaluate:
        evaluate("0")  # waits for its start-up
        yield [
            race.peer(
                "sacrebleu-mojo",
                lambda: evaluate("score(hypotheses, [references]).score"),
                lambda score: close(score, expected),
                count / len(hypotheses),
            )
        ]
