"""Sentence scores as JSON Lines, CSV, TSV or Parquet, written a batch of rows at a time."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from types import NoneType
from typing import IO, Any

from fastbleu.errors import InputError, import_extra, printable
from fastbleu.reports.columns import Columns, as_text, filled
from fastbleu.reports.escaping import csv_text
from fastbleu.reports.json_output import json_lines
from fastbleu.stored import Format

JSON_LINES_FORMAT = Format()
PARQUET_FORMAT = Format()

_BATCHES_IN_A_ROW_GROUP = 16

# Arrow's name for each type of Parquet column but text, and the cells that it can hold.
_CELL_TYPES: dict[str, set[type]] = {"bool": {bool}, "int64": {int}, "double": {int, float}}

# A spreadsheet reads this as a number, never as a formula, whatever its sign.
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")


def write_json_lines(file: IO[str], batches: Iterable[Columns]) -> None:
    file.writelines(json_lines(numbers, JSON_LINES_FORMAT, kept) for numbers, kept in batches)


def write_delimited(
    file: IO[str], batches: Iterable[Columns], delimiter: str, *, raw: bool = False
) -> int:
    """Return how many cells were changed for spreadsheets and terminals: with `raw`, none.

    Lines end in LF, for awk and its like. With those, `csv.writer` would leave a CR unquoted.
    """
    terminal, changed = file.isatty(), 0
    needs_quotes = re.compile(r"[\t\r\n]" if delimiter == "\t" else r'[,;\t"\r\n]').search

    def safe(cell: object) -> str:
        nonlocal changed
        given = printable(as_text(cell)) if terminal else as_text(cell)
        text = given if raw or _NUMBER.fullmatch(given) else csv_text(given)
        changed += text != given
        if not needs_quotes(text):
            # A spreadsheet drops an opening quote, and runs the formula or joins the rows after it.
            if raw or not text.startswith('"'):
                return text
            changed += 1
        return '"' + text.replace('"', '""') + '"'

    for index, (numbers, kept) in enumerate(batches):
        if not index:
            file.write(delimiter.join(map(safe, [*numbers, *kept])) + "\n")
        columns = [*numbers.values(), *(list(map(safe, cells)) for cells in kept.values())]
        file.write(filled(delimiter.join(["%s"] * len(columns)) + "\n", columns))
    return changed


def write_parquet(
    file: IO[bytes], batches: Iterable[Columns], signatures: Callable[[], Mapping[str, str]]
) -> None:
    """The first row group sets the columns' types. `signatures` is called after the last."""
    parquet = import_extra("pyarrow.parquet", "tables", "writing Parquet")
    import pyarrow

    groups = _row_groups(iter(batches))
    first = next(groups)
    schema = pyarrow.schema((printable(name), _type_of(cells)) for name, cells in first.items())
    with parquet.ParquetWriter(file, schema) as writer:
        for group in chain([first], groups):
            columns = list(map(_arrow_column, schema, group.values()))
            writer.write_table(pyarrow.table(columns, schema=schema))
        about = {"format": PARQUET_FORMAT.version, "signatures": signatures()}
        writer.add_key_value_metadata({"fastbleu": json.dumps(about)})


def _row_groups(batches: Iterator[Columns]) -> Iterator[dict[str, list[Any]]]:
    while some := [numbers | kept for numbers, kept in islice(batches, _BATCHES_IN_A_ROW_GROUP)]:
        yield {name: list(chain.from_iterable(batch[name] for batch in some)) for name in some[0]}


def _type_of(cells: list[Any]) -> str:
    """The first of `_CELL_TYPES` that holds all these cells, or else text."""
    if all(cell is None for cell in cells):
        return "string"
    return next((kind for kind in _CELL_TYPES if _typed(cells, kind) is not None), "string")


def _typed(cells: list[Any], kind: str) -> Any:
    """An Arrow array of one of `_CELL_TYPES`, or None if a cell would change on the way."""
    import pyarrow

    if set(map(type, cells)) <= {*_CELL_TYPES[kind], NoneType}:
        with suppress(pyarrow.ArrowInvalid, OverflowError):
            return pyarrow.array(cells, kind)
    return None


def _arrow_column(field: Any, cells: list[Any]) -> Any:
    import pyarrow

    if (kind := str(field.type)) == "string":
        texts = [
            None if cell is None else as_text(cell).encode(errors="backslashreplace")
            for cell in cells
        ]
        return pyarrow.array(texts, kind)
    if (column := _typed(cells, kind)) is None:
        raise InputError(
            f"the column {field.name!r} begins as {kind} and later holds something else, "
            "but a Parquet column has one type: write JSON Lines or CSV"
        )
    return column
