"""chrF (Popović, 2015) and chrF++ (Popović, 2017), as sacrebleu computes them.

A row has three columns for each character order, then for each word order: hypothesis n-grams,
reference n-grams and matches.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Array, Floats, Int64s
from fastbleu.errors import InputError, check_choice, check_integer, check_nonnegative
from fastbleu.limits import MAX_FACTOR, MAX_ORDER
from fastbleu.matching.ngrams import Matches
from fastbleu.metrics.base import Fields, Result, Source, number_label
from fastbleu.metrics.best_reference import best_reference_rows, has_excess_matches
from fastbleu.metrics.flags import TEXT_FLAGS, Flag
from fastbleu.metrics.needs import MatchNeed
from fastbleu.metrics.text import TextMetric
from fastbleu.metrics.words import case_label
from fastbleu.tokenizers.units import Characters, PeeledWords

_DEFAULT_BETA = 2


class ChrFResult(Result["ChrF"]):
    pass


@dataclass(frozen=True, kw_only=True)
class ChrF(TextMetric[ChrFResult]):
    """chrF's settings; `fastbleu.chrf` describes them."""

    result_type = ChrFResult
    fields_in_name = ("beta",)
    command_names: ClassVar = {"chrf": {}, "chrf++": {"word_order": 2}}
    flags = (
        *TEXT_FLAGS,
        Flag("char_order", "-cc", "--chrf-char-order", help="the longest character n-gram"),
        Flag("word_order", "-cw", "--chrf-word-order", help="the longest word n-gram; 2 is chrF++"),
        Flag("beta", "--chrf-beta", help="how many times recall outweighs precision", type=float),
        Flag("whitespace", "--chrf-whitespace", help="count whitespace as characters"),
        Flag("lowercase", "--chrf-lowercase", help="ignore case"),
        Flag("eps_smoothing", "--chrf-eps-smoothing", help="average F over all orders"),
    )

    char_order: int = 6
    word_order: int = 0
    beta: float = _DEFAULT_BETA
    lowercase: bool = False
    whitespace: bool = False
    eps_smoothing: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_integer("char_order", self.char_order, 0, MAX_ORDER)
        check_integer("word_order", self.word_order, 0, MAX_ORDER)
        check_nonnegative("beta", self.beta, MAX_FACTOR)
        check_choice("whitespace", self.whitespace, (False, True))
        check_choice("eps_smoothing", self.eps_smoothing, (False, True))
        if not self.needs:
            raise InputError("char_order and word_order are both 0, which leaves nothing to count")

    @property
    def name(self) -> str:
        return f"chrF{number_label(self.beta)}{'+' * self.word_order}"

    @property
    def columns(self) -> int:
        return 3 * (self.char_order + self.word_order)

    @cached_property
    def needs(self) -> tuple[MatchNeed, ...]:
        characters = Characters(
            lowercase=self.lowercase, whitespace=self.whitespace, **self.preparation
        )
        words = PeeledWords(lowercase=self.lowercase, **self.preparation)
        both = (
            MatchNeed(characters, self.char_order, False),
            MatchNeed(words, self.word_order, False),
        )
        return tuple(need for need in both if need.order)

    def rows(self, matches: Sequence[Matches]) -> Int64s:
        orders = (range(1, need.order + 1) for need in self.needs)
        return best_reference_rows(self, zip(matches, orders, strict=True), need_reference=True)

    def rows_key(self, single_references: bool) -> Hashable:
        # Among several references, the formula chooses one.
        return (type(self), self.needs) if single_references else self

    def formula(self, rows: Array, sentences: bool) -> Floats:
        scores = np.empty(len(rows))
        kernels.fscore.score_chrf(rows, float(self.beta), bool(self.eps_smoothing), scores)
        return scores

    def impossible(self, rows: Array) -> Array:
        return has_excess_matches(rows)

    def fields(self, source: Source) -> Fields:
        return {
            "nrefs": source.references,
            "case": case_label(self.lowercase),
            "eff": "no" if self.eps_smoothing else "yes",
            "nc": self.char_order,
            "nw": self.word_order,
            "space": "yes" if self.whitespace else "no",
            "beta": None if self.beta == _DEFAULT_BETA else number_label(self.beta),
            "normalize": self.normalize,
        }
