"""`fastbleu sweep`: rank many systems against the same references."""

import argparse
import os
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import IO, Any

from fastbleu.analysis.changes import CHANGES_BY, changes_between
from fastbleu.analysis.significance import Comparison, check_several
from fastbleu.analysis.sweep import Sweep
from fastbleu.checks.collector import Collector
from fastbleu.checks.findings import Caveat
from fastbleu.cli import in_shell_words, tell
from fastbleu.cli.options.metrics import add_metric_options
from fastbleu.cli.options.outside_scores import (
    ScoreFiles,
    add_score_options,
    parse_with_score_names,
)
from fastbleu.cli.options.reading import add_group_options, add_input_options, reading_from
from fastbleu.cli.output import add_output_options, destination, format_from
from fastbleu.cli.parser import Parser, add_work_options, progress_from
from fastbleu.errors import InputError, check_integer, counted
from fastbleu.inputs.corpus import Corpus
from fastbleu.ranking.naming import check_name, names_of_paths
from fastbleu.ranking.plan import Plan, checked_plan
from fastbleu.ranking.resampling import DEFAULT_RESAMPLES, DEFAULT_SEED
from fastbleu.ranking.scoring import System, scored_table
from fastbleu.ranking.table import Table
from fastbleu.readers import Reading
from fastbleu.readers.align.systems import WholeSystems
from fastbleu.readers.io.locations import check_stdin_once, matching, paths_of
from fastbleu.reports.plot import draw_scores, require_matplotlib
from fastbleu.reports.sheet import FORMATS, Report
from fastbleu.text.texts import Texts

_PICTURES = ("png", "svg", "pdf", "jpg")


def main(arguments: Sequence[str]) -> int:
    args = parse_with_score_names(_parser(), arguments)
    reading = reading_from(args)
    kind = format_from(args, FORMATS)
    picture = args.plot and _picture_format(args.plot, args.output)
    paths, baseline = _systems(args.input, args.names, args.baseline)
    _check_view(args, list(paths), reading)
    plan = _plan(args, baseline)
    score_files = ScoreFiles(args, paths)
    references = [path for location in args.references for path in paths_of(location)]
    inputs = [*references, *paths.values(), *score_files.paths, *filter(None, [args.groups])]
    check_stdin_once(inputs)
    _warn_of_references(list(paths.values()), references, reading)

    # The table is in its place before the plot is drawn, so no fault of the plot can cost it.
    with ExitStack() as plot_file:
        plot = args.plot and _opened_plot(plot_file, args)
        with destination(args) as output:
            table, report = _scored(args, paths, baseline, score_files, plan, reading)
            output.write(report.format(kind, digits=args.width))
        if plot:
            draw_scores(table).savefig(plot, format=picture)
    if table.failures:
        tell(f"{len(table.failures):,} of {counted(len(paths), 'system')} could not be scored")
    return 1 if table.failures or (args.plot and not plot) else 0


def _scored(
    args: argparse.Namespace,
    paths: dict[str, str],
    baseline: str | None,
    score_files: ScoreFiles,
    plan: Plan,
    reading: Reading,
) -> tuple[Table, Report]:
    """The ranking, and what is to be shown of it."""
    measures = score_files.among_metrics(args)
    # A baseline that -i lacks is listed first, but the choice of baseline must not set the order.
    order = list(dict.fromkeys([*matching(args.input), *paths.values()]))
    systems = WholeSystems(order, args.references, reading, args.workers)
    kept: dict[str, Corpus] = {}

    def load(name: str) -> System:
        corpus = systems.read(paths[name])
        score_files.check(name, len(corpus))
        if args.changes:
            kept[name] = corpus
        return System(corpus, systems.labels, systems.lines)

    table = scored_table(
        {name: partial(load, name) for name in paths},
        measures,
        plan,
        lengths=args.lengths,
        keep_going=args.keep_going,
        keep_sentences=args.changes is not None,
        signed=reading.signed,
        wording=in_shell_words,
        workers=args.workers,
        progress=progress_from(args),
    )
    for cause in table.failures.values():
        tell(f"error: {cause}")
    if args.all_pairs:
        check_several(len(table.results))
        return table, Comparison(table)
    if args.changes:
        if table.failures:
            raise InputError("--changes needs both systems")
        first, second = sorted(paths, key=lambda name: name != baseline)
        quote = partial(_quoted, kept[first], kept[second])
        by = args.changes_by or "sentence"
        return table, changes_between(table, first, second, args.changes, by, quote)
    return table, Sweep(table)


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="fastbleu sweep",
        usage="%(prog)s REF... -i HYP... [options]\n"
        "       %(prog)s -i TABLE... --hyp-column NAME --ref-column NAME [options]",
        description="Rank many systems against the same references, by the first metric.",
        epilog="example: fastbleu sweep ref.txt -i 'runs/*/hyp.txt' --baseline step100 -ci",
    )
    add = parser.add_argument
    add("references", nargs="*", metavar="REF", help="a file for each set of references")
    add(
        "-i",
        "--input",
        nargs="+",
        action="extend",
        required=True,
        metavar="HYP",
        help="a file for each system, or quoted patterns, in which ** is any folders",
    )
    add("--names", nargs="+", action="extend", metavar="NAME", help="one for each system of -i")
    add("--keep-going", action="store_true", help="score the rest after a bad file, then exit 1")
    add(
        "--grid",
        nargs="+",
        action="append",
        metavar=("FLAG", "VALUE"),
        help="score with each value of a metric's flag, as in --grid max-order 1 2 4; "
        "repeat it for every combination",
    )

    group = parser.add_argument_group("significance")
    add = group.add_argument
    add("-ci", "--confidence", action="store_true", help="add 95%% bootstrap intervals")
    add("--baseline", metavar="SYSTEM", help="add p-values against this name or file")
    add("--ranks", action="store_true", help="test all pairs; show ranges of ranks, and clusters")
    add("--all-pairs", action="store_true", help="show a p-value for every pair instead")
    add(
        "--changes",
        type=int,
        metavar="N",
        help="for two systems, show instead the N segments that gain most and the N that lose most",
    )
    add(
        "--changes-by",
        type=str.lower,
        choices=CHANGES_BY,
        help="rank --changes by sentence score (default), or by effect on the corpus score",
    )
    add("--test", choices=DEFAULT_RESAMPLES, default="randomization", help="default: %(default)s")
    for flag, test in ("--trials", "randomization"), ("--resamples", "bootstrap"):
        add(flag, type=int, metavar="N", help=f"for {test} (default: {DEFAULT_RESAMPLES[test]})")
    add("--correction", type=str.lower, choices=["holm"], help="adjust p for the number of pairs")
    add(
        "--seed",
        default=os.environ.get("SACREBLEU_SEED", str(DEFAULT_SEED)),
        help=f"a number, or none for a fresh one (default: $SACREBLEU_SEED or {DEFAULT_SEED})",
    )

    add = add_output_options(parser, FORMATS, width="2").add_argument
    parser.set_defaults(width=2)
    add("--lengths", action="store_true", help="add the length ratio and the empty outputs")
    add("--plot", metavar="OUT", help=f"draw the scores as {', '.join(_PICTURES)}; implies -ci")

    add_metric_options(parser)
    add_score_options(parser)
    add_group_options(parser)
    add_input_options(parser)
    add_work_options(parser)
    return parser


def _plan(args: argparse.Namespace, baseline: str | None) -> Plan:
    try:
        seed = None if args.seed.lower() == "none" else int(args.seed)
    except ValueError:
        raise InputError(f"the seed must be a whole number or none, not {args.seed!r}") from None
    return checked_plan(
        baseline=baseline if args.changes is None else None,
        all_pairs=args.all_pairs,
        ranks=args.ranks,
        confidence=args.confidence or bool(args.plot),
        test=args.test,
        trials=args.trials,
        resamples=args.resamples,
        seed=seed,
        correction=args.correction,
    )


def _check_view(args: argparse.Namespace, names: list[str], reading: Reading) -> None:
    if (args.all_pairs or args.changes is not None) and (args.ranks or args.lengths):
        raise InputError(
            "--ranks and --lengths add to the ranking, which --all-pairs and --changes replace"
        )
    if args.changes_by and args.changes is None:
        raise InputError("--changes-by orders the segments of --changes", hint="add --changes 5")
    if args.all_pairs:
        if args.baseline is not None or args.changes is not None:
            raise InputError("--all-pairs goes with neither --baseline nor --changes")
        check_several(len(names))
    if args.changes is not None:
        check_integer("--changes", args.changes, 1)
        if reading.has_labels:
            raise InputError("--changes shows single segments, so it takes no groups")
        if len(names) != 2:
            raise InputError(f"--changes compares two systems, not {len(names):,}")


def _picture_format(path: str, output: str | None) -> str:
    kind = Path(path).suffix.lower().removeprefix(".").replace("jpeg", "jpg")
    if kind not in _PICTURES:
        raise InputError(f"--plot {path}: the name must end in one of .{', .'.join(_PICTURES)}")
    if output and Path(output).resolve() == Path(path).resolve():
        raise InputError(f"--plot and --output both name {path}")
    require_matplotlib()
    return kind


def _opened_plot(stack: ExitStack, args: argparse.Namespace) -> IO[Any] | None:
    """A bad path is reported at once, and the table is made all the same."""
    try:
        return stack.enter_context(destination(args, args.plot, binary=True))
    except OSError as error:
        tell(f"error: {args.plot}: {error.strerror}: there will be a table, but no plot")
        return None


def _systems(
    patterns: list[str], given: list[str] | None, baseline: str | None
) -> tuple[dict[str, str], str | None]:
    """Each system's path by its name, and the baseline's name."""
    paths = matching(patterns)
    names = given or names_of_paths(paths)
    if len(names) != len(paths):
        raise InputError(
            f"--names has {counted(len(names), 'name')}, "
            f"but -i has {counted(len(paths), 'different file')}"
        )
    if baseline is not None and baseline not in names:
        if not Path(baseline).exists():
            check_name("the baseline", baseline, names)
        same = [path for path in paths if os.path.realpath(path) == os.path.realpath(baseline)]
        if not same:
            paths = [baseline, *paths]
            names = [baseline, *given] if given else names_of_paths(paths)
        baseline = names[paths.index(same[0]) if same else 0]
    if len(set(names)) < len(names) or not all(names):
        raise InputError("--names must give each system a name of its own")
    return dict(zip(names, paths, strict=True)), baseline


def _warn_of_references(systems: list[str], references: list[str], reading: Reading) -> None:
    known = set(map(os.path.realpath, references))
    for path in systems:
        # A table may well hold both, in different columns.
        if os.path.realpath(path) in known and reading.hyp_column is None:
            Collector().report(
                [Caveat(f"{path} is scored as a system, but it is also a reference")]
            )


def _quoted(before: Corpus, after: Corpus, index: int) -> tuple[str, str, str]:
    """A segment's first reference, and its two hypotheses."""

    def text(rows: object) -> str:
        assert isinstance(rows, Texts)
        return rows.strings()[0].rstrip()

    old, new = before[index : index + 1], after[index : index + 1]
    return text(old.references), text(old.hypotheses), text(new.hypotheses)
