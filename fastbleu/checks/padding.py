"""Padding, and start or end ids. These read plain Python rows of strings or of ids."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from fastbleu.checks.findings import Caveat, Finding
from fastbleu.checks.sample import Side

# These end a sentence in runs of any length.
_STOPS = frozenset(".!?…。！？")

# Fewer rows than this open with one word by chance.
ROWS_OF_A_BATCH = 8

# Where tokenizers keep their start and end ids: T5, BART, Marian, Llama 2 and others, then BERT.
# Any other id that stands in every row may as well be "The" or ".".
_SPECIAL_IDS = frozenset({0, 1, 2, 101, 102})


class StrayToken(Caveat):
    """A special token, a subword mark or padding. One is told for each side."""

    @property
    def kind(self) -> object:
        return StrayToken, self.shared


class Found(NamedTuple):
    """A token that is probably no word, and one row that has it."""

    token: Any
    side: int
    row: int


class _Run(NamedTuple):
    found: Found
    size: int
    row_size: int


def padded_side(*sides: Side) -> Finding | None:
    if not (found := padding_in([side.rows for side in sides])):
        return None
    side = sides[found.side]
    return padding_finding(found.token, side.place(found.row), shared=side.is_references)


def padding_in(sides: Sequence[Sequence[Any]], *, expected: bool = False) -> Found | None:
    """A token that fills one end of a quarter of a side's rows, and seldom stands inside a row.

    Text may end in a repeated word too. So unless padding is `expected`, the token must be an id
    below 1, or bring rows of different lengths to one length.
    """
    for edge, inward in ((-1, -2), (0, 1)):
        runs = [
            _Run(Found(row[edge], side, index), _run_size(row, edge), len(row))
            for side, rows in enumerate(sides)
            for index, row in enumerate(rows)
            if len(row) > 1 and row[edge] == row[inward]
        ]
        if not runs:
            continue
        ((token, _),) = Counter(run.found.token for run in runs).most_common(1)
        plain = expected or (_is_id(token) and token <= 0)
        # A row of one word repeated is what an untrained model writes.
        runs = [
            run for run in runs if run.found.token == token and (plain or run.size < run.row_size)
        ]
        shapes = {(run.size, run.row_size) for run in runs}
        by_side = Counter(run.found.side for run in runs)
        if (
            token not in _STOPS
            and (plain or len(shapes) > len({row_size for _, row_size in shapes}))
            and any(4 * count >= len(sides[side]) for side, count in by_side.items())
            and 4 * sum(_is_inside(token, row) for rows in sides for row in rows) <= len(runs)
        ):
            return runs[0].found
    return None


def padding_finding(
    token: Any, place: str, hint: str = "remove it first", *, shared: bool = False
) -> Finding:
    name = f"id {token}" if _is_id(token) else f"token {token!r}"
    problem = f"the {name} looks like padding, and is scored"
    return StrayToken(problem, place=place, hint=hint, shared=shared)


def opens_with_start_id(rows: Sequence[list[Any]], others: Sequence[list[Any]]) -> bool:
    """Whether every row opens with an id that stands nowhere else, before its partner's opening.

    An id of 0 needs no partner to confirm it.
    """
    if min(map(len, rows)) < 2 or not _is_id(opener := rows[0][0]):
        return False
    if any(row[0] != opener or opener in row[1:] for row in rows):
        return False
    if any(opener in other for other in others):
        return False
    agreeing = sum(row[1:2] == other[:1] for row, other in zip(rows, others, strict=True))
    fewest = max(len(rows) / 4, 1 if opener in _SPECIAL_IDS else 2)
    return bool(opener == 0) or (len(rows) > 1 and agreeing >= fewest)


def framing_ids(rows: Sequence[list[Any]]) -> list[int]:
    """The special ids that open, or close, every one of these rows, and stand inside none."""
    if min(map(len, rows)) < 2 or all(row == rows[0] for row in rows):
        return []
    return [
        token
        for edge in (0, -1)
        if _is_id(token := rows[0][edge])
        and token in _SPECIAL_IDS
        and all(row[edge] == token and token not in row[1:-1] for row in rows)
    ]


def _is_id(token: object) -> bool:
    return hasattr(token, "__index__")


def _run_size(row: Sequence[Any], edge: int) -> int:
    return sum(1 for _ in takewhile(lambda token: token == row[edge], row[::-1] if edge else row))


def _is_inside(token: Any, row: Sequence[Any]) -> bool:
    if token not in row:
        return False
    start, end = (_run_size(row, edge) * (row[edge] == token) for edge in (0, -1))
    return token in row[start : len(row) - end]
