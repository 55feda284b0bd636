"""Rows of text: Python strings where they lie, or UTF-8 bytes from a file or a column."""

import ctypes
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Array, Bytes, Int64s, offsets_of
from fastbleu.stored import by_kind

# The bytes that CPython keeps for a character, by the layout that `kernels.strings` reports.
_CHARACTER_SIZES = np.array([0, 1, 1, 2, 4])

# Python's collector would visit every string of a new tuple, only to find that it holds no cycle.
_untrack = ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyObject_GC_UnTrack", ctypes.pythonapi))


@by_kind
@dataclass(slots=True, eq=False)
class Texts:
    """Segment i is `data[starts[i]:ends[i]]`, valid UTF-8 in which surrogates may be encoded."""

    data: Bytes
    starts: Int64s
    ends: Int64s

    @staticmethod
    def of(strings: Iterable[str]) -> "Texts":
        located = Strings.locate(tuple(strings))
        assert located is not None
        return located.utf8()

    @staticmethod
    def joined(parts: Sequence["Texts"]) -> "Texts":
        """The rows of each part in turn."""
        bases = offsets_of(np.array([len(part.data) for part in parts]))[:-1]
        return Texts(
            np.concatenate([part.data for part in parts]),
            np.concatenate([part.starts + base for part, base in zip(parts, bases, strict=True)]),
            np.concatenate([part.ends + base for part, base in zip(parts, bases, strict=True)]),
        )

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: slice | Array) -> "Texts":
        return Texts(self.data, self.starts[rows], self.ends[rows])

    @property
    def sizes(self) -> Int64s:
        return self.ends - self.starts

    def utf8(self) -> "Texts":
        return self

    def strings(self) -> list[str]:
        return self._decoded("surrogatepass")

    def openings(self, size: int) -> list[str]:
        """About the first `size` characters of each row."""
        return self.cropped(0, size)._decoded("ignore")

    def cropped(self, skipped: Any, size: int) -> "Texts":
        """At most `size` bytes of each row, after `skipped`. This may cut through a character."""
        starts = self.starts + skipped
        return Texts(self.data, starts, np.minimum(self.ends, starts + size))

    def _decoded(self, errors: str) -> list[str]:
        view = self.data.data
        spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [view[start:end].tobytes().decode("utf-8", errors) for start, end in spans]


@dataclass(slots=True, eq=False)
class Strings:
    """Python strings, left where they are until a worker thread encodes its own chunk.

    `places` has a row (address, length, layout) for each. `owner` keeps the addresses valid.
    `rows` are their indices in `owner`, while they are a slice of it and none is cropped.
    """

    owner: tuple[str, ...]
    places: Int64s
    rows: range | None = None

    @staticmethod
    def locate(items: tuple[Any, ...]) -> "Strings | None":
        """These items, or None if one of them is not a string."""
        places = np.empty((len(items), 3), np.int64)
        located = kernels.strings.locate(id(items), id(str), places)
        if located == len(items):
            _untrack(items)
            return Strings(items, places, range(located))
        if not all(isinstance(item, str) for item in items[located:]):
            return None
        # Subclasses, such as NumPy's, may keep their characters elsewhere or override `__str__`.
        return Strings.locate(tuple(map(str.__str__, items)))

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, rows: slice | Array) -> "Strings":
        if isinstance(rows, slice):
            return Strings(self.owner, self.places[rows], self.rows[rows] if self.rows else None)
        # Indexing a table by an array takes several times as long.
        indices = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
        return Strings(self.owner, self.places.take(indices, axis=0))

    def __reduce__(self) -> tuple[Any, ...]:
        """Addresses mean nothing in another process, so this pickles as `Texts`."""
        return self.utf8().__reduce_ex__(4)  # type: ignore[return-value]

    @property
    def sizes(self) -> Int64s:
        return self.places[:, 1]

    def utf8(self) -> Texts:
        data = np.empty(kernels.strings.encoded_size_bound(self.places), np.uint8)
        offsets = np.empty(len(self.places) + 1, np.int64)
        kernels.strings.to_utf8(self.places, data, offsets)
        return Texts(data[: offsets[-1]], offsets[:-1], offsets[1:])

    def strings(self) -> list[str]:
        if self.rows:
            return list(map(self.owner.__getitem__, self.rows))
        return self.utf8().strings()

    def openings(self, size: int) -> list[str]:
        """The first `size` characters of each row."""
        if self.rows:
            return [text[:size] for text in self.strings()]
        return self.cropped(0, size).strings()

    def cropped(self, skipped: Any, size: int) -> "Strings":
        """At most `size` characters of each row, after `skipped`."""
        places = self.places.copy()
        places[:, 0] += skipped * _CHARACTER_SIZES[places[:, 2]]
        np.minimum(places[:, 1] - skipped, size, out=places[:, 1])
        return Strings(self.owner, places)


Text = Strings | Texts


def excerpts(text: Text, opening: int, ending: int) -> list[str]:
    """Each row whole, or of a longer one about its first `opening` and last `ending` characters."""
    (long,) = (text.sizes > opening + ending).nonzero()
    if not len(long):
        return text.strings()
    rows = text.openings(opening + ending)
    tails = text[long].cropped(text.sizes[long] - ending, ending).openings(ending)
    for row, tail in zip(long.tolist(), tails, strict=True):
        rows[row] = f"{rows[row][:opening]} {tail}"
    return rows
