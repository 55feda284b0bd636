"""The argument parser of every command, and the options for work that they share."""

import argparse
import sys
from typing import Any, NoReturn

from fastbleu.cli import heard
from fastbleu.errors import printable

# What `--help` lists first, in this order, where a command has it.
_COMMON_FLAGS = (
    *("--input", "--metrics", "--model", "--order", "--num-candidates", "--references"),
    *("--line", "--min", "--max", "--files", "--hyp-column", "--ref-column", "--clean"),
    *("--baseline", "--confidence", "--group-by", "--groups", "--sentence-level", "--score-only"),
    *("--format", "--output", "--report"),
)


class Parser(argparse.ArgumentParser):
    def __init__(self, *, can_warn: bool = True, **options: Any) -> None:
        super().__init__(**options)
        self.set_defaults(strict=False)
        if can_warn:
            purpose = "exit with status 1 after any warning"
            self.add_argument("--strict", action="store_true", help=purpose)

    def format_help(self) -> str:
        """The files and the common flags first, and the many flags of single metrics last."""
        by_flag = {flag: action for action in self._actions for flag in action.option_strings}
        common = [action for action in self._actions if not action.option_strings]
        common += [by_flag[flag] for flag in _COMMON_FLAGS if flag in by_flag]
        sections: list[tuple[str | None, list[argparse.Action]]] = [("common options", common)]
        # A metric's group is titled "for BLEU".
        for group in sorted(self._action_groups, key=lambda one: str(one.title).startswith("for ")):
            title = "other options" if group is self._optionals and common else group.title
            sections.append((title, [one for one in group._group_actions if one not in common]))
        formatter = self._get_formatter()
        formatter.add_usage(self.usage, self._actions, self._mutually_exclusive_groups)
        formatter.add_text(self.description)
        for title, actions in sections:
            formatter.start_section(title)
            formatter.add_arguments(actions)
            formatter.end_section()
        formatter.add_text(self.epilog)
        return formatter.format_help()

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
