"""Transcripts whose two sides differ in style, so that an error rate would count right words."""

import math
import re
from collections.abc import Callable

from fastbleu.checks.findings import Fault, Finding, Repair
from fastbleu.checks.sample import Sample
from fastbleu.errors import Hint, Option
from fastbleu.tokenizers.rules import UNSPACED
from fastbleu.tokenizers.transcripts import Transcript, TranscriptCharacters

_UNSPACED = "".join(f"{chr(first)}-{chr(last)}" for first, last in UNSPACED)

# A stop within a word or a number, as in "3.5" or "a.m", is no punctuation.
_MARK = r"[.,?!;:…](?![^\W_])|[。，、？！；：।؟،]"

# A side lacks a feature if at most this share of its rows have it, and has it from this share.
_STRAY_SHARE, _USUAL_SHARE = 1 / 20, 1 / 4

# Style is to blame only if this share of the words are right apart from it. Else nothing is right.
_RIGHT_SHARE = 1 / 4

# It must also cost this share of the words. In a few rows, chance alone leaves out a mark or two.
_COSTLY_SHARE, _COSTLY_IN_A_FEW_ROWS, _FEW_ROWS = 1 / 100, 1 / 5, 3


class OtherStyle(Fault):
    systems_named = 5


def other_style(sample: Sample) -> Finding | None:
    ours, theirs = sample.hypotheses.rows, sample.references.rows
    if len(theirs) == 1 and _traits(ours[0]) == _traits(theirs[0]):  # a quick way out for one pair
        return None
    units = [unit for unit in sample.units if isinstance(unit, Transcript)]
    minds_case = not all(unit.lowercase for unit in units)
    minds_marks = not all(unit.no_punct for unit in units)
    problem = (minds_case and _other_case(sample)) or (
        minds_marks and (_other_punctuation(sample) or _other_apostrophe(sample))
    )
    if not problem:
        return None
    cure = "{} compares the words alone, whatever their case and punctuation"
    return OtherStyle(
        f"{problem}, so right words would count as errors",
        hint=Hint.naming(cure, Option("clean", "speech")),
    )


def _traits(text: str) -> tuple[bool, ...]:
    return text.islower(), text.isupper(), "’" in text, bool(re.search(_MARK, text))


def _other_case(sample: Sample) -> str | None:
    for case, convert in (("upper", str.upper), ("lower", str.lower)):
        lacking = _side_without(sample, lambda text, convert=convert: text != convert(text))  # type: ignore[misc]
        if lacking and _is_to_blame(sample, str.lower, 1 if case == "upper" else 2):
            return f"the {lacking[0]} are all in {case} case, but the {lacking[1]} are not"
    return None


def _other_punctuation(sample: Sample) -> str | None:
    lacking = _side_without(sample, re.compile(_MARK).search)
    if lacking and _is_to_blame(sample, _without_marks, 2):
        return f"the {lacking[0]} have no punctuation, but the {lacking[1]} have"
    return None


def _other_apostrophe(sample: Sample) -> str | None:
    if "’" not in sample.text or "'" not in sample.text:
        return None
    ours, theirs = (
        set(re.findall(r"(?<=\w)['’](?=\w)", " ".join(one.rows))) for one in sample.sides
    )
    if len(ours) == len(theirs) == 1 and ours != theirs and _is_to_blame(sample, _straight, 1):
        return f"an apostrophe is {min(ours)} in the hypotheses and {min(theirs)} in the references"
    return None


def _side_without(sample: Sample, has_feature: Callable[[str], object]) -> tuple[str, str] | None:
    """The names of a side that lacks the feature, and of the other, if that one has it."""
    shares = []
    for side in sample.sides:
        rows = list(filter(None, side.rows))
        shares.append(sum(map(bool, map(has_feature, rows))) / max(len(rows), 1))
    if min(shares) > _STRAY_SHARE or max(shares) < _USUAL_SHARE:
        return None
    ours, theirs = (side.plural for side in sample.sides)
    return (ours, theirs) if shares[0] < shares[1] else (theirs, ours)


def _is_to_blame(sample: Sample, level: Callable[[str], str], fewest: int) -> bool:
    """Whether the sides say much the same, and `fewest` more words match once they are `level`."""
    gained, right, words = 0, 0, 0.0
    for hypothesis, references in sample.segments:
        texts = hypothesis, " ".join(references)
        plain = [_words(_straight(_without_marks(text.lower()))) for text in texts]
        right, words = right + len(plain[0] & plain[1]), words + len(plain[1]) / len(references)
        if not _are_alike(hypothesis, references, len(plain[0] & plain[1])):
            continue
        ours, theirs = map(_words, texts)
        levelled = _words(level(texts[0]))
        for word in theirs - ours:
            gained += not level(word).strip() or not levelled.isdisjoint(level(word).split())
        gained += sum(not level(word).strip() for word in ours - theirs)
    is_few = len(sample.hypotheses.rows) <= _FEW_ROWS
    fewest = max(fewest, math.ceil(words * (_COSTLY_IN_A_FEW_ROWS if is_few else _COSTLY_SHARE)))
    return gained >= fewest and right >= max(_RIGHT_SHARE * words, 1)


def _are_alike(hypothesis: str, references: list[str], shared_words: int) -> bool:
    """Style explains nothing in a hypothesis that says something else, or runs on for ever."""
    fewest = min(len(_words(_without_marks(text))) for text in references)
    return 2 * shared_words >= fewest and len(hypothesis) <= 2 * max(map(len, references))


def _words(text: str) -> set[str]:
    return set(
        text.split() if text.isascii() else re.findall(f"[{_UNSPACED}]|[^\\s{_UNSPACED}]+", text)
    )


def _without_marks(text: str) -> str:
    return re.sub(_MARK, " ", text)


def _straight(text: str) -> str:
    return text.replace("’", "'")


def uncounted_spaces(sample: Sample) -> Finding | None:
    """CER's unit leaves these spaces out by itself, so this only tells of it."""
    if sample.text.isascii() or not any(
        isinstance(unit, TranscriptCharacters) and not unit.every_space for unit in sample.units
    ):
        return None
    beside = re.compile(f"[{_UNSPACED}] +\\S|\\S +[{_UNSPACED}]")
    if not any(map(beside.search, sample.hypotheses.rows + sample.references.rows)):
        return None
    return Repair(
        "there are spaces beside the characters of a script that needs none",
        reading="CER does not count them",
        shared=True,
    )
