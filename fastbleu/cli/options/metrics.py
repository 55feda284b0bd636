"""`-m`, and the flags that the metrics declare."""

import argparse
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

from fastbleu.checks.collector import Collector
from fastbleu.checks.findings import Caveat
from fastbleu.cli.options.reading import kind_named, reading_from
from fastbleu.metrics.flags import TEXT_FLAGS, WORD_FLAGS, Flag, ReferencesFlag, word_settings
from fastbleu.metrics.text import TextMetric

Settings = TypeVar("Settings", bound=TextMetric[Any])

Kinds = Sequence[type[TextMetric[Any]]]


def add_metric_options(
    parser: argparse.ArgumentParser, default: Sequence[str] = ("bleu",), only: Kinds = ()
) -> None:
    """`-m` and the flags of every metric, or of `only` some, for `metrics_from`."""
    kinds, sets = (only, {}) if only else _catalogue()
    names = [*(name for kind in kinds for name in kind.command_names), *sets]
    parser.add_argument(
        "-m",
        "--metrics",
        nargs="+",
        type=partial(_metric_name, names),
        default=list(default),
        metavar="METRIC",
        help=f"one or more of {', '.join(names)} (default: {' '.join(default)})",
    )
    add_flags_of(parser, kinds)


def _catalogue() -> tuple[Kinds, Mapping[str, list[tuple[type[Any], dict[str, Any]]]]]:
    """Importing every metric takes longer than scoring a test set, so it waits until needed."""
    from fastbleu.metrics.catalogue import SETS, TEXT_METRICS

    return TEXT_METRICS, SETS


def add_flags_of(parser: argparse.ArgumentParser, kinds: Kinds) -> None:
    """The flags for words, then a group for each of these metrics. A shared flag is added once."""
    parser.set_defaults(metric_kinds=kinds)
    added: set[Flag] = set()
    own = [(f"for {kind.__name__}", kind.flags, kind) for kind in kinds]
    shared = [("text", TEXT_FLAGS if own else (), None), ("words", WORD_FLAGS, None)]
    for title, flags, kind in [*shared, *own]:
        group = parser.add_argument_group(title)
        for flag in flags:
            if flag not in added:
                added.add(flag)
                group.add_argument(*flag.spellings, **_arguments(flag, kind))


def _arguments(flag: Flag, kind: type | None) -> dict[str, Any]:
    default = getattr(kind, flag.setting, None)
    arguments: dict[str, Any] = {"help": flag.help}
    if default is False:
        arguments["action"] = "store_true"
    elif default is not None:
        arguments = {"help": f"{flag.help} (default: %(default)s)", "default": default}
        if type(default) in (int, float):
            arguments["type"] = flag.options.get("type", type(default))
            arguments["metavar"] = "N" if arguments["type"] is int else "X"
    return arguments | flag.options


def metrics_from(args: argparse.Namespace, *, in_grid: bool = False) -> list[TextMetric[Any]]:
    """The metrics that `-m` names, each once, in the order given."""
    chosen = [member for name in args.metrics for member in _members(name, args)]
    Collector().report(_idle_flags([kind for kind, _ in chosen], args))
    metrics = (metric_from(kind, args, in_grid=in_grid, **fixed) for kind, fixed in chosen)
    # A grid lines up the same names under each of its settings, so there equal metrics stay.
    return list(metrics if in_grid else dict.fromkeys(metrics))


def _members(name: str, args: argparse.Namespace) -> list[tuple[type[Any], Mapping[str, Any]]]:
    """The class and the fixed settings of each metric under this name. A set's all take -tok."""
    if kind := kind_named(name, args):
        return [(kind, kind.command_names[name])]
    shared = {"tokenize": args.tokenize} if args.tokenize else {}
    return [(kind, fixed | shared) for kind, fixed in _catalogue()[1][name]]


def metric_from(
    kind: type[Settings], args: argparse.Namespace, *, in_grid: bool = False, **fixed: Any
) -> Settings:
    return kind.from_flags(_values(kind.flags, args) | fixed, in_grid=in_grid)


def word_settings_from(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords `tokenize`, `lowercase` and `normalize`."""
    return word_settings(_values(WORD_FLAGS, args))


def _values(flags: Sequence[Flag], args: argparse.Namespace) -> dict[str, Any]:
    values = {flag.setting: getattr(args, flag.destination) for flag in flags}
    for flag in flags:
        if isinstance(flag, ReferencesFlag) and values[flag.setting]:
            from fastbleu.readers.align.whole_files import read_references

            values[flag.setting] = read_references(values[flag.setting], reading_from(args))
    return values


def _idle_flags(kinds: Kinds, args: argparse.Namespace) -> Iterator[Caveat]:
    """Each flag that no chosen metric takes, where one of them has its own for that setting."""

    def is_given(flag: Flag, kind: type) -> bool:
        value = getattr(args, flag.destination)
        return bool(value) and value != getattr(kind, flag.setting, None)

    taken = {flag: kind for kind in kinds for flag in kind.flags}
    others = {flag: kind for kind in args.metric_kinds for flag in kind.flags if flag not in taken}
    for idle in (flag for flag, kind in others.items() if is_given(flag, kind)):
        for flag, kind in taken.items():
            if flag.setting == idle.setting and not is_given(flag, kind):
                yield Caveat(
                    f"{idle.spellings[0]} does not apply to {kind.__name__}",
                    hint=f"use {flag.spellings[-1]}",
                )


def _metric_name(names: list[str], text: str) -> str:
    for name in names:
        if name.lower() == text.lower():
            return name
    hint = " (name files before -m, not after it)" if os.path.lexists(text) else ""
    raise argparse.ArgumentTypeError(f"{text!r} is not one of {', '.join(names)}{hint}")
