"""What a check looks at: a bounded number of rows, spread over the segments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from fastbleu.arrays import Int64s, ranges
from fastbleu.checks.findings import Finding
from fastbleu.text.texts import Text, excerpts
from fastbleu.text.tokens import Tokens
from fastbleu.tokenizers.units import Unit

SAMPLED_SEGMENTS = 128

# Of a long text, this many characters are read at its start and at its end.
_OPENING, _ENDING = 600, 100

# Where segments have more references than this, fewer segments are sampled.
_REFERENCES_FOR_A_SEGMENT = 4


class Segments(Protocol):
    """What the checks read of a `Corpus`."""

    hypotheses: Text | Tokens
    references: Text | Tokens
    groups: Int64s
    first: int

    def __len__(self) -> int: ...

    @property
    def has_single_references(self) -> bool: ...


class Side(NamedTuple):
    """Sampled hypotheses or references, and the index of each one's segment if it has one."""

    noun: str
    rows: Any
    segments: Int64s | None = None

    @property
    def is_references(self) -> bool:
        return self.noun == "reference"

    def place(self, row: int) -> str:
        if self.segments is None:
            return self.noun
        return f"{self.noun} of segment {self.segments[row] + 1:,}"


@dataclass(slots=True)
class Sample:
    """Two sides whose rows are strings, and the units into which the metrics will cut them."""

    hypotheses: Side
    references: Side
    units: Sequence[Unit]
    text: str = field(init=False)  # all the rows, for a quick look before a closer one

    def __post_init__(self) -> None:
        self.text = " ".join(self.hypotheses.rows + self.references.rows)

    @staticmethod
    def of(corpus: Segments, units: Sequence[Unit], size: int = SAMPLED_SEGMENTS) -> "Sample":
        ours, theirs = (
            side._replace(rows=excerpts(side.rows, _OPENING, _ENDING))
            for side in sampled_sides(corpus, size)
        )
        return Sample(ours, theirs, units)

    @staticmethod
    def of_strings(hypotheses: list[str], references: list[str], units: Sequence[Unit]) -> "Sample":
        return Sample(Side("hypothesis", hypotheses), Side("reference", references), units)

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.hypotheses, self.references

    @property
    def is_from_a_corpus(self) -> bool:
        """False for a lone sentence, which is no evidence of a habit."""
        return self.hypotheses.segments is not None


Check = Callable[[Sample], Finding | None]


def sampled_sides(
    corpus: Segments, size: int, *, first_references: bool = False
) -> tuple[Side, Side]:
    """Up to `size` segments, in the corpus's own form, with all their references or the first."""
    count, hypotheses, references = len(corpus), corpus.hypotheses, corpus.references
    if not first_references:
        size = min(size, max(1, size * _REFERENCES_FOR_A_SEGMENT * count // len(references)))
    owners = segments = np.arange(count) if count <= size else np.arange(size) * count // size
    if count > size or not corpus.has_single_references:
        rows = corpus.groups[segments]
        if not first_references:
            counts = corpus.groups[segments + 1] - rows
            rows, owners = ranges(rows, counts), segments.repeat(counts)
        hypotheses, references = hypotheses[segments], references[rows]
    return Side("hypothesis", hypotheses, segments), Side("reference", references, owners)
