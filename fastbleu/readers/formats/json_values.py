"""The values in a file of JSON: one on each line, or in one array. Blank lines are skipped."""

import json
import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from fastbleu import limits
from fastbleu.arrays import Array, Int64s
from fastbleu.errors import Hint, InputError, Option
from fastbleu.readers.io.blocks import Block, Blocks, unparsed, until_used
from fastbleu.readers.io.line_reader import LineReader, Lines, whole_text
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.io.streams import opened

# Whether a list that is a whole file is one record, as on any line, rather than an array of them.
IsRecord = Callable[[list[Any]], bool]

_DECODER = json.JSONDecoder(strict=False)
_NUMBERS_AS_TEXT = json.JSONDecoder(strict=False, parse_int=str, parse_float=str)
_FILLED = re.compile(r"[^ \t\r\n]")
_OPENING_LINES = 10
LINES_BY_NAME = (".jsonl", ".ndjson")


class NotJsonError(InputError):
    """A line or a file is not JSON. A caller that only guessed the format has a better hint."""


class Items:
    """Some records of a file that was decoded whole.

    `decoded` gives all of them, with their numbers as text if it is passed True.
    """

    def __init__(
        self, name: str, decoded: Callable[[bool], list[Any]], indices: Int64s, in_array: bool
    ) -> None:
        self.name, self.decoded, self.indices = name, decoded, indices
        self.in_array = in_array

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, rows: slice | Array) -> "Items":
        return Items(self.name, self.decoded, self.indices[rows], self.in_array)

    def where(self, row: int) -> str:
        return f"{self.name}, record {self.indices[row] + 1:,}"


JsonRows = Lines | Items


def value_blocks(shard: Shard, encoding: str, size: int, is_record: IsRecord | None) -> Blocks:
    """Blocks of `JsonRows`, for `values_of`."""
    with opened(shard, encoding) as stream:
        reader = LineReader(stream, shard, size)
        if shard.stop is not None or not is_document(reader, is_record):
            yield from reader.blocks(unparsed, Lines.filled)
            return
        hint = "save it as JSON Lines, with one record on each line"
        text = whole_text(reader, "one JSON value", hint)
    decoded = cache(partial(_records, text, shard.name))
    count = len(decoded(False))
    items = Items(shard.name, decoded, np.arange(count), bool(re.match(r"\s*\[", text)))
    step = 1 + size * count // len(text)
    for start in range(0, count, step):
        yield from until_used(Block(items[start : start + step], unparsed))


def is_document(reader: LineReader, is_record: IsRecord | None) -> bool:
    """Whether the file is one value: spread over lines, or an array of records on one line."""
    if reader.shard.suffix in LINES_BY_NAME or reader.opening.startswith(b'{"'):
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
    return len(lines) == 1 and not (is_record and is_record(value))


def _records(text: str, name: str, numbers_as_text: bool) -> list[Any]:
    """The items of an array, or objects that follow one another, as jq writes them."""
    records: list[Any] = []
    decoder, end = _NUMBERS_AS_TEXT if numbers_as_text else _DECODER, 0
    try:
        while start := _FILLED.search(text, end):
            if start[0] == "[" and not records:
                return decoder.decode(text)  # type: ignore[no-any-return]
            record, end = decoder.raw_decode(text, start.start())
            records.append(record)
    except json.JSONDecodeError as error:
        problem = f"{name}, line {error.lineno:,} is not JSON ({error.msg}: column {error.colno})"
        raise NotJsonError(problem) from None
    except (ValueError, RecursionError) as error:
        raise NotJsonError(f"{name} is not JSON ({error})") from None
    return records


def values_of(lines: JsonRows, *, numbers_as_text: bool = False) -> list[Any]:
    decoder = _NUMBERS_AS_TEXT if numbers_as_text else _DECODER
    if isinstance(lines, Items):
        return list(map(lines.decoded(numbers_as_text).__getitem__, lines.indices.tolist()))
    values: list[Any] = []
    texts, decode = lines.checked().strings(), decoder.decode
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
        raise NotJsonError(f"{lines.where(row)} is not JSON ({cause})", hint=hint) from None
    return values
