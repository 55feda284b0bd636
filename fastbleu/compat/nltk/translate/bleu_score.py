"""NLTK's BLEU functions. References come first, and every sentence is a list of tokens."""

import functools
import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Bytes, Floats, Int64s
from fastbleu.compat.nltk.counting import Precision, Sentence, corpus_rows, listed, segment_row
from fastbleu.compat.nltk.smoothing import Method, SmoothingFunction, method_of
from fastbleu.errors import InputError, check_integer, check_nonnegative, warn
from fastbleu.limits import MAX_ORDER

__all__ = [
    "SmoothingFunction",
    "brevity_penalty",
    "closest_ref_length",
    "corpus_bleu",
    "modified_precision",
    "sentence_bleu",
    "sentence_bleu_scores",
]

Weights = Sequence[float] | Sequence[Sequence[float]]
Smoothing = Callable[..., Sequence[Any]] | None

_EQUAL_WEIGHTS = (0.25, 0.25, 0.25, 0.25)


def sentence_bleu(
    references: Sequence[Sentence],
    hypothesis: Sentence,
    weights: Weights = _EQUAL_WEIGHTS,
    smoothing_function: Smoothing = None,
    auto_reweigh: bool = False,
) -> Any:
    """BLEU of one hypothesis: a float, or a list of floats for several tuples of weights.

    auto_reweigh: with the default weights, use only as many orders as there are tokens.
    """
    formula = _Formula(weights, smoothing_function, auto_reweigh)
    row = segment_row(references, hypothesis, formula.depth)
    return formula.single(row, row, references, hypothesis)


def corpus_bleu(
    list_of_references: Sequence[Sequence[Sentence]],
    hypotheses: Sequence[Sentence],
    weights: Weights = _EQUAL_WEIGHTS,
    smoothing_function: Smoothing = None,
    auto_reweigh: bool = False,
) -> Any:
    """BLEU of the summed counts; `list_of_references[i]` belongs to `hypotheses[i]`."""
    formula = _Formula(weights, smoothing_function, auto_reweigh)
    list_of_references, hypotheses = listed(list_of_references, hypotheses)
    rows = corpus_rows(list_of_references, hypotheses, formula.depth)
    if len(rows) > 1 and formula.method and formula.method.number >= 5:
        warn(
            f"method{formula.method.number} reads the last segment alone, as in NLTK, so a corpus "
            "score depends on the order of the segments and may pass 1: use it for sentences only"
        )
    sums = rows.sum(axis=0, keepdims=True)
    return formula.single(sums, rows[-1:], list_of_references[-1], hypotheses[-1])


def sentence_bleu_scores(
    list_of_references: Sequence[Sequence[Sentence]],
    hypotheses: Sequence[Sentence],
    weights: Weights = _EQUAL_WEIGHTS,
    smoothing_function: Smoothing = None,
    auto_reweigh: bool = False,
) -> Floats:
    """`sentence_bleu` of every segment in one call: `[N]`, or `[N, W]` for W tuples of weights."""
    formula = _Formula(weights, smoothing_function, auto_reweigh)
    list_of_references, hypotheses = listed(list_of_references, hypotheses)
    rows = corpus_rows(list_of_references, hypotheses, formula.depth)
    scores = formula.scores(rows, rows, list_of_references, hypotheses)
    return scores[:, 0] if scores.shape[1] == 1 else scores


def modified_precision(references: Sequence[Sentence], hypothesis: Sentence, n: int) -> Fraction:
    """Clipped matches over the hypothesis's n-grams (at least 1), as an unreduced fraction."""
    n = check_integer("n", n, 1, MAX_ORDER)
    row = segment_row(references, hypothesis, n)[0].tolist()
    return Precision(row[1 + n], row[-1])


def closest_ref_length(references: Iterable[Sentence], hyp_len: int) -> int:
    """The reference length nearest to `hyp_len`; the shorter wins a tie."""
    return min(sorted(map(len, references)), key=lambda length: abs(length - hyp_len))


def brevity_penalty(closest_ref_len: int, hyp_len: int) -> float:
    """1 for a longer hypothesis, and 0 for an empty one even against an empty reference."""
    return math.exp(min(1 - closest_ref_len / hyp_len, 0)) if hyp_len else 0


class _Formula:
    """One call's weights and smoothing, checked."""

    def __init__(self, weights: Weights, smoothing: Smoothing, auto_reweigh: bool) -> None:
        try:
            sets: Any = weights if hasattr(weights[0], "__len__") else (weights,)
            # NLTK reweighs the default tuple, but not a list of the same numbers.
            reweighed = tuple(
                bool(auto_reweigh) and isinstance(one, tuple) and one == _EQUAL_WEIGHTS
                for one in sets
            )
            self.weights, self.reweighed = _weight_table(tuple(map(tuple, sets)), reweighed)
        except (TypeError, LookupError) as error:
            raise InputError(
                f"weights must be a tuple of numbers, or a list of such tuples, not {weights!r}"
            ) from error
        self.orders = self.weights.shape[1]
        self.smoothing = smoothing
        self.method: Method | None = method_of(smoothing)
        self.depth = self.method.depth(self.orders) if self.method else self.orders

    def single(self, row: Int64s, last: Int64s, references: Any, hypothesis: Any) -> Any:
        scores = self.scores(row, last, [references], [hypothesis])[0].tolist()
        return scores[0] if len(scores) == 1 else scores

    def scores(self, rows: Int64s, lasts: Int64s, references: Any, hypotheses: Any) -> Floats:
        """`[rows, tuples of weights]`. Row i ends in the segment `lasts[i]`, `hypotheses[i]`."""
        precisions = np.empty((len(rows), self.orders))
        kernels.nltk.fill_precisions(rows, precisions)
        if self.method:
            self.method.apply(rows, lasts, precisions)
        else:
            for index in np.flatnonzero(rows[:, 2]).tolist():
                given = self._call(rows[index].tolist(), references[index], hypotheses[index])
                # NLTK skips an order that is left out, as it does one with a precision of 0.
                precisions[index] = [*map(float, given), *[0] * self.orders][: self.orders]
        scores = np.empty((len(rows), len(self.weights)))
        kernels.nltk.score_rows(rows, precisions, self.weights, self.reweighed, scores)
        return scores

    def _call(self, row: list[int], references: Any, hypothesis: Any) -> Sequence[Any]:
        assert self.smoothing
        p_n = list(map(Precision, row[2 : 2 + self.orders], row[2 + self.orders :]))
        return self.smoothing(p_n, references=references, hypothesis=hypothesis, hyp_len=row[0])


@functools.lru_cache(maxsize=64)
def _weight_table(
    sets: tuple[tuple[float, ...], ...], reweighed: tuple[bool, ...]
) -> tuple[Floats, Bytes]:
    """Weights in rows that are padded with zeros, and which rows `auto_reweigh` applies to."""
    orders = max(map(len, sets))
    check_integer("the number of weights", orders, 1, MAX_ORDER)
    table = np.zeros((len(sets), orders))
    for row, weights in zip(table, sets, strict=True):
        for weight in weights:
            check_nonnegative("each weight", weight)
        row[: len(weights)] = weights
    return table, np.array(reweighed, np.uint8)
