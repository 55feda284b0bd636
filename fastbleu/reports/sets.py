"""Several test sets as one ranking, with a row for each system and a column for each set."""

from collections.abc import Iterator

from fastbleu.ranking.sets import SetTables
from fastbleu.reports.grid import Sheet
from fastbleu.reports.ranking import ranking_records
from fastbleu.reports.sheet import Record
from fastbleu.reports.table_columns import Block, Column, length_columns, sheet_of, side_by_side
from fastbleu.reports.table_notes import decimals_of, gap_notes, marks_note, metric_notes, top_notes

_LACKING = "-"


def set_records(sets: SetTables) -> list[Record]:
    """Each system's row for all sets, then each set's own rows. All have the same fields."""
    records: list[Record] = [
        {"set": None, "rank": rank, "system": name, "mean rank": mean_rank, "sets": count}
        for name, (rank, mean_rank, count) in sets.standings.items()
    ]
    for title, table in sets.tables.items():
        records += [{"set": title} | record for record in ranking_records(table)]
    blank = dict.fromkeys(key for record in records for key in record)
    return [blank | record for record in records]


def sets_sheet(sets: SetTables, digits: int) -> Sheet:
    standings, tables = sets.standings, sets.tables
    decimals = decimals_of(list(tables.values()), digits)
    columns = [
        Column("Rank", {name: str(own.rank) for name, own in standings.items()}),
        Column("System", {name: name for name in standings}, is_text=True),
    ]
    for title, table in tables.items():
        own_columns = side_by_side(table, title, decimals) + length_columns(table)
        if table.rank_ranges:
            own_columns.append(Column("Rank", {n: str(r) for n, r in table.rank_ranges.items()}))
        lacking = {name: _LACKING for name in standings if name not in table.results}
        span = own_columns[0].span
        columns += [one._replace(cells={**one.cells, **lacking}, span=span) for one in own_columns]
    columns += [
        Column("Mean rank", {name: f"{own.mean_rank:.2f}" for name, own in standings.items()}),
        Column("Sets", {name: f"{own.sets}/{len(tables)}" for name, own in standings.items()}),
    ]
    return sheet_of([Block(list(standings), columns)], list(_notes(sets)))


def _notes(sets: SetTables) -> Iterator[str]:
    tables = sets.tables
    first = next(iter(tables.values()))
    yield from metric_notes(first)
    tested = [table for table in tables.values() if table.baseline is not None]
    baselines = {title: table.baseline or "none" for title, table in tables.items()}
    if len(set(baselines.values())) == 1 and first.baseline is not None:
        yield marks_note(first, first.baseline)
    elif tested:
        each = ", ".join(f"{title}: {name}" for title, name in baselines.items())
        yield marks_note(tested[0], f"each set's baseline ({each})")
    yield f"Mean rank: by {first.labels[0]}, over the sets that a system has"
    if any(own.sets < len(tables) for own in sets.standings.values()):
        yield f"{_LACKING}: the system lacks this set, and ranks below all that have more sets"
    if any(table.groups for table in tables.values()):
        yield "each set is scored as one corpus; CSV and JSON also have its groups"
    systems = {name for table in tables.values() for name in table.all_results}
    yield from top_notes(len(sets.standings), len(systems))
    for title, table in tables.items():
        yield from (f"{title}: {note}" for note in gap_notes(table))
