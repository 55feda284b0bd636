"""`fastbleu explain`: why one segment scored as it did, or where a recognizer goes wrong."""

import argparse
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any, TypeVar

from fastbleu.analysis.error_summary import error_summaries, ids_of
from fastbleu.analysis.explanation import explain
from fastbleu.checks.blanks import Empties
from fastbleu.checks.review import Review
from fastbleu.cli.options.metrics import add_flags_of, metric_from, metrics_from
from fastbleu.cli.options.reading import add_input_options, reading_from
from fastbleu.cli.output import (
    add_colour_option,
    add_output_options,
    destination,
    format_from,
    paint_for,
    with_warnings,
)
from fastbleu.cli.parser import Parser, add_work_options, progress_from
from fastbleu.engine.file_chunks import inspected
from fastbleu.engine.file_heads import Heads
from fastbleu.engine.files import are_rereadable, review_of_files
from fastbleu.errors import InputError, check_integer, counted
from fastbleu.inputs.align import align
from fastbleu.limits import MAX_SHOWN_STEPS
from fastbleu.metrics.bleu import BLEU
from fastbleu.metrics.catalogue import BY_NAME
from fastbleu.metrics.overlap import Overlap
from fastbleu.parallel import ordered_map, progress_bar
from fastbleu.readers.align.aligned import Segments, chunks_of_files
from fastbleu.readers.formats.sources import sources_of
from fastbleu.readers.io.blocks import note_absent
from fastbleu.readers.io.locations import STDIN
from fastbleu.reports.alignment import ErrorSummary, alignment_text
from fastbleu.reports.colour import Paint
from fastbleu.reports.error_summary import summaries_csv, summaries_json, summary_text
from fastbleu.reports.explanation import explanation_text
from fastbleu.text.alternatives import no_choice
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.cleaning import SUBWORD_STEPS

Outcome = TypeVar("Outcome")

_NGRAMS, _EDITS = ("bleu", "overlap"), ("wer", "cer")
_NAMES = (*_NGRAMS, *_EDITS)

_WRITERS = {"json": summaries_json, "csv": summaries_csv}
_FORMATS = ("text", *_WRITERS)

_SHOWN_ERRORS = 10


def main(arguments: list[str]) -> int:
    args = _parser().parse_args(arguments)
    args.format = format_from(args, _FORMATS)
    metrics_from(args)  # checks the flags before any file is read
    for flag, least in ("line", 1), ("top", 0), ("worst", 0):
        if (value := getattr(args, flag)) is not None:
            check_integer(f"--{flag}", value, least)
    picks = args.line is not None or args.id is not None
    from_files = picks or args.input is not None or _is_one_file(args.texts)
    is_whole = from_files and not picks
    rates = [metric_from(BY_NAME[name], args) for name in _EDITS if name in args.metrics]
    ngrams: list[Any] = [metric_from(BLEU, args), metric_from(Overlap, args)]
    if set(args.metrics).isdisjoint(_NGRAMS):
        ngrams.clear()
    elif is_whole:
        raise InputError(
            "say which segment to explain with --line N or --id ID",
            hint="for the commonest errors of whole files, use -m wer or -m cer",
        )
    elif args.format != "text":
        raise InputError(f"BLEU is explained only as text: {args.format} is for -m wer and -m cer")

    review: Review[Any] = review_of_files([*ngrams, *rates], reading_from(args))
    with destination(args) as file:
        paint, views = paint_for(file, args), []
        if is_whole:
            summaries = _settled(
                lambda: error_summaries(_read(args, review), review, args.worst, args.workers),
                args,
                review,
            )
        else:
            segment = (
                _settled(lambda: _picked(_read(args, review), args), args, review)
                if picks
                else _typed(args, review)
            )
            if ngrams:
                views.append(_ngrams(segment, review.metrics[0], review.metrics[1], paint))
                review = Review(review.metrics[2:])
            summaries = error_summaries([segment], review, 1) if rates else []
        if rates:
            views.append(_edits(summaries, args, is_whole, paint))
        print(with_warnings(args, "\n\n".join(views)), file=file)
    return 0


def _settled(job: Callable[[], Outcome], args: argparse.Namespace, review: Review[Any]) -> Outcome:
    """Files are read again if their later rows call for other settings, as when they are scored."""
    can_repeat = are_rereadable([args.input or STDIN, *args.texts])
    return review.until_settled(job) if can_repeat else job()


def _ngrams(segment: Segments, bleu: BLEU, overlap: Overlap, paint: Paint) -> str:
    if segment.corpus.has_alternatives:
        raise no_choice(bleu.name)
    sides = segment.corpus.hypotheses, segment.corpus.references
    (hypothesis,), references = (side.strings() for side in sides)  # type: ignore[union-attr]
    return explanation_text(explain(hypothesis, references, bleu, overlap), paint)


def _edits(
    summaries: list[ErrorSummary], args: argparse.Namespace, is_whole: bool, paint: Paint
) -> str:
    if args.format in _WRITERS:
        return _WRITERS[args.format](summaries, args.top)
    if is_whole:
        top = _SHOWN_ERRORS if args.top is None else args.top
        return "\n\n".join(summary_text(summary, top, paint) for summary in summaries)
    if (size := max(summary.result.sums.sum() for summary in summaries)) > MAX_SHOWN_STEPS:
        raise InputError(
            f"this alignment has {size:,} steps, past the limit of {MAX_SHOWN_STEPS:,} for text",
            hint="explain a part of it, or use -f json",
        )
    return "\n\n".join(alignment_text(summary, paint) for summary in summaries)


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
            if name not in _NAMES:
                raise argparse.ArgumentError(self, f"{text!r} is not one of {', '.join(_NAMES)}")
        namespace.metrics, namespace.texts = names, [*namespace.texts, *values[len(names) :]]


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="fastbleu explain",
        usage='fastbleu explain "HYPOTHESIS" "REFERENCE"... [options]\n'
        "       fastbleu explain REF... -i HYP --line N [options]\n"
        "       fastbleu explain REF... -i HYP -m wer [options]",
        description="Show the tokens, n-grams and lengths behind one segment's sentence BLEU, "
        "with word precision, recall and F beside it, or the alignment behind its WER or CER. "
        "For whole files, show the commonest errors of WER or CER, and the worst segments.",
    )
    add = parser.add_argument
    add(
        "texts",
        nargs="*",
        action="extend",
        default=[],
        metavar="TEXT",
        help="a hypothesis and then its references; with -i, the reference files",
    )
    add("-i", "--input", metavar="HYP", help="the file of hypotheses (default: stdin)")
    pick = parser.add_mutually_exclusive_group().add_argument
    pick(
        "-n", "--line", type=int, metavar="N", help="one segment, from 1, in the references' order"
    )
    pick("--id", help="one segment, by its id")
    add(
        "-m",
        "--metrics",
        nargs="+",
        action=_MetricsThenTexts,
        default=["bleu"],
        metavar="METRIC",
        help=f"one or more of {', '.join(_NAMES)} (default: bleu)",
    )
    output = add_output_options(parser, _FORMATS)
    purpose = f"errors of each kind to list (default: {_SHOWN_ERRORS} in text, and otherwise all)"
    output.add_argument("--top", type=int, metavar="N", help=purpose)
    purpose = "segments to align, of those with the most edits (default: %(default)s)"
    output.add_argument("--worst", type=int, default=5, metavar="N", help=purpose)
    add_colour_option(output)
    add_flags_of(parser, [BY_NAME[name] for name in _NAMES])
    add_input_options(parser)
    add_work_options(parser)
    return parser


def _is_one_file(texts: list[str]) -> bool:
    """Its hypotheses are then on stdin."""
    return len(texts) == 1 and os.path.isfile(texts[0])  # noqa: PTH113 (text may be no legal path)


def _typed(args: argparse.Namespace, review: Review[Any]) -> Segments:
    texts: list[str] = args.texts
    if len(texts) < 2:
        raise InputError(
            'give a hypothesis and a reference, each in quotes: fastbleu explain "a cat" "the cat"'
        )
    if all(map(os.path.isfile, texts)):
        raise InputError(
            f"{texts[0]} is a file: use fastbleu explain REF... -i HYP, "
            "with --line N for one of its lines"
        )
    if args.remove_bpe:
        texts = SUBWORD_STEPS[args.remove_bpe](Texts.of(texts)).strings()
    references = [text for text in texts[1:] if text.strip() or args.blank_ref != "missing"]
    return Segments(review.admit(align(texts[:1], [references])), {}, [])


def _read(args: argparse.Namespace, review: Review[Any]) -> Iterator[Segments]:
    sources = sources_of(
        args.input or STDIN, args.texts, replace(reading_from(args), keep_ids=True)
    )
    absent = 0
    with (
        closing(chunks_of_files(sources, workers=args.workers)) as file_chunks,
        progress_bar(progress_from(args)) as advance,
    ):
        heads = Heads(review, [name := sources[0].name], is_alone=True)
        opened, empties = heads.opened(file_chunks), Empties()
        for segments, found in ordered_map(
            partial(inspected, heads.inspectors[name]), opened, args.workers
        ):
            review.report(segments.findings)
            review.add(name, found, segments.corpus.first + len(segments.corpus))
            absent, empties = absent + segments.absent, empties.plus(found.empties)
            advance(len(segments.corpus))
            yield segments
    review.close(name)
    review.report_empties(empties._replace(outputs=empties.outputs - absent))
    note_absent(sources[0].name, absent)


def _picked(parts: Iterable[Segments], args: argparse.Namespace) -> Segments:
    """The segment of `--line` or `--id`. All are read, to prove the files aligned."""
    found, total, example = None, 0, None
    for part in parts:
        if args.id is None:
            row = args.line - 1 - total
        elif ids := [str(one) for one in ids_of(part) or ()]:
            row, example = ids.index(args.id) if args.id in ids else -1, example or ids[0]
        else:
            raise InputError(
                "these files have no ids",
                hint="use --line N, or say where the ids are with --table-format or --id-column",
            )
        total += len(part.corpus)
        if found is None and 0 <= row < len(part.corpus):
            found = part[row : row + 1]
    if found is not None:
        return found
    if args.id is None:
        name = args.input or "stdin"
        raise InputError(f"--line is {args.line:,}, but {name} has {counted(total, 'segment')}")
    raise InputError(f"no segment has the id {args.id!r}", hint=f"the first has {example!r}")
