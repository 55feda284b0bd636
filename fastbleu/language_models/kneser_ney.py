"""Interpolated modified Kneser-Ney (Chen and Goodman, 1998), with the numbers of KenLM's lmplz.

Each step works on all the n-grams of a level at once.
"""

from collections.abc import Sequence

import numpy as np

from fastbleu.arrays import Array, Floats, Int32s, Int64s
from fastbleu.errors import Hint, InputError, Option
from fastbleu.inputs.word_chunks import WordRows
from fastbleu.language_models.backoff_tables import LOG10, BackoffTables
from fastbleu.language_models.ngrams import END, START, Counter, Frame
from fastbleu.parallel import stop_if_abandoned

# Every model opens with these words, in this order.
UNKNOWN = "<unk>"
SYMBOLS = (UNKNOWN, START, END)
_UNKNOWN, _START, _END = range(len(SYMBOLS))

# For the counts 0, 1, 2, and 3 or more.
_FALLBACK_DISCOUNTS = (0, 0.5, 1, 1.5)


def count(counter: Counter, sentences: WordRows) -> int | None:
    """Count these texts without any `SYMBOLS` in them. Returns the first row that had one."""
    ids, lengths = counter.ngrams.lexicon.number(sentences.words, add=True), sentences.lengths
    if (marked := sentences.row_of_first(ids <= _END)) is not None:
        dropped = np.searchsorted(np.flatnonzero(ids <= _END), np.cumsum(lengths))
        ids, lengths = ids[ids > _END], lengths - np.diff(dropped, prepend=0)
    counter.add(*Frame(_START, _END, _UNKNOWN, 1).around(ids, lengths))
    return marked


def estimate(counter: Counter, thresholds: Sequence[int], fallback: bool) -> BackoffTables:
    """The model, less the n-grams that occur no more often than their order's threshold."""
    model = BackoffTables.blank(counter.ngrams, np.float32)
    raw = [counter.counts(level) for level in range(model.order)]
    raw[0][_START] = 0
    kept = [counts > threshold for counts, threshold in zip(raw, thresholds, strict=True)]
    kept[0][: len(SYMBOLS)] = True
    suffixes = list(model.suffixes())
    first_words, last = np.arange(len(raw[0]), dtype=np.int32), len(raw[0]) - 1
    lower = np.array([1 / (np.count_nonzero(kept[0]) - 1)])  # <s> is never predicted
    for level, counts in enumerate(raw):
        stop_if_abandoned()
        contexts = model.contexts(level)
        if level:
            first_words, lower = first_words[contexts], lower[suffixes[level - 1]]
            last = _last_in_suffix_order(suffixes[level - 1], last, first_words)
        adjusted = counts
        if level < len(suffixes):
            adjusted = np.bincount(suffixes[level], minlength=len(counts))
            np.copyto(adjusted, counts, where=first_words == _START)
        discounts = _discounts(_counts_of_counts(adjusted, counts, last), level + 1, fallback)
        size = model.distinct(level - 1)
        lower, freed = _interpolated(adjusted, discounts, kept[level], contexts, size, lower)
        model.fill(level, lower, freed)
    model.weights[0][_START, LOG10] = 0
    # Thresholds never fall as the order rises, so what is kept has its context and its words.
    return model.only(kept)


def _last_in_suffix_order(suffixes: Int32s, shorter: int, first_words: Int32s) -> int:
    """Of the n-grams that end in `shorter`, the one that opens with the newest word, or -1."""
    found = np.flatnonzero(suffixes == shorter)
    return int(found[first_words[found].argmax()]) if len(found) else -1


def _counts_of_counts(adjusted: Int64s, raw: Int64s, last: int) -> Int64s:
    """How many n-grams have each count from 0 to 4. lmplz takes the raw count of its `last` one."""
    found = np.bincount(np.minimum(adjusted, 5), minlength=6)
    if last >= 0:
        found[min(adjusted[last], 5)] -= 1
        found[min(raw[last], 5)] += 1
    return found[:5]


def _discounts(having: Int64s, order: int, fallback: bool) -> Floats:
    if having[1:4].all():
        counts, ratio = np.arange(1, 4), having[1] / (having[1] + 2 * having[2])
        discounts = counts - (counts + 1) * ratio * having[2:] / having[1:4]
        if (discounts >= 0).all():
            return np.append(0, discounts)
    if fallback:
        return np.array(_FALLBACK_DISCOUNTS)
    raise InputError(
        f"the text is too small or too repetitive to estimate the discounts of its {order}-grams",
        hint=Hint.naming(
            "give more text, drop repeated lines, or take fixed discounts with {}",
            Option("discount_fallback", True),
        ),
    )


def _interpolated(
    counts: Int64s, discounts: Floats, kept: Array, contexts: Int32s, size: int, lower: Floats
) -> tuple[Floats, Floats]:
    """Each n-gram's probability, and the share that each of `size` contexts leaves to `lower`."""
    taken = discounts[np.minimum(counts, len(discounts) - 1)]
    np.copyto(taken, counts, where=~kept)
    totals = np.bincount(contexts, counts, size)
    freed = np.bincount(contexts, taken, size)
    probabilities = np.subtract(counts, taken, out=taken)
    probabilities += freed[contexts] * lower
    probabilities /= totals[contexts]
    return probabilities, np.divide(freed, totals, out=np.ones(size), where=totals > 0)
