"""The argument parser of every command, and the options for work that they share."""

import argparse
import sys
from typing import Any, NoReturn

from fastbleu.cli import heard
from fastbleu.errors import printable


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.add_argument(
            "--strict", action="store_true", help="exit with status 1 after any warning"
        )

    def parse_args(self, args: Any = None, namespace: Any = None) -> Any:
        """Adds `metavars`, by which `files_read` knows the arguments that name files."""
        parsed = super().parse_args(args, namespace)
        parsed.metavars = {action.dest: action.metavar for action in self._actions}
        heard.is_strict |= parsed.strict
        heard.is_quiet |= vars(parsed).get("quiet", False)
        return parsed

    def error(self, message: str) -> NoReturn:
        """The message quotes arguments, such as file names, which must not drive the terminal."""
        super().error(printable(message))


def add_work_options(parser: argparse.ArgumentParser) -> "argparse._ArgumentGroup":
    """`args.workers`, and `args.quiet` for `progress_from`. Returns their group."""
    group = parser.add_argument_group("work")
    add = group.add_argument
    add("--workers", type=int, metavar="N", help="threads to use (default: one for each core)")
    add("-q", "--quiet", action="store_true", help="show no progress bar and no notes")
    return group


def progress_from(args: argparse.Namespace) -> bool:
    """Whether to ask for a progress bar. In a pipe, its library is not even imported."""
    return not args.quiet and sys.stderr.isatty()
