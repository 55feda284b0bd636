"""BLEU (Papineni et al., 2002), with the smoothing of Chen and Cherry (2014) as in sacrebleu.

A row is: hypothesis length, reference length, matches for each order, totals for each order.
"""

import argparse
import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any, ClassVar, Self

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Array, Floats, Int64s
from fastbleu.checks.findings import Caveat, Finding
from fastbleu.checks.writing import Writing
from fastbleu.errors import (
    Hint,
    InputError,
    Option,
    check_choice,
    check_integer,
    check_nonnegative,
    warn,
)
from fastbleu.limits import MAX_FACTOR, MAX_ORDER
from fastbleu.matching.ngrams import Matches
from fastbleu.metrics.base import Fields, Result, Source, Template, number_label
from fastbleu.metrics.flags import TEXT_FLAGS, WORD_FLAGS, Flag
from fastbleu.metrics.needs import MatchNeed
from fastbleu.metrics.words import WordMetric, case_label
from fastbleu.tokenizers.treebank import PTB
from fastbleu.tokenizers.units import UnstrippedWords, Words

# Each method with its default value. The kernel knows a method by its position here.
SMOOTHING = {"none": None, "floor": 0.1, "add-k": 1.0, "exp": None}

VARIANTS = ("sacrebleu", "evaluate", "coco")

_DEFAULT_ORDER = 4

# People type thirds as 0.33.
_WEIGHT_ROUNDING = 0.05

# The formula remembers this many logarithms, if it has as many rows to score.
_KNOWN_LOGS = 1 << 13


@cache
def _template(orders: int) -> str:
    return f"{'/'.join(['%.1f'] * orders)} (BP = %.3f ratio = %.3f hyp_len = %d ref_len = %d)"


def describe(precisions: list[float], penalty: float, length: int, reference_length: int) -> str:
    """What sacrebleu prints after a score."""
    ratio = length / reference_length if reference_length else 0
    return _template(len(precisions)) % (*precisions, penalty, ratio, length, reference_length)


def _numbers(text: str) -> list[float]:
    try:
        return [float(number) for number in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not numbers with commas between them, such as 0.5,0.5"
        ) from None


_FLAGS = (
    Flag(
        "smooth",
        "-s",
        "--smooth-method",
        help="what stands in for an order with no match",
        choices=list(SMOOTHING),
    ),
    Flag(
        "smooth_value",
        "-sv",
        "--smooth-value",
        help="for floor (default: 0.1) and add-k (default: 1)",
        type=float,
        metavar="X",
    ),
    Flag("max_order", "--max-order", help="the longest n-gram"),
    Flag(
        "weights",
        "--weights",
        help="one for each order, in place of equal ones; their number sets the order",
        type=_numbers,
        metavar="W1,W2,...",
    ),
    Flag(
        "effective_order",
        "--effective-order",
        help="leave out orders with no n-gram (default: for sentence scores, "
        "and where all references are shorter than the order)",
        action=argparse.BooleanOptionalAction,
    ),
    Flag(
        "ref_length",
        "--ref-length",
        help="which of several references sets the brevity penalty",
        choices=["closest", "shortest"],
    ),
    Flag("variant", "--variant", help="whose formula to use", choices=VARIANTS),
)


class BLEUResult(Result["BLEU"]):
    @property
    def hypothesis_length(self) -> int:
        return int(self.sums[0])

    @property
    def reference_length(self) -> int:
        return int(self.sums[1])

    @property
    def matches(self) -> list[int]:
        """Clipped matches for each order. Smoothing never alters them."""
        return self.sums[2 : 2 + self.metric.max_order].tolist()  # type: ignore[no-any-return]

    @property
    def totals(self) -> list[int]:
        """Hypothesis n-grams for each order."""
        return self.sums[2 + self.metric.max_order :].tolist()  # type: ignore[no-any-return]

    @property
    def precisions(self) -> list[float]:
        """Smoothed precisions for each order, from 0 to 100."""
        return self._parts[:-1]

    @property
    def brevity_penalty(self) -> float:
        return self._parts[-1]

    @property
    def cumulative_scores(self) -> list[float]:
        """BLEU-1 to BLEU-n of the corpus, each with equal weights, from the one count."""
        return [self.at_order(order).score for order in range(1, self.metric.max_order + 1)]

    def at_order(self, order: int) -> "BLEUResult":
        """The result at a lower `max_order`, with equal weights, without counting again."""
        deepest = self.metric.max_order
        order = check_integer("order", order, 1, deepest)
        kept = [*range(2 + order), *range(2 + deepest, 2 + deepest + order)]
        rows = None if self._rows is None else self._rows.take(kept, axis=1)
        metric = replace(self.metric, max_order=order, weights=None)
        result = metric.result(self.sums[kept], self.segments, self.source, rows, self._workers)
        return replace(result, _groups=self._groups and self._groups.with_columns(kept))

    @cached_property
    def _parts(self) -> list[float]:
        return self.metric.evaluate(self.sums[None], False)[1][0].tolist()  # type: ignore[no-any-return]


@dataclass(frozen=True, kw_only=True)
class BLEU(WordMetric[BLEUResult]):
    """BLEU's settings; `fastbleu.bleu` describes them."""

    result_type = BLEUResult
    command_names: ClassVar = {"bleu": {}}
    flags = (*WORD_FLAGS, *TEXT_FLAGS, *_FLAGS)

    max_order: int = _DEFAULT_ORDER
    weights: Sequence[float] | None = None
    smooth: str = "exp"
    smooth_value: float | None = None
    effective_order: bool | None = None
    ref_length: str = "closest"
    variant: str = "sacrebleu"

    @classmethod
    def from_flags(cls, values: Mapping[str, Any], *, in_grid: bool = False) -> Self:
        if values["smooth_value"] is not None and SMOOTHING[smooth := values["smooth"]] is None:
            if not in_grid:  # sacrebleu ignores it too, so scripts that pass it must keep running
                warn(f"-sv applies to floor and add-k, so it is ignored under -s {smooth}")
            values = {**values, "smooth_value": None}
        return super().from_flags(values)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.weights is not None:
            self._adopt_weights(self.weights)
        check_integer("max_order", self.max_order, 1, MAX_ORDER)
        check_choice("smooth", self.smooth, SMOOTHING)
        check_choice("effective_order", self.effective_order, (None, False, True))
        check_choice("ref_length", self.ref_length, ("closest", "shortest"))
        check_choice("variant", self.variant, VARIANTS)
        if self.variant != "sacrebleu":
            self._adopt_variant()
        if self.smooth_value is not None:
            check_nonnegative("smooth_value", self.smooth_value, MAX_FACTOR)
            if SMOOTHING[self.smooth] is None:
                raise InputError(
                    f"smooth_value applies to 'floor' and 'add-k', but smooth is {self.smooth!r}"
                )

    def _adopt_weights(self, given: Any) -> None:
        ordered = isinstance(given, Iterable) and not isinstance(given, Mapping | Set)
        weights = tuple(given) if ordered and getattr(given, "ndim", 1) > 0 else ()
        for weight in weights:
            check_nonnegative("each weight", weight, MAX_FACTOR)
        if not any(weights):
            raise InputError(f"weights must be a number for each order, not all 0: got {given!r}")
        if self.max_order not in (_DEFAULT_ORDER, len(weights)):
            raise InputError(f"max_order is {self.max_order}, but there are {len(weights)} weights")
        if not math.isclose(sum(weights), 1, abs_tol=_WEIGHT_ROUNDING):
            warn(f"the weights add up to {sum(weights):g}, not 1, and are used as they are")
        object.__setattr__(self, "weights", tuple(map(float, weights)))
        object.__setattr__(self, "max_order", len(weights))

    def _adopt_variant(self) -> None:
        """Put the variant's own rules in place of our defaults, and refuse what it lacks."""
        smoothings = ("exp", "none", "add-k") if self.variant == "evaluate" else ("exp", "none")
        lacking = {
            "weights": self.weights is not None,
            "effective order": self.effective_order,
            f"{self.smooth!r} smoothing": self.smooth not in smoothings,
        }
        for option, asked in lacking.items():
            if asked:
                raise InputError(f"the variant {self.variant!r} has no {option}")
        object.__setattr__(self, "effective_order", False)
        if self.smooth == "exp":
            object.__setattr__(self, "smooth", "none")
        if self.variant == "evaluate":
            object.__setattr__(self, "ref_length", "shortest")

    @cached_property
    def unit(self) -> Words:
        tokenize = self.usual("tokenize")
        kind = UnstrippedWords if (self.variant, tokenize) == ("evaluate", "13a") else Words
        return kind(tokenize=tokenize, lowercase=self.lowercase, **self.preparation)

    def choices(self, writing: Writing) -> dict[str, Any]:
        is_short = writing.is_short and self.effective_order is None
        return super().choices(writing) | ({"effective_order": True} if is_short else {})

    @property
    def usual_tokenizer(self) -> str:
        return PTB if self.variant == "coco" else "13a"

    @property
    def short_below(self) -> int:
        return self.max_order if self.effective_order is None else 0

    @property
    def name(self) -> str:
        return "BLEU"

    @property
    def columns(self) -> int:
        return 2 + 2 * self.max_order

    @cached_property
    def needs(self) -> tuple[MatchNeed, ...]:
        return (MatchNeed(self.unit, self.max_order, merged=True),)

    def rows(self, matches: Sequence[Matches]) -> Int64s:
        (words,) = matches
        rows = np.empty((len(words.counts), self.columns), np.int64)
        kernels.bleu.fill_rows(*words, self.ref_length == "shortest", rows)
        return rows

    def rows_key(self, single_references: bool) -> Hashable:
        return type(self), self.needs, self.ref_length

    def for_sentences(self) -> Self:
        return replace(self, effective_order=True) if self.effective_order is None else self

    def details(self, rows: Array, sentences: bool) -> Template:
        parts = self.evaluate(rows, sentences, len(rows))[1]
        ours, theirs = rows[:, 0], rows[:, 1]
        ratios = np.divide(ours, theirs, out=np.zeros(len(rows)), where=theirs > 0)
        return _template(self.max_order), [*parts.T, ratios, ours, theirs]

    def formula(self, rows: Array, sentences: bool) -> Floats:
        return self.evaluate(rows, sentences)[0]

    def evaluate(self, rows: Array, sentences: bool, parts_kept: int = 1) -> tuple[Floats, Floats]:
        """Each row's score, and a table of precisions followed by the brevity penalty.

        `parts_kept` is 1 for the last row's alone, or `len(rows)` for every row's.
        """
        effective = sentences if self.effective_order is None else bool(self.effective_order)
        scores, parts = np.empty(len(rows)), np.empty((parts_kept, self.max_order + 1))
        logs = np.zeros((_KNOWN_LOGS if len(rows) >= _KNOWN_LOGS else 1, 2))
        if self.variant == "sacrebleu":
            kernels.bleu.score_rows(rows, *self._formula_settings, effective, parts, scores, logs)
        elif self.variant == "evaluate":
            kernels.bleu.score_rows_as_evaluate(rows, self._value or 0.0, parts, scores, logs)
        else:
            kernels.bleu.score_rows_as_coco(rows, parts, scores)
        return scores, parts

    def evaluate_fractions(self, row: Floats) -> tuple[Floats, Floats]:
        """`evaluate` by sacrebleu's formula, for one corpus whose counts need not be whole."""
        parts = np.empty((1, self.max_order + 1))
        settings = *self._formula_settings, bool(self.effective_order)
        score = kernels.bleu.score_fractional_row(row, *settings, parts[0], np.zeros((1, 2)))
        return np.array([score]), parts

    def impossible(self, rows: Array) -> Array:
        matches, totals = np.hsplit(rows[:, 2:], 2)
        return np.asarray((matches > totals).any(axis=1))

    def caveats(self, sums: Array) -> Iterator[Finding]:
        if (
            self.effective_order is None
            and sums[2]
            and not sums[-1]
            and not self.formula(sums[None], False)[0]
        ):
            yield Caveat(
                f"no hypothesis has {self.max_order} tokens, so corpus BLEU is 0",
                hint=Hint.naming(
                    "effective order ({}, as sentence scores have it) uses the orders that exist",
                    Option("effective_order", True),
                ),
            )

    def fields(self, source: Source) -> Fields:
        origin = self.origin(source)
        weights = self._unequal_weights
        return {
            "nrefs": source.references,
            "case": case_label(origin.lowercase),
            "eff": "yes" if self.effective_order else "no",
            "tok": origin.tokenizer,
            "smooth": self._smoothing_label,
            "order": None if self.max_order == _DEFAULT_ORDER else self.max_order,
            "weights": ",".join(map(number_label, weights)) or None,
            "ref-length": None if self.ref_length == "closest" else self.ref_length,
            "normalize": origin.normalize,
            "variant": None if self.variant == "sacrebleu" else self.variant,
        }

    @property
    def _value(self) -> float | None:
        return SMOOTHING[self.smooth] if self.smooth_value is None else float(self.smooth_value)

    @property
    def _smoothing_label(self) -> str:
        if (value := self._value) is None:
            return self.smooth
        label = f"{value:.2f}"  # sacrebleu's form, unless it would hide a difference
        return f"{self.smooth}[{label if float(label) == value else number_label(value)}]"

    @property
    def _unequal_weights(self) -> Sequence[float]:
        weights = self.weights or ()
        return () if set(weights) == {1 / self.max_order} else weights

    @cached_property
    def _formula_settings(self) -> tuple[Floats, int, float]:
        weights = np.array(self._unequal_weights, np.float64)
        return weights, list(SMOOTHING).index(self.smooth), self._value or 0.0


class NumberedBLEU(BLEU):
    """Named by its order, for a table that has several."""

    @property
    def name(self) -> str:
        return f"BLEU-{self.max_order}"
