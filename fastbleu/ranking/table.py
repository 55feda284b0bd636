"""The frozen table of results, from which every view of several systems is drawn."""

import math
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from fastbleu.metrics.base import Metric
from fastbleu.ranking.naming import group_names
from fastbleu.ranking.plan import Plan, Results
from fastbleu.ranking.ranks import RankRange
from fastbleu.ranking.resampling import Interval
from fastbleu.readers.io.locations import natural_key
from fastbleu.stored import Stored, by_kind


@by_kind
class Lengths(NamedTuple):
    ratio: float
    empty_outputs: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Table(Stored):
    """Each list has an item for each measure, in the order of `labels`. The first one ranks.

    A mapping is empty if the plan did not ask for it. `p_values` are corrected already, and a
    pair with the baseline names it first. `groups` has a table of the segments with each label.
    """

    labels: list[str]
    plan: Plan
    results: Mapping[str, Results]
    intervals: Mapping[str, list[Interval]] = field(default_factory=dict)
    p_values: Mapping[tuple[str, str], list[float]] = field(default_factory=dict)
    rank_ranges: Mapping[str, RankRange] = field(default_factory=dict)
    lengths: Mapping[str, Lengths] = field(default_factory=dict)
    groups: Mapping[Hashable, "Table"] = field(default_factory=dict)
    failures: Mapping[str, str] = field(default_factory=dict)
    excluded: Mapping[str, int] = field(default_factory=dict)  # groups left out, with their sizes
    hidden: Mapping[str, Results] = field(default_factory=dict)  # ranked and tested, but not shown

    @cached_property
    def all_results(self) -> dict[str, Results]:
        return {**self.results, **self.hidden}

    @cached_property
    def all_ranks(self) -> dict[str, int]:
        return ranks_of(self.all_results)

    @cached_property
    def ranks(self) -> dict[str, int]:
        """Of the systems that are shown, best first."""
        return {name: rank for name, rank in self.all_ranks.items() if name in self.results}

    @property
    def best(self) -> str:
        return next(iter(self.all_ranks))

    @property
    def baseline(self) -> str | None:
        return self.plan.baseline

    @property
    def shows_intervals(self) -> bool:
        """Intervals that were drawn only for a plot stay out of the table."""
        return self.plan.confidence and bool(self.intervals)

    @property
    def segments(self) -> int:
        return self.all_results[self.best][0].segments

    @property
    def metrics(self) -> list[Metric[Any]]:
        return [result.metric for result in self.all_results[self.best]]

    @property
    def signatures(self) -> dict[str, str]:
        signatures = map(self.plan.signature, self.all_results[self.best])
        return dict(zip(self.labels, signatures, strict=True))

    @cached_property
    def named_groups(self) -> dict[str, "Table"]:
        """The groups under the distinct titles that views print."""
        return dict(zip(group_names(self.groups), self.groups.values(), strict=True))

    def p_value(self, name: str, column: int) -> float | None:
        """Against the baseline, or None where there was no such test."""
        tested = None if self.baseline is None else self.p_values.get((self.baseline, name))
        return None if tested is None else tested[column]

    def mean_of_groups(self, name: str, column: int) -> float:
        scores = [group.all_results[name][column].score for group in self.groups.values()]
        return math.fsum(scores) / len(scores)

    def top(self, count: int) -> "Table":
        """With only the first systems, and the baseline."""
        return self.only(leading(list(self.ranks), count, [self.baseline]))

    def only(self, names: Collection[str]) -> "Table":
        return replace(
            self,
            results={name: own for name, own in self.results.items() if name in names},
            hidden={name: own for name, own in self.all_results.items() if name not in names},
            groups={label: group.only(names) for label, group in self.groups.items()},
        )


def leading(ranked: Sequence[str], count: int, baselines: Iterable[str | None]) -> set[str]:
    return {*ranked[:count], *filter(None, baselines)}


def ranks_of(results: Mapping[str, Results]) -> dict[str, int]:
    """Each system's rank by its first result, from the best down."""
    return ranks_by({name: -own[0].merit for name, own in results.items()})


def ranks_by(keys: Mapping[str, Any]) -> dict[str, int]:
    """From the lowest key up. Equal keys share a rank, and their names are in natural order."""
    names = sorted(keys, key=lambda name: (keys[name], natural_key(name)))
    places: dict[Any, int] = {}
    return {name: places.setdefault(keys[name], place) for place, name in enumerate(names, 1)}
