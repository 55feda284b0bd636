"""`fastbleu self-bleu`: how alike a set of texts are."""

import argparse
import json
from collections.abc import Iterator

from fastbleu.analysis.self_bleu import SelfBLEUResult, self_bleu_with
from fastbleu.cli.options.metrics import (
    add_flags_of,
    metric_from,
)
from fastbleu.cli.options.one_file import add_score_options, input_from, output_from, parse
from fastbleu.cli.options.reading import add_input_options, reading_from
from fastbleu.cli.parser import Parser, add_work_options, progress_from
from fastbleu.metrics.bleu import BLEU
from fastbleu.readers import read_texts


def main(arguments: list[str]) -> int:
    args = parse(_parser(), arguments)
    metric = metric_from(BLEU, args)
    with output_from(args) as output:
        texts = read_texts(input_from(args), reading_from(args))
        result = self_bleu_with(texts, metric, args.workers, progress_from(args), args.remove_bpe)
        output.writelines(f"{line}\n" for line in _lines(result, args))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="fastbleu self-bleu",
        description="Print the mean of each text's sentence BLEU against all the others, "
        "from 0 to 100. Lower means more diverse.",
    )
    add_score_options(
        parser,
        holds="the texts: one on each line, or a table with --hyp-column",
        width=1,
    )
    add_flags_of(parser, [BLEU])
    add_input_options(parser, references=False)
    add_work_options(parser)
    return parser


def _lines(result: SelfBLEUResult, args: argparse.Namespace) -> Iterator[str]:
    for score in result.sentence_scores.tolist() if args.sentence_level else [result.score]:
        if args.score_only:
            yield f"{score:.{args.width}f}"
        elif args.format == "json":
            rounded = round(score, args.width)
            yield json.dumps({"name": "Self-BLEU", "score": rounded, "signature": result.signature})
        else:
            yield f"Self-BLEU|{result.signature} = {score:.{args.width}f}"
