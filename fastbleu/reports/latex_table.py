"""A sheet as a LaTeX `tabular`, set smaller where it would not fit across an A4 page."""

from typing import NamedTuple

from fastbleu.errors import printable
from fastbleu.reports.escaping import latex_text
from fastbleu.reports.grid import Number, Sheet, escaped, ruled, stacked, title_lines

# In points: the text of an A4 page with margins of 2.5 cm.
_PAGE_WIDTH = 455

# Each size's command, and the width of its digits in points, in a 10-point document.
_SIZES = {r"\normalsize": 5.0, r"\small": 4.63, r"\footnotesize": 4.25, r"\scriptsize": 3.99}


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
    marked = [any(cell.mark for cell in cells) for cells in columns]
    widths = [max(map(_width, cells), default=0) for cells in columns]
    heading_widths = [max(map(_width, map(Number, lines)), default=0) for lines in headings]
    size = None
    if _usual_width(list(map(max, widths, heading_widths)), marked) > _PAGE_WIDTH:
        # In a tight table, a heading also takes the room that is kept for marks.
        heading_widths = [own - 1.5 * has for own, has in zip(heading_widths, marked, strict=True)]
        widths = list(map(max, widths, heading_widths))
        fitting = (size for size in _SIZES if _tight_width(size, widths, marked) <= _PAGE_WIDTH)
        size = next(fitting, r"\scriptsize")

    def mark(text: str) -> str:
        """It takes no room, so that the digits stay in line. The gap after the column holds it."""
        if not text:
            return ""
        return rf"\rlap{{$^{{{text[0]}}}_{{{text[1]}}}$}}" if size else rf"\rlap{{$^{{{text}}}$}}"

    gap = r"@{\hspace{1em}}" if size else r"@{\qquad}"
    sides = [side[0] for side in sheet.alignments]
    layout = "".join(side + gap * is_marked for side, is_marked in zip(sides, marked, strict=True))
    _, *body = escaped(sheet, latex_text, r"\textbf{{{}}}", mark)
    titles = [
        rf"\multicolumn{{1}}{{c}}{{{text}}}" if size and is_marked else text
        for text, is_marked in zip(map(_stack, headings, sides), marked, strict=True)
    ]
    header, *rows = map(_row, [titles, *body])
    lines = [
        rf"\begin{{tabular}}{{{layout}}}",
        *(rules.top, *_span_lines(sheet, widths, rules), header, rules.middle),
        *(*ruled(sheet, rows, rules.middle), rules.bottom),
        r"\end{tabular}",
    ]
    if size:
        spacing = r"\setlength{\tabcolsep}{2pt}\renewcommand{\arraystretch}{1.2}"
        lines = [f"{{{size}{spacing}%", *lines[:-1], lines[-1] + "}"]
    if size and _tight_width(size, widths, marked) > _PAGE_WIDTH:
        lines.append("% This may be wider than an A4 page: try fewer decimals, or fewer metrics.")
    return lines + [f"% {printable(note)}" for note in sheet.notes]


def _width(cell: Number) -> float:
    """Roughly, in the widths of a digit of Computer Modern."""
    widths = (0.6 if c in " .,-[]/il" else 1.45 if c.isupper() else 1 for c in cell.text)
    return sum(widths) * (1.15 if cell.best else 1)


def _usual_width(widths: list[float], marked: list[bool]) -> float:
    return 5 * sum(widths) + 20 * sum(marked) + 12 * marked.count(False)


def _tight_width(size: str, widths: list[float], marked: list[bool]) -> float:
    return _SIZES[size] * (sum(widths) + 2 * sum(marked)) + 4 * marked.count(False)


def _span_lines(sheet: Sheet, widths: list[float], rules: Rules) -> list[str]:
    cells, underlines = [], []
    for title, columns in sheet.spanned:
        if not title:
            cells += [""] * len(columns)
            continue
        room = round(sum(widths[at] + 1 for at in columns))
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
