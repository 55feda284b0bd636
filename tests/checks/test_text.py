"""Suspicious input keeps sacrebleu's score, and warns once."""

import unicodedata
import warnings

import pytest
import sacrebleu

import fastbleu as fb
from tests.support import wmt22
from tests.support.generated import edited, sentences

COMPOSED = "le café était déjà fermé"
DECOMPOSED = unicodedata.normalize("NFD", COMPOSED)


@pytest.mark.parametrize(
    ("hypothesis", "references", "cause"),
    [
        ("a b c d", ["a", "b", "c", "d"], "single words"),
        ("a b c d", ["a b c d e f g h i", ""], "None marks a missing reference"),
        ("a b c d", ["a b c d e f g h i\n", "\n"], "None marks a missing reference"),
        ("a b c d", [" \r\n", "a b c d e f g h i"], "None marks a missing reference"),
        ("a b c d", ["a b c d e f g h i", "\u3000"], "None marks a missing reference"),
        ("the un@@ believ@@ able dog ran", ["the un@@ believ@@ able cat ran"], "'@@'"),
        ("▁the ▁dog ▁ran ▁off", ["the dog ran off"], "'▁'"),
        ("the dog ran off</s>", ["the dog ran off"], "'</s>'"),
        ("the dog ran off <pad>", ["the dog ran off"], "'<pad>'"),
        ("the dog ran off", ["the <unk> ran off"], "'<unk>'"),
        ("the dog ran off .", ["the dog ran off."], "tokenized already"),
        (DECOMPOSED, [COMPOSED], "normalize='NFC'"),
        (COMPOSED, [DECOMPOSED], "normalize='NFC'"),
        ("今天天气很好", ["今天天气不错"], "tokenize='zh'"),
        (
            "今日はいい天気です",
            ["今日は天気がいい"],
            "meaningless: use tokenize='ja-mecab' or tokenize='char'",
        ),
        ("วันนี้อากาศดี", ["วันนี้อากาศดีมาก"], "tokenize='char'"),
        ("ມື້ນີ້ອາກາດດີ", ["ມື້ນີ້ອາກາດດີຫຼາຍ"], "tokenize='char'"),
        ("ថ្ងៃនេះអាកាសធាតុល្អ", ["អាកាសធាតុល្អ"], "tokenize='char'"),
        ("ဒီနေ့ရာသီဥတုကောင်းတယ်", ["ရာသီဥတုကောင်းတယ်"], "tokenize='char'"),
    ],
)
@pytest.mark.usefixtures("small_chunks")
def test_a_likely_mistake_warns_once_at_the_callers_line(hypothesis, references, cause):
    with pytest.warns(fb.InputWarning, match=cause) as caught:
        result = fb.bleu([hypothesis] * 300, [references] * 300)
    assert [warning.filename for warning in caught] == [__file__]
    expected = sacrebleu.corpus_bleu([hypothesis], [[text] for text in references]).score
    assert result.sentence_scores[0] == pytest.approx(expected)


def test_the_advice_mends_the_score():
    assert round(fb.bleu(["a b c d"], [["a b c d e f g h i", None]]).score, 2) == 28.65
    assert fb.bleu([DECOMPOSED], [COMPOSED], normalize="NFC").score == 100
    assert fb.chrf([DECOMPOSED], [COMPOSED], normalize="NFC").score == 100
    assert fb.bleu(["今天天气很好"], ["今天天气很好"], tokenize="zh").score == 100
    assert fb.bleu(["the dog ran off ."], ["the dog ran off ."], tokenize="none").score == 100


def test_one_empty_reference_is_found_outside_the_sample():
    references = [[text, text] for text in sentences(1000)]
    references[501][1] = ""
    with pytest.warns(fb.InputWarning, match="segment 502"):
        fb.bleu(sentences(1000), references)


def test_sentences_given_as_tokens_warn():
    with pytest.warns(fb.InputWarning, match="each sentence counts as one token"):
        assert fb.bleu([["the", "dog", "ran"]], [["the dog ran"]]).score == 0


def test_unspaced_sentences_are_not_taken_for_single_words():
    hypotheses, references = ["我用 iPhone 打电话"], [["我用iPhone打电话", "我用手机打电话"]]
    with warnings.catch_warnings(record=True, action="always") as caught:
        fb.score(hypotheses, references, [fb.BLEU(tokenize="zh"), fb.ChrF()])
    assert not caught


def test_an_accumulator_warns_once():
    total = fb.Accumulator(fb.BLEU())
    with pytest.warns(fb.InputWarning) as caught:
        total.update(["a b c <unk>"], ["a b c d"]).update(["a b c <unk>"], ["a b c d"])
    assert len(caught) == 1


@pytest.mark.parametrize(
    "texts",
    [
        sentences(300),
        [DECOMPOSED],
        ["今天 天气 很 好 啊"],
        ["we met in 北京 last spring"],
        ["오늘은 날씨가 정말 좋습니다"],
    ],
)
def test_ordinary_text_gets_no_warning(texts):
    with warnings.catch_warnings(record=True, action="always") as caught:
        fb.score(edited(texts, rate=0.05), texts, [fb.BLEU(), fb.ChrF()])
    assert not caught


@wmt22.needed
@pytest.mark.parametrize("pair", ["de-en", "en-de", "en-ru", "zh-en"])
def test_real_references_get_no_warning(pair):
    files = wmt22.reference_files(pair)
    with warnings.catch_warnings(record=True, action="always") as caught:
        fb.bleu(wmt22.lines(files[0]), wmt22.lines(files[-1]))
    assert not caught
