"""One table of results in every format: text, CSV, JSON, Markdown, LaTeX and HTML."""

import csv
import io
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from itertools import zip_longest
from typing import Any

from fastbleu.errors import check_choice, check_integer, printable
from fastbleu.limits import MAX_DECIMALS
from fastbleu.reports.escaping import csv_text, html_text, markdown_text
from fastbleu.reports.grid import Number, Sheet, escaped, ruled, stacked, title_lines
from fastbleu.reports.latex_table import BOOKTABS, PLAIN, latex_lines
from fastbleu.reports.terminal import BULLET, terminal_width
from fastbleu.stored import Format

Record = dict[str, Any]

JSON_FORMAT = Format()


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
            return csv_table(self._signed_records())
        if kind == "json":
            head = {"format": JSON_FORMAT.version, "signatures": self.signatures} | self._context()
            return json.dumps(head | {"rows": self.records()}, indent=1) + "\n"
        sheet = self._sheet(digits)
        notes = [*sheet.notes, *(f"{label}: {text}" for label, text in self.signatures.items())]
        return "\n".join(_LAYOUTS[kind](sheet._replace(notes=notes))) + "\n"

    def _signature_fields(self) -> Record:
        return {f"{label} signature": text for label, text in self.signatures.items()}

    def _signed_records(self) -> list[Record]:
        signatures = self._signature_fields()
        return [record | signatures for record in self.records()]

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


def _widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(terminal_width, cells)) for cells in zip(*rows, strict=True)]


def _padded(sheet: Sheet, row: Sequence[str], widths: Sequence[int]) -> list[str]:
    """Cells of these widths on a terminal. tabulate would do this, but is slow to import."""
    gaps = (" " * (width - terminal_width(cell)) for cell, width in zip(row, widths, strict=True))
    return [
        cell + gap if at in sheet.text_columns else gap + cell
        for at, (cell, gap) in enumerate(zip(row, gaps, strict=True))
    ]


def _text(sheet: Sheet) -> list[str]:
    header, *rows = escaped(sheet, printable, BULLET + " {}", str)
    headings = []
    for at, heading in enumerate(header):
        marks = [cell.mark if isinstance(cell := row[at], Number) else "" for row in sheet.rows]
        room = max(map(len, marks), default=0)
        for row, mark in zip(rows, marks, strict=True):
            row[at] += " " * (room - len(mark))  # which keeps the digits in line
        lines = stacked(heading, (row[at] for row in rows))
        headings.append([line + " " * room for line in reversed(lines)])
    top = list(map(list, zip_longest(*headings, fillvalue="")))[::-1]
    widths = _widths([*top, *rows])
    for title, columns in sheet.spanned:  # widen the columns that a word of their title outgrows
        longest = max(map(terminal_width, title_lines(title, 0)), default=0)
        widths[columns.start] += max(0, longest - _joint_width([widths[at] for at in columns]))
    lines = ["  ".join(_padded(sheet, row, widths)).rstrip() for row in [*top, *rows]]
    rule = "  ".join("-" * width for width in widths)
    has_best = any(isinstance(cell, Number) and cell.best for row in sheet.rows for cell in row)
    return [
        *_span_lines(sheet, widths),
        *(*lines[: len(top)], rule, *ruled(sheet, lines[len(top) :], rule), ""),
        *([f"{BULLET} best"] if has_best else []),
        *map(printable, sheet.notes),
    ]


def _joint_width(widths: Sequence[int]) -> int:
    return sum(widths) + 2 * (len(widths) - 1)


def _span_lines(sheet: Sheet, widths: list[int]) -> list[str]:
    """Each title centred over its columns, and underlined."""
    blocks = []
    for title, columns in sheet.spanned:
        width = _joint_width([widths[at] for at in columns])
        lines = ["", *title_lines(title, width), "-" * width if title else ""]
        blocks.append([line.center(width + len(line) - terminal_width(line)) for line in lines])
    height = max(map(len, blocks), default=0)
    padded = ([blank] * (height - 1 - len(lines)) + lines for blank, *lines in blocks)
    return ["  ".join(parts).rstrip() for parts in zip(*padded, strict=True)]


def _markdown(sheet: Sheet) -> list[str]:
    if sheet.spans:  # Markdown has one row of headings, and no cell that spans columns
        pairs = zip(sheet.spans, sheet.header, strict=True)
        sheet = sheet._replace(header=[" ".join([*title, heading]) for title, heading in pairs])
    header, *cells = escaped(sheet, markdown_text, "**{}**", markdown_text)
    widths = _widths([[f"{heading}  " for heading in header], *cells])
    heading, *rows = (f"| {' | '.join(_padded(sheet, row, widths))} |" for row in [header, *cells])
    colons = ("|:-{}" if at in sheet.text_columns else "|{}-:" for at in range(len(widths)))
    sides = "".join(map(str.format, colons, ("-" * width for width in widths))) + "|"
    gap = re.sub("[-:]", " ", sides)  # Markdown has no rule between rows
    notes = [f"- {markdown_text(note)}" for note in sheet.notes]
    return [heading, sides, *ruled(sheet, rows, gap), "", *notes]


def _html(sheet: Sheet) -> list[str]:
    sides = sheet.alignments

    def line(tag: str, cells: list[str], is_ruled: bool = False) -> str:
        border = ";border-top:1px solid" if is_ruled else ""
        row = "".join(
            f'<{tag} style="text-align:{side}{border}">{cell}</{tag}>'
            for side, cell in zip(sides, cells, strict=True)
        )
        return f"<tr>{row}</tr>"

    header, *rows = escaped(sheet, html_text, "<b>{}</b>", lambda m: m and f"<sup>{m}</sup>")
    spans = "".join(
        f'<th colspan="{len(columns)}" style="text-align:center">{html_text(" ".join(title))}</th>'
        for title, columns in sheet.spanned
    )
    return [
        '<div class="tex2jax_ignore mathjax_ignore"><table>',
        f"<thead>{spans and f'<tr>{spans}</tr>'}{line('th', header)}</thead><tbody>",
        *(line("td", row, at in sheet.rules) for at, row in enumerate(rows)),
        "</tbody></table>",
        f"<small>{'<br>'.join(map(html_text, sheet.notes))}</small></div>",
    ]


_LAYOUTS: dict[str, Callable[[Sheet], list[str]]] = {
    "text": _text,
    "markdown": _markdown,
    "latex": partial(latex_lines, PLAIN),
    "booktabs": partial(latex_lines, BOOKTABS),
    "html": _html,
}

FORMATS = (*_LAYOUTS, "csv", "json")
