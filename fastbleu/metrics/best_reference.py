"""Each segment's row from its best reference, and the three columns of an F-score."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Array, Floats, Int64s
from fastbleu.matching.ngrams import Matches
from fastbleu.metrics.text import TextMetric


def best_reference_rows(
    metric: TextMetric[Any], parts: Iterable[tuple[Matches, range]], *, need_reference: bool
) -> Int64s:
    """Hypothesis n-grams, reference n-grams and matches, for the given orders of each part.

    Each segment keeps the reference with the best sentence score; the first wins a tie. With
    `need_reference`, hypothesis n-grams count only at orders where the reference has any.
    """
    parts = list(parts)
    groups = parts[0][0].groups
    rows = np.empty((groups[-1], metric.columns), np.int64)
    column = 0
    for matches, orders in parts:
        kernels.fscore.fill_rows(*matches, np.array(orders), need_reference, column, rows)
        column += 3 * len(orders)
    return best_rows(rows, groups, lambda: metric.formula(rows, True))


def best_rows(rows: Int64s, groups: Int64s, merits: Callable[[], Floats]) -> Int64s:
    """From a row for each reference, each segment's row with the highest merit; the first wins."""
    if len(rows) == len(groups) - 1:
        return rows
    chosen = np.empty(len(groups) - 1, np.int64)
    kernels.fscore.first_best(merits(), groups, chosen)
    return rows[chosen]


def has_excess_matches(rows: Array) -> Array:
    """Whether each row has, at some order, more matches than one side has n-grams."""
    return np.asarray((rows[:, 2::3] > np.minimum(rows[:, ::3], rows[:, 1::3])).any(axis=1))
