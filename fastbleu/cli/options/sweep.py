"""The flags of `fastbleu sweep`, checked against each other."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from fastbleu.analysis.changes import CHANGES_BY
from fastbleu.analysis.significance import check_several
from fastbleu.cli.options.metrics import add_metric_options
from fastbleu.cli.options.outside_scores import add_score_options, parse_with_score_names
from fastbleu.cli.options.reading import add_group_options, add_input_options
from fastbleu.cli.output import add_output_options, format_from
from fastbleu.cli.parser import Parser, add_work_options
from fastbleu.cli.sweep_files import SetFiles
from fastbleu.errors import InputError, check_integer, check_nonnegative
from fastbleu.ranking.plan import Plan, checked_plan
from fastbleu.ranking.resampling import DEFAULT_RESAMPLES, DEFAULT_SEED
from fastbleu.reports.plot import require_matplotlib
from fastbleu.reports.sheet import FORMATS

_PICTURES = ("png", "svg", "pdf", "jpg")


def parse(arguments: Sequence[str]) -> argparse.Namespace:
    """With `format` and `picture`, the format of the plot, settled."""
    args = parse_with_score_names(_parser(), arguments)
    args.format = format_from(args, FORMATS)
    args.picture = args.plot and _picture_format(args.plot, args.output)
    has_labels = args.groups is not None or args.group_by is not None
    if (args.all_pairs or args.changes is not None) and (args.ranks or args.lengths):
        raise InputError(
            "--ranks and --lengths add to the ranking, which --all-pairs and --changes replace"
        )
    if args.all_pairs and (args.baseline is not None or args.changes is not None):
        raise InputError("--all-pairs goes with neither --baseline nor --changes")
    if args.changes_by and args.changes is None:
        raise InputError("--changes-by orders the segments of --changes", hint="add --changes 5")
    if args.changes is not None:
        check_integer("--changes", args.changes, 1)
        if has_labels:
            raise InputError("--changes shows single segments, so it takes no groups")
        if args.top is not None or args.fail_if_worse is not None:
            raise InputError("--top and --fail-if-worse need the ranking, which --changes replaces")
    _check_report(args)
    if args.exclude_group and not has_labels:
        raise InputError("--exclude-group needs labels", hint="add --groups or --group-by")
    if args.top is not None:
        check_integer("--top", args.top, 2 if args.all_pairs else 1)
    if args.fail_if_worse is not None:
        check_nonnegative("the margin of --fail-if-worse", args.fail_if_worse)
        if args.baseline is None:
            raise InputError("--fail-if-worse compares with a baseline", hint="add --baseline")
    return args


def _check_report(args: argparse.Namespace) -> None:
    if args.report is None:
        if args.sources is not None:
            raise InputError("--sources are shown in the report", hint="add --report report.html")
    elif Path(args.report).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report {args.report}: the name must end in .html")
    elif Path(args.report).resolve() == Path(args.output).resolve():
        raise InputError(f"--report and --output both name {args.report}")
    elif args.changes is not None:
        raise InputError("--report shows the segments of --changes already: give only one")


def check_view(args: argparse.Namespace, sets: Sequence[SetFiles]) -> None:
    """Refuse a view that these systems cannot fill."""
    systems = len(sets[0].systems)
    if (args.all_pairs or args.changes is not None or args.report) and sets[0].title is not None:
        raise InputError(
            "--all-pairs, --changes and --report are for one test set, so they take no {set}"
        )
    if args.all_pairs:
        check_several(systems)
    if args.changes is not None and systems != 2:
        raise InputError(f"--changes compares two systems, not {systems:,}")


def plan_from(args: argparse.Namespace, baseline: str | None) -> Plan:
    try:
        seed = None if args.seed.lower() == "none" else int(args.seed)
    except ValueError:
        raise InputError(f"the seed must be a whole number or none, not {args.seed!r}") from None
    return checked_plan(
        baseline=baseline if args.changes is None else None,
        all_pairs=args.all_pairs,
        ranks=args.ranks,
        confidence=args.confidence,
        intervals_for_plots=bool(args.plot or args.report),
        test=args.test,
        trials=args.trials,
        resamples=args.resamples,
        seed=seed,
        correction=args.correction,
    )


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="fastbleu sweep",
        usage="%(prog)s REF... -i HYP... [options]\n"
        "       %(prog)s -i TABLE... --hyp-column NAME --ref-column NAME [options]",
        description="Rank many systems against the same references, by the first metric.",
        epilog="examples:\n"
        "  fastbleu sweep ref.txt -i 'runs/*/hyp.txt' --baseline step100 -ci\n"
        "  fastbleu sweep 'refs/{set}.txt' -i 'out/{set}/{system}.txt'",
        formatter_class=argparse.RawDescriptionHelpFormatter,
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
        help="a file for each system, or quoted patterns, in which ** is any folders; "
        "{system} and {set} match as * does, and name the systems and several test sets",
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
    add("--baseline", metavar="SYSTEM", help="add p-values against this name or file, or 'best'")
    add(
        "--fail-if-worse",
        nargs="?",
        type=float,
        const=0.0,
        metavar="MARGIN",
        help="exit with 3 if a system is worse than the baseline on any metric, significantly "
        "and by more than MARGIN points (default: 0)",
    )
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
        help="rank --changes by effect on the corpus score (default), or by sentence score",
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
    add("--top", type=int, metavar="N", help="show only the N best systems, and the baseline")
    add(
        "--exclude-group",
        nargs="+",
        action="extend",
        default=[],
        metavar="LABEL",
        help="leave the segments with these labels out of every figure",
    )
    add("--lengths", action="store_true", help="add the length ratio and the empty outputs")
    add("--plot", metavar="OUT", help=f"draw the scores as {', '.join(_PICTURES)}, with intervals")
    add("--report", metavar="OUT.html", help="write one page that says who wins, and why")
    add("--sources", metavar="FILE", help="a line of source text for each segment, for --report")

    add_metric_options(parser)
    add_score_options(parser)
    add_group_options(parser)
    add_input_options(parser)
    add_work_options(parser)
    return parser


def _picture_format(path: str, output: str | None) -> str:
    kind = Path(path).suffix.lower().removeprefix(".").replace("jpeg", "jpg")
    if kind not in _PICTURES:
        raise InputError(f"--plot {path}: the name must end in one of .{', .'.join(_PICTURES)}")
    if output and Path(output).resolve() == Path(path).resolve():
        raise InputError(f"--plot and --output both name {path}")
    require_matplotlib()
    return kind
