"""`--scores`: files of numbers from other programs, as further metrics of a sweep."""

import argparse
from collections.abc import Sequence
from typing import Any

from fastbleu.arrays import Floats
from fastbleu.checks.collector import Collector
from fastbleu.checks.findings import Fault
from fastbleu.cli.options.grid import grid_metrics
from fastbleu.cli.sweep_files import SetFiles
from fastbleu.errors import InputError, counted
from fastbleu.metrics.catalogue import BY_NAME, SETS
from fastbleu.metrics.outside import MAX_OUTSIDE_SCORE, Scores, check_score_count
from fastbleu.ranking.naming import names_of_paths
from fastbleu.ranking.scoring import Measure
from fastbleu.readers.align.outside_score_files import read_scores
from fastbleu.readers.io.locations import matching
from fastbleu.readers.io.placeholders import SYSTEM, filled, has_placeholder


def add_score_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("scores from other programs").add_argument
    add(
        "--scores",
        nargs="+",
        action="append",
        default=[],
        metavar=("NAME", "FILE"),
        help="a file for each system in the order of -i, or a pattern with {system}; "
        "each line holds a number; "
        "NAME in -m places the column; may be repeated",
    )
    add(
        "--lower-is-better",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="for scores that count errors",
    )


def parse_with_score_names(
    parser: argparse.ArgumentParser, arguments: Sequence[str]
) -> argparse.Namespace:
    """`-m` takes the names of `--scores` too, which are known only once all is parsed."""
    (action,) = (action for action in parser._actions if action.dest == "metrics")
    metric_name: Any = action.type
    action.type = None
    args = parser.parse_args(arguments)
    outside = {name.casefold(): name for name, *_ in args.scores}
    try:
        args.metrics = [outside.get(text.casefold()) or metric_name(text) for text in args.metrics]
    except argparse.ArgumentTypeError as error:
        parser.error(f"argument -m/--metrics: {error}, nor a NAME of --scores")
    return args


class ScoreFiles:
    """Each file of `--scores`, by its name and its system."""

    def __init__(self, args: argparse.Namespace, files: SetFiles) -> None:
        self._files: dict[str, dict[str, str]] = {}
        self._values: dict[str, Floats] = {}
        self._failures: dict[str, InputError] = {}
        taken = set(map(str.casefold, [*BY_NAME, *SETS]))
        for name, *patterns in args.scores:
            if name.casefold() in taken:
                raise InputError(f"--scores {name}: another metric has that name")
            taken.add(name.casefold())
            self._files[name] = _paths_by_system(name, patterns, files, args.as_is)
        self._lower = set(map(str.casefold, args.lower_is_better))
        for name in args.lower_is_better:
            if name.casefold() not in map(str.casefold, self._files):
                raise InputError(f"--lower-is-better {name}: no --scores have that name")

    @property
    def paths(self) -> list[str]:
        return [path for files in self._files.values() for path in files.values()]

    def among_metrics(self, args: argparse.Namespace) -> list[Measure]:
        """Read the files. Scores that `-m` does not place come last."""
        names = list(dict.fromkeys([*args.metrics, *self._files]))
        ours = [name for name in names if name not in self._files]
        measures: list[Measure] = []
        if ours or args.grid:
            measures += grid_metrics(argparse.Namespace(**vars(args) | {"metrics": ours}))
        columns = [name for name in names for _ in SETS.get(name, [name])]
        for place, name in enumerate(columns):
            if name in self._files:
                # A grid has several columns for one name, so there scores stand before or after.
                follows_grid = args.grid and not set(ours).isdisjoint(columns[:place])
                measures.insert(len(measures) if follows_grid else place, self._scores(name, args))
        return measures

    def check(self, system: str, segments: int) -> None:
        """Refuse a system whose files do not hold a score for each of these segments."""
        for files in self._files.values():
            if (path := files[system]) in self._failures:
                raise self._failures[path]
            check_score_count(self._values[path], segments, path)

    def _scores(self, name: str, args: argparse.Namespace) -> Scores:
        files = self._files[name]
        for path in files.values():
            try:
                self._values[path] = read_scores(path, args.encoding, MAX_OUTSIDE_SCORE)
            except (InputError, OSError) as error:
                if not args.keep_going:
                    raise
                if isinstance(error, OSError):
                    error = InputError(error.strerror or error, place=path)
                self._failures[path] = error
        values = {key: self._values[path] for key, path in files.items() if path in self._values}
        return Scores(name, values, higher_is_better=name.casefold() not in self._lower)


def _paths_by_system(
    name: str, patterns: list[str], files: SetFiles, as_is: bool
) -> dict[str, str]:
    systems = files.systems
    if len(patterns) == 1 and has_placeholder(patterns[0], SYSTEM):
        patterns = [filled(patterns[0], files.title, system) for system in systems]
    paths = [path for pattern in patterns for path in matching([filled(pattern, files.title)])]
    if len(paths) != len(systems):
        order = "in the order of -i" + ", after one for the baseline" * bool(files.added_baseline)
        raise InputError(
            f"--scores {name} has {counted(len(paths), 'file')} "
            f"for {counted(len(systems), 'system')}",
            place=files.title,
            hint=f"give a name, then a pattern with {SYSTEM}, or a file for each system {order}",
        )
    _check_order(name, paths, list(systems.values()), as_is)
    return dict(zip(systems, paths, strict=True))


def _check_order(name: str, scores: list[str], systems: list[str], as_is: bool) -> None:
    """A shell puts step10 before step2, and a quoted pattern does not."""
    ours, theirs = names_of_paths(scores), names_of_paths(systems)
    if ours != theirs and sorted(ours) == sorted(theirs):
        at = next(at for at in range(len(ours)) if ours[at] != theirs[at])
        problem = (
            f"{scores[at]} is taken as the {name} of {systems[at]}, "
            "but its name is that of another system"
        )
        hint = "list the files in the order of -i, or quote both patterns"
        Collector(as_is=as_is).report([Fault(problem, hint=hint)])
