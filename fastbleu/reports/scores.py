"""One system's scores, as the lines and the JSON that the sacrebleu command prints."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from fastbleu.metrics.base import Result
from fastbleu.ranking.resampling import Interval
from fastbleu.ranking.table import Table
from fastbleu.reports.colour import Paint, plain
from fastbleu.reports.json_output import json_text

_SHORT_NAMES = {
    "nrefs": "#",
    "seed": "rs",
    "case": "c",
    "eff": "e",
    "smooth": "s",
    "space": "s",
    "version": "v",
}


@dataclass(frozen=True, kw_only=True)
class Style:
    decimals: int = 1
    score_only: bool = False
    short: bool = False
    paint: Paint = plain

    def number(self, value: float) -> str:
        return f"{value:.{self.decimals}f}"


@dataclass(frozen=True)
class Score:
    """A result, what resampling found about it, and the signature's fields for that resampling."""

    result: Result[Any]
    interval: Interval | None = None
    p_value: float | None = None
    resampling: Mapping[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return self.result.metric.name  # type: ignore[no-any-return]

    @property
    def spread(self) -> tuple[float, float] | None:
        """The mean of the bootstrap scores, and half the width of their central 95%."""
        return (self.interval.mean, self.interval.half_width) if self.interval else None

    @cached_property
    def fields(self) -> dict[str, str]:
        fields = self.result.fields
        for name in self.result.metric.fields_in_name:
            fields.pop(name, None)
        return {"nrefs": fields.pop("nrefs"), **self.resampling, **fields}

    def signature(self, *, short: bool = False) -> str:
        return signature_of(self.fields, short=short, short_names=self.result.metric.short_names)


def scores_of(table: Table) -> dict[str, list[Score]]:
    """Each system's score for each metric, in the order in which the systems were given."""

    def score(name: str, column: int, result: Result[Any]) -> Score:
        interval = table.intervals[name][column] if table.intervals else None
        return Score(result, interval, table.p_value(name, column), table.plan.fields)

    return {
        name: [score(name, column, result) for column, result in enumerate(results)]
        for name, results in table.results.items()
    }


def signature_of(
    fields: Mapping[str, str], *, short: bool = False, short_names: Mapping[str, str] = {}
) -> str:
    """`short_names` are a metric's own abbreviations."""
    names = {**_SHORT_NAMES, **short_names} if short else {}
    return "|".join(f"{names.get(name, name)}:{value}" for name, value in fields.items())


def scores_text(scores: Sequence[Score], style: Style) -> str:
    """A line for each metric, with their first equals signs one above another."""
    lines = [_line(score, style) for score in scores]
    column = max(line.find("=") for line in lines)
    return "\n".join(" " * (column - line.find("=")) * ("=" in line) + line for line in lines)


def scores_json(scores: Sequence[Score], style: Style) -> str:
    """An object for one metric, or a list of them for several."""
    items = [
        headline(score, style)
        if style.score_only
        else json_text(score_record(score, style), indent=1)
        for score in scores
    ]
    return items[0] if len(items) == 1 else "[\n{}\n]".format(",\n".join(items))


def _confidence(score: Score, style: Style) -> str | None:
    if not score.spread or not score.spread[0]:
        return None
    return "μ = {} ± {}".format(*map(style.number, score.spread))


def headline(score: Score, style: Style, paint: Paint = plain) -> str:
    number = style.number(score.result.score)
    confidence = _confidence(score, style)
    return f"{number} {paint(f'({confidence})', 'cyan')}" if confidence else number


def _line(score: Score, style: Style) -> str:
    number = headline(score, style, style.paint)
    if style.score_only:
        return number
    signature = score.signature(short=style.short)
    return f"{score.name}|{signature} = {number} {score.result.details}".rstrip()


def score_record(score: Score, style: Style) -> dict[str, object]:
    record: dict[str, object] = {
        "name": score.name,
        "score": round(score.result.score, style.decimals),
        "signature": score.signature(),
    }
    if score.interval and (confidence := _confidence(score, style)):
        record["confidence_mean"] = round(score.interval.mean, style.decimals)
        record["confidence_var"] = round(score.interval.half_width, style.decimals)
        record["confidence"] = confidence
    if details := score.result.details:
        record["verbose_score"] = details
    return record | score.fields
