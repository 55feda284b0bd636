"""How the references are written, which is all that an "auto" setting is chosen from."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import product
from typing import NamedTuple

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Int64s, ranges
from fastbleu.stored import Stored
from fastbleu.text.texts import Text, Texts
from fastbleu.tokenizers.sentences import sentence_lines

# Each of the first segments is counted. After them the gaps grow, by this part of the way so far.
_DENSITY = 256

# Of each reference, this many characters show its script, and this many its sentences.
_OPENING, _PARAGRAPH = 200, 1000

# Looking for sentences is slow, so past the first segments only one sampled row in this many is.
_FIRST_PARAGRAPHS, _PARAGRAPH_STEP = 32, 7

# A script counts if it has this share of the rows. Chinese test sets have a few rows in English.
_UNSPACED_SHARE, _SPACED_SHARE = 1 / 20, 1 / 12

# English has an accent in one word of 500, Italian in one of 30, and German in one of 10.
_ACCENTED_SHARE = 1 / 50

# Test sets of single sentences have a few lines with two.
_PARAGRAPH_SHARE = 1 / 4

# A choice that is already made stands until a share passes its limit by this factor, and until
# this many rows or words speak against it.
_BENEFIT_OF_DOUBT, _CLEAR_EVIDENCE = 1.5, 10


class Script(Enum):
    LATIN = auto()  # with at most the odd accent
    SPACED = auto()  # any other text with spaces
    CHINESE = auto()
    JAPANESE = auto()
    THAI = auto()  # or Lao, Khmer or Burmese
    MIXED = auto()  # several of these, of which one has no spaces

    @property
    def has_spaces(self) -> bool:
        return self is Script.LATIN or self is Script.SPACED


# For BLEU and the other metrics of sacrebleu's words. "char" is what WMT uses for Japanese.
TOKENIZERS = {
    Script.LATIN: "13a",
    Script.SPACED: "13a",
    Script.CHINESE: "zh",
    Script.JAPANESE: "char",
    Script.THAI: "char",
    Script.MIXED: "mixed",
}


class Writing(NamedTuple):
    """The default is what a setting means until there are references to choose it from."""

    script: Script = Script.LATIN
    is_cut: bool = False  # a script without spaces, with spaces put between its words
    runs_on: bool = False  # several sentences in a reference, and no line feed between them
    is_short: bool = False  # every reference has fewer tokens than the metric's `short_below`


_EITHER = (False, True)
EVERY_WRITING = [Writing(*one) for one in product(Script, _EITHER, _EITHER, _EITHER)]

_BY_LANGUAGE = {
    "en": Script.LATIN,
    **dict.fromkeys(("zh", "yue"), Script.CHINESE),
    "ja": Script.JAPANESE,
    **dict.fromkeys(("th", "lo", "km", "my"), Script.THAI),
}


def tokenizer_for(writing: Writing, usual: str) -> str:
    """`usual` is the metric's own, for text with spaces."""
    if writing.script.has_spaces:
        return usual
    return TOKENIZERS[Script.LATIN if writing.is_cut else writing.script]


def writing_in(language: str) -> Writing:
    """For a code such as "th" or "zh_CN"."""
    return Writing(_BY_LANGUAGE.get(language.lower().partition("_")[0], Script.SPACED))


def may_be_unspaced(text: str) -> bool:
    """False for most text with spaces, at a small part of the cost of a census."""
    return bool(_past_the_alphabets().search(text))


def may_run_on(text: str) -> bool:
    """False for most single sentences."""
    return ". " in text or bool(re.search(r"[.!?]\S{0,3} |[。！？].", text))


@functools.cache
def _past_the_alphabets() -> re.Pattern[str]:
    return re.compile("[^\x00-\u0dff\u1e00-\u2fff]")


@dataclass(frozen=True)
class Census(Stored):
    """Estimated numbers of references. They add up to the same however the segments are divided."""

    rows: int = 0  # with any letter
    spaced: int = 0  # mostly words between spaces
    phrases: int = 0  # of those, with three words or more
    other_alphabet: int = 0  # of those, largely in letters outside a-z
    ideographic: int = 0  # with more Chinese characters or kana than a name has
    chinese: int = 0  # of those, too long to be Japanese without kana
    japanese: int = 0  # of those, with kana
    alphabetic: int = 0  # in Thai, Lao, Khmer or Burmese
    cut: int = 0  # in a script without spaces, and cut into words
    uncut: int = 0
    words: int = 0
    foreign_words: int = 0  # with a letter outside a-z
    read_for_sentences: int = 0
    with_line_feeds: int = 0
    running_on: int = 0

    def __add__(self, other: "Census") -> "Census":
        if self is NO_ROWS or other is NO_ROWS:
            return other if self is NO_ROWS else self
        return Census(*map(sum, zip(vars(self).values(), vars(other).values(), strict=True)))

    @staticmethod
    def of(references: Text, groups: Int64s, first: int, *, sentences: bool) -> "Census":
        """For the segments after `first` earlier ones. Looks for `sentences` only if asked."""
        table, spans = _sampled_segments()
        start, stop = table.searchsorted((first, first + len(groups) - 1)).tolist()
        if start == stop:
            return NO_ROWS
        segments, weights = table[start:stop] - first, spans[start:stop]
        census = Census._of_rows(*_references_of(references, groups, segments, weights))
        if not sentences:
            return census
        places = np.arange(start, stop)
        step = np.where(places < _FIRST_PARAGRAPHS, 1, _PARAGRAPH_STEP)
        kept = places % step == 0
        rows, weights = _references_of(references, groups, segments[kept], (weights * step)[kept])
        return census._with_sentences(rows.openings(_PARAGRAPH), weights.tolist())

    @staticmethod
    def of_strings(rows: Sequence[str], *, sentences: bool = False) -> "Census":
        """Every row counts once."""
        census = Census._of_rows(
            Texts.of([text[:_OPENING] for text in rows]), np.ones(len(rows), np.int64)
        )
        if not sentences:
            return census
        return census._with_sentences([text[:_PARAGRAPH] for text in rows], [1] * len(rows))

    @staticmethod
    def _of_rows(rows: Text, weights: Int64s) -> "Census":
        texts = rows if isinstance(rows, Texts) else rows.cropped(0, _OPENING).utf8()
        totals = np.zeros(12, np.int64)
        kernels.census.count_scripts(
            texts.data, texts.starts, texts.ends, weights, _OPENING, totals
        )
        return Census(*totals.tolist())

    def _with_sentences(self, rows: list[str], weights: list[int]) -> "Census":
        broken = running_on = 0
        by_rule = sentence_lines(Texts.of(rows)).strings()
        for text, lines, weight in zip(rows, by_rule, weights, strict=True):
            if "\n" in text.strip():
                broken += weight
            elif "\n" in lines.strip():
                running_on += weight
        return replace(
            self, read_for_sentences=sum(weights), with_line_feeds=broken, running_on=running_on
        )

    @property
    def writing(self) -> Writing:
        return Writing(self._script(1), self.cut > self.uncut, self._runs_on(1))

    @property
    def is_mostly_uncut(self) -> bool:
        return 2 * self.uncut > self.rows

    @property
    def tolerable(self) -> list[Writing]:
        """The writings whose settings give a true score here, though they may not be the best."""
        scripts = {self._script(doubt) for doubt in (1 / _BENEFIT_OF_DOUBT, 1, _BENEFIT_OF_DOUBT)}
        if Script.LATIN in scripts:
            scripts.add(Script.SPACED)
        is_cut = self.cut * _BENEFIT_OF_DOUBT >= self.uncut and self.cut > 0
        runs_on = self._runs_on(_BENEFIT_OF_DOUBT) and self.running_on >= _CLEAR_EVIDENCE
        kinds = product((*scripts, Script.MIXED), {False, is_cut}, {True, runs_on})
        return [Writing(*kind) for kind in kinds]

    def _script(self, doubt: float) -> Script:
        """With more `doubt`, it takes more rows to depart from one script, and from Latin."""
        least = max(self.rows * _UNSPACED_SHARE * doubt, 1)
        if self.ideographic + self.alphabetic < least:
            fewest = _CLEAR_EVIDENCE if doubt > 1 else 1 + (self.words > 2)
            accented = self.foreign_words >= max(self.words * _ACCENTED_SHARE * doubt, fewest)
            return Script.SPACED if accented or self.other_alphabet >= least else Script.LATIN
        # A row of a word or two may be a name or an address, in a test set of any language.
        spaced = self.phrases + (self.spaced - self.phrases) / 8
        if (
            spaced >= self.rows * _SPACED_SHARE * doubt
            or min(self.ideographic, self.alphabetic) >= least
            or min(self.chinese, self.japanese) >= least
        ):
            return Script.MIXED
        if self.alphabetic > self.ideographic:
            return Script.THAI
        return Script.JAPANESE if self.japanese >= least else Script.CHINESE

    def _runs_on(self, doubt: float) -> bool:
        least = self.read_for_sentences * _PARAGRAPH_SHARE * doubt
        return self.running_on > max(least, self.with_line_feeds)


NO_ROWS = Census()


@functools.cache
def _sampled_segments() -> tuple[Int64s, Int64s]:
    """The indices of the segments that a census reads, and how many segments each stands for."""
    later = _DENSITY * (1 + 1 / _DENSITY) ** np.arange(1, 18 * _DENSITY)
    segments = np.concatenate([np.arange(_DENSITY + 1), later.round().astype(np.int64)])
    return segments[:-1], np.diff(segments)


def _references_of(
    references: Text, groups: Int64s, segments: Int64s, weights: Int64s
) -> tuple[Text, Int64s]:
    if len(references) == len(groups) - 1:
        return references[segments], weights
    counts = groups[segments + 1] - groups[segments]
    return references[ranges(groups[segments], counts)], weights.repeat(counts)
