"""Exact match and token F1, as SQuAD 2.0 defines them (Rajpurkar et al., 2018)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Floats, Int64s
from fastbleu.checks.answers import lost_in_cleaning
from fastbleu.checks.catalogue import TEXT_CHECKS
from fastbleu.checks.writing import Writing
from fastbleu.errors import check_choice
from fastbleu.matching.ngrams import Matches
from fastbleu.matching.pairs import Pairs
from fastbleu.metrics.base import Fields, Result, Source
from fastbleu.metrics.flags import TEXT_FLAGS, Flag
from fastbleu.metrics.means import MeanMetric, best_shares
from fastbleu.metrics.needs import MatchNeed, PairNeed
from fastbleu.tokenizers.answers import AnswerWords, WholeAnswer

_TOKENIZERS = ("auto", "none", "mixed")


@dataclass(frozen=True, kw_only=True)
class SquadMetric(MeanMetric[Result["SquadMetric"]]):
    result_type = Result
    allows_no_reference = True
    checks = (*TEXT_CHECKS, lost_in_cleaning)
    flags = (
        *TEXT_FLAGS,
        Flag("raw", "--em-raw", help="skip SQuAD's cleaning, in exact match and F1"),
        Flag(
            "tokenize",
            "--em-tokenize",
            help="none cuts at spaces, and mixed also at each character of a script without them",
            choices=_TOKENIZERS,
        ),
    )

    raw: bool = False
    tokenize: str = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("raw", self.raw, (False, True))
        check_choice("tokenize", self.tokenize, _TOKENIZERS)
        _ = self.needs  # checks the other settings

    def choices(self, writing: Writing) -> dict[str, Any]:
        if self.tokenize != "auto":
            return {}
        return {"tokenize": "none" if writing.script.has_spaces else "mixed"}

    @property
    def _words(self) -> AnswerWords:
        return AnswerWords(
            raw=self.raw, mixed=self.usual("tokenize") == "mixed", **self.preparation
        )

    def fields(self, source: Source) -> Fields:
        origin = source.origin
        return {
            "nrefs": source.references,
            "norm": "no" if self.raw or origin else "squad",
            "tok": origin.tokenizer if origin else self.usual("tokenize"),
            "normalize": origin.normalize if origin else self.normalize,
        }


class ExactMatch(SquadMetric):
    """Exact match's settings; `fastbleu.exact_match` describes them."""

    command_names: ClassVar = {"em": {}}

    @property
    def name(self) -> str:
        return "EM"

    @cached_property
    def needs(self) -> tuple[PairNeed]:
        return (PairNeed(WholeAnswer(**self.preparation) if self.raw else self._words, np.minimum),)

    def shares(self, answers: Sequence[Pairs]) -> Floats:
        (pairs,) = answers
        ours, theirs = pairs.rows
        equal = np.empty(len(ours))
        kernels.answers.equal_rows(*pairs.hypotheses, ours, *pairs.references, theirs, equal)
        return _best_answers(equal, pairs.references.lengths[theirs], pairs.groups)


class TokenF1(SquadMetric):
    """Token F1's settings; `fastbleu.token_f1` describes them."""

    command_names: ClassVar = {"f1": {}}

    @property
    def name(self) -> str:
        return "F1"

    @cached_property
    def needs(self) -> tuple[MatchNeed]:
        return (MatchNeed(self._words, order=1, merged=False),)

    def shares(self, answers: Sequence[Matches]) -> Floats:
        (words,) = answers
        both = np.repeat(words.hypothesis_lengths, np.diff(words.groups)) + words.reference_lengths
        shares = np.divide(2 * words.counts[:, 0], both, out=np.ones(len(both)), where=both > 0)
        return _best_answers(shares, words.reference_lengths, words.groups)


def _best_answers(shares: Floats, reference_lengths: Int64s, groups: Int64s) -> Floats:
    """An empty reference counts only where all are empty, and so the question has no answer."""
    if not reference_lengths.all():
        answered = np.repeat(np.add.reduceat(reference_lengths, groups[:-1]) > 0, np.diff(groups))
        shares[answered & (reference_lengths == 0)] = 0
    return best_shares(shares, groups)
