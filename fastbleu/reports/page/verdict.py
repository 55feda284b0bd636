"""Who wins, by how much, and whether that is significant, in plain sentences."""

from collections.abc import Iterator

from fastbleu.errors import counted
from fastbleu.ranking.plan import SIGNIFICANCE_LEVEL
from fastbleu.ranking.table import Table
from fastbleu.reports.table_notes import decimals_of

DECIMALS = 2

_MOST_NAMED = 3


def verdict(table: Table, lead_p: float | None) -> list[str]:
    """The first sentence stands by itself. `lead_p` tests the winner against the runner-up."""
    best, *others = table.ranks
    label, digits = table.labels[0], decimals_of([table], DECIMALS)[0]
    score = f"{table.results[best][0].score:.{digits}f} {label}"
    if not others:
        return [f"{best} scores {score}.", *_interval(table, digits)]
    tied = [name for name, rank in table.ranks.items() if rank == 1]
    if len(tied) > 1:
        opening = f"{_listed(tied)} tie at {score}."
    else:
        lead = f"{_gap(table, others[0], digits)} ahead of {others[0]}"
        verb = "wins" if lead_p is not None and lead_p <= SIGNIFICANCE_LEVEL else "comes first"
        opening = f"{best} {verb} with {score}, {lead}{_test(table, lead_p, others[0])}."
    sentences = [opening]
    named = tied if len(tied) > 1 else [best, others[0]]
    if (baseline := table.baseline) is not None and baseline not in named:
        lead = f"{_gap(table, baseline, digits)} ahead of the baseline, {baseline}"
        sentences.append(f"{best} is {lead}{_test(table, table.p_value(best, 0), baseline)}.")
    return [*sentences, *_other_metrics(table, tied)]


def _interval(table: Table, digits: int) -> Iterator[str]:
    if table.intervals:
        _, low, high = table.intervals[table.best][0]
        segments = counted(table.segments, "segment")
        yield f"On these {segments}, its 95% interval is {low:.{digits}f} to {high:.{digits}f}."


def _gap(table: Table, other: str, digits: int) -> str:
    gap = abs(table.results[table.best][0].score - table.results[other][0].score)
    return f"{gap:.{digits}f}" if round(gap, digits) else f"less than {10**-digits:.{digits}f}"


def _test(table: Table, p_value: float | None, other: str) -> str:
    if p_value is None:
        return ", but one segment is too few for a test of significance"
    pairs = len(table.p_values) if table.baseline in (table.best, other) else 1
    statement = table.plan.p_statement(p_value, pairs)
    if p_value <= SIGNIFICANCE_LEVEL:
        return f", and that lead is significant ({statement})"
    return f", but that lead is not significant ({statement})"


def _other_metrics(table: Table, winners: list[str]) -> Iterator[str]:
    agreeing, by_winner = [], dict[str, list[str]]()
    for column, label in list(enumerate(table.labels))[1:]:
        merits = {name: table.results[name][column].merit for name in table.ranks}
        first = max(merits, key=merits.__getitem__)
        if first not in winners:
            by_winner.setdefault(first, []).append(label)
        elif list(merits.values()).count(merits[first]) == 1:
            agreeing.append(label)
    if agreeing and len(winners) == 1:
        yield f"It is also first by {_listed(agreeing)}."
    for name, labels in list(by_winner.items())[:_MOST_NAMED]:
        yield f"By {_listed(labels)}, {name} is first."


def _listed(names: list[str]) -> str:
    if len(names) > _MOST_NAMED + 1:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED:,} others"]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
