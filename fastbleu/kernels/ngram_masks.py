"""Clipped n-gram matches from position masks, for orders up to 8.

A window of 64 reference positions is compared with each hypothesis token at once. Lane n of a
vector has a bit for each position where the reference's (n+1)-gram equals the one that ends at this
token. A match takes the lowest bit that is still unused, so the bits taken are the clipped count.
"""

from collections.abc import Callable

import numpy as np

from fastbleu.kernels import SLACK
from fastbleu.kernels.runtime.intrinsics import (
    bit_count,
    clear_lanes,
    equal,
    having,
    lane,
    load,
    low_bits,
    prefetch,
    shift_lanes,
    splat,
    store,
)
from fastbleu.kernels.runtime.jit import (
    BytesOut,
    Int32s,
    Int64s,
    Int64sOut,
    TableOut,
    inline,
    kernel,
)
from fastbleu.kernels.runtime.loading import Kernel

MAX_ORDER = 8

# Masks for up to this many orders fit one AVX2 register, and so have a kernel of their own.
LOW_ORDER = 4

_WINDOW, _HALF_WINDOW = 64, 32
_ROWS_AHEAD, _IDS_IN_A_CACHE_LINE = 8, 16


def _counter_within(window: int, mask_type: type, lanes: int) -> Callable[..., None]:
    """Count against one reference that fits one window. That needs no marks, and most do fit."""

    @inline
    def count(hypothesis: Int32s, reference: Int32s, length: int, counts: Int64sOut) -> None:
        tokens = load(reference, 0, window)
        ending = zero = splat(0, mask_type, lanes)
        unused = splat(low_bits(length), mask_type, lanes)
        for token in hypothesis:
            same = splat(equal(tokens, token), mask_type, lanes)
            ending = same & shift_lanes(ending + ending, -1)
            free = ending & unused
            unused = unused ^ free & (zero - free)
        for order in range(len(counts)):
            counts[order] = length - bit_count(lane(unused, order))

    return count


def _counter_within_two(lanes: int) -> Callable[..., None]:
    """The same for two windows, whose masks are the halves of one of 128 bits."""

    @inline
    def count(hypothesis: Int32s, reference: Int32s, length: int, counts: Int64sOut) -> None:
        low = high = zero = splat(0, np.uint64, lanes)
        unused_low = zero - 1
        unused_high = splat(low_bits(length - _WINDOW), np.uint64, lanes)
        for token in hypothesis:
            same_low = splat(equal(load(reference, 0, _WINDOW), token), np.uint64, lanes)
            same_high = splat(equal(load(reference, _WINDOW, _WINDOW), token), np.uint64, lanes)
            high = same_high & shift_lanes(high + high + (low >> _WINDOW - 1), -1)
            low = same_low & shift_lanes(low + low, -1)
            free_low, free_high = low & unused_low, high & unused_high
            unused_low = unused_low ^ free_low & (zero - free_low)
            high_if_no_low = free_high & ((free_low | zero - free_low) >> _WINDOW - 1) - 1
            unused_high = unused_high ^ high_if_no_low & (zero - free_high)
        for order in range(len(counts)):
            left = bit_count(lane(unused_low, order)) + bit_count(lane(unused_high, order))
            counts[order] = length - left

    return count


def _marker(lanes: int) -> Callable[..., None]:
    @inline
    def mark(
        hypothesis: Int32s, reference: Int32s, length: int, order: int, marks: BytesOut
    ) -> None:
        """Set bit n of `marks[i]` if the (n+1)-gram that ends at token i finds an unused match.

        Windows overlap so that each n-gram lies whole in one. Every window serves the earliest
        n-grams that are still unmarked, so the k-th occurrence is marked if the reference has k.
        """
        zero = splat(0, np.uint64, lanes)
        start = overlap = 0
        while start + overlap < length:
            window = load(reference, start, _WINDOW)
            unused = splat(low_bits(length - start) & ~low_bits(overlap), np.uint64, lanes)
            ending = zero
            for position in range(len(hypothesis)):
                same = splat(equal(window, hypothesis[position]), np.uint64, lanes)
                ending = same & shift_lanes(ending + ending, -1)
                free = clear_lanes(ending & unused, marks[position])
                unused = unused ^ free & (zero - free)
                marks[position] |= having(free, -1)
            overlap = order - 1
            start += _WINDOW - overlap

    return mark


@inline
def _move_marks(marks: BytesOut, length: int, found: BytesOut) -> None:
    for block in range(0, length, _WINDOW):
        store(found, block, load(found, block, _WINDOW) | load(marks, block, _WINDOW))
        store(marks, block, splat(0, np.uint8, _WINDOW))


@inline
def _take_counts(found: BytesOut, length: int, counts: TableOut, row: int) -> None:
    for block in range(0, length, _WINDOW):
        marks = load(found, block, _WINDOW)
        store(found, block, splat(0, np.uint8, _WINDOW))
        for order in range(counts.shape[1]):
            counts[row, order] += bit_count(having(marks, 1 << order))


@inline
def _is_fit(ids: Int32s, starts: Int64s, lengths: Int64s, row: int) -> bool:
    """Whether a row has slack and no negative id. A later row is fetched while this one counts."""
    ahead = starts[min(row + _ROWS_AHEAD, len(starts) - 1)]
    for offset in range(0, _WINDOW + 1, _IDS_IN_A_CACHE_LINE):
        prefetch(ids, ahead + offset)
    start, length = starts[row], lengths[row]
    if start + length + SLACK > len(ids):
        return False
    negative = low_bits(0)
    for offset in range(0, length, _HALF_WINDOW):
        run = load(ids, start + offset, _HALF_WINDOW)
        negative |= having(run, 1 << 31) & low_bits(length - offset)
    return not negative


def _matcher(name: str, lanes: int) -> Kernel[..., int]:
    count_short = _counter_within(_HALF_WINDOW, np.uint32, lanes)
    count_medium = _counter_within(_WINDOW, np.uint64, lanes)
    count_long, mark = _counter_within_two(lanes), _marker(lanes)

    def match(
        hypothesis_ids: Int32s,
        hypothesis_starts: Int64s,
        hypothesis_lengths: Int64s,
        reference_ids: Int32s,
        reference_starts: Int64s,
        reference_lengths: Int64s,
        groups: Int64s,
        merged: bool,
        check: bool,
        longest: int,
        scratch: BytesOut,
        counts: TableOut,
    ) -> int:
        """Add matches per order to `counts`: a row per segment if `merged`, else per reference.

        Segment i has the references from `groups[i]` to `groups[i + 1]`. Time grows with the
        product of the two lengths, so a pair whose sides both exceed `longest` is skipped; the
        number of those is returned. With `check`, an unfit row ends the count and returns -1.
        `scratch` is zeros, twice the longest hypothesis plus slack, and is left so.
        """
        marks, found = scratch[: len(scratch) // 2], scratch[len(scratch) // 2 :]
        skipped = 0
        for segment in range(len(groups) - 1):
            if check and not _is_fit(
                hypothesis_ids, hypothesis_starts, hypothesis_lengths, segment
            ):
                return -1
            hypothesis = hypothesis_ids[hypothesis_starts[segment] :][: hypothesis_lengths[segment]]
            alone = not merged or groups[segment + 1] - groups[segment] == 1
            for reference in range(groups[segment], groups[segment + 1]):
                if check and not _is_fit(
                    reference_ids, reference_starts, reference_lengths, reference
                ):
                    return -1
                start, length = reference_starts[reference], reference_lengths[reference]
                row = segment if merged else reference
                if min(length, len(hypothesis)) > longest:
                    skipped += 1
                elif alone and length <= _HALF_WINDOW:
                    count_short(hypothesis, reference_ids[start:], length, counts[row])
                elif alone and length <= _WINDOW:
                    count_medium(hypothesis, reference_ids[start:], length, counts[row])
                elif alone and length <= 2 * _WINDOW:
                    count_long(hypothesis, reference_ids[start:], length, counts[row])
                else:
                    mark(hypothesis, reference_ids[start:], length, counts.shape[1], marks)
                    _move_marks(marks, len(hypothesis), found)
                    if alone or reference + 1 == groups[segment + 1]:
                        _take_counts(found, len(hypothesis), counts, row)
            if skipped:
                _take_counts(found, len(hypothesis), counts, segment if merged else groups[segment])
        return skipped

    match.__name__ = name  # the cache knows a kernel by its name
    return kernel(match)


count_matches = _matcher("count_matches", MAX_ORDER)
count_low_orders = _matcher("count_low_orders", LOW_ORDER)
