"""Candidates against the references of their own segment, which are tokenized once for them all."""

from functools import partial
from typing import Any

import numpy as np

from fastbleu.arrays import Floats, Int64s
from fastbleu.checks.collector import Stance
from fastbleu.checks.review import Review
from fastbleu.inputs.align import paired
from fastbleu.inputs.chunks import chunks_of
from fastbleu.inputs.containers import Rows
from fastbleu.inputs.corpus import Corpus
from fastbleu.inputs.pools import Pools
from fastbleu.matching.pairs import aligned_pairs
from fastbleu.metrics.base import TextMetric, rows_from
from fastbleu.metrics.needs import extra_cost
from fastbleu.parallel import ordered_map, progress_bar


def candidate_scores(
    pools: Pools,
    references: Rows,
    groups: Int64s,
    metric: TextMetric[Any],
    workers: int | None,
    progress: bool,
) -> Floats:
    """The sentence score of each of `pools.rows`, against the references in its pool's group."""
    scores = np.empty(len(pools.rows))
    # A segment is known by its first candidate, or by a neighbour's if it has none.
    firsts = np.minimum(pools.bounds[:-1], len(scores) - 1)
    paired(pools.rows, references, groups)
    segments = Corpus(pools.rows[firsts], references, groups)
    owners = np.repeat(np.arange(len(pools)), pools.counts)

    def score_chunk(rows: slice) -> int:
        theirs, sizes = np.unique(owners[rows], return_counts=True)
        chunk = segments.take(theirs)
        sides = pools.rows[rows], chunk.references, chunk.groups
        (counted,) = rows_from([metric], partial(aligned_pairs, *sides, pool_sizes=sizes))
        scores[rows] = metric.formula(counted, True)
        return len(counted)

    ours, theirs = pools.rows.sizes, segments.sizes[1][owners]
    cost = extra_cost(metric.needs, ours, theirs, text=segments.origin is None)
    chunks = chunks_of(ours + theirs, extra_cost=cost)
    with progress_bar(progress, len(scores), "candidates") as advance:
        for done in ordered_map(score_chunk, chunks, workers):
            advance(done)
    Review([metric], Stance.REWARD).admit(segments)
    return scores
