"""Text in a script that the metric's tokenizer cannot cut into words.

"auto" never picks such a tokenizer, so these speak of one that the user or an adapter named.
"""

import unicodedata
from collections import Counter

from fastbleu.checks.findings import Caveat, Fault, Finding
from fastbleu.checks.sample import Sample
from fastbleu.checks.writing import TOKENIZERS, Census, Script, Writing, may_be_unspaced
from fastbleu.errors import Hint, Option
from fastbleu.tokenizers.rouge import RougeWords
from fastbleu.tokenizers.tercom import NO_PUNCT, NORMALIZED, TercomWords
from fastbleu.tokenizers.transcripts import TranscriptWords
from fastbleu.tokenizers.units import Unit, Words

# A quarter of the characters of Hindi or Thai are marks. Other text has the odd one, as in emoji.
_SHARE_OF_MARKS, _LOOKED_AT = 0.02, 200


def unspaced_words(sample: Sample) -> Finding | None:
    if sample.text.isascii() or not (sample.is_from_a_corpus or may_be_unspaced(sample.text)):
        return None
    if not (units := list(filter(_cuts_at_spaces, sample.units))):
        return None
    if (writing := sample.writing).script.has_spaces:
        return None
    hint = Hint.naming("use {}", _suited(units[0], writing))
    if not writing.is_cut:
        problem = "the text is in a script without spaces, so whole phrases count as one word"
        return Caveat(problem, hint=hint, shared=True)
    if not Census.of_strings(sample.hypotheses.rows).is_mostly_uncut:
        return None
    return Fault(
        "the references are cut into words, but the hypotheses are not, so few words would match",
        hint=Hint(*(f"cut them in the same way, or {way}" for way in hint)),
    )


def _cuts_at_spaces(unit: Unit) -> bool:
    """Words under "none" were cut by the caller, unless that is all that the metric ever does."""
    if isinstance(unit, TranscriptWords):
        return unit.tokenize == "none"
    if isinstance(unit, TercomWords):
        return not (unit.mixed or (unit.normalized and unit.asian_support))
    return isinstance(unit, Words) and unit.tokenize in ("13a", "intl", "ptb", "nltk")


def _suited(unit: Unit, writing: Writing) -> Option:
    if isinstance(unit, TranscriptWords):
        return Option("tokenize", "mixed", "--wer-tokenize")
    if isinstance(unit, TercomWords):
        return Option("tokenize", "mixed", "--ter-tokenize")
    return Option("tokenize", TOKENIZERS[writing.script])


def lost_marks(sample: Sample) -> Finding | None:
    """Whisper's normalizers keep no combining mark, which in many scripts is a vowel."""
    steps = sample.units[0].clean
    if not steps or not any(step.label.startswith("whisper") for step in steps):
        return None
    text = " ".join(row[:_LOOKED_AT] for row in sample.uncleaned_references)
    if text.isascii():
        return None
    categories = Counter(map(unicodedata.category, unicodedata.normalize("NFC", text)))
    if categories["Mn"] + categories["Mc"] <= _SHARE_OF_MARKS * len(text):
        return None
    return Caveat(
        "Whisper's normalizers delete combining marks, which these references spell words with, "
        "so the words fall apart and many errors go uncounted",
        hint=Hint.naming(
            "unless you compare with Whisper's figures, use {}", Option("clean", "speech")
        ),
        shared=True,
    )


def idle_asian_support(sample: Sample) -> Finding | None:
    words = (unit for unit in sample.units if isinstance(unit, TercomWords))
    if not any(unit.asian_support and not (unit.normalized or unit.no_punct) for unit in words):
        return None
    cure = "add {} to split Chinese characters, or {} to delete Asian punctuation"
    hint = Hint.naming(cure, NORMALIZED, NO_PUNCT)
    return Caveat("TER's Asian support does nothing by itself", hint=hint, shared=True)


def lost_letters(sample: Sample) -> Finding | None:
    if sample.text.isascii() or not any(
        isinstance(unit, RougeWords) and unit.tokenize == "ascii" for unit in sample.units
    ):
        return None
    if sample.writing.script is Script.LATIN:
        return None
    return Caveat(
        "ROUGE's tokenizer 'ascii' deletes every letter outside a-z, and this text has many",
        hint=Hint.naming("use {}", Option("tokenize", "unicode", "--rouge-tokenize")),
        shared=True,
    )
