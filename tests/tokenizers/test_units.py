"""What is done to text before it is cut."""

import sys
import unicodedata

import pytest

import fastbleu as fb
from fastbleu.tokenizers.units import MAX_COMBINING_MARKS, NORMAL_FORMS, has_too_many_marks


@pytest.mark.parametrize("form", NORMAL_FORMS[1:])
def test_normalizing_refuses_only_a_run_of_marks_past_the_limit(form):
    longest = "a" + "\u0301\u0323" * (MAX_COMBINING_MARKS // 2)
    assert fb.chrf([longest * 3], [longest * 3], normalize=form).score == 100
    texts = [longest + "\u0301"]
    with pytest.raises(fb.InputError, match=f"combining marks.*leave out normalize='{form}'"):
        fb.chrf(texts, texts, normalize=form)
    assert fb.chrf(texts, texts).score == 100


def test_every_character_that_normalizing_sorts_counts_as_a_mark():
    for character in map(chr, range(sys.maxunicode + 1)):
        if unicodedata.combining(unicodedata.normalize("NFKD", character)[0]):
            assert has_too_many_marks(character * (MAX_COMBINING_MARKS + 1)), ascii(character)
