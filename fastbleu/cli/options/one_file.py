"""The options of the commands that read one file of texts."""

import argparse
import sys
from collections.abc import Iterable

from fastbleu.errors import InputError
from fastbleu.readers.io.locations import STDIN, check_stdin_once


def add_file_options(parser: argparse.ArgumentParser, *, holds: str) -> None:
    """The input is named either way, since the main command takes its hypotheses after `-i`."""
    add = parser.add_mutually_exclusive_group().add_argument
    add("file", nargs="?", metavar="FILE", help=f"{holds} (default: stdin)")
    add("-i", "--input", metavar="FILE", help="the same as FILE")


def add_sentence_options(parser: "argparse._ActionsContainer") -> None:
    """For a command that prints one score for its file, or one for each text."""
    add = parser.add_argument
    add("-sl", "--sentence-level", action="store_true", help="print each text's own score")
    add("-b", "--score-only", action="store_true", help="print only the number")


def input_from(args: argparse.Namespace, beside: Iterable[str | None] = ()) -> str:
    """The file's name. `beside` are the command's other inputs, of which none may share stdin."""
    path: str | None = args.input if args.file is None else args.file
    if path is None:
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("no input was given: name a file first, or pipe the texts in")
        path = STDIN
    check_stdin_once([path, *beside])
    return path
