"""Padded arrays of ids, as training loops have them, seen as `Tokens` without a copy."""

import functools
import math
import operator
from collections.abc import Iterable
from typing import Any

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Array, Int64s, as_array, ranges
from fastbleu.checks.collector import Collector
from fastbleu.checks.findings import Fault
from fastbleu.checks.padding import Padding, filling_runs, padding_problem
from fastbleu.errors import InputError, Place, check_integer
from fastbleu.parallel import even_chunks, for_each
from fastbleu.text.tokens import TokenGrid, Tokens, signed

_SAMPLED_ROWS = 64


def padded(
    ids: Any,
    *,
    pad_id: int | Iterable[int] | None = None,
    eos_id: int | Iterable[int] | None = None,
    keep_eos: bool = False,
    skip: int = 0,
    lengths: Any = None,
    mask: Any = None,
    unk_id: int | Iterable[int] | None = None,
    as_is: bool = False,
    workers: int | None = None,
) -> Tokens | TokenGrid:
    """Say where the tokens are in an `[N, L]` or `[N, R, L]` array or CPU tensor of ids.

    First `skip` columns are dropped, then the ids where `mask` is 0, then the runs of `pad_id` at
    both ends. A row stops before its first `eos_id`, or after it with `keep_eos`. `lengths` means
    right padding and replaces `pad_id`; it counts from column 0, as an attention
    mask's sum does. `unk_id` counts as a token but matches nothing. Each id may be several.

    Rows that look padded are refused if nothing says where the tokens are, unless `as_is`.
    """
    array = _as_ids(ids)
    width, rows = array.shape[-1], math.prod(array.shape[:-1])
    skip = check_integer("skip", skip, 0, width)
    starts = np.arange(skip, skip + rows * width, width) if width else np.zeros(rows, np.int64)
    flat = array.reshape(-1)
    end_ids = _special_ids("eos_id", eos_id, flat)
    opener = None
    if lengths is not None:
        if mask is not None:
            raise InputError("mask= and lengths= both say where the tokens are", hint="give one")
        if eos_id is not None:
            problem = "lengths= replaces eos_id=, so tokens after an end id would be scored"
            Collector(as_is=as_is).report([Fault(problem, hint="give only one")])
        named: tuple[int, ...] = ()
        found = _checked_lengths(lengths, array.shape)
        if skip:
            np.maximum(found - skip, 0, out=found)
        present = found > 0
    else:
        if mask is None:
            found = np.full(rows, width - skip)
        else:
            kept = _checked_mask(mask, array.shape).reshape(rows, width)[:, skip:]
            flat, found = _unmasked(flat, kept, starts)
        named = _special_ids("pad_id", pad_id, flat)
        pads = np.array(named, np.int64)
        ends = np.array(end_ids, np.int64)

        def trim(chunk: slice) -> None:
            kernels.rows.trim(signed(flat), pads, ends, bool(keep_eos), starts[chunk], found[chunk])

        for_each(trim, even_chunks(rows, width), workers)
        present = found >= 0
        np.maximum(found, 0, out=found)
        if end_ids and not as_is and found.max(initial=0) <= keep_eos:
            opener = _opening_end_id(signed(flat), starts[present], width, named, end_ids)
        if pad_id is None and eos_id is None and mask is None and not as_is:
            _refuse_unnamed_padding(array.reshape(rows, width)[:, skip:])
    tokens = Tokens(
        flat,
        starts,
        found,
        shape=array.shape,
        _pad_ids=None if as_is else named,
        _unknown_ids=_special_ids("unk_id", unk_id, flat),
        _kept_ends=end_ids if keep_eos else (),
        _opening_end_id=opener,
    )
    return tokens if array.ndim == 2 else TokenGrid(tokens, present.reshape(array.shape[:2]))


def _as_ids(ids: Any) -> Array:
    array = as_array(ids, "ids")
    if array.ndim not in (2, 3):
        raise InputError(f"ids must have the shape [N, L] or [N, R, L], not {list(array.shape)}")
    if array.dtype.kind not in "iu" and array.size:
        raise InputError(f"ids must be integers, not {array.dtype}; for logits, take the argmax")
    array = np.ascontiguousarray(array, _holding(array.dtype))
    return array if array.flags.aligned else array.copy()


@functools.cache
def _holding(given: np.dtype[Any]) -> type:
    return next(
        (kind for kind in (np.int32, np.int64, np.uint64) if np.can_cast(given, kind)), np.int32
    )


def _special_ids(name: str, value: Any, ids: Array) -> tuple[int, ...]:
    """Those of one or several ids that an array of this type can hold, as `signed` reads them."""
    if value is None:
        return ()
    try:
        several = hasattr(value, "__iter__") and getattr(value, "ndim", 1) > 0
        given = list(map(operator.index, value if several else [value]))
    except TypeError:
        raise InputError(f"{name} must be an integer or several, not {value!r}") from None
    half = 1 << 8 * ids.itemsize - 1
    least = 0 if ids.dtype.kind == "u" else -half
    return tuple((one + half) % (2 * half) - half for one in given if 0 <= one - least < 2 * half)


def _checked_lengths(lengths: Any, shape: tuple[int, ...]) -> Int64s:
    array = as_array(lengths, "lengths")
    if array.shape != shape[:-1] or (array.dtype.kind not in "iu" and array.size):
        raise InputError(
            f"lengths must be integers of shape {list(shape[:-1])} for ids of shape {list(shape)}, "
            f"not {array.dtype} of shape {list(array.shape)}"
        )
    checked = array.astype(np.int64).reshape(-1)
    if checked.view(np.uint64).max(initial=0) > shape[-1]:  # as a negative one is too
        where = np.argwhere((array < 0) | (array > shape[-1]))[0].tolist()
        raise InputError(
            f"lengths{where} is {array[tuple(where)]}, but a row holds 0 to {shape[-1]} ids"
        )
    return checked


def _checked_mask(mask: Any, shape: tuple[int, ...]) -> Array:
    array = as_array(mask, "mask")
    if array.shape != shape:
        raise InputError(
            f"mask must have the shape of the ids, {list(shape)}, not {list(array.shape)}"
        )
    if array.dtype == bool:
        return array
    kept: Array = array == 1
    if np.count_nonzero(kept) != np.count_nonzero(array):
        where = np.argwhere(~kept & (array != 0))[0].tolist()
        raise InputError(
            f"mask{where} is {array[tuple(where)]}, but a mask is 1 at a token and 0 elsewhere"
        )
    return kept


def _unmasked(ids: Array, kept: Array, starts: Int64s) -> tuple[Array, Int64s]:
    """The ids, and how many each row keeps. `starts` moves to the first that is kept.

    Only a mask with gaps inside a row needs a copy, in which the gaps are closed.
    """
    counts = kept.sum(axis=1, dtype=np.int64)
    if not kept.size:
        return ids, counts
    firsts = kept.argmax(axis=1)
    runs = np.count_nonzero(kept[:, 0]) + np.count_nonzero(kept[:, 1:] > kept[:, :-1])
    if runs > np.count_nonzero(counts):
        tokens = ids.reshape(len(kept), -1)[:, -kept.shape[1] :][kept]
        ids = ids.copy()
        ids[ranges(starts + firsts, counts)] = tokens
    starts += firsts
    return ids, counts


def _opening_end_id(
    ids: Array, starts: Int64s, width: int, pad_ids: tuple[int, ...], end_ids: tuple[int, ...]
) -> int | None:
    """The end id, if it opens every row and tokens follow. Only padding follows a real end."""
    if not len(starts) or not np.isin(ids[starts], end_ids).all():
        return None
    sampled = starts[:: -(-len(starts) // _SAMPLED_ROWS)].tolist()
    rests = [ids[start + 1 : (start // width + 1) * width] for start in sampled]
    following = set(np.concatenate(rests).tolist())
    has_tokens = len(following) > 1 and following.difference(pad_ids, end_ids)
    return int(ids[starts[0]]) if has_tokens else None


def _refuse_unnamed_padding(rows: Array) -> None:
    step = max(1, len(rows) // _SAMPLED_ROWS)
    for run in filling_runs([rows[::step].tolist()], in_array=True)[:1]:
        place, hint = Place("ids", run.row * step), f"give fb.padded pad_id={run.token}"
        raise Padding(padding_problem(run.token), place=place, hint=hint).error()
