"""A label for each segment, which sorts the segments into groups."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count, pairwise
from types import NoneType
from typing import Any, cast

import numpy as np

from fastbleu.arrays import Array, Int64s, offsets_of
from fastbleu.errors import InputError, counted
from fastbleu.inputs.containers import column_of, describe, is_missing
from fastbleu.text.tokens import Tokens

MAX_GROUPS = 100_000


@dataclass(eq=False)
class Labels:
    """Segment i is in the group `values[codes[i]]`. Values are in order of first appearance."""

    codes: Int64s
    values: list[Hashable]

    @staticmethod
    def of(labels: Sequence[Hashable]) -> "Labels":
        """Every kind of null becomes None, and NumPy's scalars become Python's."""
        codes, values = _numbered(labels)
        if not set(map(type, values)) <= {str, int, NoneType}:
            merged, values = _numbered(list(map(_plain, values)))
            codes = merged[codes]
        check_group_count(len(values))
        return Labels(codes, values)

    def __getitem__(self, rows: slice | Array) -> "Labels":
        """With only the values that these rows have."""
        kept = Labels.of(self.codes[rows].tolist())
        return Labels(kept.codes, [self.values[cast(int, code)] for code in kept.values])

    @cached_property
    def sizes(self) -> Int64s:
        """How many segments each group has."""
        return np.bincount(self.codes, minlength=len(self.values))

    def split(self, rows: Array) -> list[Array]:
        """Each group's rows, in their order."""
        ordered = rows.take(self._order, axis=0)
        return [ordered[start:stop] for start, stop in pairwise(offsets_of(self.sizes).tolist())]

    def check_length(self, segments: int, name: str) -> None:
        if len(self.codes) != segments:
            raise InputError(
                f"{counted(len(self.codes), 'label')} for {counted(segments, 'segment')}",
                place=name,
                hint="give one label for each segment",
            )

    @cached_property
    def _order(self) -> Array:
        # NumPy sorts integers of up to 16 bits in linear time.
        return np.argsort(self.codes.astype(np.min_scalar_type(len(self.values))), kind="stable")


def labels_of(given: Any, name: str) -> Labels:
    """The labels in a caller's list, array or column."""
    if isinstance(given, str | bytes):
        raise InputError(f"{name} must hold a label for each segment, not be {describe(given)}")
    if isinstance(given, Tokens) or getattr(given, "ndim", 1) > 1:
        raise InputError(f"{name} must be one column, with a label for each segment")
    column = column_of(given, name)
    labels = column if isinstance(column, tuple) else column.strings()  # type: ignore[union-attr]
    try:
        return Labels.of(labels)
    except TypeError as error:
        raise InputError(
            f"{name} holds something that cannot be a label ({error})",
            hint="use strings, numbers or tuples of them",
        ) from None


def check_group_count(groups: int) -> None:
    if groups > MAX_GROUPS:
        raise InputError(
            f"the labels make more groups than the limit of {MAX_GROUPS:,}",
            hint="use coarser labels, or sentence scores if each segment has its own",
        )


def _numbered(labels: Sequence[Hashable]) -> tuple[Int64s, list[Hashable]]:
    places: dict[Hashable, int] = defaultdict(count().__next__)
    return np.fromiter(map(places.__getitem__, labels), np.int64, len(labels)), list(places)


def _plain(label: Any) -> Any:
    # A tensor hashes by identity, so each item of one would be a group of its own.
    if getattr(label, "ndim", None) == 0:
        label = label.item()
    return None if is_missing(label) or label != label else label  # NaT differs from itself
