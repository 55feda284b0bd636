"""The weights of a model's n-grams, and the log10 probabilities that they give to a text.

Every smoothing ends in this form: a word's probability is that of the longest listed n-gram that
ends in it, times the back-off weights of the longer contexts before it.
"""

import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastbleu import kernels
from fastbleu.arrays import Array, Floats, Int32s, Int64s
from fastbleu.inputs.word_chunks import WordRows
from fastbleu.language_models.ngrams import Frame, NGrams
from fastbleu.matching.hash_tables import Lexicon, PairTable, bytes_of, with_slack

# `[n-grams, 2]`: the log10 probability, and the back-off weight, which is 0 at the highest order.
# KenLM's are float32, and those of nltk.lm float64.
Weights = NDArray[np.floating[Any]]
LOG10, BACKOFF = range(2)


class Totals(NamedTuple):
    """For each text: the log10 totals of its known tokens and of its unknown words, and counts."""

    known: Floats
    unknown: Floats
    unknown_words: Int64s
    tokens: Int64s


@dataclass(frozen=True, eq=False, repr=False)
class BackoffTables(NGrams):
    """`weights[level]` belongs to the n-grams of that level."""

    weights: list[Weights]

    @staticmethod
    def blank(ngrams: NGrams, dtype: type[np.floating[Any]]) -> "BackoffTables":
        """With weights of 0, for a smoothing to fill in."""
        weights = [np.zeros((ngrams.distinct(level), 2), dtype) for level in range(ngrams.order)]
        return BackoffTables(ngrams.lexicon, ngrams.tables, weights)

    def fill(self, level: int, probabilities: Array, freed: Array) -> None:
        """Set a level's probabilities, and the share that each context leaves to the one below."""
        with np.errstate(divide="ignore"):
            self.weights[level][:, LOG10] = np.log10(np.minimum(probabilities, 1))
            if level:
                self.weights[level - 1][:, BACKOFF] = np.log10(freed)

    def only(self, kept: list[Array]) -> "BackoffTables":
        """The n-grams that are flagged at each level. Their contexts and words must be too."""
        if all(flags.all() for flags in kept):
            return self
        lexicon, tables = Lexicon(), []
        lexicon.number(with_slack(self.lexicon.words()[kept[0]]), add=True)
        numbers = ids = np.cumsum(kept[0], dtype=np.int32) - 1
        for table, flags in zip(self.tables, kept[1:], strict=True):
            contexts, words = table.pairs_at(np.flatnonzero(flags).astype(np.int32))
            tables.append(PairTable(len(words)))
            tables[-1].number(numbers[contexts], ids[words], add=True)
            numbers = np.cumsum(flags, dtype=np.int32) - 1
        weights = [weights[flags] for weights, flags in zip(self.weights, kept, strict=True)]
        return BackoffTables(lexicon, tables, weights)

    @cached_property
    def checksum(self) -> str:
        """Tells models apart in a signature. Saving and loading keep it."""
        checksum = zlib.crc32(bytes_of(self.lexicon.words()).data)
        for weights in self.weights:
            checksum = zlib.crc32(weights.astype("<f4", copy=False).data, checksum)
        return f"{checksum:08x}"

    def totals(self, sentences: WordRows, frame: Frame) -> tuple[Totals, int | None]:
        """The texts' totals, and the first row that has <s> or </s> among its own words."""
        ids, lengths = self.lexicon.number(sentences.words, add=False), sentences.lengths
        np.putmask(ids, ids < 0, frame.unknown)
        marked = sentences.row_of_first((ids == frame.start) | (ids == frame.end))
        ids, offsets = frame.around(ids, lengths)
        known, of_unknown = np.empty((2, len(lengths)))
        totals = Totals(known, of_unknown, np.empty(len(known), np.int64), lengths + frame.width)
        kernels.backoff.add_up_rows(
            self.log10s(ids, offsets), ids, offsets, frame.width, frame.unknown, *totals[:3]
        )
        return totals, marked

    def log10s(self, ids: Int32s, offsets: Int64s) -> Floats:
        """At each position but a row's first, that of its word after those before it in the row."""
        within_rows = np.append(ids, np.int32(-1))
        within_rows[offsets] = -1
        log10s, following = np.zeros(len(within_rows)), np.empty_like(ids)
        ends, numbers = np.arange(len(ids), dtype=np.int32), ids.copy()
        for level, weights in enumerate(self.weights):
            count = kernels.backoff.apply_order(
                weights.reshape(-1), within_rows, ends, numbers, following, log10s
            )
            if level < len(self.tables):
                numbers = self.tables[level].number(numbers[:count], following[:count], add=False)
        return log10s[:-1]
