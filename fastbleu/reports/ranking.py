"""A table as a ranking: its flat records, and its sheet for people to read."""

from collections.abc import Iterator
from typing import NamedTuple

from fastbleu.ranking.plan import SIGNIFICANCE_LEVEL
from fastbleu.ranking.table import Table
from fastbleu.reports.sheet import BETTER, WORSE, Cell, Number, Record, Sheet

WHOLE, MEAN = "All segments", "Mean of groups"

# More groups than this do not fit side by side, and stand one below another.
_MOST_GROUPS_ACROSS = 10


class _Column(NamedTuple):
    heading: str
    cells: dict[str, Cell]  # by system
    is_text: bool = False


class _Block(NamedTuple):
    """A row for each system. Every block of a table has the same headings."""

    names: list[str]
    columns: list[_Column]
    cluster_starts: list[int]


def ranking_records(table: Table) -> list[Record]:
    if not table.groups:
        return [_record(table, name) for name in table.ranks]
    means = [f"{label} mean of groups" for label in table.labels]
    records = [
        {"group": None, "segments": table.segments}
        | _record(table, name)
        | {key: table.mean_of_groups(name, column) for column, key in enumerate(means)}
        for name in table.ranks
    ]
    for title, group in table.named_groups.items():
        head = {"group": title, "segments": group.segments}
        records += [head | record | dict.fromkeys(means) for record in ranking_records(group)]
    return records


def _record(table: Table, name: str) -> Record:
    record: Record = {"rank": table.ranks[name], "system": name}
    for column, label in enumerate(table.labels):
        record[label] = table.results[name][column].score
        if table.intervals:
            _, record[f"{label} low"], record[f"{label} high"] = table.intervals[name][column]
        if table.baseline is not None:
            record[f"{label} p"] = table.p_value(name, column)
    if table.rank_ranges:
        record |= zip(("best rank", "worst rank", "cluster"), table.rank_ranges[name], strict=True)
    if table.lengths:
        record |= zip(("length ratio", "empty outputs"), table.lengths[name], strict=True)
    return record


def ranking_sheet(table: Table, digits: int) -> Sheet:
    decimals = decimals_of(table, digits)
    if not table.groups:
        blocks = [_ranking(table, decimals)]
    elif len(table.groups) <= _MOST_GROUPS_ACROSS and len(table.results) > 1:
        blocks = [_groups_across(table, column, digits) for column, digits in enumerate(decimals)]
    else:
        blocks = list(_groups_down(table, decimals))
    rows: list[list[Cell]] = []
    rules: list[int] = []
    for names, columns, cluster_starts in blocks:
        rules += [len(rows) + start for start in cluster_starts]
        if rows and (len(names) > 1 or len(rows) in (1, len(blocks) - 1)):
            rules.append(len(rows))
        rows += [[column.cells.get(name, "") for column in columns] for name in names]
    columns = blocks[0].columns
    text_columns = [at for at, column in enumerate(columns) if column.is_text]
    header = [column.heading for column in columns]
    return Sheet(
        header, rows, text_columns, [*_notes(table), *closing_notes(table)], frozenset(rules)
    )


def _ranking(table: Table, decimals: list[int]) -> _Block:
    columns = _systems(table)
    for column, label in enumerate(table.labels):
        columns.append(_scores(table, column, label, decimals[column]))
        columns += _p_values(table, column, f"{label} p")
    return _Block(list(table.ranks), columns + _lengths(table), _cluster_starts(table))


def _groups_across(table: Table, column: int, digits: int) -> _Block:
    """One metric's block. The ranks and lengths are those of the first."""
    rank, system = _systems(table)
    lengths = _lengths(table)
    if column:
        rank, *lengths = (_Column(one.heading, {}) for one in (rank, *lengths))
    columns = [_Column("Metric", {table.best: table.labels[column]}, is_text=True), rank, system]
    for name, group in table.named_groups.items():
        columns.append(_scores(group, column, f"{name} (n={group.segments:,})", digits))
    columns += [
        _scores(table, column, f"{WHOLE} (n={table.segments:,})", digits),
        *_p_values(table, column, "p"),
        _means(table, column, MEAN, digits),
    ]
    return _Block(list(table.ranks), columns + lengths, [] if column else _cluster_starts(table))


def _groups_down(table: Table, decimals: list[int]) -> Iterator[_Block]:
    def titled(title: str, size: str, block: _Block) -> _Block:
        first = block.names[0]
        titles = [
            _Column("Group", {first: title}, is_text=True),
            _Column("Segments", {first: size}),
        ]
        # A lone system needs neither a rank nor its name in every row.
        return block._replace(columns=titles + block.columns[2 * (len(table.results) == 1) :])

    whole = _ranking(table, decimals)
    yield titled(WHOLE, f"{table.segments:,}", whole)
    for name, group in table.named_groups.items():
        yield titled(name, f"{group.segments:,}", _ranking(group, decimals))
    means = {label: _means(table, at, label, decimals[at]) for at, label in enumerate(table.labels)}
    columns = [
        column if column.is_text else means.get(column.heading, _Column(column.heading, {}))
        for column in whole.columns
    ]
    yield titled(MEAN, "", _Block(whole.names, columns, []))


def _systems(table: Table) -> list[_Column]:
    ranks = table.rank_ranges or table.ranks
    return [
        _Column("Rank", {name: str(ranks[name]) for name in table.ranks}),
        _Column("System", {name: name for name in table.ranks}, is_text=True),
    ]


def _scores(table: Table, column: int, heading: str, digits: int) -> _Column:
    merits = {name: table.results[name][column].merit for name in table.ranks}
    top = max(merits.values()) if len(table.results) > 1 else None
    cells: dict[str, Cell] = {}
    for name, merit in merits.items():
        mark = ""
        if table.baseline is not None and (p_value := table.p_value(name, column)):
            mark = significance_mark(p_value, merit - merits[table.baseline])
        cells[name] = Number(score_text(table, name, column, digits), merit == top, mark)
    return _Column(heading, cells)


def decimals_of(table: Table, digits: int) -> list[int]:
    """For each metric. Groups take those of the whole, so that their numbers line up."""
    return [
        digits + results[0].metric._extra_decimals(result.score for result in results)
        for results in zip(*table.results.values(), strict=True)
    ]


def score_text(table: Table, name: str, column: int, digits: int) -> str:
    text = f"{table.results[name][column].score:.{digits}f}"
    if table.intervals:
        text += f" ± {table.intervals[name][column].half_width:.{digits}f}"
    return text


def significance_mark(p_value: float, gain: float) -> str:
    return "" if p_value > SIGNIFICANCE_LEVEL else BETTER if gain > 0 else WORSE


def _p_values(table: Table, column: int, heading: str) -> list[_Column]:
    if table.baseline is None:
        return []
    cells: dict[str, Cell] = {
        name: table.plan.p_text(values[column], len(table.p_values))
        for (_, name), values in table.p_values.items()
    }
    return [_Column(heading, cells | {table.baseline: "baseline"})]


def _means(table: Table, column: int, heading: str, digits: int) -> _Column:
    means = {name: table.mean_of_groups(name, column) for name in table.ranks}
    choose = max if table.metrics[column].higher_is_better else min
    top = choose(means.values()) if len(table.results) > 1 else None
    return _Column(
        heading, {name: Number(f"{mean:.{digits}f}", mean == top) for name, mean in means.items()}
    )


def _lengths(table: Table) -> list[_Column]:
    lengths = table.lengths.items()
    ratios = _Column("Length ratio", {name: f"{own.ratio:.3f}" for name, own in lengths})
    empty = _Column("Empty outputs", {name: f"{own.empty_outputs:,}" for name, own in lengths})
    return [ratios, empty] if lengths else []


def _cluster_starts(table: Table) -> list[int]:
    clusters = [own.cluster for own in table.rank_ranges.values()]
    return [at for at in range(1, len(clusters)) if clusters[at] != clusters[at - 1]]


def _notes(table: Table) -> Iterator[str]:
    plan = table.plan
    results = zip(table.labels, table.results[table.best], strict=True)
    if lower := [label for label, result in results if not result.metric.higher_is_better]:
        yield f"lower is better: {', '.join(lower)}"
    if table.baseline is not None:
        yield (
            f"{BETTER} better, {WORSE} worse than {table.baseline} "
            f"at p <= {SIGNIFICANCE_LEVEL}; p: {plan.test_note}"
        )
        yield from bound_notes(table)
    if table.rank_ranges:
        yield (
            f"Rank: the range left open by testing all pairs on {table.labels[0]} "
            f"at p <= {SIGNIFICANCE_LEVEL}, {plan.test_note}; "
            "each cluster beats every system below it"
        )
    if table.groups:
        yield f"{WHOLE}: scored as one corpus; {MEAN}: each group counts once, whatever its size"


def bound_notes(table: Table) -> list[str]:
    parts = [table, *table.groups.values()]
    values = (p for part in parts for row in part.p_values.values() for p in row)
    return table.plan.bound_notes(values, len(table.p_values))


def closing_notes(table: Table) -> list[str]:
    notes = ["±: half the width of the 95% bootstrap interval"] if table.intervals else []
    return notes + [f"not scored: {name}" for name in table.failures]
