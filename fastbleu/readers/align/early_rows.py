"""Rows that were read before their turn, in little more memory than their text takes."""

from dataclasses import replace
from typing import Any

import numpy as np

from fastbleu.arrays import Array, Int64s, ranges
from fastbleu.readers.io.cells import Cells, packed
from fastbleu.readers.io.parsed import Parsed
from fastbleu.text.texts import Texts


class _Growing:
    """An array that grows in place, which a bytearray can and NumPy's arrays cannot."""

    def __init__(self, dtype: type, zeros: int = 0) -> None:
        self._dtype, self._bytes = dtype, bytearray(np.zeros(zeros, dtype).data)

    def append(self, values: Array) -> None:
        self._bytes += values.data

    @property
    def values(self) -> Array:
        """A view, which must be gone before the next `append`."""
        return np.frombuffer(self._bytes, self._dtype)


class _Column:
    def __init__(self) -> None:
        self._data = _Growing(np.uint8)
        self._offsets, self._bounds = _Growing(np.int64, 1), _Growing(np.int64, 1)

    def append(self, cells: Cells) -> None:
        texts = packed(cells.texts)
        self._data.append(texts.data)
        self._offsets.append(texts.ends + self._offsets.values[-1])
        self._bounds.append(np.cumsum(cells.lengths) + self._bounds.values[-1])

    def copy_of(self, rows: Int64s) -> Cells:
        offsets, bounds = self._offsets.values, self._bounds.values
        counts = bounds[rows + 1] - bounds[rows]
        single = (counts == 1).all()
        chosen = bounds[rows] if single else ranges(bounds[rows], counts)
        texts = packed(Texts(self._data.values, offsets[chosen], offsets[chosen + 1]))
        return Cells(texts, None if single else counts)


class Waiting:
    """Rows like those of `model`, each with the number of its id. Row 0 is an absent one."""

    def __init__(self, model: Parsed) -> None:
        self._model, self._has_alternatives = model, False
        self._numbers, self._absent = _Growing(np.int64), _Growing(np.bool_)
        self._columns = [_Column() for _ in model.columns]
        self._kept: dict[str, list[Any]] = {name: [] for name in model.kept}
        self._labels: list[Any] = []
        nothing = replace(
            model.with_columns([Cells(Texts.of([""])) for _ in model.columns]),
            kept={name: [None] for name in model.kept},
            labels=[None],
            absent=np.ones(1, np.bool_),
        )
        self.append(nothing, np.zeros(1, np.int64))

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def numbers(self) -> Int64s:
        return self._numbers.values

    def append(self, part: Parsed, numbers: Int64s) -> None:
        self._numbers.append(numbers)
        self._has_alternatives |= part.has_alternatives
        self._absent.append(
            np.zeros(len(numbers), np.bool_) if part.absent is None else part.absent
        )
        for column, cells in zip(self._columns, part.columns, strict=True):
            column.append(cells)
        for name, values in part.kept.items():
            self._kept[name] += values
        self._labels += part.labels or ()

    def copy_of(self, rows: Int64s) -> Parsed:
        model = self._model
        labels = None if model.labels is None else self._labels
        columns = [column.copy_of(rows) for column in self._columns]
        text = model.with_columns(columns)
        return replace(
            Parsed(kept=self._kept, labels=labels, absent=self._absent.values)[rows],
            hypotheses=text.hypotheses,
            candidates=text.candidates,
            references=text.references,
            signed=model.signed,
            has_alternatives=self._has_alternatives,
        )
