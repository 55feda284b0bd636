"""A sheet as a LaTeX `tabular`, set smaller where it would not fit across an A4 page."""

from typing import NamedTuple

from fastbleu.errors import printable
from fastbleu.reports.escaping import latex_text
from fastbleu.reports.grid import Number, Sheet, escaped, ruled, stacked, title_lines

# In points: the text of an A4 page with margins of 2.5 cm.
_PAGE_WIDTH = 455

# Each size's command, and the mean width of its characters in points, in a 10-point document.
_SIZES = {r"\normalsize": 5.0, r"\small": 4.7, r"\footnotesize": 4.3, r"\scriptsize": 4.0}


class Rules(NamedTuple):
    top: str
    middle: str
    bottom: str
    under_span: str


PLAIN = Rules(r"\hline", r"\hline", r"\hline", r"\cline")
BOOKTABS = Rules(r"\toprule", r"\midrule", r"\bottomrule", r"\cmidrule(lr)")


def latex_lines(rules: Rules, sheet: Sheet) -> list[str]:
    columns = [[_number(row[at]) for row in sheet.rows] for at in range(len(sheet.header))]
    headings = [
        stacked(printable(heading), (cell.text for cell in cells))
        for heading, cells in zip(sheet.header, columns, strict=True)
    ]
    widths = [
        max(map(len, [*lines, *(cell.text for cell in cells)]), default=0)
        for lines, cells in zip(headings, columns, strict=True)
    ]
    marked = [any(cell.mark for cell in cells) for cells in columns]
    size = _tight_size(widths, marked)

    def mark(text: str) -> str:
        """It takes no room, so that the digits stay in line. The gap after the column holds it."""
        if not text:
            return ""
        return rf"\rlap{{$^{{{text[0]}}}_{{{text[1]}}}$}}" if size else rf"\rlap{{$^{{{text}}}$}}"

    gap = r"@{\hspace{1em}}" if size else r"@{\qquad}"
    sides = [side[0] for side in sheet.alignments]
    layout = "".join(side + gap * is_marked for side, is_marked in zip(sides, marked, strict=True))
    _, *body = escaped(sheet, latex_text, r"\textbf{{{}}}", mark)
    header, *rows = map(_row, [list(map(_stack, headings, sides)), *body])
    lines = [
        rf"\begin{{tabular}}{{{layout}}}",
        *(rules.top, *_span_lines(sheet, widths, rules), header, rules.middle),
        *(*ruled(sheet, rows, rules.middle), rules.bottom),
        r"\end{tabular}",
    ]
    if size:
        lines = [rf"{{{size}\setlength{{\tabcolsep}}{{2pt}}%", *lines[:-1], lines[-1] + "}"]
    return lines + [f"% {printable(note)}" for note in sheet.notes]


def _tight_size(widths: list[int], marked: list[bool]) -> str | None:
    """The largest size that fits with narrow gaps, or None if the usual gaps fit."""
    characters, marks, plain = sum(widths), sum(marked), marked.count(False)
    if 5 * characters + 20 * marks + 12 * plain <= _PAGE_WIDTH:
        return None
    fitting = (
        size
        for size, width in _SIZES.items()
        if width * (characters + 2 * marks) + 4 * (plain + 1) <= _PAGE_WIDTH
    )
    return next(fitting, r"\scriptsize")


def _span_lines(sheet: Sheet, widths: list[int], rules: Rules) -> list[str]:
    cells, underlines = [], []
    for title, columns in sheet.spanned:
        if not title:
            cells += [""] * len(columns)
            continue
        room = sum(widths[at] + 1 for at in columns)
        text = _stack(title_lines(title, room), "c")
        cells.append(rf"\multicolumn{{{len(columns)}}}{{c}}{{{text}}}")
        underlines.append(f"{rules.under_span}{{{columns.start + 1}-{columns.stop}}}")
    return [_row(cells), "".join(underlines)] if cells else []


def _number(cell: str | Number) -> Number:
    return Number(cell) if isinstance(cell, str) else cell


def _stack(lines: list[str], side: str) -> str:
    text = r"\\".join(map(latex_text, lines))
    return rf"\shortstack[{side}]{{{text}}}" if len(lines) > 1 else text


def _row(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"
