"""Spans of text as ids, which are equal where the text is."""

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Int32s, Int64s
from fastbleu.kernels import SLACK
from fastbleu.text.sequences import Sequences, Spans

# Any odd number gives the same counts; a poor one only makes collisions, as the tests do.
HASH_MULTIPLIER = 0x1E3779B97F4A7C15

# Most segments fill a fraction of a table this large, and it still fits the first-level cache.
_SPARSE_SLOTS = 4096

# Tokens that are given their fingerprints together.
_BATCH = 256


def empty_slots(entries: int) -> Int32s:
    """A hash table that stays at most half full."""
    slots = np.empty(2 << entries.bit_length(), np.int32)
    slots.fill(-1)
    return slots


def intern(hypotheses: Spans, references: Spans, groups: Int64s) -> tuple[Sequences, Sequences]:
    """Ids under which a segment's equal tokens are equal; -1 for those its references lack."""
    ours = np.empty(len(hypotheses.starts) + SLACK, np.int32)
    theirs = np.empty(len(references.starts) + SLACK, np.int32)
    offsets = references.offsets[groups]
    sides = *references[:3], offsets, *hypotheses, HASH_MULTIPLIER
    scratch = np.empty(_BATCH, np.int64), np.empty(len(ours) + len(theirs), np.uint16)
    if not kernels.fingerprints.intern_words(*sides, *scratch, theirs, ours):
        slots = empty_slots(max(int(np.diff(offsets).max()), _SPARSE_SLOTS // 4))
        kernels.interning.intern_words(*sides, slots, theirs, ours)
    return Sequences(ours, hypotheses.offsets), Sequences(theirs, references.offsets)


def first_occurrences(spans: Spans) -> Sequences:
    """Ids that hold across all these rows: the index of the first equal token."""
    nothing = Spans(spans.text, spans.starts[:0], spans.ends[:0], np.zeros(2, np.int64))
    return intern(nothing, spans, np.array([0, len(spans.offsets) - 1]))[1]
