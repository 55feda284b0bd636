"""`fastbleu --sentence-level`: a score for each segment, written as the files are read."""

import argparse
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import chain
from typing import IO, Any

from fastbleu.cli import tell
from fastbleu.cli.options.reading import reading_from
from fastbleu.cli.parser import progress_from
from fastbleu.cli.system_files import count_systems
from fastbleu.engine.file_chunks import CountedChunk
from fastbleu.engine.files import review_of_files
from fastbleu.engine.tally import Tally
from fastbleu.errors import InputError, counted
from fastbleu.metrics.text import TextMetric
from fastbleu.reports import sentence_tables
from fastbleu.reports.columns import Columns, columns_beside, rounded
from fastbleu.reports.scores import Score, Style, signature_of
from fastbleu.reports.sentence_lines import ReferenceCount, results_of, sentence_lines


def write_sentences(
    args: argparse.Namespace,
    metrics: Sequence[TextMetric[Any]],
    file: IO[Any],
    style: Style,
    check: Callable[[int], None],
) -> None:
    metrics = [metric.for_sentences() for metric in metrics]
    text = args.format == "text"
    beside = [ReferenceCount(beside=metrics[0], as_is=args.as_is)] if text else []
    review = review_of_files([*metrics, *beside], reading_from(args), by_sentence=True)
    systems = count_systems(
        args,
        review,
        keep=True,
        progress=progress_from(args) and not file.isatty(),  # a bar would break into the lines
        check=check,
    )
    with closing(systems), refusing_deep_cells():
        first = next(systems)  # the settings are chosen by now
        chunks = (chunk for _, chunk in chain([first], systems))
        metrics = review.metrics[: len(metrics)]
        if text:
            numbered = args.line_numbers or bool(args.keep_column)
            for chunk in chunks:
                file.write(sentence_lines(chunk, metrics, style, numbered=numbered))
        else:
            _write_table(args, metrics, chunks, file)


@contextmanager
def refusing_deep_cells() -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise InputError("a cell of --keep-column is nested too deeply to be written") from None


def _write_table(
    args: argparse.Namespace,
    metrics: Sequence[TextMetric[Any]],
    chunks: Iterator[CountedChunk],
    file: IO[Any],
) -> None:
    totals = list(map(Tally.empty, metrics))

    def batches() -> Iterator[Columns]:
        for chunk in chunks:
            for total, tally in zip(totals, chunk.tallies, strict=True):
                total.add(replace(tally, blocks=[]))
            numbers = {"line": chunk.lines.tolist()} | {
                result.metric.name: rounded(result.sentence_scores, args.width)
                for result in results_of(chunk, metrics)
            }
            yield columns_beside(numbers, chunk.kept)

    def signatures() -> dict[str, str]:
        return {
            metric.name: signature_of(Score(total.result(metric)).fields)
            for metric, total in zip(metrics, totals, strict=True)
        }

    write_table(args, file, batches(), signatures)


def write_table(
    args: argparse.Namespace,
    file: IO[Any],
    batches: Iterable[Columns],
    signatures: Callable[[], Mapping[str, str]],
) -> None:
    """Write any scores in `args.format`, and then the notes. `signatures` is called last."""
    changed = 0
    if args.format == "parquet":
        sentence_tables.write_parquet(file, batches, signatures)
    elif args.format == "jsonl":
        sentence_tables.write_json_lines(file, batches)
    else:
        delimiter = "," if args.format == "csv" else "\t"
        changed = sentence_tables.write_delimited(file, batches, delimiter, raw=args.raw_cells)
    file.flush()
    if args.quiet:
        return
    for name, signature in signatures().items():
        tell(f"{name}|{signature}")
    if changed:
        tell(
            f"{counted(changed, 'kept cell')} gained an apostrophe, quotes or escapes, so that "
            "no spreadsheet or terminal acts on one: --raw-cells writes them as they are"
        )
