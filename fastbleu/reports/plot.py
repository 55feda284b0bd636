"""Scores with their intervals: a curve where names differ by one number, otherwise a ranking."""

import math
import re
import statistics
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from fastbleu.errors import import_extra, printable, warn

MAX_PANELS = 12

# More names than this cannot be read at a glance, so only the best and the baseline get theirs.
_MOST_NAMED = 40
_LONGEST_NAME = 40
_PANELS_ACROSS = 3

_NUMBER = re.compile(r"(\d+(?:\.\d+)?(?:[eE]-\d+)?)")
_BLUE, _ORANGE, _GREY = "#0b6aa8", "#d55e00", "#666666"


class Point(NamedTuple):
    name: str
    score: float
    ends: tuple[float, float] | None


class Axis(NamedTuple):
    """The one number by which names differ."""

    title: str
    values: dict[str, float]


def numeric_axis(names: Sequence[str]) -> Axis | None:
    """For "step2" and "step10", the title "step" and the values 2 and 10."""
    parts = [_NUMBER.split(name) for name in names]
    if len(set(map(len, parts))) != 1:
        return None
    varying = [at for at, column in enumerate(zip(*parts, strict=True)) if len(set(column)) > 1]
    if len(varying) != 1 or (at := varying[0]) % 2 == 0:
        return None
    values = {name: float(own[at]) for name, own in zip(names, parts, strict=True)}
    if len(set(values.values())) < len(names) or max(values.values()) > 1e300:
        return None
    before, after = "".join(parts[0][:at]), "".join(parts[0][at + 1 :])
    return Axis(f"{before}N{after}" if after else before.rstrip("-_=. /"), values)


def require_matplotlib() -> Any:
    return import_extra("matplotlib.figure", "plot", "a plot")


def draw_scores(panels: Mapping[str, Sequence[Point]], baseline: str | None) -> Any:
    """A figure with a panel for each metric. Every panel has the same names, in ranked order."""
    if len(panels) > MAX_PANELS:
        warn(f"the plot shows the first {MAX_PANELS} of {len(panels):,} metrics")
        panels = dict(islice(panels.items(), MAX_PANELS))
    names = [point.name for point in next(iter(panels.values()))]
    axis = numeric_axis(names) or numeric_axis([name for name in names if name != baseline])
    named = axis is None and len(names) <= _MOST_NAMED
    across = min(len(panels), _PANELS_ACROSS)
    down = math.ceil(len(panels) / across)
    height = 1.1 + 0.26 * len(names) if named else 3.3
    # Made without pyplot, which would keep the figure alive and might open a window.
    figure = require_matplotlib().Figure(
        figsize=(2.4 + 4 * across, height * down), dpi=120, layout="constrained"
    )
    for index, (label, points) in enumerate(panels.items()):
        panel = figure.add_subplot(down, across, index + 1)
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(axis="x" if named else "y", color="#e8e8e8")
        panel.set_axisbelow(True)
        if named:
            _draw_rows(panel, points, show_names=index % across == 0)
        else:
            _draw_curve(panel, points, axis)
        _add_key(panel, label, points, baseline, upright=named)
    return figure


def _draw_rows(panel: Any, points: Sequence[Point], *, show_names: bool) -> None:
    rows, best = range(len(points)), _best(points)
    for row, point in enumerate(points):
        colour = _ORANGE if point.score == best.score else _BLUE
        if point.ends:
            panel.hlines(row, *point.ends, colour, alpha=0.35, linewidth=4)
        panel.plot(point.score, row, "o", color=colour)
    names = [_shown(point.name) if show_names else "" for point in points]
    panel.set_yticks(rows, names, parse_math=False, usetex=False)
    panel.set_ylim(len(points) - 0.5, -0.5)


def _draw_curve(panel: Any, points: Sequence[Point], axis: Axis | None) -> None:
    """Scores along the axis of the names, or else along the ranks."""
    ranked = axis is None
    axis = axis or Axis("rank", {point.name: rank for rank, point in enumerate(points, 1)})
    places = axis.values
    points = sorted((point for point in points if point.name in places), key=lambda p: places[p[0]])
    xs = [places[point.name] for point in points]
    if ends := [point.ends for point in points if point.ends]:
        panel.fill_between(xs, *zip(*ends, strict=True), color=_BLUE, alpha=0.18, linewidth=0)
    panel.plot(
        xs,
        [point.score for point in points],
        color=_BLUE,
        linewidth=0 if ranked else 1.3,
        marker="o" if ranked or len(points) <= _MOST_NAMED else "",
        markersize=2 if ranked else 4,
    )
    best = _best(points)
    panel.plot(places[best.name], best.score, "o", color=_ORANGE)
    if xs[0] > 0 and xs[-1] >= 30 * xs[0] and statistics.median(xs) < xs[-1] / 5:
        panel.set_xscale("log")
    elif all(float(x).is_integer() for x in xs):
        panel.locator_params(axis="x", integer=True, nbins=6)
    panel.set_xlabel(_shown(axis.title), parse_math=False, usetex=False)


def _add_key(
    panel: Any, label: str, points: Sequence[Point], baseline: str | None, *, upright: bool
) -> None:
    title = _shown(label) + (", with 95% intervals" if points[0].ends else "")
    (panel.set_xlabel if upright else panel.set_ylabel)(title, parse_math=False, usetex=False)
    best = _best(points)
    panel.plot([], [], "o", color=_ORANGE, label=f"best: {_shown(best.name)} ({best.score:.2f})")
    for point in points:
        if point.name == baseline:
            (panel.axvline if upright else panel.axhline)(
                point.score,
                color=_GREY,
                linestyle="--",
                linewidth=1,
                label=f"baseline: {_shown(point.name)} ({point.score:.2f})",
            )
    key = panel.legend(loc="lower left", bbox_to_anchor=(0, 1), frameon=False, fontsize="small")
    for text in key.get_texts():
        text.set(parse_math=False, usetex=False)


def _best(points: Sequence[Point]) -> Point:
    return max(points, key=lambda point: point.score)


def _shown(name: str) -> str:
    text, half = printable(name), _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[: half - 1]}…{text[-half:]}"
