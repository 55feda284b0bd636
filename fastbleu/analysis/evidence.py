"""Why one system differs from the baseline: a section of the report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise, zip_longest
from typing import Any

import numpy as np

from fastbleu.analysis.changes import effects_between
from fastbleu.analysis.word_matches import Counts, ReferenceNGrams, Side
from fastbleu.arrays import Array, Floats, Int64s
from fastbleu.metrics.base import Result
from fastbleu.ranking.table import Table
from fastbleu.reports.page import quotes
from fastbleu.reports.page.content import (
    FULL_DETAIL,
    MOST_GROUPS,
    Bucket,
    Example,
    NGram,
    Section,
)
from fastbleu.text.texts import Texts

# Where each class of words by frequency begins, as in compare-mt.
_FREQUENCIES = (1, 2, 3, 4, 5, 10, 100, 1000)
_LENGTH_CLASSES = 7
_REFERENCES_SHOWN = 3
_SHORT_SENTENCE = 12
_PHRASES_TRIED = 10_000


@dataclass(frozen=True, eq=False)
class Output:
    """One system's text, and its result for the first metric."""

    name: str
    side: Side
    result: Result[Any]
    references: ReferenceNGrams

    @cached_property
    def found(self) -> Counts:
        return self.references.found_in(self.side)

    @cached_property
    def matches(self) -> Counts:
        return self.references.clipped(self.found)

    @cached_property
    def word_counts(self) -> tuple[Int64s, Int64s]:
        return self.references.in_pairs(self.found)


@dataclass(frozen=True, eq=False)
class Evidence:
    """Without a `baseline`, the system is set beside the references themselves.

    `lines` numbers the segments from 0, as the user's files do.
    """

    table: Table
    system: Output
    baseline: Output | None
    sources: Texts | None
    lines: Int64s

    def section(self, copies: Int64s) -> Section:
        """`copies` are the segments whose output is their source."""
        gained, lost = self._ngrams()
        better, worse = self._moving_segments()
        return Section(
            name=self.system.name,
            gained=gained,
            lost=lost,
            by_frequency=list(self._by_frequency()),
            by_length=list(self._by_length()),
            by_group=list(self._by_group()),
            better=better,
            worse=worse,
            copies=[self._compared(at, None) for at in copies[: FULL_DETAIL.examples].tolist()],
        )

    @property
    def _references(self) -> ReferenceNGrams:
        return self.system.references

    @property
    def _outputs(self) -> list[Output]:
        return [self.baseline, self.system] if self.baseline else [self.system]

    def _ngrams(self) -> tuple[list[NGram], list[NGram]]:
        references = self._references
        before = self.baseline.matches if self.baseline else references.in_first
        after = self.system.matches
        old, new = references.totals(before), references.totals(after)

        def listed(sign: int) -> Iterator[NGram]:
            for ngram in _most_changed(sign * (new - old), old + new, references):
                words, rows = references.spelled(ngram), len(self.lines)
                change = sign * (after.by_row(ngram, rows) - before.by_row(ngram, rows))
                segments = np.flatnonzero(change > 0)
                examples = [self._showing(words, at) for at in self._readable(segments)]
                counts = int(old[ngram]), int(new[ngram])
                yield NGram(quotes.joined(words), len(words) == 1, *counts, len(segments), examples)

        return list(listed(1)) if self.baseline else [], list(listed(-1))

    def _readable(self, segments: Int64s) -> list[int]:
        """A few of them: the nearest in length to a short sentence."""
        distances = np.abs(self._reference_lengths[segments] - _SHORT_SENTENCE)
        chosen = np.argsort(distances, kind="stable")[: FULL_DETAIL.examples]
        return sorted(segments[chosen].tolist())

    def _showing(self, words: Sequence[str], segment: int) -> Example:
        references = self._references.lines(segment)
        reference = next(line for line in references if line.places_of(words))
        lines = [reference, *(output.side.line(segment) for output in self._outputs)]
        quoted, *outputs = quotes.around(words, lines)
        source = self._source(segment, quotes.CHARACTERS_AROUND_NGRAM)
        return Example(int(self.lines[segment]) + 1, source, [quoted], outputs)

    def _moving_segments(self) -> tuple[list[Example], list[Example]]:
        result = self.system.result
        if self.baseline:
            effects = effects_between(self.baseline.result, result)
        else:
            effects = _effects_of_presence(result)
        gains = effects if result.metric.higher_is_better else -effects

        def largest(gains: Floats) -> list[Example]:
            segments = np.argsort(-gains, kind="stable")[: FULL_DETAIL.segments].tolist()
            return [self._compared(at, float(effects[at])) for at in segments if gains[at] > 0]

        return largest(gains) if self.baseline else [], largest(-gains)

    def _compared(self, segment: int, effect: float | None) -> Example:
        references = list(self._references.lines(segment))
        outputs = [output.side.line(segment) for output in self._outputs]
        return Example(
            int(self.lines[segment]) + 1,
            self._source(segment, quotes.CHARACTERS_COMPARED),
            *quotes.compared(references, outputs, _REFERENCES_SHOWN),
            scores=[float(output.result.sentence_scores[segment]) for output in self._outputs],
            effect=effect,
        )

    def _source(self, segment: int, size: int) -> str | None:
        if self.sources is None:
            return None
        return quotes.shortened(self.sources[segment : segment + 1].strings()[0], size)

    def _by_frequency(self) -> Iterator[Bucket]:
        """Word F is twice the matches, over the words of both sides."""
        counts = self._references.frequencies
        # Two references for each segment do not make a word twice as common.
        frequencies = -(-counts * len(self.lines) // self._references.groups[-1])
        for least, end in zip_longest(_FREQUENCIES, _FREQUENCIES[1:]):
            words = self._references.is_word & _within(frequencies, least, end)
            if theirs := int(counts[words].sum()):
                pairs = (output.word_counts for output in self._outputs)
                scores = [
                    200 * hits[words].sum() / (ours[words].sum() + theirs) for hits, ours in pairs
                ]
                yield Bucket(_span(least, end and end - 1), theirs, list(map(float, scores)))

    @cached_property
    def _reference_lengths(self) -> Int64s:
        return self._references.side.lengths[self._references.groups[:-1]]

    def _by_length(self) -> Iterator[Bucket]:
        """In classes of about equal size, which suits sentences and paragraphs alike."""
        lengths = self._reference_lengths
        shares = np.arange(_LENGTH_CLASSES) / _LENGTH_CLASSES
        starts = np.unique(np.quantile(lengths, shares, method="higher")).tolist()
        for least, end in pairwise([*starts, int(lengths.max()) + 1]):
            chosen = _within(lengths, least, end)
            scores = [_score_of(output.result, chosen) for output in self._outputs]
            yield Bucket(_span(least, end - 1), int(chosen.sum()), scores)

    def _by_group(self) -> Iterator[Bucket]:
        for title, group in largest_groups(self.table).items():
            scores = [group.results[output.name][0].score for output in self._outputs]
            yield Bucket(title, group.segments, scores)


def largest_groups(table: Table) -> Mapping[str, Table]:
    """In their own order."""
    groups = table.named_groups
    largest = set(sorted(groups, key=lambda title: -groups[title].segments)[:MOST_GROUPS])
    return {title: group for title, group in groups.items() if title in largest}


def _most_changed(gains: Int64s, totals: Int64s, references: ReferenceNGrams) -> Iterator[int]:
    """The words with the largest gains, and then the phrases, which words would crowd out."""
    changed = np.flatnonzero(gains > 0)
    # Of equal gains, the rarer n-gram says more. Of equal counts, the longer has the later number.
    changed = changed[np.lexsort((-changed, totals[changed], -gains[changed]))]
    is_word = references.is_word[changed]
    yield from changed[is_word][: FULL_DETAIL.ngrams].tolist()
    yield from islice(_distinct(changed[~is_word], gains, references), FULL_DETAIL.ngrams)


def _distinct(phrases: Int64s, gains: Int64s, references: ReferenceNGrams) -> Iterator[int]:
    """Phrases that overlap and gain alike are nearly always one change, so only the first stays."""
    listed: set[tuple[tuple[str, str], int]] = set()
    for ngram in phrases[:_PHRASES_TRIED].tolist():
        pairs = {(pair, int(gains[ngram])) for pair in pairwise(references.spelled(ngram))}
        if listed.isdisjoint(pairs):
            yield ngram
        listed |= pairs


def _effects_of_presence(result: Result[Any]) -> Floats:
    """The corpus score, less what it would be without each segment."""
    if result.segments == 1:
        return np.zeros(1)
    without: Floats = result.metric.formula(result.sums - result.statistics, False)
    return result.score - without


def _score_of(result: Result[Any], segments: Array) -> float:
    return float(result.metric.formula(result.statistics[segments].sum(axis=0)[None], False)[0])


def _within(values: Int64s, least: int, end: int | None) -> Array:
    return (values >= least) & (end is None or values < end)


def _span(least: int, most: int | None) -> str:
    if most is None:
        return f"{least:,}+"
    return f"{least:,}" if least == most else f"{least:,}\N{EN DASH}{most:,}"
