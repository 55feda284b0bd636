"""What a model writes beside its words: special tokens, tags, reasoning and subword marks.

In most rows they are a fault of the pipeline. In a few they are the model's own doing.
"""

import functools
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import chain

from fastbleu.checks.findings import Caveat, Fault, Finding
from fastbleu.checks.padding import padded_side
from fastbleu.checks.sample import Sample, Side
from fastbleu.errors import Hint, Option
from fastbleu.tokenizers.cleaning import LANGUAGE_TAGS, REASONING_BLOCKS
from fastbleu.tokenizers.rouge import PEGASUS_BREAK, RougeWords
from fastbleu.tokenizers.transcripts import Transcript
from fastbleu.tokenizers.units import Unit, Words

_ROLE = "pad|[bes]os|eo[td]|sep|cls|mask|blank"
_SOUND = (
    "sil|silence|spn|nsn|noise|(?:spoken|vocali[sz]ed)[_-]noise|laugh(?:ter|s)?|cough|breath|music"
    "|applause|inaudible|unintelligible|crosstalk|hes(?:itation)?"
)
_REASONING = "|".join(map(re.escape, chain(*REASONING_BLOCKS.items())))

# Every marker opens with one of these, which are found far faster than the pattern is tried.
_SIGNS = "<[@#_▁Ġ⁇◁"

# Markup, code and placeholders such as <b>, x[mask] and #NAME# are text, so names are listed.
_MARKER = rf"""
    (?P<reasoning> (?i:{_REASONING}) )
  | (?P<unknown> <(?i:unk)> | \[UNK\] | \[(?<!\S\[)unk\] | _(?<!\w_)_?UNK_{{0,2}}(?!\w)
      | ⁇(?<=\ ⁇)(?=\ ) )
  | (?P<subword> </w> | ▁(?![\w▁]{{0,40}}｜>) | @(?<=\w@)@(?!\S)
      | \#(?<=\w\ \#)\#(?=[^\W\d_A-Z]+(?!\w))
      | Ġ(?:(?<=[a-z]Ġ)|(?=\w*\ Ġ\w*\ Ġ)) )
  | (?P<sound> <(?i:{_SOUND})> | \[(?<!\w\[)(?i:{_SOUND})\] )
  | (?P<sentence> <[nq]> | <(?<!\w<)t> | </t> | \[X_SEP\] )
  | (?P<special> <[|｜][^<>\s]{{1,40}}[|｜]>
      | </?(?i:{_ROLE}|start|end|(?:start|begin|end)_of_\w+|extra_id_\d+|unused\d+|0x[\da-f]{{2}})>
      | </?s> | </S>
      | \[/?(?:{_ROLE.upper()}|INST|START|END|gMASK|unused\d+)\]
      | \[(?<!\S\[)(?:{_ROLE})\]
      | _(?<!\w_)_?(?:{_ROLE.upper()}|GO)_{{0,2}}(?!\w) )
"""

# In program code, a name of the same shape is followed by a sign.
_LANGUAGE = f"({'|'.join(LANGUAGE_TAGS)}) (?![=(])".replace("A", "[A-Z]").replace("a", "[a-z]")

# HTML that strikes out or quotes some words. Around a whole text, <s> is a model's start token.
_ELEMENT = r"<q>[^<]*(?:<(?!/?q>)[^<]*)*</q>|<([st])>(?=\S)[^<]*(?<=\S)</\1>"

SUBWORD_MARKS = ("@@", "##", "▁", "Ġ", "</w>")
_JOINED_BY_A_STEP = {"@@": "@@", "▁": "sentencepiece"}

# Many sentences have only common words, which no tokenizer cuts, so fewer rows show the habit.
_SUBWORD_SHARE, _FEWEST_WITH_SUBWORDS = 1 / 4, 4

# Padding is in most rows or in none, so fewer strings are split to look for it.
_SPLIT_ROWS = 12


class Markers(Fault):
    pass


class OddMarker(Caveat):
    """One is told for each side."""

    @property
    def kind(self) -> object:
        return OddMarker, self.shared


def stray_marker(sample: Sample) -> Finding | None:
    """Markers on either side, or failing that a word that pads the rows."""
    ours, theirs = sample.sides
    if sample.long_hypotheses is not None:  # reasoning ends in the middle, which excerpts lack
        found = marked_side(sample.long_hypotheses, units=sample.units, only="reasoning")
        if isinstance(found, Fault):
            return found
    if marker_in(sample.text):
        named = {
            unit.sentence_break if isinstance(unit, RougeWords) else None for unit in sample.units
        }
        meant = list(filter(None, named)) if None not in named else []
        if _are_meant_as_pieces(sample):
            meant.append("▁")
        marked = [marked_side(side, meant, sample.units) for side in (ours, theirs)]
        faults = [found for found in marked if isinstance(found, Fault)]
        if found := next(filter(None, faults + marked), None):
            return found
    return padded_side(_split(ours), _split(theirs)) if sample.is_from_a_corpus else None


def language_tag(sample: Sample) -> Finding | None:
    if "_" not in sample.text and "<<" not in sample.text:
        return None
    for side in sample.sides:
        rows = [(row, text) for row, text in enumerate(side.rows) if "_" in text or "<<" in text]
        if 2 * len(rows) <= len(side.rows):
            continue
        tags = [(row, tag[1]) for row, text in rows if (tag := re.match(_LANGUAGE, text))]
        if 2 * len(tags) > len(side.rows):
            return Markers(
                f"the text opens with the language tag {tags[0][1]!r}, which would be scored",
                place=side.place(tags[0][0]),
                hint=_cure("special", tags[0][1], sample.units),
                shared=side.is_references,
            )
    return None


def _are_meant_as_pieces(sample: Sample) -> bool:
    """spBLEU is often made so: SentencePiece on both sides, and then no other tokenizer."""
    return all(type(unit) is Words and unit.tokenize == "none" for unit in sample.units) and all(
        any("▁" in text for text in side.rows) for side in sample.sides
    )


def _split(side: Side) -> Side:
    return side._replace(rows=[text.split() for text in side.rows[:_SPLIT_ROWS]])


def marker_in(text: str) -> str | None:
    """A special token, a tag or a subword mark in the text."""
    for sign in _SIGNS:
        if sign in text:
            return next((found[0] for found in _markers(text)), None)
    return None


def _markers(text: str) -> Iterator[re.Match[str]]:
    for sign in _SIGNS:
        at = -1
        while (at := text.find(sign, at + 1)) >= 0:
            if found := _pattern().match(text, at):
                yield found
                if sign in "▁Ġ":  # they mean one thing, and stand before every word
                    break


@functools.cache
def _pattern() -> re.Pattern[str]:
    return re.compile(_MARKER, re.VERBOSE)


def _without_elements(text: str) -> str:
    if "</" not in text:
        return text
    rest = re.sub(_ELEMENT, " ", text)
    return rest if rest.strip() or text.lstrip().startswith("<q>") else text


def marked_side(
    side: Side,
    allowed: Collection[str] = (),
    units: Sequence[Unit] = (),
    only: str | None = None,
) -> Finding | None:
    """About the markers in these strings, unless they are part of one that is `allowed`.

    There are no `units` if the strings were joined from tokens. `only` names a kind of marker.
    """
    if not marker_in("\n".join(side.rows)):
        return None
    rows: dict[str, dict[int, str]] = {}
    for row, text in enumerate(side.rows):
        for found in _markers(_without_elements(text)):
            if not any(found[0] in marker for marker in allowed):
                rows.setdefault(str(found.lastgroup), {}).setdefault(row, found[0])
    filled = sum(bool(text.strip()) for text in side.rows)
    is_speech = [isinstance(unit, Transcript) for unit in units]
    oddity = None
    for kind in filter(rows.__contains__, [only] if only else _pattern().groupindex):
        (row, marker), count = next(iter(rows[kind].items())), len(rows[kind])
        place, hint = side.place(row), _cure(kind, marker, units)
        is_own_error = kind == "unknown" and not side.is_references
        fewest = max(_SUBWORD_SHARE * filled, min(_FEWEST_WITH_SUBWORDS, filled / 2))
        is_habit = count >= fewest if kind == "subword" else 2 * count > filled
        if is_habit and not is_own_error:
            many = "many" if kind == "subword" else "most"
            holder = f"{many} {side.plural} contain" if filled > 1 else "the text contains"
            problem = f"{holder} {marker!r}, which would be scored as text"
            return Markers(problem, place=place, hint=hint, shared=side.is_references)
        if (is_own_error and units and all(is_speech)) or (kind == "sound" and not any(is_speech)):
            continue
        if is_own_error:
            hint = "it stands for a word that the model could not write"
        problem = f"the text contains {marker!r}, which is scored as text"
        oddity = oddity or OddMarker(problem, place=place, hint=hint, shared=side.is_references)
    return oddity


def _cure(kind: str, marker: str, units: Sequence[Unit]) -> Hint | str:
    if kind == "subword":
        if not units or marker not in _JOINED_BY_A_STEP:
            return "join the subwords first, on both sides"
        marks = _JOINED_BY_A_STEP[marker]
        step = Option("clean", "remove_bpe" if marks == "@@" else f"remove_bpe:{marks}")
        flag = Option("remove_bpe", marks)
        return Hint(
            *(f"{way} joins the subwords" for way in (step.spelled(False), flag.spelled(True)))
        )
    if not units:
        return "remove such tokens first, on both sides"
    if kind == "reasoning":
        return Hint.naming("{} scores what follows the reasoning", Option("clean", "reasoning"))
    tags = Option("clean", "tags")
    if kind == "sentence" and any(isinstance(unit, RougeWords) for unit in units):
        cure = "{} removes such tags, and for ROUGE {} keeps the ends of the sentences"
        return Hint.naming(cure, tags, PEGASUS_BREAK._replace(value=marker.replace("<t", "</t")))
    return Hint.naming("{} removes such tags", tags)
