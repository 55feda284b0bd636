"""A stream of texts scored by an n-gram model of any kind."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from fastbleu.checks.collector import Collector
from fastbleu.checks.findings import Finding
from fastbleu.checks.model_files import no_unknown_word
from fastbleu.checks.model_texts import OwnMarker, blank_lines, findings_against, own_marker
from fastbleu.language_models.backoff_tables import BackoffTables, Totals
from fastbleu.language_models.model_result import ModelPerplexity, NGramResult
from fastbleu.language_models.ngrams import Frame
from fastbleu.language_models.perplexity import check_anything_scored
from fastbleu.language_models.text_stream import Reader, count_of, readers_of
from fastbleu.parallel import ordered_map, progress_bar
from fastbleu.readers.io.blocks import note_absent
from fastbleu.text.tokens import IDS, Origin
from fastbleu.tokenizers.units import Words


class ScoredChunk(NamedTuple):
    """The totals of some texts, after `first` earlier ones, and their table's kept columns."""

    metric: ModelPerplexity
    totals: Totals
    first: int
    size: int
    findings: list[Finding]
    kept: dict[str, list[Any]]
    name: str
    absent: int
    empty: int

    def summed(self, *following: "ScoredChunk") -> "ScoredChunk":
        """With one row of totals for all the texts of these chunks."""
        chunks = [self, *following]
        sums = np.sum([[column.sum() for column in chunk.totals] for chunk in chunks], axis=0)
        size, absent = sum(chunk.size for chunk in chunks), sum(chunk.absent for chunk in chunks)
        empty = sum(chunk.empty for chunk in chunks)
        return self._replace(totals=Totals(*sums[:, None]), size=size, absent=absent, empty=empty)


class Scorer(NamedTuple):
    """All that scoring needs of a model. `origin` is None where tokens of any origin will do."""

    tables: BackoffTables
    frame: Frame
    unit: Words
    origin: Origin | None
    metric: ModelPerplexity

    def perplexity(self, texts: Any, workers: int | None, progress: bool) -> NGramResult:
        scored = self.chunks(readers_of(texts, self.unit, self.metric.as_is), workers)
        collector = Collector(as_is=self.metric.as_is)
        with closing(scored), progress_bar(progress, count_of(texts), "texts") as advance:
            totals = [chunk.totals for chunk in reported(scored, advance, collector)]
        result = NGramResult.of(self.metric, totals)
        check_anything_scored(result.sums, result.segments)
        return result

    def chunks(
        self, readers: Iterable[Reader], workers: int | None
    ) -> Generator[ScoredChunk, None, None]:
        """In order."""
        yield from ordered_map(self._score, readers, workers)

    def _score(self, read: Reader) -> ScoredChunk:
        sentences = read()
        if self.origin is not None:
            sentences.check_origin(self.origin)
        rows = sentences.rows if self.origin == IDS else sentences.spelled()
        _, _, name, first, sample, findings, kept, absent = sentences
        totals, marked = self.tables.totals(rows, self.frame)
        if marked is not None and not any(isinstance(one, OwnMarker) for one in findings):
            findings.append(own_marker(name, first + marked))
        if totals.unknown_words.any():
            findings += findings_against(self.tables.lexicon, sample) if sample else []
            findings += [no_unknown_word()] if self.metric.skips_unknown else []
        size, empty = len(rows.lengths), int(np.count_nonzero(rows.lengths == 0)) - absent
        return ScoredChunk(self.metric, totals, first, size, findings, kept, name, absent, empty)


def reported(
    chunks: Iterable[ScoredChunk], advance: Callable[[int], object], collector: Collector
) -> Iterator[ScoredChunk]:
    """The same chunks, with their progress shown and their findings told."""
    name, absent, empty = "", 0, 0
    for chunk in chunks:
        collector.report(chunk.findings)
        advance(chunk.size)
        name, absent, empty = chunk.name, absent + chunk.absent, empty + chunk.empty
        yield chunk
    note_absent(name, absent)
    collector.report([blank_lines(name, empty)])
