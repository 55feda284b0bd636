"""ROUGE's words, its stems against NLTK's, and its warnings."""

import random
import re
import sys
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.stem.porter import PorterStemmer

import fastbleu as fb
from fastbleu.text.texts import Strings, Texts
from fastbleu.tokenizers.rouge import RougeWords
from tests.support import wmt22

ENDINGS = """
    s ss sses ies ied eed ed ing y ational tional enci anci izer bli abli alli entli eli ousli
    ization ation ator alism iveness fulness ousness aliti iviti biliti fulli logi icate ative
    alize iciti ical ful ness al ance ence er ic able ible ant ement ment ent sion tion ion ou
    ism ate iti ous ive ize e ll at bl iz ly ally logy ity ncy
    skies dying lying tying news inning outing canning howe proceed exceed succeed
"""


def words_of(*texts, **settings):
    return RougeWords(tokenize="unicode", **settings).cut(Texts.of(texts)).words()


def assert_ascii_words(texts):
    expected = [re.findall("[a-z0-9]+", text.lower()) for text in texts]
    spans = RougeWords().cut_text(Strings.locate(tuple(texts)))
    assert spans.words() == [word for row in expected for word in row]
    assert np.diff(spans.offsets).tolist() == list(map(len, expected))


@given(
    st.lists(
        st.text("aZ0 \n\0Éжİ\u212a😀", max_size=40) | st.text("aZ éЖ", min_size=15), min_size=1
    )
)
def test_ascii_words_straight_from_strings(texts):
    assert_ascii_words(texts)


def test_ascii_words_beside_every_cased_character():
    cased = [one for one in map(chr, range(sys.maxunicode + 1)) if one.lower() != one]
    assert_ascii_words([f"a{one}b{' padding' * times}" for one in cased for times in (0, 2)])


def assert_stems_are_nltks(words):
    stem = PorterStemmer().stem
    expected = [stem(word) if len(word) > 3 else word for word in words]
    rows = zip(words, words_of(*words, stem=True), expected, strict=True)
    assert [row for row in rows if row[1] != row[2]] == []


def test_stems_of_generated_words():
    rng, endings = random.Random(0), ENDINGS.split()
    letters = [*"aeiouyybltswxz1éжḁ𐐨", "yy", "tt", "éé", "ḁḁ", "zz"]
    words = [
        "".join(
            rng.choices(letters, k=rng.randint(0, 5)) + rng.choices(endings, k=rng.randint(1, 3))
        )
        for _ in range(30_000)
    ]
    long = ["y" * 70 + "ing", "a" + "t" * 70 + "ed", "ab" * 50 + "ization"]
    assert_stems_are_nltks(endings + long + words)


@wmt22.needed
def test_stems_of_every_english_word_of_wmt22():
    text = " ".join(path.read_text("utf-8") for path in wmt22.FOLDER.glob("txt/*/*.en"))
    words = sorted(set(re.findall("[a-z0-9]+", text.lower())))
    assert len(words) > 10_000
    assert_stems_are_nltks(words)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Grüße, ΟΔΟΣ! Don't_3.14", "grüße οδος don t 3 14"),
        ("नमस्ते दुनिया ٣٤", "नमस्ते दुनिया ٣٤"),
        ("GPT4は猫𠮷、コーヒーok。", "gpt4 は 猫 𠮷 コ ー ヒ ー ok"),
        ("한국어 단어", "한국어 단어"),
        ("I ❤️ 1️⃣ a\ud800b", "i 1 a b"),
    ],
    ids=ascii,
)
def test_unicode_words(text, words):
    assert words_of(text) == words.split()


def test_unicode_keeps_the_letters_marks_and_digits_of_every_script():
    emoji_parts = {*range(0x180B, 0x1810), *range(0xFE00, 0xFE10), 0x20E3}
    characters = [
        character
        for character in (chr(code) for code in range(0x20100) if code not in emoji_parts)
        if unicodedata.category(character) != "Cn"
    ]
    kept = [one.lower() for one in characters if unicodedata.category(one)[0] in "LMN"]
    assert words_of(*characters) == kept


def warning_of(hypotheses, references, *metrics):
    with pytest.warns(fb.InputWarning) as caught:
        fb.score(hypotheses, references, metrics)
    (warning,) = caught
    return warning.message


@pytest.mark.parametrize(
    "text",
    [
        "кот спит",
        "我爱猫",
        "नमस्ते दुनिया",
        "Über fünf große Bären läuft später für müde Gäste ein schönes Märchen im Kino am Markt",
    ],
    ids=ascii,
)
def test_lost_letters_are_noticed_and_the_advice_keeps_them(text):
    warning = warning_of([text], [text], fb.ROUGE(variant=1, tokenize="ascii"))
    assert "tokenize='unicode'" in str(warning)
    assert "--rouge-tokenize unicode" in warning.message(shell=True)
    assert fb.rouge([text], [text]).score == 100


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rained all day.", "We stayed in."],
        ["it rained all day .", "we stayed in ."],
        ['He said "Go!"', "She went home."],
        ["今天下雨。", "我们在家。"],
    ],
    ids=ascii,
)
@pytest.mark.parametrize("other_side", [" ", "\n"])
def test_missing_line_ends_are_noticed_for_lsum_alone(sentences, other_side):
    sides = [" ".join(sentences)], [other_side.join(sentences[::-1])]
    whole, by_sentence = (fb.ROUGE(variant=kind, split_sentences=False) for kind in ("L", "Lsum"))
    assert "line end" in str(warning_of(*sides, whole, by_sentence))
    assert fb.score(*sides, [whole])[0].score < 100
    assert (
        fb.score(["\n".join(sentences)], ["\n".join(sentences[::-1])], [by_sentence])[0].score
        == 100
    )


@pytest.mark.parametrize("marker", ["<n>", "<q>", "\\n"])
@pytest.mark.parametrize("named", [[], ["--rouge-sentence-break", "<N>"]])
def test_a_marker_that_was_not_named_is_noticed(marker, named, command, write_lines):
    reference = write_lines("ref.txt", [f"We stayed in.{marker}It rained."])
    hypothesis = write_lines("hyp.txt", [f"It rained.{marker}We stayed in."])
    arguments = reference, "-i", hypothesis, "-m", "rougelsum", "-b"
    assert f"--rouge-sentence-break '{marker}'" in command(*arguments, *named)[2]
    assert command(*arguments, "--rouge-sentence-break", marker) == (0, "100.0\n", "")


def test_the_side_that_lacks_the_marker_is_named():
    metric = fb.ROUGE(variant="Lsum", sentence_break="<n>")
    marked, plain = ["It rained.<n>We stayed in."], ["We stayed in. It rained."]
    assert str(warning_of(plain, marked, metric)).startswith("the hypotheses ")
    warning = str(warning_of(marked, plain, metric))
    assert warning.startswith("the references ")
    assert "sentence_break" not in warning
    assert metric.sentence_score(marked[0], "We stayed in.<n>It rained.") == 100


@pytest.mark.parametrize(
    "text",
    [
        "José met Zoë at a café in Zürich — “lovely” 😀",
        "Mr. Smith and Dr. J. Doe of the U.S. Army paid 3.5 million, e.g. for boots.",
        'Call printf("done.\\n") or quote <q>this</q>',
        "One sentence here.\nTwo here. And a third one.",
        "",
    ],
    ids=ascii,
)
@pytest.mark.filterwarnings("ignore:.*empty output")
def test_ordinary_english_gets_no_warning(text):
    assert fb.rouge([text], [text], variant="Lsum").score == (100 if text else 0)


@wmt22.needed
@pytest.mark.parametrize("pair", ["de-en", "zh-en"])
def test_real_english_gets_no_warning(pair):
    hypotheses = wmt22.lines(wmt22.system_file(pair, "Online-A"))
    references = wmt22.lines(wmt22.reference_files(pair)[0])
    assert fb.rouge(hypotheses, references, variant="Lsum").score > 30
