"""The systems that a command line names, counted as their files are read."""

import argparse
import sys
from collections.abc import Callable, Generator, Iterable
from typing import Any

from fastbleu.checks.review import Review
from fastbleu.cli import tell
from fastbleu.cli.options.reading import client_from, reading_from
from fastbleu.engine.file_chunks import CountedChunk
from fastbleu.engine.files import count_pass
from fastbleu.metrics.text import TextMetric
from fastbleu.readers.align.passes import Pass, single_pass
from fastbleu.readers.formats.sources import sources_of
from fastbleu.readers.io.locations import STDIN, check_stdin_once


def count_systems(
    args: argparse.Namespace,
    review: Review[TextMetric[Any]],
    *,
    keep: bool,
    progress: bool,
    check: Callable[[int], None],
) -> Generator[tuple[str, CountedChunk], None, None]:
    """Each chunk with its system. `check` is given the number of systems before the counting."""
    systems, passes = _passes(args)
    check(systems)
    with client_from(args) as client:
        for one in passes:
            yield from count_pass(
                one,
                review,
                keep=keep,
                workers=args.workers,
                progress=progress,
                client=client,
                is_alone=systems == 1,
            )


def _passes(args: argparse.Namespace) -> tuple[int, Iterable[Pass]]:
    """The number of systems, and the passes that read them."""
    reading, paths = reading_from(args), args.input or [STDIN]
    is_local, workers = args.scheduler is None, args.workers
    check_stdin_once([*paths, *args.references, reading.groups])
    if len(paths) > 1:
        from fastbleu.readers.align.systems import passes_over

        passes = passes_over(
            paths, args.references, reading, one_by_one=not is_local, workers=workers
        )
        return len(paths), passes
    sources = sources_of(paths[0], args.references, reading)
    if not args.input and not args.quiet and sys.stdin and sys.stdin.isatty():
        tell("reading hypotheses from the terminal, since no -i was given; Ctrl-D ends them")
    is_plain = sources[0].format.is_plain and not any(source.has_ids for source in sources)
    if args.input or not is_local or not is_plain:
        return 1, [single_pass(sources, workers)]

    from fastbleu.readers.align.tabbed_systems import pass_between_tabs

    tabbed = pass_between_tabs(sources, workers)
    return len(tabbed.names), [tabbed]
