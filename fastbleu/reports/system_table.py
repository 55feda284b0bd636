"""Several systems' scores, as the table and the JSON that the sacrebleu command prints."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence

from fastbleu.errors import printable
from fastbleu.ranking.plan import SIGNIFICANCE_LEVEL
from fastbleu.ranking.table import Table
from fastbleu.reports.colour import Paint
from fastbleu.reports.scores import Score, Style, scores_of

# The `\\` that ends the row above would read a name's opening bracket or star as its own option.
_LATEX_ROW_OPTION = re.compile(r"^( *)(?=[\[*])", re.MULTILINE)

# As many lines as sacrebleu's notes have, so that the signatures stay on the same lines.
_NOTES = """\
 - Each system is tested against {baseline}.
   {cells}

 - The test supposes that a system and the baseline are equally good, and asks how often
   chance alone would then open a gap between their scores that is at least as wide as
   the one seen here. That share is the p-value. A resample that ties with the gap seen
   is counted, so a system has p = 1 against a copy of itself.

 - A star marks a p-value of 0.05 or less: chance is then a poor account of the gap.
   A larger p-value, {red} on a terminal, does not show that two systems are equally good,
   only that these segments cannot tell them apart.
   No correction is made for testing several systems or metrics at once.

 - The test is two-sided: it says whether the scores differ, and the scores themselves
   say which system is ahead.
"""


def systems_json(table: Table, style: Style) -> str:
    return json.dumps(system_records(table, style), indent=4)


def system_records(table: Table, style: Style) -> list[dict[str, object]]:
    def value(score: Score) -> object:
        if not score.resampling:
            return style.number(score.result.score)
        mean, half_width = score.spread or (None, None)
        return {
            "score": score.result.score,
            "p_value": score.p_value,
            "mean": mean,
            "ci": half_width,
        }

    return [
        {"system": name} | {score.name: value(score) for score in scores}
        for name, scores in scores_of(table).items()
    ]


def systems_table(table: Table, style: Style, *, latex: bool) -> str:
    """The table, the notes on a paired test if there was one, and the signatures."""
    systems = list(scores_of(table).items())
    baseline, scores = systems[0]
    lines = [_table(systems, style, latex), ""]
    if scores[0].resampling:
        lines += _notes(printable(baseline), scores[0].resampling, style.paint)
    lines += _heading("Metric signatures")
    lines += [f" - {score.name:<10} {score.signature(short=style.short)}" for score in scores]
    return "\n".join(lines)


def _table(systems: Sequence[tuple[str, Sequence[Score]]], style: Style, latex: bool) -> str:
    from tabulate import tabulate

    _, first = systems[0]
    headers = ["System", *(score.name + " (μ ± 95% CI)" * bool(score.spread) for score in first)]
    rows = [
        [printable(name), *(_cell(score, style, " " if latex else "\n") for score in scores)]
        for name, scores in systems
    ]
    if first[0].resampling:
        rows[0] = [style.paint(cell, "yellow") for cell in rows[0]]
    table = tabulate(
        rows,
        [style.paint(header, "cyan") for header in headers],
        "latex_booktabs" if latex else "fancy_grid",
        floatfmt=f".{style.decimals}f",
        numalign="center",
        stralign="center",
        colalign=["right"],
        disable_numparse=[0],  # a system may be named 1e5
    )
    return _LATEX_ROW_OPTION.sub(r"\1{}", table) if latex else table


def _cell(score: Score, style: Style, separator: str) -> str:
    text = style.number(score.result.score)
    if score.spread:
        text += " ({} ± {})".format(*map(style.number, score.spread))
    if score.p_value is None:
        return text
    verdict = f"(p = {score.p_value:.4f})"
    significant = score.p_value <= SIGNIFICANCE_LEVEL
    return text + separator + (f"{verdict}*" if significant else style.paint(verdict, "red"))


def _notes(baseline: str, resampling: Mapping[str, str], paint: Paint) -> Iterator[str]:
    if trials := resampling.get("ar"):
        yield from _heading(f"Paired approximate randomization test with {trials} trials")
        cells = "A cell holds the score on all segments."
    else:
        trials = resampling["bs"]
        yield from _heading(f"Paired bootstrap resampling test with {trials} resampling trials")
        cells = "A cell holds the score on all segments, then the resamples' mean and 95% interval."
    yield _NOTES.format(baseline=paint(baseline, "yellow"), cells=cells, red=paint("red", "red"))


def _heading(title: str) -> list[str]:
    return ["-" * len(title), title, "-" * len(title)]
