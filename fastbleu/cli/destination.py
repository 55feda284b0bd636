"""Where a command's report goes, and whether it is coloured there."""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from fastbleu.errors import InputError
from fastbleu.readers.io.locations import STDIN, paths_of
from fastbleu.reports.colour import Paint, coloured, plain


def add_colour_option(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "-nc", "--no-color", action="store_true", help="no colours on a terminal, as with NO_COLOR"
    )


def paint_for(file: IO[Any], args: argparse.Namespace) -> Paint:
    unwanted = args.no_color or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return coloured if file.isatty() and not unwanted else plain


@contextmanager
def destination(args: argparse.Namespace, *, binary: bool) -> Iterator[IO[Any]]:
    """The file that `--output` names, or stdout."""
    if args.output in (None, "-"):
        if binary and sys.stdout.isatty():
            raise InputError("Parquet is not text for a terminal: name a file with --output")
        yield sys.stdout.buffer if binary else sys.stdout
        return

    from fastbleu.reports.output_files import output_file

    labels = [] if vars(args).get("groups") is None else [args.groups]
    inputs = paths_of([*args.references, *(args.input or [STDIN]), *labels])
    with output_file(args.output, inputs=inputs, binary=binary) as file:
        yield file
