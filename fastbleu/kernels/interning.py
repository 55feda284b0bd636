"""Tokens to ids that hold within one segment, which is all that matching needs.

A token's id is the index of the first equal token among its segment's references. The table is
never cleared, since an entry below the segment's first index is stale. It stays sparse and in the
first-level cache, so the only branch, a collision, is rarely taken. A hash finds the slot; the
bytes decide equality.
"""

import numpy as np

from fastbleu.kernels.runtime.intrinsics import equal, load, load_word, low_bits, lowest_bit
from fastbleu.kernels.runtime.jit import Bytes, Int32s, Int32sOut, Int64s, inline, kernel

_COMPARED = 32
_HASHED = 24

Words = tuple[Bytes, Int32s, Int32s]


@inline
def _hash(text: Bytes, start: int, length: int, multiplier: int) -> int:
    """Mix every byte of a token. Three overlapping words cover most, with no branch."""
    factor = np.uint64(multiplier)
    kept, last = low_bits(8 * length), max(length - 8, 0)
    mixed = (load_word(text, start) & kept) * factor
    mixed = (mixed << 29 | mixed >> 35) ^ load_word(text, start + (last >> 1)) & kept
    mixed = mixed * factor + (load_word(text, start + last) & kept) + np.uint64(length)
    offset = 8
    while length > _HASHED and offset < last:
        mixed *= factor
        mixed = (mixed << 29 | mixed >> 35) ^ load_word(text, start + offset)
        offset += 8
    return int(np.int64((mixed ^ mixed >> 32) * factor >> 32))


@inline
def same_bytes(text: Bytes, start: int, length: int, known: Words, other: int) -> bool:
    """Compare a token of any length with a known one."""
    known_text, known_starts, known_ends = known
    other_start, offset = known_starts[other], 0
    if known_ends[other] - other_start != length:
        return False
    while offset < length and text[start + offset] == known_text[other_start + offset]:
        offset += 1
    return offset == length


@inline
def surely_same(text: Bytes, start: int, length: int, known: Words, other: int) -> bool:
    """Compare a token with a known one, with no branch. A long one needs `same_bytes` instead."""
    known_text, known_starts, known_ends = known
    other_start, other_end = known_starts[np.uint64(other)], known_ends[np.uint64(other)]
    same = equal(load(text, start, _COMPARED), load(known_text, other_start, _COMPARED))
    return not min(lowest_bit(~same) - length, 0) | other_end - other_start - length


@inline
def _find(
    text: Bytes, start: int, length: int, known: Words, first: int, slots: Int32s, multiplier: int
) -> tuple[int, int]:
    """The slot that holds this token or is free for it, and the token's id there or -1."""
    slot = _hash(text, start, length, multiplier)
    while True:
        slot &= len(slots) - 1
        entry = np.int64(slots[np.uint64(slot)])
        live = np.int64(first - 1 - entry) >> 63  # all ones, or 0 for a stale entry
        other = int(entry & live)
        if surely_same(text, start, length, known, other) | (live == 0):
            return slot, int(entry | ~live)
        if length > _COMPARED and same_bytes(text, start, length, known, other):
            return slot, int(entry)
        slot += 1


@kernel
def intern_words(
    reference_text: Bytes,
    reference_starts: Int32s,
    reference_ends: Int32s,
    reference_offsets: Int64s,
    hypothesis_text: Bytes,
    hypothesis_starts: Int32s,
    hypothesis_ends: Int32s,
    hypothesis_offsets: Int64s,
    multiplier: int,
    slots: Int32sOut,
    reference_ids: Int32sOut,
    hypothesis_ids: Int32sOut,
) -> None:
    """Number each segment's tokens. A hypothesis token that no reference has gets -1.

    Both offsets are per segment. `slots` starts at -1, and its length is a power of two above
    any segment's reference tokens. There is at least one of those, and both texts end in slack.
    """
    known = (reference_text, reference_starts, reference_ends)
    for segment in range(len(reference_offsets) - 1):
        first = reference_offsets[segment]
        for token in range(np.uint64(first), np.uint64(reference_offsets[segment + 1])):
            start = reference_starts[token]
            length = reference_ends[token] - start
            slot, found = _find(reference_text, start, length, known, first, slots, multiplier)
            earliest = min(np.uint64(found), token)  # unsigned, -1 is the largest
            reference_ids[token] = slots[np.uint64(slot)] = earliest  # type: ignore[call-overload]
        for token in range(
            np.uint64(hypothesis_offsets[segment]), np.uint64(hypothesis_offsets[segment + 1])
        ):
            start = hypothesis_starts[token]
            length = hypothesis_ends[token] - start
            found = _find(hypothesis_text, start, length, known, first, slots, multiplier)[1]
            hypothesis_ids[token] = found
