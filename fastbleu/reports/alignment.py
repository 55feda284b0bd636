"""The edits behind one segment's error rate, laid out for a terminal."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from fastbleu.errors import counted, printable
from fastbleu.metrics.wer import CER, ErrorRateResult
from fastbleu.reports.colour import Paint
from fastbleu.reports.explanation import LINE_WIDTH, labelled
from fastbleu.reports.terminal import terminal_width

HIT, SUBSTITUTION, DELETION, INSERTION = "hit", "substitution", "deletion", "insertion"

# A kind, a symbol of the reference, and one of the hypothesis. None stands opposite a gap.
Step = tuple[str, Any, Any]

_MARKS = {
    HIT: ("", "green"),
    SUBSTITUTION: ("S", "yellow"),
    DELETION: ("D", "red"),
    INSERTION: ("I", "red"),
}


class AlignedSegment(NamedTuple):
    """The steps from the reference with the fewest edits, which is number `chosen` from 0."""

    line: int
    id: object
    steps: list[Step]
    counts: list[int]  # hits, substitutions, deletions and insertions
    chosen: int
    references: int

    @property
    def edits(self) -> int:
        return sum(self.counts[1:])


class ErrorSummary(NamedTuple):
    result: ErrorRateResult
    errors: Counter[Step]
    segments: list[AlignedSegment]  # the worst, in order

    @property
    def noun(self) -> str:
        return "character" if isinstance(self.result.metric, CER) else "word"

    @property
    def separator(self) -> str:
        return " " if self.noun == "word" else ""


def alignment_text(summary: ErrorSummary, paint: Paint) -> str:
    """For the summary of a single segment."""
    (segment,) = summary.segments
    empty = "the reference is" if summary.result.metric.skip_empty else "both sides are"
    title = paint("Alignment", "bold") + which_reference(segment)
    steps = steps_text(segment.steps, summary.separator, paint)
    return "\n".join(
        [title, steps or labelled("", f"({empty} empty)"), "", *score_lines(summary, paint)]
    )


def which_reference(segment: AlignedSegment) -> str:
    if segment.references == 1:
        return ""
    number = f"{segment.chosen + 1} of {segment.references}"
    return f" with reference {number}, the first with the fewest edits"


def steps_text(steps: list[Step], between: str, paint: Paint) -> str:
    return "\n\n".join("\n".join(lines) for lines in _blocks(steps, between, paint))


def _blocks(steps: list[Step], between: str, paint: Paint) -> Iterator[list[str]]:
    """Three lines at a time, wrapped between steps."""
    columns: list[list[str]] = []
    used = margin = len(labelled("", ""))

    def lines() -> list[str]:
        rows = zip(("reference", "hypothesis", ""), zip(*columns, strict=True), strict=True)
        return list(
            filter(None, (labelled(name, between.join(row)).rstrip() for name, row in rows))
        )

    for step in steps:
        width, column = _column(step, paint)
        if columns and used + width > LINE_WIDTH:
            yield lines()
            columns, used = [], margin
        columns.append(column)
        used += width + len(between)
    if columns:
        yield lines()


def _column(step: Step, paint: Paint) -> tuple[int, list[str]]:
    """A width, and three cells of that width: the two symbols and the letter of their edit."""
    letter, colour = _MARKS[step[0]]
    shown = [printable(symbol or "") for symbol in step[1:]]
    width = max(1, *map(terminal_width, shown))
    cells = []
    for text in [*(symbol or "*" * width for symbol in shown), letter]:
        padding = " " * (width - terminal_width(text))
        painted = text and paint(text, colour)
        # A lone accent sits on the padding, and not on its neighbour.
        cells.append(painted + padding if terminal_width(text) else padding + painted)
    return width, cells


def score_lines(summary: ErrorSummary, paint: Paint) -> Iterator[str]:
    result, noun = summary.result, summary.noun
    hits, substitutions, deletions, insertions = result.sums.tolist()
    edits, length = substitutions + deletions + insertions, hits + substitutions + deletions
    whose = "reference's" if result.segments == 1 else f"{result.segments:,} segments'"
    reason = f"{counted(edits, 'edit')} for the {whose} {counted(length, noun)}"
    if edits and not length:
        reason = f"100 for each inserted {noun}, as the reference is empty"
    yield paint("Score", "bold")
    yield labelled("hits", f"{hits:,}")
    yield labelled("S substitutions", f"{substitutions:,}")
    yield labelled("D deletions", f"{deletions:,}")
    yield labelled("I insertions", f"{insertions:,}")
    yield labelled(result.metric.name, f"{paint(f'{result.score:.2f}', 'cyan')}  {reason}")
    yield labelled("signature", f"{result.metric.name}|{result.signature}")
