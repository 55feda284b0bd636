"""Tables in JSON. pyarrow parses a block if it can, and `json` is the judge of any other."""

from contextlib import closing
from functools import cache, partial
from typing import Any

import numpy as np

from fastbleu import parallel
from fastbleu.errors import Hint, InputError, Option
from fastbleu.inputs.containers import is_missing
from fastbleu.readers.formats.base import FileFormat, Source
from fastbleu.readers.formats.json_values import (
    LINES_BY_NAME,
    Items,
    JsonRows,
    is_document,
    value_blocks,
    values_of,
)
from fastbleu.readers.formats.paths import (
    Steps,
    follow,
    is_whole,
    listed,
    no_column,
    paths_in,
    steps_to,
    value_at,
)
from fastbleu.readers.formats.record_checks import findings_in_records
from fastbleu.readers.formats.tables import WHOLE_RECORD, check_chosen, id_like, parse_rows
from fastbleu.readers.io.blocks import Block, Blocks, Cursor, unparsed, until_used
from fastbleu.readers.io.cells import Cells
from fastbleu.readers.io.line_reader import LineReader, Lines
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.io.streams import byte_ranges, opened
from fastbleu.text.texts import Strings, Texts
from fastbleu.tokenizers.units import without_trailing_whitespace

_KINDS = {dict: "an object", list: "a list", str: "a string", bool: "true or false"}


def _blocks(source: Source, shard: Shard, size: int) -> Blocks:
    with closing(_rows(source, shard, size)) as found:
        cursor = Cursor(found)
        if not cursor.block:
            return
        # Another format is named as such now, before its lines are miscounted as rows.
        lines, optional = cursor.block.rows[:1], _optional_column(source)
        record = _first_record(source, lines)
        for column in source.columns:
            if column not in (optional, WHOLE_RECORD):
                follow(record, column, lines.where(0), _hint(source, column))
        # A column that every record lacks is a wrong name, rather than missing hypotheses.
        unseen = optional if shard.stop is None else None
        while block := cursor.block:
            if unseen is not None and _any_has(values_of(block.rows), unseen):
                unseen = None
            cursor.advance((yield Block(block.rows, partial(_parse, source, record))))
        if unseen is not None:
            raise no_column(record, unseen, lines.where(0))


def _rows(source: Source, shard: Shard, size: int) -> Blocks:
    """The file's records. One object with a list for each column is turned into records."""
    with closing(value_blocks(shard, source.reading.encoding, size, source.is_record)) as found:
        cursor = Cursor(found)
        if (
            (block := cursor.block)
            and len(block) == 1
            and _may_hold_columns(source, shard, block.rows)
        ):
            cursor.advance(None)
            decoded = cache(partial(_by_columns, source, block.rows))
            if cursor.block is None and (rows := decoded(False)):
                block = Block(Items(shard.name, decoded, np.arange(len(rows)), True), unparsed)
            yield from until_used(block)
        while block := cursor.block:
            cursor.advance((yield block))


def _may_hold_columns(source: Source, shard: Shard, rows: JsonRows) -> bool:
    """In an array or in JSON Lines, a lone list of references is one segment's."""
    if source.is_record or shard.stop is not None or (isinstance(rows, Items) and rows.in_array):
        return False
    return source.has_hypotheses or shard.suffix not in LINES_BY_NAME


def _by_columns(source: Source, rows: JsonRows, numbers_as_text: bool) -> list[Any]:
    """A record for each item, if the columns of text are lists of one length; otherwise none."""
    (record,) = values_of(rows, numbers_as_text=numbers_as_text)
    if not isinstance(record, dict):
        return []
    columns = {}
    for name in *source.columns, *id_like(source, list(record)):
        if not (steps := steps_to(record, name)):
            return []
        cells = value_at(record, steps)
        # pandas writes each column as an object, with the numbers of the rows as its keys.
        numbered = isinstance(cells, dict) and all(map(str.isdecimal, cells))
        columns[name] = list(cells.values()) if numbered else cells
    wanted = [columns[name] for name in source.text_columns or source.columns]
    if not all(isinstance(cells, list) for cells in wanted) or len(set(map(len, wanted))) != 1:
        return []
    count = len(wanted[0])
    fitting = (
        c if isinstance(c, list) and len(c) == count else [c] * count for c in columns.values()
    )
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*fitting, strict=True)]


def _hint(source: Source, column: str) -> Hint | None:
    if column != source.reading.hyp_column:
        return None
    options = Option("missing", "skip"), Option("missing", "empty")
    return Hint.naming("if only some records lack it, pass {} or {}", *options)


def _optional_column(source: Source) -> str | None:
    return (source.reading.hyp_column or None) if source.reading.allows_absent else None


def _any_has(records: list[Any], column: str) -> bool:
    return any(is_whole(steps_to(record, column) or (), column) for record in records)


def _first_record(source: Source, lines: JsonRows) -> dict[str, Any]:
    (record,) = values_of(lines[:1])
    if WHOLE_RECORD in source.columns and not isinstance(record, dict):
        return {}
    record = _checked_record(record, lines.where(0))
    check_chosen(source, paths_in(record), lines.where(0))
    return record


def _checked_record(record: Any, where: str) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise InputError(
            f"{where} holds {_kind(record)}, but a table in JSON has an object for each row, "
            'such as {"prediction": "..."}'
        )
    return record


def _parse(source: Source, opening: dict[str, Any], lines: JsonRows) -> Parsed:
    first = _first_record(source, lines)
    watched = id_like(source, list(first))
    parsed = None
    if isinstance(lines, Lines) and WHOLE_RECORD not in source.columns:
        from fastbleu.readers.formats.arrow_json import parsed_by_arrow

        parsed = parsed_by_arrow(source, lines, first, watched)
    parsed = parsed or parse_rows(source, _Records(source, lines), watched)
    parsed.findings += findings_in_records(source, opening, lines)
    return parsed


class _Records:
    def __init__(self, source: Source, lines: JsonRows) -> None:
        self.source, self.lines, self.records = source, lines, values_of(lines)
        self._as_spelled = cache(
            lambda row: values_of(lines[row : row + 1], numbers_as_text=True)[0]
        )

    def where(self, row: int) -> str:
        return self.lines.where(row)

    def values(self, column: str) -> list[Any]:
        if column == WHOLE_RECORD:
            return self.records
        if (
            (steps := steps_to(self.records[0], column))
            and is_whole(steps, column)
            and ... not in steps
        ):
            try:
                return _along(self.records, steps)
            except (LookupError, TypeError):
                pass
        return [self._value(record, column, row) for row, record in enumerate(self.records)]

    def _value(self, record: Any, column: str, row: int) -> Any:
        if column == WHOLE_RECORD:
            return record
        if isinstance(record, dict) and (steps := steps_to(record, column)):
            return value_at(record, steps)
        _checked_record(record, self.where(row))
        if column != _optional_column(self.source):
            raise no_column(record, column, self.where(row), _hint(self.source, column))
        return None

    def cells(self, column: str) -> Cells:
        values = self.values(column)
        if (strings := Strings.locate(tuple(values))) is not None:
            return Cells(without_trailing_whitespace(strings.utf8()))
        rows = [self._strings(cell, column, row) for row, cell in enumerate(values)]
        texts = Texts.of(text for items in rows for text in items)
        return Cells(without_trailing_whitespace(texts), np.array(list(map(len, rows)), np.int64))

    def _strings(self, cell: Any, column: str, row: int) -> list[str]:
        # A number alone is the text that spells it, but a list of numbers is token ids.
        if type(cell) is int and cell:
            return [str(cell)]
        if type(cell) in (int, float) and not is_missing(cell):
            return [str(self._value(self._as_spelled(row), column, row))]
        inner = cell
        while type(inner) is list and len(inner) == 1 and type(inner[0]) is list:
            inner = inner[0]
        items = [
            item for item in (inner if type(inner) is list else [inner]) if not is_missing(item)
        ]
        for item in items:
            if type(item) is not str:
                paths = [f"{column}.{path}" for path in paths_in(cell)]
                raise InputError(
                    f"{self.where(row)} has {_kind(item)} in the column {column!r}, "
                    "where text belongs",
                    hint=f"its paths are {listed(paths)}" if type(item) in (dict, list) else None,
                )
        return items


def _along(values: list[Any], steps: Steps) -> list[Any]:
    """The same steps into every record."""
    for step in steps:
        if isinstance(step, int) and str in map(type, values):
            raise TypeError  # a string can be indexed, but it is no list
        values = [value[step] for value in values]
    return values


def _kind(value: Any) -> str:
    return "null" if is_missing(value) else _KINDS.get(type(value), "a number")


def _split(source: Source, shard: Shard, size: int) -> list[Shard]:
    if len(shards := byte_ranges(shard, source.reading.encoding, size)) == 1:
        return shards
    with opened(shard, source.reading.encoding) as stream:
        reader = LineReader(stream, shard, parallel.CHUNK_SIZE)
        if len(reader.opening_lines(2)) < 2 or is_document(reader, source.is_record):
            return [shard]
    if _optional_column(source):
        # Only a reader of the whole file can tell a wrong column from hypotheses that are missing.
        with closing(_blocks(source, shard, parallel.CHUNK_SIZE)) as blocks:
            any(block.parsed().absent_count < len(block) for block in blocks)
    return shards


JSON_LINES = FileFormat(
    "jsonl",
    "JSON Lines",
    _blocks,
    (".jsonl", ".ndjson", ".json"),
    has_columns=True,
    has_lists=True,
    split=_split,
)
