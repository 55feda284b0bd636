"""One table of results in every format: text, CSV, JSON, Markdown, LaTeX and HTML."""

import csv
import io
import json
import re
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import zip_longest
from typing import Any, NamedTuple

from fastbleu.errors import check_choice, check_integer, printable
from fastbleu.limits import MAX_DECIMALS
from fastbleu.reports.escaping import csv_text, html_text, latex_text, markdown_text
from fastbleu.reports.terminal import terminal_width
from fastbleu.stored import Format

Record = dict[str, Any]

JSON_FORMAT = Format()


# A star is for significance alone, as in papers. The sign after it tells better from worse.
BETTER, WORSE = "*+", "*-"

_BEST = "•"
_LEAST_HEADING_WIDTH = 10


class Number(NamedTuple):
    """A cell that may be the best of its column, and may be marked `BETTER` or `WORSE`."""

    text: str
    best: bool = False
    mark: str = ""


Cell = str | Number


class Sheet(NamedTuple):
    """A table for people to read. Its text is not escaped yet."""

    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    text_columns: Sequence[int]  # the rest hold numbers
    notes: Sequence[str]
    rules: frozenset[int] = frozenset()  # the rows with a line above them


class Report(ABC):
    """A result that prints, shows in a notebook and can be saved."""

    @abstractmethod
    def records(self) -> list[Record]:
        """A flat dict for each row, with unrounded numbers, as `pandas.DataFrame` takes them."""

    @property
    @abstractmethod
    def signatures(self) -> dict[str, str]:
        """For each metric, every setting that changes its numbers."""

    @abstractmethod
    def _sheet(self, digits: int) -> Sheet: ...

    @abstractmethod
    def _context(self) -> Record:
        """What JSON holds beside the signatures and the records."""

    def format(self, kind: str = "text", *, digits: int = 2) -> str:
        """The table, ending in a newline. CSV and JSON are never rounded to `digits`."""
        check_choice("the format", kind, FORMATS)
        check_integer("digits", digits, 0, MAX_DECIMALS)
        if kind == "csv":
            signatures = {f"{label} signature": text for label, text in self.signatures.items()}
            return csv_table([record | signatures for record in self.records()])
        if kind == "json":
            head = {"format": JSON_FORMAT.version, "signatures": self.signatures} | self._context()
            return json.dumps(head | {"rows": self.records()}, indent=1) + "\n"
        sheet = self._sheet(digits)
        notes = [*sheet.notes, *(f"{label}: {text}" for label, text in self.signatures.items())]
        return "\n".join(_LAYOUTS[kind](sheet._replace(notes=notes))) + "\n"

    def __repr__(self) -> str:
        return self.format().rstrip("\n")

    def _repr_html_(self) -> str:
        return self.format("html")


def csv_table(records: list[Record]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [csv_text(printable(cell)) if isinstance(cell, str) else cell for cell in row]
        for row in [*records[:1], *(record.values() for record in records)]
    )
    return text.getvalue()


def _escaped(
    sheet: Sheet, escape: Callable[[str], str], best: str, mark: Callable[[str], str]
) -> list[list[str]]:
    """The header, then the rows. `best` is the template for a highlighted number."""

    def written(cell: Cell) -> str:
        if isinstance(cell, str):
            return escape(cell)
        return (best if cell.best else "{}").format(escape(cell.text)) + mark(cell.mark)

    return [list(map(written, row)) for row in [sheet.header, *sheet.rows]]


def _ruled(sheet: Sheet, lines: Iterable[str], rule: str) -> list[str]:
    ruled = []
    for at, line in enumerate(lines):
        ruled += [rule, line] if at in sheet.rules else [line]
    return ruled


def _alignments(sheet: Sheet) -> list[str]:
    return ["left" if at in sheet.text_columns else "right" for at in range(len(sheet.header))]


def _in_columns(
    sheet: Sheet, rows: Sequence[Sequence[str]], layout: str, **options: Any
) -> list[str]:
    """The lines of a table whose cells are padded to their width on a terminal."""
    from tabulate import tabulate

    return tabulate(
        rows,
        tablefmt=layout,
        colalign=_alignments(sheet),
        disable_numparse=True,
        preserve_whitespace=True,
        **options,
    ).split("\n")


def _stacked(heading: str, cells: Iterable[str]) -> list[str]:
    """The lines of a heading. Long ones are broken, which keeps the columns narrow."""
    width = max([_LEAST_HEADING_WIDTH, *map(terminal_width, cells)])
    return textwrap.wrap(heading, width, break_long_words=False, break_on_hyphens=False)


def _text(sheet: Sheet) -> list[str]:
    header, *rows = _escaped(sheet, printable, _BEST + " {}", str)
    headings = []
    for at, heading in enumerate(header):
        marks = [cell.mark if isinstance(cell := row[at], Number) else "" for row in sheet.rows]
        room = max(map(len, marks), default=0)
        for row, mark in zip(rows, marks, strict=True):
            row[at] += " " * (room - len(mark))  # which keeps the digits in line
        lines = _stacked(heading, (row[at] for row in rows))
        headings.append([line + " " * room for line in reversed(lines)])
    top = list(zip_longest(*headings, fillvalue=""))[::-1]
    rule, *lines, _ = _in_columns(sheet, [*top, *rows], "simple")
    has_best = any(isinstance(cell, Number) and cell.best for row in sheet.rows for cell in row)
    return [
        *(*lines[: len(top)], rule, *_ruled(sheet, lines[len(top) :], rule), ""),
        *([f"{_BEST} best"] if has_best else []),
        *map(printable, sheet.notes),
    ]


def _markdown(sheet: Sheet) -> list[str]:
    header, *cells = _escaped(sheet, markdown_text, "**{}**", markdown_text)
    heading, sides, *rows = _in_columns(sheet, cells, "pipe", headers=header)
    gap = re.sub("[-:]", " ", sides)  # Markdown has no rule between rows
    notes = [f"- {markdown_text(note)}" for note in sheet.notes]
    return [heading, sides, *_ruled(sheet, rows, gap), "", *notes]


def _latex(top: str, middle: str, bottom: str, sheet: Sheet) -> list[str]:
    def escape(text: str) -> str:
        return latex_text(text).replace("±", r"$\pm$")

    def mark(text: str) -> str:
        return text and rf"\rlap{{$^{{{text}}}$}}"  # it takes no room, so the digits stay in line

    headings, columns = [], ""
    for at, (heading, side) in enumerate(zip(sheet.header, _alignments(sheet), strict=True)):
        cells = [Number(cell) if isinstance(cell := row[at], str) else cell for row in sheet.rows]
        lines = list(map(escape, _stacked(printable(heading), (cell.text for cell in cells))))
        stack = r"\\".join(lines)
        headings.append(rf"\shortstack[{side[0]}]{{{stack}}}" if len(lines) > 1 else stack)
        columns += side[0] + (r"@{\qquad}" if any(cell.mark for cell in cells) else "")
    _, *body = _escaped(sheet, escape, r"\textbf{{{}}}", mark)
    header, *rows = (" & ".join(row) + r" \\" for row in [headings, *body])
    return [
        rf"\begin{{tabular}}{{{columns}}}",
        *(top, header, middle, *_ruled(sheet, rows, middle), bottom),
        r"\end{tabular}",
        *(f"% {printable(note)}" for note in sheet.notes),
    ]


def _html(sheet: Sheet) -> list[str]:
    sides = _alignments(sheet)

    def line(tag: str, cells: list[str], ruled: bool = False) -> str:
        border = ";border-top:1px solid" if ruled else ""
        row = "".join(
            f'<{tag} style="text-align:{side}{border}">{cell}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )
        return f"<tr>{row}</tr>"

    header, *rows = _escaped(sheet, html_text, "<b>{}</b>", lambda m: m and f"<sup>{m}</sup>")
    return [
        '<div class="tex2jax_ignore mathjax_ignore"><table>',
        f"<thead>{line('th', header)}</thead><tbody>",
        *(line("td", row, at in sheet.rules) for at, row in enumerate(rows)),
        "</tbody></table>",
        f"<small>{'<br>'.join(map(html_text, sheet.notes))}</small></div>",
    ]


_LAYOUTS: dict[str, Callable[[Sheet], list[str]]] = {
    "text": _text,
    "markdown": _markdown,
    "latex": partial(_latex, r"\hline", r"\hline", r"\hline"),
    "booktabs": partial(_latex, r"\toprule", r"\midrule", r"\bottomrule"),
    "html": _html,
}

FORMATS = (*_LAYOUTS, "csv", "json")
