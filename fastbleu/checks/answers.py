"""Option letters and numbers, which SQuAD's cleaning can make equal to a wrong answer."""

import re
import string

from fastbleu.checks.findings import Fault, Finding
from fastbleu.checks.sample import Sample
from fastbleu.errors import Hint, Option, quoted
from fastbleu.tokenizers.answers import AnswerWords

_FEWEST_SEGMENTS = 8

_NUMBER = r"(?:(?<!\w)-)?(?:\d+(?:[./]\d+)?|(?<![\w.])\.\d+)"
_LETTER_OR_NUMBER = rf"\W{{0,2}}(?:[A-Za-z]|{_NUMBER})\W{{0,2}}"


def lost_in_cleaning(sample: Sample) -> Finding | None:
    if len(sample.hypotheses.rows) < _FEWEST_SEGMENTS:
        return None
    if not any(isinstance(unit, AnswerWords) and not unit.raw for unit in sample.units):
        return None
    references = sample.references.rows
    if 2 * sum(map(_is_letter_or_number, references)) <= len(references):
        return None
    for row, (hypothesis, own) in enumerate(sample.segments):
        words = _squad_words(hypothesis)
        answers = [text for text in own if _squad_words(text)] or own
        equal = [text for text in answers if _squad_words(text) == words]
        if equal and all(_plainly_differ(hypothesis, text) for text in equal):
            return Fault(
                "the references are option letters or numbers, and SQuAD's cleaning makes "
                f"{quoted(hypothesis.strip())} equal to {quoted(equal[0].strip())}",
                place=sample.hypotheses.place(row),
                hint=Hint.naming("{} compares them as written", Option("raw", True, "--em-raw")),
            )
    return None


def _is_letter_or_number(text: str) -> bool:
    return bool(re.fullmatch(_LETTER_OR_NUMBER, _with_points(text.strip())))


def _with_points(text: str) -> str:
    """Without commas between thousands, and with a point for a decimal comma."""
    return re.sub(r"(?<=\d),(?=\d)", ".", re.sub(r"(?<=\d),(?=\d{3}\b)", "", text))


def _squad_words(text: str) -> list[str]:
    bare = text.lower().translate(dict.fromkeys(string.punctuation.encode()))
    return [word for word in bare.split() if word not in ("a", "an", "the")]


def _plainly_differ(hypothesis: str, reference: str) -> bool:
    """For two texts that are equal once cleaned."""
    if not _is_letter_or_number(reference):
        return False
    if letter := re.search("[A-Za-z]", reference):
        return letter[0].lower() not in re.findall("[a-z]+", hypothesis.lower())
    return _numbers(hypothesis) != _numbers(reference)


def _numbers(text: str) -> list[str]:
    # The minus of -$5 belongs to the number.
    return re.findall(_NUMBER, _with_points(text).replace("$", ""))
