"""The commonest errors and the worst segments of a corpus: as text, JSON or CSV."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from fastbleu.errors import counted, printable
from fastbleu.reports.alignment import (
    DELETION,
    HIT,
    INSERTION,
    SUBSTITUTION,
    AlignedSegment,
    ErrorSummary,
    Step,
    score_lines,
    steps_text,
    which_reference,
)
from fastbleu.reports.colour import Paint
from fastbleu.reports.explanation import labelled
from fastbleu.reports.json_output import json_text
from fastbleu.reports.sheet import Record, csv_table
from fastbleu.reports.terminal import terminal_width
from fastbleu.stored import Format

JSON_FORMAT = Format()

_ERRORS = SUBSTITUTION, DELETION, INSERTION
_COUNTS = [f"{kind}s" for kind in (HIT, *_ERRORS)]
_CSV_COLUMNS = "metric", "kind", "reference", "hypothesis", "count", "line", "id", "edits"

# A whole recording would push everything else off the screen.
_MOST_STEPS = 200


def summary_text(summary: ErrorSummary, top: int, paint: Paint) -> str:
    segments = [segment for segment in summary.segments if segment.edits]
    parts = [
        *("\n".join(_commonest_lines(summary, kind, top, paint)) for kind in _ERRORS),
        *(_segment_text(segment, summary, paint) for segment in segments),
        "\n".join(score_lines(summary, paint)),
    ]
    if segments:
        title = paint("Segments with the most edits", "bold")
        parts[len(_ERRORS)] = f"{title}\n{parts[len(_ERRORS)]}"
    return "\n\n".join(filter(None, parts))


def summaries_json(summaries: Sequence[ErrorSummary], top: int | None) -> str:
    """An object, or a list of them for several metrics."""
    objects = [
        {
            "format": JSON_FORMAT.version,
            "name": summary.result.metric.name,
            "score": summary.result.score,
            "signature": summary.result.signature,
            "segments": summary.result.segments,
            **dict(zip(_COUNTS, summary.result.sums.tolist(), strict=True)),
            "errors": list(_error_records(summary, top)),
            "worst": [
                {"line": segment.line, "id": segment.id, "edits": segment.edits}
                | dict(zip(_COUNTS, segment.counts, strict=True))
                | {"steps": segment.steps}
                for segment in summary.segments
            ],
        }
        for summary in summaries
    ]
    return json_text(objects if len(objects) > 1 else objects[0], indent=1)


def summaries_csv(summaries: Sequence[ErrorSummary], top: int | None) -> str:
    """A row for each error, and then one of the kind "segment" for each of the worst."""
    return csv_table(
        [
            dict.fromkeys(_CSV_COLUMNS)
            | record
            | {"metric": summary.result.metric.name, "signature": summary.result.signature}
            for summary in summaries
            for record in chain(_error_records(summary, top), _segment_records(summary))
        ]
    ).removesuffix("\n")


def _commonest(summary: ErrorSummary, kind: str, top: int | None) -> list[tuple[Step, int]]:
    """Equal counts are in the order of their text, so that chunks make no difference."""
    found = [(step, count) for step, count in summary.errors.items() if step[0] == kind]
    return sorted(found, key=lambda item: (-item[1], item[0]))[:top]


def _error_records(summary: ErrorSummary, top: int | None) -> Iterator[Record]:
    for kind in _ERRORS:
        for (_, theirs, ours), count in _commonest(summary, kind, top):
            yield {"kind": kind, "reference": theirs, "hypothesis": ours, "count": count}


def _segment_records(summary: ErrorSummary) -> Iterator[Record]:
    for segment in summary.segments:
        theirs, ours = (
            summary.separator.join(step[side] for step in segment.steps if step[side] is not None)
            for side in (1, 2)
        )
        place = {"line": segment.line, "id": segment.id, "edits": segment.edits}
        yield {"kind": "segment", "reference": theirs, "hypothesis": ours, **place}


def _commonest_lines(summary: ErrorSummary, kind: str, top: int, paint: Paint) -> Iterator[str]:
    rows = [
        (f"{count:,}", [_shown(symbol) for symbol in step[1:] if symbol is not None])
        for step, count in _commonest(summary, kind, top)
    ]
    if not rows:
        return
    order = ", reference -> hypothesis" if kind == SUBSTITUTION else ""
    yield paint(f"Commonest {kind}s", "bold") + order
    width = max(terminal_width(symbols[0]) for _, symbols in rows)
    for count, (first, *second) in rows:
        padded = first + " " * (width - terminal_width(first))
        yield f"  {count:>{len(rows[0][0])}}  {' -> '.join([padded, *second]) if second else first}"


def _shown(symbol: Any) -> str:
    return "(space)" if symbol == " " else printable(symbol)


def _segment_text(segment: AlignedSegment, summary: ErrorSummary, paint: Paint) -> str:
    name = f"line {segment.line}"
    if segment.id is not None:
        name = f"{printable(str(segment.id))}, {name}"
    size = f"{counted(segment.edits, 'edit')} for {counted(sum(segment.counts[:3]), summary.noun)}"
    lines = [
        f"  {paint(name, 'cyan')}: {size}{which_reference(segment)}",
        steps_text(segment.steps[:_MOST_STEPS], summary.separator, paint),
    ]
    if len(segment.steps) > _MOST_STEPS:
        lines.append(labelled("", f"(--line {segment.line} shows the rest)"))
    return "\n".join(lines)
