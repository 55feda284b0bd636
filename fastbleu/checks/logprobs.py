"""Checks of the numbers that are given as tokens' log-probabilities."""

import numpy as np

from fastbleu.arrays import Array
from fastbleu.checks.findings import Caveat, Fault, Finding
from fastbleu.errors import Hint, Option, Place

# Servers send -9999 for "not known". This is that number in bfloat16; others use lower ones.
PLACEHOLDER = -9984

# A sum is long rather than suspect unless the mean of its tokens is below this.
_IMPLAUSIBLE_MEAN = -50

# An even choice among a million tokens has -14.
_IMPLAUSIBLE_MEDIAN = -20

_SAMPLED_VALUES, _SAMPLED_ROWS, _SAMPLED_DISTRIBUTIONS = 1 << 16, 256, 8
_USUAL_PADDING = (0, -100, -np.inf)

# Fewer rows, or fewer values in a row, can look like a mistake by chance.
_TELLING_ROWS, _TELLING_WIDTH = 4, 16


class Placeholder(Fault):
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


def findings_in_table(table: Array, flat: bool, unit: float) -> list[Finding | None]:
    """For rows of one length, all scored. `flat` is for a bare list, and `unit` is ln(base)."""
    sums = sums_as_tokens(table.reshape(-1)[:_SAMPLED_VALUES], unit) if flat else None
    return [sums, whole_distributions(table, unit), unnamed_padding(table)]


def sums_as_tokens(values: Array, unit: float) -> Finding | None:
    """Even an untrained model is not this wrong, or else it is about equally so everywhere."""
    nats = values[np.isfinite(values) & (values > PLACEHOLDER)].astype(np.float64) * unit
    if len(nats) < 2 or (typical := np.median(nats)) > _IMPLAUSIBLE_MEDIAN:
        return None
    untrained = len(nats) >= _TELLING_WIDTH and typical > 2 * _IMPLAUSIBLE_MEAN
    if np.ptp(nats) == 0 or (untrained and nats.std() < -typical / 10):
        return None
    return Fault(
        f"a typical value is {typical / unit:.4g}, so these seem to be sums for whole texts, "
        "but each is scored as one token",
        hint=Hint(
            "give each text's number of tokens with counts=",
            "give each text's number of tokens with --count-column, or for a .npy --counts",
        ),
    )


def whole_distributions(table: Array, unit: float) -> Finding | None:
    """An even distribution is let pass, since its perplexity is right whatever the target."""
    rows = table[:_SAMPLED_DISTRIBUTIONS]
    tolerance = 0.02 if len(rows) > 1 else 0.001
    with np.errstate(under="ignore"):
        if any(abs(np.exp(row.astype(np.float64) * unit).sum() - 1) > tolerance for row in rows):
            return None
    varied = {row.tobytes() for row in rows if row.min() < row.max()}
    if len(varied) < (1 if table.shape[1] >= _TELLING_WIDTH else _TELLING_ROWS):
        return None
    return Fault(
        "each row's probabilities sum to 1, so it seems to be a whole vocabulary's, "
        "but each value is scored as a token of a text",
        place=Place("logprobs", 0),
        hint=Hint(
            "give them with their targets to fb.perplexity_from_logits",
            "save only the value of each position's own token",
        ),
    )


def unnamed_padding(table: Array) -> Finding | None:
    """A confident model gives 0 too, but anywhere in its rows, and seldom for long."""
    rows = table[:_SAMPLED_ROWS]
    for rows_inward in (rows, rows[:, ::-1]) if rows.shape[1] > 2 else ():
        for pad in _USUAL_PADDING:
            if 4 * np.count_nonzero((rows_inward[:, :2] == pad).all(axis=1)) < len(rows):
                continue
            is_pad = rows_inward == pad
            runs = is_pad.argmin(axis=1)
            padded = np.flatnonzero(runs > 1)
            inner = np.count_nonzero(is_pad[~is_pad.all(axis=1)]) - runs.sum()
            if 4 * len(padded) < len(rows) or inner > len(rows):
                continue
            in_doubt = pad == 0 and runs.max() < _TELLING_ROWS and (inner or np.ptp(runs) == 0)
            return (Caveat if in_doubt else Fault)(
                f"the value {pad} looks like padding, and is scored",
                place=Place("logprobs", int(padded[0])),
                hint=Hint.naming("give {} or {}", Option("lengths"), Option("mask")),
            )
    return None
