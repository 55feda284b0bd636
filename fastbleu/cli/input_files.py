"""Every file that a command line asks to have read, so that no output replaces one."""

import argparse
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from fastbleu.errors import InputError
from fastbleu.readers.io.locations import STDIN, paths_of

# An argument that `--help` shows with one of these words names files to read. Outputs show OUT.
INPUT_METAVARS = frozenset({"FILE", "FILE.npy", "FOLDER", "HYP", "PATH", "REF", "SYSTEM", "TEXT"})


def files_read(args: argparse.Namespace) -> Iterator[str]:
    """With patterns and folders expanded. `output_file` adds the models that tokenizers load."""
    yield STDIN
    if model := (vars(args).get("tokenize") or "").partition(":")[2]:
        yield model
    for name, metavar in args.metavars.items():
        if name == "output" or INPUT_METAVARS.isdisjoint(_strings_in(metavar)):
            continue
        for location in _strings_in(vars(args).get(name)):
            # A name that matches nothing is reported by the code that reads it.
            with suppress(InputError, OSError):
                yield from paths_of(location)
                if metavar in ("FOLDER", "PATH"):
                    yield from map(str, Path(location).rglob("*"))


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _strings_in(item)
