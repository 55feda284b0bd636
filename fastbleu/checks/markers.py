"""What a model's output holds beside its words: special tokens and subword marks."""

import functools
import re
from collections.abc import Collection

from fastbleu.checks.findings import Finding
from fastbleu.checks.padding import StrayToken, padded_side
from fastbleu.checks.sample import Sample, Side
from fastbleu.errors import Hint, Option
from fastbleu.tokenizers.rouge import RougeWords

_ROLE = "pad|unk|[bes]os|eo[td]|sep|cls|mask|blank"

# Every marker opens with one of these, which are found far faster than the pattern is tried.
_SIGNS = "<[@#_▁Ġ⁇"

# Markup, code and placeholders such as <b>, x[mask] and #NAME# are text, so names are listed.
_MARKER = rf"""
    <[|｜][^<>\s]{{1,40}}[|｜]>
  | </?(?i:{_ROLE}|start|end|(?:start|begin|end)_of_\w+|extra_id_\d+|unused\d+|0x[\da-f]{{2}})>
  | </?s> | </S> | </w> | </?think>
  | \[/?(?:{_ROLE.upper()}|INST|START|END|gMASK|unused\d+)\]
  | \[(?<!\S\[)(?:{_ROLE})\]
  | _(?<!\w_)_?(?:{_ROLE.upper()}|GO)_{{0,2}}(?!\w)
  | @(?<=\w@)@
  | \#(?<=\w\ \#)\#(?=[^\W\d_A-Z]+(?!\w))
  | Ġ(?:(?<=[a-z]Ġ)|(?=\w*\ Ġ\w*\ Ġ))
  | ▁ | ⁇(?<=\ ⁇)(?=\ )
"""

SUBWORD_MARKS = ("@@", "##", "▁", "Ġ", "</w>")
_JOINED_BY_A_FLAG = {"@@": "@@", "▁": "sentencepiece"}

# Padding is in most rows or in none, so fewer strings are split to look for it.
_SPLIT_ROWS = 12


def stray_marker(sample: Sample) -> Finding | None:
    """A marker on either side, or failing that a word that pads the rows."""
    if marker_in(sample.text):
        breaks = (unit.sentence_break for unit in sample.units if isinstance(unit, RougeWords))
        meant = list(filter(None, breaks))
        for side in sample.sides:
            if found := marked_side(side, meant):
                return found
    return padded_side(*map(_split, sample.sides)) if sample.is_from_a_corpus else None


def _split(side: Side) -> Side:
    return side._replace(rows=[text.split() for text in side.rows[:_SPLIT_ROWS]])


def marker_in(text: str, allowed: Collection[str] = ()) -> str | None:
    """A special token or subword mark in the text."""
    for sign in _SIGNS:
        if sign not in text:
            continue
        at = -1
        while (at := text.find(sign, at + 1)) >= 0:
            found = _pattern().match(text, at)
            if found and not any(found[0] in marker for marker in allowed):
                return found[0]
    return None


@functools.cache
def _pattern() -> re.Pattern[str]:
    return re.compile(_MARKER, re.VERBOSE)


def marked_side(side: Side, allowed: Collection[str] = ()) -> Finding | None:
    """About a marker in these strings, unless it is part of one that is `allowed`."""
    if not (marker := marker_in("\n".join(side.rows), allowed)):
        return None
    row = next(row for row, text in enumerate(side.rows) if marker in text and marker_in(text))
    hint = cure = "undo subword splitting and drop special tokens first, on both sides"
    if mark := _JOINED_BY_A_FLAG.get(marker):
        hint = f"{cure}; {Option('remove_bpe', mark).spelled(shell=True)} joins such subwords"
    problem = f"the text contains {marker!r}, which is scored as text"
    return StrayToken(
        problem, place=side.place(row), hint=Hint(cure, hint), shared=side.is_references
    )
