"""Transcripts whose two sides differ in style, so that an error rate would count right words."""

import re
from collections.abc import Callable, Iterator, Sequence

from fastbleu.checks.findings import Caveat, Fault, Finding, Repair
from fastbleu.checks.sample import Sample
from fastbleu.checks.writing import may_be_unspaced
from fastbleu.errors import Hint, Option, quoted
from fastbleu.tokenizers.rules import UNSPACED
from fastbleu.tokenizers.transcripts import Transcript, TranscriptCharacters

# Takes one difference of style out of a text.
Level = Callable[[str], str]

_UNSPACED = "".join(f"{chr(first)}-{chr(last)}" for first, last in UNSPACED)

# A stop within a word or a number, as in "3.5" or "a.m", is no punctuation.
_MARK = r"[.,?!;:…](?![^\W_])|[。，、？！；：।؟،]"

# A side lacks a feature if at most this share of its rows have it, and has it from this share.
_STRAY_SHARE, _USUAL_SHARE = 1 / 20, 1 / 4

# Style is to blame only if this share of the words are right apart from it. Else nothing is right.
_RIGHT_SHARE = 1 / 4

# It must also cost this share of the words.
_COSTLY_SHARE = 1 / 100

# A recognizer that punctuates as a rule may leave out every mark for some dozens of rows.
_MANY_ROWS, _MANY_WORDS = 32, 500

# In fewer, style must cost this share of the words, or cause this share of the errors. Then it must
# still cost this share of the words, or this many.
_GLARING_SHARE, _MAIN_CAUSE, _NOTABLE_SHARE, _NOTABLE_WORDS = 2 / 5, 9 / 10, 1 / 5, 5

# Up to this many rows are no sign of a style that is in doubt.
_FEW_ROWS = 3

# Words between slashes and braces, and the signs that such a row is a formula or a program.
_ALTERNATIVES = r"(?<!\S)\{[\w\s'’.%()@-]+(?:/[\w\s'’.%()@-]+)+\}(?!\S)"
_CODE = r"[\\^=;+*]|_ ?\{|\w\("


class UnreadAlternatives(Fault):
    pass


class OtherStyle(Fault):
    systems_named = 5


class PerhapsOtherStyle(Caveat):
    """The rows are too few to tell a habit from chance."""


def other_style(sample: Sample) -> Finding | None:
    """In all the rows, or in their second half, as where two runs were put into one file."""
    found = _other_style(sample)
    if found or len(sample.hypotheses.rows) < 2 * _MANY_ROWS or not sample.is_from_a_corpus:
        return found
    late = sample.second_half()
    found = _other_style(late)
    return found and found.at(f"from the {late.hypotheses.place(0)} on")


def _other_style(sample: Sample) -> Finding | None:
    ours, theirs = sample.hypotheses.rows, sample.references.rows
    if len(theirs) == 1 and _traits(ours[0]) == _traits(theirs[0]):  # a quick way out for one pair
        return None
    units = [unit for unit in sample.units if isinstance(unit, Transcript)]
    differences: list[tuple[str, Level]] = []
    if all(unit.lowercase for unit in units):
        sample = sample.rewritten(str.lower)
    else:
        differences += _other_case(sample)
    if all(unit.no_punct for unit in units):
        sample = sample.rewritten(_without_marks)
    else:
        differences += *_other_punctuation(sample), *_other_apostrophe(sample)
    if not differences:
        return None
    problems, levels = zip(*differences, strict=True)
    if not (kind := _verdict(sample, levels)):
        return None
    cure = "{} compares the words alone, whatever their case and punctuation"
    return kind(
        f"{', and '.join(problems)}, so right words count as errors",
        hint=Hint.naming(cure, Option("clean", "speech")),
    )


def _traits(text: str) -> tuple[bool, ...]:
    return text.islower(), text.isupper(), "’" in text, bool(re.search(_MARK, text))


def _other_case(sample: Sample) -> Iterator[tuple[str, Level]]:
    for case, convert in (("upper", str.upper), ("lower", str.lower)):
        if lacking := _side_without(sample, lambda text, convert=convert: text != convert(text)):  # type: ignore[misc]
            yield f"the {lacking[0]} are all in {case} case, but the {lacking[1]} are not", convert
            return


def _other_punctuation(sample: Sample) -> Iterator[tuple[str, Level]]:
    if lacking := _side_without(sample, re.compile(_MARK).search):
        yield f"the {lacking[0]} have no punctuation, but the {lacking[1]} have", _without_marks


def _other_apostrophe(sample: Sample) -> Iterator[tuple[str, Level]]:
    if "’" not in sample.text or "'" not in sample.text:
        return
    ours, theirs = (
        set(re.findall(r"['’](?<=\w.)(?=\w)", " ".join(one.rows))) for one in sample.sides
    )
    if len(ours) == len(theirs) == 1 and ours != theirs:
        problem = f"an apostrophe is {min(ours)} in the hypotheses and {min(theirs)}"
        yield f"{problem} in the references", _straight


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


def _verdict(sample: Sample, levels: Sequence[Level]) -> type[Finding] | None:
    """By whether the sides say much the same, and how many more words match once they are level."""

    def level(text: str) -> str:
        for step in levels:
            text = step(text)
        return text

    segments = sample.segments
    gained = sum(_gain(*segment, level) for segment in segments)
    # One capital or one stop may be all that a single sentence has.
    if gained < (1 if str.upper in levels or _straight in levels else 2):
        return None
    right, words = 0, 0.0
    for hypothesis, references in segments:
        ours, theirs = _plain_words(hypothesis), _plain_words(" ".join(references))
        right, words = right + len(ours & theirs), words + len(theirs) / len(references)
        if gained < _COSTLY_SHARE * words:
            return None
    if right < max(_RIGHT_SHARE * words, 1):
        return None
    rows, notable = len(sample.hypotheses.rows), min(_NOTABLE_SHARE * words, _NOTABLE_WORDS)
    if rows >= _MANY_ROWS or words >= _MANY_WORDS or gained >= _GLARING_SHARE * words:
        return OtherStyle
    wrong = sum(_errors(*segment, level) for segment in segments)
    if gained >= max(_MAIN_CAUSE * wrong, notable):
        return OtherStyle
    return PerhapsOtherStyle if rows > _FEW_ROWS and gained >= notable else None


def _gain(hypothesis: str, references: list[str], level: Level) -> float:
    """How many errors in a segment go once its sides are level."""
    texts = hypothesis, " ".join(references)
    if tuple(map(level, texts)) == texts:
        return 0
    if not _are_alike(hypothesis, references, len(set.intersection(*map(_plain_words, texts)))):
        return 0
    ours, theirs = map(_words, texts)
    levelled, pieces = _words(level(hypothesis)), map(level, theirs - ours)
    mended = sum(levelled.issuperset(piece.split()) for piece in pieces)
    return (mended + _marks_in(ours - theirs, level)) / len(references)


def _errors(hypothesis: str, references: list[str], level: Level) -> float:
    ours, theirs = _words(hypothesis), _words(" ".join(references))
    return (len(theirs - ours) + _marks_in(ours - theirs, level)) / len(references)


def _marks_in(words: set[str], level: Level) -> int:
    return sum(not level(word).strip() for word in words)


def _plain_words(text: str) -> set[str]:
    return _words(_straight(_without_marks(text.lower())))


def _are_alike(hypothesis: str, references: list[str], shared_words: int) -> bool:
    """Style explains nothing in a hypothesis that says something else, or runs on for ever."""
    fewest = min(len(_words(_without_marks(text))) for text in references)
    return 2 * shared_words >= fewest and len(hypothesis) <= 2 * max(map(len, references))


def _words(text: str) -> set[str]:
    if text.isascii() or not may_be_unspaced(text):
        return set(text.split())
    return set(re.findall(f"[{_UNSPACED}]|[^\\s{_UNSPACED}]+", text))


def _without_marks(text: str) -> str:
    return re.sub(_MARK, " ", text)


def _straight(text: str) -> str:
    return text.replace("’", "'")


def unread_alternatives(sample: Sample) -> Finding | None:
    """sclite's `{ um / uh / @ }`, where no reader has taken it for a choice."""
    rows = sample.uncleaned_references or sample.references.rows
    braced = [text for text in rows if "{" in text]
    if not braced or any("{" in text for text in sample.hypotheses.rows):
        return None
    found = [re.search(_ALTERNATIVES, text) for text in braced if not re.search(_CODE, text)]
    groups = [one[0] for one in found if one and re.search(r"@|[^\W\d]{2}|[^\0-\u2e7f]", one[0])]
    if 2 * len(groups) <= len(braced):
        return None
    fault = UnreadAlternatives(
        f"the references have alternatives, such as {quoted(groups[0])}, which count as words",
        hint="keep one wording of each, or score a .trn file, whose lines end in an id: "
        "'we { um / @ } left (utt-1)'",
        shared=True,
    )
    return fault if len(groups) >= _STRAY_SHARE * len(rows) else fault.as_caveat()


def uncounted_spaces(sample: Sample) -> Finding | None:
    """CER's unit leaves these spaces out by itself, so this only tells of it."""
    if sample.text.isascii() or not any(
        isinstance(unit, TranscriptCharacters) and not unit.every_space for unit in sample.units
    ):
        return None
    beside = re.compile(f"[{_UNSPACED}]\\s+\\S|\\S\\s+[{_UNSPACED}]")
    if not any(map(beside.search, sample.hypotheses.rows + sample.references.rows)):
        return None
    return Repair(
        "there are spaces beside the characters of a script that needs none",
        reading="CER does not count them",
        shared=True,
    )
