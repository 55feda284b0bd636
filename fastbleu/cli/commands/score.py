"""`fastbleu REF... -i HYP...`: the main job, with sacrebleu's flags and output."""

import argparse
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from fastbleu.checks.text import LooksTokenized
from fastbleu.cli import tell
from fastbleu.cli.options.metrics import metrics_from
from fastbleu.cli.options.reading import reading_from
from fastbleu.cli.options.score import parse
from fastbleu.cli.output import destination, paint_for, with_warnings
from fastbleu.cli.parser import progress_from
from fastbleu.cli.system_files import count_systems
from fastbleu.engine.files import are_rereadable, review_of_files
from fastbleu.engine.tally import Tally
from fastbleu.errors import InputError
from fastbleu.metrics.text import TextMetric
from fastbleu.ranking.plan import Plan, sacrebleu_plan
from fastbleu.ranking.table import Table
from fastbleu.ranking.tabulation import scored_from, table_of
from fastbleu.readers.io.locations import STDIN
from fastbleu.reports.scores import Style, scores_json, scores_of, scores_text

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
        else:
            report = (_report_of_groups if args.grouped else _report)(
                args, _table(args, metrics), style
            )
            print(with_warnings(args, report), file=file)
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


def _table(args: argparse.Namespace, metrics: Sequence[TextMetric[Any]]) -> Table:
    """The systems with their groups, their intervals and their p-values against the first."""
    plan = _plan(args)
    review = review_of_files(metrics, reading := reading_from(args))

    def count() -> dict[str, list[Tally]]:
        totals: dict[str, list[Tally]] = defaultdict(lambda: list(map(Tally.empty, metrics)))
        for system, chunk in count_systems(
            args,
            review,
            keep=plan.resamples_rows,
            progress=progress_from(args),
            check=partial(_check_systems, args),
        ):
            for total, tally in zip(totals[system], chunk.tallies, strict=True):
                total.add(tally)
        return totals

    can_repeat = are_rereadable([*(args.input or [STDIN]), *args.references, reading.groups])
    totals = review.until_settled(count) if can_repeat else count()
    names = _names(args, len(totals))
    plan = replace(plan, baseline=names[0] if args.test else None)
    scored = (scored_from(tallies, review.metrics, args.workers) for tallies in totals.values())
    systems = zip(names, scored, strict=True)
    return table_of(systems, plan, is_alone=len(names) == 1, workers=args.workers)


def _plan(args: argparse.Namespace) -> Plan:
    # As in sacrebleu, fewer than two resamples mean no interval.
    if not args.test and not (args.confidence and args.confidence_n not in (0, 1)):
        return sacrebleu_plan()

    from fastbleu.compat.sacrebleu.metrics.base import seed_from_environment

    seed = seed_from_environment()
    if args.test == "randomization":
        return sacrebleu_plan(args.test, trials=args.paired_ar_n, seed=seed)
    resamples = args.paired_bs_n if args.test else args.confidence_n
    return sacrebleu_plan(args.test, resamples=resamples or 0, seed=seed)


def _names(args: argparse.Namespace, systems: int) -> list[str]:
    first = 0 if args.test else 1
    names = args.input or [f"System {first + number}" for number in range(systems)]
    if args.test:
        return [f"Baseline: {names[0]}" if args.input else "Baseline", *names[1:]]
    return names


def _report(args: argparse.Namespace, table: Table, style: Style) -> str:
    if len(table.results) == 1:
        scores = scores_of(table)[table.best]
        return (scores_json if args.format == "json" else scores_text)(scores, style)

    from fastbleu.reports.system_table import systems_json, systems_table

    if args.format == "json":
        return systems_json(table, style)
    return systems_table(table, style, latex=args.format == "latex")


def _report_of_groups(args: argparse.Namespace, table: Table, style: Style) -> str:
    """sacrebleu's JSON with further rows. Its other formats have no room for groups."""
    from fastbleu.analysis.sweep import Sweep
    from fastbleu.reports.group_scores import groups_json, groups_lines

    if style.score_only and len(table.results) == 1 and args.format in ("json", "text"):
        return groups_lines(table, style)
    if args.format == "json":
        return groups_json(table, style)
    kind = "booktabs" if args.format == "latex" else args.format
    return Sweep(table).format(kind, digits=style.decimals).removesuffix("\n")
