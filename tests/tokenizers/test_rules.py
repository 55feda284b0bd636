import itertools
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU

import fastbleu as fb
from fastbleu.text.texts import Texts
from fastbleu.tokenizers import rules
from fastbleu.tokenizers.units import Words, without_trailing_whitespace
from tests.support.generated import odd_strings

every_tokenizer = pytest.mark.parametrize("tokenize", ["13a", "intl", "zh", "char", "none"])


def assert_tokens_agree(texts, tokenize, lowercase=False):
    spans = Words(tokenize=tokenize, lowercase=lowercase).cut(Texts.of(texts))
    words = spans.words()
    peer = BLEU(tokenize=tokenize, lowercase=lowercase)
    for text, (start, end) in zip(texts, itertools.pairwise(spans.offsets), strict=True):
        assert words[start:end] == peer._preprocess_segment(text).split(), ascii(text)


@every_tokenizer
@given(texts=st.lists(odd_strings, max_size=8), lowercase=st.booleans())
def test_tokens_equal_sacrebleus(texts, tokenize, lowercase):
    assert_tokens_agree(texts, tokenize, lowercase)


@pytest.mark.parametrize("tokenize", ["13a", "intl", "zh"])
def test_every_short_mix_of_marks_digits_and_hyphens(tokenize):
    mixes = (itertools.product("a5.-“ ٣", repeat=length) for length in range(6))
    assert_tokens_agree(list(map("".join, itertools.chain(*mixes))), tokenize)


@every_tokenizer
def test_every_code_point_between_digits(tokenize):
    codes = [*range(0x21000), *range(0x21000, sys.maxunicode, 997), sys.maxunicode]
    texts = ["5".join(map(chr, codes[at : at + 500])) for at in range(0, len(codes), 500)]
    assert_tokens_agree(texts, tokenize)


def test_lower_case_of_every_code_point():
    assert_tokens_agree([f"A{chr(code)}" for code in range(0x20010)], "none", lowercase=True)


def test_whitespace_is_pythons():
    assert [code for code in range(sys.maxunicode + 1) if chr(code).isspace()] == rules.WHITESPACE


@given(st.lists(odd_strings, max_size=8))
def test_strings_become_their_utf8_and_lose_trailing_whitespace(strings):
    texts = Texts.of(strings)
    assert texts.data.tobytes() == "".join(strings).encode("utf-8", "surrogatepass")
    assert without_trailing_whitespace(texts).strings() == [text.rstrip() for text in strings]


@pytest.mark.parametrize("wide", ["\x80", "\xff", "\u0100", "\u07ff", "\u0800", "\U00010000"])
def test_every_mix_of_narrow_and_wide_characters_becomes_its_utf8(wide):
    for length in (7, 8, 9):
        strings = list(map("".join, itertools.product(["\x7f", wide], repeat=length)))
        assert Texts.of(strings).data.tobytes() == "".join(strings).encode()


@pytest.mark.parametrize("output", [str.split, lambda text: " ".join(text.split())])
def test_a_callable_returns_a_list_or_a_spaced_string(output):
    result = fb.bleu(["a, b c d e"], ["a, b c x e"], tokenize=output)
    assert result.score == fb.bleu(["a, b c d e"], ["a, b c x e"], tokenize="none").score
    assert "|tok:custom[" in result.signature


def test_a_callables_tokens_may_hold_spaces_or_nothing():
    result = fb.overlap(["a b||c"], ["a b|b|"], tokenize=lambda text: text.split("|"))
    assert result.statistics.tolist() == [[3, 3, 2]]


@pytest.mark.parametrize("output", [None, 5, [1, 2]])
def test_a_callable_that_returns_no_text_is_refused(output):
    with pytest.raises(fb.InputError, match="must return a string or a list of strings"):
        fb.bleu(["a"], ["a"], tokenize=lambda text: output)
