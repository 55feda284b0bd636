"""JSON Lines parsed by pyarrow, which skips the unwanted fields and releases the GIL.

The first record supplies the schema. A block is given up on at anything in which pyarrow could
differ from `json`: another type, a null, an absent field, a line that is not one object.
"""

import functools
from collections.abc import Sequence
from typing import Any

from fastbleu.errors import InputError
from fastbleu.readers.formats.arrow_rows import ArrowRows
from fastbleu.readers.formats.base import Source
from fastbleu.readers.formats.paths import Steps, is_whole, steps_to, value_at
from fastbleu.readers.formats.tables import parse_rows
from fastbleu.readers.io.arrow_memory import is_cramped
from fastbleu.readers.io.line_reader import Lines
from fastbleu.readers.io.parsed import Parsed

# A smaller block is parsed sooner than pyarrow is imported.
SMALLEST_BLOCK = 1 << 16

_OPEN, _CLOSE, _RETURN = b"{}\r"
_SCALARS = {str: "string", int: "int64", bool: "bool_"}


@functools.cache
def _is_usable() -> bool:
    if is_cramped():
        return False
    try:
        import pyarrow.json  # noqa: F401
    except ImportError:
        return False
    return True


def parsed_by_arrow(
    source: Source, lines: Lines, first: dict[str, Any], watched: Sequence[str]
) -> Parsed | None:
    raw = lines.raw
    if raw.ends[-1] - raw.starts[0] < SMALLEST_BLOCK or not _is_usable():
        return None
    last = raw.ends - 1 - (raw.data[raw.ends - 1] == _RETURN)
    # With these, no value spans two lines, so as many values as lines are one on each.
    if (raw.data[raw.starts] != _OPEN).any() or (raw.data[last] != _CLOSE).any():
        return None
    steps = {column: steps_to(first, column) or () for column in [*source.columns, *watched]}
    if not all(map(is_whole, steps.values(), steps)) or any(... in one for one in steps.values()):
        return None
    # A number is scored as it is spelled, which pyarrow forgets.
    if any(type(value_at(first, steps[column])) is int for column in source.text_columns):
        return None
    if (schema := _schema(first, list(steps.values()))) is None:
        return None
    if (batch := _batch(lines, schema)) is None or len(batch) != len(lines):
        return None
    rows = ArrowRows(batch, steps, lines.where)
    try:
        return parse_rows(source, rows, watched) if rows.is_complete() else None
    except InputError:
        return None


def _batch(lines: Lines, schema: Any) -> Any:
    import pyarrow as pa
    from pyarrow import json

    data = lines.end_to_end()
    try:
        table = json.read_json(
            pa.BufferReader(pa.py_buffer(data)),
            json.ReadOptions(use_threads=False, block_size=len(data) + 1),
            json.ParseOptions(pa.schema(schema), unexpected_field_behavior="ignore"),
        )
        (batch,) = table.to_batches()
        batch.validate()
    except (ValueError, pa.ArrowNotImplementedError):
        return None
    return batch


def _schema(value: Any, paths: list[Steps]) -> Any:
    """The type of just these paths into a value, or None where pyarrow would change a cell."""
    import pyarrow as pa

    if () in paths:
        if any(paths):
            return None
        if type(value) is list and value and (item := _schema(value[0], paths)) is not None:
            return pa.list_(item)
        return getattr(pa, _SCALARS[type(value)])() if type(value) in _SCALARS else None
    if isinstance(value, list):
        # Items share a type, which the first path's item stands for.
        index = paths[0][0]
        if not isinstance(index, int) or not -len(value) <= index < len(value):
            return None
        item = _schema(value[index], [steps[1:] for steps in paths])
        return None if item is None else pa.list_(item)
    names = dict.fromkeys(steps[0] for steps in paths)
    if not isinstance(value, dict) or not all(name in value for name in names):
        return None
    fields = {
        name: _schema(value[name], [steps[1:] for steps in paths if steps[0] == name])
        for name in names
    }
    return None if any(kind is None for kind in fields.values()) else pa.struct(fields)
