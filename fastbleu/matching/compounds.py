"""Edits where adjacent words match the one word that they spell, as kaldialign counts them.

The compounds of a cheapest alignment are found first. What lies between them is aligned as usual.
"""

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Floats, Int32s, Int64s
from fastbleu.errors import InputError
from fastbleu.limits import MAX_COMPOUND_LINKS
from fastbleu.matching.edits import NO_PARTNERS, piece_counts, pieces_of
from fastbleu.matching.pairs import Pairs
from fastbleu.parallel import stop_if_abandoned


def compound_cost(ours: Floats, theirs: Floats) -> Floats:
    """The work on a pair with these lengths, for `PairNeed`."""
    return 2 * ours * (theirs + 2)


def merged_counts(pairs: Pairs, partners: Int32s = NO_PARTNERS) -> tuple[Int64s, Int64s]:
    """`edit_counts` with the reference words of compounds as hits, and the compounds in order.

    A compound is its start and end in the hypotheses' ids, and those in the references'.
    """
    pieces = pieces_of(pairs)
    found = _compounds(pairs, pieces)
    found = found[np.lexsort((found[:, 1], found[:, 0]))]
    owners, compounds = found[:, 0], found[:, 1:]
    # Each compound ends one piece and opens the next.
    between = pieces.repeat(np.bincount(owners, minlength=len(pieces)) + 1, axis=0)
    before = owners + np.arange(len(owners))
    between[before, 1:4:2], between[before + 1, 0:4:2] = compounds[:, 0::2], compounds[:, 1::2]
    counts = piece_counts(pairs.hypotheses.ids, pairs.references.ids, between, partners)
    counts[before, 0] += compounds[:, 3] - compounds[:, 2]
    numbers = np.arange(len(pieces))
    return np.add.reduceat(counts, numbers + owners.searchsorted(numbers)), compounds


def _compounds(pairs: Pairs, pieces: Int64s) -> Int64s:
    if pairs.spans is None:
        raise InputError(
            "merge_compounds applies to strings only, and these are tokens",
            hint="join each segment's words with spaces",
        )
    ours, theirs = pairs.spans
    starts, ends = pieces[pieces[:, 1] > pieces[:, 0], :2].T
    width = int((ends - starts).max(initial=0)) + 1
    columns, state = np.empty((5, width), np.int64), np.zeros(5, np.int64)
    saved = np.empty((ours.ends[ends - 1] - ours.starts[starts]).max(initial=0), np.int64)
    links, found = np.empty((2, 0, 5), np.int64)
    while state[0] < len(pieces):
        stop_if_abandoned()
        if state[3] > MAX_COMPOUND_LINKS:
            raise InputError(
                f"a segment's words form compounds in more than {MAX_COMPOUND_LINKS:,} ways, "
                "which is the limit",
                hint="split the text into shorter segments",
            )
        links, found = _with_room(links, state[3] + width), _with_room(found, state[4] + width)
        kernels.compounds.find_compounds(
            *ours[:3], *theirs[:3], pieces, state, columns, saved, links, found
        )
    return found[: state[4]]


def _with_room(table: Int64s, rows: int) -> Int64s:
    return table if rows <= len(table) else np.resize(table, (2 * rows, table.shape[1]))
