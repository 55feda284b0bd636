"""A score built up batch by batch, equal to one call on everything."""

import inspect
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any, Generic, Self, TypeVar

from fastbleu.arrays import Array
from fastbleu.checks.review import Review
from fastbleu.engine.counting import check_metric, count
from fastbleu.engine.state import from_state, to_state
from fastbleu.engine.tally import Tally
from fastbleu.errors import InputError, check_choice
from fastbleu.inputs.align import align
from fastbleu.metrics.base import Metric, Outcome, TextMetric
from fastbleu.parallel import worker_count
from fastbleu.stored import Stored

Batch = TypeVar("Batch")


@dataclass(eq=False)
class Accumulator(Stored, Generic[Outcome]):
    """Keeps one metric's column sums, and each segment's row too if `keep_sentences`.

    A call that raises leaves it as it was. Give each thread its own, and merge them.
    """

    metric: Metric[Outcome]
    _: KW_ONLY
    keep_sentences: bool = False
    workers: int | None = None
    _tally: Tally = field(init=False, repr=False)

    def __post_init__(self) -> None:
        check_metric(self.metric)
        check_choice("keep_sentences", self.keep_sentences, (False, True))
        worker_count(self.workers)
        self.reset()

    @property
    def segments(self) -> int:
        """How many segments have been added."""
        return self._tally.segments

    def reset(self) -> None:
        """Forget every segment."""
        self._tally = Tally.empty(self.metric)

    def update(self, *args: Any, **kwargs: Any) -> Self:
        """Add a batch: hypotheses and references, or the arguments of `fastbleu.perplexity`."""
        if isinstance(self.metric, TextMetric):
            corpus = self._review.admit(self._called(align, args, kwargs))
            metrics = self._review.metrics
            (batch,) = count(corpus, metrics, keep=self.keep_sentences, workers=self.workers)
        else:
            keywords = {"workers": self.workers} | kwargs
            rows, findings = self._called(self.metric.examine, args, keywords)
            self._review.report(findings)
            batch = Tally.of(rows, None, keep=self.keep_sentences)
        self._tally.add(batch)
        return self

    def merge(self, other: "Accumulator[Outcome]") -> Self:
        """Add the segments of another accumulator with the same settings, after these."""
        if not isinstance(other, Accumulator):
            raise InputError(f"merge takes another Accumulator, not {type(other).__name__}")
        if other.metric != self.metric:
            raise InputError(f"the settings differ: {self.metric} cannot take {other.metric}")
        if self.keep_sentences and other.segments and not other.keep_sentences:
            raise InputError("the other accumulator kept only sums: give it keep_sentences=True")
        self._tally.add(other._tally)
        if not self.keep_sentences:
            self._tally.blocks = []
        return self

    def result(self) -> Outcome:
        """The result so far. More batches may follow."""
        result = self._tally.result(self.metric, self.workers)
        self._review.report(self.metric.caveats(result.sums))
        return result

    def state(self) -> Array:
        """The sums as one array. States add up, so a training loop can all-reduce them."""
        return to_state(self._tally, self.metric)

    @classmethod
    def from_state(cls, metric: Metric[Outcome], state: Any) -> Self:
        """An accumulator that holds a `state()`, or a sum of states, from the same settings."""
        accumulator = cls(metric)
        accumulator._tally = from_state(state, metric)
        return accumulator

    def _called(self, function: Callable[..., Batch], args: Any, kwargs: Any) -> Batch:
        """Arguments that do not fit are blamed on `update`, which is what the caller called."""
        try:
            return function(*args, **kwargs)
        except TypeError:
            signature = inspect.signature(function)
            try:
                signature.bind(*args, **kwargs)
            except TypeError as misfit:
                takes = ", ".join(signature.parameters)
                raise TypeError(
                    f"update() for {self.metric.name} takes {takes}: {misfit}"
                ) from None
            raise

    @cached_property
    def _review(self) -> Review[TextMetric[Any]]:
        return Review([self.metric] if isinstance(self.metric, TextMetric) else [])
