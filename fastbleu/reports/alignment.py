"""The edits behind one segment's error rate, laid out for a terminal."""

from collections.abc import Iterator
from dataclasses import dataclass

from fastbleu.errors import counted, printable
from fastbleu.metrics.wer import ErrorRateResult
from fastbleu.reports.colour import Paint
from fastbleu.reports.explanation import LINE_WIDTH, labelled
from fastbleu.reports.terminal import terminal_width

# A symbol of the reference over one of the hypothesis. None stands opposite a gap.
Step = tuple[str | None, str | None]

_COLOURS = {"": "green", "S": "yellow", "D": "red", "I": "red"}


@dataclass(frozen=True)
class Alignment:
    """The steps from the reference with the fewest edits, which is number `chosen` from 0."""

    steps: list[Step]
    of_words: bool
    chosen: int
    references: int
    result: ErrorRateResult


def alignment_text(alignment: Alignment, paint: Paint) -> str:
    title = paint("Alignment", "bold")
    if alignment.references > 1:
        title += (
            f" with reference {alignment.chosen + 1} of {alignment.references}, "
            "the first with the fewest edits"
        )
    blocks = "\n\n".join("\n".join(lines) for lines in _blocks(alignment, paint))
    empty = labelled("", "(both sides are empty)")
    return f"{title}\n{blocks or empty}\n\n" + "\n".join(_score(alignment, paint))


def _blocks(alignment: Alignment, paint: Paint) -> Iterator[list[str]]:
    """Three lines at a time, wrapped between steps."""
    between = " " if alignment.of_words else ""
    columns: list[list[str]] = []
    used = margin = len(labelled("", ""))

    def lines() -> list[str]:
        rows = zip(("reference", "hypothesis", ""), zip(*columns, strict=True), strict=True)
        return list(
            filter(None, (labelled(name, between.join(row)).rstrip() for name, row in rows))
        )

    for step in alignment.steps:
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
    theirs, ours = step
    letter = "I" if theirs is None else "D" if ours is None else "" if ours == theirs else "S"
    shown = [printable(symbol or "") for symbol in step]
    width = max(1, *map(terminal_width, shown))
    cells = []
    for text in [*(symbol or "*" * width for symbol in shown), letter]:
        padding = " " * (width - terminal_width(text))
        painted = text and paint(text, _COLOURS[letter])
        # A lone accent sits on the padding, and not on its neighbour.
        cells.append(painted + padding if terminal_width(text) else padding + painted)
    return width, cells


def _score(alignment: Alignment, paint: Paint) -> Iterator[str]:
    result = alignment.result
    hits, substitutions, deletions, insertions = result.sums.tolist()
    edits, length = substitutions + deletions + insertions, hits + substitutions + deletions
    noun = "word" if alignment.of_words else "character"
    reason = f"{counted(edits, 'edit')} for the reference's {counted(length, noun)}"
    if edits and not length:
        reason = f"100 for each inserted {noun}, as the reference is empty"
    yield paint("Score", "bold")
    yield labelled("hits", f"{hits:,}")
    yield labelled("S substitutions", f"{substitutions:,}")
    yield labelled("D deletions", f"{deletions:,}")
    yield labelled("I insertions", f"{insertions:,}")
    yield labelled(result.metric.name, f"{paint(f'{result.score:.2f}', 'cyan')}  {reason}")
    yield labelled("signature", f"{result.metric.name}|{result.signature}")
