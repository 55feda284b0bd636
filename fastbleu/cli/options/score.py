"""The main command's flags: sacrebleu's, our own, and those of sacrebleu that are refused."""

import argparse
import os
from contextlib import suppress
from typing import Any, NoReturn

from fastbleu.cli import COMMANDS
from fastbleu.cli.options.metrics import Kinds, add_metric_options
from fastbleu.cli.options.reading import add_group_options, add_input_options, add_scheduler_option
from fastbleu.cli.output import (
    TABLE_FORMATS,
    add_colour_option,
    add_kept_column_options,
    add_output_options,
    format_from,
)
from fastbleu.cli.parser import Parser, add_work_options
from fastbleu.errors import InputError
from fastbleu.metrics.bleu import BLEU
from fastbleu.metrics.chrf import ChrF
from fastbleu.readers.formats.catalogue import FORMATS
from fastbleu.version import __version__

_REPORT_FORMATS = ("json", "text", "latex")
_FORMATS = (*_REPORT_FORMATS, *TABLE_FORMATS)

_NO_TEST_SETS = (
    "fastbleu downloads no test sets: save one with `sacrebleu -t SET -l PAIR --echo ref`, "
    "and name that file"
)
_REFUSED: dict[str, list[tuple[str, ...]]] = {
    _NO_TEST_SETS: [
        ("-t", "--test-set"),
        ("--download",),
        ("--list",),
        ("--echo",),
        ("--citation", "--cite"),
        ("-ol", "--origlang"),
        ("--subset",),
    ],
    "use it with `fastbleu sweep`": [
        ("--scores", "--lower-is-better", "--baseline", "--ranks", "--names", "--plot"),
        ("--fail-if-worse",),
    ],
}


class _Refuse(argparse.Action):
    def __call__(self, parser: Any, args: Any, values: Any, flag: str | None = None) -> None:
        raise InputError(f"{flag} is not supported: {self.const}")


class _TrialParser(Parser):
    """Gives up silently, and at any abbreviation, which might stand for a flag that it lacks."""

    def __init__(self, **options: Any) -> None:
        super().__init__(add_help=False, allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise argparse.ArgumentError(None, message)


def _parsed(arguments: list[str]) -> Any:
    """Most runs need only BLEU or chrF, and start sooner if no other metric is imported."""
    # To argparse, an unknown flag with a space in its value is a file's name.
    if not any(argument.startswith("-") and " " in argument for argument in arguments):
        with suppress(argparse.ArgumentError):
            return _parser(_TrialParser, only=(BLEU, ChrF)).parse_args(arguments)
    return _parser(Parser).parse_args(arguments)


def parse(arguments: list[str]) -> argparse.Namespace:
    """The flags, checked against each other, with `format` and `grouped` settled."""
    args: argparse.Namespace = _parsed(arguments)
    named = FORMATS.get(args.hyp_format or args.table_format)
    columns = args.ref_column or args.hyp_column is not None
    if not (args.references or columns or args.input or (named and named.both_sides)):
        raise InputError(
            "no references were given: name them first, as in `fastbleu ref.txt -i hyp.txt`, or "
            "name a table's columns with --hyp-column and --ref-column (see --help)"
        )
    args.format = _format(args)
    args.grouped = args.group_by is not None or args.groups is not None
    if args.sentence_level:
        if args.grouped:
            raise InputError(
                "groups have corpus scores, and --sentence-level has a score for each segment",
                hint="to see a label beside each of those, replace --group-by with --keep-column"
                if args.groups is None
                else "leave out one of them; the sentence scores can be joined to the labels by "
                "their lines, or by their ids with --keep-column id",
            )
        if args.confidence or args.test:
            raise InputError("intervals and paired tests are for a corpus, not --sentence-level")
    elif args.format in TABLE_FORMATS and not (args.grouped and args.format == "csv"):
        raise InputError(f"the format {args.format} holds sentence scores: add --sentence-level")
    else:
        for name in "keep_column", "line_numbers", "raw_cells":
            if getattr(args, name):
                flag = f"--{name.replace('_', '-')}"
                raise InputError(f"{flag} is for sentence scores: add --sentence-level")
    return args


def _format(args: argparse.Namespace) -> str:
    if args.sentence_level:
        chosen = format_from(args, ("text", *TABLE_FORMATS), instead={"json": "jsonl"})
    else:
        chosen = format_from(args, _FORMATS)
    if chosen in TABLE_FORMATS:
        return chosen
    if (override := os.environ.get("SACREBLEU_FORMAT", "").lower()) in _REPORT_FORMATS:
        chosen = override
    if args.sentence_level or (args.detail and chosen != "latex"):
        return "text"
    return chosen


def _parser(kind: type[Parser], only: Kinds = ()) -> argparse.ArgumentParser:
    commands = "".join(f"  fastbleu {name:<12}{job}\n" for name, job in COMMANDS.items())
    parser = kind(
        prog="fastbleu",
        usage="fastbleu REF... [-i HYP...] [options]\n"
        "       fastbleu -i TABLE --hyp-column NAME --ref-column NAME [options]\n"
        "       fastbleu COMMAND ...",
        description="Score hypotheses against references, with sacrebleu's flags and output.\n\n"
        f"other commands, each with its own --help:\n{commands}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("references", nargs="*", metavar="REF", help="a file for each reference")
    add(
        "-i",
        "--input",
        nargs="+",
        action="extend",
        metavar="HYP",
        help="a file for each system (default: stdin, where a tab separates systems)",
    )
    add("-V", "--version", action="version", version=f"fastbleu {__version__}")
    add_metric_options(parser, only=only)
    add_input_options(parser)
    add_group_options(parser)
    _add_report_options(parser)
    _add_resampling_options(parser)
    add_scheduler_option(add_work_options(parser))
    for reason, flags in _REFUSED.items():
        for forms in flags:
            add(*forms, nargs="*", action=_Refuse, const=reason, help=argparse.SUPPRESS)
    return parser


def _add_report_options(parser: argparse.ArgumentParser) -> None:
    group = add_output_options(
        parser,
        _FORMATS,
        about="json, text or latex, which SACREBLEU_FORMAT overrides; for groups, also csv; "
        f"for sentence scores, text in place of json, or {', '.join(TABLE_FORMATS)}",
        width="1, and all of them in a table of sentence scores",
    )
    add = group.add_argument
    add("-b", "--score-only", action="store_true", help="print nothing but the score")
    add("-sh", "--short", action="store_true", help="abbreviate the signature in text")
    add("-sl", "--sentence-level", action="store_true", help="print a score for each segment")
    add("--line-numbers", action="store_true", help="number the sentence scores in text too")
    add_kept_column_options(group)
    add("--force", action="store_true", help="do not warn that the text looks tokenized")
    add("-d", "--detail", action="store_true", help=argparse.SUPPRESS)
    add_colour_option(group)


def _add_resampling_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("intervals and paired tests, seeded by SACREBLEU_SEED")
    add = group.add_argument
    add("-ci", "--confidence", action="store_true", help="a 95%% bootstrap interval for one system")
    tests = group.add_mutually_exclusive_group()
    for short, long, test in [
        ("-pbs", "--paired-bs", "bootstrap"),
        ("-par", "--paired-ar", "randomization"),
    ]:
        tests.add_argument(
            short,
            long,
            dest="test",
            action="store_const",
            const=test,
            help=f"a paired {test} test of each system against the first",
        )
    add("-cin", "--confidence-n", type=int, metavar="N", help="resamples (default: 1000)")
    add("-pbsn", "--paired-bs-n", type=int, metavar="N", help="resamples (default: 1000)")
    add("-parn", "--paired-ar-n", type=int, metavar="N", help="trials (default: 10000)")
    # Threads do the work of sacrebleu's processes, so this is accepted and has no effect.
    add("-j", "--paired-jobs", type=int, help=argparse.SUPPRESS)
