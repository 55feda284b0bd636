"""The rouge-score adapter, against rouge-score."""

import pickle
from collections import namedtuple

import nltk
import numpy as np
import pytest
import rouge_score.rouge_scorer
from nltk.stem import LancasterStemmer

import fastbleu as fb
from fastbleu.compat import rouge_score as ours
from tests.support.generated import edited, sentences

# The generated sentences have Cyrillic words, and no line feeds between them.
pytestmark = pytest.mark.filterwarnings("ignore:.*(outside a-z|several sentences)")

TYPES = ["rouge1", "rouge2", "rouge9", "rougeL", "rougeLsum"]
ODD = ["", "\n", " \n.", "a\na", "a a", "İK Grüße's \ud800 Running\r\nruns", b"Cats\nran \xc3\xa9"]
LINES = sentences(60)
TARGETS = [*LINES[:20], *("\n".join(LINES[row : row + 3]) for row in range(20, 60, 3))]
PREDICTIONS = ["\n".join(edited(text.split("\n"))[::-1]) for text in TARGETS]
PAIRS = list(zip(TARGETS, PREDICTIONS, strict=True))


def both(call):
    found, expected = call(ours), call(rouge_score)
    assert found == expected
    return found


class AtSpaces:
    def tokenize(self, text):
        return text.split(" ")


@pytest.mark.parametrize("types", [TYPES, ["rougeLsum"], ["rougeL"], ["rouge3"], []])
@pytest.mark.parametrize("options", [{}, {"use_stemmer": True}, {"tokenizer": AtSpaces()}])
def test_scores_are_equal_to_the_last_bit(types, options):
    odd = ODD[:-1] if "tokenizer" in options else ODD
    pairs = PAIRS + [(target, prediction) for target in odd for prediction in odd]

    def scores(package):
        scorer = package.rouge_scorer.RougeScorer(types, **options)
        return [list(scorer.score(*pair).items()) for pair in pairs]

    both(scores)


def test_long_texts():
    target, prediction = ("a b c " * 700 + "d", "d " + "a c b b " * 520)
    both(lambda package: package.rouge_scorer.RougeScorer(["rouge2"]).score(target, prediction))


@pytest.mark.parametrize("targets", [["a", "a b c d"], ["a b c d", "a"], TARGETS[:4]])
def test_each_type_keeps_its_first_best_target(targets):
    both(lambda package: package.rouge_scorer.RougeScorer(TYPES).score_multi(targets, "a b"))


def test_split_summaries_uses_nltks_sentences(monkeypatch):
    monkeypatch.setattr(nltk, "sent_tokenize", lambda text: text.split("."))

    def score(package):
        scorer = package.rouge_scorer.RougeScorer(["rougeLsum"], split_summaries=True)
        return scorer.score("a b. c d.", "c d. a b.")

    assert both(score)["rougeLsum"].fmeasure == 1


@pytest.mark.parametrize("several", [False, True])
def test_the_calls_that_evaluate_makes(several):
    def compute(package):
        np.random.seed(7)  # noqa: NPY002
        scorer = package.rouge_scorer.RougeScorer(
            rouge_types=TYPES, use_stemmer=True, tokenizer=None
        )
        aggregator = package.scoring.BootstrapAggregator()
        for target, prediction in PAIRS:
            aggregator.add_scores(
                scorer.score_multi([TARGETS[0], target], prediction)
                if several
                else scorer.score(target, prediction)
            )
        return aggregator.aggregate(), np.random.random()  # noqa: NPY002

    middle = both(compute)[0]["rougeL"].mid
    assert 0 < middle.fmeasure < 1
    assert type(middle) is ours.scoring.Score


@pytest.mark.parametrize("segments", [1, 3, 500])
def test_the_aggregator_takes_any_named_tuple(segments, small_chunks):
    kind = namedtuple("Kind", "first second")
    values = np.random.default_rng(0).random((segments, 2))

    def aggregate(package):
        np.random.seed(1)  # noqa: NPY002
        aggregator = package.scoring.BootstrapAggregator(0.8, n_samples=301)
        assert aggregator.aggregate() == {}
        for row in values:
            aggregator.add_scores({"mine": kind(*row)})
        return aggregator.aggregate()

    assert type(both(aggregate)["mine"].low) is kind


@pytest.mark.parametrize("text", [*ODD, *LINES[:3]], ids=ascii)
def test_tokens(text):
    both(lambda package: package.tokenizers.DefaultTokenizer(use_stemmer=True).tokenize(text))
    both(lambda package: package.tokenize.tokenize(text, LancasterStemmer()))


def test_the_subsequence_of_token_lists():
    both(lambda package: package.rouge_scorer._score_lcs(list("abcab"), list("bca")))


def test_a_scorer_can_be_sent_to_another_process():
    scorer = ours.rouge_scorer.RougeScorer(TYPES, use_stemmer=True)
    assert pickle.loads(pickle.dumps(scorer)).score(*PAIRS[0]) == scorer.score(*PAIRS[0])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: ours.rouge_scorer.RougeScorer(["rouge10"]).score("a", "a"), "type: rouge10"),
        (lambda: ours.rouge_scorer.RougeScorer(["rouge0"]).score("a", "a"), "type: rouge0"),
        (lambda: ours.rouge_scorer.RougeScorer(TYPES).score_multi([], "a"), "at least one"),
        (lambda: ours.rouge_scorer.RougeScorer(TYPES).score_multi("a b", "a"), "list of targets"),
        (lambda: ours.scoring.BootstrapAggregator(95), "confidence_interval"),
        (lambda: ours.scoring.BootstrapAggregator(n_samples=0), "n_samples"),
    ],
)
def test_mistakes_are_named(call, cause):
    with pytest.raises(fb.InputError, match=cause):
        call()
