"""The formats whose lines hold an id and a text: the patterns that read them and that spot them."""

import re
from collections.abc import Callable
from typing import NamedTuple

_SCORE = r"-?(?:[0-9.]+(?:e[-+]?[0-9]+)?|inf|nan)"
_DIGIT, _LETTER = re.compile("[0-9]"), re.compile("[A-Za-z]")
_NAME = re.compile(r"(?=.*[0-9])[A-Za-z0-9][\w.+#/-]*", re.ASCII)
_FEWEST_LINES = 3

Matches = list[re.Match[str]]


class LineFormat(NamedTuple):
    what: str
    example: str
    pattern: str  # of a line without its trailing whitespace, with the groups `id` and `text`
    # Whether a file has this format, given those of its opening lines that match, and their total.
    fits: Callable[[Matches, int], bool]
    whole_line: bool = True


def _any(matches: Matches, lines: int) -> bool:
    return bool(matches)


def _all(matches: Matches, lines: int) -> bool:
    return len(matches) == lines


def _all_named(matches: Matches, lines: int) -> bool:
    """Every line has an id of its own. Years, as in "(2019)", and a list's numbers are none."""
    ids = [match["id"] for match in matches]
    if len(set(ids)) < lines or not all(map(_NAME.fullmatch, ids)):
        return False
    if all(name.isdecimal() and len(name) < 10 for name in ids):
        return lines >= _FEWEST_LINES and sorted(map(int, ids)) in (
            list(range(first, first + lines)) for first in (0, 1)
        )
    # Names differ in their digits, and the words beside them mostly have none.
    numbered = sum(bool(_DIGIT.search(match["text"].partition(" ")[0])) for match in matches)
    telling = all(_LETTER.search(name) or len(re.findall("[-_]", name)) > 1 for name in ids)
    dates = all(re.fullmatch(r"\d{1,4}-\d\d?-\d{1,4}(?:T.*)?", name) for name in ids)
    long_enough = lines >= _FEWEST_LINES or (lines > 1 and all(re.search("[-_]", n) for n in ids))
    return long_enough and telling and not dates and 2 * numbered < lines


def _all_keyed(matches: Matches, lines: int) -> bool:
    with_text = [match for match in matches if match["text"]]
    if not with_text or not all("\t" in match["gap"] for match in with_text):
        return bool(with_text) and _all_named(matches, lines)
    ids = {match["id"] for match in matches}
    return len(ids) == lines and all(map(_NAME.fullmatch, ids))


LINE_FORMATS = {
    "fairseq": LineFormat(
        "a log of fairseq",
        "D-12<TAB>-0.4<TAB>text",
        rf"(?:T|(?P<scored>[DH]))-(?P<id>[0-9]+)(?(scored)\t(?:[^\t\n]*\t|{_SCORE}$)|(?:\t|$))"
        r"(?P<text>.*)",
        _any,
    ),
    "nbest": LineFormat(
        "an n-best list",
        "0 ||| text ||| features ||| score",
        r" *(?P<id>[0-9]+) *\|\|\| *(?P<text>[^|\n]*+(?:\|(?!\|\|)[^|\n]*+)*+).*",
        _all,
    ),
    "sgml": LineFormat(
        "SGML",
        '<seg id="1">text</seg>',
        r"""(?i:<seg\b[^<>]*?\bid\s*=\s*["']?(?P<id>[^\s"'<>/]+)[^<>]*?"""
        r"(?:/>|>(?P<text>(?:[^<]++|<(?!/?seg\b))*+)</seg\s*>))",
        _any,
        whole_line=False,
    ),
    "trn": LineFormat(
        "a transcript with an id at the end of each line",
        "text (utt-17)",
        r"(?P<text>.*)\((?P<id>[^()\s]+)(?: +-?[0-9]+)?\)",
        _all_named,
    ),
    "keyed": LineFormat(
        "text with a column of ids before it",
        "utt-17 text",
        r"(?P<id>\S+)(?P<gap>[ \t]*)(?P<text>.*)",
        _all_keyed,
    ),
}


def format_of(opening: list[str]) -> str | None:
    """The format that these lines seem to have, if it is not plain text."""
    lines = [line for line in opening if line]
    for name, known in LINE_FORMATS.items() if lines else ():
        pattern = re.compile(known.pattern)
        found = map(pattern.fullmatch if known.whole_line else pattern.search, lines)
        if known.fits(list(filter(None, found)), len(lines)):
            return name
    return None
