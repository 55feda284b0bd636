"""The words and n-grams of a text, numbered exactly and counted, for every kind of model.

A unigram's number is its word's id. From order 2 on, an n-gram is the pair (number of its first
n - 1 words, its last word); the first half is also its context. A number of -1 is one never seen.
A level is an order less one.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastbleu.arrays import Int32s, Int64s, offsets_of
from fastbleu.matching.hash_tables import Lexicon, PairTable
from fastbleu.matching.ngrams import prefixes
from fastbleu.stored import Stored

START, END = "<s>", "</s>"


class Frame(NamedTuple):
    """The ids of a model's own symbols. A text stands between `width` starts and as many ends."""

    start: int
    end: int
    unknown: int
    width: int

    @staticmethod
    def of(lexicon: Lexicon, unknown: str, width: int) -> "Frame":
        start, end, unknown_id = lexicon.ids_of([START, END, unknown])
        return Frame(start, end, unknown_id, width)

    def around(self, ids: Int32s, lengths: Int64s) -> tuple[Int32s, Int64s]:
        """The framed rows end to end, and their offsets."""
        offsets = offsets_of(lengths + 2 * self.width)
        rows, is_word = np.empty(offsets[-1], np.int32), np.ones(offsets[-1], bool)
        for step in range(self.width):
            starts, ends = offsets[:-1] + step, offsets[1:] - (1 + step)
            rows[starts], rows[ends] = self.start, self.end
            is_word[starts] = is_word[ends] = False
        rows[is_word] = ids
        return rows, offsets


@dataclass(frozen=True, eq=False, repr=False)
class NGrams(Stored):
    """`lexicon` numbers the words, and `tables[level - 1]` the n-grams of each higher level."""

    lexicon: Lexicon
    tables: list[PairTable]

    @property
    def order(self) -> int:
        return len(self.tables) + 1

    def distinct(self, level: int) -> int:
        """How many n-grams a level has. Below the words there is only the empty context."""
        return self.tables[level - 1].count if level > 0 else 1 if level else self.lexicon.count

    def contexts(self, level: int) -> Int32s:
        """The number of each n-gram without its last word."""
        return self.tables[level - 1].pairs[0] if level else np.zeros(self.distinct(0), np.int32)

    def suffixes(self) -> Iterator[Int32s]:
        """From order 2 on, the number of each n-gram without its first word."""
        for level, table in enumerate(self.tables):
            contexts, words = table.pairs
            if not level:
                suffixes = words
            else:
                suffixes = self.tables[level - 1].number(suffixes[contexts], words, add=False)
            yield suffixes

    def spelled(self, order: int, numbers: Int32s) -> Int32s:
        """The ids of the words of these n-grams, as `[order, n-grams]`."""
        ids = np.empty((order, len(numbers)), np.int32)
        for level in range(order - 1, 0, -1):
            numbers, ids[level] = self.tables[level - 1].pairs_at(numbers)
        ids[0] = numbers
        return ids


class Counter:
    """Numbers the n-grams of a text that comes in chunks, and counts those of some `levels`."""

    def __init__(self, order: int, symbols: Iterable[str], levels: Iterable[int]) -> None:
        self.ngrams = NGrams(Lexicon(), [PairTable() for _ in range(order - 1)])
        self.ngrams.lexicon.ids_of(symbols, add=True)
        self._counts = {level: np.zeros(1, np.int64) for level in levels}

    def add(self, ids: Int32s, offsets: Int64s) -> None:
        """Count framed rows, whose ids are from `ngrams.lexicon`."""
        numbers = ids
        self._tally(0, numbers)
        for level, table in enumerate(self.ngrams.tables, 1):
            numbers = table.number(prefixes(numbers, offsets), ids, add=True)
            self._tally(level, numbers)

    def counts(self, level: int) -> Int64s:
        return self._counts[level][: self.ngrams.distinct(level)]

    def _tally(self, level: int, numbers: Int32s) -> None:
        """A spare last count takes the -1s, which stand where a row has no n-gram yet."""
        if (counts := self._counts.get(level)) is None:
            return
        if (distinct := self.ngrams.distinct(level)) >= len(counts):
            counts = self._counts[level] = np.pad(counts[:-1], (0, 2 * distinct - len(counts) + 1))
        np.add.at(counts, numbers, 1)
