"""The README's chart: how many times faster than the standard peer, and than the fastest."""

import matplotlib
from matplotlib.figure import Figure

from benchmarks.table import headlines, times

STANDARD, FASTEST, INK = "#1f6fb2", "#c2571a", "#222222"
GAP = 0.6  # between two cases, in rows


def draw(run, path):
    cases = sorted(headlines(run), key=lambda case: -max(case[2].values()))
    figure = Figure(figsize=(10, 0.36 * len(cases) + 2), layout="constrained")
    axes = figure.subplots()
    top, middles, lines = 0, [], {}
    for _, _, shown in cases:
        for place, (peer, ratio) in enumerate(shown.items()):
            row, colour = top + place, FASTEST if place else STANDARD
            style = {"color": colour, "linewidth": 2, "marker": "o", "markevery": [1]}
            (lines[colour],) = axes.plot([1, ratio], [row, row], **style)
            label, end = f"{times(ratio)} {peer.replace('`', '')}", (max(ratio, 1), row)
            axes.annotate(label, end, (8, 0), textcoords="offset points", va="center", color=INK)
        middles.append(top + (len(shown) - 1) / 2)
        top += len(shown) + GAP
    ratios = [ratio for _, _, shown in cases for ratio in shown.values()]
    axes.set(xscale="log", xlim=(0.7 * min(1, *ratios), 30 * max(ratios)), ylim=(top - GAP, -1))
    axes.set_xticks([1, 10, 100, 1000], ["1x", "10x", "100x", "1,000x"])
    axes.set_yticks(middles, [title for title, _, _ in cases])
    names = {STANDARD: "the standard peer", FASTEST: "the fastest peer, if another"}
    axes.legend(lines.values(), map(names.get, lines), loc="lower right", frameon=False)
    axes.minorticks_off()
    axes.tick_params(length=0, colors=INK)
    axes.spines[:].set_visible(False)
    axes.axvline(1, color=INK, linewidth=0.8)
    caption = f"Speed against each peer, log scale. {run['machine']}"
    figure.supxlabel(caption, color=INK, fontsize="medium")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "fastbleu"}):
        figure.savefig(path, metadata={"Date": None})
