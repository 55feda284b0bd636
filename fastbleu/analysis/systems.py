"""Many systems scored against the same references, which are tokenized once."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any

import numpy as np

from fastbleu.engine.counting import count
from fastbleu.errors import InputError
from fastbleu.limits import MAX_SEGMENT_SIZE
from fastbleu.metrics.base import Result, TextMetric
from fastbleu.metrics.bleu import BLEU
from fastbleu.metrics.chrf import ChrF
from fastbleu.metrics.overlap import Overlap
from fastbleu.parallel import ordered_map, worker_count
from fastbleu.text.advice import Advisor, missing_reference_advice, text_advice
from fastbleu.text.corpus import Corpus

# Reads one system, and aligns it with the references.
Loader = Callable[[], Corpus]
Results = list[Result[Any]]

# Tokenized references take several times the room of their text, so larger ones are cut anew.
_MOST_CHARACTERS_KEPT = 1 << 25

# Segments examined for mistakes in each system after the first. More would rival the counting.
_LATER_SAMPLE = 24


def score_systems(
    loaders: Mapping[str, Loader],
    metrics: list[TextMetric[Any]],
    *,
    keep: bool,
    blank_is_missing: bool,
    workers: int | None,
) -> Iterator[tuple[str, Results | InputError]]:
    """Each system in turn, with its results or with the reason why it has none.

    Only the calling thread loads, and a few systems at most are in memory at once.
    """
    threads = worker_count(workers)
    units = [need.unit for metric in metrics for need in metric.needs]
    advisor, references = Advisor(units), _KeptReferences()

    def load(name: str) -> tuple[str, Corpus | InputError]:
        try:
            corpus = loaders[name]()
        except InputError as error:
            return name, _without_frames(error)
        if references.chunks and len(corpus) > _LATER_SAMPLE:
            sample = corpus.take(np.arange(_LATER_SAMPLE) * len(corpus) // _LATER_SAMPLE)
        else:
            sample = corpus
            advisor.give(missing_reference_advice(corpus))
        advice = text_advice(sample, units)
        advisor.give({kind: f"{name}: {message}" for kind, message in advice.items()})
        return name, corpus

    def score(loaded: tuple[str, Corpus | InputError]) -> tuple[str, Results | InputError]:
        name, corpus = loaded
        if isinstance(corpus, InputError):
            return name, corpus
        keys = [_rows_key(metric, corpus.has_single_references) for metric in metrics]
        distinct = dict(zip(keys, metrics, strict=True))
        try:
            tallies = count(
                corpus,
                list(distinct.values()),
                keep=keep,
                workers=1 if by_system else threads,
                cut_references=references.chunks_for(corpus),
            )
        except InputError as error:
            return name, _without_frames(error)
        for tally in tallies:
            tally.blank_is_missing = blank_is_missing
        shared = dict(zip(distinct, tallies, strict=True))
        return name, [shared[key].result(m, workers) for key, m in zip(keys, metrics, strict=True)]

    # The first system fills the cache alone. After it, test sets too small to occupy the threads
    # are scored side by side.
    waiting, by_system = map(load, loaders), False
    for outcome in map(score, waiting):
        yield outcome
        if by_system := 0 < len(references.chunks) < 2 * threads:
            break
    yield from ordered_map(score, waiting, threads)


class _KeptReferences:
    def __init__(self) -> None:
        self.chunks: list[Any] = []

    def chunks_for(self, corpus: Corpus) -> list[Any] | None:
        if corpus.references.sizes.sum() > _MOST_CHARACTERS_KEPT:
            return None
        # The first system chose the chunks, and a far longer one could overflow them.
        sizes = corpus.hypotheses.sizes
        fits = all(sizes[run].sum() <= MAX_SEGMENT_SIZE for run, _ in self.chunks)
        return self.chunks if fits else None


def _without_frames(error: InputError) -> InputError:
    """An error to keep, whose traceback would otherwise hold a whole system's text."""
    return InputError(*error.args)


def _rows_key(metric: TextMetric[Any], single_references: bool) -> Hashable:
    """Equal for settings that differ only in their formula.

    Those share one array of rows, which is then also resampled only once. Among several
    references the F-scores choose by their formula, so there they share only the count.
    """
    if type(metric) is BLEU:
        return metric.needs, metric.ref_length
    if single_references and type(metric) in (ChrF, Overlap):
        return type(metric), metric.needs
    return metric
