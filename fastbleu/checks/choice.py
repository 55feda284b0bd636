"""The settings that the user left alone, as the references decide them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import tee
from typing import Any, ClassVar, Generic, Protocol, Self, TypeVar

import numpy as np

from fastbleu.checks.sample import Check, Segments
from fastbleu.checks.writing import EVERY_WRITING, NO_ROWS, Census, Script, Writing
from fastbleu.errors import Hint, InputError, Option
from fastbleu.parallel import chunks_by_size
from fastbleu.stored import Stored
from fastbleu.text.texts import Text
from fastbleu.text.tokens import Tokens
from fastbleu.tokenizers.units import Unit

# A reference that is long enough is nearly always among these first ones.
_FIRST_ROWS, _OPENING = 16, 200

_SHORT = Writing(is_short=True)


class Checked(Protocol):
    """What the checks read of a `TextMetric`, which describes each of these."""

    checks: ClassVar[tuple[Check, ...]]

    @property
    def name(self) -> str: ...
    @property
    def as_is(self) -> bool: ...
    @property
    def units(self) -> tuple[Unit, ...]: ...
    @property
    def short_below(self) -> int: ...
    @property
    def minds_sentences(self) -> bool: ...
    @property
    def minds_empty_references(self) -> bool: ...
    @property
    def awaited(self) -> Option | None: ...
    def chosen(self, writing: Writing) -> Self: ...
    def fitted(self, corpora: Iterable[Any], workers: int | None) -> Self: ...
    def options_for(self, writing: Writing) -> list[Option]: ...


Settings = TypeVar("Settings", bound=Checked)


@dataclass(frozen=True)
class Evidence(Stored):
    """What some references show. `long` has the metrics for which they are not all short."""

    census: Census = NO_ROWS
    long: frozenset[int] = frozenset()

    def __add__(self, other: "Evidence") -> "Evidence":
        return Evidence(self.census + other.census, self.long | other.long)


@dataclass(frozen=True)
class Choice(Stored, Generic[Settings]):
    """The metrics as they were `given`, as they do the `counting`, and the evidence so far.

    Short references change only a formula, so that part of the choice may follow the counting.
    """

    given: tuple[Settings, ...]
    counting: tuple[Settings, ...]
    evidence: Evidence = Evidence()

    @staticmethod
    def of(given: Sequence[Settings], corpus: Segments) -> "Choice[Settings]":
        """From the first segments of a call, or from all of them."""
        census = census_of(corpus, 0, given)
        counting = tuple(one.chosen(census.writing) for one in given)
        choice = Choice(tuple(given), counting)
        return choice.after(Evidence(census, choice._long_in(corpus.references)))

    @staticmethod
    def stored(given: Settings, chosen: Settings) -> "Choice[Settings]":
        """Goes on from sums that were counted with `chosen`, whose references are gone."""
        for writing in EVERY_WRITING:
            if (
                not writing.is_short
                and (counting := given.chosen(writing)).chosen(_SHORT) == chosen != counting
            ):
                return Choice((given,), (counting,))
        return Choice((given,), (chosen,), evidence=Evidence(long=frozenset([0])))

    @cached_property
    def metrics(self) -> list[Settings]:
        long = self.evidence.long
        return [one if at in long else one.chosen(_SHORT) for at, one in enumerate(self.counting)]

    def fitted(self, corpora: Iterable[Segments], workers: int | None) -> Self:
        """With all of a call's segments shown to each metric that awaits them."""
        copies = iter(tee(corpora, sum(bool(one.awaited) for one in self.counting)))
        fitted = (
            one.fitted(next(copies), workers) if one.awaited else one for one in self.counting
        )
        return replace(self, counting=tuple(fitted))

    def evidence_in(self, corpus: Segments, first: int) -> Evidence:
        """For the segments after `first` earlier ones."""
        return Evidence(census_of(corpus, first, self.given), self._long_in(corpus.references))

    def after(self, evidence: Evidence) -> Self:
        if evidence.census is NO_ROWS and not evidence.long:
            return self
        return type(self)(self.given, self.counting, self.evidence + evidence)

    def without_census(self) -> Self:
        """For a caller that will add the evidence of every chunk, the first ones included."""
        return replace(self, evidence=Evidence(long=self.evidence.long))

    def revised(self) -> Self | None:
        """What all the evidence chooses, if the segments must be counted again for it."""
        writing = self.evidence.census.writing
        if all(self._suits(at, writing) for at in range(len(self.given))):
            return None
        return type(self)(self.given, tuple(one.chosen(writing) for one in self.given))

    def check_tolerable(self, place: str) -> None:
        """Refuse to go on with a choice that later references, at `place`, clearly contradict."""
        census = self.evidence.census
        for at, metric in enumerate(self.given):
            if self._suits(at, census.writing):
                continue
            if not any(self._suits(at, writing) for writing in census.tolerable):
                raise contradiction(
                    f"the settings of {metric.name} were chosen from the first references, "
                    "and these are written in another way",
                    metric,
                    runs_on=census.writing.runs_on,
                ).at(place)

    def _suits(self, at: int, writing: Writing) -> bool:
        wanted, held = self.given[at].chosen(writing), self.counting[at]
        return wanted is held or wanted.units == held.units

    def _long_in(self, references: Text | Tokens) -> frozenset[int]:
        if len(self.evidence.long) == len(self.counting):
            return frozenset()
        unknown = (pair for pair in enumerate(self.counting) if pair[0] not in self.evidence.long)
        return frozenset(at for at, metric in unknown if _has_long(references, metric))


def contradiction(problem: str, metric: Checked, *, runs_on: bool) -> InputError:
    """Two choices for one score. The hint names the settings that suit the references of both."""
    options = metric.options_for(Writing(Script.MIXED, runs_on=runs_on))
    template = f"for mixed text, name {' and '.join(['{}'] * len(options))} from the start"
    return InputError(problem, hint=Hint.naming(template, *options))


def census_of(corpus: Segments, first: int, metrics: Sequence[Checked]) -> Census:
    if isinstance(corpus.references, Tokens):
        return NO_ROWS
    sentences = any(metric.minds_sentences for metric in metrics)
    return Census.of(corpus.references, corpus.groups, first, sentences=sentences)


def _has_long(references: Text | Tokens, metric: Checked) -> bool:
    if not (least := metric.short_below):
        return True
    if isinstance(references, Tokens):
        return bool(references.sizes.max(initial=0) >= least)
    unit = metric.units[0].for_references
    # Words between spaces show it without calling a tokenizer, which may be the user's own.
    longest = int(references.sizes[:_FIRST_ROWS].argmax())
    openings = () if unit.clean else references[longest : longest + 1].openings(_OPENING)
    if any(len(text.split()) >= least for text in openings):
        return True

    def has_long(rows: Text) -> bool:
        return bool(np.diff(unit.cut_text(rows).offsets).max(initial=0) >= least)

    if has_long(references[:_FIRST_ROWS]):
        return True
    rest = references[_FIRST_ROWS:]
    return any(has_long(rest[chunk]) for chunk in chunks_by_size(rest.sizes + 1))
