"""A score built up batch by batch, equal to one call on everything."""

import inspect
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Generic, Self, TypeVar, cast

from fastbleu.arrays import Array
from fastbleu.checks.choice import Choice, contradiction
from fastbleu.checks.review import Review
from fastbleu.checks.writing import EVERY_WRITING
from fastbleu.engine.counting import check_metric, count
from fastbleu.engine.state import from_state, to_state
from fastbleu.engine.tally import Tally
from fastbleu.errors import InputError, check_choice
from fastbleu.inputs.align import align
from fastbleu.inputs.corpus import Corpus
from fastbleu.metrics.base import Metric, Outcome, Source
from fastbleu.metrics.text import TextMetric
from fastbleu.parallel import worker_count
from fastbleu.stored import Format, Stored

Batch = TypeVar("Batch")


def _with_choice(fields: dict[str, Any]) -> dict[str, Any]:
    """Before settings were chosen, the segments were counted with the metric as it stood."""
    metric, is_empty = fields["metric"], not fields["_tally"].segments
    is_open = is_empty or not isinstance(metric, TextMetric)
    return fields | {"_choice": None if is_open else Choice.stored(metric, metric)}


@dataclass(eq=False)
class Accumulator(Stored, Generic[Outcome]):
    """Keeps one metric's column sums, and each segment's row too if `keep_sentences`.

    A call that raises leaves it as it was. Give each thread its own, and merge them.
    """

    pickle_format = Format(_with_choice)

    metric: Metric[Outcome]
    _: KW_ONLY
    keep_sentences: bool = False
    workers: int | None = None
    _tally: Tally = field(init=False, repr=False)
    _choice: Choice[Any] | None = field(init=False, repr=False)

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
        self._tally, self._choice = Tally.empty(self.metric), None
        vars(self).pop("_review", None)

    def update(self, *args: Any, **kwargs: Any) -> Self:
        """Add a batch: hypotheses and references, or the arguments of `fastbleu.perplexity`."""
        review = self._review.copy()
        review.choice, is_all = self._choice, False
        if isinstance(self.metric, TextMetric):
            corpus = self._called(self._aligned, args, kwargs)
            corpus, is_all = review.admit_batch(corpus, self.segments)
            metrics = review.metrics
            (batch,) = count(corpus, metrics, keep=self.keep_sentences, workers=self.workers)
        else:
            keywords = {"workers": self.workers} | kwargs
            rows, findings = self._called(self.metric.examine, args, keywords)
            review.report(findings)
            batch = Tally.of(rows, None, keep=self.keep_sentences)
        if is_all:
            self._tally = Tally.empty(self.metric)
        self._tally.add(batch)
        self._review, self._choice = review, review.choice
        return self

    def merge(self, other: "Accumulator[Outcome]") -> Self:
        """Add the segments of another accumulator with the same settings, after these."""
        if not isinstance(other, Accumulator):
            raise InputError(f"merge takes another Accumulator, not {type(other).__name__}")
        choice = self._choice_with(other)
        if self.keep_sentences and other.segments and not other.keep_sentences:
            raise InputError("the other accumulator kept only sums: give it keep_sentences=True")
        self._tally.add(other._tally)
        self._choice = choice
        self._review.empties = self._review.empties.plus(other._review.empties)
        if not self.keep_sentences:
            self._tally.blocks = []
        return self

    def result(self) -> Outcome:
        """The result so far. More batches may follow."""
        result = self._tally.result(self._chosen, self.workers)
        self._review.report([*result.metric.caveats(result.sums), *self._review.empties.caveats()])
        return result

    def state(self) -> Array:
        """The sums as one array. States add up, so a training loop can all-reduce them."""
        return to_state(self._tally, self._chosen)

    @classmethod
    def from_state(cls, metric: Metric[Outcome], state: Any) -> Self:
        """An accumulator that holds a `state()`, or a sum of states, from the same settings."""
        accumulator = cls(metric)
        accumulator._tally, chosen = from_state(state, metric)
        if accumulator.segments and isinstance(metric, TextMetric):
            accumulator._choice = Choice.stored(metric, cast(Any, chosen))
        return accumulator

    @property
    def _chosen(self) -> Metric[Outcome]:
        """The metric, with the settings that the references chose."""
        return cast(Metric[Outcome], self._choice.metrics[0] if self._choice else self.metric)

    def _choice_with(self, other: "Accumulator[Outcome]") -> Choice[Any] | None:
        """A setting that one of the two names may be what the other chose."""
        ours, theirs = self._choice, other._choice
        if ours and theirs:
            if _are_alike(ours.counting[0], theirs.counting[0]) or _are_alike(
                self._chosen, other._chosen
            ):
                return ours.after(theirs.evidence)
            if isinstance(metric := self.metric, TextMetric) and metric == other.metric:
                problem = f"the two accumulators chose different settings for {metric.name}"
                raise contradiction(problem, metric, runs_on=metric.minds_sentences)
        elif any(
            _are_alike(self.metric.chosen(one), other._chosen.chosen(one)) for one in EVERY_WRITING
        ):
            return ours or (theirs and replace(theirs, given=(self.metric,)))
        raise InputError(f"the settings differ: {self._chosen} cannot take {other._chosen}")

    def _aligned(self, hypotheses: Any, references: Any) -> Corpus:
        return align(hypotheses, references, [self.metric])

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


def _are_alike(first: Any, second: Any) -> bool:
    """Text metrics may spell one setting in two ways, such as None and False."""
    if first == second or not isinstance(first, TextMetric) or type(first) is not type(second):
        return bool(first == second)
    return (first.units, first.name, first.signed(Source())) == (
        second.units,
        second.name,
        second.signed(Source()),
    )
