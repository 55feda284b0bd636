"""What all formats of table share: which columns are wanted, and what their cells must hold."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, Protocol

import numpy as np

from fastbleu.arrays import Array
from fastbleu.errors import Hint, InputError, Option
from fastbleu.inputs.containers import is_missing
from fastbleu.readers.formats.base import IF_ABSENT, Source
from fastbleu.readers.formats.paths import listed, paths_in
from fastbleu.readers.io.cells import Cells
from fastbleu.readers.io.parsed import Parsed
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.units import without_trailing_whitespace

# The column that stands for all of a record in JSON, which may then be a bare list.
WHOLE_RECORD = ""

_SHOWN_CHARACTERS = 60
_ID_LIKE = r"(?i:(?:.*[ _.-])?(?:id|idx|index|uid|uuid|guid|qid)|key)|.*[a-z]I[dD]"
_MOST_WATCHED = 16


class Rows(Protocol):
    """Some rows of a table, with each column under the name or path that the caller gave."""

    def cells(self, column: str) -> Cells:
        """The strings of each cell: none for a null, and perhaps several for a list."""

    def values(self, column: str) -> list[Any]: ...

    def where(self, row: int) -> str: ...


def id_like(source: Source, names: Sequence[str]) -> list[str]:
    """The columns to compare with those of another table, with the plainest name first."""
    counts = Counter(names if source.watches_ids and not source.reading.as_is else ())
    alike = [name for name, n in counts.items() if n == 1 and re.fullmatch(_ID_LIKE, name.strip())]
    return sorted(alike, key=lambda name: (len(name), name))[:_MOST_WATCHED]


def check_chosen(source: Source, found: Sequence[str], where: str) -> None:
    chosen = source.reading.hyp_column is not None if source.has_hypotheses else source.text_columns
    if chosen or not source.has_text:
        return
    hint, options = "choose one with {}", [source.option("column")]
    if source.format.has_header and not source.reading.no_header:
        hint += " (if that row is no header, {} numbers the columns from 1)"
        options.append(Option("no_header", True))
    if not source.format.is_binary:
        hint += ", or score its lines as they are with {}"
        options.append(Option("table_format", "lines"))
    raise InputError(
        f"{where} is a table with the columns {listed(found)}", hint=Hint.naming(hint, *options)
    )


def parse_rows(source: Source, rows: Rows, watched: Sequence[str]) -> Parsed:
    reading, parsed = source.reading, Parsed()
    if reading.hyp_column is not None:
        column = reading.hyp_column
        cells = _pools(source, rows, column) if source.has_pools else _single(rows, column)
        if reading.allows_absent:
            parsed.absent = cells.lengths == 0
        else:
            _refuse_nulls(rows, column, cells)
        if source.has_pools:
            parsed.candidates = cells.at_least_one()
        else:
            parsed.hypotheses = cells.at_least_one().texts
    parsed.references = list(map(rows.cells, reading.ref_columns))
    if reading.unanswered and parsed.references:
        first, unanswered = parsed.references[0], _unanswered(rows, reading.ref_columns, parsed)
        parsed.references[0] = first.at_least_one(unanswered)
    if reading.id_column is not None:
        parsed.ids = _ids(rows, reading.id_column)
    for column in watched:
        with suppress(InputError):
            parsed.id_like[column] = _single(rows, column).at_least_one().texts
    parsed.kept = {column: rows.values(column) for column in source.kept_columns}
    if reading.group_by is not None:
        parsed.labels = _unwrapped(rows.values(reading.group_by))
    return parsed


def _unanswered(rows: Rows, columns: Sequence[str], parsed: Parsed) -> Array:
    """Flags the rows whose only gold is an empty list. A null may be a label that was lost."""
    lacking: Array = np.all([cells.lengths == 0 for cells in parsed.references], axis=0)
    if lacking.any():
        lacking &= [[] in cells for cells in zip(*map(rows.values, columns), strict=True)]
    return lacking


def _pools(source: Source, rows: Rows, column: str) -> Cells:
    """Lists of candidates. A null inside one is refused, since it would shift the later indices."""
    pools = []
    for row, cell in enumerate(rows.values(column)):
        pool = [] if is_missing(cell) else cell
        # Evaluation harnesses wrap the samples of a request in one more list.
        if type(pool) is list and len(pool) == 1 and type(pool[0]) is list:
            pool = pool[0]
        is_strings = type(pool) is list and set(map(type, pool)) <= {str}
        if not is_strings or not (pool or source.reading.allows_absent):
            if column == WHOLE_RECORD and type(cell) is dict:
                check_chosen(source.asking(hyp_column=None), paths_in(cell), rows.where(row))
            shown = json.dumps(cell, default=repr)[:_SHOWN_CHARACTERS]
            raise InputError(
                f"{rows.where(row)} must give candidates as a list of strings, not {shown}",
                hint="for one in each row, say how many make a pool with -n" * (type(cell) is str),
            )
        pools.append(pool)
    texts = without_trailing_whitespace(Texts.of(chain.from_iterable(pools)))
    return Cells(texts, np.fromiter(map(len, pools), np.int64, len(pools)))


def _unwrapped(cells: list[Any]) -> list[Any]:
    """A list of one value is that value."""
    if type(next(filter(None, cells), None)) is not list:
        return cells
    return [cell[0] if type(cell) is list and len(cell) == 1 else cell for cell in cells]


def _single(rows: Rows, column: str) -> Cells:
    cells = rows.cells(column)
    if cells.counts is not None and (several := cells.counts > 1).any():
        row = int(several.argmax())
        first = column.replace("*", "0") if "*" in column else f"{column}.0"
        raise InputError(
            f"{rows.where(row)} has a list of {cells.counts[row]:,} strings in the column "
            f"{column!r}, where one belongs",
            hint=f"choose one by its index, as in {first!r}",
        )
    return cells


def _ids(rows: Rows, column: str) -> Texts:
    ids = _single(rows, column).at_least_one().texts
    if not ids.sizes.all():
        raise InputError(
            f"{rows.where(int(ids.sizes.argmin()))} has no id in the column {column!r}"
        )
    return ids


def _refuse_nulls(rows: Rows, column: str, cells: Cells) -> None:
    if cells.counts is not None and not cells.counts.all():
        where = rows.where(int(cells.counts.argmin()))
        raise InputError(
            f"{where} has null in the column {column!r}, where text belongs", hint=IF_ABSENT
        )
