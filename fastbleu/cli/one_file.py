"""The options of the commands that read one file of texts and write text or JSON."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import IO, Any

from fastbleu.errors import InputError
from fastbleu.readers.sources import shards_of
from fastbleu.reports.output import output_file


def add_file_options(parser: argparse.ArgumentParser, *, holds: str, formats: str) -> None:
    """The input is named either way, since the main command takes its hypotheses after `-i`."""
    named = parser.add_mutually_exclusive_group().add_argument
    named("file", nargs="?", metavar="FILE", help=f"{holds} (default: stdin)")
    named("-i", "--input", metavar="FILE", help="the same as FILE")
    add = parser.add_argument
    add("-o", "--output", default="-", metavar="FILE", help="where to write (default: stdout)")
    add("-f", "--format", choices=["text", "json"], default="text", help=formats)


def input_from(args: argparse.Namespace) -> str:
    path: str | None = args.input if args.file is None else args.file
    if path is None and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("no input was given: name a file first, or pipe the texts in")
    return "-" if path is None else path


def output_from(
    args: argparse.Namespace, other_inputs: Sequence[str] = ()
) -> AbstractContextManager[IO[Any]]:
    pieces = shards_of([input_from(args), *other_inputs])
    return output_file(args.output, inputs=[piece.path for piece in pieces])
