"""A page's records as HTML that needs no network and runs no script."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from fastbleu.errors import counted, import_extra, printable
from fastbleu.ranking.plan import SIGNIFICANCE_LEVEL
from fastbleu.reports.page import figures, quotes
from fastbleu.reports.page.content import (
    FULL_DETAIL,
    MOST_METRICS,
    Detail,
    Page,
    detailed_systems,
    listed_systems,
)
from fastbleu.reports.page.verdict import DECIMALS, verdict
from fastbleu.reports.plot import numeric_axis, require_matplotlib
from fastbleu.reports.table_notes import decimals_of
from fastbleu.version import __version__

# Mail servers let a file of this size through.
MAX_PAGE_BYTES = 5_000_000
_SPARE_BYTES = 20_000

# A section shows the first of these that fits its share of the page.
_DETAILS = (
    FULL_DETAIL,
    Detail(6, 2, 5),
    Detail(6, 2, 3),
    Detail(6, 1, 3),
    Detail(5, 1, 2),
    Detail(3, 1, 1),
)

_MOST_PLOTTED = 60
_LONGEST_TEXT = 2 * quotes.CHARACTERS_COMPARED


def require_libraries() -> None:
    """Fail before the work, and not after it."""
    import_extra("jinja2", "report", "a report")
    require_matplotlib()


def page_html(page: Page) -> str:
    table, templates = page.table, _templates()
    names, digits = listed_systems(table), decimals_of([table], DECIMALS)
    columns = range(min(len(table.labels), MOST_METRICS))
    anchors = {name: f"system-{at}" for at, name in enumerate(detailed_systems(table), 1)}
    plotted = names if numeric_axis(names) else names[:_MOST_PLOTTED]  # a curve has room for all
    shared = {
        "page": page,
        "table": table,
        "names": names,
        "digits": digits,
        "columns": columns,
        "best": [max(own[at].merit for own in table.results.values()) for at in columns],
        "anchors": anchors,
        "most_plotted": len(plotted),
        "verdict": verdict(table, page.lead_p),
    }
    with figures.page_style():
        plots = [
            figures.scores_figure(table, plotted, at, digits[at], f"scores-{at}") for at in columns
        ]
        frame = templates.get_template("page.html")
        empty = frame.render(shared, plots=plots, sections=[], linked=anchors)
        sections = list(_sections(page, shared, MAX_PAGE_BYTES - _SPARE_BYTES - _size(empty)))
    linked = list(anchors)[: len(sections)]
    return str(frame.render(shared, plots=plots, sections=sections, linked=linked))


def _sections(page: Page, shared: dict[str, Any], room: int) -> Iterator[str]:
    """As many as fit in `room` bytes."""
    template, digits = _templates().get_template("section.html"), shared["digits"][0]
    higher = page.table.metrics[0].higher_is_better
    for done, section in enumerate(page.sections):
        plots = {
            kind: figures.buckets_figure(buckets, decimals, is_higher, f"{kind}-{done}")
            for kind, buckets, decimals, is_higher in [
                ("frequency", section.by_frequency, 1, True),
                ("length", section.by_length, digits - 1, higher),
                ("group", section.by_group, digits - 1, higher),
            ]
            if buckets
        }
        for detail in _DETAILS:
            html = template.render(shared, section=section, detail=detail, plots=plots, place=done)
            if _size(html) <= room / (len(shared["anchors"]) - done):
                break
        if (room := room - _size(html) - 1) < 0:
            return
        yield html


def _size(html: str) -> int:
    return len(html.encode())


@cache
def _templates() -> Any:
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "counted": counted,
        "fixed": lambda number, digits: f"{number:,.{digits}f}",
        "language": quotes.language_of,
        "lookup": lambda key, mapping: mapping[key],
        "signed": figures.signed,
        "unbroken": lambda text: re.sub(r"\(p (.) ", "(p\xa0\\1\xa0", text),
    }
    templates.globals |= {"level": SIGNIFICANCE_LEVEL, "version": __version__}
    return templates


def _shown(value: object) -> object:
    """Every value on the page, before it is escaped. HTML that was made here is left alone."""
    if not isinstance(value, str) or hasattr(value, "__html__"):
        return value
    lines = quotes.shortened(value, _LONGEST_TEXT).replace("\t", " ").replace("\r\n", "\n")
    return "\n".join(map(printable, lines.split("\n")))
