"""The way out of every command: the format of its results, and where they are written."""

import argparse
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

from fastbleu.cli import heard
from fastbleu.errors import InputError, check_integer
from fastbleu.limits import MAX_DECIMALS
from fastbleu.reports.colour import Paint, coloured, plain

STDOUT = "-"

# The formats with a row for each segment.
TABLE_FORMATS = ("jsonl", "csv", "tsv", "parquet")

# Programs choose a parser by these suffixes, so such a file must hold what its name says.
_DATA_SUFFIXES = {
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
    ".pq": "parquet",
}
_SUFFIXES = _DATA_SUFFIXES | {".md": "markdown", ".tex": "latex", ".html": "html"}


def add_output_options(
    parser: argparse.ArgumentParser,
    formats: Sequence[str],
    *,
    about: str | None = None,
    width: str | None = None,
) -> "argparse._ArgumentGroup":
    """`-f`, `-o` and, if `width` says what its default is, `-w`. Returns their group."""
    group = parser.add_argument_group("output")
    group.add_argument(
        "-f",
        "--format",
        type=str.lower,
        choices=formats,
        metavar="FORMAT",
        help=f"{about or ', '.join(formats)} (default: by the suffix of -o, or else {formats[0]})",
    )
    add_destination_option(group, "write here, once the output is complete")
    if width is not None:
        purpose = f"decimals (default: {width})"
        group.add_argument("-w", "--width", type=int, action=_Width, metavar="N", help=purpose)
    return group


def add_destination_option(parser: "argparse._ActionsContainer", purpose: str) -> None:
    parser.add_argument(
        "-o", "--output", default=STDOUT, metavar="OUT", help=f"{purpose} (default: stdout)"
    )


def add_kept_column_options(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--keep-column",
        metavar="NAME",
        action="append",
        help="copy a column of the input table beside each sentence score; may be repeated",
    )
    parser.add_argument(
        "--raw-cells",
        action="store_true",
        help="write kept cells to CSV and TSV as they are, with any formulas and controls",
    )


def add_colour_option(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "-nc", "--no-color", action="store_true", help="no colours on a terminal, as with NO_COLOR"
    )


class _Width(argparse.Action):
    def __call__(self, parser: Any, args: Any, value: Any, flag: str | None = None) -> None:
        args.width = check_integer("--width", value, 0, MAX_DECIMALS)


def format_from(
    args: argparse.Namespace, formats: Sequence[str], instead: Mapping[str, str] = {}
) -> str:
    """What `-f` names, or else the suffix of `-o`, or else the first of a command's `formats`.

    `instead` replaces a suffix's format, in a command whose "json" has an object on each line.
    """
    if args.format is not None:
        return str(args.format)
    suffix = Path(args.output).suffix.lower()
    named = _SUFFIXES.get(suffix, formats[0])
    named = instead.get(named, named)
    if named in formats:
        return named
    if suffix in _DATA_SUFFIXES:
        raise InputError(
            f"this command does not write {suffix}, as {args.output} asks",
            hint=f"its formats are {', '.join(formats)}",
        )
    return formats[0]


@contextmanager
def destination(
    args: argparse.Namespace,
    path: str | None = None,
    *,
    binary: bool = False,
    also_read: Iterable[str] = (),
) -> Iterator[IO[Any]]:
    """Open `-o`, or another `path` that the command writes. Enter this before the long work.

    The file appears only when the block ends well, and never replaces a file that the command line
    names as an input. `also_read` adds the inputs that a command finds by rules of its own.
    """
    if path is None:
        path, binary = args.output, binary or vars(args).get("format") == "parquet"
    if path == STDOUT:
        if binary and sys.stdout.isatty():
            raise InputError("this output is not text for a terminal", hint="name a file with -o")
        yield sys.stdout.buffer if binary else sys.stdout
        return

    from fastbleu.cli.input_files import files_read
    from fastbleu.reports.output_files import output_file

    with output_file(path, inputs=chain(files_read(args), also_read), binary=binary) as file:
        yield file


def with_warnings(args: argparse.Namespace, text: str) -> str:
    """A finished report. If it is JSON, each of its outermost objects lists any warnings so far."""
    has_reports = not any(map(vars(args).get, ["score_only", "sentence_level"]))
    if not (heard.warnings and args.format == "json" and has_reports):
        return text

    import json

    from fastbleu.reports.json_output import json_text

    report = json.loads(text)
    for record in report if isinstance(report, list) else [report]:
        record["warnings"] = heard.warnings
    body = text.rstrip("\n")
    return json_text(report, indent=1 if "\n" in body else None) + text[len(body) :]


def paint_for(file: IO[Any], args: argparse.Namespace) -> Paint:
    unwanted = args.no_color or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return coloured if file.isatty() and not unwanted else plain
