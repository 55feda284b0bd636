"""The commonest errors and the worst segments of a stream, which is not kept."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from fastbleu.analysis.alignment import AlignedChunk
from fastbleu.checks.review import Review
from fastbleu.engine.counting import results_of
from fastbleu.engine.tally import Tally
from fastbleu.metrics.text import chunks_for
from fastbleu.metrics.wer import ErrorRate
from fastbleu.parallel import ordered_map
from fastbleu.readers.align.aligned import Segments
from fastbleu.reports.alignment import AlignedSegment, ErrorSummary, Step


def error_summaries(
    admitted: Iterable[Segments], review: Review[ErrorRate], worst: int, workers: int | None = None
) -> list[ErrorSummary]:
    """One for each of the review's metrics. The `worst` segments are those with the most edits."""

    def aligned(part: Segments) -> tuple[Segments, list[tuple[AlignedChunk, Counter[Step]]]]:
        chunks = (AlignedChunk(part.corpus, metric) for metric in review.metrics)
        return part, [(chunk, chunk.errors()) for chunk in chunks]

    totals = [_Total(metric, worst) for metric in review.metrics]
    parts = (whole[rows] for whole in admitted for rows in chunks_for(whole.corpus, review.metrics))
    for part, found in ordered_map(aligned, parts, workers):
        for total, (chunk, errors) in zip(totals, found, strict=True):
            total.add(part, chunk, errors)
    results = results_of([total.tally for total in totals], review.metrics, review)
    return [
        ErrorSummary(result, total.errors, total.segments)
        for result, total in zip(results, totals, strict=True)
    ]


def ids_of(segments: Segments) -> list[object] | None:
    """For segments that were read with `keep_ids`, and no other kept column."""
    return next(iter(segments.kept.values()), None)


class _Total:
    def __init__(self, metric: ErrorRate, worst: int) -> None:
        self.tally, self._worst = Tally.empty(metric), worst
        self.errors: Counter[Step] = Counter()
        self.segments: list[AlignedSegment] = []

    def add(self, part: Segments, chunk: AlignedChunk, errors: Counter[Step]) -> None:
        tally = Tally.of(chunk.paths.counts, part.corpus, keep=False)
        self.tally.add(replace(tally, **part.signed))
        self.errors.update(errors)
        candidates = [*self.segments, *self._rivals(part, chunk)]
        self.segments = heapq.nlargest(self._worst, candidates, key=lambda segment: segment.edits)

    def _rivals(self, part: Segments, chunk: AlignedChunk) -> Iterator[AlignedSegment]:
        """The chunk's segments that may be among the worst. An earlier one wins a tie."""
        counts, ids = chunk.paths.counts, ids_of(part)
        edits = counts[:, 1:].sum(axis=1)
        is_full = self.segments and len(self.segments) == self._worst
        (rows,) = np.nonzero(edits > (self.segments[-1].edits if is_full else -1))
        for row in rows[np.argsort(-edits[rows], kind="stable")[: self._worst]].tolist():
            yield AlignedSegment(
                chunk.first + row + 1,
                ids and ids[row],
                chunk.steps(row),
                counts[row].tolist(),
                int(chunk.paths.chosen[row]),
                int(part.corpus.groups[row + 1] - part.corpus.groups[row]),
            )
