"""Signs, in a few records of JSON, that the hypotheses are not one model's answers."""

from typing import Any

import numpy as np

from fastbleu.checks.findings import Fault, Finding
from fastbleu.errors import Hint, Option, quoted
from fastbleu.readers.formats.base import Source
from fastbleu.readers.formats.json_values import JsonRows, values_of
from fastbleu.readers.formats.paths import Steps, is_whole, steps_to, value_at

_SAMPLED_RECORDS = 24
_NOT_THE_MODEL = ("system", "developer", "user", "human", "tool")


def findings_in_records(source: Source, first: dict[str, Any], lines: JsonRows) -> list[Finding]:
    """`first` is the file's first record, and `lines` are any of its rows."""
    if (column := source.reading.hyp_column) is None or source.is_alone or source.reading.as_is:
        return []
    return _several_filters(source, first, lines) + _no_answer(column, lines)


def _several_filters(source: Source, first: dict[str, Any], lines: JsonRows) -> list[Finding]:
    """lm-evaluation-harness logs all its documents for one filter, and then again for the next.

    An id that repeats is no sign by itself: the segments of one document share theirs.
    """
    apart = source.reading.group_by == "filter" or source.reading.keep_ids
    if apart or not first.keys() >= {"doc_id", "filter", "filtered_resps"}:
        return []
    (last,) = values_of(lines[len(lines) - 1 :])
    if (other := last.get("filter", first["filter"])) == first["filter"]:
        return []
    return [
        Fault(
            f"the documents are there once for each filter, such as {quoted(first['filter'])} and "
            f"{quoted(other)}, and would all be scored together",
            place=source.name,
            hint=Hint.naming("score each filter with {}", Option("group_by", "filter")),
        )
    ]


def _no_answer(column: str, lines: JsonRows) -> list[Finding]:
    if not column.casefold().endswith((".content", ".text")):
        return []
    sample = lines[np.unique(np.linspace(0, len(lines) - 1, _SAMPLED_RECORDS, dtype=np.int64))]
    records = values_of(sample)
    for row, record in enumerate(records):
        if (role := _role(record, steps := _whole_steps(record, column))) in _NOT_THE_MODEL:
            return [
                Fault(
                    f"the message at {column!r} has the role {role!r}, so it is no model's answer",
                    place=sample.where(row),
                    hint=_answer_hint(records, steps),
                )
            ]
    return []


def _answer_hint(records: list[Any], steps: Steps) -> Hint | str:
    """The last message, if that is an answer in every record."""
    at = next((at for at, step in enumerate(steps) if isinstance(step, int)), None)
    if at is not None:
        path = ".".join(map(str, (*steps[:at], -1, *steps[at + 1 :])))
        roles = (_role(record, _whole_steps(record, path)) for record in records)
        if all(role and role not in _NOT_THE_MODEL for role in roles):
            return Hint.naming("for the last message, pass {}", Option("hyp_column", path))
    return "save the answers in a column of their own, with null where a chat has none"


def _whole_steps(record: Any, path: str) -> Steps:
    steps = steps_to(record, path) or ()
    return steps if is_whole(steps, path) else ()


def _role(record: Any, steps: Steps) -> Any:
    """That of the innermost message on the way."""
    holders = (value_at(record, steps[:end]) for end in range(len(steps) - 1, 0, -1))
    return next((one["role"] for one in holders if isinstance(one, dict) and "role" in one), None)
