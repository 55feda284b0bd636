"""The report: one page that says which system wins, and why."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from html import escape
from typing import Any

import numpy as np

from fastbleu.analysis.alignment import alignments_of
from fastbleu.analysis.evidence import Evidence, Output, largest_groups
from fastbleu.analysis.sweep import DEFAULT_METRIC
from fastbleu.analysis.word_matches import ReferenceNGrams, Side
from fastbleu.arrays import Int64s
from fastbleu.errors import InputError, counted, printable
from fastbleu.inputs.containers import column_of
from fastbleu.inputs.corpus import Corpus
from fastbleu.metrics.chrf import ChrF
from fastbleu.metrics.text import TextMetric, statistics
from fastbleu.metrics.wer import ErrorRate
from fastbleu.ranking.lengths import LengthRatio, lengths_of, with_empty_outputs
from fastbleu.ranking.naming import check_name
from fastbleu.ranking.plan import checked_plan, in_rows
from fastbleu.ranking.resampling import DEFAULT_SEED
from fastbleu.ranking.scoring import Measure, System, loaders_of, measures_of, scored_table
from fastbleu.ranking.table import Lengths, Table
from fastbleu.reports.output_files import output_file
from fastbleu.reports.page.content import (
    MOST_ERRORS,
    Error,
    Errors,
    Page,
    Section,
    detailed_systems,
    listed_systems,
)
from fastbleu.reports.page.rendering import page_html, require_libraries
from fastbleu.reports.page.verdict import verdict
from fastbleu.reports.sheet import Record
from fastbleu.text.alternatives import no_choice
from fastbleu.text.texts import Strings, Texts

# Of one system's outputs, or of the references: about 200,000 sentences. Their n-grams take up to
# 140 times the room of the text.
MAX_REPORTED_SIZE = 1 << 24


class SweepReport:
    """What `fastbleu.report` returns. `table` must have kept its rows."""

    def __init__(
        self,
        table: Table,
        systems: Mapping[str, System],
        sources: Texts | None = None,
        workers: int | None = None,
    ) -> None:
        self._corpora = {name: systems[name].corpus for name in table.all_results}
        for name, corpus in self._corpora.items():
            _check_text(name, corpus)
        first = next(iter(systems.values()))
        self._lines = np.arange(len(first.corpus)) if first.lines is None else first.lines.rows
        if sources is not None and len(sources) != first.listed:
            raise InputError(
                f"{counted(len(sources), 'source text')} for {counted(first.listed, 'segment')}",
                hint="give one for each segment, in the order of the references",
            )
        self._sources = None if sources is None else sources[self._lines]
        self._workers = workers
        self._table, self._lead_p = _tested(table, workers)

    def ngrams(self, first: object, second: object) -> list[Record]:
        """Each n-gram of up to four words that either system matches, with its matches in both.

        The records are sorted from the largest gain of `second` to its largest loss.
        """
        for name in first, second:
            check_name("the system", str(name), list(self._corpora))
        references = self._references
        old, new = (references.totals(self._output(str(x)).matches) for x in (first, second))
        matched = np.flatnonzero(old + new)
        return [
            {
                "ngram": " ".join(references.spelled(at)),
                "first": int(old[at]),
                "second": int(new[at]),
            }
            for at in matched[np.argsort((old - new)[matched], kind="stable")].tolist()
        ]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page, as one file of HTML that needs nothing else."""
        with output_file(path) as file:
            file.write(self.html)

    def __repr__(self) -> str:
        return printable(" ".join(verdict(self._table, self._lead_p)))

    def _repr_html_(self) -> str:
        """A frame keeps the notebook's styles and typesetting away from the page."""
        page = self.html.replace("<head>", '<head><base href="about:srcdoc">', 1)
        style = "width:100%;height:50rem;border:0"
        return f'<iframe title="Report" style="{style}" srcdoc="{escape(page)}"></iframe>'

    @cached_property
    def html(self) -> str:
        """The page."""
        require_libraries()
        names = listed_systems(self._table)
        table = replace(self._table, lengths={name: self._lengths(name) for name in names})
        copies = {} if self._sources is None else {name: self._copies(name) for name in names}
        return page_html(
            Page(
                table=table,
                lead_p=self._lead_p,
                groups=largest_groups(table),
                copies={name: len(segments) for name, segments in copies.items()},
                words_by=self._metric.name,
                sections=self._sections(copies),
            )
        )

    def _sections(self, copies: Mapping[str, Int64s]) -> Iterator[Section]:
        table = self._table
        baseline = None if table.baseline is None else self._output(table.baseline)
        for name in detailed_systems(table):
            evidence = Evidence(table, self._output(name), baseline, self._sources, self._lines)
            section = evidence.section(copies.get(name, self._lines[:0]))
            yield section._replace(errors=self._errors(name))

    def _errors(self, name: str) -> Errors | None:
        """The commonest under the first error rate, beside the baseline's counts."""
        if not (own := self._error_counts(name)):
            return None
        sides = [*filter(None, [self._baseline_errors]), own]
        return Errors(
            self._error_rates[0].name,
            {
                kind: [
                    Error(
                        [error] if isinstance(error, str) else error,
                        [x[kind][error] for x in sides],
                    )
                    for error, _ in counts.most_common(MOST_ERRORS)
                ]
                for kind, counts in own.items()
            },
        )

    @cached_property
    def _error_rates(self) -> list[ErrorRate]:
        return [metric for metric in self._table.metrics if isinstance(metric, ErrorRate)]

    @cached_property
    def _baseline_errors(self) -> dict[str, Counter[Any]]:
        return {} if self._table.baseline is None else self._error_counts(self._table.baseline)

    def _error_counts(self, name: str) -> dict[str, Counter[Any]]:
        if not self._error_rates:
            return {}
        found = alignments_of(self._corpora[name], self._error_rates[0], self._workers)
        return {
            "Substituted": found.substitutions,
            "Deleted": found.deletions,
            "Inserted": found.insertions,
        }

    @cached_property
    def _metric(self) -> TextMetric[Any]:
        """The one that cuts the words. Scores from other programs cut none."""
        return next((one for one in self._table.metrics if isinstance(one, TextMetric)), ChrF())

    @cached_property
    def _references(self) -> ReferenceNGrams:
        corpus, unit = self._corpora[self._table.best], self._metric.units[0].for_references
        return ReferenceNGrams(Side(_texts(corpus.references), unit), corpus.groups)

    def _output(self, name: str) -> Output:
        side = Side(_texts(self._corpora[name].hypotheses), self._metric.units[0])
        return Output(name, side, self._table.results[name][0], self._references)

    def _lengths(self, name: str) -> Lengths:
        corpus = self._corpora[name]
        (rows,) = statistics(corpus, [LengthRatio(unit=self._metric.units[0])])
        return lengths_of(with_empty_outputs(rows, corpus))

    def _copies(self, name: str) -> Int64s:
        """The segments whose output is their source, where no reference is, as for a name."""
        assert self._sources is not None
        corpus = self._corpora[name]
        sources = list(map(_essence, self._sources.strings()))
        outputs = map(_essence, _texts(corpus.hypotheses).strings())
        copies = [
            at
            for at, (source, output) in enumerate(zip(sources, outputs, strict=True))
            if source
            and source == output
            and source not in map(_essence, _texts(corpus[at : at + 1].references).strings())
        ]
        return np.array(copies, np.int64)


def report(
    systems: Mapping[Any, Any],
    references: Any,
    metrics: Iterable[Measure] | Measure = DEFAULT_METRIC,
    baseline: object = None,
    groups: Any = None,
    sources: Any = None,
    *,
    workers: int | None = None,
) -> SweepReport:
    """Rank the systems as `fastbleu.sweep` does, and show how each differs from the baseline.

    baseline: the name of a system; by default the first, or the runner-up if the first wins.
    groups: a label for each segment.
    sources: each segment's source text, to show beside the examples.
    """
    plan = checked_plan(
        baseline=baseline,
        confidence=False,
        test="randomization",
        trials=None,
        resamples=None,
        seed=DEFAULT_SEED,
        correction=None,
    )
    texts = None if sources is None else _source_texts(sources)
    admitted: dict[str, System] = {}
    measures = measures_of(metrics)
    loaders = loaders_of(measures, systems, references, groups)
    table = scored_table(loaders, measures, plan, admitted=admitted, workers=workers)
    return SweepReport(table, admitted, texts, workers)


def _tested(table: Table, workers: int | None) -> tuple[Table, float | None]:
    """With intervals and tests against a baseline, and the winner's p against the runner-up."""
    results = table.all_results
    groups = {
        label: replace(group, results=group.all_results, hidden={})
        for label, group in table.groups.items()
    }
    table = replace(table, results=results, hidden={}, groups=groups)
    baseline = table.baseline or _usual_baseline(table) if len(results) > 1 else None
    can_test = table.segments > 1
    test = table.plan.test or "randomization" if can_test and baseline is not None else None
    plan = replace(table.plan, baseline=baseline, confidence=can_test, test=test)
    table = replace(table, plan=plan)
    intervals, p_values, lead_p = {}, {}, None
    if can_test:
        found = plan.intervals([one for own in results.values() for one in own], workers)
        intervals = dict(zip(results, in_rows(found, len(results)), strict=True))
    if test and baseline is not None:
        others = [name for name in results if name != baseline]
        best, runner_up, *_ = table.ranks
        pairs = [
            (results[baseline][column], results[name][column])
            for column in range(len(table.labels))
            for name in others
        ]
        lead_p, *values = plan.p_values(
            [(results[runner_up][0], results[best][0]), *pairs], workers
        )
        by_system = zip(*map(plan.corrected, in_rows(values, len(table.labels))), strict=True)
        p_values = {
            (baseline, name): list(own) for name, own in zip(others, by_system, strict=True)
        }
        # If the table has that pair too, the sentence must agree with it, after any correction.
        lead_p = (p_values.get((best, runner_up)) or p_values.get((runner_up, best)) or [lead_p])[0]
    return replace(table, intervals=intervals, p_values=p_values), lead_p


def _usual_baseline(table: Table) -> str:
    """Never the winner, since the baseline gets no section of its own."""
    first, (best, runner_up, *_) = next(iter(table.results)), table.ranks
    return runner_up if first == best else first


def _check_text(name: str, corpus: Corpus) -> None:
    if corpus.origin is not None:
        raise InputError("a report quotes text, so it needs strings, not tokens or ids")
    if corpus.has_alternatives:
        raise no_choice("a report")
    for whose, rows in ("the references", corpus.references), (name, corpus.hypotheses):
        if (size := int(rows.sizes.sum())) > MAX_REPORTED_SIZE:
            raise InputError(
                f"the text of {whose} has a size of {size:,}, past the limit of "
                f"{MAX_REPORTED_SIZE:,} for a report",
                hint="report on a sample of the segments",
            )


def _source_texts(sources: Any) -> Texts:
    column = column_of(sources, "sources")
    texts = Strings.locate(column) if isinstance(column, tuple) else column
    if not isinstance(texts, Strings | Texts):
        raise InputError("sources must hold a string for each segment")
    return texts.utf8()


def _texts(rows: object) -> Texts:
    assert isinstance(rows, Strings | Texts)
    return rows.utf8()


def _essence(text: str) -> str:
    return "".join(text.casefold().split())
