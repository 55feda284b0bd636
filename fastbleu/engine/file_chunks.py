"""Chunks of segments from files, counted on a thread or on a cluster."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from fastbleu.arrays import Int64s
from fastbleu.checks.files import for_corpus_score
from fastbleu.checks.findings import Finding, distinct
from fastbleu.checks.review import Inspection, Inspector
from fastbleu.engine.tally import Tally
from fastbleu.metrics.sums import GroupSums
from fastbleu.metrics.text import TextMetric, chunks_for, statistics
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
    inspection: Inspection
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
        self.inspection = self.inspection.plus(following.inspection)
        self.absent += following.absent


def count_file_chunks(
    file_chunks: Iterable[tuple[Inspector[Any], FileChunk]],
    keep: bool,
    workers: int | None,
    *,
    is_linear: bool,
) -> Iterator[CountedChunk]:
    """Count on threads, in order. `is_linear` says that work grows no faster than the text."""
    if is_linear:
        return ordered_map(lambda task: count_file_chunk(*task, keep), file_chunks, workers)
    # Files are cut by size. Where work grows faster than that, they are cut again once parsed.
    parsed = ordered_map(lambda task: _parsed(*task), file_chunks, workers)
    return ordered_map(lambda part: _count(part, keep), chain.from_iterable(parsed), workers)


def count_file_chunk(inspector: Inspector[Any], file_chunk: FileChunk, keep: bool) -> CountedChunk:
    """Count on this thread. If `keep`, each tally has one block of rows."""
    total, *rest = (_count(part, keep) for part in _parsed(inspector, file_chunk))
    for counted in rest:
        total.add(counted)
    if keep and rest:
        for tally in total.tallies:
            tally.blocks = [np.concatenate(tally.blocks)]
    return total


def inspected(inspector: Inspector[Any], file_chunk: FileChunk) -> tuple[Segments, Inspection]:
    """The chunk's segments as they are to be counted."""
    segments = file_chunk.segments()
    corpus, findings, inspection = inspector.inspect(segments.corpus)
    return replace(segments, corpus=corpus, findings=segments.findings + findings), inspection


class _Part(NamedTuple):
    segments: Segments
    metrics: Sequence[TextMetric[Any]]
    inspection: Inspection


def _parsed(inspector: Inspector[Any], file_chunk: FileChunk) -> list[_Part]:
    """The segments in chunks that suit the metrics. The first has what was found in them all."""
    (whole, inspection), metrics = inspected(inspector, file_chunk), inspector.choice.counting
    slices = chunks_for(whole.corpus, metrics)
    first, *rest = (
        [whole] if len(slices) <= _CHUNKS_LEFT_WHOLE else [whole[rows] for rows in slices]
    )
    return [_Part(first, metrics, inspection), *(_Part(one, metrics, Inspection()) for one in rest)]


def _count(part: _Part, keep: bool) -> CountedChunk:
    stop_if_abandoned()
    segments, tallies = part.segments, []
    corpus, labels = segments.corpus, segments.labels
    for rows in statistics(corpus, part.metrics):
        tally = replace(Tally.of(rows, corpus, keep=keep), **segments.signed)
        tally.groups = GroupSums.of(rows, labels, keep=keep) if labels else None
        tallies.append(tally)
    findings = segments.findings if keep else for_corpus_score(segments.findings)
    return CountedChunk(
        tallies, corpus.first, segments.kept, findings, part.inspection, segments.absent
    )
