"""`fastbleu explain`: why one pair scored as it did."""

import argparse
import os
import sys
from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import takewhile
from typing import Any

from fastbleu.analysis.alignment import alignment_of
from fastbleu.analysis.explanation import explain
from fastbleu.checks.collector import Collector
from fastbleu.cli.options.metrics import add_flags_of, metric_from, metrics_from
from fastbleu.cli.options.reading import add_input_options, reading_from
from fastbleu.cli.output import add_colour_option, paint_for
from fastbleu.cli.parser import Parser
from fastbleu.errors import InputError, check_integer, counted
from fastbleu.metrics.bleu import BLEU
from fastbleu.metrics.catalogue import BY_NAME
from fastbleu.metrics.overlap import Overlap
from fastbleu.metrics.wer import CER, WER, ErrorRate
from fastbleu.readers.align.aligned import FileChunk, chunks_of_files
from fastbleu.readers.formats.sources import sources_of
from fastbleu.readers.io.blocks import note_absent
from fastbleu.readers.io.cells import without_subwords
from fastbleu.readers.io.locations import STDIN
from fastbleu.reports.alignment import alignment_text
from fastbleu.reports.colour import Paint
from fastbleu.reports.explanation import explanation_text
from fastbleu.text.texts import Texts


def _ngrams(hypothesis: str, references: list[str], args: argparse.Namespace, paint: Paint) -> str:
    bleu, overlap = metric_from(BLEU, args), metric_from(Overlap, args)
    return explanation_text(explain(hypothesis, references, bleu, overlap), paint)


def _edits(
    kind: type[ErrorRate],
    hypothesis: str,
    references: list[str],
    args: argparse.Namespace,
    paint: Paint,
) -> str:
    return alignment_text(alignment_of(hypothesis, references, metric_from(kind, args)), paint)


# What is shown for each name that `-m` takes here.
_VIEWS: dict[str, Callable[[str, list[str], argparse.Namespace, Paint], str]] = {
    "bleu": _ngrams,
    "overlap": _ngrams,
    "wer": partial(_edits, WER),
    "cer": partial(_edits, CER),
}


def main(arguments: list[str]) -> int:
    args = _parser().parse_args(arguments)
    metrics_from(args)  # checks the flags before any file is read
    from_files = args.input is not None or args.line is not None
    hypothesis, *references = _from_files(args) if from_files else _typed(args)
    if args.blank_ref == "missing":
        references = [text for text in references if text.strip()]
    views, paint = dict.fromkeys(map(_VIEWS.__getitem__, args.metrics)), paint_for(sys.stdout, args)
    print("\n\n".join(view(hypothesis, references, args, paint) for view in views))
    return 0


class _MetricsThenTexts(argparse.Action):
    """`-m` takes the names that follow it, and leaves what comes after those to the texts."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        known = {name.lower() for name in BY_NAME}
        names = [*takewhile(known.__contains__, map(str.lower, values))] or values[:1]
        for name, text in zip(names, values, strict=False):
            if name not in _VIEWS:
                raise argparse.ArgumentError(self, f"{text!r} is not one of {', '.join(_VIEWS)}")
        namespace.metrics, namespace.texts = names, [*namespace.texts, *values[len(names) :]]


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="fastbleu explain",
        usage='fastbleu explain "HYPOTHESIS" "REFERENCE"... [options]\n'
        "       fastbleu explain REF... -i HYP --line N [options]",
        description="Show the tokens, n-grams and lengths behind one segment's sentence BLEU, "
        "with word precision, recall and F beside it, or the alignment behind its WER or CER.",
    )
    add = parser.add_argument
    add(
        "texts",
        nargs="*",
        action="extend",
        default=[],
        metavar="TEXT",
        help="a hypothesis and then its references; with --line, the reference files",
    )
    add("-i", "--input", metavar="HYP", help="the file of hypotheses (default: stdin)")
    add("-n", "--line", type=int, metavar="N", help="the segment, from 1, in the references' order")
    add(
        "-m",
        "--metrics",
        nargs="+",
        action=_MetricsThenTexts,
        default=["bleu"],
        metavar="METRIC",
        help=f"one or more of {', '.join(_VIEWS)} (default: bleu)",
    )
    add_colour_option(parser)
    add_flags_of(parser, [BY_NAME[name] for name in _VIEWS])
    add_input_options(parser)
    return parser


def _typed(args: argparse.Namespace) -> list[str]:
    texts: list[str] = args.texts
    if len(texts) < 2:
        raise InputError(
            'give a hypothesis and a reference, each in quotes: fastbleu explain "a cat" "the cat"'
        )
    if all(map(os.path.isfile, texts)):
        raise InputError(
            f"{texts[0]} is a file: to explain one of its lines, "
            "use fastbleu explain REF... -i HYP --line N"
        )
    return (
        without_subwords(Texts.of(texts), args.remove_bpe).strings() if args.remove_bpe else texts
    )


def _from_files(args: argparse.Namespace) -> list[str]:
    """The hypothesis and references on one line. All lines are read, to prove them aligned."""
    if args.line is None:
        raise InputError("say which segment to explain with --line N")
    check_integer("--line", args.line, 1)
    reading = reading_from(args)
    sources = sources_of(args.input or STDIN, args.texts, reading)
    found, total = None, 0
    with closing(chunks_of_files(sources)) as file_chunks:
        for file_chunk in file_chunks:
            total += len(file_chunk)
            if 0 <= (row := args.line - 1 - file_chunk.first) < len(file_chunk):
                line = FileChunk(
                    [block[row : row + 1] for block in file_chunk.blocks], args.line - 1
                )
                found = line.segments()
    if found is None:
        raise InputError(
            f"--line is {args.line:,}, but {sources[0].name} has {counted(total, 'segment')}"
        )
    Collector().report(found.findings)
    note_absent(sources[0].name, found.absent)
    return found.corpus.hypotheses.strings() + found.corpus.references.strings()  # type: ignore[union-attr]
