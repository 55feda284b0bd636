"""The Penn Treebank's words, against Stanford's tokenizer and NLTK's."""

import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.tokenize import NLTKWordTokenizer

import fastbleu as fb
from fastbleu.kernels.treebank_rules import COPIED, NLTK, STANFORD
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.sentences import sentence_lines
from fastbleu.tokenizers.treebank import spaced
from fastbleu.tokenizers.units import Words
from tests.support import captions, wmt22

EXAMPLES = {
    "A man's dog (brown) can't run, really!": "a man 's dog -lrb- brown -rrb- ca n't run really",
    "I cannot, I'm gonna pay $3.50": "i can not i 'm gon na pay $ 3.50",
    "A t-shirt, U.S. style, 1/2 black/white.": "a t-shirt u.s. style 1/2 black/white",
    "£20-£25 or €5, by the river.It’s “fine”...": "# 20 # 25 or $ 5 by the river.it 's fine",
    "Mr. O'Neil at 5 o'clock on St. Mark's — AT&T": "mr. o'neil at 5 o'clock on st. mark 's at&t",
    "Dogs' rock 'n' roll of the '90s?! CAFÉ": "dogs rock 'n' roll of the '90s ?! café",
    "See www.a-b.de/a1 or me@b.com No. 5 :)": "see www.a-b.de/a1 or me@b.com no. 5 :-rrb-",
    "...": "",
}

PIECES = [*"aBn5é中😀 .,:-'’\"`()$&/!\n", "n't", "'s", "'ll", "can", "not", "Mr", "The", "--", "_"]


def words(texts, tokenize):
    spans = Words(tokenize=tokenize).cut(Texts.of(texts))
    flat, offsets = spans.words(), spans.offsets.tolist()
    return [flat[start:end] for start, end in pairwise(offsets)]


def twin(text, rules):
    """Try every rule at every length, with Python's own regular expressions."""
    patterns = []
    for pattern, output in rules.items():
        token, _, after = pattern.partition("(?=")
        patterns.append((re.compile(f"({token})(?:{after or ')'}"), output))
    framed, position, written = f"\n{text}\n".replace("😀", "\0"), 1, ""
    while position <= len(text):
        matches = (
            (found.end(1), output)
            for end in range(len(framed), position, -1)
            for pattern, output in patterns
            if (found := pattern.fullmatch(framed, position, end))
        )
        stop, output = next(matches, (position + 1, COPIED))
        written += output.replace("{}", text[position - 1 : stop - 1])
        position = stop
    return written.split()


@settings(max_examples=40)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=8).map("".join), max_size=3))
def test_the_lexer_takes_the_longest_match_of_its_patterns(texts):
    found = spaced(Texts.of(texts), "ptb").strings()
    assert [text.split() for text in found] == [twin(text, STANFORD) for text in texts]
    lines = sentence_lines(Texts.of(texts)).strings()
    assert words(texts, "nltk") == [twin(text, NLTK) for text in lines]


def test_examples():
    assert list(map(" ".join, words(EXAMPLES, "ptb"))) == list(EXAMPLES.values())


def test_a_line_end_inside_a_caption_moves_nothing():
    assert words(["a\rb\u2028c\nd", "e"], "ptb") == [["a", "b", "c", "d"], ["e"]]


@pytest.mark.parametrize(("piece", "count"), [("(", 5000), ("a", 1), ("a,", 5000), ("¢", 5000)])
def test_long_runs_lose_nothing(piece, count):
    assert "".join(words([piece * 5000], "nltk")[0]) == piece * 5000
    assert list(map(len, words([piece * 5000, "end"], "ptb"))) == [count, 1]


def test_it_is_signed_as_lower_case_from_strings_and_from_tokens():
    texts = ["A dog runs by the river."]
    tokens = fb.Vocabulary().encode(texts, tokenize="ptb")
    signature = fb.bleu(texts, texts, tokenize="ptb").signature
    assert "case:lc|eff:no|tok:ptb" in signature
    assert fb.bleu(tokens, tokens).signature == signature


def e2e_texts():
    return [text for texts in captions.e2e().values() for text in texts]


def news():
    return wmt22.lines(wmt22.reference_files("de-en", "A")[0])


@captions.needs_java
@pytest.mark.parametrize(
    ("texts", "least"),
    [
        (lambda: list(EXAMPLES), 1),
        pytest.param(e2e_texts, 1, marks=captions.needs_e2e),
        pytest.param(news, 0.995, marks=wmt22.needed),
    ],
)
def test_ptb_is_the_java_tokenizer(texts, least):
    (expected,) = captions.by_java([texts()])
    same = [a == b.split() for a, b in zip(words(texts(), "ptb"), expected, strict=True)]
    assert sum(same) >= least * len(same)


@pytest.mark.parametrize(
    "texts",
    [
        lambda: [*EXAMPLES, 'He said "Stop." \'Tis the dogs\' ("own") 1,000:a -- don\'t.'],
        pytest.param(e2e_texts, marks=captions.needs_e2e),
        pytest.param(news, marks=wmt22.needed),
    ],
)
def test_nltk_is_its_word_tokenizer_on_each_sentence(texts):
    tokenize = NLTKWordTokenizer().tokenize
    assert words(texts(), "nltk") == [
        [word for line in text.split("\n") for word in tokenize(line)]
        for text in sentence_lines(Texts.of(texts())).strings()
    ]
