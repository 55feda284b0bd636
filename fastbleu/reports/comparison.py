"""A table's paired tests, with a row for each pair of systems."""

from collections.abc import Iterator

from fastbleu.ranking.plan import SIGNIFICANCE_LEVEL
from fastbleu.ranking.table import Table
from fastbleu.reports.grid import BETTER, WORSE, Cell, Number, Sheet
from fastbleu.reports.sheet import Record
from fastbleu.reports.table_columns import interval_text, significance_mark
from fastbleu.reports.table_notes import WHOLE, bound_notes, decimals_of, gap_notes, metric_notes

_HEADER = ["Metric", "First", "First score", "Second", "Second score", "Difference", "p"]


def comparison_records(table: Table) -> list[Record]:
    if not table.groups:
        return [_record(table, *row) for row in _rows(table)]
    return [
        {"group": title, "segments": part.segments} | _record(part, *row)
        for title, part in [(None, table), *table.named_groups.items()]
        for row in _rows(part)
    ]


def comparison_sheet(table: Table, digits: int) -> Sheet:
    decimals = decimals_of([table], digits)
    notes = [
        f"{BETTER} the second is better, {WORSE} worse, at p <= {SIGNIFICANCE_LEVEL}; "
        f"p: {table.plan.test_note}",
        *bound_notes(table),
        *metric_notes(table),
        *gap_notes(table),
    ]
    if not table.groups:
        return Sheet(_HEADER, list(_cells(table, decimals)), [0, 1, 3], notes)
    rows: list[list[Cell]] = []
    rules = set()
    for title, part in [(WHOLE, table), *table.named_groups.items()]:
        rules.add(len(rows))
        rows += [[title, f"{part.segments:,}", *row] for row in _cells(part, decimals)]
    return Sheet(["Group", "Segments", *_HEADER], rows, [0, 2, 3, 5], notes, frozenset(rules - {0}))


def _rows(table: Table) -> list[tuple[int, str, str]]:
    pairs = [pair for pair in table.p_values if table.results.keys() >= set(pair)]
    return [(column, *pair) for column in range(len(table.labels)) for pair in pairs]


def _record(table: Table, column: int, first: str, second: str) -> Record:
    before, after = (table.results[name][column].score for name in (first, second))
    record: Record = {
        "metric": table.labels[column],
        "first": first,
        "second": second,
        "first score": before,
        "second score": after,
        "difference": after - before,
        "p": table.p_values[first, second][column],
    }
    if table.shows_intervals:
        for side, name in ("first", first), ("second", second):
            interval = table.intervals[name][column]
            record |= {f"{side} low": interval.low, f"{side} high": interval.high}
    return record


def _score_text(table: Table, name: str, column: int, digits: int) -> str:
    text = f"{table.results[name][column].score:.{digits}f}"
    return f"{text} {interval_text(table, name, column, digits)}" if table.shows_intervals else text


def _cells(table: Table, decimals: list[int]) -> Iterator[list[Cell]]:
    for column, first, second in _rows(table):
        before, after = table.results[first][column], table.results[second][column]
        p_value, digits = table.p_values[first, second][column], decimals[column]
        mark = significance_mark(p_value, after.merit - before.merit)
        yield [
            table.labels[column],
            *(first, _score_text(table, first, column, digits)),
            *(second, _score_text(table, second, column, digits)),
            Number(f"{after.score - before.score:+.{digits}f}", mark=mark),
            table.plan.p_text(p_value, len(table.p_values)),
        ]
