"""The alignments behind an error rate, read from the kernels that count its edits."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple, overload

import numpy as np

from fastbleu.arrays import Array, ranges
from fastbleu.checks.review import Review
from fastbleu.engine.counting import check_metric, results_of
from fastbleu.engine.tally import Tally
from fastbleu.errors import InputError, counted
from fastbleu.inputs.align import align as corpus_of
from fastbleu.inputs.containers import Rows
from fastbleu.inputs.corpus import Corpus
from fastbleu.matching.interning import first_occurrences
from fastbleu.matching.pairs import aligned_pairs
from fastbleu.metrics.text import chunks_for
from fastbleu.metrics.wer import WER, ErrorRate, ErrorRateResult
from fastbleu.parallel import ordered_map, progress_bar
from fastbleu.reports.alignment import DELETION, HIT, INSERTION, SUBSTITUTION, Step
from fastbleu.text.sequences import Sequences, Spans
from fastbleu.text.tokens import Tokens


def align(
    hypotheses: Any,
    references: Any,
    metric: ErrorRate | None = None,
    *,
    workers: int | None = None,
    progress: bool = False,
) -> "Alignments":
    """The steps that turn each reference into its hypothesis, and how often each error occurs.

    metric: `fb.WER()`, which is the default, or `fb.CER()`, with any settings. The steps are those
        that it counts. `score` describes the input.
    """
    metric = WER() if metric is None else metric
    check_metric(metric)
    if not isinstance(metric, ErrorRate):
        raise InputError(f"{metric.name} has no alignment", hint="pass fb.WER() or fb.CER()")
    review = Review([metric])
    corpus = review.admit(corpus_of(hypotheses, references))
    chunks = aligned_chunks(corpus, review.metrics[0], workers, progress)
    (result,) = results_of([_tally(chunks, corpus)], review.metrics, review, workers)
    return Alignments(chunks, result)


def alignments_of(corpus: Corpus, metric: ErrorRate, workers: int | None = None) -> "Alignments":
    """`align` for segments that have passed the checks."""
    chunks = aligned_chunks(corpus, metric, workers)
    return Alignments(chunks, _tally(chunks, corpus).result(metric, workers))


def aligned_chunks(
    corpus: Corpus, metric: ErrorRate, workers: int | None, progress: bool = False
) -> list["AlignedChunk"]:
    parts = (corpus[rows] for rows in chunks_for(corpus, [metric]))
    chunks = []
    with progress_bar(progress, len(corpus)) as advance:
        for chunk in ordered_map(lambda part: AlignedChunk(part, metric), parts, workers):
            chunks.append(chunk)
            advance(len(chunk))
    return chunks


def _tally(chunks: list["AlignedChunk"], corpus: Corpus) -> Tally:
    counts = [np.empty((0, 4), np.int64), *(chunk.paths.counts for chunk in chunks)]
    return Tally.of(np.concatenate(counts), corpus, keep=True)


class _Words(NamedTuple):
    spans: Spans

    def at(self, positions: Array) -> list[Any]:
        return self.spans.words(positions)

    def keys(self, positions: Array) -> Array:
        """Numbers that are equal where the symbols are."""
        text, starts, ends, _ = self.spans
        picked = Spans(text, starts[positions], ends[positions], np.array([0, len(positions)]))
        return first_occurrences(picked).flat


class _Ids(NamedTuple):
    """Code points, or else the caller's `tokens`."""

    ids: Array
    tokens: Tokens | None = None

    def at(self, positions: Array) -> list[Any]:
        ids = self.ids[positions]
        if self.tokens is None:
            return list(map(chr, ids.tolist()))
        vocabulary = self.tokens.vocabulary
        return vocabulary.spelled(ids) if vocabulary else list(ids.tolist())

    def keys(self, positions: Array) -> Array:
        return np.unique(self.ids[positions], return_inverse=True)[1]


def _symbols(rows: Rows, ids: Sequences, spans: Spans | None) -> _Words | _Ids:
    if isinstance(rows, Tokens):
        return _Ids(rows.flat_ids(), rows)
    if spans is None:
        return _Ids(ids.flat)
    # The bounds lie in arrays with room for a word at every byte, which need not be kept.
    return _Words(spans._replace(starts=spans.starts.copy(), ends=spans.ends.copy()))


class AlignedChunk:
    """Some segments' alignments, as arrays. Python objects are made only for what is asked."""

    def __init__(self, corpus: Corpus, metric: ErrorRate) -> None:
        if corpus.has_alternatives:
            corpus = metric.with_alternatives_picked(corpus)
        sides = corpus.hypotheses, corpus.references
        pairs = aligned_pairs(*sides, corpus.groups, metric.unit, first=corpus.first)
        self.first, self.paths = corpus.first, metric.aligner.paths(pairs)
        our_spans, their_spans = pairs.spans or (None, None)
        self._ours = _symbols(corpus.hypotheses, pairs.hypotheses, our_spans)
        self._theirs = _symbols(corpus.references, pairs.references, their_spans)
        partners = self.paths.partners
        self._substituted = (partners >= 0) & (
            pairs.hypotheses.flat != pairs.references.ids[partners]
        )

    def __len__(self) -> int:
        return len(self.paths.counts)

    def steps(self, row: int) -> list[Step]:
        start, end, first, last = self.paths.bounds[row].tolist()
        ours, theirs = self._ours.at(np.arange(start, end)), self._theirs.at(np.arange(first, last))
        # Each run of hypothesis symbols that has partners, by its start: its end, then theirs.
        partners = enumerate((self.paths.partners[start:end] - first).tolist())
        runs = {at: (at + 1, partner, partner + 1) for at, partner in partners if partner >= 0}
        compounds = self.paths.compounds
        compounds = compounds[slice(*compounds[:, 0].searchsorted([start, end]))]
        runs |= {at: rest for at, *rest in (compounds - (start, start, first, first)).tolist()}
        substituted = self._substituted[start:end].tolist()

        steps: list[Step] = []
        at = shown = 0
        while at < len(ours):
            if at not in runs:
                steps.append((INSERTION, None, ours[at]))
                at += 1
                continue
            following, opening, ending = runs[at]
            steps += [(DELETION, symbol, None) for symbol in theirs[shown:opening]]
            kind = SUBSTITUTION if substituted[at] else HIT
            steps.append((kind, _joined(theirs[opening:ending]), _joined(ours[at:following])))
            at, shown = following, ending
        return steps + [(DELETION, symbol, None) for symbol in theirs[shown:]]

    def errors(self) -> Counter[Step]:
        """How often each step occurs that is no hit."""
        partners = self.paths.partners
        changed, paired = np.flatnonzero(self._substituted), np.flatnonzero(partners >= 0)
        deleted = self._unpaired(slice(2, 4), partners[paired])
        errors: Counter[Step] = Counter()
        for kind, theirs, ours in (
            (SUBSTITUTION, partners[changed], changed),
            (DELETION, deleted, None),
            (INSERTION, None, self._unpaired(slice(0, 2), paired)),
        ):
            sides = (self._theirs, theirs), (self._ours, ours)
            keys = [0 if at is None else side.keys(at).astype(np.int64) for side, at in sides]
            firsts, counts = _distinct(np.asarray(keys[0] << 32 | keys[1]))
            symbols = (repeat(None) if at is None else side.at(at[firsts]) for side, at in sides)
            errors.update(dict(zip(zip(repeat(kind), *symbols), counts, strict=False)))
        return errors

    def _unpaired(self, side: slice, paired: Array) -> Array:
        bounds = self.paths.bounds[:, side], self.paths.compounds[:, side]
        aligned, merged = (ranges(ends[:, 0], ends[:, 1] - ends[:, 0]) for ends in bounds)
        return aligned[~np.isin(aligned, np.concatenate([paired, merged]), kind="table")]


def _joined(symbols: list[Any]) -> Any:
    return symbols[0] if len(symbols) == 1 else " ".join(symbols)


def _distinct(keys: Array) -> tuple[Array, list[int]]:
    """Where each key first occurs, in that order, and how often it does."""
    _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    order = firsts.argsort()
    return firsts[order], counts[order].tolist()


class Alignments(Sequence[list[Step]]):
    """For each segment, a list of steps: `(kind, reference symbol, hypothesis symbol)`.

    The kind is "hit", "substitution", "deletion" or "insertion", and None stands opposite a gap.
    A compound is one hit, with spaces between its words. `result` is the error rate.
    """

    def __init__(self, chunks: list[AlignedChunk], result: ErrorRateResult) -> None:
        self._chunks, self.result = chunks, result

    def __len__(self) -> int:
        return self.result.segments

    @overload
    def __getitem__(self, index: int) -> list[Step]: ...
    @overload
    def __getitem__(self, index: slice) -> list[list[Step]]: ...
    def __getitem__(self, index: int | slice) -> list[Step] | list[list[Step]]:
        if isinstance(index, slice):
            return [self[segment] for segment in range(len(self))[index]]
        if not -len(self) <= index < len(self):
            raise IndexError(f"index {index} is outside the {counted(len(self), 'segment')}")
        segment = self._chunks[0].first + range(len(self))[index]
        chunk = self._chunks[bisect_right(self._chunks, segment, key=lambda one: one.first) - 1]
        return chunk.steps(segment - chunk.first)

    def __iter__(self) -> Iterator[list[Step]]:
        return (chunk.steps(row) for chunk in self._chunks for row in range(len(chunk)))

    def __repr__(self) -> str:
        return f"<Alignments of {counted(len(self), 'segment')}: {self.result}>"

    @cached_property
    def substitutions(self) -> Counter[tuple[Any, Any]]:
        """Of `(reference, hypothesis)`."""
        return self._counter(SUBSTITUTION, slice(1, 3))

    @cached_property
    def deletions(self) -> Counter[Any]:
        return self._counter(DELETION, 1)

    @cached_property
    def insertions(self) -> Counter[Any]:
        return self._counter(INSERTION, 2)

    def _counter(self, kind: str, part: int | slice) -> Counter[Any]:
        return Counter({step[part]: n for step, n in self._errors.items() if step[0] == kind})

    @cached_property
    def _errors(self) -> Counter[Step]:
        total: Counter[Step] = Counter()
        for chunk in self._chunks:
            total.update(chunk.errors())
        return total
