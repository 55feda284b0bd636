"""NLTK's `SmoothingFunction` (Chen and Cherry, 2014). The arithmetic is in `kernels.nltk`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Floats, Int64s
from fastbleu.compat.nltk.counting import Sentence, segment_row
from fastbleu.errors import InputError, check_nonnegative, counted, warn

# Methods 5 and 7 average the highest order with this one, whatever the weights are.
_ORDER_ABOVE = 5


class NoTrigramError(InputError, AssertionError):
    """Scripts that use method 6 catch the AssertionError that NLTK raises here."""


class Method(NamedTuple):
    number: int = 0
    epsilon: float = 0.1
    alpha: float = 5.0
    k: float = 5.0

    def depth(self, orders: int) -> int:
        """How many orders must be counted in order to smooth `orders` of them."""
        return max(orders, _ORDER_ABOVE) if self.number in (5, 7) else orders

    def apply(self, rows: Int64s, lasts: Int64s, precisions: Floats) -> None:
        """Smooth each row's precisions in place. `lasts` has the row of its last segment."""
        if self.number == 6:
            _check_trigrams(rows, precisions.shape[1])
        unmatched = kernels.nltk.smooth_rows(rows, lasts, *self, precisions)
        if unmatched and self.number == 0:
            warn(
                "an n-gram order has no match, so BLEU is all but 0 however many shorter n-grams "
                "match: use fewer weights or a SmoothingFunction"
            )


def _check_trigrams(rows: Int64s, orders: int) -> None:
    if orders < 3:
        raise InputError(f"method6 needs 3 or more weights, not {orders}")
    lacking = np.flatnonzero((rows[:, 2] > 0) & (rows[:, 4] == 0))
    if len(lacking):
        where = f" in {counted(len(lacking), 'segment')}, first at index {lacking[0]}"
        raise NoTrigramError(
            f"method6 needs a matching trigram, but there is none{where if len(rows) > 1 else ''}"
        )


class SmoothingFunction:
    """Pass one of its methods as `smoothing_function`. Each maps precisions to smoothed ones."""

    def __init__(self, epsilon: float = 0.1, alpha: float = 5, k: float = 5) -> None:
        for name, value in {"epsilon": epsilon, "alpha": alpha, "k": k}.items():
            check_nonnegative(name, value)
        if not k:
            raise InputError("k must be above 0, since methods 4 and 7 divide by it")
        self.epsilon = epsilon
        self.alpha = alpha
        self.k = k

    def method0(self, p_n: Sequence[Any], *args: Any, **kwargs: Any) -> list[Any]:
        """No smoothing: an order with no match gets the smallest normal float, with a warning."""
        return self._smooth(0, p_n)

    def method1(self, p_n: Sequence[Any], *args: Any, **kwargs: Any) -> list[Any]:
        """An order with no match gets `epsilon` matches."""
        return self._smooth(1, p_n)

    def method2(self, p_n: Sequence[Any], *args: Any, **kwargs: Any) -> list[Any]:
        """From bigrams on, add 1 to the matches and to the total."""
        return self._smooth(2, p_n)

    def method3(self, p_n: Sequence[Any], *args: Any, **kwargs: Any) -> list[Any]:
        """Orders with no match get 1/2, 1/4, 1/8... matches: sacrebleu's "exp"."""
        return self._smooth(3, p_n)

    def method4(
        self,
        p_n: Sequence[Any],
        references: Sequence[Sentence],
        hypothesis: Sentence,
        hyp_len: int | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> list[Any]:
        """As method 3, times the log of the hypothesis length over `k`."""
        return self._smooth(4, p_n, references, hypothesis, hyp_len)

    def method5(
        self,
        p_n: Sequence[Any],
        references: Sequence[Sentence],
        hypothesis: Sentence,
        hyp_len: int | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> list[Any]:
        """Average each precision with its two neighbours. A score may pass 1."""
        return self._smooth(5, p_n, references, hypothesis, hyp_len)

    def method6(
        self,
        p_n: Sequence[Any],
        references: Sequence[Sentence],
        hypothesis: Sentence,
        hyp_len: int | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> list[Any]:
        """From trigrams on, mix in a prior of weight `alpha` from the two orders below."""
        return self._smooth(6, p_n, references, hypothesis, hyp_len)

    def method7(
        self,
        p_n: Sequence[Any],
        references: Sequence[Sentence],
        hypothesis: Sentence,
        hyp_len: int | None = None,
        *args: Any,
        **kwargs: Any,
    ) -> list[Any]:
        """Method 4, then method 5."""
        return self._smooth(7, p_n, references, hypothesis, hyp_len)

    def _method(self, number: int) -> Method:
        return Method(number, float(self.epsilon), float(self.alpha), float(self.k))

    def _smooth(
        self,
        number: int,
        p_n: Sequence[Any],
        references: Sequence[Sentence] = (),
        hypothesis: Sentence = (),
        hyp_len: int | None = None,
    ) -> list[Any]:
        """A method called by the user's own smoothing function, rather than passed to us."""
        if number != 5 and not all(hasattr(p, "numerator") for p in p_n):
            raise InputError(f"method{number} needs precisions as fractions, not floats")
        # Method 5 reads no counts, so it can follow a method that returned floats.
        matches = [getattr(p, "numerator", 1) for p in p_n]
        totals = [getattr(p, "denominator", 1) for p in p_n]
        row = np.array([[hyp_len or len(hypothesis), 0, *matches, *totals]], np.int64)
        last = segment_row(references, hypothesis, _ORDER_ABOVE) if number >= 5 else row
        precisions = np.array([[float(p) for p in p_n]])
        self._method(number).apply(row, last, precisions)
        # What is unchanged stays a fraction, for a method that follows.
        pairs = zip(p_n, precisions[0].tolist(), strict=True)
        return [old if float(old) == new else new for old, new in pairs]


_NUMBERS = {getattr(SmoothingFunction, f"method{number}"): number for number in range(8)}
_UNSMOOTHED = Method()


def method_of(function: Any) -> Method | None:
    """The compiled method that a `smoothing_function` stands for, or None if it is the user's."""
    if not function:
        return _UNSMOOTHED
    if type(getattr(function, "__self__", None)) is SmoothingFunction:
        return function.__self__._method(_NUMBERS[function.__func__])  # type: ignore[no-any-return]
    if not callable(function):
        raise InputError(
            f"smoothing_function must be a method such as SmoothingFunction().method1, "
            f"not {function!r}"
        )
    return None
