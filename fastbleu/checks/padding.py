"""Padding, and start or end ids. These read plain Python rows of strings or of ids."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from fastbleu.checks.findings import Caveat, Fault, Finding
from fastbleu.checks.sample import Side

# These end a sentence in runs of any length.
_STOPS = frozenset(".!?…。！？")

_USUAL_PADDING = frozenset([None, "", "PAD", "<pad>", "<PAD>", "[PAD]", "_PAD", "__PAD__"])

# Fewer rows than this open with one word by chance.
ROWS_OF_A_BATCH = 8

# Where tokenizers keep their start and end ids: T5, BART, Marian, Llama 2 and others, then BERT.
# Any other id that stands in every row may as well be "The" or ".".
_SPECIAL_IDS = frozenset({0, 1, 2, 101, 102})

# People write "ha ha ha", so a shorter run needs other signs to count as padding.
_LONG_RUN = 4


class StrayToken(Caveat):
    """A token that may be padding or a model's own doing. One is told for each side."""

    @property
    def kind(self) -> object:
        return StrayToken, self.shared


class Padding(Fault):
    pass


class StartId(Fault):
    pass


class Run(NamedTuple):
    """A token that is repeated at one end of a row."""

    token: Any
    side: int
    row: int
    size: int
    row_size: int
    rest: tuple[Any, ...]  # the row without it


def how_to_remove(side: Side, token: Any) -> str:
    if isinstance(token, str | None):
        return "remove it first, or give ids to fb.padded with their pad_id"
    return f"remove it first, or for rows of one length give fb.padded pad_id={token}"


def padded_side(
    hypotheses: Side, references: Side, cure: Callable[[Side, Any], str] = how_to_remove
) -> Finding | None:
    """Padding in the references is a fault. In the hypotheses alone, a model may have written it.

    A fault is `shared` only if the references show it by themselves, whatever a model wrote.
    """
    alone = filling_runs([references.rows])
    if shared := _are_beyond_doubt(alone, references.rows):
        runs = alone
    elif not (runs := filling_runs([references.rows, hypotheses.rows])):
        return None
    token, side = runs[0].token, (references, hypotheses)[runs[0].side]
    problem, place, hint = padding_problem(token), side.place(runs[0].row), cure(side, token)
    # Hypotheses add to the signs only if they are padded to the references' widths.
    widths = {run.row_size for run in alone if run.token == token}
    if shared or _are_beyond_doubt(
        [run for run in runs if run.row_size in widths], references.rows
    ):
        return Padding(problem, place=place, hint=hint, shared=shared)
    if _is_usual_padding(token) or _level_their_rows(runs):
        return StrayToken(problem, place=place, hint=hint, shared=side.is_references)
    return None


def padding_problem(token: Any) -> str:
    name = f"id {token}" if _is_id(token) else f"token {token!r}"
    return f"the {name} fills the ends of rows as padding does, and counts in the score"


def filling_runs(sides: Sequence[Sequence[Any]], *, in_array: bool = False) -> list[Run]:
    """The runs of a token that fills one end of a quarter of a side's rows, and is seldom inside.

    A row of one word repeated is what an untrained model writes, so it counts only `in_array`.
    """
    for edge, inward in ((-1, -2), (0, 1)):
        repeating = [
            (side, index, row)
            for side, rows in enumerate(sides)
            for index, row in enumerate(rows)
            if len(row) > 1 and row[edge] == row[inward]
        ]
        if not repeating:
            continue
        ((token, _),) = Counter(row[edge] for *_, row in repeating).most_common(1)
        runs = [_run(row, edge, side, at) for side, at, row in repeating if row[edge] == token]
        runs = [run for run in runs if run.rest or in_array or _is_usual_padding(token)]
        by_side = Counter(run.side for run in runs)
        if (
            token not in _STOPS
            and any(4 * count >= len(sides[side]) for side, count in by_side.items())
            and 4 * sum(_is_inside(token, row) for rows in sides for row in rows) <= len(runs)
        ):
            return runs
    return []


def _are_beyond_doubt(runs: list[Run], references: Sequence[Any]) -> bool:
    """Whether these runs are too regular for text that only happens to end in a repeated word."""
    if not runs:
        return False
    token, is_id = runs[0].token, _is_id(runs[0].token)
    if token != 0 and _is_usual_padding(token):
        return True
    if not is_id and any(token in run.rest for run in runs):
        return False
    texts, longest = len({run.rest for run in runs if run.rest}), max(run.size for run in runs)
    # An id needs fewer signs than a word, and 0, the commonest padding, the fewest.
    signs = (texts > 1) + is_id + (token == 0)
    have_one_width = {run.row_size for run in runs} == {max(map(len, references))}
    if have_one_width and _level_their_rows(runs) and (is_id or texts >= ROWS_OF_A_BATCH):
        return True
    if have_one_width:
        return bool(texts and signs and longest > _LONG_RUN - signs)
    long_runs = sum(run.size >= _LONG_RUN for run in runs if not run.side)
    return texts > 1 and 2 * long_runs >= len(references)


def _level_their_rows(runs: list[Run]) -> bool:
    """Whether the runs bring texts of different lengths to one length, in one batch or several."""
    shapes = {(run.size, run.row_size) for run in runs}
    return len(shapes) > len({run.row_size for run in runs})


def _is_usual_padding(token: Any) -> bool:
    if _is_id(token):
        return bool(token <= 0)
    return token in _USUAL_PADDING


def opens_with_start_id(
    rows: Sequence[list[Any]], others: Sequence[list[Any]], *, in_array: bool = False
) -> bool:
    """Whether every row opens with an id that stands nowhere else, before its partner's opening.

    Rows `in_array` may come straight from a model, so few of them are enough to tell.
    """
    if min(map(len, rows)) < 2 or not _is_id(opener := rows[0][0]):
        return False
    if any(row[0] != opener or opener in row[1:] for row in rows):
        return False
    if any(opener in other for other in others):
        return False
    agreeing = sum(row[1:2] == other[:1] for row, other in zip(rows, others, strict=True))
    if len(rows) < ROWS_OF_A_BATCH and not in_array:
        return opener in _SPECIAL_IDS and agreeing == len(rows) > 1
    if opener in (0, 101):  # T5's and BERT's, which an untrained model follows with anything
        return bool(agreeing) or len(rows) > 1
    return len(rows) > 1 and agreeing >= max(len(rows) / 4, 1 if opener in _SPECIAL_IDS else 2)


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


def _run(row: Sequence[Any], edge: int, side: int, index: int) -> Run:
    size = _run_size(row, edge)
    return Run(row[edge], side, index, size, len(row), tuple(row[:-size] if edge else row[size:]))


def _run_size(row: Sequence[Any], edge: int) -> int:
    return sum(1 for _ in takewhile(lambda token: token == row[edge], row[::-1] if edge else row))


def _is_inside(token: Any, row: Sequence[Any]) -> bool:
    if token not in row:
        return False
    start, end = (_run_size(row, edge) * (row[edge] == token) for edge in (0, -1))
    return token in row[start : len(row) - end]
