"""Where fastbleu would choose, repair or refuse, an adapter gives its peer's number and warns."""

import unicodedata

import pytest
import sacrebleu
from nltk.translate import bleu_score
from rouge_score.rouge_scorer import RougeScorer

import fastbleu as fb
from fastbleu.compat import nltk as our_nltk
from fastbleu.compat import sacrebleu as our_sacrebleu
from fastbleu.compat.rouge_score import rouge_scorer as our_rouge

FRENCH, ENGLISH = "le café était déjà fermé ce soir là", "we all walked home so late today"
ANY_METRIC = [
    (unicodedata.normalize("NFD", FRENCH), FRENCH, "accents"),
    (f"{ENGLISH} <|im_end|>", ENGLISH, "im_end"),
    (ENGLISH, f"<t> {ENGLISH} </t>", "<t>"),
    (f"<think> hm </think> {ENGLISH}", ENGLISH, "think"),
    (f"{ENGLISH} un@@ able", f"{ENGLISH} unable", "@@"),
]
CHINESE = "今天天气很好我们去公园", "今天天气不错我们去公园"


def warned_score(score, cause):
    with pytest.warns(fb.InputWarning) as caught:
        outcome = score()
    assert any(cause in str(one.message) for one in caught)
    return outcome


@pytest.mark.parametrize(
    ("metric", "ours", "theirs", "cause"),
    [
        *((metric, *case) for metric in ("bleu", "chrf", "ter") for case in ANY_METRIC),
        *((metric, *CHINESE, "without spaces") for metric in ("bleu", "ter")),
        ("bleu", "a b c d", ["a b c d e f g h i", ""], "blank"),
    ],
)
def test_sacrebleu(metric, ours, theirs, cause):
    references = [theirs] if isinstance(theirs, str) else theirs
    streams = [[text] * 3 for text in references]
    for kind, sides in ("corpus", ([ours] * 3, streams)), ("sentence", (ours, references)):
        name = f"{kind}_{metric}"
        found = warned_score(lambda: getattr(our_sacrebleu, name)(*sides), cause)  # noqa: B023
        assert found.score == pytest.approx(getattr(sacrebleu, name)(*sides).score)


def test_sacrebleu_keeps_the_full_order_for_short_references():
    sides = ["a b"] * 3, [["a b"] * 3]
    found = warned_score(lambda: our_sacrebleu.corpus_bleu(*sides), "effective")
    assert found.score == sacrebleu.corpus_bleu(*sides).score == 0


@pytest.mark.parametrize(
    ("ours", "theirs", "cause"),
    [
        *ANY_METRIC,
        (*CHINESE, "outside a-z"),
        ("кот спит дома 24 часа", "пёс гуляет весь день 24 часа", "outside a-z"),
        ("It rained. We stayed in.", "We stayed in. It rained.", "several sentences"),
    ],
)
def test_rouge_score(ours, theirs, cause):
    types = ["rouge1", "rougeLsum"]
    found = warned_score(lambda: our_rouge.RougeScorer(types).score(theirs, ours), cause)
    assert found == RougeScorer(types).score(theirs, ours)


def test_rouge_score_is_silent_on_ordinary_text_and_with_the_callers_tokenizer():
    class Spaces:
        tokenize = staticmethod(str.split)

    text = "“We walked home,” she said."
    assert our_rouge.RougeScorer(["rougeLsum"]).score(text, text)["rougeLsum"].fmeasure == 1
    scorer = our_rouge.RougeScorer(["rouge1"], tokenizer=Spaces())
    assert scorer.score("кот спит", "кот ест")["rouge1"].fmeasure == 0.5


@pytest.mark.parametrize(("ours", "theirs", "cause"), ANY_METRIC[1:])
def test_nltk(ours, theirs, cause):
    sides = [[theirs.split()]] * 3, [ours.split()] * 3
    found = warned_score(lambda: our_nltk.corpus_bleu(*sides), cause)
    assert found == pytest.approx(bleu_score.corpus_bleu(*sides))


def test_a_hint_says_that_its_option_may_not_be_the_adapters():
    with pytest.warns(fb.InputWarning, match="clean='tags'.*fastbleu's own functions"):
        our_sacrebleu.sentence_chrf(f"{ENGLISH}</s>", [ENGLISH])
