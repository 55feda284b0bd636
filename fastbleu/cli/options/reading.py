"""The options with which every command reads files, and the one that names a cluster."""

import argparse
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from fastbleu.cli import tell
from fastbleu.errors import InputError, import_extra
from fastbleu.readers.options import (
    BLANK_REFERENCES,
    FORMATS,
    MISSING_HYPOTHESES,
    QUOTINGS,
    SUBWORD_MARKS,
    Reading,
)

# Dask tries a closed port again and again, for a scheduler that is still starting.
CONNECT_SECONDS = 10


def add_input_options(parser: argparse.ArgumentParser, *, references: bool = True) -> None:
    """Leave out the options for `references` in a command that reads none."""
    add = parser.add_argument_group("reading files").add_argument
    add("-e", "--encoding", default="utf-8", help="of every text file (default: %(default)s)")
    add(
        "--hyp-column",
        metavar="NAME",
        help="the column of a table that holds the hypotheses; any column may be a path, "
        "such as choices.0.message.content",
    )
    if references:
        add(
            "--ref-column",
            metavar="NAME",
            action="append",
            help="a column of references, in the reference files or else beside the hypotheses; "
            "may be repeated",
        )
        add(
            "-nr",
            "--num-refs",
            metavar="N",
            type=int,
            default=1,
            help="each line of a reference file holds N references, with tabs between them",
        )
        add(
            "--blank-ref",
            choices=BLANK_REFERENCES,
            default="empty",
            help="what a blank reference is (default: %(default)s, as in sacrebleu)",
        )
    add(
        "--table-format",
        type=str.lower,
        choices=FORMATS,
        help="where the suffix does not say; 'lines' reads any file as plain text",
    )
    sides = {"hyp": "hypotheses", "ref": "references"} if references else {"hyp": "texts"}
    for side, name in sides.items():
        formats = {"type": str.lower, "choices": FORMATS, "metavar": "FORMAT"}
        add(f"--{side}-format", help=f"--table-format for the {name} alone", **formats)  # type: ignore[arg-type]
        add(f"--{side}-encoding", metavar="ENCODING", help=f"--encoding for the {name} alone")
    add("--id-column", metavar="NAME", help="pair the rows of tables by this column, in any order")
    add(
        "--missing",
        choices=MISSING_HYPOTHESES,
        default="error",
        help="what an absent or null hypothesis is (default: %(default)s)",
    )
    add(
        "--remove-bpe",
        nargs="?",
        const="@@",
        type=_subword_mark,
        choices=SUBWORD_MARKS,
        help="first join the subwords of every text (default mark: @@)",
    )
    add("--no-header", action="store_true", help="number the columns of CSV or TSV from 1")
    add(
        "--quoting",
        choices=QUOTINGS,
        help="whether cells may stand between quotes (default: csv for CSV, none for TSV)",
    )


def _subword_mark(text: str) -> str:
    if text.strip() not in SUBWORD_MARKS and os.path.lexists(text):
        raise argparse.ArgumentTypeError(f"{text} is no mark: name files before --remove-bpe")
    return text.strip()


def add_group_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("groups").add_mutually_exclusive_group().add_argument
    for flag, metavar, purpose in [
        ("--group-by", "COLUMN", "also score each group of rows that share this value"),
        ("--groups", "FILE", "the same, with a segment's label on each line of FILE"),
    ]:
        add(flag, action=_OneGrouping, metavar=metavar, help=purpose)


class _OneGrouping(argparse.Action):
    """Whoever repeats the flag expects groups within groups, and not the last alone."""

    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        if getattr(namespace, self.dest) not in (None, values):
            raise argparse.ArgumentError(self, "a segment has one label: run once for each")
        setattr(namespace, self.dest, values)


def reading_from(args: argparse.Namespace) -> Reading:
    """Also takes the columns to keep from `keep_column`, in a command that has that option."""
    given = vars(args)
    column, path = given.get("group_by"), given.get("groups")
    has_tables = given.get("hyp_column") is not None or given.get("ref_column")
    if column is not None and not has_tables and Path(column).is_file():
        raise InputError(
            f"--group-by takes a table's column, not the file {column}", hint="use --groups"
        )
    if path is not None and has_tables and re.fullmatch(r"\w+", path) and not Path(path).exists():
        raise InputError(f"--groups {path}: no such file", hint="for a column, use --group-by")
    return Reading(
        **{field.name: given[field.name] for field in fields(Reading) if field.name in given},
        ref_columns=tuple(given.get("ref_column") or ()),
        keep_columns=tuple(dict.fromkeys(given.get("keep_column") or ())),
        keep_ids=bool(given.get("sentence_level")),
    )


def add_scheduler_option(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="score on the Dask cluster at this address, whose workers can read the same paths",
    )


@contextmanager
def client_from(args: argparse.Namespace) -> Iterator[Any]:
    """A Dask client of `--scheduler`, or None without that option."""
    if args.scheduler is None:
        yield None
        return
    distributed = import_extra("distributed", "dask", "--scheduler")
    try:
        client = distributed.Client(args.scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {args.scheduler!r}: {error}") from error
    with client:
        if not args.quiet and not client.nthreads():
            tell(f"the scheduler at {args.scheduler} has no worker yet: waiting for one")
        yield client
