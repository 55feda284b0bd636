"""The cells of a table for people to read, and the steps that all its layouts share."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from fastbleu.errors import printable
from fastbleu.reports.terminal import terminal_width

# A star is for significance alone, as in papers. The sign after it tells better from worse.
BETTER, WORSE = "*+", "*-"

_LEAST_HEADING_WIDTH = 10


class Number(NamedTuple):
    """A cell that may be the best of its column, and may be marked `BETTER` or `WORSE`."""

    text: str
    best: bool = False
    mark: str = ""


Cell = str | Number

# The lines of a title over several columns.
Title = tuple[str, ...]


class Sheet(NamedTuple):
    """A table for people to read. Its text is not escaped yet."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    text_columns: Sequence[int]  # the rest hold numbers
    notes: Sequence[str]
    rules: frozenset[int] = frozenset()  # the rows with a line above them
    spans: Sequence[Title] = ()  # one for each column; neighbours with equal titles share it

    @property
    def alignments(self) -> list[str]:
        return ["left" if at in self.text_columns else "right" for at in range(len(self.header))]

    @property
    def spanned(self) -> list[tuple[Title, range]]:
        """Each title with its columns."""
        runs = groupby(range(len(self.spans)), self.spans.__getitem__)
        columns = ((title, list(run)) for title, run in runs)
        return [(title, range(own[0], own[-1] + 1)) for title, own in columns]


def escaped(
    sheet: Sheet, escape: Callable[[str], str], best: str, mark: Callable[[str], str]
) -> list[list[str]]:
    """The header, then the rows. `best` is the template for a highlighted number."""

    def written(cell: Cell) -> str:
        if isinstance(cell, str):
            return escape(cell)
        return (best if cell.best else "{}").format(escape(cell.text)) + mark(cell.mark)

    return [list(map(written, row)) for row in [sheet.header, *sheet.rows]]


def ruled(sheet: Sheet, lines: Iterable[str], rule: str) -> list[str]:
    written = []
    for at, line in enumerate(lines):
        written += [rule, line] if at in sheet.rules else [line]
    return written


def stacked(heading: str, cells: Iterable[str]) -> list[str]:
    """The lines of a heading. Long ones are broken, which keeps the columns narrow."""
    return _wrapped(heading, max([_LEAST_HEADING_WIDTH, *map(terminal_width, cells)]))


def title_lines(title: Title, width: int) -> list[str]:
    return [line for part in title for line in _wrapped(printable(part), width)]


def _wrapped(text: str, width: int) -> list[str]:
    """Whole words, on lines that are at most this wide on a terminal if the words allow it."""
    lines: list[str] = []
    for word in text.split():
        if lines and terminal_width(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines
