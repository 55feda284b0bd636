"""Exact match, token F1 and ANLS, against plain twins and their peers."""

import json
import random
import re
import string
from collections import Counter
from types import SimpleNamespace

import pytest
from anls import anls_score
from hypothesis import given, settings
from hypothesis import strategies as st

import fastbleu as fb
from fastbleu.metrics.catalogue import BY_NAME
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.answers import AnswerWords

pytestmark = pytest.mark.filterwarnings("ignore::fastbleu.InputWarning")

PIECES = [*"aAn tHe.-_'’–é\t\n٣²ßİΣ", "a", "an", "the", "The ", " ", "cat", "Paris", "ﬁ", "\ud800"]
texts = st.lists(st.sampled_from(PIECES), max_size=7).map("".join)
questions = st.lists(st.tuples(texts, st.lists(texts, min_size=1, max_size=3)), min_size=1)


def plain_words(text):
    bare = "".join(c for c in text.lower() if c not in string.punctuation)
    runs = re.findall(r"\w+|\W+", bare)
    return "".join(" " if run in ("a", "an", "the") else run for run in runs).split()


def plain_f1(ours, theirs):
    shared = (Counter(ours) & Counter(theirs)).total()
    return 2 * shared / (len(ours) + len(theirs)) if ours or theirs else 1


def plain_best(share, cut, hypothesis, references):
    answers = list(filter(None, map(cut, references))) or [cut("")]
    return 100 * max(share(cut(hypothesis), answer) for answer in answers)


@settings(max_examples=150)
@given(questions, st.booleans())
def test_any_text_gives_the_plain_scores(rows, raw):
    sides = [list(side) for side in zip(*rows, strict=True)]
    for function, share, cut in [
        (fb.exact_match, lambda a, b: a == b, str.strip if raw else plain_words),
        (fb.token_f1, plain_f1, str.split if raw else plain_words),
    ]:
        expected = [plain_best(share, cut, *row) for row in rows]
        result = function(*sides, raw=raw, as_is=True)
        assert result.sentence_scores.tolist() == pytest.approx(expected, abs=1e-12)
        assert result.score == pytest.approx(sum(expected) / len(rows), abs=1e-12)


@given(st.lists(st.sampled_from([*"aaanthe   .éж\u2014\u0301", "an", "the"]), max_size=80))
def test_articles_are_dropped_wherever_they_fall_in_a_long_answer(pieces):
    text = "".join(pieces)
    expected = re.sub(r"\b(a|an|the)\b", " ", text.replace(".", "")).split()
    assert AnswerWords().cut(Texts.of([text, "he", text])).words() == [*expected, "he", *expected]


@settings(max_examples=150)
@given(questions, st.sampled_from([0.5, 0.25, 1]))
def test_anls_is_the_packages(rows, threshold):
    found = fb.anls(*map(list, zip(*rows, strict=True)), threshold=threshold, as_is=True)
    expected = [100 * anls_score(*row, threshold) for row in rows]
    assert found.sentence_scores.tolist() == pytest.approx(expected, abs=1e-12)


def test_short_answers_score_as_in_torchmetrics():
    squad = pytest.importorskip("torchmetrics.functional.text").squad
    rng, words = random.Random(0), "The|a|Paris|paris,|(1889)|1889|tower|Tower's|of".split("|")  # noqa: SIM905

    def answer():
        return " ".join([*rng.choices(words, k=rng.randrange(3)), rng.choice(words[2:])])

    hypotheses = [answer() for _ in range(300)]
    references = [[answer() for _ in range(1 + i % 3)] for i in range(300)]
    expected = squad(
        [{"prediction_text": text, "id": i} for i, text in enumerate(hypotheses)],
        [{"answers": {"text": golds}, "id": i} for i, golds in enumerate(references)],
    )
    exact, f1 = fb.score(hypotheses, references, [fb.ExactMatch(), fb.TokenF1()])
    assert 0 < exact.score < f1.score
    assert exact.score == pytest.approx(expected["exact_match"].item(), abs=1e-4)
    assert f1.score == pytest.approx(expected["f1"].item(), abs=1e-4)


@pytest.mark.parametrize(
    ("metric", "hypothesis", "references", "score"),
    [
        (fb.ExactMatch(), "x = -5", "x = 5", 100),
        (fb.ExactMatch(raw=True), "x = -5", "x = 5", 0),
        (fb.ExactMatch(raw=True), " x = 5\n", "x = 5", 100),
        (fb.ExactMatch(), "", ["the", "Paris"], 0),
        (fb.TokenF1(), "", ["the", "Paris"], 0),
        (fb.TokenF1(), "", ["the", "."], 100),
        (fb.TokenF1(), "It is in Paris.", ["Paris", "Lutetia"], 40),
        (fb.TokenF1(), "在北京。", "北京", 80),
        (fb.ExactMatch(), "《北 京》", "北京", 100),
        (fb.ANLS(), "Coca Cola", "coca-cola co", 200 / 3),
        (fb.ANLS(), "ab", "ac", 0),
        (fb.ANLS(threshold=1), "ab", "ac", 50),
    ],
)
def test_known_scores(metric, hypothesis, references, score):
    assert metric.sentence_score(hypothesis, references) == pytest.approx(score)


@pytest.mark.parametrize("name", ["em", "f1", "anls"])
def test_a_question_with_no_answer_wants_an_empty_hypothesis(name, write_lines, command):
    metric, hypotheses, gold = (
        BY_NAME[name](),
        ["", "Rome", "Paris", " " if name == "anls" else "the"],
        [[], [], ["Paris"], []],
    )
    rows = [
        json.dumps({"out": text, "gold": own}) for text, own in zip(hypotheses, gold, strict=True)
    ]
    path, columns = write_lines("dump.jsonl", rows), {"hyp_column": "out", "ref_column": "gold"}
    results = [
        fb.score(hypotheses, gold, [metric])[0],
        fb.Accumulator(metric).update(hypotheses, gold).result(),
        fb.sweep({"one": hypotheses}, gold, [metric])["one"][0],
        fb.score_files(path, None, [metric], **columns)[0],
    ]
    assert [result.score for result in results] == [75] * 4
    assert list(map(metric.sentence_score, hypotheses, gold)) == [100, 0, 100, 100]
    assert fb.score_candidates([["", "Rome"]], [[]], metric)[0].tolist() == [100, 0]
    flags = "-i", path, "--hyp-column", "out", "--ref-column", "gold", "-b", "-m", name
    assert command(*flags)[1] == "75.0\n"
    assert "no reference" in command(*flags, "bleu")[2]
    with pytest.raises(fb.InputError, match="no reference"):
        fb.score(hypotheses, gold, [metric, fb.BLEU()])


def test_a_perfect_corpus_scores_exactly_100():
    answers = ["Paris", "1889", "Gustave Eiffel"]
    results = fb.score(answers, answers, [fb.ExactMatch(), fb.TokenF1(), fb.ANLS()])
    assert [result.score for result in results] == [100] * 3


@pytest.mark.parametrize(
    "shaped",
    [
        lambda text: {"role": "assistant", "content": text},
        lambda text: [
            {"role": "user", "content": "Where?"},
            {"role": "assistant", "content": text},
        ],
        lambda text: SimpleNamespace(role="model", content=text),
        lambda text: [
            {
                "role": "assistant",
                "content": [{"type": "thinking", "text": "Rome"}, {"type": "text", "text": text}],
            }
        ],
    ],
)
def test_chat_messages_are_hypotheses(shaped):
    messages, metric = [shaped("Paris"), shaped("Lyon")], fb.ExactMatch()
    assert fb.exact_match(messages, ["Paris", "Nice"]).sentence_scores.tolist() == [100, 0]
    assert metric.sentence_score(messages[0], "Paris") == 100
    assert fb.score_candidates([messages], ["Paris"], metric)[0].tolist() == [100, 0]
    assert fb.Accumulator(metric).update(messages, ["Paris", "Lyon"]).result().score == 100


def test_a_call_of_a_tool_is_an_empty_answer():
    message = {"role": "assistant", "content": None, "tool_calls": [{}]}
    assert fb.ExactMatch().sentence_score([message], "Paris") == 0


def test_a_conversation_that_ends_with_the_user_is_refused():
    chats = [[{"role": role, "content": "Paris"}] for role in ("assistant", "user")]
    with pytest.raises(fb.InputError, match=r"hypotheses\[1\].*role 'user'"):
        fb.exact_match(chats, ["Paris", "Paris"])


@pytest.mark.parametrize("chat", [[], [{"role": "tool", "content": "Paris"}]])
def test_in_a_reward_a_conversation_that_the_model_did_not_end_is_an_empty_answer(chat):
    metric, answered = fb.ExactMatch(), [{"role": "assistant", "content": "Paris"}]
    assert metric.sentence_score(chat, "Paris") == 0
    for pool in [chat], [chat, answered], ["Paris", chat, answered]:
        (scores,) = fb.score_candidates([pool], ["Paris"], metric)
        assert scores.tolist() == [0 if one is chat else 100 for one in pool]
    assert fb.mbr([[chat, answered, answered]], metric).indices.tolist() == [1]
