"""Segments that outlive their batch or chunk, to be looked at together with later ones."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from fastbleu.arrays import Int64s, offsets_of, ranges
from fastbleu.checks.sample import SAMPLED_SEGMENTS, Batch, Segments
from fastbleu.stored import by_kind
from fastbleu.text.texts import Texts
from fastbleu.text.tokens import Tokens


@by_kind
class Held(NamedTuple):
    """A segment as plain strings, which keep no buffer of the caller's or of a file alive."""

    number: int  # from 0
    hypothesis: str
    references: list[str]


def held(corpus: Segments, first: int, segments: Int64s) -> list[Held]:
    """These of the corpus's segments, which has `first` earlier ones. Tokens are not held."""
    ours, theirs = corpus.hypotheses, corpus.references
    if isinstance(ours, Tokens) or isinstance(theirs, Tokens) or not len(segments):
        return []
    starts = corpus.groups[segments]
    counts = corpus.groups[segments + 1] - starts
    references, bounds = theirs[ranges(starts, counts)].strings(), offsets_of(counts).tolist()
    grouped = map(references.__getitem__, map(slice, bounds, bounds[1:]))
    return list(map(Held, (segments + first).tolist(), ours[segments].strings(), grouped))


def corpus_of(segments: Sequence[Held], like: Batch) -> Batch:
    return like.with_sides(
        Texts.of(one.hypothesis for one in segments),
        Texts.of(chain.from_iterable(one.references for one in segments)),
        offsets_of(np.array([len(one.references) for one in segments], np.int64)),
    )


def stride_for(count: int) -> int:
    """The gap in an even sample of so many segments. It divides the gap for any larger count."""
    return 1 << ((count - 1) // SAMPLED_SEGMENTS).bit_length()


def spread_in(corpus: Segments) -> list[Held]:
    """The segments of a chunk that may be in an even sample of its file, however long that is."""
    stride = stride_for(corpus.first + len(corpus))
    return held(corpus, corpus.first, np.arange(-corpus.first % stride, len(corpus), stride))
