"""The batch of columns that a format makes of some rows, and that everything else works on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from fastbleu.arrays import Array
from fastbleu.checks.findings import Finding, distinct
from fastbleu.readers.io.cells import Cells, joined, last_filled, packed
from fastbleu.text.texts import Texts


@dataclass(slots=True, eq=False)
class Parsed:
    """What one file, or several side by side, supply for some segments."""

    hypotheses: Texts | None = None
    references: list[Cells] = field(default_factory=list)
    kept: dict[str, list[Any]] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    labels: list[Any] | None = None
    ids: Texts | None = None
    absent: Array | None = None  # which hypotheses are empty only because the file has none
    id_like: dict[str, Texts] = field(default_factory=dict)  # columns that nobody named as ids
    signed: dict[str, Any] = field(default_factory=dict)  # the options that a signature names
    candidates: Cells | None = None  # in place of `hypotheses`, where each row is a pool
    has_alternatives: bool = False  # the references may hold the marks of `text.alternatives`

    @staticmethod
    def joined(parts: Sequence["Parsed"]) -> "Parsed":
        """The rows of each part in turn. They come from the same files."""
        first = parts[0]
        if len(parts) == 1:
            return first

        def each(name: str, join: Callable[[list[Any]], Any]) -> Any:
            columns = [getattr(part, name) for part in parts]
            return None if columns[0] is None else join(columns)

        shared = [name for name in first.id_like if all(name in part.id_like for part in parts)]
        return Parsed(
            each("hypotheses", joined),
            list(map(Cells.joined, zip(*(part.references for part in parts), strict=True))),
            {name: _chained([part.kept[name] for part in parts]) for name in first.kept},
            distinct(finding for part in parts for finding in part.findings),
            each("labels", _chained),
            each("ids", joined),
            each("absent", np.concatenate),
            {name: joined([part.id_like[name] for part in parts]) for name in shared},
            first.signed,
            each("candidates", Cells.joined),
            any(part.has_alternatives for part in parts),
        )

    @staticmethod
    def side_by_side(parts: Sequence["Parsed"]) -> "Parsed":
        """The same rows of the hypotheses' file and of the others."""
        return Parsed(
            parts[0].hypotheses,
            [cells for part in parts for cells in part.references],
            {name: values for part in parts for name, values in part.kept.items()},
            [finding for part in parts for finding in part.findings],
            next((part.labels for part in parts if part.labels is not None), None),
            next((part.ids for part in parts if part.ids is not None), None),
            parts[0].absent,
            signed={name: value for part in parts for name, value in part.signed.items()},
            candidates=parts[0].candidates,
            has_alternatives=any(part.has_alternatives for part in parts),
        )

    def __len__(self) -> int:
        columns = self.hypotheses, self.ids, self.labels, *self.columns, *self.kept.values()
        return next((len(column) for column in columns if column is not None), 0)

    def __getitem__(self, rows: slice | Array) -> "Parsed":
        return Parsed(
            _picked(self.hypotheses, rows),
            [cells[rows] for cells in self.references],
            {name: _picked(values, rows) for name, values in self.kept.items()},
            list(self.findings),
            _picked(self.labels, rows),
            _picked(self.ids, rows),
            _picked(self.absent, rows),
            {name: texts[rows] for name, texts in self.id_like.items()},
            self.signed,
            _picked(self.candidates, rows),
            self.has_alternatives,
        )

    def packed(self) -> "Parsed":
        """The text to score, without the rest of the buffers that it lies in."""
        columns = [Cells(packed(cells.texts), cells.counts) for cells in self.columns]
        return replace(self.with_columns(columns), ids=None, id_like={})

    @property
    def columns(self) -> list[Cells]:
        """The text to score: any hypotheses or candidates, then the references."""
        ours = self.candidates if self.hypotheses is None else Cells(self.hypotheses)
        return [*([] if ours is None else [ours]), *self.references]

    def with_columns(self, columns: list[Cells]) -> "Parsed":
        """The same rows with other text in place of their `columns`."""
        if self.hypotheses is not None:
            return replace(self, hypotheses=columns[0].texts, references=columns[1:])
        if self.candidates is not None:
            return replace(self, candidates=columns[0], references=columns[1:])
        return replace(self, references=columns)

    @property
    def absent_count(self) -> int:
        return 0 if self.absent is None else int(np.count_nonzero(self.absent))

    def filled(self) -> int:
        """How many rows there are up to the last that is not blank."""
        if not self.columns:
            return last_filled(Texts.of(self.labels or ()))
        ends = ((cells, last_filled(cells.texts)) for cells in self.columns)
        return max((int(cells.rows[end - 1]) + 1 for cells, end in ends if end), default=0)


def _chained(lists: list[list[Any]]) -> list[Any]:
    return list(chain.from_iterable(lists))


def _picked(column: Any, rows: slice | Array) -> Any:
    if isinstance(column, list) and not isinstance(rows, slice):
        return list(map(column.__getitem__, rows.tolist()))
    return None if column is None else column[rows]
