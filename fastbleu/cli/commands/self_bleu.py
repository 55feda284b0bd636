"""`fastbleu self-bleu`: how alike a set of texts are."""

import argparse

from fastbleu.analysis.self_bleu import SelfBLEUResult, self_bleu_with
from fastbleu.cli.options.metrics import add_flags_of, metric_from
from fastbleu.cli.options.one_file import add_file_options, add_sentence_options, input_from
from fastbleu.cli.options.reading import add_input_options, reading_from
from fastbleu.cli.output import add_output_options, destination, format_from, with_warnings
from fastbleu.cli.parser import Parser, add_work_options, progress_from
from fastbleu.metrics.bleu import BLEU
from fastbleu.readers import read_texts
from fastbleu.reports.json_output import json_lines
from fastbleu.stored import Format

JSON_FORMAT = Format()

_FORMATS = ("text", "json")


def main(arguments: list[str]) -> int:
    args = _parser().parse_args(arguments)
    args.format = format_from(args, _FORMATS, instead={"jsonl": "json"})
    metric = metric_from(BLEU, args)
    with destination(args) as output:
        texts = read_texts(input_from(args), reading_from(args))
        result = self_bleu_with(texts, metric, args.workers, progress_from(args), args.remove_bpe)
        output.write(with_warnings(args, _lines(result, args)))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="fastbleu self-bleu",
        usage="%(prog)s FILE [options]",
        description="Print the mean of each text's sentence BLEU against all the others, "
        "from 0 to 100. Lower means more diverse.",
    )
    add_file_options(parser, holds="the texts: one on each line, or a table with --hyp-column")
    add_sentence_options(add_output_options(parser, _FORMATS, width="1"))
    parser.set_defaults(width=1)
    add_flags_of(parser, [BLEU])
    add_input_options(parser, references=False)
    add_work_options(parser)
    return parser


def _lines(result: SelfBLEUResult, args: argparse.Namespace) -> str:
    scores = result.sentence_scores.tolist() if args.sentence_level else [result.score]
    if args.format == "json" and not args.score_only:
        rounded = [round(score, args.width) for score in scores]
        fields = {"name": "Self-BLEU", "score": rounded, "signature": result.signature}
        return json_lines(fields, JSON_FORMAT)
    label = "" if args.score_only else f"Self-BLEU|{result.signature} = "
    return "".join(f"{label}{score:.{args.width}f}\n" for score in scores)
