"""What the engine promises a metric that asks for pairs, tried with metrics made for the test."""

import _thread
import threading
import tracemalloc
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np
import pytest

import fastbleu as fb
from fastbleu import parallel
from fastbleu.metrics.base import Result
from fastbleu.metrics.needs import PairNeed
from fastbleu.metrics.text import TextMetric
from fastbleu.tokenizers.units import Words
from tests.support.generated import sentences

TEXTS = sentences(60)

pytestmark = pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")


@dataclass(frozen=True, kw_only=True)
class Probe(TextMetric):
    """Scores a pair by its lengths, and tells `watch` how many pairs each call has."""

    result_type = Result
    name, columns = "Probe", 2

    cost: float = 0
    scale: float = 1
    row_type: type = np.int64
    watch: object = field(default=int, compare=False)

    @property
    def needs(self):
        return (PairNeed(Words(tokenize="none"), lambda ours, theirs: self.cost + 0 * ours),)

    def rows(self, answers):
        (pairs,) = answers
        ours, theirs = pairs.rows
        self.watch(len(ours))
        lengths = pairs.hypotheses.lengths[ours], pairs.references.lengths[theirs]
        return np.column_stack(lengths).astype(self.row_type)

    def formula(self, rows, sentences):
        return self.scale * rows[:, 0] / rows[:, 1]

    def fields(self, source):
        return {}


ENTRY_POINTS = {
    "score": lambda metric, _: fb.score(TEXTS, TEXTS, [metric]),
    "accumulator": lambda metric, _: fb.Accumulator(metric).update(TEXTS, TEXTS),
    "files": lambda metric, path: fb.score_files(path, path, [metric]),
    "sweep": lambda metric, _: fb.sweep({"a": TEXTS, "b": TEXTS}, TEXTS, [metric]),
    "pairwise": lambda metric, _: fb.pairwise(TEXTS, TEXTS[:9], metric),
    "mbr": lambda metric, _: fb.mbr([TEXTS[:2]] * 20 + [TEXTS[:12]], metric),
    "candidates": lambda metric, _: fb.score_candidates([TEXTS], TEXTS[:1], metric),
}


@pytest.fixture(params=ENTRY_POINTS)
def run(request, write_lines):
    return lambda metric: ENTRY_POINTS[request.param](metric, write_lines("texts", TEXTS))


@pytest.mark.parametrize("row_type", [np.float64, np.int32])
def test_rows_of_another_type_are_an_error(run, row_type):
    with pytest.raises(TypeError, match="must be int64"):
        run(Probe(row_type=row_type))


def test_costs_size_the_chunks(run):
    cheap, costly = [], []
    run(Probe(watch=cheap.append))
    run(Probe(cost=parallel.CHUNK_SIZE / 4, watch=costly.append))
    assert sum(costly) == sum(cheap)
    assert max(costly) <= 8 < max(cheap)


@pytest.mark.parametrize("scale", [1e9, -1e9, -1])
def test_mbr_adds_scores_of_any_size_exactly(scale):
    metric, samples = Probe(scale=scale), sentences(3000)
    utilities = [
        fb.mbr([TEXTS[:4]], metric, samples=[order]).utilities[0].tolist()
        for order in (samples, samples[::-1], sorted(samples, key=len))
    ]
    assert utilities[0] == utilities[1] == utilities[2]
    rows = fb.pairwise(TEXTS[:4], samples, metric).tolist()
    exact = [float(sum(map(Fraction, row)) / len(row)) for row in rows]
    assert utilities[0] == pytest.approx(exact, rel=1e-15)


@pytest.mark.parametrize("metric", [fb.WER(), fb.TER()], ids=repr)
def test_padding_never_wins_though_it_has_the_lowest_error_rate(metric):
    pools = fb.padded(np.array([[[0, 0, 0], [5, 6, 7], [5, 6, 0]]]), pad_id=0)
    samples = fb.padded(np.array([[[9], [0]]]), pad_id=0)
    result = fb.mbr(pools, metric, samples=samples)
    assert (result.utilities.tolist(), result.indices.tolist()) == ([[100, 300, 200]], [2])


def test_tiles_of_costly_cells_are_not_all_listed_at_once():
    def stop(pairs):
        raise StopAsyncIteration

    fb.mbr([TEXTS], Probe())
    tracemalloc.start()
    try:
        with pytest.raises(StopAsyncIteration):
            fb.mbr([["a b"] * 3000], Probe(cost=parallel.CHUNK_SIZE, watch=stop), workers=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3000**2 * 4  # a tile for each cell would take 32 bytes


@pytest.mark.parametrize("pools", [1, 5])
def test_ctrl_c_ends_a_huge_mbr_on_every_thread(pools):
    calls, abandoned = [], threading.Event()

    def interrupt(pairs):
        calls.append(threading.current_thread())
        if len(calls) >= 3:
            if calls[2] is threading.current_thread():
                _thread.interrupt_main()
            abandoned.wait(30)

    with pytest.raises(KeyboardInterrupt):
        fb.mbr([TEXTS * 100] * pools, Probe(watch=interrupt), workers=2)
    abandoned.set()
    for thread in set(calls):
        thread.join()
    assert len(calls) <= 4
