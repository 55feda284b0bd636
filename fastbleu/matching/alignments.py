"""Each segment against the reference that needs the fewest edits: as counts, or step by step."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fastbleu.arrays import Array, Floats, Int32s, Int64s
from fastbleu.limits import MAX_COMPOUND_CELLS, MAX_EDIT_CELLS
from fastbleu.matching.compounds import compound_cost, merged_counts
from fastbleu.matching.edits import NO_PARTNERS, edit_cost, edit_counts, pieces_of
from fastbleu.matching.pairs import Pairs

_NO_COMPOUNDS = np.empty((0, 4), np.int64)


class Paths(NamedTuple):
    """Positions are those in the ids of `Pairs`. Bounds are a start and an end on each side."""

    counts: Int64s  # for each segment: hits, substitutions, deletions and insertions
    chosen: Int64s  # for each segment, which of its references, from 0
    bounds: Int64s  # for each segment: its hypothesis, then that reference
    partners: Int32s  # the reference position of each hypothesis position, or -1
    compounds: Int64s  # the bounds of each, in order; their words have no partners


class Aligner(NamedTuple):
    metric: str  # its name, for messages
    skip_empty: bool = False
    merge_compounds: bool = False

    @property
    def cost(self) -> Callable[[Floats, Floats], Floats]:
        return compound_cost if self.merge_compounds else edit_cost

    def counts(self, pairs: Pairs) -> Int64s:
        """`[segments, 4]`: hits, substitutions, deletions and insertions."""
        counts = self._aligned(pairs)[0]
        if len(counts) >= len(pairs.groups):
            counts = counts[self._best(counts, pairs.groups)]
        if self.skip_empty:
            counts[_is_empty(counts)] = 0
        return counts

    def paths(self, pairs: Pairs) -> Paths:
        """For pairs that have both sides in order."""
        segments = np.arange(len(pairs.groups) - 1)
        best = firsts = pairs.groups[:-1]
        if pairs.groups[-1] > len(segments):
            best = self._best(self._aligned(pairs)[0], pairs.groups)
            pairs = replace(pairs, groups=np.arange(len(pairs.groups)), chosen=(segments, best))
        partners = np.full(pairs.hypotheses.offsets[-1], -1, np.int32)
        counts, compounds = self._aligned(pairs, partners)
        bounds = pieces_of(pairs)[:, :4]
        if self.skip_empty:
            empty = _is_empty(counts)
            counts[empty], bounds[empty, 1] = 0, bounds[empty, 0]
        return Paths(counts, best - firsts, bounds, partners, compounds)

    def _aligned(self, pairs: Pairs, partners: Int32s = NO_PARTNERS) -> tuple[Int64s, Int64s]:
        if self.merge_compounds:
            pairs.check_cells(MAX_COMPOUND_CELLS, f"{self.metric} with merged compounds")
            return merged_counts(pairs, partners)
        pairs.check_cells(MAX_EDIT_CELLS, self.metric)
        return edit_counts(pairs, partners), _NO_COMPOUNDS

    def _best(self, counts: Int64s, groups: Int64s) -> Int64s:
        """The fewest edits win, and the first reference wins a tie."""
        edits = counts[:, 1:].sum(axis=1)
        if self.skip_empty:
            edits[_is_empty(counts)] = edits.max() + 1
        ranks = edits * len(counts) + np.arange(len(counts))
        return np.minimum.reduceat(ranks, groups[:-1]) % len(counts)


def _is_empty(counts: Int64s) -> Array:
    return ~counts[:, :3].any(axis=1)  # type: ignore[return-value]
