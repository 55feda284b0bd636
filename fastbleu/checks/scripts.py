"""Text in a script that the metric's tokenizer cannot cut into words."""

import re
import unicodedata
from itertools import filterfalse

from fastbleu.checks.findings import Caveat, Finding
from fastbleu.checks.sample import Sample
from fastbleu.errors import Hint, Option
from fastbleu.tokenizers.rouge import RougeWords
from fastbleu.tokenizers.scripts import tokenizer_for_unspaced
from fastbleu.tokenizers.tercom import ASIAN_SUPPORT, NO_PUNCT, NORMALIZED, TercomWords
from fastbleu.tokenizers.transcripts import TranscriptWords
from fastbleu.tokenizers.units import Unit, Words

# English has the odd accent, in names. Another alphabet loses most of its letters, and German or
# French is cut inside one word in ten, which takes some text to show.
_LOST_LETTERS, _BROKEN_WORDS, _FEWEST_BROKEN_WORDS = 0.2, 0.04, 10

_WORD = r"[^\W\d_]+"
_THAI_LAO_BURMESE_KHMER = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]+"
_UNSPACED_WORD_LENGTH = 12

_ADD_SPACES = "put spaces between the words first"


def unspaced_words(sample: Sample) -> Finding | None:
    if sample.text.isascii() or not (suited := tokenizer_for_unspaced(sample.text)):
        return None
    for unit in sample.units:
        if hint := _cure_for_unspaced(unit, sample.text, suited):
            return Caveat(
                "the text is mostly in a script without spaces, so whole phrases count as one word "
                "and the score is meaningless",
                hint=hint,
                shared=True,
            )
    return None


def _cure_for_unspaced(unit: Unit, text: str, suited: tuple[str, ...]) -> Hint | str | None:
    """None if this unit cuts the text well enough."""
    match unit:
        case TranscriptWords():
            return Hint("use CER, which is fb.cer or fb.CER()", "use CER, which is -m cer")
        case Words(tokenize="13a" | "intl"):
            options = [Option("tokenize", name) for name in suited]
            return Hint.naming(f"use {' or '.join(['{}'] * len(options))}", *options)
        case TercomWords() if len(re.findall("[\u4e00-\u9fff]", text)) * 10 < len(text):
            return _ADD_SPACES
        case TercomWords() if not (unit.normalized and unit.asian_support):
            return Hint.naming("use both {} and {}", NORMALIZED, ASIAN_SUPPORT)
        case RougeWords(tokenize="unicode"):
            runs = re.findall(_THAI_LAO_BURMESE_KHMER, text)
            if sum(map(len, runs)) > max(len(text) / 2, _UNSPACED_WORD_LENGTH * len(runs)):
                return _ADD_SPACES
    return None


def idle_asian_support(sample: Sample) -> Finding | None:
    words = (unit for unit in sample.units if isinstance(unit, TercomWords))
    if not any(unit.asian_support and not (unit.normalized or unit.no_punct) for unit in words):
        return None
    cure = "add {} to split Chinese characters, or {} to delete Asian punctuation"
    hint = Hint.naming(cure, NORMALIZED, NO_PUNCT)
    return Caveat("TER's Asian support does nothing by itself", hint=hint, shared=True)


def lost_letters(sample: Sample) -> Finding | None:
    if sample.text.isascii() or not (
        any(isinstance(unit, RougeWords) and unit.tokenize == "ascii" for unit in sample.units)
        and any(_loses_letters(" ".join(side.rows)) for side in sample.sides)
    ):
        return None
    return Caveat(
        "ROUGE deletes every letter outside a-z, as rouge-score does, "
        "and this text has many, so the score means little",
        hint=Hint.naming("use {}", Option("tokenize", "unicode", "--rouge-tokenize")),
        shared=True,
    )


def _loses_letters(text: str) -> bool:
    words = unicodedata.normalize("NFC", text).split()
    foreign = " ".join(filterfalse(str.isascii, words))
    broken = list(filterfalse(str.isascii, re.findall(_WORD, foreign)))
    lost = sum(len(word) - len(word.encode("ascii", "ignore")) for word in broken)
    return lost > _LOST_LETTERS * sum(map(len, words)) or (
        len(broken) > _BROKEN_WORDS * len(words) and len(set(broken)) >= _FEWEST_BROKEN_WORDS
    )
