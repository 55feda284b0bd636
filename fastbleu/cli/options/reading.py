"""The options with which the commands read files, and the one that names a cluster."""

import argparse
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from fastbleu.cli import tell
from fastbleu.errors import InputError, import_extra
from fastbleu.inputs.references import allow_unanswered
from fastbleu.readers.formats.catalogue import FORMATS
from fastbleu.readers.options import Reading

# Dask tries a closed port again and again, for a scheduler that is still starting.
CONNECT_SECONDS = 10

# These add nothing where there are no references, so `--help` does not list them there.
_FOR_TWO_SIDES = ("hyp_format", "hyp_encoding", "id_column")


def add_input_options(parser: argparse.ArgumentParser, *, references: bool = True) -> None:
    """Leave out the options for `references` in a command that reads none."""
    add = parser.add_argument_group("reading files").add_argument
    for option in fields(Reading):
        if (flag := option.metadata) and (references or not flag["references"]):
            parsing = {
                "default": None if option.default == () else option.default,
                **flag["parsing"],
            }
            if parsing.get("metavar") == "FORMAT":
                parsing |= {"type": str.lower, "choices": list(FORMATS)}
            elif "const" in parsing:
                parsing["type"] = partial(_no_file, parsing["choices"])
            if not references and option.name in _FOR_TWO_SIDES:
                parsing["help"] = argparse.SUPPRESS
            add(*flag["spellings"] or [f"--{option.name.replace('_', '-')}"], **parsing)


def _no_file(choices: tuple[str, ...], text: str) -> str:
    """A flag whose value is optional takes the file that follows it for that value."""
    if text.strip() not in choices and os.path.lexists(text):
        raise argparse.ArgumentTypeError(f"{text} is not its value: name files before this flag")
    return text.strip()


def add_group_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("groups").add_argument
    for flag, metavar, purpose in [
        ("--group-by", "COLUMN", "also score each group of rows that share this value"),
        (
            "--groups",
            "FILE",
            "the same, with labels from FILE: one on each line, perhaps after an id, "
            "or in a table's --group-by column",
        ),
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
    if column is not None and path is None and not has_tables and Path(column).is_file():
        raise InputError(
            f"--group-by takes a table's column, not the file {column}", hint="use --groups"
        )
    if path is not None and has_tables and re.fullmatch(r"\w+", path) and not Path(path).exists():
        raise InputError(f"--groups {path}: no such file", hint="for a column, use --group-by")
    return Reading(
        **{field.name: given[field.name] for field in fields(Reading) if field.name in given},
        ref_columns=tuple(given.get("ref_column") or ()),
        keep_columns=tuple(dict.fromkeys(given.get("keep_column") or ())),
        unanswered=allow_unanswered(
            [kind_named(name, args) for name in given.get("metrics") or ()]
        ),
        keep_ids=bool(given.get("sentence_level")),
    )


def kind_named(name: str, args: argparse.Namespace) -> Any:
    """The class of the metric that `-m` calls so, or None for a set of metrics."""
    return next((kind for kind in args.metric_kinds if name in kind.command_names), None)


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
