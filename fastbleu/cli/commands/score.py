"""`fastbleu REF... -i HYP...`: the main job, with sacrebleu's flags and output."""

import argparse
import warnings
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from fastbleu.checks.collector import Collector
from fastbleu.checks.text import LooksTokenized
from fastbleu.cli import tell
from fastbleu.cli.options.metrics import metrics_from
from fastbleu.cli.options.score import parse
from fastbleu.cli.output import destination, paint_for
from fastbleu.cli.parser import progress_from
from fastbleu.cli.system_files import count_systems
from fastbleu.engine.counting import results_of
from fastbleu.engine.tally import Tally
from fastbleu.errors import InputError
from fastbleu.metrics.base import Result, TextMetric
from fastbleu.reports.scores import Score, Spread, Style, scores_json, scores_text

if TYPE_CHECKING:
    from fastbleu.analysis.plan import Plan
    from fastbleu.analysis.sweep import Sweep

# For each system, a value for each metric.
Results = list[list[Result[Any]]]
Scores = list[list[Score]]

# sacrebleu sorts the metrics of a corpus by name, except in a paired test, and scripts count on
# that. A list with any other name keeps its order.
_SORTED_NAMES = frozenset({"bleu", "chrf", "ter", "overlap"})


def main(arguments: list[str]) -> int:
    args = parse(arguments)
    if args.force:
        warnings.simplefilter("ignore", LooksTokenized)
    if args.detail and not args.quiet:
        tell("--detail has nothing to add: only sacrebleu's test sets come with subsets")
    if not args.test and not args.sentence_level and _SORTED_NAMES.issuperset(args.metrics):
        args.metrics.sort()
    _drop_repeated_baseline(args)
    metrics, check = metrics_from(args), partial(_check_systems, args)
    with destination(args) as file:
        style = Style(
            decimals=1 if args.width is None else args.width,
            score_only=args.score_only,
            short=args.short,
            paint=paint_for(file, args),
        )
        if args.sentence_level:
            from fastbleu.cli.sentence_output import write_sentences

            write_sentences(args, metrics, file, style, check)
        elif args.grouped:
            print(_report_of_groups(args, _table(args, metrics), style), file=file)
        else:
            print(_report(args, _scores(args, metrics), style), file=file)
    return 0


def _drop_repeated_baseline(args: argparse.Namespace) -> None:
    """`-i base.txt *.txt` names the baseline twice. Any other repeat is a mistake."""
    if not args.input:
        return
    baseline, *others = args.input
    if args.test and baseline in others:
        args.input = [baseline, *(path for path in others if path != baseline)]
        if not args.quiet:
            tell(f"{baseline} is the baseline, so it is not also tested as a system")
    seen = set()
    for path in args.input:
        if path in seen:
            raise InputError(f"{path} is given twice after -i: name each system once")
        seen.add(path)


def _check_systems(args: argparse.Namespace, systems: int) -> None:
    several = f"{systems} systems were given"
    if not args.input:
        several += " (on stdin a tab separates systems; -i - reads tabs as spaces)"
    if systems > 1 and args.sentence_level:
        raise InputError(f"sentence scores are for one system, but {several}")
    if systems > 1 and args.confidence:
        raise InputError(f"--confidence is for one system, but {several}: use --paired-bs")
    if systems == 1 and args.test:
        raise InputError("a paired test needs a baseline and at least one more system after -i")


def _scores(args: argparse.Namespace, metrics: Sequence[TextMetric[Any]]) -> Scores:
    if args.test or _wants_interval(args):
        return _scores_in(_table(args, metrics))
    return [list(map(Score, results)) for results in _results(args, metrics, keep=False)]


def _wants_interval(args: argparse.Namespace) -> bool:
    """As in sacrebleu, fewer than two resamples mean no interval."""
    return bool(args.confidence and args.confidence_n not in (0, 1))


def _results(args: argparse.Namespace, metrics: Sequence[TextMetric[Any]], keep: bool) -> Results:
    totals: dict[int, list[Tally]] = defaultdict(lambda: list(map(Tally.empty, metrics)))
    for system, chunk in count_systems(
        args, metrics, keep=keep, progress=progress_from(args), check=partial(_check_systems, args)
    ):
        for total, tally in zip(totals[system], chunk.tallies, strict=True):
            total.add(tally)
    collector = Collector()
    return [results_of(tallies, metrics, collector, args.workers) for tallies in totals.values()]


def _plan(args: argparse.Namespace) -> "Plan":
    from fastbleu.analysis.plan import sacrebleu_plan

    if not args.test and not _wants_interval(args):
        return sacrebleu_plan(None, trials=None, resamples=None, seed=None)

    from fastbleu.compat.sacrebleu.metrics.base import seed_from_environment

    seed = seed_from_environment()
    if args.test == "randomization":
        return sacrebleu_plan(args.test, trials=args.paired_ar_n, resamples=None, seed=seed)
    resamples = args.paired_bs_n if args.test else args.confidence_n
    return sacrebleu_plan(args.test, trials=None, resamples=resamples or 0, seed=seed)


def _table(args: argparse.Namespace, metrics: Sequence[TextMetric[Any]]) -> "Sweep":
    """The systems with their groups, their intervals and their p-values against the first."""
    from fastbleu.analysis.naming import metric_labels
    from fastbleu.analysis.sweep import Sweep
    from fastbleu.analysis.sweep_scoring import Ranking
    from fastbleu.analysis.system_scores import Scored

    plan = _plan(args)
    systems = _results(args, metrics, keep=plan.resamples_rows)
    names = _names(args, len(systems))
    table = Sweep(metric_labels(metrics), plan, names[0] if args.test else None)
    ranking = Ranking(table, keep=True, workers=args.workers)
    for name, results in zip(names, systems, strict=True):
        ours, theirs = results[0]._groups, systems[0][0]._groups
        if ours and theirs and not ours.holds_segments_of(theirs):
            raise InputError(
                f"{name} puts other segments in its groups than {names[0]}",
                hint="group by a column on which the tables agree, or score each by itself",
            )
        parts = [result.by() for result in results] if args.grouped else [{}]
        groups = {label: Scored([part[label] for part in parts]) for label in parts[0]}
        ranking.add(name, Scored(results), groups)
    return ranking.finished()


def _scores_in(table: "Sweep") -> Scores:
    """In the order in which the systems were given."""
    fields = table.plan.fields

    def score(name: str, column: int, result: Result[Any]) -> Score:
        interval = table.intervals[name][column] if table.intervals else None
        p_value = table._p_values[name][column] if name in table._p_values else None
        return Score(
            result, interval and Spread(interval.mean, interval.half_width), p_value, fields
        )

    return [
        [score(name, column, result) for column, result in enumerate(results)]
        for name, results in table._results.items()
    ]


def _names(args: argparse.Namespace, systems: int) -> list[str]:
    first = 0 if args.test else 1
    names = args.input or [f"System {first + number}" for number in range(systems)]
    if args.test:
        return [f"Baseline: {names[0]}" if args.input else "Baseline", *names[1:]]
    return names


def _report(args: argparse.Namespace, scores: Scores, style: Style) -> str:
    if len(scores) == 1:
        return (scores_json if args.format == "json" else scores_text)(scores[0], style)

    from fastbleu.reports.system_table import systems_json, systems_table

    systems = list(zip(_names(args, len(scores)), scores, strict=True))
    if args.format == "json":
        return systems_json(systems, style)
    return systems_table(systems, style, latex=args.format == "latex")


def _report_of_groups(args: argparse.Namespace, table: "Sweep", style: Style) -> str:
    """sacrebleu's JSON with further rows. Its other formats have no room for groups."""
    from fastbleu.analysis.sweep_table import MEAN, WHOLE
    from fastbleu.reports.group_scores import Group, groups_json, groups_lines

    bare = style.score_only and len(table) == 1 and args.format in ("json", "text")
    if args.format != "json" and not bare:
        kind = "booktabs" if args.format == "latex" else args.format
        return table.format(kind, digits=style.decimals).removesuffix("\n")
    parts = [(None, table), *table._named_groups.items()]
    groups = [Group(name, _scores_in(part)) for name, part in parts]
    names, columns = list(table._results), range(len(table.labels))
    means = [[table._mean_of_groups(name, column) for column in columns] for name in names]
    if bare:
        return groups_lines(groups, means[0], style, whole=WHOLE, mean=MEAN)
    return groups_json(groups, names, means, style)
