"""Many systems, ranked against the same references."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from fastbleu.checks.collector import Collector
from fastbleu.checks.findings import Caveat
from fastbleu.metrics.bleu import BLEU
from fastbleu.ranking.plan import Results, checked_plan
from fastbleu.ranking.resampling import DEFAULT_SEED
from fastbleu.ranking.scoring import Measure, loaders_of, measures_of, scored_table
from fastbleu.ranking.table import Table
from fastbleu.reports.grid import Sheet
from fastbleu.reports.plot import draw_scores
from fastbleu.reports.ranking import ranking_records, ranking_sheet
from fastbleu.reports.sheet import Record, Report
from fastbleu.stored import Format, Stored, adding

DEFAULT_METRIC = BLEU()


def _gathered_in_table(fields: dict[str, Any]) -> dict[str, Any]:
    """Up to format 2, a sweep held the parts of its table as fields of its own."""
    baseline, ranges = fields["baseline"], fields["_ranges"]
    table = Table(
        labels=fields["labels"],
        plan=replace(fields["plan"], baseline=baseline, ranks=bool(ranges)),
        results=fields["_results"],
        intervals=fields["intervals"],
        p_values={(baseline, name): row for name, row in fields["_p_values"].items()},
        rank_ranges=ranges,
        lengths=fields["_lengths"],
        groups={label: group.table for label, group in fields["groups"].items()},
        failures=fields["failures"],
    )
    return {"table": table}


@dataclass(frozen=True, eq=False, repr=False)
class Sweep(Stored, Report, Mapping[str, Results]):
    """Each system's results in the order of the metrics. The first metric ranks the systems."""

    pickle_format = Format(adding(groups={}, _ranges={}, _lengths={}), _gathered_in_table)

    table: Table

    def __getitem__(self, name: object) -> Results:
        return self.table.results[str(name)]

    def __iter__(self) -> Iterator[str]:
        return iter(self.table.ranks)

    def __len__(self) -> int:
        return len(self.table.results)

    @property
    def best(self) -> str:
        """The name of the first system in the ranking."""
        return self.table.best

    @cached_property
    def groups(self) -> dict[Hashable, "Sweep"]:
        """A sweep of the segments with each label."""
        return {label: Sweep(group) for label, group in self.table.groups.items()}

    @property
    def failures(self) -> dict[str, str]:
        """The cause for each system that was not scored."""
        return dict(self.table.failures)

    @property
    def signatures(self) -> dict[str, str]:
        return self.table.signatures

    def records(self) -> list[Record]:
        return ranking_records(self.table)

    def plot(self) -> Any:
        """A matplotlib `Figure` of the scores, with their intervals if they were asked for."""
        return draw_scores(self.table)

    def _context(self) -> Record:
        context = {"best": self.best, "baseline": self.table.baseline, "failures": self.failures}
        return context | ({"excluded": dict(self.table.excluded)} if self.table.excluded else {})

    def _sheet(self, digits: int) -> Sheet:
        return ranking_sheet(self.table, digits)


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
    baseline: the name of a system to test the others against, or "best" for the first in the
        ranking. `fastbleu.compare` describes `test`, `trials`, `resamples`, `seed` and
        `correction`.
    ranks: test all pairs on the first metric, and show each system's range of ranks.
    lengths: show each system's length ratio and its number of empty outputs.
    keep_going: warn of a system that cannot be scored, list it in `failures`, and score the rest.
    keep_sentences: keep each segment's statistics in the results.
    """
    plan = checked_plan(
        baseline=baseline,
        ranks=ranks,
        confidence=confidence,
        test=test,
        trials=trials,
        resamples=resamples,
        seed=seed,
        correction=correction,
    )
    measures = measures_of(metrics)
    table = scored_table(
        loaders_of(measures, systems, references, groups),
        measures,
        plan,
        lengths=lengths,
        keep_going=keep_going,
        keep_sentences=keep_sentences,
        workers=workers,
        progress=progress,
    )
    warn_of_failures(table)
    return Sweep(table)


def warn_of_failures(table: Table, place: str | None = None) -> None:
    causes = table.failures.values()
    Collector().report(Caveat(f"not scored: {cause}", place=place) for cause in causes)
