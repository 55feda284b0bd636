"""Hash tables that last for a whole corpus, and so outgrow the processor's cache.

Each works a batch at a time: it asks for all the batch's slots, then for what they point at, and
only then compares, so that the waits for memory overlap.

A lexicon keeps a record for each word: `length << 32 | id`, then its bytes in two or more int64s,
filled up with zeros. A slot holds the position of a record, or -1.
"""

import numpy as np

from fastbleu.kernels.intrinsics import (
    load_word,
    low_bits,
    lowest_bit,
    prefetch,
    without_lowest_bit,
)
from fastbleu.kernels.jit import Bytes, Int32s, Int32sOut, Int64s, Int64sOut, inline, kernel

_BATCH = 64  # the bits of a mask


@inline
def _mix(state: int, piece: int, multiplier: int) -> int:
    mixed = np.uint64(state ^ piece) * np.uint64(multiplier)
    return int(np.int64(mixed ^ mixed >> 32))


@inline
def _home(state: int, multiplier: int, slots: Int32s) -> int:
    return int(np.int64(np.uint64(state) * np.uint64(multiplier) >> 32) & (len(slots) - 1))


@inline
def _pieces(length: int) -> int:
    return max(2, (length + 7) >> 3)


@inline
def _piece(text: Bytes, start: int, length: int, index: int) -> int:
    kept = low_bits(8 * max(length - 8 * index, 0))
    return int(np.int64(load_word(text, start + 8 * index) & kept))


@inline
def _word_hash(text: Bytes, start: int, length: int, multiplier: int) -> int:
    state = _mix(length << 56, _piece(text, start, length, 0), multiplier)
    state = _mix(state, _piece(text, start, length, 1), multiplier)
    for index in range(2, _pieces(length)):
        state = _mix(state, _piece(text, start, length, index), multiplier)
    return state


@inline
def _is_word(records: Int64s, at: int, text: Bytes, start: int, length: int) -> bool:
    differing = records[at] >> 32 ^ length
    differing |= records[at + 1] ^ _piece(text, start, length, 0)
    differing |= records[at + 2] ^ _piece(text, start, length, 1)
    if differing:
        return False
    for index in range(2, _pieces(length)):
        differing |= records[at + 1 + index] ^ _piece(text, start, length, index)
    return not differing


@kernel
def number_words(
    text: Bytes,
    starts: Int64s,
    ends: Int64s,
    add: bool,
    multiplier: int,
    sizes: Int64sOut,
    slots: Int32sOut,
    records: Int64sOut,
    ids: Int32sOut,
) -> None:
    """Write each word's id; -1 for a new one, unless `add` is set. `text` ends in slack.

    `sizes` is the number of words and the length of their records. With `add`, `records` and
    `slots` have room for all these words, and `sizes` is brought up to date.
    """
    for first in range(0, len(starts), _BATCH):
        last = min(first + _BATCH, len(starts))
        for word in range(first, last):
            state = _word_hash(text, starts[word], ends[word] - starts[word], multiplier)
            ids[word] = _home(state, multiplier, slots)
            prefetch(slots, ids[word])
        for word in range(first, last):
            prefetch(records, slots[ids[word]])
            prefetch(records, slots[ids[word]] + 2)
        for word in range(first, last):
            slot, start, length = ids[word], starts[word], ends[word] - starts[word]
            while slots[slot] >= 0 and not _is_word(records, slots[slot], text, start, length):
                slot = (slot + 1) & (len(slots) - 1)
            if add and slots[slot] < 0:
                count, at = sizes[0], sizes[1]
                slots[slot], records[at] = at, length << 32 | count
                for index in range(_pieces(length)):
                    records[at + 1 + index] = _piece(text, start, length, index)
                sizes[0], sizes[1] = count + 1, at + 1 + _pieces(length)
            ids[word] = records[slots[slot]] & 0xFFFFFFFF if slots[slot] >= 0 else -1


@kernel
def locate_words(records: Int64s, starts: Int64sOut, ends: Int64sOut) -> None:
    """Write where each word lies in the bytes of its lexicon's records."""
    at = 0
    for word in range(len(starts)):
        length = records[at] >> 32
        starts[word], ends[word] = 8 * (at + 1), 8 * (at + 1) + length
        at += 1 + _pieces(length)


@inline
def _key(left: int, right: int) -> int:
    return int(np.int64(left) << 32 | right)


@kernel
def number_many_pairs(
    lefts: Int32s,
    rights: Int32s,
    add: bool,
    multiplier: int,
    count: int,
    slots: Int32sOut,
    keys: Int64sOut,
    numbers: Int32sOut,
) -> int:
    """As `numbering.number_pairs`, for a large table. No right half is negative.

    Whether a pair is known cannot be predicted, so the first probe has no branch. A mask collects
    the few pairs that it leaves unsettled. `keys` is not empty.
    """
    for first in range(0, len(lefts), _BATCH):
        last = min(first + _BATCH, len(lefts))
        for position in range(first, last):
            key = _key(lefts[position], rights[position])
            numbers[position] = _home(_mix(0, key, multiplier), multiplier, slots)
            prefetch(slots, numbers[position])
        for position in range(first, last):
            prefetch(keys, slots[numbers[position]])
        unsettled = low_bits(0)
        for position in range(first, last):
            slot, key = numbers[position], _key(lefts[position], rights[position])
            number = slots[slot]
            settled = (number < 0) & (not add) | (number >= 0) & (keys[max(number, 0)] == key)
            numbers[position] = number if settled else slot
            unsettled |= np.uint64(not settled) << np.uint64(position - first)
        while unsettled:
            position, unsettled = first + lowest_bit(unsettled), without_lowest_bit(unsettled)
            slot, key = numbers[position], _key(lefts[position], rights[position])
            while slots[slot] >= 0 and keys[slots[slot]] != key:
                slot = (slot + 1) & (len(slots) - 1)
            if add and slots[slot] < 0 and key >= 0:
                slots[slot], keys[count] = count, key
                count += 1
            numbers[position] = slots[slot]
    return count
