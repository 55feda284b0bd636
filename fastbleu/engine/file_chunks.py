"""Chunks of segments from files, counted on a thread or on a cluster."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from fastbleu.arrays import Int64s
from fastbleu.checks.files import (
    for_corpus_score,
)
from fastbleu.checks.findings import Finding, distinct
from fastbleu.checks.review import findings_in
from fastbleu.engine.tally import Tally
from fastbleu.metrics.base import TextMetric, chunks_for, statistics
from fastbleu.metrics.needs import MatchNeed
from fastbleu.metrics.sums import GroupSums
from fastbleu.parallel import ordered_map, stop_if_abandoned
from fastbleu.readers.align.aligned import FileChunk, Segments
from fastbleu.stored import Stored

# A chunk of a file is a little larger than one in memory, which is no reason to cut it again.
_CHUNKS_LEFT_WHOLE = 2


@dataclass(eq=False)
class CountedChunk(Stored):
    """A tally for each metric, of the segments that follow the `first` earlier ones."""

    tallies: list[Tally]
    first: int
    kept: dict[str, list[Any]]  # each kept column's values
    findings: list[Finding]
    absent: int = 0  # hypotheses that the files lack, and that were scored as empty

    def __len__(self) -> int:
        return self.tallies[0].segments

    @property
    def lines(self) -> Int64s:
        """Each segment's line, or its row in a table, from 1."""
        return np.arange(self.first + 1, self.first + len(self) + 1)

    def add(self, following: "CountedChunk") -> None:
        for tally, other in zip(self.tallies, following.tallies, strict=True):
            tally.add(other)
        for name, values in following.kept.items():
            self.kept[name] += values
        self.findings = distinct(self.findings + following.findings)
        self.absent += following.absent


def count_file_chunks(
    file_chunks: Iterable[FileChunk],
    metrics: Sequence[TextMetric[Any]],
    keep: bool,
    workers: int | None,
) -> Iterator[CountedChunk]:
    """Count on threads, in order."""
    if all(isinstance(need, MatchNeed) for metric in metrics for need in metric.needs):
        return ordered_map(
            lambda chunk: count_file_chunk(chunk, metrics, keep),
            file_chunks,
            workers,
        )
    # Files are cut by size. Where work grows faster than that, they are cut again once parsed.
    parsed = ordered_map(lambda chunk: _parsed(chunk, metrics), file_chunks, workers)
    return ordered_map(
        lambda segments: _count(segments, metrics, keep),
        chain.from_iterable(parsed),
        workers,
    )


def count_file_chunk(
    file_chunk: FileChunk, metrics: Sequence[TextMetric[Any]], keep: bool
) -> CountedChunk:
    """Count on this thread. If `keep`, each tally has one block of rows."""
    total, *rest = (_count(segments, metrics, keep) for segments in _parsed(file_chunk, metrics))
    for counted in rest:
        total.add(counted)
    if keep and rest:
        for tally in total.tallies:
            tally.blocks = [np.concatenate(tally.blocks)]
    return total


def _parsed(file_chunk: FileChunk, metrics: Sequence[TextMetric[Any]]) -> list[Segments]:
    """The segments in chunks that suit these metrics. The first has the findings on them all."""
    whole = file_chunk.segments()
    slices = chunks_for(whole.corpus, metrics)
    whole.findings += findings_in(whole.corpus, metrics)
    return [whole] if len(slices) <= _CHUNKS_LEFT_WHOLE else [whole[rows] for rows in slices]


def _count(segments: Segments, metrics: Sequence[TextMetric[Any]], keep: bool) -> CountedChunk:
    stop_if_abandoned()
    corpus, labels, tallies = segments.corpus, segments.labels, []
    for rows in statistics(corpus, metrics):
        tally = replace(Tally.of(rows, corpus, keep=keep), **segments.signed)
        tally.groups = GroupSums.of(rows, labels, keep=keep) if labels else None
        tallies.append(tally)
    findings = segments.findings if keep else for_corpus_score(segments.findings)
    return CountedChunk(tallies, corpus.first, segments.kept, findings, segments.absent)
