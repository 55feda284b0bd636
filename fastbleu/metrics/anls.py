"""Average normalized Levenshtein similarity (Biten et al., 2019), as the package `anls` has it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from fastbleu.arrays import Floats, Int64s, offsets_of
from fastbleu.errors import check_nonnegative
from fastbleu.limits import MAX_EDIT_CELLS
from fastbleu.matching.edits import edit_cost, edit_counts
from fastbleu.matching.pairs import Pairs
from fastbleu.metrics.base import Fields, Result, Source, number_label
from fastbleu.metrics.flags import TEXT_FLAGS, Flag
from fastbleu.metrics.means import MeanMetric, best_shares
from fastbleu.metrics.needs import PairNeed
from fastbleu.text.sequences import Sequences
from fastbleu.tokenizers.answers import SingleSpaced

# The first and the last character that is longer in upper case: ß, and a ligature.
_FIRST_TO_GROW, _LAST_TO_GROW = 0xDF, 0xFB17


@dataclass(frozen=True, kw_only=True)
class ANLS(MeanMetric[Result["ANLS"]]):
    """ANLS's settings; `fastbleu.anls` describes them."""

    result_type = Result
    allows_no_reference = True
    command_names: ClassVar = {"anls": {}}
    flags = (
        *TEXT_FLAGS,
        Flag("threshold", "--anls-threshold", help="the share of edits that scores 0", type=float),
    )

    threshold: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        check_nonnegative("threshold", self.threshold, 1)
        _ = self.needs  # checks the other settings

    @property
    def name(self) -> str:
        return "ANLS"

    @cached_property
    def needs(self) -> tuple[PairNeed]:
        return (PairNeed(SingleSpaced(**self.preparation), edit_cost),)

    def shares(self, answers: Sequence[Pairs]) -> Floats:
        (pairs,) = answers
        pairs.check_cells(MAX_EDIT_CELLS, self.name)
        ours, theirs = pairs.rows
        longer = np.maximum(_lengths(pairs.hypotheses)[ours], _lengths(pairs.references)[theirs])
        _, substitutions, deletions, insertions = edit_counts(pairs).T
        distances = (substitutions + deletions + insertions) / np.maximum(longer, 1)
        return best_shares(np.where(distances < self.threshold, 1 - distances, 0), pairs.groups)

    def fields(self, source: Source) -> Fields:
        return {
            "nrefs": source.references,
            "threshold": number_label(self.threshold),
            "normalize": self.normalize,
        }


def _lengths(side: Sequences) -> Int64s:
    """The benchmarks' scorers measure a text in upper case, where ß is two characters."""
    (places,) = (side.flat >= _FIRST_TO_GROW).nonzero()
    if not len(places):
        return side.lengths
    grown = offsets_of(_growth().take(side.flat[places], mode="clip"))
    return side.lengths + np.diff(grown[np.searchsorted(places, side.offsets)])


@functools.cache
def _growth() -> Int64s:
    return np.array([len(chr(code).upper()) - 1 for code in range(_LAST_TO_GROW + 2)])
