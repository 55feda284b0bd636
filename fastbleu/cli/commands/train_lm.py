"""`fastbleu train-lm`: estimate a back-off model from a text, and write it as ARPA."""

import argparse
import sys

from fastbleu.cli import tell
from fastbleu.cli.input_files import files_read
from fastbleu.cli.options.model_words import add_word_options, named_word_settings
from fastbleu.cli.options.one_file import input_from
from fastbleu.cli.options.reading import add_input_options, reading_from
from fastbleu.cli.output import STDOUT, add_destination_option
from fastbleu.cli.parser import Parser, add_work_options, progress_from
from fastbleu.errors import InputError
from fastbleu.language_models.backoff_model import BackoffModel, write_model
from fastbleu.readers.formats.sources import text_source
from fastbleu.reports.output_files import packed_file


def main(arguments: list[str]) -> int:
    args = _parser().parse_args(arguments)
    source = text_source(args.files or input_from(args), reading_from(args))
    if args.output == STDOUT and sys.stdout.isatty():
        raise InputError("a model is too long for a terminal", hint="name a file with -o")
    progress = progress_from(args)
    with packed_file(args.output, files_read(args)) as file:
        model = BackoffModel.estimate(
            source,
            args.order,
            prune=args.prune,
            discount_fallback=args.discount_fallback,
            skip_symbols=args.skip_symbols,
            as_is=args.as_is,
            workers=args.workers,
            progress=progress,
            **named_word_settings(args),
        )
        write_model(model, file, args.workers, progress)
    if not args.quiet:
        tell(", ".join(f"{order}-grams: {count:,}" for order, count in enumerate(model.counts, 1)))
    return 0


def _threshold(text: str) -> int:
    try:
        return int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"{text!r} is no whole number: write them as in --prune 0 0 1, after the text's name"
        ) from None


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="fastbleu train-lm",
        usage="%(prog)s TEXT... -o OUT [options]",
        description="Estimate an n-gram model by modified Kneser-Ney, as KenLM's lmplz does, "
        "and write it as an ARPA file.",
    )
    parser.set_defaults(file=None)
    named = parser.add_mutually_exclusive_group().add_argument
    named(
        "files",
        nargs="*",
        default=[],
        metavar="TEXT",
        help="files with one text on each line, or tables (default: stdin)",
    )
    named("-i", "--input", metavar="TEXT", help="the same as TEXT")
    add_destination_option(parser, "the model, compressed if it ends in .gz, .bz2 or .xz")
    add = parser.add_argument
    add("--order", type=int, default=5, metavar="N", help="the longest n-grams (default: 5)")
    add(
        "--prune",
        type=_threshold,
        nargs="+",
        metavar="N",
        help="for each order from 1 on, drop the n-grams that occur at most this often; "
        "the last number serves the remaining orders",
    )
    add(
        "--discount-fallback",
        "--discount_fallback",
        action="store_true",
        help="where the text is too small to give discounts, take 0.5, 1 and 1.5",
    )
    add(
        "--skip-symbols",
        "--skip_symbols",
        action="store_true",
        help="drop <s>, </s> and <unk> from the text, rather than refuse it",
    )
    add_word_options(parser, "kenlm, which cuts at ASCII whitespace")
    add_input_options(parser, references=False)
    add_work_options(parser)
    return parser
