"""`fastbleu mbr`: pick the best of several candidates for each segment."""

import argparse
import re
from collections.abc import Sequence
from operator import getitem
from typing import IO, Any

from fastbleu.analysis.mbr import MBRResult, mbr, oracle
from fastbleu.checks.collector import Collector
from fastbleu.checks.pools import broken_winners, skipped_id
from fastbleu.cli.options.metrics import add_metric_options, metrics_from
from fastbleu.cli.options.one_file import add_file_options, input_from
from fastbleu.cli.options.reading import add_input_options, reading_from
from fastbleu.cli.output import add_output_options, destination, format_from
from fastbleu.cli.parser import Parser, add_work_options, progress_from
from fastbleu.errors import InputError, printable
from fastbleu.readers.align.pool_files import PoolFile, read_pools
from fastbleu.reports.json_output import json_lines
from fastbleu.stored import Format
from fastbleu.text.texts import Texts

JSON_FORMAT = Format()

_FORMATS = ("text", "json")
_ROWS_AT_ONCE = 1 << 10
_LINE_BREAK = re.compile(r"\r\n?|\n")


def main(arguments: list[str]) -> int:
    args = _parser().parse_args(arguments)
    args.format = format_from(args, _FORMATS, instead={"jsonl": "json"})
    metric, *others = metrics_from(args)
    if others:
        raise InputError("one metric decides the winners: name only one after -m")
    with destination(args) as output:
        found = _read(args)
        work: dict[str, Any] = {"workers": args.workers, "progress": progress_from(args)}
        pools = found.pools
        if found.references:
            result = oracle(pools, *found.references, metric, **work)
        else:
            result = mbr(pools, metric, weights=found.weights, **work)
        assert isinstance(pools.rows, Texts)
        winners = pools.rows[pools.bounds[:-1] + result.indices].strings()
        if args.format == "json":
            _write_json(winners, result, _ids(found), output)
        else:
            gap = None if isinstance(found.ids, Texts | None) else skipped_id(found.name, found.ids)
            Collector().report([gap, broken_winners(winners)])
            _write_text(winners, output)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="fastbleu mbr",
        description="Print, for each segment, the candidate with the best mean score against all "
        "of that segment's candidates (minimum Bayes risk). The first of tied candidates wins.",
    )
    add_file_options(
        parser,
        holds="the candidates: a line file with -n, an n-best list with --hyp-format, "
        "or else lists in JSON Lines or Parquet",
    )
    add = parser.add_argument
    add(
        "-n",
        "--num-candidates",
        type=int,
        metavar="N",
        help="every N lines, or rows of a table, are one segment's candidates",
    )
    add(
        "-r",
        "--references",
        nargs="+",
        action="extend",
        default=[],
        metavar="REF",
        help="pick by the score against these references instead: the oracle of an n-best list",
    )
    add("--weight-column", metavar="NAME", help="a list of the samples' weights in each row")
    add_output_options(
        parser,
        _FORMATS,
        about="text has a winner on each line; json adds its index and every candidate's score",
    )
    add_metric_options(parser, default=("chrf",))
    add_input_options(parser)
    add_work_options(parser)
    return parser


def _read(args: argparse.Namespace) -> PoolFile:
    path, reading = input_from(args, args.references), reading_from(args)
    if args.weight_column is not None and (args.references or reading.ref_columns):
        raise InputError("weights belong to samples, and references replace those: give only one")
    return read_pools(path, args.references, reading, args.num_candidates, args.weight_column)


def _ids(found: PoolFile) -> Sequence[object]:
    if found.ids is None:
        return []
    return found.ids.strings() if isinstance(found.ids, Texts) else found.ids.tolist()


def _write_json(
    winners: list[str], result: MBRResult, ids: Sequence[object], output: IO[str]
) -> None:
    for start in range(0, len(winners), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        indices = result.indices[rows].tolist()
        pools = [pool.tolist() for pool in result.utilities[rows]]
        fields: dict[str, list[Any]] = {"id": list(ids[rows])} if ids else {}
        fields |= {"index": indices, "text": winners[rows]}
        fields |= {"score": list(map(getitem, pools, indices)), "scores": pools}
        output.write(json_lines(fields, JSON_FORMAT))


def _write_text(winners: list[str], output: IO[str]) -> None:
    lines = [_LINE_BREAK.sub(" ", text) for text in winners]
    shown = map(printable, lines) if output.isatty() else lines
    output.writelines(f"{line}\n" for line in shown)
