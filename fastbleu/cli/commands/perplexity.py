"""`fastbleu perplexity`: from a model's log-probabilities, or of texts under an n-gram model."""

import argparse
import math
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import reduce
from typing import Any

from fastbleu.arrays import Array
from fastbleu.checks.collector import Collector
from fastbleu.checks.findings import Finding
from fastbleu.checks.model_texts import no_probability
from fastbleu.cli.options.metrics import word_settings_from
from fastbleu.cli.options.model_words import add_word_options, named_word_settings
from fastbleu.cli.options.one_file import add_file_options, add_sentence_options, input_from
from fastbleu.cli.options.reading import (
    add_input_options,
    add_scheduler_option,
    client_from,
    reading_from,
)
from fastbleu.cli.output import (
    TABLE_FORMATS,
    add_kept_column_options,
    add_output_options,
    destination,
    format_from,
)
from fastbleu.cli.parser import Parser, add_work_options, progress_from
from fastbleu.cli.perplexity_output import DECIMALS, Scores, write_scores
from fastbleu.engine.tally import Tally
from fastbleu.errors import InputError, Place
from fastbleu.language_models.backoff_model import BackoffModel
from fastbleu.language_models.functions import perplexity
from fastbleu.language_models.model_result import NGramResult
from fastbleu.language_models.ngram_model import SMOOTHING, NGramModel
from fastbleu.language_models.perplexity import Perplexity, PerplexityResult, check_anything_scored
from fastbleu.language_models.scoring import ScoredChunk, reported
from fastbleu.language_models.text_stream import readers_of
from fastbleu.metrics.base import Source
from fastbleu.parallel import progress_bar
from fastbleu.readers import read_segments
from fastbleu.readers.align.logprob_files import Logprobs, place_in_file, read_array, read_logprobs
from fastbleu.readers.formats.base import Source as FileSource
from fastbleu.readers.formats.sources import hypothesis_source, text_source
from fastbleu.readers.io.cells import last_filled
from fastbleu.readers.io.shards import Shard

_FORMATS = ("text", "json", *TABLE_FORMATS)

# The options that only some kinds of input can use.
_FOR_TRAINING = ("order", "smooth_method", "smooth_value")
_FOR_WORDS = ("tokenize", "lowercase", "normalize")
_FOR_ARRAY = ("lengths", "mask", "counts", "texts")
_FOR_RECORDS = ("logprob_column", "count_column")


def main(arguments: list[str]) -> int:
    args = _parse(arguments)
    path = input_from(args, [vars(args)[option] for option in ("train", "model", *_FOR_ARRAY)])
    with destination(args) as file:
        if args.model is not None or args.train is not None:
            # A bar would break into lines that go to the same terminal.
            progress = progress_from(args) and not (args.sentence_level and file.isatty())
            with closing(_from_texts(path, args, progress)) as parts:
                write_scores(args, file, parts)
        elif Shard(path).suffix == ".npy":
            write_scores(args, file, [_from_array(path, args)])
        else:
            write_scores(args, file, _from_records(path, args))
    return 0


def _parse(arguments: list[str]) -> argparse.Namespace:
    """The flags, checked against each other, with `format` settled."""
    args = _parser().parse_args(arguments)
    given, args.format = args.format, format_from(args, _FORMATS, instead={"jsonl": "json"})
    if not args.sentence_level:
        _refuse(args, ["keep_column", "raw_cells"], "is for each text's score: add -sl")
        if args.format in TABLE_FORMATS:
            table = f"the format {given}" if given else args.output
            raise InputError(
                f"{table} is a table of each text's score",
                hint="add -sl, or write the whole file's score as text or JSON",
            )
    for_logprobs = ["base", *_FOR_ARRAY, *_FOR_RECORDS]
    if args.model is not None:
        _refuse(args, ["train", *_FOR_TRAINING, *for_logprobs], "does not apply with --model")
        return args
    _refuse(args, ["scheduler"], "applies to --model only")
    if args.train is not None:
        _refuse(args, for_logprobs, "does not apply with --train")
    else:
        _refuse(args, _FOR_TRAINING, "applies to an n-gram model: give --train FILE")
        _refuse(
            args,
            [*_FOR_WORDS, "remove_bpe"],
            "applies to an n-gram model: give --model FILE or --train FILE",
        )
    return args


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="fastbleu perplexity",
        usage="%(prog)s FILE [options]\n       %(prog)s FILE --model FILE [options]",
        description="Print perplexity, weighted by token, from a file of log-probabilities; "
        "or score texts with an ARPA file (--model), or with a model fitted here (--train).",
    )
    add_file_options(
        parser, holds="log-probabilities as JSON Lines, Parquet or .npy; with a model, the texts"
    )
    output = add_output_options(
        parser,
        _FORMATS,
        about=f"text or json; with -sl, also {', '.join(TABLE_FORMATS)}",
        width=f"{DECIMALS}, and all of them in a table",
    )
    add_sentence_options(output)
    add_kept_column_options(output)

    add = parser.add_argument_group("log-probabilities").add_argument
    add("--base", type=_base, help="of the logarithms, such as 2 or 10 (default: e)")
    add(
        "--logprob-column",
        metavar="NAME",
        help="a name or a path (default: where servers put them)",
    )
    add("--count-column", metavar="NAME", help="in JSON Lines of sums: the number of tokens")
    add("--lengths", metavar="FILE.npy", help="for a padded .npy: the length of each row")
    add("--mask", metavar="FILE.npy", help="for a padded .npy: 1 where a value is scored")
    add("--counts", metavar="FILE.npy", help="for a .npy of sums: the numbers of tokens")
    add(
        "--texts",
        metavar="FILE",
        help="for a .npy: the texts, for values per word and per byte; "
        "in JSON Lines, name their column with --hyp-column",
    )

    add = parser.add_argument_group("an n-gram model").add_argument
    add("--model", metavar="FILE", help="an ARPA file, from `fastbleu train-lm` or KenLM")
    add("--train", metavar="FILE", help="or else the texts to fit a model of nltk.lm on")
    add("--order", type=int, metavar="N", help="the n-grams' length (default: 2)")
    add("-s", "--smooth-method", type=str.lower, choices=SMOOTHING, help="(default: add-k)")
    add(
        "-sv",
        "--smooth-value",
        type=float,
        metavar="X",
        help="k (default: 1), or Kneser-Ney's discount (default: 0.1)",
    )
    add_word_options(parser, "what the model records, else kenlm; with --train, 13a")
    add_input_options(parser, references=False)
    add_scheduler_option(add_work_options(parser))
    return parser


def _base(text: str) -> float:
    try:
        return math.e if text.lower() == "e" else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"give e or a number, not {text!r}") from None


def _refuse(args: argparse.Namespace, options: Sequence[str], reason: str) -> None:
    for option in options:
        if (value := vars(args)[option]) is not None and value is not False:
            raise InputError(f"--{option.replace('_', '-')} {reason}")


def _shared(args: argparse.Namespace) -> dict[str, Any]:
    base = math.e if args.base is None else args.base
    return {"base": base, "as_is": args.as_is, "workers": args.workers}


def _from_array(path: str, args: argparse.Namespace) -> Scores:
    _refuse(args, [*_FOR_RECORDS, "keep_column"], "applies to JSON Lines, not to a .npy file")
    named = {option: vars(args)[option] for option in ("lengths", "mask", "counts")}
    arrays: dict[str, Any] = {
        option: read_array(name) for option, name in named.items() if name is not None
    }
    logprobs, texts = read_array(path), None
    if args.texts is not None:
        texts = read_segments(args.texts, reading_from(args))
        rows = len(logprobs) if logprobs.ndim > 1 or (logprobs.ndim and "counts" in arrays) else 1
        texts = texts[: max(rows, last_filled(texts))]
    return Scores(perplexity(logprobs, texts=texts, **arrays, **_shared(args)))


def _from_records(path: str, args: argparse.Namespace) -> Iterator[Scores]:
    _refuse(args, ["texts"], "applies to a .npy file: in JSON Lines, give --hyp-column")
    _refuse(args, _FOR_ARRAY, "applies to a .npy file, not to JSON Lines")
    metric, reading, collector = Perplexity(as_is=args.as_is), reading_from(args), Collector()
    metric.examine([], **_shared(args))  # checks the options, so that no line is blamed for them
    total = Tally.empty(metric)
    # Each batch waits for the next, so that a short file that is refused prints no score.
    waiting: list[Scores] = []
    for batch in read_logprobs(path, reading, args.logprob_column, args.count_column):
        rows, first = _statistics(batch, args, collector), total.segments
        total.add(Tally.of(rows, None, keep=False))
        if args.sentence_level:
            yield from waiting
            # Unlike the whole file, a batch may have nothing to score.
            result = PerplexityResult(metric, rows.sum(axis=0), len(rows), Source(), rows, 1)
            waiting = [Scores(result, first, batch.kept)]
    whole = total.result(metric, args.workers)
    yield from waiting or [Scores(whole)]


def _statistics(batch: Logprobs, args: argparse.Namespace, collector: Collector) -> Array:
    """The batch's rows. An error or a finding names a line of the file, rather than a row."""

    def examine(rows: slice) -> tuple[Array, list[Finding]]:
        counts, texts = (cells and cells[rows] for cells in (batch.counts, batch.texts))
        return Perplexity().examine(batch.values[rows], counts=counts, texts=texts, **_shared(args))

    try:
        statistics, findings = examine(slice(None))
    except InputError:
        for row in range(len(batch.values)):
            try:
                examine(slice(row, row + 1))
            except InputError as error:
                raise error.at(place_in_file(error, batch.where(row))) from None
        raise
    collector.report(_placed(finding, batch) for finding in findings)
    return statistics


def _placed(finding: Finding, batch: Logprobs) -> Finding:
    if isinstance(finding.place, Place) and finding.place.row is not None:
        return finding.at(place_in_file(finding, batch.where(finding.place.row)))
    return finding


def _from_texts(
    path: str, args: argparse.Namespace, progress: bool
) -> Generator[Scores, None, None]:
    *training, source = _text_sources([args.train, path] if args.train else [path], args)
    settings, each = named_word_settings(args), args.sentence_level
    with client_from(args) as client, progress_bar(progress, unit="texts") as advance:
        if client is None:
            model = (
                _fitted(training[0], args)
                if training
                else BackoffModel.load(args.model, **settings)
            )
            scorer = model.scorer(args.as_is)
            chunks = scorer.chunks(readers_of(source, scorer.unit, args.as_is), args.workers)
        else:
            from fastbleu.language_models.backoff_cluster import scored_on

            chunks = scored_on(client, source, args.model, settings, each, args.as_is)
        with closing(chunks):
            parts: Iterable[ScoredChunk] = reported(chunks, advance, Collector(as_is=args.as_is))
            for chunk in parts if each else [reduce(ScoredChunk.summed, parts)]:
                result = NGramResult.of(chunk.metric, [chunk.totals])
                if not each:
                    check_anything_scored(result.sums, chunk.size)
                    Collector().report([no_probability(result.cross_entropy, result.unknown_words)])
                # Of the options for reading, only this one changes the text.
                signed = replace(result, source=Source(remove_bpe=args.remove_bpe))
                yield Scores(signed, chunk.first, chunk.kept)


def _fitted(training: FileSource, args: argparse.Namespace) -> NGramModel:
    given = {"order": args.order, "smooth": args.smooth_method, "smooth_value": args.smooth_value}
    settings = {name: value for name, value in given.items() if value is not None}
    model = NGramModel(**settings, **word_settings_from(args))
    return model.fit(training, as_is=args.as_is, workers=args.workers)


def _text_sources(paths: Sequence[str], args: argparse.Namespace) -> list[FileSource]:
    """If only one of the files is a table, the column is that file's."""
    reading = reading_from(args)
    readings = [*[replace(reading, keep_columns=())] * (len(paths) - 1), reading]
    if len(paths) > 1:
        plain = replace(reading, hyp_column=None, keep_columns=())
        tables = [not hypothesis_source(path, plain).format.is_plain for path in paths]
        if sum(tables) == 1:
            other = tables.index(False)
            readings[other] = replace(readings[other], hyp_column=None)
    return list(map(text_source, paths, readings))
