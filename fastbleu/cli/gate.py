"""`sweep --fail-if-worse`: whether any system is worse than the baseline."""

from collections.abc import Iterator, Mapping, Sequence
from math import log2

from fastbleu.cli import tell
from fastbleu.cli.sweep_files import SetFiles
from fastbleu.errors import InputError, counted
from fastbleu.ranking.plan import SIGNIFICANCE_LEVEL, Plan
from fastbleu.ranking.table import Table
from fastbleu.reports.table_notes import decimals_of


def check_gate(sets: Sequence[SetFiles], plans: Sequence[Plan]) -> None:
    """Refuse a gate that would pass without a real test."""
    names = dict.fromkeys(name for own in sets for name in own.systems)
    if len(names) < 2:
        raise InputError("--fail-if-worse needs a system beside the baseline")
    for own, plan in zip(sets, plans, strict=True):
        for name in names:
            if name not in own.systems:
                raise InputError(
                    f"--fail-if-worse needs every system in every set, but {own.title} lacks {name}"
                )
        if plan.least_p(len(names) - 1) > SIGNIFICANCE_LEVEL:
            raise InputError(
                f"--fail-if-worse could never fail: with so few {plan.draws_name}, "
                f"no p is {SIGNIFICANCE_LEVEL} or less",
                hint=f"raise --{plan.draws_name}",
            )


def passes_gate(tables: Mapping[str, Table], margin: float, digits: int) -> bool:
    """Tell each loss that is significant and larger than the margin, under its set's title."""
    for title, table in tables.items():
        # Two of the ways to swap outputs, none and all, are always as extreme as the real one.
        if table.plan.test == "randomization" and table.segments < 1 - log2(SIGNIFICANCE_LEVEL):
            raise InputError(
                f"--fail-if-worse could never fail: no loss on "
                f"{counted(table.segments, 'segment')} is significant",
                place=title,
            )
    losses = [
        f"{title}: {loss}" if title else loss
        for title, table in tables.items()
        for loss in _losses(table, margin, digits)
    ]
    for loss in losses:
        tell(loss)
    return not losses


def _losses(table: Table, margin: float, digits: int) -> Iterator[str]:
    decimals = decimals_of([table], digits)
    for (baseline, name), p_values in table.p_values.items():
        for column, p_value in enumerate(p_values):
            old, new = table.results[baseline][column], table.results[name][column]
            if p_value <= SIGNIFICANCE_LEVEL and (loss := old.merit - new.merit) > margin:
                places = decimals[column]
                yield (
                    f"{name} is worse than {baseline} on {table.labels[column]} by "
                    f"{loss:.{places}f}: {new.score:.{places}f} against {old.score:.{places}f}, "
                    f"{table.plan.p_statement(p_value, len(table.p_values))}"
                )
