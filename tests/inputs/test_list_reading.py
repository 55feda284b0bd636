"""Token lists score the same by the bulk reader as by Python's own equality."""

import random
from types import SimpleNamespace

import numpy as np
import pytest
from nltk.translate import bleu_score

import fastbleu as fb
from fastbleu.compat import nltk
from fastbleu.inputs.list_reading import plain_tokens
from tests.support import twins

WORDS = ["a", "b", "a b", "", "é", "ж", "😀", "\ud83d", "a\0", "long" * 9, "long" * 9 + "er"]


def lists(tokens, seed, count=200):
    rng = random.Random(seed)
    return [rng.choices(tokens, k=rng.randint(1, 14)) for _ in range(count)]


@pytest.mark.parametrize("tokens", [WORDS, [0, 1, 2, 300, 2**40, 2**63 - 1]], ids=["str", "int"])
@pytest.mark.filterwarnings("ignore:.*empty output")
@pytest.mark.parametrize("row_type", [list, tuple])
@pytest.mark.usefixtures("small_chunks")
def test_counts_equal_the_twins(tokens, row_type):
    ours, first, second = (list(map(row_type, [[], *lists(tokens, seed)])) for seed in range(3))
    assert plain_tokens(tuple(ours)) is not None
    both = list(zip(first, second, strict=True))
    assert fb.bleu(ours, first).statistics.tolist() == twins.bleu_rows(ours, list(zip(first)))
    for given in (both, fb.References.from_streams([first, second])):
        assert fb.bleu(ours, given, as_is=True).statistics.tolist() == twins.bleu_rows(ours, both)


@pytest.mark.parametrize("odd", [np.str_("a"), ("a", 1), b"a", "a" * 9000])
@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.usefixtures("small_chunks")
def test_a_late_token_of_another_kind_keeps_the_earlier_numbers(odd, side):
    sides = lists(WORDS, 0), lists(WORDS, 1)
    sides[side][-1].append(odd)
    expected = twins.bleu_rows(sides[0], list(zip(sides[1])))
    assert fb.bleu(*sides).statistics.tolist() == expected


@pytest.mark.parametrize("odd", [True, 1.0, -1, 2**64, None, "1"])
def test_the_adapter_compares_any_token_as_nltk_does(odd):
    ours, theirs = lists([1, 2, 3], 0), list(zip(lists([1, 2, 3], 1)))
    ours[-1].insert(1, odd)
    assert nltk.corpus_bleu(theirs, ours) == pytest.approx(bleu_score.corpus_bleu(theirs, ours))


def test_missing_and_single_references_mix_with_several():
    ours, theirs = lists(WORDS, 0), lists(WORDS, 1)
    mixed = [[row] for row in theirs[:-2]] + [theirs[-2], [None, theirs[-1]]]
    assert (fb.bleu(ours, mixed).statistics == fb.bleu(ours, theirs).statistics).all()


def test_words_are_never_compared_with_ids():
    for sides in ((WORDS, [1, 2]), ([1, 2], WORDS)):
        with pytest.raises(fb.InputError, match="same form"):
            fb.bleu(lists(sides[0], 0), lists(sides[1], 1))


MESSAGE = {"content": "we walk home today"}


@pytest.mark.parametrize(
    "score",
    [
        lambda: fb.bleu([[MESSAGE]], ["a b"]),
        lambda: fb.wer([MESSAGE], ["a b"]),
        lambda: fb.bleu(["a b"], [[MESSAGE]]),
        lambda: fb.bleu([SimpleNamespace(**MESSAGE)], ["a b"]),
        lambda: fb.mbr([[MESSAGE]], fb.BLEU()),
        lambda: fb.mbr([[[MESSAGE]]], fb.BLEU()),
        lambda: nltk.bleu_score.sentence_bleu([["a"]], [MESSAGE]),
    ],
)
def test_records_that_are_no_models_message_are_told_to_pass_their_content(score):
    with pytest.raises(fb.InputError, match="pass its content"):
        score()


def test_a_null_among_the_values_of_an_arrow_dictionary_is_a_null():
    pa = pytest.importorskip("pyarrow")
    column = pa.DictionaryArray.from_arrays([0, 1], ["a b c d", None])
    with pytest.raises(fb.InputError, match=r"hypotheses\[1\] is None"):
        fb.bleu(column, ["a b c d"] * 2)
    streams = fb.References.from_streams([pa.chunked_array([column]), ["a b c d e"] * 2])
    assert fb.bleu(["a b c d"] * 2, streams).signature.startswith("nrefs:var")


def test_a_polars_categorical_through_arrow():
    pa, pl = pytest.importorskip("pyarrow"), pytest.importorskip("polars")
    texts = ["a b c d", "we walk home today", "a b c d"]
    table = pa.table(pl.DataFrame({"text": pl.Series(texts, dtype=pl.Categorical)}))
    assert fb.bleu(table["text"], texts).score == 100


def test_a_shuffled_dataset_keeps_its_order():
    datasets = pytest.importorskip("datasets")
    whole = datasets.Dataset.from_dict({"text": [f"line {n} of the set" for n in range(100)]})
    for part in (whole.shuffle(seed=0), whole.shuffle(seed=0).select([5, 2, 2])):
        assert fb.bleu(part["text"], list(part["text"])).score == 100
