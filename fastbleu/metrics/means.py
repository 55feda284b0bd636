"""Metrics whose corpus score is the plain mean of their segments' scores.

A row is: the score in units of 2**-30, the rest of it in units of 2**-60, and 1, which counts the
segments. So rows add up exactly, in any order, and lose nothing that a float64 mean would keep.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from fastbleu.arrays import Array, Floats, Int64s
from fastbleu.metrics.base import Outcome
from fastbleu.metrics.text import TextMetric

_ONE = float(1 << 30)


@dataclass(frozen=True, kw_only=True)
class MeanMetric(TextMetric[Outcome]):
    # The most that `shares` can give.
    highest_share: ClassVar[float] = 1

    @abstractmethod
    def shares(self, answers: Sequence[Any]) -> Floats:
        """Each segment's score over 100, from the answer to each of `needs`."""

    @property
    def columns(self) -> int:
        return 3

    def rows(self, answers: Sequence[Any]) -> Int64s:
        rest, units = np.modf(self.shares(answers) * _ONE)
        rows = np.ones((len(units), 3), np.int64)
        rows[:, 0], rows[:, 1] = units, rest * _ONE
        return rows

    def formula(self, rows: Array, sentences: bool) -> Floats:
        means: Floats = (rows[:, 0] + rows[:, 1] / _ONE) / _ONE / np.maximum(rows[:, 2], 1)
        return 100 * means

    def impossible(self, rows: Array) -> Array:
        most = rows[:, 2] * _ONE
        return np.asarray((rows[:, 0] > self.highest_share * most) | (rows[:, 1] > most))


def best_shares(shares: Floats, groups: Int64s) -> Floats:
    """From a score for each pair, each segment's highest."""
    return shares if len(shares) == len(groups) - 1 else np.maximum.reduceat(shares, groups[:-1])
