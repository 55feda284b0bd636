"""The values in a file of JSON: one on each line, or in one array. Blank lines are skipped."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from fastbleu import limits, parallel
from fastbleu.errors import Hint, InputError, Option
from fastbleu.readers.formats.sources import Location, Shard, shards_of
from fastbleu.readers.io.blocks import Block, Blocks, unparsed, until_used
from fastbleu.readers.io.line_reader import LineReader, Lines
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.io.streams import opened
from fastbleu.readers.options import Reading
from fastbleu.text.texts import Texts

# Whether a list that is a whole file is one record, as on any line, rather than an array of them.
IsRecord = Callable[[list[Any]], bool]

_DECODER = json.JSONDecoder(strict=False)
_SPACES = re.compile(r"[ \t\r\n]*")
_OPENING_LINES = 10
_LINES_BY_NAME = (".jsonl", ".ndjson")


def read_json_lines(location: Location, reading: Reading) -> Iterator[tuple[int, Any]]:
    """Each line's number and value."""
    for lines in _parts(location, reading, lambda _: True):
        yield from zip(lines.numbers.tolist(), values_of(lines), strict=True)


def read_records(
    location: Location, reading: Reading, is_record: IsRecord
) -> Iterator[tuple[str, Any]]:
    """Each value with its place."""
    for lines in _parts(location, reading, is_record):
        yield from zip(map(lines.where, range(len(lines))), values_of(lines), strict=True)


def _parts(location: Location, reading: Reading, is_record: IsRecord) -> Iterator[Lines]:
    encoding = reading.for_hypotheses().encoding
    for shard in shards_of(location, "hyp_encoding"):
        for block in value_blocks(shard, encoding, parallel.CHUNK_SIZE, unparsed, is_record):
            yield block.rows


def value_blocks(
    shard: Shard,
    encoding: str,
    size: int,
    parse: Callable[[Lines], Parsed],
    is_record: IsRecord = lambda _: False,
) -> Blocks:
    """Rows that each hold the text of one value."""
    with opened(shard, encoding) as stream:
        reader = LineReader(stream, shard, size, keep_marks=False)
        if shard.stop is None and is_document(reader, is_record):
            for lines in _items(reader, size):
                yield from until_used(Block(lines, parse))
        else:
            yield from reader.blocks(parse, Lines.filled)


def is_document(reader: LineReader, is_record: IsRecord = lambda _: False) -> bool:
    """Whether the file is one value: spread over lines, or an array of records on one line."""
    if reader.shard.suffix in _LINES_BY_NAME or reader.opening.startswith(b'{"'):
        return False
    if reader.opening.startswith(b"[") and reader.first_line_exceeds(limits.MAX_DOCUMENT_SIZE):
        return True
    lines = reader.opening_lines(_OPENING_LINES)
    lines = lines[lines.filled()]
    first = lines[:1].checked().strings()[0].strip() if lines else ""
    if not first.startswith("[") and first != "{":
        return False
    try:
        value = _DECODER.decode(first)
    except (ValueError, RecursionError):
        return True
    return len(lines) == 1 and not is_record(value)


def _too_large(name: str) -> InputError:
    return InputError(
        f"{name} is one JSON value, past the limit of {limits.MAX_DOCUMENT_SIZE:,} bytes",
        hint="save it as JSON Lines, with one record on each line",
    )


def _items(reader: LineReader, size: int) -> Iterator[Lines]:
    """An array's items, or an object as the only one."""
    if (text := reader.text(limits.MAX_DOCUMENT_SIZE)) is None:
        raise _too_large(reader.name)
    unit = "line" if "\n" in text.strip() else "record"
    items: list[str] = []
    numbers: list[int] = []
    number, counted_to, full_at = int(unit == "line"), 0, size
    for start, end in _spans(text, reader.name):
        number += text.count("\n", counted_to, start) if unit == "line" else 1
        counted_to = start
        items.append(text[start:end])
        numbers.append(number)
        if end >= full_at:
            yield Lines(reader.shard, Texts.of(items), np.array(numbers), unit)
            items, numbers, full_at = [], [], end + size
    if items:
        yield Lines(reader.shard, Texts.of(items), np.array(numbers), unit)


def _spans(text: str, name: str) -> Iterator[tuple[int, int]]:
    def after_spaces(position: int) -> int:
        return _SPACES.match(text, position).end()  # type: ignore[union-attr]

    start = after_spaces(0)
    try:
        if not text.startswith("[", start):
            # Tools such as jq write indented objects one after the other.
            while start < len(text):
                yield start, (end := _DECODER.raw_decode(text, start)[1])
                start = after_spaces(end)
            return
        position = after_spaces(start + 1)
        more = not text.startswith("]", position)
        while more:
            yield position, (end := _DECODER.raw_decode(text, position)[1])
            position = after_spaces(end)
            if more := text.startswith(",", position):
                position = after_spaces(position + 1)
        if not text.startswith("]", position):
            raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
        if (position := after_spaces(position + 1)) < len(text):
            raise json.JSONDecodeError("Extra data", text, position)
    except json.JSONDecodeError as error:
        problem = f"{name}, line {error.lineno:,} is not JSON ({error.msg}: column {error.colno})"
        raise InputError(problem) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name} is not JSON ({error})") from None


def values_of(lines: Lines) -> list[Any]:
    values: list[Any] = []
    texts, decode = lines.checked().strings(), _DECODER.decode
    try:
        for text in texts:
            values.append(decode(text))
    except (ValueError, RecursionError) as error:
        row = len(values)
        cause = str(error)
        if isinstance(error, json.JSONDecodeError):
            cause = f"{error.msg}: column {error.colno}"
        hint: Hint | str = "JSON Lines has one whole value on each line"
        if texts[row].strip() in ("[", "{"):
            hint = f"{hint}; give a file that is one array the suffix .json"
        elif not texts[row].lstrip().startswith(("{", "[")):
            hint = Hint.naming(
                "if the file has another format, name it with {}", Option("table_format")
            )
        raise InputError(f"{lines.where(row)} is not JSON ({cause})", hint=hint) from None
    return values
