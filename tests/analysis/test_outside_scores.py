"""Numbers from other programs, against exact fractions and a plain twin of each test."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastbleu as fb
from tests.support.generated import edited, sentences

REFERENCES = sentences(40)
SYSTEMS = {"a": edited(REFERENCES, 0.1), "b": edited(REFERENCES, 0.4)}
RNG = np.random.default_rng(0)
NUMBERS = {"a": RNG.normal(-3, 2, 40), "b": RNG.normal(-2.5, 2, 40)}


def compare(numbers, higher_is_better=True, **options):
    texts = REFERENCES[: len(numbers["a"])]
    scores = fb.Scores("judge", numbers, higher_is_better=higher_is_better)
    return fb.compare(dict.fromkeys(numbers, texts), texts, scores, **options)


@settings(max_examples=50)
@given(
    st.lists(st.floats(1e-9, 1e9) | st.floats(-1e9, -1e-9) | st.just(0.0), min_size=1, max_size=40),
    st.sampled_from([1e-80, 1, 1e80]),
)
def test_numbers_come_back_bit_for_bit_and_their_mean_is_exact(values, scale):
    values = [value * scale for value in values]
    texts = REFERENCES[: len(values)]
    (result,) = fb.sweep({"a": texts}, texts, fb.Scores("judge", {"a": values}))["a"]
    assert result.sentence_scores.tolist() == values
    mean = float(sum(map(Fraction, values)) / len(values))
    assert result.score == pytest.approx(mean, rel=0, abs=1e-15 * max(map(abs, values)))


@pytest.mark.parametrize("scale", [1e-20, 1, 1e9])
def test_tests_and_intervals_equal_a_plain_twins(scale):
    a, b = (NUMBERS[name] * scale for name in "ab")
    swaps = np.random.default_rng(7).integers(2, size=(500, 40), dtype=bool)
    extreme = np.count_nonzero(abs(np.where(swaps, a - b, b - a).mean(1)) >= abs((a - b).mean()))
    comparison = compare({"a": a, "b": b}, trials=500, seed=7)
    assert comparison.p_value("a", "b") == (extreme + 1) / 501
    means = np.sort(a[np.random.default_rng(7).integers(40, size=(1000, 40))].mean(1))
    assert comparison.interval("a") == pytest.approx((means[25], means[-26]), rel=1e-12, abs=0)


@pytest.mark.parametrize("unit", [0.1, 1e6 + 0.1, -1e-17 / 3])
def test_ties_count_at_any_scale(unit):
    grades = {name: RNG.integers(1, 6, 30) for name in "ab"}
    scaled = {name: own * unit for name, own in grades.items()}
    assert compare(scaled).p_value("a", "b") == compare(grades).p_value("a", "b")


@pytest.mark.parametrize(("higher", "order"), [(True, ["b", "a"]), (False, ["a", "b"])])
def test_the_direction_decides_ranks_marks_and_gains(higher, order):
    numbers = {"a": NUMBERS["a"], "b": NUMBERS["a"] + np.arange(-1, 39)}
    scores = fb.Scores("judge", numbers, higher_is_better=higher)
    table = fb.sweep(SYSTEMS, REFERENCES, [scores, fb.BLEU()], baseline="a")
    assert list(table) == order
    assert f"• {numbers[order[0]].mean():.2f}" in str(table)
    assert f"{numbers['b'].mean():.2f}*{'+' if higher else '-'}" in str(table)
    key = table.plot().axes[0].get_legend().get_texts()[0].get_text()
    assert key.startswith(f"best: {order[0]} ")
    comparison = compare(numbers, higher)
    assert comparison.ranks() == {order[0]: (1, 1), order[1]: (2, 2)}
    for by in "sentence", "corpus":
        changes = pickle.loads(pickle.dumps(comparison.changes("a", "b", count=2, by=by)))
        assert [changes.gains, changes.losses][:: 1 if higher else -1] == [[39, 38], [0]]


def test_any_container_of_numbers_and_a_pickle():
    forms = [pd.DataFrame(NUMBERS), {name: iter(own.tolist()) for name, own in NUMBERS.items()}]
    expected = fb.sweep(SYSTEMS, REFERENCES, fb.Scores("x", NUMBERS)).records()
    for form in forms:
        scores = pickle.loads(pickle.dumps(fb.Scores("x", form)))
        assert fb.sweep(SYSTEMS, REFERENCES, scores).records() == expected
    assert compare({"a": [True, False], "b": [True, True]})["a"].score == 0.5


@pytest.mark.parametrize(
    ("name", "numbers", "cause"),
    [
        ("COMET", {"a": NUMBERS["a"]}, "COMET has no scores for the system 'b'"),
        ("COMET", NUMBERS | {"b": [1] * 39}, r"COMET\['b'\]: 39 scores for 40 segments"),
        ("COMET", NUMBERS | {"b": [1, 2, float("nan")]}, r"COMET\['b'\]\[2\] is NaN"),
        ("COMET", NUMBERS | {"b": [1, -np.inf]}, r"COMET\['b'\]\[1\] is -inf"),
        ("COMET", NUMBERS | {"b": [1, None]}, r"COMET\['b'\]\[1\] is None"),
        ("COMET", NUMBERS | {"b": [1, "0.5"]}, r"COMET\['b'\]\[1\] is a string"),
        ("COMET", NUMBERS | {"b": 0.85}, "one number for each segment, not be a float"),
        ("COMET", [1, 2], "must be a dict"),
        (NUMBERS, NUMBERS, "a name first"),
        ("system", NUMBERS, "a column 'system' already"),
        ("BLEU p", NUMBERS, "a column 'BLEU p' already"),
    ],
)
def test_bad_scores_are_named(name, numbers, cause):
    with pytest.raises(fb.InputError, match=cause):
        fb.sweep(SYSTEMS, REFERENCES, [fb.BLEU(), fb.Scores(name, numbers)])


def test_a_sweep_can_go_on_without_a_systems_scores():
    with pytest.warns(fb.InputWarning, match="no scores for the system 'a'"):
        table = fb.sweep(SYSTEMS, REFERENCES, fb.Scores("x", {"b": NUMBERS["b"]}), keep_going=True)
    assert (list(table), list(table.failures)) == (["b"], ["a"])
