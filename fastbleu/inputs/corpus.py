"""Hypotheses aligned with their references: what the engine counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastbleu.arrays import Array, Int64s, offsets_of, ranges
from fastbleu.errors import InputError
from fastbleu.inputs.containers import Rows
from fastbleu.limits import MAX_REFERENCES
from fastbleu.text.texts import Texts
from fastbleu.text.tokens import Origin, Tokens


@dataclass(slots=True, eq=False)
class Corpus:
    """Hypothesis i has the references from `groups[i]` to `groups[i + 1]`, at least one.

    Both sides are text, or both are comparable `Tokens`. `first` counts the segments that came
    before these, for messages. `has_alternatives` says that references may hold the marks of
    `text.alternatives`.
    """

    hypotheses: Rows
    references: Rows
    groups: Int64s
    first: int = 0
    has_alternatives: bool = False

    def __len__(self) -> int:
        return len(self.hypotheses)

    def __getitem__(self, chunk: slice) -> "Corpus":
        start, stop, _ = chunk.indices(len(self))
        if stop - start == len(self.groups) - 1:
            return self
        groups = self.groups[start : stop + 1]
        references = self.references[groups[0] : groups[-1]]
        sides = self.hypotheses[chunk], references
        return Corpus(*sides, groups - groups[0], self.first + start, self.has_alternatives)

    def with_sides(self, hypotheses: Rows, references: Rows, groups: Int64s) -> "Corpus":
        """The same segments, rewritten."""
        return Corpus(hypotheses, references, groups, self.first, self.has_alternatives)

    def take(self, segments: Array) -> "Corpus":
        counts = self.groups[segments + 1] - self.groups[segments]
        references = self.references[ranges(self.groups[segments], counts)]
        sides = self.hypotheses[segments], references
        return Corpus(*sides, offsets_of(counts), has_alternatives=self.has_alternatives)

    @property
    def origin(self) -> Origin | None:
        """How the tokens were made, or None for text."""
        return self.hypotheses.origin if isinstance(self.hypotheses, Tokens) else None

    @property
    def has_single_references(self) -> bool:
        return len(self.references) == len(self.hypotheses)

    @property
    def sizes(self) -> tuple[Int64s, Int64s]:
        """Of each hypothesis, and of all its references: in characters, bytes or tokens."""
        theirs = self.references.sizes
        if not self.has_single_references:
            theirs = np.add.reduceat(theirs + 1, self.groups[:-1])
        return self.hypotheses.sizes, theirs


class LineNumbers(NamedTuple):
    """Where the segments stand in a file that has a line for each of `total` references."""

    rows: Int64s
    total: int


def groups_of(counts: Array, first: int = 0) -> Int64s:
    """`Corpus.groups` for segments with these numbers of references, which are checked."""
    if len(counts) and not 1 <= counts.min() <= counts.max() <= MAX_REFERENCES:
        index = int(np.argmax((counts < 1) | (counts > MAX_REFERENCES)))
        segment = f"segment {first + index + 1:,} (index {first + index})"
        if counts[index]:
            raise InputError(
                f"{segment} has {counts[index]:,} references, past the limit of {MAX_REFERENCES:,}"
            )
        raise InputError(f"{segment} has no reference: each needs one that is not missing")
    return offsets_of(counts)


def interleaved(streams: Sequence[Rows]) -> Rows:
    """Row 0 of each stream, then row 1 of each, and so on. The streams are equally long."""
    if len(streams) == 1:
        return streams[0]
    tokens = [stream for stream in streams if isinstance(stream, Tokens)]
    texts = [stream.utf8() for stream in streams if not isinstance(stream, Tokens)]
    if tokens and texts:
        raise InputError("some reference streams are strings and others are tokens")
    joined = Tokens.joined(tokens) if tokens else Texts.joined(texts)
    return joined[np.arange(len(joined)).reshape(len(streams), -1).T.reshape(-1)]
