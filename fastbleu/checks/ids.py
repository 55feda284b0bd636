"""What a segment's id looks like, and ids that were left in the strings to score."""

import re

from fastbleu.checks.findings import Fault, Finding
from fastbleu.checks.sample import Segments, sampled_sides
from fastbleu.errors import quoted
from fastbleu.text.tokens import Tokens

# An id has a digit. Without a letter, it has leading zeros or three parts, and is no date or range.
_NAME = (
    r"(?a)(?=.*\d)(?!\d{1,4}-\d\d?-\d{1,4}(?:T.*)?$)(?!\d+[A-Za-z]{1,3}$)"
    r"(?:(?=.*[A-Za-z])[A-Za-z0-9][\w.+#/-]*"
    r"|\d+(?:[-_]\d+){2,}|(?:\d+[-_](?=0\d\d)|\d+_|(?=0\d\d))\d+)"
)
_FEWEST_NUMBERS = 3

# One such word is enough, where "B12" or "COVID-19" must be one of a series.
_SURE_ID = (
    r"(?a)(?:u|(?i:utt|utterance|id|seg|sent|spk|sample))[-_]?\d[\w.-]*|utt_\w+"
    r"|[\w-]*(?:[A-Za-z_-]|\d-)00\d+|[\w-]+\.(?:wav|flac|mp3)"
)

# Too many digits for a product's name, as in "BAC009S0764W0121" or "common_voice_en_1234".
_LONG_ID = r"(?=.*[A-Za-z])(?:(?:\D*\d){8}|(?=.*_)(?:\D*\d){4})"

_SAMPLED_ROWS, _OPENING, _NEARLY_ALL = 32, 200, 0.9


def look_like_ids(words: list[str]) -> bool:
    """Whether most of these are names such as "utt-17", or they are the numbers from 0 or 1 on.

    Years and other quantities are neither.
    """
    different = set(words)
    if 2 * sum(map(is_sure_id, different)) >= max(len(different), 1):
        return True
    if all(word.isdecimal() and len(word) < 10 for word in different):
        numbers = sorted(map(int, different))
        if numbers[:1] in ([0], [1]) and numbers[-1] - numbers[0] < len(numbers):
            return len(numbers) >= _FEWEST_NUMBERS
    names = list(filter(is_name, different))
    in_series = len({re.sub(r"\d+", "", name) for name in names}) < len(names)
    return (
        len(names) > 1
        and 2 * len(names) > len(different)
        and (in_series or len(names) == len(different))
    )


def is_sure_id(word: str) -> bool:
    return bool(re.fullmatch(_SURE_ID, word))


def is_name(word: str) -> bool:
    return bool(re.fullmatch(_NAME, word))


def ids_as_words(corpus: Segments) -> Finding | None:
    """Lines of Kaldi's files, as strings. They are read uncleaned, since cleaning hides an id."""
    if len(corpus) < 2 or isinstance(corpus.hypotheses, Tokens):
        return None
    middle = len(corpus) // 2
    (opening,) = corpus.hypotheses[middle : middle + 1].openings(_OPENING)
    if not any(map(_is_id_or_name, opening.split(maxsplit=1)[:1])):  # a quick way out
        return None
    ours, theirs = (
        [text.split(maxsplit=1) for text in side.rows.openings(_OPENING)]
        for side in sampled_sides(corpus, _SAMPLED_ROWS, first_references=True)
    )
    shared = (
        one[0] for one, other in zip(ours, theirs, strict=True) if one and one[:1] == other[:1]
    )
    ids = list(filter(_is_id_or_name, dict.fromkeys(shared)))
    sure = [word for word in ids if is_sure_id(word) or re.match(_LONG_ID, word)]
    with_text = sum(len(words) > 1 for words in theirs)
    if len(ids) < _NEARLY_ALL * len(ours) or 2 * min(len(sure), with_text) <= len(ours):
        return None
    return Fault(
        f"both sides open with their segment's id, such as {quoted(sure[0])}, "
        "which would count as a right word",
        hint="cut the ids off, or let fb.score_files read the files with table_format='keyed'",
    )


def _is_id_or_name(word: str) -> bool:
    return is_name(word) or is_sure_id(word)
