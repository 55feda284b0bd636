"""Columns of text: joined, compared and copied, with no Python string."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Array, Bytes, Int64s, offsets_of, ranges
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.units import without_trailing_whitespace


@dataclass(slots=True, eq=False)
class Cells:
    """A column in which each row has the next `counts[i]` texts, or one if that is None."""

    texts: Texts
    counts: Int64s | None = None

    @staticmethod
    def joined(parts: Sequence["Cells"]) -> "Cells":
        single = all(part.counts is None for part in parts)
        counts = None if single else np.concatenate([part.lengths for part in parts])
        return Cells(joined([part.texts for part in parts]), counts)

    def __len__(self) -> int:
        return len(self.texts if self.counts is None else self.counts)

    def __getitem__(self, rows: slice | Array) -> "Cells":
        if self.counts is None:
            return Cells(self.texts[rows])
        counts = self.counts[rows]
        return Cells(self.texts[ranges(offsets_of(self.counts)[:-1][rows], counts)], counts)

    @property
    def lengths(self) -> Int64s:
        return np.ones(len(self), np.int64) if self.counts is None else self.counts

    @property
    def rows(self) -> Int64s:
        """The row of each text."""
        return np.repeat(np.arange(len(self)), self.lengths)

    def without_blanks(self) -> "Cells":
        if (filled := without_trailing_whitespace(self.texts).sizes > 0).all():
            return self
        return Cells(self.texts[filled], np.bincount(self.rows[filled], minlength=len(self)))

    def at_least_one(self, among: Array | bool = True) -> "Cells":
        """The same column, with an empty text in each of these rows that has none."""
        if self.counts is None:
            return self
        counts = np.maximum(self.counts, among)
        starts, ends = np.zeros((2, counts.sum()), np.int64)
        given = np.repeat(self.counts > 0, counts)
        starts[given], ends[given] = self.texts.starts, self.texts.ends
        return Cells(Texts(self.texts.data, starts, ends), counts)


def merged(columns: Sequence[Cells]) -> tuple[Texts, Int64s]:
    """Each row's references from every column in turn, and how many it has."""
    if len(columns) == 1:
        return columns[0].texts, columns[0].lengths
    texts = joined([cells.texts for cells in columns])
    owners = np.concatenate([cells.rows for cells in columns])
    return texts[np.argsort(owners, kind="stable")], np.bincount(owners, minlength=len(columns[0]))


def joined(parts: Sequence[Texts]) -> Texts:
    return parts[0] if len(parts) == 1 else packed(*parts)


def packed(*parts: Texts) -> Texts:
    """A copy of just these rows, end to end."""
    offsets = offsets_of(np.concatenate([part.sizes for part in parts]))
    data, row = np.empty(offsets[-1], np.uint8), 0
    for part in parts:
        kernels.spans.gather(part.data, part.starts, part.ends, offsets[row:], data)
        row += len(part)
    return Texts(data, offsets[:-1], offsets[1:])


def as_lines(texts: Texts) -> Bytes:
    """Each row, and a newline after it."""
    offsets = offsets_of(texts.sizes + 1)
    data = np.empty(offsets[-1], np.uint8)
    kernels.spans.gather(texts.data, texts.starts, texts.ends, offsets, data)
    data[offsets[1:] - 1] = ord("\n")
    return data


def first_difference(ours: Texts, theirs: Texts) -> int | None:
    """The first row in which two equally long columns differ."""
    uneven = np.flatnonzero(ours.sizes != theirs.sizes)[:1].tolist()
    rows = slice(*uneven or [None])
    ours, theirs = packed(ours[rows]), packed(theirs[rows])
    if (different := ours.data != theirs.data).any():
        return int(np.searchsorted(ours.ends, different.argmax(), "right"))
    return uneven[0] if uneven else None


def opening_with(texts: Texts, opening: bytes) -> Int64s:
    """The rows that open with these bytes. Most often the first byte rules out all of them."""
    if not len(texts.data):
        return np.empty(0, np.int64)
    rows = np.flatnonzero(texts.data.take(texts.starts, mode="clip") == opening[0])
    if len(rows):
        rows = rows[texts[rows].sizes >= len(opening)]
        for offset, byte in enumerate(opening[1:], 1):
            rows = rows[texts.data[texts.starts[rows] + offset] == byte]
    return rows


def last_filled(texts: Texts) -> int:
    """How many rows there are up to the last that is not blank."""
    filled = np.flatnonzero(without_trailing_whitespace(texts).sizes)
    return int(filled[-1]) + 1 if len(filled) else 0


def whole_numbers(ids: Texts) -> Int64s:
    """The value of each id that is all digits, and -1 for any other."""
    values = np.empty(len(ids), np.int64)
    kernels.segment_ids.whole_numbers(ids.data, ids.starts, ids.ends, values)
    return values
