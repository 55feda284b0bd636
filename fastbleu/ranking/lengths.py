"""How long a system's outputs are beside the references, and how many of them are empty."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastbleu.arrays import Array, Floats, Int64s
from fastbleu.inputs.alternatives import with_closest_wordings
from fastbleu.inputs.corpus import Corpus
from fastbleu.matching.pairs import Pairs
from fastbleu.metrics.base import Fields, Result, Source
from fastbleu.metrics.needs import PairNeed
from fastbleu.metrics.text import TextMetric
from fastbleu.ranking.table import Lengths
from fastbleu.text.tokens import Tokens
from fastbleu.tokenizers.units import Unit, without_trailing_whitespace


@dataclass(frozen=True, kw_only=True)
class LengthRatio(TextMetric[Result[Any]]):
    """A row is the hypothesis's length and the closest reference's, the shorter on a tie."""

    result_type = Result

    unit: Unit

    @property
    def name(self) -> str:
        return "length ratio"

    @property
    def columns(self) -> int:
        return 2

    @property
    def needs(self) -> tuple[PairNeed]:
        return (PairNeed(self.unit, _no_cost),)

    def with_alternatives_picked(self, corpus: Corpus) -> Corpus:
        return with_closest_wordings(corpus, self.unit)

    def rows(self, answers: Sequence[Pairs]) -> Int64s:
        (pairs,) = answers
        our_rows, their_rows = pairs.rows
        ours, firsts = pairs.hypotheses.lengths[our_rows], pairs.groups[:-1]
        gaps = pairs.references.lengths[their_rows] - ours
        distances, longer = np.divmod(np.minimum.reduceat(2 * np.abs(gaps) + (gaps > 0), firsts), 2)
        return np.column_stack([ours[firsts], ours[firsts] + (2 * longer - 1) * distances])

    def formula(self, rows: Array, sentences: bool) -> Floats:
        return np.divide(rows[:, 0], rows[:, 1], out=np.zeros(len(rows)), where=rows[:, 1] > 0)

    def fields(self, source: Source) -> Fields:
        return {}


def with_empty_outputs(rows: Int64s, corpus: Corpus) -> Int64s:
    """The rows of `LengthRatio`, and a column that is 1 where the hypothesis is blank."""
    hypotheses = corpus.hypotheses
    if not isinstance(hypotheses, Tokens):
        hypotheses = without_trailing_whitespace(hypotheses.utf8())
    return np.column_stack([rows, hypotheses.sizes == 0])


def lengths_of(rows: Int64s) -> Lengths:
    """From rows of `with_empty_outputs`."""
    ours, theirs, empty = rows.sum(axis=0).tolist()
    return Lengths(ours / theirs if theirs else 0.0, empty)


def _no_cost(ours: Floats, theirs: Floats) -> Floats:
    return np.zeros_like(ours)
