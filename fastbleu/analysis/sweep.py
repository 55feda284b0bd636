"""Many systems, ranked against the same references."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from fastbleu.analysis.lengths import Lengths
from fastbleu.analysis.naming import group_names
from fastbleu.analysis.plan import SIGNIFICANCE_LEVEL, Plan, Results, checked_plan, in_rows
from fastbleu.analysis.ranks import RankRange, all_pairs, rank_ranges
from fastbleu.analysis.resampling import DEFAULT_SEED, Interval
from fastbleu.analysis.sweep_table import WHOLE, sheet_of
from fastbleu.analysis.system_scores import Measure, loaders_of, measures_of
from fastbleu.errors import check_choice, warn
from fastbleu.inputs.labels import labels_of
from fastbleu.metrics.bleu import BLEU
from fastbleu.readers.io.locations import natural_key
from fastbleu.reports.plot import Part, Point, Series, draw_scores
from fastbleu.reports.sheet import Record, Report, Sheet
from fastbleu.stored import Format, Stored

DEFAULT_METRIC = BLEU()


@dataclass(eq=False, repr=False)
class Sweep(Stored, Report, Mapping[str, Results]):
    """Each system's results in the order of the metrics. The first metric ranks the systems.

    `groups` has a sweep of the segments with each label.
    """

    pickle_format = Format(lambda fields: fields | {"groups": {}, "_ranges": {}, "_lengths": {}})

    labels: list[str]
    plan: Plan
    baseline: str | None = None
    failures: dict[str, str] = field(default_factory=dict)
    _results: dict[str, Results] = field(default_factory=dict)
    intervals: dict[str, list[Interval]] = field(default_factory=dict)
    _p_values: dict[str, list[float]] = field(default_factory=dict)
    groups: dict[Hashable, "Sweep"] = field(default_factory=dict)
    _ranges: dict[str, RankRange] = field(default_factory=dict)
    _lengths: dict[str, Lengths] = field(default_factory=dict)

    def __getitem__(self, name: object) -> Results:
        return self._results[str(name)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._ranks)

    def __len__(self) -> int:
        return len(self._results)

    @property
    def best(self) -> str:
        """The name of the first system in the ranking."""
        return next(iter(self))

    @property
    def signatures(self) -> dict[str, str]:
        return dict(zip(self.labels, map(self.plan.signature, self[self.best]), strict=True))

    def records(self) -> list[Record]:
        if not self.groups:
            return list(map(self._record, self))
        means = [f"{label} mean of groups" for label in self.labels]
        records = [
            {"group": None, "segments": self._segments}
            | self._record(name)
            | {key: self._mean_of_groups(name, column) for column, key in enumerate(means)}
            for name in self
        ]
        for title, group in self._named_groups.items():
            head = {"group": title, "segments": group._segments}
            records += [head | record | dict.fromkeys(means) for record in group.records()]
        return records

    def plot(self) -> Any:
        """A matplotlib `Figure` of the scores, with their intervals if they were asked for."""
        parts = [
            Part(title, part._segments, [part._series(self, at) for at in range(len(self.labels))])
            for title, part in [(WHOLE, self), *self._named_groups.items()]
        ]
        return draw_scores(parts, self.baseline)

    def _record(self, name: str) -> Record:
        record: Record = {"rank": self._ranks[name], "system": name}
        for column, label in enumerate(self.labels):
            record[label] = self[name][column].score
            if self.intervals:
                _, *ends = self.intervals[name][column]
                record[f"{label} low"], record[f"{label} high"] = ends
            if self.baseline is not None:
                tested = name != self.baseline
                record[f"{label} p"] = self._p_values[name][column] if tested else None
        if self._ranges:
            record |= zip(("best rank", "worst rank", "cluster"), self._ranges[name], strict=True)
        if self._lengths:
            record |= zip(("length ratio", "empty outputs"), self._lengths[name], strict=True)
        return record

    def _series(self, names: Iterable[str], column: int) -> Series:
        points = [
            Point(
                name,
                self[name][column].score,
                self.intervals[name][column][1:] if self.intervals else None,
            )
            for name in names
        ]
        return Series(self.labels[column], points, self[self.best][column].metric.higher_is_better)

    @cached_property
    def _ranks(self) -> dict[str, int]:
        """In ranked order. Equal scores share a rank."""
        names = sorted(self._results, key=lambda name: (-self[name][0].merit, natural_key(name)))
        places: dict[float, int] = {}
        return {
            name: places.setdefault(self[name][0].score, place)
            for place, name in enumerate(names, 1)
        }

    @property
    def _segments(self) -> int:
        return next(iter(self._results.values()))[0].segments

    @property
    def _named_groups(self) -> dict[str, "Sweep"]:
        return dict(zip(group_names(self.groups), self.groups.values(), strict=True))

    def _mean_of_groups(self, name: str, column: int) -> float:
        scores = [group[name][column].score for group in self.groups.values()]
        return math.fsum(scores) / len(scores)

    def _context(self) -> Record:
        return {"best": self.best, "baseline": self.baseline, "failures": self.failures}

    def _sheet(self, digits: int) -> Sheet:
        return sheet_of(self, self._decimals(digits))

    def _decimals(self, digits: int) -> list[int]:
        """For each metric. Groups take those of the whole, so that their numbers line up."""
        return [
            digits + results[0].metric._extra_decimals(result.score for result in results)
            for results in zip(*self._results.values(), strict=True)
        ]

    def score_text(self, name: str, column: int, digits: int) -> str:
        text = f"{self[name][column].score:.{digits}f}"
        if self.intervals:
            text += f" ± {self.intervals[name][column].half_width:.{digits}f}"
        return text

    @property
    def notes(self) -> list[str]:
        notes = ["±: half the width of the 95% bootstrap interval"] if self.intervals else []
        return notes + [f"not scored: {name}" for name in self.failures]

    def _estimate(self, names: list[str], workers: int | None) -> None:
        """Add the intervals and uncorrected p-values of these systems, which hold their rows."""
        if self.plan.confidence:
            found = self.plan.intervals([one for name in names for one in self[name]], workers)
            self.intervals |= zip(names, in_rows(found, len(names)), strict=True)
        if self.baseline is not None:
            names = [name for name in names if name != self.baseline]
            pairs = [(self[self.baseline], self[name]) for name in names]
            self._p_values |= zip(names, self.plan.p_values_by_metric(pairs, workers), strict=True)

    def _correct(self) -> None:
        by_metric = map(self.plan.corrected, zip(*self._p_values.values(), strict=True))
        by_system = map(list, zip(*by_metric, strict=True))
        self._p_values = dict(zip(self._p_values, by_system, strict=True))

    def _test_ranks(self, workers: int | None) -> None:
        pairs = all_pairs(list(self))
        found = self.plan.p_values([(self[a][0], self[b][0]) for a, b in pairs], workers)
        tested = zip(pairs, self.plan.corrected(found), strict=True)
        significant = [pair for pair, p_value in tested if p_value <= SIGNIFICANCE_LEVEL]
        self._ranges = rank_ranges(list(self), significant)

    def _drop_rows(self, names: Iterable[str]) -> None:
        for name in names:
            self._results[name] = [replace(result, _rows=None) for result in self[name]]


def sweep(
    systems: Mapping[Any, Any],
    references: Any,
    metrics: Iterable[Measure] | Measure = DEFAULT_METRIC,
    *,
    groups: Any = None,
    confidence: bool = False,
    baseline: object = None,
    ranks: bool = False,
    lengths: bool = False,
    test: str = "randomization",
    trials: int | None = None,
    resamples: int | None = None,
    seed: int | None = DEFAULT_SEED,
    correction: str | None = None,
    keep_going: bool = False,
    keep_sentences: bool = True,
    workers: int | None = None,
    progress: bool = False,
) -> Sweep:
    """Score each system, a name with its hypotheses, and rank them by the first metric.

    metrics: settings such as `fastbleu.BLEU()`, and `fastbleu.Scores` from other programs.
    groups: a label for each segment. The result's `groups` then has a sweep for each label.
    confidence: add 95% bootstrap intervals.
    baseline: the name of a system to test the others against; `fastbleu.compare` describes
        `test`, `trials`, `resamples`, `seed` and `correction`.
    ranks: test all pairs on the first metric, and show each system's range of ranks.
    lengths: show each system's length ratio and its number of empty outputs.
    keep_going: warn of a system that cannot be scored, list it in `failures`, and score the rest.
    keep_sentences: keep each segment's statistics in the results.
    """
    from fastbleu.analysis.sweep_scoring import rank  # which builds a Sweep

    switches = {
        "ranks": ranks,
        "lengths": lengths,
        "keep_going": keep_going,
        "keep_sentences": keep_sentences,
    }
    for name, value in switches.items():
        check_choice(name, value, (False, True))
    plan = checked_plan(
        paired=baseline is not None or ranks,
        confidence=confidence,
        test=test,
        trials=trials,
        resamples=resamples,
        seed=seed,
        correction=correction,
    )
    labels = None if groups is None else labels_of(groups, "groups")
    table = rank(
        loaders_of(systems, references),
        measures_of(metrics),
        plan,
        labels=None if labels is None else lambda: labels,
        baseline=None if baseline is None else str(baseline),
        ranks=ranks,
        lengths=lengths,
        keep_going=keep_going,
        keep_sentences=keep_sentences,
        workers=workers,
        progress=progress,
    )
    for cause in table.failures.values():
        warn(f"not scored: {cause}")
    return table
