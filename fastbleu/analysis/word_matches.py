"""Which words and n-grams of the references a system matches, and in which segments.

The engine counts matches and forgets what they were. Here each of the references' n-grams has a
number, and a key is a row's number times 2**32 plus an n-gram's, so that sorted keys can be joined.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fastbleu.arrays import Array, Int32s, Int64s
from fastbleu.matching.hash_tables import Lexicon, PairTable, with_slack
from fastbleu.reports.page.quotes import Line
from fastbleu.text.sequences import Spans
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.units import Unit, Words

LONGEST_NGRAM = 4

_ROW_SHIFT = 32
_NGRAM_MASK = (1 << _ROW_SHIFT) - 1


@dataclass(frozen=True, eq=False)
class Side:
    """The hypotheses or the references, with the unit by which a metric cuts them."""

    texts: Texts
    unit: Unit
    # A long document may be quoted for every n-gram, and finding its words once is enough.
    _lines: dict[int, Line] = field(default_factory=dict)

    @cached_property
    def words(self) -> Spans:
        """A unit of characters makes none, so words are then cut by a rule for every script."""
        if isinstance(cut := self.unit.cut(self.texts), Spans):
            return cut
        any_script = Words(tokenize="mixed", lowercase=self.unit.lowercase)
        return any_script.cut(self.unit.cleaned(self.texts))

    @property
    def lengths(self) -> Int64s:
        return np.diff(self.words.offsets)

    def line(self, row: int) -> Line:
        if row not in self._lines:
            (text,) = self.unit.cleaned(self.texts[row : row + 1]).strings()
            words = self.words.words(slice(*self.words.offsets[row : row + 2]))
            self._lines[row] = Line(text, words)
        return self._lines[row]


class Counts(NamedTuple):
    """A count for each of some distinct keys, in ascending order."""

    keys: Int64s
    counts: Int64s

    @property
    def ngrams(self) -> Int64s:
        return self.keys & _NGRAM_MASK

    def at(self, keys: Int64s) -> Int64s:
        if not len(self.keys):
            return np.zeros_like(keys)
        places = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[places] == keys, self.counts[places], 0)

    def by_row(self, ngram: int, rows: int) -> Int64s:
        return self.at(np.arange(rows) << _ROW_SHIFT | ngram)


class ReferenceNGrams:
    """The n-grams of a test set's references, against which any system is matched."""

    def __init__(self, side: Side, groups: Int64s) -> None:
        """Segment i has the references from `groups[i]` to `groups[i + 1]`."""
        self.side, self.groups = side, groups
        self._segments = np.repeat(np.arange(len(groups) - 1), np.diff(groups))
        # An n-gram is the pair of 1 + its prefix's number, or 0 for none, and its last word's.
        self._lexicon, self._ngrams = Lexicon(), PairTable()
        self._each = self._counted(self.side, add=True)
        keys, places = np.unique(self._in_segments(self._each.keys), return_inverse=True)
        self._allowed = Counts(keys, np.zeros(len(keys), np.int64))
        np.maximum.at(self._allowed.counts, places, self._each.counts)
        self._prefixes, self._last_words = self._ngrams.pairs

    @cached_property
    def is_word(self) -> Array:
        """For each n-gram."""
        return np.asarray(self._prefixes == 0)

    @cached_property
    def frequencies(self) -> Int64s:
        """How often the references have each n-gram."""
        return self.totals(self._each)

    @cached_property
    def in_first(self) -> Counts:
        """The n-grams of each segment's first reference."""
        first = np.isin(self._each.keys >> _ROW_SHIFT, self.groups[:-1])
        return Counts(self._in_segments(self._each.keys[first]), self._each.counts[first])

    def found_in(self, hypotheses: Side) -> Counts:
        """Each segment's n-grams that a reference has too, of this segment or another."""
        return self._counted(hypotheses, add=False)

    def clipped(self, found: Counts) -> Counts:
        """As in BLEU: an n-gram matches at most as often as any one of its references has it."""
        return Counts(found.keys, np.minimum(found.counts, self._allowed.at(found.keys)))

    def in_pairs(self, found: Counts) -> tuple[Int64s, Int64s]:
        """Each n-gram's matches and occurrences, with a hypothesis set beside each reference."""
        matches = np.minimum(self._each.counts, found.at(self._in_segments(self._each.keys)))
        occurrences = found.counts * np.diff(self.groups)[found.keys >> _ROW_SHIFT]
        return (
            self.totals(self._each._replace(counts=matches)),
            self.totals(found._replace(counts=occurrences)),
        )

    def totals(self, counts: Counts) -> Int64s:
        """Each n-gram's count over all rows."""
        totals = np.zeros(self._ngrams.count, np.int64)
        np.add.at(totals, counts.ngrams, counts.counts)
        return totals

    def spelled(self, ngram: int) -> list[str]:
        prefix, word = self._prefixes[ngram], self._vocabulary[self._last_words[ngram]]
        return [*self.spelled(prefix - 1), word] if prefix else [word]

    def lines(self, segment: int) -> Iterator[Line]:
        return map(self.side.line, range(*self.groups[segment : segment + 2]))

    @cached_property
    def _vocabulary(self) -> list[str]:
        return self._lexicon.words().strings()

    def _in_segments(self, keys: Int64s) -> Int64s:
        """Keys whose rows are references, as keys whose rows are their segments."""
        segments: Int64s = self._segments[keys >> _ROW_SHIFT]
        return segments << _ROW_SHIFT | keys & _NGRAM_MASK

    def _counted(self, side: Side, *, add: bool) -> Counts:
        text, starts, ends, offsets = side.words
        spans = Texts(text, starts.astype(np.int64), ends.astype(np.int64))
        words = self._lexicon.number(with_slack(spans), add=add)
        rows = np.repeat(np.arange(len(offsets) - 1), side.lengths)
        places, keys = np.arange(len(words)), []
        prefixes: Int32s = np.zeros(len(words), np.int32)
        for _ in range(LONGEST_NGRAM):
            ngrams = self._ngrams.number(prefixes, words[places], add=add)
            places, ngrams = places[ngrams >= 0], ngrams[ngrams >= 0]
            keys.append(rows[places] << _ROW_SHIFT | ngrams)
            goes_on = places + 1 < offsets[rows[places] + 1]
            places, prefixes = places[goes_on] + 1, ngrams[goes_on] + 1
        return Counts(*np.unique(np.concatenate(keys), return_counts=True))
