"""The segments that make the difference between two systems."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastbleu.arrays import Floats
from fastbleu.errors import check_choice, check_integer
from fastbleu.metrics.base import Result
from fastbleu.parallel import even_chunks, stop_if_abandoned
from fastbleu.ranking.table import Table
from fastbleu.reports.changes import changes_sheet
from fastbleu.reports.grid import Sheet
from fastbleu.reports.sheet import Record, Report
from fastbleu.stored import Format, Stored, adding

# What the changes between two systems can be ranked by.
CHANGES_BY = ("corpus", "sentence")

_QUOTED = "reference", "first text", "second text"


@dataclass(eq=False, repr=False)
class Changes(Stored, Report):
    """The largest gains, largest first, then the largest losses, largest first."""

    pickle_format = Format(adding(_higher_is_better=True))

    _names: tuple[str, str]
    _signatures: dict[str, str]
    _records: list[Record]
    _higher_is_better: bool = True

    @property
    def gains(self) -> list[int]:
        """The indices, from 0, of the segments where the second system is better."""
        return [record["index"] for record in self._records if self._gain(record) > 0]

    @property
    def losses(self) -> list[int]:
        """The indices, from 0, of the segments where the second system is worse."""
        return [record["index"] for record in self._records if self._gain(record) < 0]

    @property
    def signatures(self) -> dict[str, str]:
        return dict(self._signatures)

    def records(self) -> list[Record]:
        return [dict(record) for record in self._records]

    def _gain(self, record: Record) -> float:
        change: float = record["effect" if "effect" in record else "difference"]
        return change if self._higher_is_better else -change

    def _context(self) -> Record:
        return {"first": self._names[0], "second": self._names[1]}

    def _sheet(self, digits: int) -> Sheet:
        return changes_sheet(self._records, self._names, self._higher_is_better, digits)


def changes_between(
    table: Table,
    first: str,
    second: str,
    count: int,
    by: str,
    quote: Callable[[int], tuple[str, str, str]] | None = None,
) -> Changes:
    """By the first metric. Of equal changes, the earlier segment comes first.

    `quote` gives a segment's reference and its two hypotheses.
    """
    count = check_integer("count", count, 1)
    check_choice("by", by, CHANGES_BY)
    old, new = table.results[first][0], table.results[second][0]
    before, after = old.sentence_scores, new.sentence_scores
    columns = {"first score": before, "second score": after, "difference": after - before}
    if by == "corpus":
        columns["effect"] = effects_between(old, new)
    higher_is_better = old.metric.higher_is_better
    gain = columns.get("effect", columns["difference"]) * (1 if higher_is_better else -1)
    records: list[Record] = []
    for change in gain, -gain:
        changed = np.flatnonzero(change > 0)
        records += [
            {"index": index} | {key: float(values[index]) for key, values in columns.items()}
            for index in changed[np.argsort(-change[changed], kind="stable")[:count]].tolist()
        ]
    if quote:
        for record in records:
            record.update(zip(_QUOTED, quote(record["index"]), strict=True))
    return Changes((first, second), {table.labels[0]: old.signature}, records, higher_is_better)


def effects_between(old: Result[Any], new: Result[Any]) -> Floats:
    """How far the old corpus score moves when one segment takes the new system's output."""
    effects = np.empty(old.segments)
    for chunk in even_chunks(old.segments, old.sums.nbytes):
        stop_if_abandoned()
        sums = old.sums + (new.statistics[chunk] - old.statistics[chunk])
        effects[chunk] = old.metric.formula(sums, False) - old.score
    return effects
