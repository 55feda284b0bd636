"""Candidates against the references of their own segment, which are tokenized once for them all."""

from functools import partial
from typing import Any

import numpy as np

from fastbleu.arrays import Floats, Int64s
from fastbleu.checks.collector import Collector, Stance
from fastbleu.checks.review import Review
from fastbleu.inputs.align import paired
from fastbleu.inputs.chunks import chunks_of
from fastbleu.inputs.containers import Rows
from fastbleu.inputs.corpus import Corpus
from fastbleu.inputs.pools import Pools
from fastbleu.matching.pairs import aligned_pairs
from fastbleu.metrics.cropping import cropped
from fastbleu.metrics.needs import extra_cost
from fastbleu.metrics.text import TextMetric, rows_from, segment_row
from fastbleu.parallel import ordered_map, progress_bar
from fastbleu.text.texts import Texts
from fastbleu.text.tokens import Tokens


def candidate_scores(
    pools: Pools,
    references: Rows,
    groups: Int64s,
    metric: TextMetric[Any],
    workers: int | None,
    progress: bool,
    keeps_blanks: bool = False,
) -> Floats:
    """The sentence score of each of `pools.rows`, against the references in its pool's group."""
    scores = np.empty(len(pools.rows))
    # A segment is known by its first candidate, or by a neighbour's if it has none.
    firsts = np.minimum(pools.bounds[:-1], len(scores) - 1)
    paired(pools.rows, references, groups)
    candidates = within_limits(pools.rows, metric)
    review = Review([metric.for_sentences()], Stance.REWARD, keeps_blanks=keeps_blanks)
    segments = review.admit(Corpus(candidates[firsts], references, groups))
    (metric,), candidates = review.metrics, repaired(review, candidates, references)[0]
    owners = np.repeat(np.arange(len(pools)), pools.counts)

    def score_chunk(rows: slice) -> int:
        theirs, sizes = np.unique(owners[rows], return_counts=True)
        chunk = segments.take(theirs)
        sides = candidates[rows], chunk.references, chunk.groups
        (counted,) = rows_from([metric], partial(aligned_pairs, *sides, pool_sizes=sizes))
        scores[rows] = metric.formula(counted, True)
        return len(counted)

    ours, theirs = candidates.sizes, segments.sizes[1][owners]
    cost = extra_cost(metric.needs, ours, theirs, text=segments.origin is None)
    chunks = chunks_of(ours + theirs, extra_cost=cost)
    with progress_bar(progress, len(scores), "candidates") as advance:
        for done in ordered_map(score_chunk, chunks, workers):
            advance(done)
    return scores


def repaired(review: Review[Any], ours: Rows, theirs: Rows) -> tuple[Rows, Rows]:
    """Two lists of any lengths, with the repairs that the review made to the rows that it saw."""
    sides = Corpus(ours, theirs, np.zeros(1, np.int64))
    for repair in review.applied:
        sides = repair.applied_to(sides)
    return sides.hypotheses, sides.references


def within_limits(rows: Rows, metric: TextMetric[Any]) -> Rows:
    """A model's texts, with any that are past a limit of the metric cut short."""
    if isinstance(rows, Tokens) or not len(long := np.flatnonzero(rows.sizes > metric.safe_length)):
        return rows
    count, collector, shorter = partial(segment_row, metric), Collector(), {}
    for row, text in zip(long.tolist(), rows[long].strings(), strict=True):
        start, caveat = cropped(text, count)
        if caveat:
            collector.report([caveat])
            shorter[row] = start
    if not shorter:
        return rows
    return Texts.of(shorter.get(row, text) for row, text in enumerate(rows.strings()))
