"""The header of a CSV or TSV file: where it stands, and what separates its names."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from fastbleu.errors import Hint, InputError, Option
from fastbleu.readers.formats.base import Source
from fastbleu.readers.formats.paths import columns_named, listed
from fastbleu.readers.formats.tables import check_chosen
from fastbleu.readers.io.line_reader import LineReader

_MOST_TITLE_LINES = 100
_MOST_HEADER_LINES = 100
_SAMPLED_ROWS = 20

_NO_HEADER = Hint.naming(
    "if the file has no header, pass {}, which numbers its columns from 1",
    Option("no_header", True),
)


class Header(NamedTuple):
    text: str  # empty if the file has none
    delimiter: str
    names: list[str]


def is_quoted(source: Source, usual: str, delimiter: str) -> bool:
    """Quotes are text only between the tabs of a format whose `usual` delimiter is the tab."""
    if source.reading.quoting:
        return source.reading.quoting == "csv"
    return not usual == delimiter == "\t"


def read_header(reader: LineReader, source: Source, delimiters: str) -> Header | None:
    """Skip to the first row that names every wanted column, or else give the most like a header."""
    opening = reader.opening_lines(_MOST_TITLE_LINES + _MOST_HEADER_LINES)
    lines = opening.raw.openings(csv.field_size_limit() << 4)
    if source.reading.no_header:
        return _numbered(source, lines, delimiters)

    def likeness(header: Header) -> tuple[int, int]:
        named = sum(bool(columns_named(column, header.names)) for column in source.columns)
        return named, sum(map(bool, header.names))

    candidates: list[Header] = []
    for index, line in enumerate(lines[:_MOST_TITLE_LINES]):
        if line.strip():
            rows = (_row(source, lines[index:], d) for d in delimiters)
            header = max(rows, key=likeness)
            if source.columns and likeness(header)[0] == len(source.columns):
                after = index + header.text.count("\n") + 1
                opening[:after].checked()
                _check_numbers(source, reader.name, header, candidates, lines[after:])
                if real := next((row for row in candidates if _is_above(source, row, line)), None):
                    return real
                reader.skip_through(opening, after - 1)
                return header
            candidates.append(header)
    if not candidates:
        return Header("", "", []) if len(lines) > _MOST_TITLE_LINES else None
    opening.checked()
    # Rows of data can have many commas, so only the first that has any is taken for a header.
    return max(candidates, key=lambda header: (likeness(header)[0], likeness(header)[1] > 1))


def positions_in(header: Header, source: Source, name: str) -> dict[str, int]:
    check_chosen(source, header.names, name)
    positions = {}
    for column in source.columns:
        if len(matching := columns_named(column, header.names)) != 1:
            # One name that is found shows that the row is a header, unless it is a number.
            named = any(columns_named(other, header.names) for other in source.columns)
            headless = not named or any(map(_is_number, source.columns))
            raise InputError(
                f"{name} has {'more than one' if matching else 'no'} column {column!r}; "
                f"its columns are {listed(header.names)}",
                hint=_NO_HEADER if headless and not source.reading.no_header else None,
            )
        (positions[column],) = matching
    return positions


def _row(source: Source, lines: Sequence[str], delimiter: str) -> Header:
    """The first row. A quote that never closes, as in a title, ends with its line."""
    for some, strict in (lines, True), (lines[:1], False):
        if not strict or (source.reading.quoting != "none" and '"' in lines[0]):
            ended = (line.rstrip("\r") + "\n" * strict for line in some)
            rows = csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=strict)
            try:
                names = next(rows, [])
            except csv.Error:
                continue
            return Header("\n".join(lines[: rows.line_num]).rstrip("\r"), delimiter, names)
    return Header(lines[0], delimiter, [])


def _is_above(source: Source, row: Header, line: str) -> bool:
    """Whether an earlier row is a full row of the table that has this line, and so is no title.

    Only its first cell may be empty where the line's is not, as above the index that pandas writes.
    """
    below = _row(source, [line], row.delimiter).names
    if len(row.names) != len(below) or len(below) < 2:
        return False
    return all(
        name.strip() or not cell for name, cell in zip(row.names[1:], below[1:], strict=True)
    )


def _is_number(cell: str) -> bool:
    return cell.strip().isdecimal() and len(cell) < 10


def _check_numbers(
    source: Source, name: str, header: Header, above: list[Header], below: list[str]
) -> None:
    """A small number names a column in pandas' header, and otherwise is a cell of some row."""
    names = [cell.strip() for cell in header.names]
    filled = list(filter(None, names))
    numbers = [c.strip() for c in source.columns if _is_number(c) and int(c) <= len(names)]
    if not numbers:
        return
    among_rows = any(
        len(row.names) == len(names) and sum(map(bool, row.names)) >= len(filled) for row in above
    )
    following = _row(source, below, header.delimiter).names if below else []
    under = (cell for head, cell in zip(names, following, strict=False) if head in numbers)
    by_pandas = filled == list(map(str, range(len(filled))))
    if among_rows or (not by_pandas and any(map(_is_number, under))):
        raise InputError(
            f"{name} has {numbers[0]!r} in what looks like a row of data, not in a header",
            hint=_NO_HEADER,
        )


def _numbered(source: Source, lines: list[str], delimiters: str) -> Header | None:
    """The delimiter is the one that gives most of the opening rows the same number of cells."""
    if not any(map(str.strip, lines)):
        return None
    needed = max((int(column) for column in source.columns if _is_number(column)), default=1)
    # One column of TSV is a sentence on each line, whatever its commas.
    delimiters = delimiters[:1] if needed == 1 and delimiters[0] == "\t" else delimiters
    usual = {
        d: Counter(_widths(lines, d, is_quoted(source, delimiters[0], d)) or [1]).most_common(1)[0]
        for d in delimiters
    }
    delimiter = max(usual, key=lambda d: (usual[d][0] > 1, usual[d][1], usual[d][0] >= needed))
    return Header("", delimiter, [str(number + 1) for number in range(usual[delimiter][0])])


def _widths(lines: list[str], delimiter: str, quoted: bool) -> list[int]:
    """The cells in each opening row that is not empty."""
    text = "\n".join(lines)
    if quoted:
        cell = rf'(?:(?<=[\n{re.escape(delimiter)}])|\A)"(?:[^"]++|"")*+(?:"|\Z)'
        text = re.sub(cell, "x", text)
    rows = (row for row in text.split("\n") if row.strip(f" \r{delimiter}"))
    return [row.count(delimiter) + 1 for row in rows][:_SAMPLED_ROWS]
