"""The main command's JSON and bare scores, with further rows for groups of segments."""

from fastbleu.errors import printable
from fastbleu.ranking.table import Table
from fastbleu.reports.json_output import json_text
from fastbleu.reports.scores import Style, headline, score_record, scores_of
from fastbleu.reports.system_table import system_records
from fastbleu.reports.table_notes import MEAN, WHOLE
from fastbleu.stored import Format

JSON_FORMAT = Format()


def groups_json(table: Table, style: Style) -> str:
    """What sacrebleu would print for the whole and for each group, an object on each line."""
    rows = [
        {"group": title, "segments": part.segments} | record
        for title, part in [(None, table), *table.named_groups.items()]
        for record in _records(part, style)
    ]
    for row, name in enumerate(table.results):
        for column, metric in enumerate(table.metrics):
            mean = table.mean_of_groups(name, column)
            if len(table.results) == 1:
                rows[column]["mean_of_groups"] = round(mean, style.decimals)
            else:
                rows[row][f"{metric.name} mean of groups"] = mean
    lines = (json_text(row | {"format": JSON_FORMAT.version}) for row in rows)
    return "[\n{}\n]".format(",\n".join(lines))


def groups_lines(table: Table, style: Style) -> str:
    """For one system: each group's name, then its scores, with tabs between them."""
    (name,) = table.results
    rows = [
        [printable(title), *(headline(score, style) for score in scores_of(part)[name])]
        for title, part in [(WHOLE, table), *table.named_groups.items()]
    ]
    means = (table.mean_of_groups(name, column) for column in range(len(table.labels)))
    return "\n".join(map("\t".join, [*rows, [MEAN, *map(style.number, means)]]))


def _records(table: Table, style: Style) -> list[dict[str, object]]:
    if len(table.results) > 1:
        return system_records(table, style)
    return [score_record(score, style) for score in scores_of(table)[table.best]]
