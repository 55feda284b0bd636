"""Every file that a command line asks to have read, so that no output replaces one."""

import argparse
from collections.abc import Iterator
from contextlib import suppress

from fastbleu.errors import InputError
from fastbleu.readers.io.locations import STDIN, paths_of
from fastbleu.tokenizers.external import model_file

# An argument that `--help` shows with one of these words names files to read. Outputs show OUT.
INPUT_METAVARS = frozenset({"FILE", "FILE.npy", "FOLDER", "HYP", "PATH", "REF", "SYSTEM", "TEXT"})


def files_read(args: argparse.Namespace) -> Iterator[str]:
    """With patterns and folders expanded, and the model of any tokenizer that is named."""
    yield STDIN
    for name, value in vars(args).items():
        is_input = not INPUT_METAVARS.isdisjoint(_strings_in(args.metavars.get(name)))
        for text in _strings_in(value):
            if model := model_file(text):
                yield str(model)
            if is_input:
                # A name that matches nothing is reported by the code that reads it.
                with suppress(InputError, OSError):
                    yield from paths_of(text)


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _strings_in(item)
