"""`--grid`: every combination of several values for the metrics' flags."""

import argparse
import math
from collections.abc import Sequence
from itertools import product
from typing import Any

from fastbleu.cli.options.metrics import add_metric_options, metrics_from
from fastbleu.errors import InputError
from fastbleu.metrics.text import TextMetric

MAX_COMBINATIONS = 10_000

_SWITCH = {"yes": True, "true": True, "on": True, "no": False, "false": False, "off": False}

# Where argparse stores a flag, and the values to store there in turn.
_Axis = tuple[str, list[Any]]


def grid_metrics(args: argparse.Namespace) -> list[TextMetric[Any]]:
    """The distinct metrics of all combinations, with each metric's own settings side by side."""
    if not args.grid:
        return metrics_from(args)
    axes = _axes(args.grid)
    if (size := math.prod(len(values) for _, values in axes)) > MAX_COMBINATIONS:
        raise InputError(
            f"--grid has {size:,} combinations, past the limit of {MAX_COMBINATIONS:,}"
        )
    grid = {
        place: _metrics(
            args, {name: values[at] for (name, values), at in zip(axes, place, strict=True)}
        )
        for place in product(*(range(len(values)) for _, values in axes))
    }
    for axis, (flag, *_) in enumerate(args.grid):
        at_first = ((*place[:axis], 0, *place[axis + 1 :]) for place in grid)
        if len(axes[axis][1]) > 1 and [grid[place] for place in at_first] == list(grid.values()):
            raise InputError(
                f"--grid {flag} changes none of the metrics: check its values, -m and -s"
            )
    by_metric = zip(*grid.values(), strict=True)
    return list(dict.fromkeys(metric for settings in by_metric for metric in settings))


def _metrics(args: argparse.Namespace, settings: dict[str, Any]) -> list[TextMetric[Any]]:
    return metrics_from(argparse.Namespace(**vars(args) | settings), in_grid=True)


def _axes(grid: Sequence[Sequence[str]]) -> list[_Axis]:
    """Values are read by the flags' own rules, so that every metric flag can be in a grid."""
    parser = argparse.ArgumentParser(add_help=False, exit_on_error=False)
    add_metric_options(parser)
    flags = {
        action.option_strings[-1].removeprefix("--no-").removeprefix("--"): action
        for action in parser._actions
        if action.dest != "metrics"
    }
    axes: dict[str, list[Any]] = {}
    for given, *texts in grid:
        flag = given.lower().replace("_", "-")
        if not texts or "=" in flag:
            raise InputError("--grid takes a flag and its values, as in --grid max-order 1 2 4")
        if flag not in flags:
            raise InputError(f"--grid {given}: the flags are {', '.join(flags)}")
        action = flags[flag]
        if action.dest in axes:
            raise InputError(f"--grid {given} is given twice: list all its values in one")
        try:
            axes[action.dest] = [
                _switch(given, text)
                if action.nargs == 0
                else getattr(parser.parse_args([f"--{flag}={text}"]), action.dest)
                for text in texts
            ]
        except argparse.ArgumentError as error:
            raise InputError(f"--grid {given}: {error.message}") from None
    return list(axes.items())


def _switch(flag: str, text: str) -> bool:
    if text.lower() not in _SWITCH:
        raise InputError(f"--grid {flag} takes yes and no, not {text!r}")
    return _SWITCH[text.lower()]
