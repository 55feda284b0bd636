"""The cheapest alignment of each pair: hits, substitutions, deletions and insertions.

Among equally cheap alignments this is jiwer's. A long pair is halved where a best path crosses
its middle (Hirschberg, 1975), again and again, so memory stays linear in its length.
"""

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Floats, Int32s, Int64s
from fastbleu.kernels import SLACK
from fastbleu.matching.pairs import Pairs
from fastbleu.parallel import stop_if_abandoned

NO_PARTNERS = np.empty(0, np.int32)
_UNKNOWN = -1

# The edits, beyond the difference in length, that the first pass over a long pair allows for.
_FIRST_GUESS = 1024


def edit_cost(ours: Floats, theirs: Floats) -> Floats:
    """The work on a pair with these lengths, for `PairNeed`."""
    return 2 * ours * (theirs / 64 + 2)


def edit_counts(pairs: Pairs, partners: Int32s = NO_PARTNERS) -> Int64s:
    """`[pairs, 4]`: hits, substitutions, deletions and insertions.

    `partners`, if given, gets the position in the references' ids that each position in the
    hypotheses' ids is aligned with. Those of insertions are left as they are.
    """
    return piece_counts(pairs.hypotheses.ids, pairs.references.ids, pieces_of(pairs), partners)


def pieces_of(pairs: Pairs) -> Int64s:
    """`[pairs, 5]`: a hypothesis's start and end, its reference's, and no bound on the edits."""
    our_offsets, their_offsets = pairs.hypotheses.offsets, pairs.references.offsets
    our_rows, their_rows = pairs.rows
    pieces = np.empty((len(our_rows), 5), np.int64)
    pieces[:, 0], pieces[:, 1] = our_offsets[our_rows], our_offsets[1:][our_rows]
    pieces[:, 2], pieces[:, 3] = their_offsets[their_rows], their_offsets[1:][their_rows]
    pieces[:, 4] = _UNKNOWN
    return pieces


def piece_counts(ours: Int32s, theirs: Int32s, pieces: Int64s, partners: Int32s) -> Int64s:
    """`edit_counts` for any pieces of the two sides, which it uses up."""
    edits = kernels.edits
    length, height = (int((pieces[:, at + 1] - pieces[:, at]).max(initial=0)) for at in (0, 2))
    whole_table = (height // edits.STRIPE + 1) * (length + 1)
    largest_kept = edits.MOST_CELLS // edits.STRIPE + 2 * (length + height + edits.STRIPE)
    steps = np.empty(2 * min(whole_table, largest_kept), np.int64)
    carries, counts = np.empty(2 * length, np.int64), np.empty((len(pieces), 4), np.int64)
    done = 0
    while done < len(pieces):
        stop_if_abandoned()
        done = edits.align_pieces(ours, theirs, pieces, done, carries, steps, counts, partners)
    if length * height >= edits.MOST_CELLS:
        long = np.flatnonzero(pieces[:, 1] > pieces[:, 0])
        halves = [half for piece in pieces[long].tolist() for half in _halves(ours, theirs, *piece)]
        if halves:
            found = piece_counts(ours, theirs, np.array(halves, np.int64), partners)
            counts[long] += found[::2] + found[1::2]
    return counts


def _halves(
    ours: Int32s, theirs: Int32s, start: int, end: int, first: int, last: int, bound: int
) -> list[list[int]]:
    """Two pieces, cut at the hypothesis's middle and the first place that keeps the distance."""
    hypothesis, reference = ours[start:end], theirs[first:last]
    middle = len(hypothesis) // 2

    def distances(bound: int) -> tuple[Int64s, Int64s]:
        before = _last_row(hypothesis[:middle], reference, len(hypothesis), bound)
        after = _last_row(hypothesis[middle:][::-1], reference[::-1], len(hypothesis), bound)
        return before, after[::-1]

    if bound == _UNKNOWN:
        # A narrow band finds some path, whose cost is a bound: close, for a usable transcript.
        guess = abs(len(hypothesis) - len(reference)) + _FIRST_GUESS
        bound = int(np.add(*distances(guess)).min())
    before, after = distances(bound)
    cut = int((before + after).argmin())
    return [
        [start, start + middle, first, first + cut, before[cut]],
        [start + middle, end, first + cut, last, after[cut]],
    ]


def _last_row(rows: Int32s, columns: Int32s, total_height: int, bound: int) -> Int64s:
    """The distance from these rows, the first of `total_height`, to each opening of `columns`."""
    padded = np.concatenate([rows, np.zeros(SLACK, np.int32)])
    columns, carries = np.ascontiguousarray(columns), np.zeros(2 * len(columns), np.int64)
    top = 0
    while top < len(rows):
        stop_if_abandoned()
        top = kernels.edits.fill_stripes(
            padded, len(rows), columns, total_height, bound, top, carries
        )
    changes = 1 + (carries[::2] >> 63) + (carries[1::2] >> 63)
    return np.concatenate([[len(rows)], changes]).cumsum()
