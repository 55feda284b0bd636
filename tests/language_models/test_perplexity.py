"""Perplexity from log-probabilities, and its accumulator."""

import math
import pickle
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fastbleu as fb

HALF, EIGHTH = math.log(0.5), math.log(0.125)


def ragged(count, seed=0, shortest=1):
    rng = random.Random(seed)
    return [[-rng.expovariate(0.3) for _ in range(rng.randint(shortest, 40))] for _ in range(count)]


def pad(rows, fill, *, left=False, width=45):
    array, mask = np.full((len(rows), width), fill, float), np.zeros((len(rows), width), int)
    for index, row in enumerate(rows):
        where = slice(width - len(row), width) if left else slice(len(row))
        array[index, where], mask[index, where] = row, 1
    return array, mask


def test_the_mean_is_weighted_by_token():
    result = fb.perplexity([[HALF] * 3, [EIGHTH]])
    assert result.score == pytest.approx(8**0.5)
    assert result.sentence_scores == pytest.approx([2, 8])
    assert result.statistics == pytest.approx(np.array([[-3 * HALF, 3], [-EIGHTH, 1]]))
    assert (result.tokens, result.statistics.dtype) == (4, np.float64)


@pytest.mark.parametrize("size", [1, 2, 7, 50257])
def test_a_uniform_choice_has_the_perplexity_of_its_size(size):
    result = fb.perplexity([[-math.log(size)] * 9, [-math.log(size)]])
    assert result.score == pytest.approx(size, rel=1e-12)
    assert result.cross_entropy == pytest.approx(math.log(result.score), abs=1e-12)


@given(st.lists(st.lists(st.floats(-50, 0), max_size=20), min_size=1, max_size=8).filter(any))
def test_equals_an_exact_sum(rows):
    result = fb.perplexity(rows)
    losses = [-math.fsum(row) for row in rows]
    assert result.statistics[:, 0] == pytest.approx(losses, rel=1e-14)
    assert result.statistics[:, 1].tolist() == list(map(len, rows))
    assert result.cross_entropy == pytest.approx(math.fsum(losses) / sum(map(len, rows)), rel=1e-13)


@pytest.mark.parametrize("fill", [0, -100, 3, np.nan, -np.inf])
@pytest.mark.parametrize("workers", [1, 3])
def test_padding_chunks_and_workers_change_no_bit(fill, workers, request):
    rows = ragged(60, shortest=0)
    expected = fb.perplexity(rows).statistics
    request.getfixturevalue("small_chunks")
    (right, mask), (left, left_mask) = pad(rows, fill), pad(rows, fill, left=True, width=70)
    for array, options in [
        (right, {"lengths": mask.sum(axis=1)}),
        (right.tolist(), {"lengths": mask.sum(axis=1).tolist()}),
        (np.asfortranarray(right), {"mask": mask}),
        (left, {"mask": left_mask.astype(bool)}),
        (left.tolist(), {"mask": left_mask.astype(float).tolist()}),
    ]:
        assert np.array_equal(fb.perplexity(array, **options, workers=workers).statistics, expected)


def test_every_container_gives_the_same_rows():
    import pandas as pd
    import polars as pl
    import pyarrow as pa

    rows = ragged(5)
    expected, arrays = fb.perplexity(rows).statistics, list(map(np.array, rows))
    for form in (iter(rows), map(tuple, rows), arrays, np.array(arrays, object)):
        assert np.array_equal(fb.perplexity(form).statistics, expected)
    for column in (pd.Series(rows), pl.Series(rows), pa.array(rows)):
        assert np.array_equal(fb.perplexity(column).statistics, expected)
    sums = pd.Series([sum(row) for row in rows])
    summed = fb.perplexity(sums, counts=pd.Series(map(len, rows)))
    assert summed.statistics == pytest.approx(expected)


def test_tensors():
    torch = pytest.importorskip("torch")
    values = torch.tensor([[-0.5, -1.5], [-1.0, 9.0]], requires_grad=True)
    for dtype in (torch.float32, torch.float16, torch.bfloat16):
        tensor = values.to(dtype)
        assert fb.perplexity(tensor, lengths=torch.tensor([2, 1])).cross_entropy == 1
        assert fb.perplexity([tensor[0], tensor[1, :1]]).cross_entropy == 1


def test_narrow_floats_are_summed_in_float64():
    assert fb.perplexity(np.full((1, 100_000), -1.5, np.float16)).cross_entropy == 1.5


@pytest.mark.parametrize("base", [2, 10])
def test_bases(base):
    assert fb.perplexity([[math.log(0.125, base)] * 2], base=base).score == pytest.approx(8)
    assert fb.perplexity([math.log(1 / 64, base)], counts=[2], base=base).score == pytest.approx(8)


def test_overflow_keeps_the_cross_entropy():
    with np.errstate(all="raise"):
        result = fb.perplexity([[-800.0]])
        assert (result.score, result.cross_entropy) == (math.inf, 800)
        assert result.sentence_scores.tolist() == [math.inf]
    assert fb.perplexity([[-1, -math.inf]]).cross_entropy == math.inf


@pytest.mark.parametrize("nested", [False, True])
def test_a_leading_none_is_not_scored(nested):
    row = [None, HALF, EIGHTH]
    result = fb.perplexity([row] if nested else row)
    assert (result.score, result.tokens) == (pytest.approx(4), 2)
    assert row[0] is None


def test_a_text_with_no_token_has_no_score_and_changes_nothing():
    result = fb.perplexity([[None], [HALF], []], texts=["long first word", "a", ""])
    assert result.score == result.word_perplexity == pytest.approx(2)
    assert np.isnan(result.sentence_scores).tolist() == [True, False, True]


def test_per_word_and_per_byte():
    result = fb.perplexity([[HALF] * 5, [EIGHTH]], texts=[" a\u00a0кот\n", "😀"])
    assert result.statistics[:, 2:].tolist() == [[2, 11], [1, 4]]
    assert result.word_perplexity == pytest.approx(2 ** (8 / 3))
    assert result.byte_perplexity == pytest.approx(2 ** (8 / 15))
    assert result.bits_per_byte == pytest.approx(8 / 15)
    again = fb.Perplexity().from_statistics(result.statistics.sum(axis=0))
    assert again.bits_per_byte == result.bits_per_byte


@pytest.mark.parametrize(
    ("logprobs", "options", "message"),
    [
        (
            [[0.5, 0.5]],
            {},
            "row 0, position 0: the value is 0.5, but positive values are not log-prob",
        ),
        ([[-1], [], [None, -1, math.inf]], {}, "row 2, position 2: the value is inf"),
        ([[-1], [-1, math.nan]], {}, "row 1, position 1: the value is NaN"),
        ([[5, -1, math.nan]], {"mask": [[0, 1, 1]]}, "row 0, position 2: the value is NaN"),
        ([[-1], [-1, None]], {}, "row 1, position 1: the value is None.*first value"),
        ([[None, None]], {}, "row 0, position 1: the value is None"),
        ([[-1, "-2"]], {}, "position 1: the value is a string"),
        ([[-(10**400)]], {}, "position 0: the value is an int"),
        ([[[-1.0]]], {}, "is a list"),
        ([[-1], -1], {}, "row 1: this is an int"),
        (["a b"], {}, "is a string"),
        ("file.jsonl", {}, "lists of numbers"),
        (np.array(["a"]), {}, "numbers only"),
        (np.zeros((1, 2, 3)), {}, "perplexity_from_logits"),
        (np.ma.zeros((1, 2)), {}, "masked array"),
        ([], {}, "no segments"),
        ([[], [None]], {}, "nothing is left to score.*rows 0 to 1"),
        (np.zeros((1, 0)), {}, "nothing is left to score"),
        ([[-1]], {"mask": [[0]]}, "nothing is left to score.*row 0"),
        ([[-1, -1]], {"mask": [[1]]}, "row 0 has 2 values, but its mask has 1"),
        ([[-1]], {"mask": [[1], [1]]}, "mask has 2 rows"),
        ([[-1, -1]], {"mask": [[0, -math.inf]]}, "only 1 or True"),
        ([[-1]], {"lengths": [2]}, r"lengths\[0\] is 2"),
        ([[-1]], {"lengths": [-1]}, "lengths, row 0: -1 is not"),
        ([[-1]], {"lengths": [1], "mask": [[1]]}, "only one of"),
        ([-1, -2], {"counts": [1]}, "each of 2 rows"),
        ([-1, -2], {"counts": [1, 0.5]}, "counts, row 1: 0.5 is not"),
        ([-1, -2], {"counts": [1, 0]}, "row 1: the sum is -2"),
        ([-1, 2], {"counts": [1, 1]}, "row 1: the value is 2, but positive"),
        ([[-1, -2]], {"counts": [2]}, "one summed log-probability"),
        ([[-1]], {"base": 1}, "base must be"),
        ([[-1]], {"base": "2"}, "base must be"),
        ([[-1]], {"texts": ["a", "b"]}, "2 texts, but 1 row"),
        ([[-1]], {"texts": [None]}, r"texts\[0\] is None"),
        ([[-1]], {"workers": 0}, "workers"),
    ],
)
def test_bad_input_is_named(logprobs, options, message):
    with pytest.raises(fb.InputError, match=message):
        fb.perplexity(logprobs, **options)


def test_a_bad_value_is_placed_in_any_chunk(small_chunks):
    rows = ragged(200)
    rows[150][0] = math.nan
    with pytest.raises(fb.InputError, match="row 150, position 0"):
        fb.perplexity(rows)


@pytest.mark.parametrize("fill", [0, -100, -np.inf])
@pytest.mark.parametrize("left", [False, True])
def test_unnamed_padding_is_refused(fill, left):
    array = pad(ragged(8), fill, left=left)[0]
    for form in array, array.tolist():
        with pytest.raises(fb.InputError, match=r"looks like padding.*lengths= or mask="):
            fb.perplexity(form)
    assert fb.perplexity(array, as_is=True).tokens == array.size


def test_accumulators_agree_with_one_call():
    rows = ragged(90)
    whole = fb.perplexity(rows)
    parts = [fb.Accumulator(fb.Perplexity(), keep_sentences=True) for _ in range(3)]
    array, mask = pad(rows[30:60], 0)
    parts[0].update([]).update(rows[:7]).update(rows[7:30])
    parts[1].update(array, mask=mask)
    parts[2].update([sum(row) for row in rows[60:]], counts=[len(row) for row in rows[60:]])
    summed = fb.Accumulator.from_state(fb.Perplexity(), sum(part.state() for part in parts))
    merged = pickle.loads(pickle.dumps(parts[0])).merge(parts[1]).merge(parts[2])
    for total in (summed, merged):
        assert total.result().score == pytest.approx(whole.score, rel=1e-12)
        assert (total.result().tokens, total.result().signature) == (whole.tokens, whole.signature)
    assert merged.result().sentence_scores == pytest.approx(whole.sentence_scores, rel=1e-12)


def test_a_batch_may_be_all_padding_or_fail_without_harm():
    total = fb.Accumulator(fb.Perplexity()).update([[-1.0]], mask=[[0]])
    with pytest.raises(fb.InputError, match="nothing is left"):
        total.result()
    with pytest.raises(fb.InputError, match="positive"):
        total.update([[-5.0], [1.0]])
    assert total.update([[HALF]]).result().score == pytest.approx(2)


def test_values_per_byte_need_every_text():
    total = fb.Accumulator(fb.Perplexity()).update([[HALF]], texts=["a"])
    restored = fb.Accumulator.from_state(fb.Perplexity(), total.state())
    assert restored.result().bits_per_byte == pytest.approx(1)
    for result in (total.update([[HALF]]).result(), fb.Perplexity().from_statistics([1.0, 1])):
        with pytest.raises(fb.InputError, match="texts="):
            _ = result.bits_per_byte


def test_any_rows_of_the_statistics_can_be_scored():
    rows = ragged(10)
    part = fb.Perplexity().from_statistics(fb.perplexity(rows).statistics[::2])
    assert part.score == pytest.approx(fb.perplexity(rows[::2]).score, rel=1e-12)
    for bad in ([1, 2, 3], [-1, 2], [0, 0], ["a", "b"], np.zeros((0, 2))):
        with pytest.raises(fb.InputError):
            fb.Perplexity().from_statistics(bad)
