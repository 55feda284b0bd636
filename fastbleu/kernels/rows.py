"""Row bookkeeping: finding and gathering the tokens of padded rows, and summing statistics."""

import numpy as np

from fastbleu.kernels.intrinsics import convert, equal, having, load, low_bits, prefetch, store
from fastbleu.kernels.jit import Ids, Int32sOut, Int64s, Int64sOut, Table, inline, kernel

_RUN = 16
_ROWS_AHEAD = 8


@inline
def _is_among(token: int, choices: Int64s) -> bool:
    found = False
    for choice in choices:
        found |= token == choice
    return found


@inline
def _lanes_among(ids: Ids, start: int, choices: Int64s) -> int:
    run, found = load(ids, start, _RUN), low_bits(0)
    for choice in choices:
        found |= equal(run, choice)
    return found  # type: ignore[no-any-return]


@kernel
def trim(
    ids: Ids,
    width: int,
    pad_ids: Int64s,
    eos_ids: Int64s,
    keep_eos: bool,
    starts: Int64sOut,
    lengths: Int64sOut,
) -> None:
    """Narrow rows of `width` ids, which begin at `starts`, to their tokens.

    A row of padding alone gets the length -1. The special ids fit the type of `ids`.
    """
    for row in range(len(starts)):
        start, end = starts[row], starts[row] + width
        while end - start >= _RUN and _lanes_among(ids, start, pad_ids) == low_bits(_RUN):
            start += _RUN
        while start < end and _is_among(ids[start], pad_ids):
            start += 1
        while end - start >= _RUN and _lanes_among(ids, end - _RUN, pad_ids) == low_bits(_RUN):
            end -= _RUN
        while start < end and _is_among(ids[end - 1], pad_ids):
            end -= 1
        stop = start if len(eos_ids) else end
        while end - stop >= _RUN and not _lanes_among(ids, stop, eos_ids):
            stop += _RUN
        while stop < end and not _is_among(ids[stop], eos_ids):
            stop += 1
        starts[row] = start
        lengths[row] = min(stop + keep_eos, end) - start if start < end else -1


@kernel
def gather(
    ids: Ids, starts: Int64s, lengths: Int64s, packed: Int32sOut, offsets: Int64sOut
) -> bool:
    """Lay rows end to end as int32, and say whether all their ids are from 0 to 2**31 - 1."""
    size = offsets[0] = 0
    outside = low_bits(0)
    for row in range(len(starts)):
        ahead = starts[min(row + _ROWS_AHEAD, len(starts) - 1)]
        for line in range(3):
            prefetch(ids, ahead + line * (64 // ids.itemsize))
        start, length = starts[row], lengths[row]
        if start + length + 2 * _RUN <= len(ids):
            for offset in range(0, length, 2 * _RUN):
                run = load(ids, start + offset, 32)
                outside |= having(run, ~0x7FFFFFFF) & low_bits(length - offset)
                store(packed, size + offset, convert(run, np.int32))
        else:
            for offset in range(length):
                outside |= low_bits(not 0 <= ids[start + offset] <= 0x7FFFFFFF)
                packed[size + offset] = ids[start + offset]
        size += length
        offsets[row + 1] = size
    return not outside


@kernel
def add_rows(rows: Table, sums: Int64sOut) -> None:
    for row in range(len(rows)):
        for column in range(len(sums)):
            sums[column] += rows[row, column]
