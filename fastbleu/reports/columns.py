"""Scores for many segments, held and formatted a column at a time."""

import json
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from fastbleu.arrays import Array


class Columns(NamedTuple):
    """The same rows of the line numbers and scores, and of the columns kept from the input."""

    numbers: dict[str, list[Any]]
    kept: dict[str, list[Any]]


def columns_beside(numbers: dict[str, list[Any]], given: Mapping[str, list[Any]]) -> Columns:
    """A kept column whose name is taken gets "input_" in front."""
    kept: dict[str, list[Any]] = {}
    for original, cells in given.items():
        name = original
        while name in numbers or (name != original and name in given):
            name = f"input_{name}"
        kept[name] = cells
    return Columns(numbers, kept)


def rounded(scores: Array, decimals: int | None) -> list[float]:
    """NumPy's rounding is not the printed one, and a row must agree with its line of text."""
    exact: list[float] = scores.tolist()
    return exact if decimals is None else [round(score, decimals) for score in exact]


def filled(template: str, columns: Sequence[Sequence[object]]) -> str:
    """A `%` template, once for each row of the columns."""
    return (template * len(columns[0])) % tuple(chain.from_iterable(zip(*columns, strict=True)))


def as_text(cell: object) -> str:
    """A kept cell, in a format that holds only text: lists and objects become JSON."""
    if isinstance(cell, list | dict | bool):
        return json.dumps(cell, ensure_ascii=False)
    return "" if cell is None else str(cell)
