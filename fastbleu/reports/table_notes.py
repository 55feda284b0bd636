"""The notes under a table, and the decimals of its scores."""

from collections.abc import Iterator, Sequence

from fastbleu.errors import counted
from fastbleu.ranking.plan import SIGNIFICANCE_LEVEL
from fastbleu.ranking.table import Table
from fastbleu.reports.grid import BETTER, WORSE

WHOLE, MEAN = "All segments", "Mean of groups"


def decimals_of(tables: Sequence[Table], digits: int) -> list[int]:
    """For each metric. Groups take those of the whole, so that their numbers line up."""
    systems = (results for table in tables for results in table.all_results.values())
    return [
        digits + results[0].metric._extra_decimals(result.score for result in results)
        for results in zip(*systems, strict=True)
    ]


def ranking_notes(table: Table, *, shows_p: bool) -> Iterator[str]:
    yield from metric_notes(table)
    if table.baseline is not None:
        yield marks_note(table, table.baseline)
        yield from bound_notes(table) if shows_p else ()
    if table.rank_ranges:
        yield (
            f"Rank: the range left open by testing all pairs on {table.labels[0]} "
            f"at p <= {SIGNIFICANCE_LEVEL}, {table.plan.test_note}; "
            "each cluster beats every system below it"
        )
    if table.groups:
        yield f"{WHOLE}: scored as one corpus; {MEAN}: each group counts once, whatever its size"
    yield from top_notes(len(table.results), len(table.all_results))
    yield from gap_notes(table)


def metric_notes(table: Table) -> Iterator[str]:
    metrics = zip(table.labels, table.metrics, strict=True)
    if lower := [label for label, metric in metrics if not metric.higher_is_better]:
        yield f"lower is better: {', '.join(lower)}"
    if table.plan.confidence:
        yield "interval: the central 95% of the bootstrap scores"


def marks_note(table: Table, baseline: str) -> str:
    return (
        f"{BETTER} better, {WORSE} worse than {baseline} "
        f"at p <= {SIGNIFICANCE_LEVEL}; p: {table.plan.test_note}"
    )


def bound_notes(table: Table) -> list[str]:
    parts = [table, *table.groups.values()]
    values = (p for part in parts for row in part.p_values.values() for p in row)
    return table.plan.bound_notes(values, len(table.p_values))


def top_notes(shown: int, systems: int) -> Iterator[str]:
    if shown < systems:
        yield f"{shown:,} of {systems:,} systems are shown; ranks, best scores and tests cover all"


def gap_notes(table: Table) -> Iterator[str]:
    """What the table lacks, and why."""
    was_resampled = table.shows_intervals or table.p_values or table.rank_ranges
    if was_resampled and any(group.segments == 1 for group in table.groups.values()):
        yield "a group of one segment has no interval and no test"
    for title, segments in table.excluded.items():
        yield f"left out of every figure: {title} ({counted(segments, 'segment')})"
    for name in table.failures:
        yield f"not scored: {name}"
