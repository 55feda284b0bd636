"""Files of log-probabilities: a record or a line of numbers for each text, or NumPy's .npy."""

import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np

from fastbleu import parallel
from fastbleu.arrays import Array
from fastbleu.errors import InputError, Mistake, Place
from fastbleu.inputs import responses
from fastbleu.readers.align.aligned import chunks_of_texts
from fastbleu.readers.formats import json_values, parquet
from fastbleu.readers.formats.catalogue import format_by_suffix
from fastbleu.readers.formats.paths import follow, no_column, steps_to, value_at
from fastbleu.readers.formats.sources import text_source
from fastbleu.readers.io.shards import Shard, shards_of
from fastbleu.readers.options import Reading

# About the bytes that a number takes as a Python object.
_VALUE_SIZE = 32

_OTHER_INPUT = (
    "for numbers between spaces, give --table-format lines; "
    "to score plain text, give --model FILE or --train FILE"
)


class Record(NamedTuple):
    where: str
    logprobs: Any  # a list, or a sum of `tokens` values
    tokens: Any
    text: Any
    kept: list[Any]


def read_array(path: str) -> Array:
    """Mapped rather than read, so that a header cannot ask for more memory than the file has."""
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, TypeError, OverflowError, SyntaxError, TokenError) as error:
        raise InputError(
            f"{path} is not one whole array of numbers from numpy.save ({error})",
            hint="save ragged rows as JSON Lines, or pad them and give --lengths",
        ) from error
    if Path(path).stat().st_size > array.offset + array.nbytes:
        raise InputError(
            f"{path} goes on after its first array, as when numpy.save is called more than once",
            hint="join the arrays with numpy.concatenate, and save that",
        )
    return np.asarray(array)


def read_records(
    path: str, reading: Reading, column: str | None, count_column: str | None
) -> Iterator[list[Record]]:
    """Batches of records, with the text of `reading.hyp_column` if that is named."""
    batch: list[Record] = []
    size, named = 0, [count_column, reading.hyp_column, *reading.keep_columns]
    for where, value in _values(path, reading, [column or responses.USUAL_KEYS[0], *named]):
        tokens, text, *kept = (None if n is None else follow(value, n, where) for n in named)
        logprobs = _logprobs(value, column, where)
        if logprobs is None:
            raise InputError(f"{where} has null where log-probabilities belong")
        if count_column is None and not isinstance(logprobs, list):
            raise InputError(
                f"{where} has no list of log-probabilities",
                hint="for one sum on each line, name the number of its tokens with --count-column; "
                "for one token on each line, give --table-format lines",
            )
        batch.append(Record(where, logprobs, tokens, text, kept))
        size += sum(map(_size_of, [logprobs, text, *kept]))
        if size >= parallel.CHUNK_SIZE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _size_of(value: Any) -> int:
    if isinstance(value, list | dict):
        return _VALUE_SIZE * (1 + len(value))
    return len(value) if isinstance(value, str) else _VALUE_SIZE


def place_in_file(mistake: Mistake, where: str) -> str:
    """The line of a text in place of its row, with any position within it."""
    position = mistake.place.position if isinstance(mistake.place, Place) else None
    return str(Place(where, position=position))


def _values(path: str, reading: Reading, columns: list[str | None]) -> Iterator[tuple[str, Any]]:
    shards = shards_of(path)
    by_suffix = format_by_suffix(shards[0])
    kind = reading.hyp_format or reading.table_format
    kind = kind or (by_suffix.name if by_suffix and by_suffix.has_columns else None)
    if kind == "lines":
        return _lines_of_numbers(shards, replace(reading, hyp_column=None, keep_columns=()))
    if kind == "parquet":
        wanted = tuple(dict.fromkeys(filter(None, columns)))
        whole = replace(reading, hyp_column=None, keep_columns=wanted, table_format=kind)
        return parquet.records(text_source(path, whole))
    if kind in ("jsonl", None):
        return _json_values(path, reading, in_doubt=kind is None)
    raise InputError(
        f"log-probabilities are read from JSON Lines or .npy, or from Parquet, "
        f"but {shards[0].name} is {kind}",
        hint=f"convert it; {_OTHER_INPUT}",
    )


def _json_values(path: str, reading: Reading, *, in_doubt: bool) -> Iterator[tuple[str, Any]]:
    try:
        for item in json_values.read_records(path, reading, _is_one_text):
            in_doubt = False
            yield item
    except InputError as error:
        if not in_doubt:
            raise
        raise InputError(f"{error.message(shell=True)}; {_OTHER_INPUT}") from None


def _is_one_text(items: list[Any]) -> bool:
    last = items[-1] if items else None
    return not isinstance(last, list) and (not isinstance(last, dict) or responses.is_token(last))


def _lines_of_numbers(shards: tuple[Shard, ...], reading: Reading) -> Iterator[tuple[str, Any]]:
    """A blank line is a text with no token. A line of JSON is read as that."""
    for chunk in chunks_of_texts(text_source([shard.path for shard in shards], reading)):
        lines = chunk.blocks[0].rows
        for row, line in enumerate(lines.checked().strings()):
            where = lines.where(row)
            try:
                is_json = line.lstrip().startswith(("[", "{"))
                value = json.loads(line, strict=False) if is_json else responses.numbers_in(line)
            except InputError as error:
                raise error.at(place_in_file(error, where)) from None
            except (ValueError, RecursionError) as error:
                raise InputError(f"{where} is not JSON ({error})") from None
            yield where, value


def _logprobs(record: Any, column: str | None, where: str) -> Any:
    value, around = record, []
    if column is not None:
        if (steps := steps_to(record, column)) is None:
            raise no_column(record, column, where)
        parents = (value_at(record, steps[:depth]) for depth in reversed(range(len(steps))))
        value, around = value_at(record, steps), [one for one in parents if isinstance(one, dict)]
    try:
        return responses.logprobs_in(value, around)
    except responses.NoLogprobsError as error:
        wanted = ".".join(filter(None, [column, responses.USUAL_KEYS[0]]))
        if steps_to(record, wanted) is None:
            raise no_column(record, wanted, where, error.hint) from None
        return None
    except InputError as error:
        raise error.at(place_in_file(error, where)) from None
