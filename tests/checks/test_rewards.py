"""Nothing that a model writes stops the functions that give rewards."""

import warnings

import numpy as np
import pytest

import fastbleu as fb
from fastbleu.checks.findings import Note
from tests.support.every_metric import EVERY_METRIC

pytestmark = pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")

REFERENCES = ["Yes, it's raining in Paris today.", "The answer is 5.", "We walked home."] * 3

# Each of these is refused, or repaired, where all of a system's output looks like it.
HABITS = {
    "empty": lambda text: "",
    "special token": lambda text: f"{text}<|im_end|>",
    "reasoning": lambda text: f"<think>hm</think> {text}",
    "reasoning without end": lambda text: f"<think> {text}",
    "subwords": lambda text: text.replace("a", "a@@ "),
    "capitals": str.upper,
    "no punctuation": lambda text: text.translate(dict.fromkeys(b".,")),
    "escaped line ends": lambda text: rf"{text}\nIt is.",
    "padding": lambda text: f"{text} PAD PAD PAD PAD",
    "another segment's": lambda text: REFERENCES[REFERENCES.index(text) - 1],
    "another script": lambda text: "今天天气很好",
    "broken text": lambda text: f"\ufeff{text}\0\ud83d",
}


METRICS = EVERY_METRIC | {"cider": fb.CIDEr(corpus=REFERENCES)}


@pytest.mark.parametrize("metric", METRICS.values(), ids=METRICS)
def test_each_candidate_gets_its_own_sentence_score(metric):
    for habit in HABITS.values():
        texts = list(map(habit, REFERENCES))
        rewards = fb.score_candidates([[text, "x"] for text in texts], REFERENCES, metric)
        expected = list(map(metric.sentence_score, texts[:3], REFERENCES))
        assert [reward[0] for reward in rewards] == pytest.approx(expected * 3)
        assert np.isfinite(fb.pairwise(texts, REFERENCES, metric)).all()
        assert np.isfinite(fb.mbr([texts], metric).utilities).all()


@pytest.mark.parametrize("habit", HABITS.values(), ids=HABITS)
def test_self_bleu_takes_any_texts(habit):
    assert 0 <= fb.self_bleu(list(map(habit, REFERENCES))).score <= 100


def test_a_candidate_may_list_all_the_short_answers():
    answers = [["red", "crimson", "scarlet"]] * 4
    rewards = fb.score_candidates([["red crimson scarlet", "red"]] * 4, answers, fb.ExactMatch())
    assert np.array(rewards).tolist() == [[0, 100]] * 4


@pytest.mark.parametrize(
    "written",
    [[7, 7, 7, 7, 7, 7], [2, 11, 12, 13, 2, 1], [0, 11, 12, 13, 2, 1], [11, 9, 9, 9, 9, 9]],
    ids=["one id", "the end id first", "a start id", "a run"],
)
def test_no_ids_that_a_model_writes_are_refused(written):
    pools = fb.padded(np.tile(written, (9, 2, 1)), pad_id=1, eos_id=2)
    for references in [[11, 12, 13]] * 9, [[21, 22, 23, 24, 9, 9]] * 9:
        assert fb.score_candidates(pools, references, fb.BLEU()).shape == (9, 2)
    assert fb.mbr(pools, fb.BLEU()).indices.tolist() == [0] * 9


@pytest.mark.parametrize(
    ("metric", "text", "limit"),
    [
        (fb.TER(), "a " * 120_000, "100,000"),
        (fb.BLEU(normalize="NFC"), "a b c e" + "\u0301" * 3000, "combining marks"),
    ],
    ids=["words", "marks"],
)
def test_a_candidate_past_a_limit_is_scored_by_its_start(metric, text, limit):
    with pytest.raises(fb.InputError, match=limit):
        fb.score([text], ["a b c"], [metric])
    for score in (
        lambda: fb.score_candidates([["a b c", text]], ["a b c"], metric)[0].tolist(),
        lambda: fb.pairwise(["a b c", text], ["a b c"], metric)[:, 0].tolist(),
        lambda: [metric.sentence_score(one, "a b c") for one in ("a b c", text)],
    ):
        with pytest.warns(fb.InputWarning, match=f"{limit}.*only its start"):
            right, endless = score()
        assert right == (100 if metric.higher_is_better else 0)
        assert 0 < endless < 100 if metric.higher_is_better else endless > 1e6


def test_a_fault_of_the_references_is_refused_at_once():
    with pytest.raises(fb.InputError, match="</s>"):
        fb.score_candidates([["a b"]] * 9, [f"{text}</s>" for text in REFERENCES], fb.BLEU())
    with pytest.raises(fb.InputError, match="pad_id=50256"):
        fb.score_candidates([[[5, 6]]], [[5, 6, *[50256] * 6]], fb.BLEU())


def test_pools_choose_and_repair_as_a_corpus_does():
    pool, chinese = ["今天天气很好", "今天天气不错", "我们去公园"], fb.BLEU(tokenize="zh")
    assert np.array_equal(fb.pairwise(pool, pool, fb.BLEU()), fb.pairwise(pool, pool, chinese))
    assert np.array_equal(fb.mbr([pool], fb.BLEU()).utilities, fb.mbr([pool], chinese).utilities)
    assert fb.self_bleu(pool).signature == fb.self_bleu(pool, tokenize="zh").signature
    with warnings.catch_warnings(record=True, action="always") as caught:
        rewards = fb.score_candidates([["cafe\u0301 noir"] * 2], [["café noir", ""]], fb.ChrF())
    assert rewards[0].tolist() == [100, 100]
    assert [one.category for one in caught] == [Note, Note]
