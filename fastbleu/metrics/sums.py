"""Sums of statistics rows: over all segments, and over each group of them."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from itertools import count, filterfalse

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Array, Int64s
from fastbleu.inputs.labels import Labels, check_group_count
from fastbleu.stored import Stored


def column_sums(rows: Array) -> Array:
    sums = np.zeros(rows.shape[1], rows.dtype)
    if rows.dtype == np.int64:
        kernels.rows.add_rows(rows, sums)
    else:
        sums[:] = [column.sum() for column in rows.T]  # pairwise, unlike a sum along axis 0
    return sums


@dataclass(eq=False)
class GroupSums(Stored):
    """Each group's number of segments and column sums. They add up, as tallies do."""

    places: dict[Hashable, int]  # each label's row in `segments` and `sums`
    segments: Int64s
    sums: Int64s
    codes: list[Int64s] = field(default_factory=list)  # each segment's place, if rows are kept

    @staticmethod
    def of(rows: Int64s, labels: Labels, *, keep: bool) -> "GroupSums":
        places = dict(zip(labels.values, count()))
        sums = np.zeros((len(places), rows.shape[1]), np.int64)
        kernels.groups.add_rows_by_group(rows, labels.codes, sums)
        return GroupSums(places, labels.sizes, sums, [labels.codes] if keep else [])

    @property
    def labels(self) -> Labels:
        return Labels(np.concatenate(self.codes), list(self.places))

    def copy(self) -> "GroupSums":
        return GroupSums(dict(self.places), self.segments.copy(), self.sums.copy(), [*self.codes])

    def with_columns(self, columns: list[int]) -> "GroupSums":
        return replace(self, sums=self.sums.take(columns, axis=1))

    def add(self, following: "GroupSums") -> None:
        places = self.places
        if new := list(filterfalse(places.__contains__, following.places)):
            check_group_count(len(places) + len(new))
            places.update(zip(new, count(len(places))))
            self.segments = np.pad(self.segments, (0, len(new)))
            self.sums = np.pad(self.sums, ((0, len(new)), (0, 0)))
        moved = np.fromiter(map(places.get, following.places), np.int64, len(following.places))
        self.segments[moved] += following.segments
        kernels.groups.add_rows_by_group(following.sums, moved, self.sums)
        self.codes += [moved[codes] for codes in following.codes]
