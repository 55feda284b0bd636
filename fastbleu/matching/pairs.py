"""Both sides of a chunk as comparable ids, and which rows are scored against which."""

from dataclasses import dataclass, replace

import numpy as np

from fastbleu.arrays import Int64s, offsets_of, ranges
from fastbleu.errors import InputError
from fastbleu.matching.interning import first_occurrences, intern
from fastbleu.matching.ngrams import Matches, match, match_unchecked
from fastbleu.text.sequences import Sequences, Spans
from fastbleu.text.texts import Text
from fastbleu.text.tokens import Tokens, packed, unchecked_runs
from fastbleu.tokenizers.units import Unit

# One chunk's references, cut into each unit. A sweep keeps it from one system to the next.
CutReferences = dict[Unit, Spans | Sequences]


@dataclass(slots=True, eq=False)
class Pairs:
    """Segment i has the pairs from `groups[i]` to `groups[i + 1]`, one for each reference.

    A hypothesis id equals a reference id of its pair exactly where the symbols are equal. Ids may
    be as large as int32 allows, and -1 stands for any hypothesis symbol that no reference has.
    """

    hypotheses: Sequences
    references: Sequences
    groups: Int64s
    # Each segment's hypothesis row and each pair's reference row, unless both are in order.
    chosen: tuple[Int64s, Int64s] | None = None
    # The text behind each side's ids, where they stand for words that were cut from text.
    spans: tuple[Spans, Spans] | None = None
    # The segments that came before these, for messages. None where they are not the caller's.
    first: int | None = None
    # The caller's own tokens behind each side's ids, where they were given so.
    tokens: tuple[Tokens, Tokens] | None = None

    @property
    def rows(self) -> tuple[Int64s, Int64s]:
        """Each pair's row in `hypotheses`, and its row in `references`."""
        segments, pairs = len(self.groups) - 1, self.groups[-1]
        ours, theirs = self.chosen or (np.arange(segments), np.arange(pairs))
        return ours if segments == pairs else np.repeat(ours, np.diff(self.groups)), theirs

    def check_cells(self, limit: int, metric: str) -> None:
        """Refuse a segment whose hypothesis's length times its references' is past the limit."""
        our_offsets, their_offsets = self.hypotheses.offsets, self.references.offsets
        if int(our_offsets[-1]) * int(their_offsets[-1]) <= limit:
            return
        our_rows, their_rows = self.rows
        ours = (our_offsets[1:][our_rows] - our_offsets[our_rows])[self.groups[:-1]]
        lengths = their_offsets[1:][their_rows] - their_offsets[their_rows]
        theirs = np.diff(offsets_of(lengths)[self.groups])
        for segment in np.flatnonzero(ours * theirs > limit)[:1]:
            raise InputError(
                f"{metric} would compare {ours[segment]:,} words or characters with "
                f"{theirs[segment]:,}, and their product is past the limit of {limit:,}",
                place=None if self.first is None else f"segment {self.first + segment + 1:,}",
                hint="split the text into shorter segments",
            )

    def packed(self) -> "Pairs":
        return self

    def matches(self, order: int, merged: bool) -> Matches:
        ours, theirs = self.hypotheses.runs, self.references.runs
        if self.chosen:
            ours, theirs = ours.select(self.chosen[0]), theirs.select(self.chosen[1])
        return match(ours, theirs, self.groups, order, merged)


@dataclass(slots=True, eq=False)
class TokenPairs:
    """Aligned `Tokens`, which are packed only for work that cannot read them where they lie."""

    hypotheses: Tokens
    references: Tokens
    groups: Int64s
    first: int
    unit: Unit
    _packed: Pairs | None = None

    def __post_init__(self) -> None:
        self.unit.check_suits_tokens()

    def packed(self) -> Pairs:
        if self._packed is None:
            self._packed = _of_tokens(self.hypotheses, self.references, self.groups)
            self._packed.first = self.first
        return self._packed

    def matches(self, order: int, merged: bool) -> Matches:
        if (
            (ours := unchecked_runs(self.hypotheses))
            and (theirs := unchecked_runs(self.references))
            and (found := match_unchecked(ours, theirs, self.groups, order, merged))
        ):
            return found
        return self.packed().matches(order, merged)


def aligned_pairs(
    hypotheses: Text | Tokens,
    references: Text | Tokens,
    groups: Int64s,
    unit: Unit,
    *,
    pool_sizes: Int64s | None = None,
    cut_references: CutReferences | None = None,
    first: int | None = None,
) -> Pairs:
    """Hypothesis i against group i of the references, or `pool_sizes[i]` hypotheses against it."""
    if isinstance(hypotheses, Tokens):
        assert isinstance(references, Tokens)
        unit.check_suits_tokens()
        pairs = _of_tokens(hypotheses, references, groups)
    else:
        assert not isinstance(references, Tokens)
        cache = {} if cut_references is None else cut_references
        if unit not in cache:
            cache[unit] = unit.for_references.cut_text(references)
        pairs = _numbered(unit.cut_text(hypotheses), cache[unit], groups, pool_sizes)
    pairs.first = first
    if pool_sizes is not None:
        counts = np.repeat(np.diff(groups), pool_sizes)
        pairs.chosen = np.arange(len(counts)), ranges(np.repeat(groups[:-1], pool_sizes), counts)
        pairs.groups = offsets_of(counts)
    return pairs


def _of_tokens(hypotheses: Tokens, references: Tokens, groups: Int64s) -> Pairs:
    ours, theirs = packed(hypotheses, references)
    return Pairs(ours, theirs, groups, tokens=(hypotheses, references))


def _numbered(
    ours: Spans | Sequences, theirs: Spans | Sequences, groups: Int64s, pool_sizes: Int64s | None
) -> Pairs:
    if isinstance(ours, Sequences):
        assert isinstance(theirs, Sequences)
        return Pairs(ours, theirs, groups)
    assert isinstance(theirs, Spans)
    offsets = ours.offsets if pool_sizes is None else ours.offsets[offsets_of(pool_sizes)]
    pooled, references = intern(Spans(*ours[:3], offsets), theirs, groups)
    return Pairs(Sequences(pooled.ids, ours.offsets), references, groups, spans=(ours, theirs))


def all_against_all(texts: Text | Tokens, unit: Unit) -> Pairs:
    """Every text on both sides, with ids that hold across them all. The caller chooses pairs."""
    groups = np.zeros(1, np.int64)
    if isinstance(texts, Tokens):
        unit.check_suits_tokens()
        (ids,) = packed(texts)
        return Pairs(ids, ids, groups, tokens=(texts, texts))
    if unit.for_samples is not unit:
        everything = np.array([0, len(texts)])
        cuts = (side.cut_text(texts) for side in (unit, unit.for_samples))
        return replace(_numbered(next(cuts), next(cuts), everything, everything[1:]), groups=groups)
    cut = unit.cut_text(texts)
    if isinstance(cut, Sequences):
        return Pairs(cut, cut, groups)
    ids = first_occurrences(cut)
    return Pairs(ids, ids, groups, spans=(cut, cut))


def segment_pairs(segment: Text, unit: Unit) -> Pairs:
    """One hypothesis, which its references follow in `segment`.

    At this size calls cost more than counting, so both sides are cut together where they can be.
    """
    groups = np.array([0, len(segment) - 1])
    if unit.for_references is not unit:
        return aligned_pairs(segment[:1], segment[1:], groups, unit)
    cut = unit.cut_text(segment)
    if isinstance(cut, Sequences):
        ids, offsets, spans = *cut, None
    else:
        ids, offsets = first_occurrences(cut)
        spans = Spans(*cut[:3], offsets[:2]), Spans(*cut[:3], offsets[1:])
    return Pairs(Sequences(ids, offsets[:2]), Sequences(ids, offsets[1:]), groups, spans=spans)
