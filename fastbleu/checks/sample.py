"""What a check looks at: a bounded number of rows, spread over the segments."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from fastbleu.arrays import Int64s, ranges
from fastbleu.checks.findings import Finding
from fastbleu.checks.writing import Census, Writing
from fastbleu.text.texts import Text, Texts, excerpts
from fastbleu.text.tokens import Tokens
from fastbleu.tokenizers.units import Unit

SAMPLED_SEGMENTS = 128

# Before a file is counted, the checks sample this many first segments, however it is cut.
HEAD_SEGMENTS = 4096

# Of a long text, this many characters are read at its start and at its end.
_OPENING, _ENDING = 600, 100

# Where most hypotheses are longer than that, this many are also read whole.
_READ_WHOLE = 12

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

    def with_sides(self, hypotheses: Any, references: Any, groups: Int64s) -> Self: ...


Batch = TypeVar("Batch", bound=Segments)


class Side(NamedTuple):
    """Sampled hypotheses or references, and the index of each one's segment if it has one."""

    noun: str
    rows: Any
    segments: Int64s | None = None

    @property
    def is_references(self) -> bool:
        return self.noun == "reference"

    @property
    def plural(self) -> str:
        return "references" if self.is_references else "hypotheses"

    def place(self, row: int) -> str:
        if self.segments is None:
            return self.noun
        return f"{self.noun} of segment {self.segments[row] + 1:,}"


@dataclass(slots=True)
class Sample:
    """Two sides whose rows are strings, and the units into which the metrics will cut them.

    The rows are cleaned as those units clean them, and a long one is an excerpt.
    """

    hypotheses: Side
    references: Side
    units: Sequence[Unit]
    long_hypotheses: Side | None = None  # a few whole ones, if many are excerpts
    _writing: Writing | None = None
    uncleaned_references: Sequence[str] = ()  # their openings, if the units clean them
    text: str = field(init=False)  # all the rows, for a quick look before a closer one

    def __post_init__(self) -> None:
        self.text = " ".join(self.hypotheses.rows + self.references.rows)

    @staticmethod
    def of(
        corpus: Segments, units: Sequence[Unit], writing: Writing, size: int, stride: int
    ) -> "Sample":
        """The corpus has one in `stride` of the segments that messages count."""
        ours, theirs = (
            side._replace(segments=np.asarray(side.segments) * stride)
            for side in sampled_sides(corpus, size)
        )
        uncleaned = theirs.rows.openings(_OPENING) if units[0].clean else ()
        if (unit := units[0]).normalize or unit.clean:
            ours = ours._replace(rows=unit.cleaned(ours.rows.utf8()))
            theirs = theirs._replace(rows=unit.for_references.cleaned(theirs.rows.utf8()))
        whole = None
        if 4 * np.count_nonzero(ours.rows.sizes > _OPENING + _ENDING) > len(ours.rows):
            assert ours.segments is not None
            few = slice(None, None, -(-len(ours.rows) // _READ_WHOLE))
            whole = Side(
                ours.noun, ours.rows[np.arange(len(ours.rows))[few]].strings(), ours.segments[few]
            )
        ours, theirs = (
            side._replace(rows=excerpts(side.rows, _OPENING, _ENDING)) for side in (ours, theirs)
        )
        return Sample(ours, theirs, units, whole, writing, uncleaned)

    @staticmethod
    def of_strings(hypotheses: list[str], references: list[str], units: Sequence[Unit]) -> "Sample":
        uncleaned = references if units[0].clean else ()
        if (unit := units[0]).normalize or unit.clean:
            hypotheses = unit.cleaned(Texts.of(hypotheses)).strings()
            references = unit.for_references.cleaned(Texts.of(references)).strings()
        sides = Side("hypothesis", hypotheses), Side("reference", references)
        return Sample(*sides, units, uncleaned_references=uncleaned)

    @property
    def writing(self) -> Writing:
        """That of the call's references."""
        if self._writing is None:
            self._writing = Census.of_strings(self.references.rows).writing
        return self._writing

    @property
    def segments(self) -> list[tuple[str, list[str]]]:
        """Each hypothesis with its references."""
        ours, theirs = self.sides
        if theirs.segments is None:
            return [(hypothesis, theirs.rows) for hypothesis in ours.rows]
        owned = groupby(
            zip(theirs.segments.tolist(), theirs.rows, strict=True), lambda pair: pair[0]
        )
        grouped = ([text for _, text in pairs] for _, pairs in owned)
        return list(zip(ours.rows, grouped, strict=True))

    def rewritten(self, change: Callable[[str], str]) -> "Sample":
        ours, theirs = (side._replace(rows=list(map(change, side.rows))) for side in self.sides)
        return replace(self, hypotheses=ours, references=theirs)

    def second_half(self) -> "Sample":
        """For a sample of a corpus."""
        middle = np.asarray(self.hypotheses.segments)[len(self.hypotheses.rows) // 2]
        halves = []
        for noun, rows, segments in self.sides:
            assert segments is not None
            start = segments.searchsorted(middle)
            halves.append(Side(noun, rows[start:], segments[start:]))
        return replace(self, hypotheses=halves[0], references=halves[1])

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
