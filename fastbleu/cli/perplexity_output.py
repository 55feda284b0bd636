"""What `fastbleu perplexity` writes: one score, or each text's as a line or in a table."""

import argparse
from collections.abc import Iterable, Iterator
from typing import IO, Any, NamedTuple

import numpy as np

from fastbleu.arrays import Array
from fastbleu.cli.output import with_warnings
from fastbleu.cli.sentence_output import refusing_deep_cells, write_table
from fastbleu.errors import printable
from fastbleu.language_models.model_result import NGramResult
from fastbleu.language_models.perplexity import TOKENS, PerplexityResult
from fastbleu.reports.columns import Columns, as_text, columns_beside, filled, rounded
from fastbleu.reports.json_output import json_lines
from fastbleu.stored import Format

JSON_FORMAT = Format()

DECIMALS = 4

_ROWS_AT_ONCE = 1 << 14


class Scores(NamedTuple):
    """The result for some texts, after `first` earlier ones, and the columns kept beside them."""

    result: PerplexityResult
    first: int = 0
    kept: dict[str, list[Any]] = {}  # noqa: RUF012 (it is never changed)


class _Batch(NamedTuple):
    signature: str
    lines: list[int]
    values: dict[str, Array]
    kept: dict[str, list[Any]]


def write_scores(args: argparse.Namespace, file: IO[Any], parts: Iterable[Scores]) -> None:
    """Without `--sentence-level` there is one part."""
    batches = _sentence_batches(parts) if args.sentence_level else map(_corpus_batch, parts)
    with refusing_deep_cells():
        if args.format in ("text", "json"):
            file.writelines(with_warnings(args, _lines(batch, args)) for batch in batches)
        else:
            _write_table(args, file, batches)


def _corpus_batch(scores: Scores) -> _Batch:
    result, names = scores.result, ["score", "cross_entropy", "tokens"]
    if result.has_texts:
        names += ["word_perplexity", "byte_perplexity", "bits_per_byte"]
    if isinstance(result, NGramResult):
        names += ["unknown_words", "score_without_unknown"]
    return _Batch(result.signature, [], {n: np.array([getattr(result, n)]) for n in names}, {})


def _sentence_batches(parts: Iterable[Scores]) -> Iterator[_Batch]:
    for result, first, kept in parts:
        values = {
            "score": result.sentence_scores,
            "cross_entropy": result.sentence_cross_entropies,
            "tokens": result.statistics[:, TOKENS].astype(np.int64),
        }
        if isinstance(result, NGramResult):
            values["log10"] = result.sentence_log10
            values["unknown_words"] = result.sentence_unknown_words
        for start in range(0, result.segments, _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            yield _Batch(
                result.signature,
                list(range(first + 1, first + 1 + result.segments)[rows]),
                {name: column[rows] for name, column in values.items()},
                {name: cells[rows] for name, cells in kept.items()},
            )


def _write_table(args: argparse.Namespace, file: IO[Any], batches: Iterable[_Batch]) -> None:
    signatures = {}

    def columns(batch: _Batch) -> Columns:
        signatures["perplexity"] = batch.signature
        numbers = {name: rounded(column, args.width) for name, column in batch.values.items()}
        return columns_beside({"line": batch.lines, **numbers}, batch.kept)

    write_table(args, file, map(columns, batches), lambda: signatures)


def _lines(batch: _Batch, args: argparse.Namespace) -> str:
    width = DECIMALS if args.width is None else args.width
    if args.format == "json" and not args.score_only:
        return _json_lines(batch, width)
    values = {"score": batch.values["score"]} if args.score_only else batch.values
    template, *others = (
        ("" if name == "score" else f"{name} = ") + ("%d" if v.dtype.kind == "i" else f"%.{width}f")
        for name, v in values.items()
    )
    if others:
        signature = batch.signature.replace("%", "%%")
        template = f"perplexity|{signature} = {template} ({' '.join(others)})"
    columns = [column.tolist() for column in values.values()]
    if batch.kept:
        template = f"%d\t{template}" + "\t%s" * len(batch.kept)
        kept = ([printable(as_text(cell)) for cell in cells] for cells in batch.kept.values())
        columns = [batch.lines, *columns, *kept]
    return filled(template + "\n", columns)


def _json_lines(batch: _Batch, width: int) -> str:
    numbers = {name: rounded(column, width) for name, column in batch.values.items()}
    fields = {"name": "perplexity", **numbers, "signature": batch.signature}
    return json_lines(
        fields | ({"line": batch.lines} if batch.kept else {}), JSON_FORMAT, batch.kept
    )
