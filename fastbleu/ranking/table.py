"""The frozen table of results, from which every view of several systems is drawn."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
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

    @cached_property
    def ranks(self) -> dict[str, int]:
        return ranks_of(self.results)

    @property
    def best(self) -> str:
        return next(iter(self.ranks))

    @property
    def baseline(self) -> str | None:
        return self.plan.baseline

    @property
    def segments(self) -> int:
        return self.results[self.best][0].segments

    @property
    def metrics(self) -> list[Metric[Any]]:
        return [result.metric for result in self.results[self.best]]

    @property
    def signatures(self) -> dict[str, str]:
        signatures = map(self.plan.signature, self.results[self.best])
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
        scores = [group.results[name][column].score for group in self.groups.values()]
        return math.fsum(scores) / len(scores)


def ranks_of(results: Mapping[str, Results]) -> dict[str, int]:
    """Each system's rank by its first result, from the best down. Equal scores share a rank."""
    names = sorted(results, key=lambda name: (-results[name][0].merit, natural_key(name)))
    places: dict[float, int] = {}
    return {
        name: places.setdefault(results[name][0].score, place)
        for place, name in enumerate(names, 1)
    }
