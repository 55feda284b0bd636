"""Summed statistics, which add up across chunks, threads and machines."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fastbleu.arrays import Array
from fastbleu.errors import InputError
from fastbleu.inputs.corpus import Corpus
from fastbleu.metrics.base import Metric, Outcome, Source
from fastbleu.metrics.sums import GroupSums, column_sums
from fastbleu.stored import Format, Stored, adding
from fastbleu.text.tokens import Origin


@dataclass(eq=False)
class Tally(Stored):
    """Column sums, what the signature needs, and the blocks of rows if they are kept.

    The sums of the reference counts and of their squares tell whether the counts are all equal.
    """

    pickle_format = Format(adding(remove_bpe=None, groups=None))

    sums: Array
    segments: int = 0
    references: int = 0
    references_squared: int = 0
    origin: Origin | None = None
    blank_is_missing: bool = False
    blocks: list[Array] = field(default_factory=list)
    remove_bpe: str | None = None
    groups: GroupSums | None = None  # where labels came with the segments

    @staticmethod
    def empty(metric: Metric[Any]) -> "Tally":
        return Tally(np.zeros(metric.columns, metric.dtype))

    @staticmethod
    def of(rows: Array, chunk: Corpus | None, *, keep: bool) -> "Tally":
        """The tally of rows that were counted from `chunk`, or from no text."""
        tally = Tally(column_sums(rows), len(rows), blocks=[rows] if keep else [])
        if chunk is not None:
            tally.origin = chunk.origin
            tally.references = tally.references_squared = len(chunk.references)
            if not chunk.has_single_references:
                tally.references_squared = int(np.square(np.diff(chunk.groups)).sum())
        return tally

    def add(self, other: "Tally") -> None:
        if not other.segments:
            return
        if self.segments and self.origin != other.origin:
            raise InputError(
                f"segments scored as {_kind(self.origin)} cannot be added to segments scored as "
                f"{_kind(other.origin)}: give every batch in the same form"
            )
        self.sums = self.sums + other.sums
        self.segments += other.segments
        self.references += other.references
        self.references_squared += other.references_squared
        self.origin = other.origin
        self.blank_is_missing |= other.blank_is_missing
        self.remove_bpe = other.remove_bpe
        self.blocks += other.blocks
        if self.groups and other.groups:
            self.groups.add(other.groups)
        elif other.groups:
            self.groups = other.groups.copy()

    @property
    def source(self) -> Source:
        equal = self.references**2 == self.segments * self.references_squared
        references = str(self.references // max(self.segments, 1)) if equal else "var"
        return Source(references, self.origin, self.blank_is_missing, self.remove_bpe)

    def result(self, metric: Metric[Outcome], workers: int | None = None) -> Outcome:
        if not self.segments:
            raise InputError("there are no segments to score")
        if len(self.blocks) > 1:
            self.blocks = [np.concatenate(self.blocks)]
        rows = self.blocks[0] if self.blocks else None
        result = metric.result(self.sums.copy(), self.segments, self.source, rows, workers)
        if self.groups:
            result = replace(result, _groups=self.groups.copy())
        return result


def _kind(origin: Origin | None) -> str:
    return f"tokens (tok:{origin})" if origin else "strings"
