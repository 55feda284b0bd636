"""`fastbleu sweep`: rank many systems against the same references."""

import argparse
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import IO, TYPE_CHECKING, Any

from fastbleu.analysis.changes import CHANGES_BY, Changes, changes_between
from fastbleu.analysis.significance import Comparison, check_several
from fastbleu.analysis.sweep import Sweep
from fastbleu.analysis.sweep_sets import SetSweep
from fastbleu.cli import tell
from fastbleu.cli.gate import check_gate, passes_gate
from fastbleu.cli.options.sweep import check_view, parse, plan_from
from fastbleu.cli.output import destination, with_warnings
from fastbleu.cli.set_scoring import SetScoring
from fastbleu.cli.sweep_files import sets_from
from fastbleu.errors import InputError, counted
from fastbleu.inputs.corpus import Corpus
from fastbleu.ranking.naming import check_name
from fastbleu.ranking.plan import BEST
from fastbleu.ranking.scoring import System
from fastbleu.ranking.sets import SetTables
from fastbleu.ranking.table import Table
from fastbleu.reports.sheet import Report
from fastbleu.text.texts import Texts

if TYPE_CHECKING:
    from fastbleu.cli.sweep_report import ReportWriter

_WORSE = 3


def main(arguments: Sequence[str]) -> int:
    args = parse(arguments)
    sets, baseline = sets_from(args)
    check_view(args, sets)
    plan = plan_from(args, baseline)
    plans = [plan.for_set(own.systems, (other.systems for other in sets)) for own in sets]
    if args.fail_if_worse is not None:
        check_gate(sets, plans)
    keep = args.changes is not None or args.report is not None
    scorings = [SetScoring(args, own, keep=keep) for own in sets]
    inputs = [path for scoring in scorings for path in scoring.inputs]
    writer = None if args.report is None else _report_writer(args)

    # The table is in its place before the plot or the report is made, so neither can cost it.
    with ExitStack() as files, ExitStack() as plot_file:
        page = writer and files.enter_context(destination(args, args.report, also_read=inputs))
        plot = args.plot and _opened_plot(plot_file, args, inputs)
        with destination(args, also_read=inputs) as output:
            tables = {
                own.title or "": scoring.table(own_plan)
                for own, scoring, own_plan in zip(sets, scorings, plans, strict=True)
            }
            failures = [cause for table in tables.values() for cause in table.failures.values()]
            for cause in failures:
                tell(f"error: {cause}")
            _check_excluded(args.exclude_group, list(tables.values()))
            ranking = _ranking(tables, args.top)
            view = _view(args, ranking, scorings[0].systems, baseline)
            output.write(with_warnings(args, view.format(args.format, digits=args.width)))
            output.flush()
        if plot:
            ranking.plot().savefig(plot, format=args.picture)
        plot_file.close()
        if writer and page:
            page.write(writer.html(tables[""], scorings[0].systems))
    if failures:
        systems = sum(len(own.systems) for own in sets)
        tell(f"{len(failures):,} of {counted(systems, 'system')} could not be scored")
    if args.fail_if_worse is not None and not passes_gate(tables, args.fail_if_worse, args.width):
        return _WORSE
    return 1 if failures or (args.plot and not plot) else 0


def _report_writer(args: argparse.Namespace) -> "ReportWriter":
    from fastbleu.cli.sweep_report import ReportWriter

    return ReportWriter(args)


def _check_excluded(labels: list[str], tables: list[Table]) -> None:
    """A misspelt label would leave its group in every figure. One set with the label is enough."""
    titles = {title for table in tables for title in [*table.named_groups, *table.excluded]}
    for label in labels:
        check_name("the label of --exclude-group", label, titles, noun="group")


def _ranking(tables: Mapping[str, Table], top: int | None) -> Sweep | SetSweep:
    if "" in tables:
        return Sweep(tables[""].top(top) if top else tables[""])
    return SetSweep(SetTables(tables).top(top) if top else SetTables(tables))


def _view(
    args: argparse.Namespace,
    ranking: Sweep | SetSweep,
    systems: Mapping[str, System],
    baseline: str | None,
) -> Report:
    if isinstance(ranking, Sweep) and args.all_pairs:
        check_several(len(ranking))
        return Comparison(ranking.table)
    if isinstance(ranking, Sweep) and args.changes:
        return _changes(args, ranking.table, systems, baseline)
    return ranking


def _changes(
    args: argparse.Namespace, table: Table, systems: Mapping[str, System], baseline: str | None
) -> Changes:
    if table.failures:
        raise InputError("--changes needs both systems")
    start = table.best if baseline == BEST and BEST not in table.results else baseline
    first, second = sorted(table.results, key=lambda name: name != start)
    quote = partial(_quoted, systems[first].corpus, systems[second].corpus)
    by = args.changes_by or CHANGES_BY[0]
    return changes_between(table, first, second, args.changes, by, quote)


def _quoted(before: Corpus, after: Corpus, index: int) -> tuple[str, str, str]:
    """A segment's first reference, and its two hypotheses."""

    def text(rows: object) -> str:
        assert isinstance(rows, Texts)
        return rows.strings()[0].rstrip()

    old, new = before[index : index + 1], after[index : index + 1]
    return text(old.references), text(old.hypotheses), text(new.hypotheses)


def _opened_plot(stack: ExitStack, args: argparse.Namespace, inputs: list[str]) -> IO[Any] | None:
    """A bad path is reported at once, and the table is made all the same."""
    try:
        return stack.enter_context(destination(args, args.plot, binary=True, also_read=inputs))
    except OSError as error:
        tell(f"error: {args.plot}: {error.strerror}: there will be a table, but no plot")
        return None
