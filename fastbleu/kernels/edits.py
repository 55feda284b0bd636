"""Edit distances and alignments from bit vectors (Myers, 1999; Hyyrö, 2003).

Cell (i, j) of the table is the distance between the first i rows' symbols and the first j
columns'. Neighbouring cells differ by at most 1, so two words hold a column of a *stripe* of 64
rows: where the distance rises on the way down, and where it falls. Stripes are filled in turn, and
hand on two words of *carries* for each column, whose top bits describe the step to the right along
their last row: whether it gains nothing, and whether it loses 1. Both start as 0.

Only the diagonals that a path of at most `bound` edits can touch are filled. Cells off the best
paths may then be too large, but those on them are exact.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastbleu.kernels.runtime.intrinsics import convert, equal, having, highest_bit, load, low_bits
from fastbleu.kernels.runtime.jit import (
    Int32s,
    Int32sOut,
    Int64sOut,
    TableOut,
    inline,
    kernel,
)

STRIPE, _HALF_STRIPE = 64, 32

# RapidFuzz, and so jiwer, halves a pair with this many cells, unless one side is very short.
MOST_CELLS = 1 << 22
_FEWEST_ROWS, _FEWEST_COLUMNS = 65, 10

# A kernel returns after about this many columns of stripes, so that Ctrl-C is noticed.
_STEPS_PER_CALL = 1 << 23


@inline
def _band(rows: int, columns: int, bound: int) -> tuple[int, int]:
    """The least and the largest j - i on any path of at most `bound` edits."""
    spare = (bound - abs(columns - rows)) >> 1
    return min(columns - rows, 0) - spare, max(columns - rows, 0) + spare


@inline
def _next_column(
    rises: np.uint64, falls: np.uint64, same: np.uint64, no_gain: np.uint64, loss: np.uint64
) -> tuple[np.uint64, np.uint64, np.uint64, np.uint64]:
    """The next column's rises and falls, and its two words of carries.

    Each column waits for the one before, so the formulas are arranged for the shortest chain.
    """
    seeds = (same | loss) & rises
    runs = seeds + rises
    no_gains, losses = (runs | (rises | same | loss)) & ~falls, rises & ~runs | seeds
    level, no_gains_above = same | falls, no_gains + no_gains + no_gain
    rises, falls = losses + losses + loss | no_gains_above & ~level, level & ~no_gains_above
    return rises, falls, no_gains, losses


def _filler(element: type[np.unsignedinteger[Any]], kept: bool) -> Callable[..., None]:
    """Compares ids as `element`, whose largest value must be none of the rows'."""
    largest = int(np.iinfo(element).max)

    @inline
    def fill(rows: Int32s, columns: Int32s, carries: Int64sOut, steps: Int64sOut) -> None:
        """If `kept`, `steps` gets two words for each column, after two for the left edge."""
        symbols = convert(load(rows, 0, STRIPE), element)
        one, last = np.uint64(1), np.uint64(STRIPE - 1)
        rises, falls = ~np.uint64(0), np.uint64(0)
        if kept:
            steps[0], steps[1] = rises, falls
        for column in range(np.uint64(len(columns))):
            place = column + column
            no_gain = np.uint64(carries[place]) >> last
            loss = np.uint64(carries[place + one]) >> last
            same = equal(symbols, min(np.uint32(columns[column]), np.uint32(largest)))
            rises, falls, carries[place], carries[place + one] = _next_column(
                rises, falls, same, no_gain, loss
            )
            if kept:
                steps[place + one + one], steps[place + one + one + one] = rises, falls

    return fill


@inline
def _fill_sentence(rows: Int32s, columns: Int32s, steps: Int64sOut) -> None:
    """`_fill_and_keep` for a whole table of up to half a stripe, which needs no carries."""
    symbols, zero = load(rows, 0, _HALF_STRIPE), np.uint64(0)
    steps[0], steps[1] = rises, falls = ~zero, zero
    for column in range(len(columns)):
        rises, falls = _next_column(rises, falls, equal(symbols, columns[column]), zero, zero)[:2]
        steps[np.uint64(2 * column + 2)], steps[np.uint64(2 * column + 3)] = rises, falls


def _stripe_filler(kept: bool) -> Callable[..., None]:
    """Comparing ids takes as long as the rest, so those that fit 16 bits are compared as such."""
    of_shorts, of_any = _filler(np.uint16, kept), _filler(np.uint32, kept)

    @inline
    def fill(
        rows: Int32s, height: int, columns: Int32s, carries: Int64sOut, steps: Int64sOut
    ) -> None:
        symbols, used = load(rows, 0, STRIPE), low_bits(height)
        if not (having(symbols, ~0xFFFF) | equal(symbols, 0xFFFF)) & used:
            of_shorts(rows, columns, carries, steps)
        else:
            of_any(rows, columns, carries, steps)

    return fill


_fill, _fill_and_keep = _stripe_filler(kept=False), _stripe_filler(kept=True)


@kernel
def fill_stripes(
    rows: Int32s,
    height: int,
    columns: Int32s,
    total_height: int,
    bound: int,
    top: int,
    carries: Int64sOut,
) -> int:
    """Carry on from row `top` towards row `height` of `total_height`; return the row reached.

    `carries` starts as zeros. `rows` ends in slack.
    """
    least, most = _band(total_height, len(columns), bound)
    budget = _STEPS_PER_CALL
    while top < height and budget > 0:
        size = min(height - top, STRIPE)
        left, right = max(top + least, 0), min(top + size + most, len(columns))
        _fill(rows[top:], size, columns[left:right], carries[2 * left :], carries[:0])
        if size < STRIPE:
            for place in range(2 * left, 2 * right):
                carries[place] <<= STRIPE - size
        budget -= right - left
        top += size
    return top


@inline
def _align(
    reference: Int32s,
    height: int,
    hypothesis: Int32s,
    bound: int,
    carries: Int64sOut,
    steps: Int64sOut,
    partners: Int32sOut,
    first: int,
) -> tuple[int, int]:
    """Hits and deletions. Walking back, a deletion is preferred, and then an insertion."""
    least, most = _band(height, len(hypothesis), bound)
    width = 2 * (min(len(hypothesis), most - least + STRIPE) + 1)
    if height <= _HALF_STRIPE:
        _fill_sentence(reference, hypothesis, steps)
    else:
        carries[: 2 * len(hypothesis)] = 0
        for top in range(0, height, STRIPE):
            size = min(height - top, STRIPE)
            left, right = max(top + least, 0), min(top + size + most, len(hypothesis))
            within, kept = hypothesis[left:right], steps[top // STRIPE * width :]
            _fill_and_keep(reference[top:], size, within, carries[2 * left :], kept)

    column = len(hypothesis) - 1
    hits, deletions = 0, height  # every row that is not paired is deleted
    for top in range(height - 1 & -STRIPE, -1, -STRIPE):
        origin = top // STRIPE * width - 2 * max(top + least, 0)
        ahead = low_bits(height - top)  # the rows that the walk has not passed
        while column >= 0:
            place = origin + 2 * column
            not_deleted = ~np.uint64(steps[np.uint64(place + 2)]) & ahead
            if not not_deleted:
                break
            bit = highest_bit(not_deleted)
            paired = ~steps[np.uint64(place + 1)] >> bit & 1
            hits += paired & (reference[np.uint64(top + bit)] == hypothesis[np.uint64(column)])
            if len(partners) and paired:
                partners[column] = first + top + bit
            deletions -= paired
            # Two shifts, since one of 64 places is undefined.
            ahead = ~np.uint64(0) >> np.uint64(STRIPE - 1 - bit) >> np.uint64(paired)
            column -= 1
    return hits, deletions


@kernel
def align_pieces(
    hypothesis_ids: Int32s,
    reference_ids: Int32s,
    pieces: TableOut,
    done: int,
    carries: Int64sOut,
    steps: Int64sOut,
    counts: TableOut,
    partners: Int32sOut,
) -> int:
    """Write hits, substitutions, deletions and insertions from piece `done` on; return how far.

    A piece is its hypothesis's start and end, its reference's, and a bound on its distance (-1 for
    none). Equal openings and endings are hits, and are trimmed off. If the rest must be halved,
    only those hits are counted. Otherwise the piece is left empty.

    Unless `partners` is empty, it gets the reference position of each hypothesis position that
    is not an insertion. `carries` and `steps` have room for any piece.
    """
    budget = _STEPS_PER_CALL
    while done < len(pieces) and budget > 0:
        start, end = pieces[done, 0], pieces[done, 1]
        first, last = pieces[done, 2], pieces[done, 3]
        hits = end - start
        while start < end and first < last and hypothesis_ids[start] == reference_ids[first]:
            if len(partners):
                partners[start] = first
            start, first = start + 1, first + 1
        while start < end and first < last and hypothesis_ids[end - 1] == reference_ids[last - 1]:
            end, last = end - 1, last - 1
            if len(partners):
                partners[end] = last
        height, length = last - first, end - start
        hits -= length
        bound = max(height, length) if pieces[done, 4] < 0 else pieces[done, 4]
        counts[done, 1] = counts[done, 2] = counts[done, 3] = 0
        cells = min(height, 2 * bound + 1) * length
        if cells < MOST_CELLS or height < _FEWEST_ROWS or length < _FEWEST_COLUMNS:
            reference, hypothesis = reference_ids[first:], hypothesis_ids[start:end]
            more, deletions = _align(
                reference, height, hypothesis, bound, carries, steps, partners[start:], first
            )
            hits += more
            counts[done, 1] = height - deletions - more
            counts[done, 2] = deletions
            counts[done, 3] = length - height + deletions
            budget -= cells // STRIPE + height + length
            end, last = start, first
        counts[done, 0] = hits
        pieces[done, 0], pieces[done, 1], pieces[done, 2], pieces[done, 3] = start, end, first, last
        done += 1
    return done
