"""Resampling against a plain twin and against sacrebleu, and the traps of paired tests."""

import tracemalloc
from fractions import Fraction

import numpy as np
import pytest
import sacrebleu
from sacrebleu.significance import PairedTest

import fastbleu as fb
from fastbleu import kernels, parallel
from fastbleu.ranking import resampling
from fastbleu.ranking.resampling import confidence_intervals, holm, p_values
from tests.support.generated import edited, sentences

TESTS = ["randomization", "bootstrap"]

# An odd number of segments, so that rows of swaps do not end on a byte.
REFERENCES = sentences(101)
SYSTEMS = [edited(REFERENCES, 0.3, seed) for seed in (1, 2, 3)]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(resampling, "_BLOCK_BYTES", 1)


@pytest.mark.parametrize("segments", [1, 31, 1023, 1024, 1025, 2500])
@pytest.mark.parametrize("largest", [0, 1, 2**13 - 1, 2**13, 2**33, 2**40])
def test_weighted_sums_are_exact(segments, largest):
    rng = np.random.default_rng(segments)
    rows = rng.integers(0, largest + 1, (segments, 6))
    weights = rng.integers(0, 256, (4, segments), np.uint8)
    rows[:, 0], rows[:, 1], rows[:, 2], weights[0] = largest, -largest, -largest - 1, 255
    rows[::2, 3] *= -1
    rows[:, 4] %= 7
    sums = resampling.WeightedSums(rows)(weights)
    assert sums.tolist() == (weights.astype(object) @ rows.astype(object)).tolist()


def test_draws_are_counted():
    drawn = np.random.default_rng(0).integers(7, size=(5, 7))
    weights = np.zeros((5, 7), np.uint8)
    kernels.resampling.count_draws(drawn, weights)
    assert weights.tolist() == [[row.count(at) for at in range(7)] for row in drawn.tolist()]


@pytest.mark.parametrize("seed", [12345, 7])
@pytest.mark.parametrize(("test", "short"), [("randomization", "ar"), ("bootstrap", "bs")])
def test_draws_are_sacrebleus(test, short, seed, monkeypatch, small_blocks):
    monkeypatch.setenv("SACREBLEU_SEED", str(seed))
    peers = {
        kind.__name__: kind(references=[REFERENCES]) for kind in (sacrebleu.BLEU, sacrebleu.CHRF)
    }
    _, theirs = PairedTest(list(zip("abc", SYSTEMS, strict=True)), peers, None, short, 301, 200)()
    for metric in fb.BLEU(), fb.ChrF():
        base, *others = (fb.score(system, REFERENCES, [metric])[0] for system in SYSTEMS)
        expected = theirs[metric.name]
        values = p_values([(base, other) for other in others], test=test, resamples=301, seed=seed)
        assert values == [result.p_value for result in expected[1:]]

        resamples, skipped = (200, 301) if short == "ar" else (301, 0)
        intervals = confidence_intervals([base], resamples=resamples, seed=seed)
        intervals += confidence_intervals(
            others, resamples=resamples, seed=seed, after_trials=skipped
        )
        # sacrebleu resamples in float32.
        assert [(interval.mean, interval.half_width) for interval in intervals] == [
            pytest.approx((result.mean, result.ci), abs=2e-5) for result in expected
        ]


@pytest.mark.parametrize("trials", [1, 32, 33, 64, 70])
def test_skipping_swaps_leaves_the_generator_where_drawing_them_would(trials):
    drawing, skipping = np.random.default_rng(1), np.random.default_rng(1)
    drawing.integers(2, size=(trials, 101), dtype=bool)
    resampling._skip_swaps(skipping, trials * 101)
    assert drawing.integers(101, size=9).tolist() == skipping.integers(101, size=9).tolist()


def test_ties_are_judged_as_exact_fractions_would_judge_them():
    def gap(one, other):
        return abs(
            Fraction(2 * int(one[2]), int(one[0] + one[1]))
            - Fraction(2 * int(other[2]), int(other[0] + other[1]))
        )

    rng = np.random.default_rng(3)
    for _ in range(20):
        a, b = (np.c_[np.full((9, 2), 7), rng.integers(0, 8, 9)] for _ in "ab")
        swaps = np.random.default_rng(5).integers(2, size=(200, 9, 1), dtype=bool)
        gaps = [gap(np.where(s, a, b).sum(0), np.where(s, b, a).sum(0)) for s in swaps]
        extreme = sum(value >= gap(a.sum(0), b.sum(0)) for value in gaps)
        pair = fb.Overlap().from_statistics(a), fb.Overlap().from_statistics(b)
        assert p_values([pair], resamples=200, seed=5) == [(extreme + 1) / 201]


@pytest.mark.parametrize("test", TESTS)
def test_blocks_and_workers_change_nothing(test, monkeypatch):
    a, b = (fb.chrf(system, REFERENCES) for system in SYSTEMS[:2])

    def run(workers):
        options = {"resamples": 500, "workers": workers}
        return p_values([(a, b)], test=test, **options), confidence_intervals([a, b], **options)

    expected = run(1)
    monkeypatch.setattr(resampling, "_BLOCK_BYTES", 1)
    monkeypatch.setattr(parallel, "CHUNK_SIZE", 3000)
    assert run(3) == expected


def test_randomization_rejects_about_5_percent_of_true_null_pairs():
    a, b = (fb.bleu(system, REFERENCES).statistics for system in SYSTEMS[:2])
    rng, result = np.random.default_rng(0), fb.BLEU().from_statistics
    rejected = 0
    for seed in range(1000):
        swap = rng.random((len(a), 1)) < 0.5
        pair = result(np.where(swap, a, b)), result(np.where(swap, b, a))
        rejected += p_values([pair], resamples=399, seed=seed)[0] <= 0.05
    assert 30 <= rejected <= 70  # three standard deviations around 50


@pytest.mark.parametrize("test", TESTS)
def test_memory_does_not_grow_with_the_resamples(test):
    rows = np.sort(np.random.default_rng(0).integers(5, 9, (2, 50_000, 3)))[..., ::-1]
    pair = tuple(map(fb.Overlap().from_statistics, rows))

    def peak(resamples):
        tracemalloc.start()
        p_values([pair], test=test, resamples=resamples, workers=1)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(1)  # loads the kernels
    assert peak(2000) < 1.2 * peak(200) < 16e6


def test_no_seed_draws_afresh():
    result = fb.bleu(SYSTEMS[0], REFERENCES)
    assert confidence_intervals([result], seed=None) != confidence_intervals([result], seed=None)


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.9]) == [1, 1]
    assert holm([]) == []


def test_results_that_cannot_be_paired_are_refused():
    result = fb.bleu(SYSTEMS[0], REFERENCES)
    for other, cause in [
        (fb.bleu(SYSTEMS[0][:50], REFERENCES[:50]), "101 segments and another 50"),
        (fb.chrf(SYSTEMS[0], REFERENCES), "same settings"),
        (fb.Accumulator(fb.BLEU()).update(SYSTEMS[0], REFERENCES).result(), "keep_sentences"),
    ]:
        with pytest.raises(fb.InputError, match=cause):
            p_values([(result, other)])


@pytest.mark.parametrize("test", TESTS)
def test_ten_times_the_systems_take_ten_times_the_steps(test, monkeypatch):
    rows = np.sort(np.random.default_rng(0).integers(5, 9, (301, 20, 3)))[..., ::-1]
    baseline, *others = map(fb.Overlap().from_statistics, rows)
    steps, summed = [], resampling.WeightedSums.__call__
    monkeypatch.setattr(
        resampling.WeightedSums, "__call__", lambda *given: steps.append(1) or summed(*given)
    )

    def steps_for(systems):
        steps.clear()
        pairs = [(baseline, other) for other in others[:systems]]
        p_values(pairs, test=test, resamples=2000, workers=1)
        return len(steps)

    assert steps_for(300) <= 10 * steps_for(30)
