"""The counts that an `NGramModel` keeps, and the smoothings of nltk.lm."""

from dataclasses import dataclass

import numpy as np

from fastbleu.arrays import Int64s
from fastbleu.language_models.backoff_tables import LOG10, BackoffTables
from fastbleu.language_models.ngrams import END, START, NGrams

# Every model opens with these words, in this order, under the names that nltk.lm gives them.
UNKNOWN = "<UNK>"
SYMBOLS = (START, END, UNKNOWN)
_UNKNOWN_ID = SYMBOLS.index(UNKNOWN)


@dataclass(frozen=True, eq=False, repr=False)
class NGramCounts(NGrams):
    """`counts` belongs to the n-grams of the highest order."""

    counts: Int64s

    def add_k(self, k: float) -> BackoffTables:
        """(count + k) / (context's count + k V). Lower orders are uniform, or 0 where k is."""
        top, size = self.order - 1, self._vocabulary_size
        model, contexts = BackoffTables.blank(self, np.float64), self.contexts(top)
        totals = np.bincount(contexts, self.counts, self.distinct(top - 1)) + k * size
        unseen = np.divide(k, totals, out=np.zeros(len(totals)), where=totals > 0)
        model.fill(top, (self.counts + k) / totals[contexts], unseen * size)
        for weights in model.weights[:top]:
            weights[:, LOG10] = -np.log10(size) if k else -np.inf
        return self._without_unused_symbols(model)

    def kneser_ney(self, discount: float) -> BackoffTables:
        """Interpolated, from the lowest order up.

        Below the highest order, an n-gram's count is the number of different tokens before it.
        """
        model, suffixes = BackoffTables.blank(self, np.float64), list(self.suffixes())
        for level in range(self.order):
            counts, contexts, size = self.counts, self.contexts(level), self.distinct(level - 1)
            if level < len(suffixes):
                counts = np.bincount(suffixes[level], minlength=self.distinct(level))
            totals = np.bincount(contexts, counts, size)
            if not level:
                probabilities, freed = counts / totals, np.zeros(1)
            else:
                taken = discount * np.bincount(contexts, minlength=size)
                freed = np.divide(taken, totals, out=np.ones(size), where=totals > 0)
                lower = freed[contexts] * probabilities[suffixes[level - 1]]
                probabilities = np.maximum(counts - discount, 0) / totals[contexts] + lower
            model.fill(level, probabilities, freed)
        return self._without_unused_symbols(model)

    def _without_unused_symbols(self, model: BackoffTables) -> BackoffTables:
        """A unigram model pads nothing, so <s> and </s> are unknown unless its text had them."""
        if self.tables:
            return model
        known = self.counts > 0
        known[_UNKNOWN_ID] = True
        return model.only([known])

    @property
    def _vocabulary_size(self) -> int:
        """nltk.lm's V: the padded training text's symbols, and one for all unknown words."""
        if not self.tables:
            return int(np.count_nonzero(self.counts)) + 1
        # Padding has brought in the other two symbols, but only a text can bring in this one.
        return self.lexicon.count + int((self.tables[0].pairs[1] == _UNKNOWN_ID).any())
