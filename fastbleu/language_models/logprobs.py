"""Log-probabilities in any accepted form become each text's summed loss and its token count."""

import array
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from fastbleu.arrays import Array, Floats, Int64s, as_array, offsets_of
from fastbleu.checks.findings import Finding
from fastbleu.checks.logprobs import (
    PLACEHOLDER,
    Placeholder,
    are_placeholders,
    findings_in_table,
    placeholder_in_sums,
)
from fastbleu.errors import InputError, Place, counted
from fastbleu.inputs.containers import column_of, describe, is_list
from fastbleu.inputs.responses import is_missing, is_record, is_token, logprobs_in, numbers_in
from fastbleu.parallel import chunks_by_size, ordered_map

# In float32, the logarithm of a probability of 1 can come out this far above 0.
ROUNDING_NOISE = 2e-5


class Losses(NamedTuple):
    """Each text's summed loss and number of scored tokens, and what the checks found."""

    sums: Floats
    counts: Int64s
    findings: Sequence[Finding | None]


class Ragged(NamedTuple):
    """Rows of numbers, end to end. The rows in `skipping` opened with None, which became 0."""

    values: Array
    widths: Int64s
    skipping: list[int]
    flat: bool = False  # the numbers came in no rows, and are taken for one

    def place(self, name: str, index: int) -> Place:
        offsets = offsets_of(self.widths)
        row = int(np.searchsorted(offsets, index, "right")) - 1
        return Place(name, row, int(index - offsets[row]))


def row_sums(values: Floats, counts: Array) -> Floats:
    """The sum of each run of `counts` values, which depends on no other run."""
    sums, filled = np.zeros(len(counts)), counts > 0
    sums[filled] = np.add.reduceat(values, offsets_of(counts)[:-1][filled])
    return sums


def is_bfloat16(value: Any) -> bool:
    return str(getattr(value, "dtype", "")).endswith("bfloat16")


def as_flags(mask: Array) -> Array:
    """A mask of booleans, or of ones and zeros, as booleans."""
    if mask.dtype != bool and (mask.dtype.kind not in "iuf" or ((mask != 0) & (mask != 1)).any()):
        raise InputError("mask must hold only 1 or True (scored) and 0 or False (not scored)")
    return mask.astype(bool)


def token_losses(
    logprobs: Any, lengths: Any, mask: Any, unit: float, workers: int | None
) -> Losses:
    """The summed loss and the number of scored tokens of each row. `unit` is ln(base)."""
    rows = _ragged(logprobs, "logprobs")
    offsets = offsets_of(rows.widths)
    scored = _scored_positions(rows, lengths, mask)
    all_scored = scored is None and not rows.skipping
    if rows.skipping:
        scored = np.ones(len(rows.values), bool) if scored is None else scored
        scored[offsets[rows.skipping]] = False
    losses, counts = np.empty(len(rows.widths)), rows.widths.copy()

    def add_up(chunk: slice) -> int | None:
        """Returns where the chunk's first placeholder is."""
        span = slice(offsets[chunk.start], offsets[chunk.stop])
        values, flags = rows.values[span], True if scored is None else scored[span]
        kept = values
        if scored is not None:
            kept = values[flags]
            counts[chunk] = row_sums(scored[span].astype(np.float64), rows.widths[chunk])
        if not (largest := kept.max(initial=0)) <= ROUNDING_NOISE:
            index = span.start + int(np.argmax(~(values <= ROUNDING_NOISE) & flags))
            raise _not_a_logprob(rows.values[index], rows.place("logprobs", index))
        kept = np.minimum(kept, 0) if largest > 0 else kept
        losses[chunk] = 0 - row_sums(kept.astype(np.float64, copy=False), counts[chunk])
        if losses[chunk].max() < -PLACEHOLDER:
            return None
        found = np.flatnonzero(are_placeholders(values) & flags)
        return int(span.start + found[0]) if len(found) else None

    found = list(ordered_map(add_up, chunks_by_size(rows.widths + 1), workers))
    findings: list[Finding | None] = []
    if all_scored and len(rows.values) and np.ptp(rows.widths) == 0:
        table = rows.values.reshape(len(rows.widths), -1)
        findings += findings_in_table(table, rows.flat or table.shape[1] == 1, unit)
    if (index := next((index for index in found if index is not None), None)) is not None:
        findings.append(Placeholder.of(rows.values[index], rows.place("logprobs", index)))
    return Losses(losses, counts, findings)


def summed_losses(sums: Any, counts: Any) -> Losses:
    """The same from one summed log-probability for each text, and its number of tokens."""
    values = _numbers(sums, "logprobs").astype(np.float64)
    if values.ndim > 1:
        raise InputError(
            "beside a count of tokens, give one summed log-probability for each text, not a list"
        )
    values = values.reshape(-1)
    tokens = _whole_numbers(counts, "counts", len(values))
    if len(rows := np.flatnonzero(~(values <= ROUNDING_NOISE * tokens))):
        raise _not_a_logprob(values[rows[0]], Place("logprobs", int(rows[0])))
    if len(rows := np.flatnonzero((tokens == 0) & (values != 0))):
        problem = f"the sum is {values[rows[0]]:g}, but the count is 0 tokens"
        raise InputError(problem, place=Place("logprobs", int(rows[0])))
    return Losses(0 - np.minimum(values, 0), tokens, [placeholder_in_sums(values, tokens)])


def _not_a_logprob(value: float, place: Place) -> InputError:
    if value > 0:
        return InputError(
            f"the value is {value:g}, but positive values are not log-probabilities",
            place=place,
            hint="take the logarithm of probabilities, or negate losses",
        )
    problem = "the value is NaN, and would be scored"
    return InputError(problem, place=place, hint="if it is padding, give a mask")


def _numbers(value: Any, name: str) -> Array:
    if is_bfloat16(value):
        value = value.float() if hasattr(value, "float") else value.astype(np.float32)
    numbers = as_array(value, name)
    if numbers.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold numbers only, not {numbers.dtype}")
    return numbers


def _whole_numbers(value: Any, name: str, rows: int) -> Int64s:
    given = np.atleast_1d(_numbers(value, name))
    if given.shape != (rows,):
        raise InputError(
            f"{name} must have one number for each of {counted(rows, 'row')}, "
            f"not the shape {list(given.shape)}"
        )
    with np.errstate(invalid="ignore"):
        whole = given.astype(np.int64)
    if len(wrong := np.flatnonzero((whole != given) | (whole < 0))):
        problem = f"{given[wrong[0]]} is not a number of tokens"
        raise InputError(problem, place=Place(name, int(wrong[0])))
    return whole


def _ragged(value: Any, name: str) -> Ragged:
    """An `[N, L]` array, or a list of rows. Numbers on their own are a single row."""
    if hasattr(value, "ndim") and getattr(getattr(value, "dtype", None), "kind", "f") != "O":
        numbers = _numbers(value, name)
        if numbers.ndim not in (1, 2):
            raise InputError(
                f"{name} must have the shape [N, L], not {list(numbers.shape)}: "
                "for scores of the whole vocabulary, use fb.perplexity_from_logits"
            )
        count, width = np.atleast_2d(numbers).shape
        return Ragged(numbers.reshape(-1), np.full(count, width), [], numbers.ndim == 1)
    if is_record(value):
        value = [value]
    if isinstance(value, str | bytes) or not isinstance(rows := column_of(value, name), tuple):
        raise InputError(f"{name} must be lists of numbers, not {describe(value)}")
    first = next((row for row in rows if not is_missing(row)), None)
    several = (
        is_list(first) or isinstance(first, Sequence) or (is_record(first) and not is_token(first))
    )
    if several or not rows:
        return _of_rows(list(rows), name)
    return _of_rows([rows], name)._replace(flat=not is_record(first))


def _of_rows(rows: list[Any], name: str) -> Ragged:
    kinds = set(map(type, rows))
    if kinds == {np.ndarray} and all(row.ndim == 1 and row.dtype.kind == "f" for row in rows):
        return Ragged(np.concatenate(rows), np.fromiter(map(len, rows), np.int64, len(rows)), [])
    for index, row in enumerate(rows):
        if type(row) not in (list, tuple) or (row and type(row[-1]) is not float):
            rows[index] = _as_list(row, Place(name, index))
    widths = np.fromiter(map(len, rows), np.int64, len(rows))
    skipping = [index for index, row in enumerate(rows) if row and row[0] is None]
    for index in skipping:
        rows[index] = [0, *rows[index][1:]]
    values = array.array("d")
    try:
        values.extend(chain.from_iterable(rows))
    except (TypeError, ValueError, OverflowError):
        # `extend` has kept all that came before the item that it could not take.
        item = next(islice(chain.from_iterable(rows), len(values), None))
        raise InputError(
            f"the value is {describe(item)}, where a float belongs",
            place=Ragged(np.empty(0), widths, []).place(name, len(values)),
            hint="only a text's first value may be missing" if item is None else None,
        ) from None
    return Ragged(np.frombuffer(values, np.float64), widths, skipping)


def _as_list(row: Any, place: Place) -> list[Any]:
    """A row in any form: an array, a server's response or its tokens, or numbers in a string."""
    try:
        if isinstance(row, str):
            return numbers_in(row)
        if is_list(row):
            row = row.tolist() if hasattr(row, "tolist") else list(row)
        if not isinstance(found := logprobs_in(row), list):
            raise InputError(f"this is {describe(found)}, not a list of numbers")
    except InputError as error:
        position = error.place.position if isinstance(error.place, Place) else None
        raise error.at(place._replace(position=position)) from None
    return found


def _scored_positions(rows: Ragged, lengths: Any, mask: Any) -> Array | None:
    if mask is not None:
        flags = _ragged(mask, "mask")
        if len(flags.widths) != len(rows.widths):
            raise InputError(
                f"mask has {counted(len(flags.widths), 'row')}, logprobs {len(rows.widths):,}"
            )
        if len(wrong := np.flatnonzero(flags.widths != rows.widths)):
            raise InputError(
                f"row {wrong[0]} has {counted(rows.widths[wrong[0]], 'value')}, but its mask has "
                f"{flags.widths[wrong[0]]:,}: if the targets were shifted, shift the mask too"
            )
        return as_flags(flags.values)
    if lengths is not None:
        kept = _whole_numbers(lengths, "lengths", len(rows.widths))
        if len(wrong := np.flatnonzero(kept > rows.widths)):
            raise InputError(
                f"lengths[{wrong[0]}] is {kept[wrong[0]]:,}, "
                f"but that row has {counted(rows.widths[wrong[0]], 'value')}"
            )
        runs = np.column_stack([kept, rows.widths - kept]).reshape(-1)
        return np.repeat(np.tile([True, False], len(kept)), runs)
    return None
