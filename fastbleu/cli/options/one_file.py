"""The options of the commands that read one file of texts and write text or JSON."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import IO, Any

from fastbleu.errors import InputError, check_integer
from fastbleu.readers.formats.sources import Shard
from fastbleu.readers.io.locations import check_stdin_once, paths_of
from fastbleu.reports.output_files import output_file

_MOST_DECIMALS = 20


def add_file_options(parser: argparse.ArgumentParser, *, holds: str, formats: str) -> None:
    """The input is named either way, since the main command takes its hypotheses after `-i`."""
    named = parser.add_mutually_exclusive_group().add_argument
    named("file", nargs="?", metavar="FILE", help=f"{holds} (default: stdin)")
    named("-i", "--input", metavar="FILE", help="the same as FILE")
    add = parser.add_argument
    add("-o", "--output", default="-", metavar="FILE", help="where to write (default: stdout)")
    add(
        "-f",
        "--format",
        choices=["text", "json"],
        help=f"{formats} (default: text, or as the suffix of -o says)",
    )


def add_score_options(parser: argparse.ArgumentParser, *, holds: str, width: int) -> None:
    """The options of a command that prints one score for its file, or one for each text."""
    add_file_options(parser, holds=holds, formats="a line of text, or a JSON object")
    add = parser.add_argument
    add("-sl", "--sentence-level", action="store_true", help="print each text's own score")
    add("-b", "--score-only", action="store_true", help="print only the number")
    add("-w", "--width", type=int, default=width, metavar="N", help=f"decimals (default: {width})")


def parse(parser: argparse.ArgumentParser, arguments: list[str]) -> argparse.Namespace:
    """The flags, with `format` settled."""
    args = parser.parse_args(arguments)
    check_width(args)
    named = Shard(args.output).table_format
    if named not in (None, "jsonl"):
        raise InputError(f"{parser.prog} writes text or JSON, which {args.output} does not name")
    args.format = args.format or ("json" if named else "text")
    return args


def check_width(args: argparse.Namespace) -> None:
    if (width := getattr(args, "width", None)) is not None:
        check_integer("--width", width, 0, _MOST_DECIMALS)


def input_from(args: argparse.Namespace) -> str:
    path: str | None = args.input if args.file is None else args.file
    if path is None and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("no input was given: name a file first, or pipe the texts in")
    return "-" if path is None else path


def output_from(
    args: argparse.Namespace, other_inputs: Sequence[str] = ()
) -> AbstractContextManager[IO[Any]]:
    inputs = paths_of([input_from(args), *other_inputs])
    check_stdin_once(inputs)
    return output_file(args.output, inputs=inputs)
