"""Whether the differences between systems are real, and which segments make them."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from fastbleu.analysis.plan import Plan, checked_plan
from fastbleu.analysis.resampling import DEFAULT_SEED, Interval
from fastbleu.analysis.sweep import DEFAULT_METRIC, Sweep, check_name, loaders_of, rank
from fastbleu.engine.counting import text_metrics
from fastbleu.errors import InputError, check_integer
from fastbleu.metrics.base import Result, TextMetric
from fastbleu.reports.sheet import Record, Report, Sheet
from fastbleu.stored import Stored

# Half a million pairs.
MAX_SYSTEMS_PAIRED = 1000

_QUOTED = "reference", "first text", "second text"


@dataclass(eq=False, repr=False)
class Comparison(Stored, Report):
    """Paired tests between systems. The command has several metrics, and Python one."""

    _table: Sweep
    _plan: Plan
    _p_values: list[dict[tuple[str, str], float]]  # for each metric

    def __getitem__(self, name: object) -> Result[Any]:
        check_name("the name", str(name), self._table)
        return self._table[name][0]

    def __iter__(self) -> Iterator[str]:
        return iter(self._table)

    def p_value(self, first: object, second: object) -> float:
        """The two-sided p-value of two systems, named in either order, after any correction."""
        _ = self[first], self[second]
        for pair in (str(first), str(second)), (str(second), str(first)):
            if pair in self._p_values[0]:
                return self._p_values[0][pair]
        if str(first) == str(second):
            return 1.0
        raise InputError(
            f"{first!r} and {second!r} were each tested against the baseline only: "
            "leave baseline out to test all pairs"
        )

    def interval(self, name: object) -> tuple[float, float]:
        """The ends of a system's 95% bootstrap interval."""
        result = self[name]
        interval: Interval
        if self._plan.confidence:
            interval = self._table.intervals[str(name)][0]
        else:
            (interval,) = self._plan.intervals([result], result._workers)
        return interval.low, interval.high

    def changes(self, first: object, second: object, *, count: int = 5) -> "Changes":
        """The `count` segments whose scores gain most from `first` to `second`, and lose most."""
        _ = self[first], self[second]
        return changes_between(self._table, str(first), str(second), count)

    @property
    def signatures(self) -> dict[str, str]:
        signatures = map(self._plan.signature, self._table[self._table.best])
        return dict(zip(self._table.labels, signatures, strict=True))

    def records(self) -> list[Record]:
        return [self._record(column, *pair) for column, pair in self._rows()]

    def _rows(self) -> list[tuple[int, tuple[str, str]]]:
        return [(column, pair) for column, tested in enumerate(self._p_values) for pair in tested]

    def _record(self, column: int, first: str, second: str) -> Record:
        before, after = (self._table[name][column].score for name in (first, second))
        record: Record = {
            "metric": self._table.labels[column],
            "first": first,
            "second": second,
            "first score": before,
            "second score": after,
            "difference": after - before,
            "p": self._p_values[column][first, second],
        }
        if self._plan.confidence:
            for side, name in ("first", first), ("second", second):
                interval = self._table.intervals[name][column]
                record |= {f"{side} low": interval.low, f"{side} high": interval.high}
        return record

    def _context(self) -> Record:
        return {"failures": self._table.failures}

    def _sheet(self, digits: int) -> Sheet:
        rows = []
        for column, pair in self._rows():
            record = self._record(column, *pair)
            scores = [self._table.score_text(name, column, digits) for name in pair]
            verdict = f"{record['difference']:+.{digits}f}", self._plan.p_text(record["p"])
            rows.append([record["metric"], pair[0], scores[0], pair[1], scores[1], *verdict])
        header = ["Metric", "First", "Score", "Second", "Score", "Difference", "p"]
        return Sheet(header, rows, [0, 1, 3], [f"p: {self._plan.test_note}", *self._table.notes])


@dataclass(eq=False, repr=False)
class Changes(Stored, Report):
    """The largest gains, largest first, then the largest losses, largest first."""

    _names: tuple[str, str]
    _signatures: dict[str, str]
    _records: list[Record]

    @property
    def gains(self) -> list[int]:
        """The indices, from 0, of the segments where the second system is better."""
        return [record["index"] for record in self._records if record["difference"] > 0]

    @property
    def losses(self) -> list[int]:
        """The indices, from 0, of the segments where the second system is worse."""
        return [record["index"] for record in self._records if record["difference"] < 0]

    @property
    def signatures(self) -> dict[str, str]:
        return dict(self._signatures)

    def records(self) -> list[Record]:
        return [dict(record) for record in self._records]

    def _context(self) -> Record:
        return {"first": self._names[0], "second": self._names[1]}

    def _sheet(self, digits: int) -> Sheet:
        quoted = any("reference" in record for record in self._records)
        rows = []
        for record in self._records:
            segment = [str(record["index"] + 1), f"{record['difference']:+.{digits}f}"]
            before, after = (
                f"{record[f'{side} score']:.{digits}f}" for side in ("first", "second")
            )
            if quoted:
                rows.append([*segment, "reference", "", record["reference"]])
                rows.append(["", "", self._names[0], before, record["first text"]])
                rows.append(["", "", self._names[1], after, record["second text"]])
            else:
                rows.append([*segment, before, after])
        header = ["Segment", "Difference", *(["From", "Score", "Text"] if quoted else self._names)]
        note = f"sentence scores of {self._names[1]} less those of {self._names[0]}"
        notes = [f"Difference: {note}" if rows else "every segment has the same score in both"]
        return Sheet(header, rows, [2, 4] if quoted else [], notes)


def compare(
    systems: Mapping[Any, Any],
    references: Any,
    metric: TextMetric[Any] = DEFAULT_METRIC,
    *,
    baseline: object = None,
    test: str = "randomization",
    trials: int | None = None,
    resamples: int | None = None,
    seed: int | None = DEFAULT_SEED,
    correction: str | None = None,
    confidence: bool = False,
    workers: int | None = None,
    progress: bool = False,
) -> Comparison:
    """Test each system against `baseline`, or every pair of systems if there is none.

    test: "randomization", with 10,000 `trials`, or "bootstrap", with 1,000 `resamples`.
    seed: gives sacrebleu's draws. None picks one, which the signature records.
    correction: "holm" adjusts the p-values for the number of pairs.
    confidence: show 95% bootstrap intervals in the table.
    """
    plan = checked_plan(
        paired=True,
        confidence=confidence,
        test=test,
        trials=trials,
        resamples=resamples,
        seed=seed,
        correction=correction,
    )
    metrics, loaders = text_metrics(metric), loaders_of(systems, references)
    if len(metrics) > 1:
        raise InputError("compare takes one metric: for several, use fb.sweep with a baseline")
    baseline = None if baseline is None else str(baseline)
    pairs = pairs_of(list(loaders), baseline)
    table = rank(loaders, metrics, replace(plan, test=None), workers=workers, progress=progress)
    return tested(table, pairs, plan, workers)


def pairs_of(names: list[str], baseline: str | None = None) -> list[tuple[str, str]]:
    if len(names) < 2:
        raise InputError("a comparison needs two or more systems, but there is only one")
    if baseline is not None:
        check_name("the baseline", baseline, names)
        return [(baseline, name) for name in names if name != baseline]
    if len(names) > MAX_SYSTEMS_PAIRED:
        raise InputError(
            f"{len(names):,} systems are past the limit of {MAX_SYSTEMS_PAIRED:,} for testing all "
            "pairs: name a baseline"
        )
    return list(combinations(names, 2))


def tested(
    table: Sweep, pairs: list[tuple[str, str]], plan: Plan, workers: int | None
) -> Comparison:
    """The comparison of these pairs of a sweep that kept its rows."""
    width = len(table.labels)
    results = [pair for a, b in pairs for pair in zip(table[a], table[b], strict=True)]
    values = plan.p_values(results, workers)
    by_metric = [plan.corrected(values[column::width]) for column in range(width)]
    return Comparison(table, plan, [dict(zip(pairs, row, strict=True)) for row in by_metric])


def changes_between(
    table: Sweep,
    first: str,
    second: str,
    count: int,
    quote: Callable[[int], tuple[str, str, str]] | None = None,
) -> Changes:
    """By the first metric's sentence scores. Of equal changes, the earlier segment comes first.

    `quote` gives a segment's reference and its two hypotheses.
    """
    count = check_integer("count", count, 1)
    before, after = (table[name][0].sentence_scores for name in (first, second))
    records: list[Record] = []
    for change in after - before, before - after:
        changed = np.flatnonzero(change > 0)
        records += [
            {
                "index": index,
                "first score": float(before[index]),
                "second score": float(after[index]),
                "difference": float(after[index] - before[index]),
            }
            for index in changed[np.argsort(-change[changed], kind="stable")[:count]].tolist()
        ]
    if quote:
        for record in records:
            record.update(zip(_QUOTED, quote(record["index"]), strict=True))
    return Changes((first, second), {table.labels[0]: table[first][0].signature}, records)
