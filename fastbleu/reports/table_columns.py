"""The columns from which the sheets of a ranking are put together."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fastbleu.ranking.plan import SIGNIFICANCE_LEVEL
from fastbleu.ranking.table import Table
from fastbleu.reports.grid import BETTER, WORSE, Cell, Number, Sheet, Title


class Column(NamedTuple):
    heading: str
    cells: Mapping[str, Cell]  # by system
    is_text: bool = False
    span: Title = ()  # the title over this column and its neighbours


class Block(NamedTuple):
    """A row for each system. Every block of a sheet has the same headings."""

    names: list[str]
    columns: list[Column]
    cluster_starts: Sequence[int] = ()


def sheet_of(blocks: Sequence[Block], notes: Sequence[str]) -> Sheet:
    rows: list[list[Cell]] = []
    rules: list[int] = []
    for names, columns, cluster_starts in blocks:
        rules += [len(rows) + start for start in cluster_starts]
        # Blocks of a single row are not ruled off, except for the first and the last.
        if rows and (len(names) > 1 or len(rows) in (1, len(blocks) - 1)):
            rules.append(len(rows))
        rows += [[column.cells.get(name, "") for column in columns] for name in names]
    columns = blocks[0].columns
    text_columns = [at for at, column in enumerate(columns) if column.is_text]
    header, spans = [column.heading for column in columns], [column.span for column in columns]
    return Sheet(header, rows, text_columns, notes, frozenset(rules), spans if any(spans) else ())


def side_by_side(table: Table, title: str, decimals: Sequence[int]) -> list[Column]:
    """Every metric's scores under one title. Marks stand for the p-values."""
    return [
        column._replace(span=(title, f"(n={table.segments:,})"))
        for at, digits in enumerate(decimals)
        for column in score_columns(table, at, digits)
    ]


def score_columns(table: Table, column: int, digits: int) -> list[Column]:
    """One metric's scores, and their intervals if the plan shows those."""
    results = {name: own[column] for name, own in table.all_results.items()}
    top = max(result.merit for result in results.values()) if len(results) > 1 else None
    cells = {}
    for name in table.results:
        result, mark = results[name], ""
        if table.baseline is not None and (p_value := table.p_value(name, column)):
            mark = significance_mark(p_value, result.merit - results[table.baseline].merit)
        cells[name] = Number(f"{result.score:.{digits}f}", result.merit == top, mark)
    scores = Column(table.labels[column], cells)
    if not table.plan.confidence:
        return [scores]
    intervals = {name: interval_text(table, name, column, digits) for name in table.results}
    return [scores, Column(f"{scores.heading} interval", intervals)]


def interval_text(table: Table, name: str, column: int, digits: int) -> str:
    if not table.intervals:
        return ""
    _, low, high = table.intervals[name][column]
    return f"[{low:.{digits}f}, {high:.{digits}f}]"


def significance_mark(p_value: float, gain: float) -> str:
    return "" if p_value > SIGNIFICANCE_LEVEL else BETTER if gain > 0 else WORSE


def p_column(table: Table, column: int) -> Column:
    tested = table.p_values.items()
    cells = {name: table.plan.p_text(own[column], len(tested)) for (_, name), own in tested}
    if table.baseline is not None:
        cells[table.baseline] = "baseline"
    return Column(f"{table.labels[column]} p", cells)


def mean_column(table: Table, column: int, digits: int) -> Column:
    means = {name: table.mean_of_groups(name, column) for name in table.all_results}
    choose = max if table.metrics[column].higher_is_better else min
    top = choose(means.values()) if len(means) > 1 else None
    cells = {name: Number(f"{mean:.{digits}f}", mean == top) for name, mean in means.items()}
    return Column(table.labels[column], cells)


def length_columns(table: Table) -> list[Column]:
    lengths = table.lengths.items()
    ratios = Column("Length ratio", {name: f"{own.ratio:.3f}" for name, own in lengths})
    empty = Column("Empty outputs", {name: f"{own.empty_outputs:,}" for name, own in lengths})
    return [ratios, empty] if lengths else []
