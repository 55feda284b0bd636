"""A table as a ranking: its flat records, and its sheet for people to read."""

from collections.abc import Iterator

from fastbleu.ranking.table import Table
from fastbleu.reports.grid import Sheet
from fastbleu.reports.sheet import Record
from fastbleu.reports.table_columns import (
    Block,
    Column,
    length_columns,
    mean_column,
    p_column,
    score_columns,
    sheet_of,
    side_by_side,
)
from fastbleu.reports.table_notes import MEAN, WHOLE, decimals_of, ranking_notes

# More groups than this do not fit side by side, and stand one below another.
_MOST_GROUPS_ACROSS = 10


def ranking_records(table: Table) -> list[Record]:
    if not table.groups or not table.results:
        return [_record(table, name) for name in table.ranks]
    means = [f"{label} mean of groups" for label in table.labels]
    records = [
        {"group": None, "segments": table.segments}
        | _record(table, name)
        | {key: table.mean_of_groups(name, column) for column, key in enumerate(means)}
        for name in table.ranks
    ]
    for title, group in table.named_groups.items():
        head = dict.fromkeys(records[0]) | {"group": title, "segments": group.segments}
        records += [head | record for record in ranking_records(group)]
    return records


def _record(table: Table, name: str) -> Record:
    record: Record = {"rank": table.ranks[name], "system": name}
    for column, label in enumerate(table.labels):
        record[label] = table.results[name][column].score
        if table.shows_intervals:
            _, record[f"{label} low"], record[f"{label} high"] = table.intervals[name][column]
        if table.baseline is not None:
            record[f"{label} p"] = table.p_value(name, column)
    if table.rank_ranges:
        record |= zip(("best rank", "worst rank", "cluster"), table.rank_ranges[name], strict=True)
    if table.lengths:
        record |= zip(("length ratio", "empty outputs"), table.lengths[name], strict=True)
    return record


def ranking_sheet(table: Table, digits: int) -> Sheet:
    decimals = decimals_of([table], digits)
    across = 0 < len(table.groups) <= _MOST_GROUPS_ACROSS and len(table.all_results) > 1
    if across:
        blocks = [_groups_across(table, decimals)]
    else:
        blocks = list(_groups_down(table, decimals)) if table.groups else [_ranked(table, decimals)]
    return sheet_of(blocks, list(ranking_notes(table, shows_p=not across)))


def _ranked(table: Table, decimals: list[int]) -> Block:
    columns = _systems(table)
    for at, digits in enumerate(decimals):
        columns += score_columns(table, at, digits)
        columns += [p_column(table, at)] if table.baseline is not None else []
    return Block(list(table.ranks), columns + length_columns(table), _cluster_starts(table))


def _groups_across(table: Table, decimals: list[int]) -> Block:
    """A row for each system, with the metrics side by side under each group."""
    columns = _systems(table)
    for title, part in [*table.named_groups.items(), (WHOLE, table)]:
        columns += side_by_side(part, title, decimals)
    columns += [mean_column(table, *own)._replace(span=(MEAN,)) for own in enumerate(decimals)]
    return Block(list(table.ranks), columns + length_columns(table), _cluster_starts(table))


def _groups_down(table: Table, decimals: list[int]) -> Iterator[Block]:
    def titled(title: str, size: str, block: Block) -> Block:
        first = block.names[0]
        titles = [Column("Group", {first: title}, is_text=True), Column("Segments", {first: size})]
        # A lone system needs neither a rank nor its name in every row.
        return block._replace(columns=titles + block.columns[2 * (len(table.all_results) == 1) :])

    whole = _ranked(table, decimals)
    yield titled(WHOLE, f"{table.segments:,}", whole)
    for name, group in table.named_groups.items():
        yield titled(name, f"{group.segments:,}", _ranked(group, decimals))
    means = {label: mean_column(table, at, decimals[at]) for at, label in enumerate(table.labels)}
    columns = [
        column if column.is_text else means.get(column.heading, Column(column.heading, {}))
        for column in whole.columns
    ]
    yield titled(MEAN, "", Block(whole.names, columns))


def _systems(table: Table) -> list[Column]:
    ranks = table.rank_ranges or table.ranks
    return [
        Column("Rank", {name: str(ranks[name]) for name in table.ranks}),
        Column("System", {name: name for name in table.ranks}, is_text=True),
    ]


def _cluster_starts(table: Table) -> list[int]:
    ranges = table.rank_ranges
    clusters = [ranges[name].cluster for name in table.ranks if name in ranges]
    return [at for at in range(1, len(clusters)) if clusters[at] != clusters[at - 1]]
