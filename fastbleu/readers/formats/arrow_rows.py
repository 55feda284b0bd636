"""Paths into Arrow's nested columns. Only row numbers are followed, so no text is copied."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from fastbleu.arrays import Array, Int64s, ranges
from fastbleu.errors import InputError
from fastbleu.inputs.arrow import holds_strings, texts_of_arrow, value_type
from fastbleu.readers.formats.paths import Steps
from fastbleu.readers.io.cells import Cells
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.units import without_trailing_whitespace

_NULL = -1


@dataclass(eq=False)
class ArrowRows:
    batch: Any
    steps: dict[str, Steps]
    where: Callable[[int], str]

    def found(self, column: str) -> tuple[Any, Int64s, Int64s]:
        """The array that a path leads to, the places in it, which may be `_NULL`, and their rows.

        Each row has one place, unless the path takes every item of a list.
        """
        name, *steps = self.steps[column]
        array, places = self.batch.column(name), np.arange(len(self.batch))
        owners = places
        for step in steps:
            places = _present(array, places)
            if isinstance(step, str):
                array = array.field(step)
                continue
            starts, lengths = _runs(array, places)
            if step is ...:
                places, owners = ranges(starts, lengths), np.repeat(owners, lengths)
            else:
                index = lengths + step if step < 0 else np.full_like(lengths, step)
                places = np.where((index >= 0) & (index < lengths), starts + index, _NULL)
            array = array.values
        return array, _present(array, places), owners

    def is_complete(self) -> bool:
        return all((self.found(column)[1] != _NULL).all() for column in self.steps)

    def values(self, column: str) -> list[Any]:
        array, places, owners = self.found(column)
        array, places = _narrowed(array, places)
        try:
            values: list[Any] = array.to_pylist()
        except UnicodeError:
            raise self._not_utf8(column) from None
        if not holds_strings(array.type) and not str(array.type).startswith(("int", "uint")):
            values = list(map(_plain, values))
        if not np.array_equal(places, np.arange(len(values))):
            values = list(map([*values, None].__getitem__, places.tolist()))
        if ... not in self.steps[column]:
            return values
        bounds = np.searchsorted(owners, np.arange(len(self.batch) + 1)).tolist()
        steps = self.steps[column]
        lists = replace(self, steps={column: steps[: steps.index(...)]}).found(column)[1].tolist()
        return [
            None if place == _NULL else values[start:stop]
            for place, (start, stop) in zip(lists, pairwise(bounds), strict=True)
        ]

    def cells(self, column: str) -> Cells:
        array, places, owners = self.found(column)
        kind = array.type
        # A list of one list is that list. Anything deeper is tokens, or several samples.
        while _is_list(array.type) and (np.diff(owners) > 0).all():
            starts, lengths = _runs(array, places)
            owners, array = np.repeat(owners, lengths), array.values
            places = _present(array, ranges(starts, lengths))
        array, places = _narrowed(array, places)
        if ... in self.steps[column] and not holds_strings(value_type(array.type)):
            kind = self.batch.column(self.steps[column][0]).type  # so its integers are no text
        strings = self._strings(array, kind, column)
        places = _present(strings, places)  # a dictionary's own nulls show only now
        owners, places = owners[places != _NULL], places[places != _NULL]
        texts = texts_of_arrow(strings)[places] if len(places) else Texts.of(())
        single = np.array_equal(owners, np.arange(len(self.batch)))
        counts = None if single else np.bincount(owners, minlength=len(self.batch))
        return Cells(without_trailing_whitespace(texts), counts)

    def _strings(self, array: Any, kind: Any, column: str) -> Any:
        import pyarrow as pa

        if not len(array):
            return array
        # An integer has one spelling, which a float has not. A list of integers is token ids.
        plain = value_type(array.type)
        spelled = pa.types.is_integer(value_type(kind)) or "binary" in str(plain).partition("<")[0]
        if not (spelled or holds_strings(plain)):
            raise InputError(
                f"{self.where(0)} has {kind} in the column {column!r}, where text belongs",
                hint="name a path that leads to a string" if kind.num_fields else None,
            )
        try:
            if array.type not in (pa.string(), pa.large_string()):
                array = array.cast(pa.large_string())
            array.validate(full=True)
        except pa.ArrowInvalid as error:
            raise self._not_utf8(column) from error
        return array

    def _not_utf8(self, column: str) -> InputError:
        return InputError(
            f"{self.where(0)} or a later one has bytes that are not UTF-8 in the column {column!r}"
        )


def _is_list(kind: Any) -> bool:
    return "list" in str(kind).partition("<")[0]


def _present(array: Any, places: Int64s) -> Int64s:
    """These places, with `_NULL` for those that hold a null."""
    if not array.null_count:
        return places
    if array.null_count == len(array):
        return np.full_like(places, _NULL)
    bits, at = np.frombuffer(array.buffers()[0], np.uint8), places + array.offset
    return np.where((places != _NULL) & (bits[at >> 3] >> (at & 7) & 1 == 1), places, _NULL)


def _runs(array: Any, places: Int64s) -> tuple[Int64s, Int64s]:
    """Where each of these lists starts among `array.values`, and its length."""
    if not len(array):
        return np.zeros_like(places), np.zeros_like(places)
    if (size := getattr(array.type, "list_size", None)) is not None:
        starts, lengths = (places + array.offset) * size, np.full_like(places, size)
    else:
        offsets = _integers(array.offsets)
        sizes = _integers(array.sizes) if hasattr(array, "sizes") else np.diff(offsets)
        starts, lengths = offsets[places].astype(np.int64), sizes[places].astype(np.int64)
    return starts, np.where(places == _NULL, 0, lengths)


def _integers(array: Any) -> Array:
    """As `to_numpy`, which takes the time to import pandas."""
    kind = np.dtype(str(array.type))
    return np.frombuffer(array.buffers()[1], kind, len(array), array.offset * kind.itemsize)


def _narrowed(array: Any, places: Int64s) -> tuple[Any, Int64s]:
    """Just the stretch that these places lie in."""
    stop = int(places.max(initial=_NULL)) + 1
    start = int(places.min(initial=stop, where=places != _NULL))
    return array[start:stop], np.where(places == _NULL, _NULL, places - start)


def _plain(value: Any) -> Any:
    """A value that JSON has a form for. Others, such as dates and decimals, become text."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value if value is None or isinstance(value, str | int | float) else str(value)
