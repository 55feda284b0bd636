"""The ids of `kernels.interning` for short segments, with no hash table.

Each token gets a fingerprint of 16 bits, and a window of 32 of those is compared with each
reference token's at once. An equal fingerprint is only a guess, which the bytes then confirm.
"""

from typing import Any

import numpy as np

from fastbleu.kernels import SLACK
from fastbleu.kernels.interning import Words, same_bytes, surely_same
from fastbleu.kernels.runtime.intrinsics import (
    choose,
    convert,
    equal,
    load,
    load_word,
    low_bits,
    lowest_bit,
    replace_from,
    splat,
    store,
    without_lowest_bit,
)
from fastbleu.kernels.runtime.jit import (
    Bytes,
    Int32s,
    Int32sOut,
    Int64s,
    Int64sOut,
    ShortsOut,
    inline,
    kernel,
)

_WINDOW, _ROUND = 32, 8
_LANES = np.arange(_WINDOW, dtype=np.uint16)

# The work grows with the square of a segment's reference tokens. A hash table is faster where
# the average token has more of them than the first number, or any has more than the second.
_USUAL_TOKENS, _MOST_TOKENS = 256, 1024


@inline
def _are_short(reference_offsets: Int64s, hypothesis_offsets: Int64s) -> bool:
    excess = longest = 0
    for segment in range(len(reference_offsets) - 1):
        theirs = reference_offsets[segment + 1] - reference_offsets[segment]
        ours = hypothesis_offsets[segment + 1] - hypothesis_offsets[segment]
        excess += (theirs + ours) * (theirs - _USUAL_TOKENS)
        longest = max(longest, theirs)
    return excess <= 0 and longest <= _MOST_TOKENS


@inline
def _fingerprint(words: Words, multiplier: int, batch: Int64sOut, prints: ShortsOut) -> None:
    """Mix each token's length with its first and last eight bytes.

    The scattered loads have a loop to themselves, so that the arithmetic is done in vectors.
    """
    text, all_starts, all_ends = words
    low_factor, high_factor = np.uint32(multiplier), np.uint32(multiplier >> 32)
    for first in range(0, len(all_starts), len(batch)):
        starts, ends, own = all_starts[first:][: len(batch)], all_ends[first:], prints[first:]
        for token in range(len(starts)):
            last = max(ends[token] - 8, starts[token])
            batch[token] = load_word(text, starts[token]) + np.uint64(2) * load_word(text, last)
        for token in range(len(starts)):
            length = np.uint64(ends[token] - starts[token])
            both = (np.uint64(batch[token]) & low_bits(np.uint64(8) * length)) + length
            mixed = np.uint32(both) * low_factor + np.uint32(both >> np.uint64(32)) * high_factor
            own[token] = np.uint32(mixed) >> 16


@inline
def _first_equals(window: Any, prints: ShortsOut, count: int) -> Any:
    """Where each lane first stands among `count` of these fingerprints, or else `count`.

    Going backwards lets the earliest win. Places count from the start of the round, so each round
    adds its size to those found so far. Finds past `count`, in the first round, are dropped.
    """
    places = splat(count, np.uint16, _WINDOW)
    for start in range(count - 1 & -_ROUND, -1, -_ROUND):
        places, round_ = places + splat(_ROUND, np.uint16, _WINDOW), prints[start:]
        for place in range(_ROUND - 1, -1, -1):
            places = choose(equal(window, round_[place]), splat(place, np.uint16, _WINDOW), places)
    return replace_from(places, places, count, count)


@inline
def _confirm(
    words: Words, token: int, known: Words, prints: ShortsOut, past: int, ids: Int32sOut
) -> None:
    """Move a token's guessed id on to the first equal reference token before `past`, or to -1."""
    text, starts, ends = words
    start, guess = starts[np.uint64(token)], ids[np.uint64(token)]
    length = ends[np.uint64(token)] - start
    if surely_same(text, start, length, known, guess):
        return
    ids[token] = -1
    for other in range(guess, past):
        if prints[other] == prints[guess] and same_bytes(text, start, length, known, other):
            ids[token] = other
            return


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
    batch: Int64sOut,
    prints: ShortsOut,
    reference_ids: Int32sOut,
    hypothesis_ids: Int32sOut,
) -> bool:
    """`interning.intern_words`, unless the segments are too long. Returns whether it did that.

    Both sides' ids end in slack, and `prints` is as long as the two together.
    """
    if not _are_short(reference_offsets, hypothesis_offsets):
        return False
    known = (reference_text, reference_starts, reference_ends)
    words = (hypothesis_text, hypothesis_starts, hypothesis_ends)
    our_prints = prints[len(reference_starts) + SLACK :]
    _fingerprint(known, multiplier, batch, prints)
    _fingerprint(words, multiplier, batch, our_prints)
    for segment in range(len(reference_offsets) - 1):
        first, past = reference_offsets[segment], reference_offsets[segment + 1]
        origin, absent = splat(first, np.int32, _WINDOW), splat(-1, np.int32, _WINDOW)
        for start in range(first, past, _WINDOW):
            size = min(past - start, _WINDOW)
            places = _first_equals(
                load(prints, start, _WINDOW), prints[first:], start + size - first
            )
            store(reference_ids, start, origin + convert(places, np.int32))
            own_places = load(_LANES, 0, _WINDOW) + splat(start - first, np.uint16, _WINDOW)
            guessed = ~equal(places, own_places) & low_bits(size)
            while guessed:
                _confirm(known, start + lowest_bit(guessed), known, prints, past, reference_ids)
                guessed = without_lowest_bit(guessed)
        end = hypothesis_offsets[segment + 1]
        for start in range(hypothesis_offsets[segment], end, _WINDOW):
            places = _first_equals(load(our_prints, start, _WINDOW), prints[first:], past - first)
            missing = equal(places, past - first)
            store(
                hypothesis_ids, start, choose(missing, absent, origin + convert(places, np.int32))
            )
            guessed = ~missing & low_bits(min(end - start, _WINDOW))
            while guessed:
                _confirm(words, start + lowest_bit(guessed), known, prints, past, hypothesis_ids)
                guessed = without_lowest_bit(guessed)
    return True
