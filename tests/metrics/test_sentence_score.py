"""One segment by itself gets the score and the warnings that it gets in a corpus."""

import random
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest

import fastbleu as fb
from fastbleu.compat import sacrebleu
from fastbleu.inputs import chunks, segment
from fastbleu.matching.workspace import MOST_CHARACTERS, MOST_TEXTS

quietly = pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")

PIECES = [*"abcA ,.-1\nΣİé中😀\ud800\u3000", " ", " ", " a ", " b ", "&amp;", "<skipped>"]

# These texts are in no one script, so a sentence by itself would choose another tokenizer.
BLEU = partial(fb.BLEU, tokenize="13a", as_is=True)

METRICS = [
    *(BLEU(tokenize=name) for name in ("13a", "zh", "char", "none", str.split)),
    *(BLEU(max_order=order) for order in (1, 8, 9)),
    BLEU(lowercase=True),
    BLEU(normalize="NFKD"),
    BLEU(variant="evaluate"),
    fb.ChrF(word_order=2, as_is=True),
    fb.Overlap(tokenize="mixed", as_is=True),
    fb.ROUGE(tokenize="ascii", as_is=True),
    fb.TER(tokenize="tercom", as_is=True),
    fb.WER(tokenize="none", as_is=True),
    fb.CER(as_is=True),
]


def segments(count):
    chance = random.Random(0)

    def text():
        return "".join(chance.choices(PIECES, k=chance.choice([0, 1, 5, 30, 30, 200])))

    references = [[text() for _ in range(chance.choice([1, 1, 2, 3]))] for _ in range(count)]
    return [text() for _ in range(count)], references


def in_a_corpus(metric, hypotheses, references):
    (result,) = fb.score(hypotheses, references, [metric])
    return result.sentence_scores.tolist()


@quietly
@pytest.mark.parametrize("metric", METRICS, ids=lambda metric: metric.name)
def test_a_loop_gives_the_sentence_scores_of_a_corpus(metric):
    sides = segments(150)
    assert list(map(metric.sentence_score, *sides)) == in_a_corpus(metric, *sides)


@quietly
@pytest.mark.parametrize("letters", ["ab", "İΣ", "😀😁"])
@pytest.mark.parametrize("lowercase", [False, True])
def test_around_the_most_that_a_workspace_holds(letters, lowercase):
    metric, chance = fb.BLEU(tokenize="char", lowercase=lowercase), random.Random(1)
    for size in (MOST_CHARACTERS - 1, MOST_CHARACTERS, MOST_CHARACTERS + 1):
        text = "".join(chance.choices(letters, k=size))
        cuts = (0, 4, size // 2, size - 4, size)
        hypotheses, references = [text[:cut] for cut in cuts], [[text[cut:]] for cut in cuts]
        for count in (MOST_TEXTS - 1, MOST_TEXTS):
            hypotheses.append(text[:100])
            references.append([text[100 + 9 * row :][:90] for row in range(count)])
        expected = in_a_corpus(metric, hypotheses, references)
        assert list(map(metric.sentence_score, hypotheses, references)) == expected


@quietly
def test_threads_share_no_arrays():
    metric, sides = BLEU(), segments(2000)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(metric.sentence_score, *sides)) == in_a_corpus(metric, *sides)


@pytest.mark.parametrize(
    ("hypothesis", "references"),
    [
        ("a b c d", ["a b c e"]),
        ("a b c d", (None, "a b c e")),
        (np.str_("a b c d"), np.array(["a b c e"])),
        (["a", "b", "c", "d"], ["a", "b", "c", "e"]),
        (["a", "b", "c", "d"], [["a", "b", "c", "e"], None]),
        ([1, 2, 3, 4], [1, 2, 3, 5]),
    ],
)
def test_every_form_of_a_segment(hypothesis, references):
    expected = fb.BLEU().sentence_score("a b c d", "a b c e")
    assert 0 < fb.BLEU().sentence_score(hypothesis, references) == expected


@pytest.fixture(params=[fb.BLEU().sentence_score, sacrebleu.sentence_bleu], ids=["own", "adapter"])
def score(request):
    return request.param


@pytest.mark.parametrize("references", [[], [None], [1], [["a"]], [b"a"]])
def test_references_that_are_no_text_are_refused(score, references):
    with pytest.raises(fb.InputError):
        score("a b", references)


def test_a_segment_past_the_limit_is_refused(score, monkeypatch):
    for module in (chunks, segment):
        monkeypatch.setattr(module, "MAX_SEGMENT_SIZE", 100)
    score("a" * 50, ["a" * 50])
    with pytest.raises(fb.InputError, match="past the limit"):
        score("a" * 50, ["a" * 51])


@pytest.mark.parametrize(
    ("hypothesis", "references", "expected"),
    [
        ("we go </s>", ["we go"], "'</s>'"),
        ("we go", ["we go", " "], "blank reference"),
        ("we all go home", ["we", "all", "go"], "single words"),
        ("un caf\u00e9", ["un cafe\u0301"], "accents"),
    ],
)
def test_warnings(score, hypothesis, references, expected):
    with pytest.warns(fb.InputWarning, match=expected) as caught:
        score(hypothesis, references)
    assert [warning.filename for warning in caught] == [__file__]


def test_one_spaced_stop_is_no_sign_of_a_tokenizer(score):
    with warnings.catch_warnings(record=True, action="always") as caught:
        score("we go home .", ["we go home."])
    assert not caught
