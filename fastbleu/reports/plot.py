"""Scores with their intervals: a curve where names differ by one number, otherwise a ranking."""

import math
import os
import re
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from fastbleu.errors import import_extra, warn
from fastbleu.ranking.sets import SetTables
from fastbleu.ranking.table import Table
from fastbleu.reports.table_notes import WHOLE
from fastbleu.reports.terminal import elided

MAX_PANELS = 12
MAX_GROUPS_DRAWN = 8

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


class Series(NamedTuple):
    """One metric's score for each system."""

    label: str
    points: Sequence[Point]
    higher_is_better: bool
    is_complete: bool  # no system of the table is hidden

    def best(self, points: Sequence[Point] | None = None) -> Point:
        choose = max if self.higher_is_better else min
        return choose(points or self.points, key=lambda point: point.score)


class Part(NamedTuple):
    """All the segments, a group of them, or a test set."""

    title: str
    segments: int
    series: Sequence[Series]
    baseline: str | None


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
    """A figure needs no backend, but matplotlib will not load if MPLBACKEND names one it lacks.

    A notebook sets that variable for every program that it starts.
    """
    backend = None if "matplotlib" in sys.modules else os.environ.pop("MPLBACKEND", None)
    try:
        module = import_extra("matplotlib.figure", "plot", "a plot")
    finally:
        if backend is not None:
            os.environ["MPLBACKEND"] = backend
    if backend:
        with suppress(ValueError):
            sys.modules["matplotlib"].rcParams["backend"] = backend
    return module


def draw_scores(table: Table) -> Any:
    """A figure with a panel for each metric, or with groups a row of panels for each."""
    names = list(table.ranks)
    groups = _largest(table.named_groups, "groups")
    return _draw(
        [_part(*titled, names) for titled in [(WHOLE, table), *groups]], names, one_scale=True
    )


def draw_sets(sets: SetTables) -> Any:
    """A figure with a row of panels for each metric, and in it a panel for each test set."""
    names = list(sets.standings)
    return _draw(
        [_part(*titled, names) for titled in _largest(sets.tables, "sets")], names, one_scale=False
    )


def _draw(parts: Sequence[Part], names: list[str], *, one_scale: bool) -> Any:
    """Groups share a metric's scale. Test sets do not, since their scores cannot be compared."""
    if len(parts[0].series) > MAX_PANELS:
        warn(f"the plot shows the first {MAX_PANELS} of {len(parts[0].series):,} metrics")
    grouped, metrics = len(parts) > 1, min(len(parts[0].series), MAX_PANELS)
    baseline = parts[0].baseline
    axis = numeric_axis(names) or numeric_axis([name for name in names if name != baseline])
    named = axis is None and len(names) <= _MOST_NAMED
    across = len(parts) if grouped else min(metrics, _PANELS_ACROSS)
    down = metrics if grouped else math.ceil(metrics / across)
    width = 1.6 + 2.9 * across if grouped else 2.4 + 4 * across
    height = (1.1 + 0.26 * len(names) if named else 3.3) + 0.4 * grouped
    # Made without pyplot, which would keep the figure alive and might open a window.
    figure = require_matplotlib().Figure(
        figsize=(width, height * down), dpi=120, layout="constrained"
    )
    panels = [(part, part.series[metric]) for metric in range(metrics) for part in parts]
    for index, (part, series) in enumerate(panels):
        panel = figure.add_subplot(down, across, index + 1)
        if grouped and one_scale and index % across:
            (panel.sharex if named else panel.sharey)(figure.axes[index - index % across])
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(axis="x" if named else "y", color="#e8e8e8")
        panel.set_axisbelow(True)
        if named:
            _draw_rows(panel, series, names, show_names=index % across == 0)
        else:
            _draw_curve(panel, series, axis)
        title = f"{_shown(part.title)} (n={part.segments:,})" if grouped else None
        _add_key(panel, series, title, part.baseline, upright=named)
    return figure


def _part(title: str, table: Table, names: Sequence[str]) -> Part:
    def point(name: str, column: int) -> Point:
        ends = table.intervals[name][column][1:] if table.intervals else None
        return Point(name, table.results[name][column].score, ends)

    own = [name for name in names if name in table.results]
    series = [
        Series(label, [point(name, at) for name in own], metric.higher_is_better, not table.hidden)
        for at, (label, metric) in enumerate(zip(table.labels, table.metrics, strict=True))
    ]
    return Part(title, table.segments, series, table.baseline)


def _largest(tables: Mapping[str, Table], noun: str) -> list[tuple[str, Table]]:
    titled = [(title, table) for title, table in tables.items() if table.results]
    if len(titled) <= MAX_GROUPS_DRAWN:
        return titled
    warn(f"the plot shows the largest {MAX_GROUPS_DRAWN} of {len(titled):,} {noun}")
    return sorted(titled, key=lambda item: -item[1].segments)[:MAX_GROUPS_DRAWN]


def _draw_rows(panel: Any, series: Series, names: list[str], *, show_names: bool) -> None:
    best = series.best()
    for point in series.points:
        row = names.index(point.name)
        colour = _ORANGE if point.score == best.score else _BLUE
        if point.ends:
            panel.hlines(row, *point.ends, colour, alpha=0.35, linewidth=4)
        panel.plot(point.score, row, "o", color=colour)
    labels = [_shown(name) if show_names else "" for name in names]
    panel.set_yticks(range(len(names)), labels, parse_math=False, usetex=False)
    panel.set_ylim(len(names) - 0.5, -0.5)


def _draw_curve(panel: Any, series: Series, axis: Axis | None) -> None:
    """Scores along the axis of the names, or else along the ranks."""
    points, ranked = series.points, axis is None
    axis = axis or Axis("rank", {point.name: rank for rank, point in enumerate(points, 1)})
    places = axis.values
    points = sorted((point for point in points if point.name in places), key=lambda p: places[p[0]])
    if not points:
        return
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
    best = series.best(points)
    panel.plot(places[best.name], best.score, "o", color=_ORANGE)
    if xs[0] > 0 and xs[-1] >= 30 * xs[0] and xs[len(xs) // 2] < xs[-1] / 5:
        panel.set_xscale("log")
    elif all(float(x).is_integer() for x in xs):
        panel.locator_params(axis="x", integer=True, nbins=6)
    panel.set_xlabel(_shown(axis.title), parse_math=False, usetex=False)


def _add_key(
    panel: Any, series: Series, title: str | None, baseline: str | None, *, upright: bool
) -> None:
    points, best = series.points, series.best()
    label = _shown(series.label) + ("" if series.higher_is_better else " (lower is better)")
    if points[0].ends:
        label += ("\n" if title else ", ") + "with 95% intervals"
    (panel.set_xlabel if upright else panel.set_ylabel)(label, parse_math=False, usetex=False)
    role = "best" if series.is_complete else "best shown"
    caption = f"{role}: {_shown(best.name)} ({_rounded(best.score)})"
    panel.plot([], [], "o", color=_ORANGE, label=caption)
    for point in points:
        if point.name == baseline:
            (panel.axvline if upright else panel.axhline)(
                point.score,
                color=_GREY,
                linestyle="--",
                linewidth=1,
                label=f"baseline: {_shown(point.name)} ({_rounded(point.score)})",
            )
    key = panel.legend(
        loc="lower left",
        bbox_to_anchor=(0, 1),
        frameon=False,
        fontsize="small",
        title=title,
        title_fontproperties={"weight": "bold"},
        alignment="left",
    )
    for text in [key.get_title(), *key.get_texts()]:
        text.set(parse_math=False, usetex=False)


def _rounded(score: float) -> str:
    return f"{score:.2f}" if abs(score) >= 1 or not score else f"{score:.3g}"


def _shown(name: str) -> str:
    return elided(name, _LONGEST_NAME)
