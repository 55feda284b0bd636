"""`fastbleu sweep --report`: the page that says why a system wins."""

import argparse
from collections.abc import Mapping

from fastbleu.analysis.report import SweepReport
from fastbleu.errors import InputError, counted
from fastbleu.ranking.scoring import System
from fastbleu.ranking.table import Table
from fastbleu.readers import Reading, read_segments
from fastbleu.readers.align.blank_ends import cut_to
from fastbleu.reports.page.rendering import require_libraries


class ReportWriter:
    """Made before the systems are scored, so that a missing library or file costs no work."""

    def __init__(self, args: argparse.Namespace) -> None:
        require_libraries()
        self._args = args
        reading = Reading(encoding=args.encoding, table_format="lines")
        self._sources = None if args.sources is None else read_segments(args.sources, reading)

    def html(self, table: Table, systems: Mapping[str, System]) -> str:
        sources, segments = self._sources, next(iter(systems.values())).listed
        if sources is not None:
            lines, sources = len(sources), cut_to(self._args.sources, sources, segments)
            if sources is None or lines < segments:
                raise InputError(
                    f"{counted(lines, 'line')} for {counted(segments, 'segment')}",
                    place=self._args.sources,
                    hint="--sources takes plain text, with a line for each segment",
                )
        return SweepReport(table, systems, sources, self._args.workers).html
