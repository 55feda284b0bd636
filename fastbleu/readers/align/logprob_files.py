"""Files of log-probabilities: a record or a line of numbers for each text, or NumPy's .npy."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np

from fastbleu.arrays import Array
from fastbleu.errors import InputError, Mistake, Place
from fastbleu.inputs import responses
from fastbleu.readers.align.aligned import chunks_of_texts
from fastbleu.readers.formats.json_lines import JSON_LINES
from fastbleu.readers.formats.json_values import NotJsonError
from fastbleu.readers.formats.paths import no_column, steps_to, value_at
from fastbleu.readers.formats.sources import hypothesis_source, text_source
from fastbleu.readers.formats.tables import WHOLE_RECORD
from fastbleu.readers.io.blocks import Block
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.options import Reading

_OTHER_INPUT = (
    "for numbers between spaces, give --table-format lines; "
    "to score plain text, give --model FILE or --train FILE"
)


class Logprobs(NamedTuple):
    """Some rows of a file, as columns."""

    values: list[Any]  # for each text, a list, or else a sum of `counts` values
    counts: list[Any] | None
    texts: list[Any] | None
    kept: dict[str, list[Any]]
    where: Callable[[int], str]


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


def read_logprobs(
    path: str, reading: Reading, column: str | None, count_column: str | None
) -> Iterator[Logprobs]:
    """Batches of rows, with the texts in `reading.hyp_column` if that is named."""
    others = [count_column, reading.hyp_column, *reading.keep_columns]
    for block, parsed, records in _records(path, reading, column, list(filter(None, others))):
        values = []
        for row, record in enumerate(records):
            where = block.where(row)
            values.append(_logprobs(record, column, where))
            _check_form(values[-1], count_column is not None, where)
        yield Logprobs(
            values,
            parsed.kept[count_column] if count_column else None,
            parsed.kept[reading.hyp_column] if reading.hyp_column else None,
            {name: parsed.kept[name] for name in reading.keep_columns},
            block.where,
        )


def place_in_file(mistake: Mistake, where: str) -> str:
    """The line of a text in place of its row, with any position within it."""
    position = mistake.place.position if isinstance(mistake.place, Place) else None
    return str(Place(where, position=position))


def _records(
    path: str, reading: Reading, column: str | None, others: list[str]
) -> Iterator[tuple[Block, Parsed, Iterable[Any]]]:
    """Each block, its `others` columns, and for each row the value that has the numbers in it."""
    reading = replace(reading, hyp_column=None, id_column=None, keep_columns=tuple(others))
    named = hypothesis_source(path, reading)
    if not (named.format.has_lists or named.format.is_plain):
        raise InputError(
            f"log-probabilities are read from JSON Lines or .npy, or from Parquet, "
            f"but {named.name} is {named.format.name}",
            hint=f"convert it; {_OTHER_INPUT}",
        )
    in_doubt = named.format.is_plain and not named.is_literal
    source = text_source(
        path, replace(reading, hyp_format=JSON_LINES.name) if in_doubt else reading
    )
    source = replace(source, has_text=False, is_record=_is_one_text)
    # A server's response has its numbers in one of several places, so JSON is read whole.
    holder = (column or responses.USUAL_KEYS[0]) if source.format.is_binary else WHOLE_RECORD
    try:
        for chunk in chunks_of_texts(source.asking(keep_columns=(holder, *others))):
            (block,), parsed, in_doubt = chunk.blocks, chunk.parsed(), False
            if parsed.labels is not None:
                places = map(block.where, range(len(block)))
                yield block, parsed, map(_line_of_numbers, parsed.labels, places)
            elif holder == WHOLE_RECORD:
                yield block, parsed, parsed.kept[holder]
            else:
                yield block, parsed, ({holder: cell} for cell in parsed.kept[holder])
    except NotJsonError as error:
        if not in_doubt:
            raise
        raise InputError(error.problem, hint=_OTHER_INPUT) from None


def _is_one_text(items: list[Any]) -> bool:
    last = items[-1] if items else None
    return not isinstance(last, list) and (not isinstance(last, dict) or responses.is_token(last))


def _line_of_numbers(line: str, where: str) -> Any:
    """A blank line is a text with no token. A line of JSON is read as that."""
    try:
        if line.startswith(("[", "{")):
            return json.loads(line, strict=False)
        return responses.numbers_in(line)
    except InputError as error:
        raise error.at(place_in_file(error, where)) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} is not JSON ({error})") from None


def _check_form(logprobs: Any, is_sum: bool, where: str) -> None:
    if logprobs is None:
        raise InputError(f"{where} has null where log-probabilities belong")
    if not (is_sum or isinstance(logprobs, list)):
        raise InputError(
            f"{where} has no list of log-probabilities",
            hint="for one sum on each line, name the number of its tokens with --count-column; "
            "for one token on each line, give --table-format lines",
        )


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
