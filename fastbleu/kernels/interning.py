"""Tokens to ids that hold within one segment, which is all that matching needs.

A token's id is the index of the first equal token among its segment's references. The table is
never cleared, since an entry below the segment's first index is stale. It stays sparse and in the
first-level cache, so the only branch, a collision, is rarely taken. A hash finds the slot; the
bytes decide equality.
"""

import numpy as np

from fastbleu.kernels.intrinsics import equal, load, load_word, low_bits
from fastbleu.kernels.jit import Bytes, Int32s, Int32sOut, Int64s, inline, kernel

_COMPARED = 32
_HASHED = 24

Words = tuple[Bytes, Int32s, Int32s]


@inline
def _hash(text: Bytes, start: int, length: int, multiplier: int) -> int:
    """Mix every byte of a token. Words overlap at its end, so that short ones need no branch."""
    factor = np.uint64(multiplier)
    kept, last = low_bits(8 * length), max(length - 8, 0)
    mixed = np.uint64(length)
    for offset in range(0, _HASHED, 8):
        mixed = (mixed ^ load_word(text, start + min(offset, last)) & kept) * factor
        mixed = mixed << 29 | mixed >> 35
    if length > _HASHED:
        for offset in range(_HASHED, length, 8):
            mixed = (mixed ^ load_word(text, start + min(offset, last))) * factor
            mixed = mixed << 29 | mixed >> 35
    return int(np.int64(mixed * factor >> 32))


@inline
def _differ(left: Bytes, left_start: int, right: Bytes, right_start: int, length: int) -> int:
    """A mask of the differences in up to 32 bytes."""
    same = equal(load(left, left_start, _COMPARED), load(right, right_start, _COMPARED))
    return ~same & low_bits(min(length, _COMPARED))  # type: ignore[no-any-return]


@inline
def _find(
    text: Bytes, start: int, length: int, known: Words, first: int, slots: Int32s, multiplier: int
) -> tuple[int, int]:
    """The slot that holds this token or is free for it, and the token's id there or -1."""
    known_text, known_starts, known_ends = known
    slot = _hash(text, start, length, multiplier)
    while True:
        slot &= len(slots) - 1
        entry = np.int64(slots[np.uint64(slot)])
        live = np.int64(first - 1 - entry) >> 63  # all ones, or 0 for a stale entry
        other = np.uint64(entry & live)
        other_start = known_starts[other]
        different = np.int64(_differ(text, start, known_text, other_start, length))
        different |= known_ends[other] - other_start - length
        if length > _COMPARED and live and not different:
            for offset in range(_COMPARED, length, _COMPARED):
                rest = length - offset
                different |= _differ(text, start + offset, known_text, other_start + offset, rest)
        if not different & live:
            return slot, int(entry | ~live)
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
        first = max(reference_offsets[segment], 0)  # says that no index counts from the end
        for token in range(first, reference_offsets[segment + 1]):
            start = reference_starts[token]
            length = reference_ends[token] - start
            slot, found = _find(reference_text, start, length, known, first, slots, multiplier)
            reference_ids[token] = slots[np.uint64(slot)] = min(np.uint64(found), np.uint64(token))
        for token in range(max(hypothesis_offsets[segment], 0), hypothesis_offsets[segment + 1]):
            start = hypothesis_starts[token]
            length = hypothesis_ends[token] - start
            found = _find(hypothesis_text, start, length, known, first, slots, multiplier)[1]
            hypothesis_ids[token] = found
