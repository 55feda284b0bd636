"""Whether the differences between systems are real."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import comb
from typing import Any

from fastbleu.analysis.changes import Changes, changes_between
from fastbleu.analysis.sweep import DEFAULT_METRIC
from fastbleu.errors import InputError
from fastbleu.metrics.base import Result
from fastbleu.ranking.naming import check_name
from fastbleu.ranking.plan import SIGNIFICANCE_LEVEL, checked_plan
from fastbleu.ranking.ranks import rank_ranges
from fastbleu.ranking.resampling import DEFAULT_SEED
from fastbleu.ranking.scoring import Measure, loaders_of, measures_of, scored_table
from fastbleu.ranking.table import Table
from fastbleu.reports.comparison import comparison_records, comparison_sheet
from fastbleu.reports.grid import Sheet
from fastbleu.reports.sheet import Record, Report
from fastbleu.stored import Format, Stored, adding


def _gathered_in_table(fields: dict[str, Any]) -> dict[str, Any]:
    """Up to format 2, a comparison held a sweep, and beside it each metric's p-values."""
    table, by_metric = fields["_table"].table, fields["_p_values"]
    p_values = {pair: [tested[pair] for tested in by_metric] for pair in by_metric[0]}
    parts = (group.table for group in fields["_groups"].values())
    groups = dict(zip(table.groups, parts, strict=True))
    return {"table": replace(table, plan=fields["_plan"], p_values=p_values, groups=groups)}


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Stored, Report):
    """Paired tests between systems. The command has several metrics, and Python one."""

    pickle_format = Format(adding(_groups={}), _gathered_in_table)

    table: Table

    def __getitem__(self, name: object) -> Result[Any]:
        check_name("the name", str(name), self.table.results)
        return self.table.results[str(name)][0]

    def __iter__(self) -> Iterator[str]:
        return iter(self.table.ranks)

    def p_value(self, first: object, second: object) -> float:
        """The two-sided p-value of two systems, named in either order, after any correction."""
        _ = self[first], self[second]
        for pair in (str(first), str(second)), (str(second), str(first)):
            if pair in self.table.p_values:
                return self.table.p_values[pair][0]
        if str(first) == str(second):
            return 1.0
        raise InputError(
            f"{first!r} and {second!r} were each tested against the baseline only: "
            "leave baseline out to test all pairs"
        )

    def interval(self, name: object) -> tuple[float, float]:
        """The ends of a system's 95% bootstrap interval."""
        result = self[name]
        if self.table.intervals:
            interval = self.table.intervals[str(name)][0]
        else:
            (interval,) = self.table.plan.intervals([result], result._workers)
        return interval.low, interval.high

    def ranks(self) -> dict[str, tuple[int, int]]:
        """Each system's best and worst rank that the tests leave open at p ≤ 0.05, best first."""
        names, tested = list(self), self.table.p_values
        if len(tested) < comb(len(names), 2):
            raise InputError(
                "the systems were tested against the baseline only",
                hint="leave baseline out to test all pairs",
            )
        significant = [pair for pair, row in tested.items() if row[0] <= SIGNIFICANCE_LEVEL]
        return {name: own[:2] for name, own in rank_ranges(names, significant).items()}

    def changes(
        self, first: object, second: object, *, count: int = 5, by: str = "corpus"
    ) -> Changes:
        """The `count` segments that gain most from `first` to `second`, and that lose most.

        by: the effect on the "corpus" score, or the change in the "sentence" score.
        """
        _ = self[first], self[second]
        return changes_between(self.table, str(first), str(second), count, by)

    @property
    def signatures(self) -> dict[str, str]:
        return self.table.signatures

    def records(self) -> list[Record]:
        return comparison_records(self.table)

    def _context(self) -> Record:
        return {"failures": dict(self.table.failures)}

    def _sheet(self, digits: int) -> Sheet:
        return comparison_sheet(self.table, digits)


def compare(
    systems: Mapping[Any, Any],
    references: Any,
    metric: Measure = DEFAULT_METRIC,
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

    metric: settings such as `fastbleu.BLEU()`, or `fastbleu.Scores` from another program.
    test: "randomization", with 10,000 `trials`, or "bootstrap", with 1,000 `resamples`.
    seed: gives sacrebleu's draws. None picks one, which the signature records.
    correction: "holm" adjusts the p-values for the number of pairs.
    confidence: show 95% bootstrap intervals in the table.
    """
    plan = checked_plan(
        baseline=baseline,
        all_pairs=baseline is None,
        confidence=confidence,
        test=test,
        trials=trials,
        resamples=resamples,
        seed=seed,
        correction=correction,
    )
    metrics = measures_of(metric)
    loaders = loaders_of(metrics, systems, references)
    if len(metrics) > 1:
        raise InputError("compare takes one metric: for several, use fb.sweep with a baseline")
    check_several(len(loaders))
    return Comparison(scored_table(loaders, metrics, plan, workers=workers, progress=progress))


def check_several(systems: int) -> None:
    if systems < 2:
        raise InputError("a comparison needs two or more systems, but there is only one")
