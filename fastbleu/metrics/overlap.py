"""Clipped word precision, recall and F for one n-gram order.

A row is: hypothesis n-grams, reference n-grams, matches.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from fastbleu.arrays import Array, Floats, Int64s
from fastbleu.errors import check_integer, check_nonnegative
from fastbleu.limits import MAX_FACTOR, MAX_ORDER
from fastbleu.matching.ngrams import Matches
from fastbleu.metrics.base import Fields, Result, Source, Template, number_label
from fastbleu.metrics.best_reference import best_reference_rows, has_excess_matches
from fastbleu.metrics.flags import TEXT_FLAGS, WORD_FLAGS, Flag
from fastbleu.metrics.needs import MatchNeed
from fastbleu.metrics.words import WordMetric, case_label


def _percent(part: Array, whole: Array) -> Floats:
    return 100 * np.divide(part, whole, out=np.zeros(np.shape(whole)), where=whole > 0)


class OverlapResult(Result["Overlap"]):
    @property
    def precision(self) -> float:
        return float(_percent(self.sums[2], self.sums[0]))

    @property
    def recall(self) -> float:
        return float(_percent(self.sums[2], self.sums[1]))

    @property
    def sentence_precisions(self) -> Floats:
        return _percent(self.statistics[:, 2], self.statistics[:, 0])

    @property
    def sentence_recalls(self) -> Floats:
        return _percent(self.statistics[:, 2], self.statistics[:, 1])


@dataclass(frozen=True, kw_only=True)
class Overlap(WordMetric[OverlapResult]):
    """Word overlap's settings; `fastbleu.overlap` describes them."""

    result_type = OverlapResult
    command_names: ClassVar = {"overlap": {}}
    flags = (
        *WORD_FLAGS,
        *TEXT_FLAGS,
        Flag("order", "--overlap-order", help="the one n-gram order to count"),
        Flag(
            "beta", "--overlap-beta", help="how many times recall outweighs precision", type=float
        ),
    )

    order: int = 1
    beta: float = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        check_integer("order", self.order, 1, MAX_ORDER)
        check_nonnegative("beta", self.beta, MAX_FACTOR)

    @property
    def name(self) -> str:
        return f"overlapF{number_label(self.beta)}"

    @property
    def columns(self) -> int:
        return 3

    @cached_property
    def needs(self) -> tuple[MatchNeed, ...]:
        return (MatchNeed(self.unit, self.order, merged=False),)

    def rows(self, matches: Sequence[Matches]) -> Int64s:
        parts = [(matches[0], range(self.order, self.order + 1))]
        return best_reference_rows(self, parts, need_reference=False)

    def rows_key(self, single_references: bool) -> Hashable:
        # Among several references, the formula chooses one.
        return (type(self), self.needs) if single_references else self

    def details(self, rows: Array, sentences: bool) -> Template:
        return "(P = %.1f R = %.1f)", [_percent(rows[:, 2], rows[:, side]) for side in (0, 1)]

    def formula(self, rows: Array, sentences: bool) -> Floats:
        # One division, so that equal fractions give equal floats and ties are real ties.
        in_hypothesis, in_reference, matched = rows.T
        factor = float(self.beta) ** 2
        return _percent(factor * matched + matched, factor * in_reference + in_hypothesis)

    def impossible(self, rows: Array) -> Array:
        return has_excess_matches(rows)

    def fields(self, source: Source) -> Fields:
        origin = self.origin(source)
        return {
            "nrefs": source.references,
            "case": case_label(origin.lowercase),
            "tok": origin.tokenizer,
            "order": self.order,
            "beta": number_label(self.beta),
            "normalize": origin.normalize,
        }
