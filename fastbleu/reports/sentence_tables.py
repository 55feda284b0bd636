"""Sentence scores as JSON Lines, CSV, TSV or Parquet, written a batch of rows at a time."""

import csv
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import IO, Any, NamedTuple

from fastbleu.engine.runs import Chunk
from fastbleu.errors import InputError, import_extra, printable
from fastbleu.metrics.base import Result, TextMetric
from fastbleu.reports.escaping import csv_text
from fastbleu.stored import FORMAT_VERSION

_BATCHES_IN_A_ROW_GROUP = 16

# A spreadsheet reads this as a number, never as a formula, whatever its sign.
_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")


class Columns(NamedTuple):
    """The same rows of the line numbers and scores, and of the columns kept from the input."""

    numbers: dict[str, list[Any]]
    kept: dict[str, list[Any]]


def results_of(chunk: Chunk, metrics: Sequence[TextMetric[Any]]) -> list[Result[Any]]:
    return [
        metric.result(tally.sums, tally.segments, tally.source, tally.blocks[0], workers=1)
        for metric, tally in zip(metrics, chunk.tallies, strict=False)
    ]


def columns_of(chunk: Chunk, metrics: Sequence[TextMetric[Any]], decimals: int | None) -> Columns:
    numbers = {"line": chunk.lines.tolist()}
    for result in results_of(chunk, metrics):
        scores = result.sentence_scores.tolist()
        # NumPy's rounding is not the printed one, and a row must agree with its line of text.
        rounded = scores if decimals is None else [round(score, decimals) for score in scores]
        numbers[result.metric.name] = rounded
    kept: dict[str, list[Any]] = {}
    for given, cells in chunk.kept.items():
        name = given
        while name in numbers or (name != given and name in chunk.kept):
            name = f"input_{name}"
        kept[name] = cells
    return Columns(numbers, kept)


def filled(template: str, columns: Sequence[Sequence[object]]) -> str:
    """A `%` template, once for each row of the columns."""
    return (template * len(columns[0])) % tuple(chain.from_iterable(zip(*columns, strict=True)))


def as_text(cell: object) -> str:
    """A kept cell, in a format that holds only text: lists and objects become JSON."""
    if isinstance(cell, list | dict | bool):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return "" if cell is None else str(cell)


def write_json_lines(file: IO[str], batches: Iterable[Columns]) -> None:
    # On a terminal, escapes keep a cell's control characters from acting.
    encode = json.JSONEncoder(ensure_ascii=file.isatty(), default=str).encode
    for numbers, kept in batches:
        fields = (f"{encode(name).replace('%', '%%')}: %s" for name in [*numbers, *kept])
        cells = [[encode(_finite(cell)) for cell in column] for column in kept.values()]
        file.write(filled(f"{{{', '.join(fields)}}}\n", [*numbers.values(), *cells]))


def _finite(cell: Any) -> Any:
    """JSON has no NaN and no infinity."""
    if isinstance(cell, list):
        return list(map(_finite, cell))
    if isinstance(cell, dict):
        return {key: _finite(value) for key, value in cell.items()}
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


def write_delimited(file: IO[str], batches: Iterable[Columns], delimiter: str) -> None:
    terminal = file.isatty()

    def safe(cell: object) -> str:
        text = printable(as_text(cell)) if terminal else as_text(cell)
        return text if _NUMBER.fullmatch(text) else csv_text(text)

    writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    for index, (numbers, kept) in enumerate(batches):
        if not index:
            writer.writerow(map(safe, [*numbers, *kept]))
        cells = [map(safe, column) for column in kept.values()]
        writer.writerows(zip(*numbers.values(), *cells, strict=True))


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
        about = {"format": FORMAT_VERSION, "signatures": signatures()}
        writer.add_key_value_metadata({"fastbleu": json.dumps(about)})


def _row_groups(batches: Iterator[Columns]) -> Iterator[dict[str, list[Any]]]:
    while some := [numbers | kept for numbers, kept in islice(batches, _BATCHES_IN_A_ROW_GROUP)]:
        yield {name: list(chain.from_iterable(batch[name] for batch in some)) for name in some[0]}


def _type_of(cells: list[Any]) -> Any:
    """The type of numbers, booleans, times or bytes that all these cells have, or else text."""
    import pyarrow
    from pyarrow import types

    try:
        kind = pyarrow.array(cells).type
    except (pyarrow.ArrowException, OverflowError, UnicodeError):
        return pyarrow.string()
    plain = (types.is_primitive(kind) or types.is_binary(kind)) and not types.is_null(kind)
    return kind if plain else pyarrow.string()


def _arrow_column(field: Any, cells: list[Any]) -> Any:
    import pyarrow

    if field.type == pyarrow.string():
        texts = [
            None if cell is None else as_text(cell).encode(errors="backslashreplace")
            for cell in cells
        ]
        return pyarrow.array(texts, field.type)
    try:
        column = pyarrow.array(cells)
        if column.type in (field.type, pyarrow.null(), pyarrow.int64(), pyarrow.float64()):
            cast = column.cast(field.type)
            if column.null_count == len(column) or cast.cast(column.type).equals(column):
                return cast
    except (pyarrow.ArrowException, OverflowError, UnicodeError):
        pass
    raise InputError(
        f"the column {field.name!r} begins as {field.type} and later holds something else, "
        "but a Parquet column has one type: write JSON Lines or CSV"
    )
