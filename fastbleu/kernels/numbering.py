"""Exact n-gram numbers, at any order and length, in linear time.

An n-gram is the pair (number of its prefix, its last token). Two 32-bit numbers make one 64-bit
key, so equal keys mean equal n-grams; the hash only decides where to look.
"""

import numpy as np

from fastbleu.kernels.jit import (
    BytesOut,
    Int32s,
    Int32sOut,
    Int64s,
    Int64sOut,
    TableOut,
    inline,
    kernel,
)


@inline
def _slot_of(key: int, slots: Int32s, keys: Int64s, multiplier: int) -> int:
    mixed = np.uint64(key) * np.uint64(multiplier)
    slot = np.int64((mixed ^ mixed >> 32) * np.uint64(multiplier) >> 32) & (len(slots) - 1)
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return int(slot)


@kernel
def number_pairs(
    lefts: Int32s,
    rights: Int32s,
    add: bool,
    multiplier: int,
    count: int,
    slots: Int32sOut,
    keys: Int64sOut,
    numbers: Int32sOut,
) -> int:
    """Write each pair's number, and return the new `count` of distinct pairs.

    A pair with a negative half gets -1, and so does a new one unless `add` is set. `keys` has
    room for every pair; `slots` is longer, by a power of two, with -1 where free.
    """
    for position in range(len(lefts)):
        numbers[position] = -1
        if lefts[position] >= 0 and rights[position] >= 0:
            key = int(np.int64(lefts[position]) << 32 | rights[position])
            slot = _slot_of(key, slots, keys, multiplier)
            if add and slots[slot] < 0:
                slots[slot] = count
                keys[count] = key
                count += 1
            numbers[position] = slots[slot]
    return count


@kernel
def clip_numbered(
    hypothesis_numbers: Int32s,
    hypothesis_offsets: Int64s,
    reference_numbers: Int32s,
    reference_offsets: Int64s,
    groups: Int64s,
    merged: bool,
    column: int,
    budgets: Int32sOut,
    found: BytesOut,
    counts: TableOut,
) -> None:
    """Add one order's clipped matches to a column of `counts`, laid out as in `count_matches`.

    `budgets` has a zero for each number, and `found` one for each hypothesis position.
    """
    for segment in range(len(groups) - 1):
        for reference in range(groups[segment], groups[segment + 1]):
            ngrams = reference_numbers[
                reference_offsets[reference] : reference_offsets[reference + 1]
            ]
            for number in ngrams:
                if number >= 0:
                    budgets[number] += 1
            for position in range(hypothesis_offsets[segment], hypothesis_offsets[segment + 1]):
                number = hypothesis_numbers[position]
                if number >= 0 and budgets[number] > 0:
                    budgets[number] -= 1
                    counts[segment if merged else reference, column] += not found[position]
                    found[position] = merged
            for number in ngrams:
                if number >= 0:
                    budgets[number] = 0
