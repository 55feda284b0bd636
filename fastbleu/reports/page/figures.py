"""The page's plots, as SVG elements about as wide as a phone. Their text stays text."""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from fastbleu.ranking.table import Table
from fastbleu.reports.page.content import Bucket
from fastbleu.reports.plot import numeric_axis, require_matplotlib
from fastbleu.reports.terminal import elided, terminal_width

_INK, _FAINT, _GRID = "#1c2430", "#5d6878", "#e6e9ee"
_SYSTEM, _BASELINE, _BETTER, _WORSE = "#1763b5", "#8a94a3", "#13734a", "#b3372b"

# In inches, of which a letter of a label takes about a fourteenth.
_WIDTH, _ROW, _LETTER, _AXIS = 4.4, 0.25, 0.07, 0.3
_LONGEST_LABEL = 26
_LEAST_FOR_CURVE = 4

_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9,
    "axes.edgecolor": _GRID,
    "axes.formatter.useoffset": False,
    "axes.labelcolor": _FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "grid.color": _GRID,
    "xtick.labelcolor": _FAINT,
    "ytick.labelcolor": _FAINT,
    "xtick.bottom": False,
    "xtick.minor.size": 0,
    "ytick.left": False,
}


@contextmanager
def page_style() -> Iterator[None]:
    """Draw within this, so that the caller's own style neither changes the page nor is changed."""
    require_matplotlib()
    import matplotlib.style

    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # The browser draws the text, in fonts that have every script.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def scores_figure(table: Table, names: Sequence[str], column: int, digits: int, key: str) -> str:
    """Each system's score and interval: along a curve if they are checkpoints, or else in rows."""
    scores = [table.results[name][column].score for name in names]
    ends = [table.intervals[name][column][1:] for name in names if table.intervals]
    if len(names) >= _LEAST_FOR_CURVE and (axis := numeric_axis(names)):
        panel = _panel(2.6, left=0.55, right=0.15, bottom=0.5)
        order = sorted(range(len(names)), key=lambda at: axis.values[names[at]])
        places = [axis.values[names[at]] for at in order]
        panel.plot(places, [scores[at] for at in order], ".-", color=_SYSTEM, linewidth=1.2)
        if ends:
            band = zip(*(ends[at] for at in order), strict=True)
            panel.fill_between(places, *band, color=_SYSTEM, alpha=0.18, linewidth=0)
        panel.grid(axis="y")
        panel.set_xlabel(elided(axis.title, _LONGEST_LABEL))
        across = panel.axhline
    else:
        panel = _rows(names, [(f"{score:.{digits}f}", _INK) for score in scores])
        colours = [_BASELINE if name == table.baseline else _SYSTEM for name in names]
        if ends:
            sides = zip(*ends, strict=True)
            panel.hlines(range(len(names)), *sides, colours, alpha=0.3, linewidth=5)
        panel.scatter(scores, range(len(names)), 26, colours, linewidths=0, zorder=3)
        across = panel.axvline
    if table.baseline is not None:
        score = table.results[table.baseline][column].score
        across(score, color=_BASELINE, linestyle=(0, (3, 3)), linewidth=0.9)
    return _svg(panel, key)


def buckets_figure(buckets: Sequence[Bucket], digits: int, higher_is_better: bool, key: str) -> str:
    """A row for each bucket, with the two scores and their difference, or with the one score."""

    def note(scores: Sequence[float]) -> tuple[str, str]:
        if len(scores) == 1:
            return f"{scores[0]:.{digits}f}", _INK
        change = round(scores[1] - scores[0], digits)
        colour = _BETTER if (change > 0) == higher_is_better else _WORSE
        return signed(change, digits), colour if change else _FAINT

    labels = [f"{elided(bucket.label, 16)}  ({bucket.size:,})" for bucket in buckets]
    panel = _rows(labels, [note(bucket.scores) for bucket in buckets])
    *baseline, system = zip(*(bucket.scores for bucket in buckets), strict=True)
    rows = range(len(buckets))
    for scores in baseline:
        panel.hlines(rows, scores, system, _BASELINE, linewidth=1.2)
        panel.plot(scores, rows, "o", color=_BASELINE, markerfacecolor="white", markersize=6.5)
    panel.plot(system, rows, "o", color=_SYSTEM, markersize=5.5, markeredgewidth=0)
    return _svg(panel, key)


def signed(change: float, digits: int) -> str:
    text = f"{abs(change):,.{digits}f}"
    return ("+" if change > 0 else "\N{MINUS SIGN}") + text if round(change, digits) else text


def _panel(height: float, *, left: float, right: float, bottom: float = _AXIS) -> Any:
    """With fixed margins, since fitting them to the text would take most of the report's time."""
    figure = require_matplotlib().Figure(figsize=(_WIDTH, height))
    inner = 1 - (left + right) / _WIDTH, 1 - (bottom + 0.05) / height
    panel = figure.add_axes((left / _WIDTH, bottom / height, *inner))
    panel.set_axisbelow(True)
    panel.locator_params(nbins=int(1.6 * (_WIDTH - left - right)) + 1, steps=[1, 2, 5, 10])
    return panel


def _rows(labels: Sequence[str], notes: Sequence[tuple[str, str]]) -> Any:
    """A panel with a label to the left of each row, and a coloured note to its right."""
    labels = [elided(label, _LONGEST_LABEL) for label in labels]
    left = 0.2 + _LETTER * max(map(terminal_width, labels))
    right = 0.25 + _LETTER * min(max(len(text) for text, _ in notes), 12)
    panel = _panel(_AXIS + 0.1 + _ROW * len(labels), left=left, right=right)
    panel.set_yticks([])
    panel.set_ylim(len(labels) - 0.4, -0.6)
    panel.margins(x=0.08)
    panel.grid(axis="x")
    edge = 1 + (right - 0.03) / (_WIDTH - left - right)
    beside = {"transform": panel.get_yaxis_transform(), "ha": "right", "va": "center_baseline"}
    for row, (label, (note, colour)) in enumerate(zip(labels, notes, strict=True)):
        panel.text(-0.03, row, label, color=_INK, **beside)
        panel.text(edge, row, note, color=colour, **beside)
    return panel


def _svg(panel: Any, key: str) -> str:
    """`key` keeps the ids in this figure apart from those in the page's others."""
    import matplotlib

    file = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": key}):
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        panel.figure.savefig(file, format="svg", metadata=metadata, transparent=True)
    svg = file.getvalue()
    svg = re.sub(r'<g id="[\w.]+"', "<g", svg[svg.index("<svg") :])
    # The page's own font takes the place of matplotlib's list, which every label would repeat.
    return re.sub(r"<text [^>]*>", _without_font, re.sub(r"\s*\n\s*", " ", svg))


def _without_font(tag: re.Match[str]) -> str:
    return re.sub(r'font(-family|-size)?: [^;"]*(; )?', "", tag[0])
