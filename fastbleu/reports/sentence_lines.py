"""Sentence scores as lines of text, as the sacrebleu command prints them.

A chunk's lines come from one template and one formatting call.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastbleu.arrays import Array, Floats, Int64s
from fastbleu.checks.writing import Writing
from fastbleu.engine.file_chunks import CountedChunk
from fastbleu.errors import printable
from fastbleu.metrics.base import Fields, Result, Source, Template
from fastbleu.metrics.needs import Answer, Need
from fastbleu.metrics.text import TextMetric
from fastbleu.reports.columns import as_text, filled
from fastbleu.reports.scores import Score, Style, signature_of


@dataclass(frozen=True, kw_only=True)
class ReferenceCount(TextMetric[Result[Any]]):
    """Brings each segment's number of references through the engine, for that line's signature.

    It asks for the counts of the metric that it runs `beside`, and so adds no work.
    """

    beside: TextMetric[Any]

    name = "references"
    columns = 1
    checks = ()

    def choices(self, writing: Writing) -> dict[str, Any]:
        chosen = self.beside.chosen(writing)
        return {} if chosen is self.beside else {"beside": chosen}

    @property
    def needs(self) -> tuple[Need, ...]:
        return self.beside.needs

    def rows(self, answers: Sequence[Answer]) -> Int64s:
        return np.diff(answers[0].groups)[:, None]

    def formula(self, rows: Array, sentences: bool) -> Floats:
        return rows[:, 0].astype(np.float64)

    def fields(self, source: Source) -> Fields:
        return {}


def results_of(chunk: CountedChunk, metrics: Sequence[TextMetric[Any]]) -> list[Result[Any]]:
    return [
        metric.result(tally.sums, tally.segments, tally.source, tally.blocks[0], workers=1)
        for metric, tally in zip(metrics, chunk.tallies, strict=False)
    ]


def sentence_lines(
    chunk: CountedChunk, metrics: Sequence[TextMetric[Any]], style: Style, *, numbered: bool
) -> str:
    """Between tabs: the line number, each metric's score, and the kept cells.

    The chunk has a tally for each of `metrics`, and then one for `ReferenceCount`.
    """
    references = chunk.tallies[-1].blocks[0][:, 0]
    parts: list[Template] = [("%d", [chunk.lines])] if numbered else []
    parts += [_score(result, references, style) for result in results_of(chunk, metrics)]
    columns = [column.tolist() for _, places in parts for column in places]
    columns += [[printable(as_text(cell)) for cell in cells] for cells in chunk.kept.values()]
    fields = [template for template, _ in parts] + ["%s"] * len(chunk.kept)
    return filled("\t".join(fields) + "\n", columns)


def _score(result: Result[Any], references: Array, style: Style) -> Template:
    number = f"%.{style.decimals}f"
    if style.score_only:
        return number, [result.sentence_scores]
    fields = {name: value.replace("%", "%%") for name, value in Score(result).fields.items()}
    signature = signature_of(
        fields | {"nrefs": "%d"}, short=style.short, short_names=result.metric.short_names
    )
    details, columns = result.metric.details(result.statistics, True)
    template = f"{result.metric.name}|{signature} = {number} {details}".rstrip()
    return template, [references, result.sentence_scores, *columns]
