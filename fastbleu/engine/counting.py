"""A corpus in memory, counted chunk by chunk on threads."""

from collections.abc import Iterable
from types import FunctionType
from typing import Any

import numpy as np

from fastbleu.checks.collector import Collector
from fastbleu.engine.tally import Tally
from fastbleu.errors import InputError
from fastbleu.inputs.corpus import Corpus
from fastbleu.matching.pairs import CutReferences
from fastbleu.metrics.base import Metric
from fastbleu.metrics.text import TextMetric, chunks_for, statistics
from fastbleu.parallel import ordered_map, progress_bar


def text_metrics(given: Any) -> list[TextMetric[Any]]:
    """The caller's metrics, checked. One metric may stand for a list of one."""
    several = isinstance(given, Iterable) and not isinstance(given, str)
    metrics = list(given) if several else [given]
    if not metrics:
        raise InputError("no metric was given: pass a list such as [fb.BLEU(), fb.ChrF()]")
    for metric in metrics:
        if isinstance(metric, Metric) and not isinstance(metric, TextMetric):
            raise InputError(f"{metric.name} does not compare text with references")
        check_metric(metric)
    return metrics


def check_metric(metric: object) -> None:
    if isinstance(metric, Metric):
        return
    given = repr(metric)
    if isinstance(metric, type) and issubclass(metric, Metric):
        given = f"the class itself: write {metric.__name__}(), with the parentheses"
    elif isinstance(metric, FunctionType):
        given = f"the function {metric.__name__}"
    raise InputError(f"a metric is an object such as fb.BLEU() or fb.ChrF(), not {given}")


def results_of(
    tallies: Iterable[Tally],
    metrics: Iterable[Metric[Any]],
    collector: Collector,
    workers: int | None = None,
    system: str | None = None,
) -> list[Any]:
    """Each metric's result, once any caveats on its corpus score are reported."""
    results = [tally.result(one, workers) for tally, one in zip(tallies, metrics, strict=True)]
    for result in results:
        collector.report(result.metric.caveats(result.sums), system)
    return results


def count(
    corpus: Corpus,
    metrics: list[TextMetric[Any]],
    *,
    keep: bool,
    workers: int | None = None,
    progress: bool = False,
    cut_references: list[tuple[slice, CutReferences]] | None = None,
) -> list[Tally]:
    """A tally for each metric, with its rows if `keep`.

    To cut the same references only once, pass the same `cut_references` list, at first empty.
    """
    slices = chunks_for(corpus, metrics)
    chunks: list[tuple[slice, CutReferences | None]] = [(segments, None) for segments in slices]
    if cut_references is not None:
        cut_references[:] = cut_references or [(segments, {}) for segments in slices]
        chunks = list(cut_references)
    kept = [np.empty((len(corpus) * keep, metric.columns), np.int64) for metric in metrics]

    def count_chunk(task: tuple[slice, CutReferences | None]) -> list[Tally]:
        segments, cut = task
        chunk = corpus[segments]
        blocks = statistics(chunk, metrics, cut)
        if keep:
            for rows, block in zip(kept, blocks, strict=True):
                rows[segments] = block
        return [Tally.of(block, chunk, keep=False) for block in blocks]

    totals = [Tally.empty(metric) for metric in metrics]
    with progress_bar(progress, len(corpus)) as advance:
        for tallies in ordered_map(count_chunk, chunks, workers):
            for total, tally in zip(totals, tallies, strict=True):
                total.add(tally)
            advance(tallies[0].segments)
    if keep:
        for total, rows in zip(totals, kept, strict=True):
            total.blocks.append(rows)
    return totals
