"""A sheet as a LaTeX `tabular`, which LaTeX shrinks if it is wider than the text."""

from typing import NamedTuple

from fastbleu.errors import printable
from fastbleu.reports.escaping import latex_text
from fastbleu.reports.grid import Number, Sheet, escaped, ruled, stacked, title_lines
from fastbleu.reports.terminal import terminal_width

# A table with more columns gets narrow gaps, so that its type need not shrink as much.
_MOST_ROOMY_COLUMNS = 8
_NARROW_GAPS = r"\setlength{\tabcolsep}{2pt}\renewcommand{\arraystretch}{1.2}"

# Only LaTeX knows the fonts and the margins. pdfLaTeX can scale a box without graphicx.
_SHRINK_TO_FIT = r"""% These lines shrink the table if it is wider than the text.
\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}%
\else\ifnum0\ifdefined\pdfsetmatrix\the\pdfoutput\fi>0
  \edef\by{\csname strip@pt\endcsname\dimexpr1pt*\linewidth/\wd0\relax\space}%
  \ht0=\by\ht0 \dp0=\by\dp0 \wd0=0pt
  \sbox0{\pdfsave\pdfsetmatrix{\by0 0 \by}\box0\pdfrestore\kern\linewidth}%
\fi\fi\fi\usebox0}%"""


class Rules(NamedTuple):
    top: str
    middle: str
    bottom: str
    under_span: str


PLAIN = Rules(r"\hline", r"\hline", r"\hline", r"\cline")
BOOKTABS = Rules(r"\toprule", r"\midrule", r"\bottomrule", r"\cmidrule(lr)")


def latex_lines(rules: Rules, sheet: Sheet) -> list[str]:
    columns = [[_number(row[at]) for row in sheet.rows] for at in range(len(sheet.header))]
    texts = [[cell.text for cell in cells] for cells in columns]
    headings = list(map(stacked, map(printable, sheet.header), texts))
    widths = [
        max(map(terminal_width, lines + cells), default=0)
        for lines, cells in zip(headings, texts, strict=True)
    ]
    marked = [any(cell.mark for cell in cells) for cells in columns]
    is_tight = len(columns) > _MOST_ROOMY_COLUMNS

    def mark(text: str) -> str:
        """A mark hangs in the gap after its column, so that the digits stay in line."""
        scripts = f"^{{{text[:1]}}}_{{{text[1:]}}}" if is_tight else f"^{{{text}}}"
        return text and rf"\rlap{{${scripts}$}}"

    gap = r"@{\hspace{1em}}" if is_tight else r"@{\qquad}"
    sides = [side[0] for side in sheet.alignments]
    layout = "".join(side + gap * is_marked for side, is_marked in zip(sides, marked, strict=True))
    _, *body = escaped(sheet, latex_text, r"\textbf{{{}}}", mark)
    titles = [
        rf"\multicolumn{{1}}{{c}}{{{text}}}" if is_tight and is_marked else text
        for text, is_marked in zip(map(_stack, headings, sides), marked, strict=True)
    ]
    header, *rows = map(_row, [titles, *body])
    return [
        rf"{{\noindent{_NARROW_GAPS * is_tight}\sbox0{{%",
        rf"\begin{{tabular}}{{{layout}}}",
        *(rules.top, *_span_lines(sheet, widths, rules), header, rules.middle),
        *(*ruled(sheet, rows, rules.middle), rules.bottom),
        r"\end{tabular}}%",
        _SHRINK_TO_FIT,
        *(f"% {printable(note)}" for note in sheet.notes),
    ]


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
