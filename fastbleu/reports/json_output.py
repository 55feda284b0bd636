"""JSON and JSON Lines, with a format version, and with nothing in them that drives a terminal."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from fastbleu.reports.columns import columns_beside, filled
from fastbleu.stored import Format

# The characters of `errors.printable` that `json` itself leaves as they are.
_UNESCAPED = r"[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"

_encode = json.JSONEncoder(ensure_ascii=False).encode


def json_text(value: object, *, indent: int | None = None) -> str:
    """Letters of any script stay readable. A parser gives back exactly the same strings."""
    return _escaped(json.dumps(value, indent=indent, ensure_ascii=False))


def json_lines(fields: Mapping[str, Any], kind: Format, kept: Mapping[str, list[Any]] = {}) -> str:
    """An object on each line: `fields`, the columns `kept` from the input, and the format version.

    A field is a list with a value for each line, or one value for all lines. At least one is a
    list. JSON has no infinity and no NaN: a score is then "inf" or null, and a kept cell null.
    """
    version = {"format": kind.version}
    cells = columns_beside({name: [] for name in [*fields, *version]}, kept).kept
    places, columns = [], []
    for name, value in {**fields, **cells, **version}.items():
        if isinstance(value, list):
            places.append(f"{_in_template(name)}: %s")
            columns.append(_cells(value) if name in cells else _scores(value))
        else:
            places.append(f"{_in_template(name)}: {_in_template(value)}")
    return _escaped(filled(f"{{{', '.join(places)}}}\n", columns))


def _escaped(text: str) -> str:
    if text.isascii() and "\x7f" not in text:
        return text
    return re.sub(_UNESCAPED, lambda found: f"\\u{ord(found[0]):04x}", text)


def _in_template(value: object) -> str:
    return _encode(value).replace("%", "%%")


def _scores(values: list[Any]) -> Sequence[object]:
    """A column of one type. Python prints a finite number as JSON has it."""
    if values and type(values[0]) not in (int, float):
        return list(map(_encode, values))
    if math.isfinite(sum(values)):
        return values
    return [n if math.isfinite(n) else "null" if math.isnan(n) else f'"{n}"' for n in values]


def _cells(cells: list[Any]) -> list[str]:
    return [_encode(_finite(cell)) for cell in cells]


def _finite(cell: Any) -> Any:
    if isinstance(cell, list):
        return list(map(_finite, cell))
    if isinstance(cell, dict):
        return {key: _finite(value) for key, value in cell.items()}
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell
