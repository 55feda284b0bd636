"""CIDEr's weights: in how many segments' references each n-gram occurs."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Array, Floats, Int32s, Int64s
from fastbleu.matching.hash_tables import Lexicon, PairTable, with_slack
from fastbleu.matching.ngrams import prefixes
from fastbleu.matching.spelling import Spelled
from fastbleu.stored import Stored
from fastbleu.text.texts import Texts

ORDERS = 4

# Signatures hold a hash that is made with this, so it never changes.
_MIXER = np.uint64(0x9E3779B97F4A7C15)

# For each order from 2 on, each n-gram's first words, as a number, and its last word.
Halves = list[tuple[Int32s, Int32s]]


def _ngrams(texts: Spelled) -> tuple[list[Int32s], Halves]:
    """For each order, the number of the n-gram that ends at each position, or -1."""
    numbers, halves = [texts.ids], []
    for _ in range(1, ORDERS):
        table = PairTable(len(texts.ids))
        numbers.append(table.number(prefixes(numbers[-1], texts.offsets), texts.ids, add=True))
        halves.append(table.pairs)
    return numbers, halves


class Counted(NamedTuple):
    """The n-grams of some segments, under numbers of their own."""

    words: Texts
    halves: Halves
    counts: list[Int64s]  # for each order, the segments that have each n-gram
    segments: int
    are_ids: bool

    @staticmethod
    def of(references: Spelled, groups: Int64s) -> "Counted":
        numbers, halves = _ngrams(references)
        counts = [np.zeros(size, np.int64) for size in _sizes(references, halves)]
        for ngrams, column in zip(numbers, counts, strict=True):
            latest = np.full(len(column), -1, np.int32)
            kernels.cider.count_segments(ngrams, references.offsets[groups], latest, column)
        return Counted(references.words, halves, counts, len(groups) - 1, references.are_ids)


def _sizes(texts: Spelled, halves: Halves) -> list[int]:
    return [texts.distinct, *(len(lefts) for lefts, _ in halves)]


@dataclass(eq=False, repr=False)
class Frequencies(Stored):
    """Numbers a corpus's n-grams, and counts the segments that have each."""

    lexicon: Lexicon
    tables: list[PairTable]
    counts: list[Int64s]
    segments: int = 0
    are_ids: bool = False
    cutting: str = ""  # how strings were cut into these words

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Frequencies) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __repr__(self) -> str:
        return f"<frequencies {self.digest} of {self.segments:,} segments>"

    @staticmethod
    def empty() -> "Frequencies":
        tables = [PairTable() for _ in range(1, ORDERS)]
        return Frequencies(Lexicon(), tables, [np.zeros(0, np.int64)] * ORDERS)

    def add(self, other: Counted) -> None:
        numbers = self._numbers(other.words, len(other.counts[0]), other.halves, add=True)
        for order, (own, counts) in enumerate(zip(numbers, other.counts, strict=True)):
            if (needed := own.max(initial=-1) + 1) > len(self.counts[order]):
                self.counts[order] = np.pad(self.counts[order], (0, needed))
            known = own >= 0
            self.counts[order][own[known]] += counts[known]
        self.segments += other.segments
        self.are_ids |= other.are_ids

    @property
    def has_weights(self) -> bool:
        """Whether some n-gram is not in every segment. It is asked before `repeated`."""
        return any(((counts > 0) & (counts < self.segments)).any() for counts in self.counts)

    def repeated(self) -> "Frequencies":
        """Only the n-grams of two or more segments, since the others weigh as unknown ones do."""
        kept = [np.flatnonzero(counts > 1).astype(np.int32) for counts in self.counts]
        places = [np.cumsum(counts > 1, dtype=np.int32) - 1 for counts in self.counts[:-1]]
        halves = []
        for table, numbers, shorter in zip(self.tables, kept[1:], places, strict=True):
            lefts, rights = table.pairs_at(numbers)
            halves.append((shorter[lefts], places[0][rights]))
        counts = [column[numbers] for column, numbers in zip(self.counts, kept, strict=True)]
        words = with_slack(self.lexicon.words()[kept[0]])
        tables = [PairTable(len(numbers)) for numbers in kept[1:]]
        fewer = replace(self, lexicon=Lexicon(), tables=tables, counts=counts)
        list(fewer._numbers(words, len(words), halves, add=True))
        return fewer

    @cached_property
    def digest(self) -> str:
        """A hash of the n-grams and their counts, whatever the order of the segments."""
        words = self.lexicon.words()
        view, spans = words.data.data, zip(words.starts.tolist(), words.ends.tolist(), strict=True)
        hashes = [_mixed(np.array([zlib.crc32(view[slice(*span)]) for span in spans], np.uint64))]
        for lefts, rights in (table.pairs for table in self.tables):
            hashes.append(_mixed(_mixed(hashes[-1][lefts]) + hashes[0][rights]))
        counts = np.concatenate(self.counts).astype(np.uint64)
        total = int(_mixed(np.concatenate(hashes) + counts).sum())
        return f"{zlib.crc32(f'{self.segments} {total}'.encode()):08x}"

    def similarities(self, texts: Spelled, ours: Int64s, theirs: Int64s) -> Floats:
        """For each pair of rows, the sum over the orders of the clipped cosine of their weights."""
        ngrams, halves = _ngrams(texts)
        numbers = self._numbers(texts.words, texts.distinct, halves, add=False)
        sums = np.zeros(len(ours))
        for order, own in enumerate(numbers):
            squares = self._squares[order][own]
            our_counts, their_counts = np.zeros((2, len(own)), np.int32)
            kernels.cider.add_cosines(
                ngrams[order],
                texts.offsets,
                order,
                squares,
                ours,
                theirs,
                our_counts,
                their_counts,
                sums,
            )
        return sums

    @cached_property
    def _squares(self) -> list[Floats]:
        """Of each n-gram's weight, and last that of an unknown one, whose number is -1."""
        return [np.log(self.segments / np.append(counts, 1)) ** 2 for counts in self.counts]

    def _numbers(
        self, words: Texts, distinct: int, halves: Halves, *, add: bool
    ) -> Iterator[Int32s]:
        """For each order, our number for each of a chunk's."""
        numbers = unigrams = np.full(distinct, -1, np.int32)
        unigrams[: len(words)] = self.lexicon.number(words, add=add)
        yield unigrams
        for table, (lefts, rights) in zip(self.tables, halves, strict=True):
            yield (numbers := table.number(numbers[lefts], unigrams[rights], add=add))


def _mixed(values: Array) -> Array:
    values = (values ^ values >> np.uint64(32)) * _MIXER
    return np.asarray(values ^ values >> np.uint64(29))
