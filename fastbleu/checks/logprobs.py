"""Checks of the numbers that are given as tokens' log-probabilities."""

import numpy as np

from fastbleu.arrays import Array
from fastbleu.checks.findings import Caveat, Finding
from fastbleu.errors import Hint, Option, Place

# Servers send -9999 for "not known". This is that number in bfloat16; others use lower ones.
PLACEHOLDER = -9984

# A sum is long rather than suspect unless the mean of its tokens is below this.
_IMPLAUSIBLE_MEAN = -50

_SAMPLED_ROWS = 256
_USUAL_PADDING = (0, -100, -np.inf)


class Placeholder(Caveat):
    @staticmethod
    def of(value: float, place: Place) -> "Placeholder":
        problem = f'{value:g} is scored, but model servers send such a number for "not known"'
        hint = Hint("leave out such tokens, as mask= does", "leave out such tokens, or their texts")
        return Placeholder(problem, place=place, hint=hint)


def are_placeholders(values: Array) -> Array:
    return np.asarray((values <= PLACEHOLDER) & np.isfinite(values))


def placeholder_in_sums(sums: Array, tokens: Array) -> Finding | None:
    rows = np.flatnonzero(are_placeholders(sums) & (sums < _IMPLAUSIBLE_MEAN * tokens))
    return Placeholder.of(sums[rows[0]], Place("logprobs", int(rows[0]))) if len(rows) else None


def unnamed_padding(table: Array) -> Finding | None:
    """For an `[N, L]` array of which every value is scored."""
    rows = table[:_SAMPLED_ROWS]
    for edge in (rows[:, :2], rows[:, -2:]):
        for pad in _USUAL_PADDING:
            padded = (edge == pad).all(axis=1) & (rows != pad).any(axis=1)
            if padded.sum() * 4 >= len(rows):
                hint = Hint.naming("give {} or {}", Option("lengths"), Option("mask"))
                return Caveat(f"the value {pad} looks like padding, and is scored", hint=hint)
    return None
