"""`fastbleu mbr`: pick the best of several candidates for each segment."""

import argparse
import re
from collections.abc import Sequence
from operator import getitem
from typing import IO, Any

import numpy as np

from fastbleu.analysis.mbr import MBRResult, mbr, oracle
from fastbleu.checks.collector import Collector, Stance
from fastbleu.checks.pools import broken_winners, skipped_id
from fastbleu.checks.review import Review
from fastbleu.cli import tell
from fastbleu.cli.options.metrics import add_metric_options, metrics_from
from fastbleu.cli.options.one_file import input_from
from fastbleu.cli.options.reading import add_input_options, reading_from
from fastbleu.cli.output import add_output_options, destination, format_from
from fastbleu.cli.parser import Parser, add_work_options, progress_from
from fastbleu.engine.counting import count, results_of
from fastbleu.errors import InputError, printable
from fastbleu.inputs.containers import Rows
from fastbleu.inputs.corpus import Corpus
from fastbleu.metrics.base import Result
from fastbleu.metrics.text import TextMetric
from fastbleu.readers.align.pool_files import PoolFile, holds_pools, read_pools, read_systems
from fastbleu.readers.io.locations import check_stdin_once, matching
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
    systems = _systems(args)
    with destination(args) as output:
        found = _read(args, systems)
        work: dict[str, Any] = {"workers": args.workers, "progress": progress_from(args)}
        pools = found.pools
        if found.references and not systems:
            result = oracle(
                pools, *found.references, metric, keeps_blanks=args.blank_ref == "empty", **work
            )
        else:
            result = mbr(pools, metric, weights=found.weights, **work)
        assert isinstance(pools.rows, Texts)
        chosen = pools.rows[pools.bounds[:-1] + result.indices]
        winners = chosen.strings()
        gain = _gain(chosen, found, systems, metric, args) if found.references and systems else None
        if args.format == "json":
            _write_json(winners, result, _ids(found), systems, output)
        else:
            gap = None if isinstance(found.ids, Texts | None) else skipped_id(found.name, found.ids)
            Collector().report([gap, broken_winners(winners)])
            _write_text(winners, output)
    if gain:
        tell(gain)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="fastbleu mbr",
        usage="%(prog)s FILE [-n N] [options]\n       %(prog)s -i SYSTEM... [options]",
        description="Print, for each segment, the candidate with the best mean score against all "
        "of that segment's candidates (minimum Bayes risk). The first of tied candidates wins.",
    )
    add = parser.add_argument
    add(
        "files",
        nargs="*",
        metavar="FILE",
        help="the candidates: a line file with -n, an n-best list with --hyp-format, "
        "or else lists in JSON Lines or Parquet (default: stdin)",
    )
    add(
        "-i",
        "--input",
        dest="systems",
        nargs="+",
        action="extend",
        default=[],
        metavar="SYSTEM",
        help="several systems' files, of which line i makes pool i; one file is the same as FILE",
    )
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
        help="pick by the score against these references instead: the oracle of an n-best list. "
        "With several systems they pick nothing, and show the gain over the best one",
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


def _systems(args: argparse.Namespace) -> list[str]:
    """The files that are one system each. There are none if one file, or its shards, has pools."""
    named = [*args.files, *args.systems]
    if len(named) > 1 and args.files:
        raise InputError(
            f"{len(named):,} files were given", hint="name one, or several systems' files after -i"
        )
    args.file, args.input = next(iter(named), None), None
    if len(named) == 1 and (args.files or args.num_candidates is not None):
        return []
    paths = matching(args.systems)
    if len(paths) < 2 or (len(named) == 1 and holds_pools(paths[0], reading_from(args))):
        return []
    if args.num_candidates not in (None, len(paths)) or args.weight_column is not None:
        raise InputError(
            f"each of the {len(paths):,} files gives one candidate to every pool",
            hint="leave out -n and --weight-column",
        )
    return paths


def _read(args: argparse.Namespace, systems: Sequence[str]) -> PoolFile:
    reading = reading_from(args)
    if systems:
        check_stdin_once([*systems, *args.references])
        return read_systems(systems, args.references, reading)
    if args.weight_column is not None and (args.references or reading.ref_columns):
        raise InputError("weights belong to samples, and references replace those: give only one")
    path = input_from(args, args.references)
    return read_pools(path, args.references, reading, args.num_candidates, args.weight_column)


def _gain(
    winners: Texts,
    found: PoolFile,
    systems: Sequence[str],
    metric: TextMetric[Any],
    args: argparse.Namespace,
) -> str:
    """The winners' corpus score beside that of the best single system."""
    review = Review([metric], Stance.REWARD, keeps_blanks=args.blank_ref == "empty")

    def scored(hypotheses: Rows, name: str) -> Result[Any]:
        assert found.references
        corpus = review.admit(Corpus(hypotheses, *found.references), system=name)
        tallies = count(corpus, review.metrics, keep=False, workers=args.workers)
        return results_of(tallies, review.metrics, review, args.workers, name)[0]  # type: ignore[no-any-return]

    rows = np.arange(len(found.pools.rows)).reshape(-1, len(systems))
    scores = {
        path: scored(found.pools.rows[rows[:, at]], path).score for at, path in enumerate(systems)
    }
    result, sign = scored(winners, "the winners"), 1 if metric.higher_is_better else -1
    best = max(scores, key=lambda path: sign * scores[path])
    gain = sign * (result.score - scores[best])
    return (
        f"the winners score {result.metric.name} = {result.score:.2f}, and the best single system, "
        f"{best}, {scores[best]:.2f}: a {'gain' if gain >= 0 else 'loss'} of {abs(gain):.2f}"
    )


def _ids(found: PoolFile) -> Sequence[object]:
    if found.ids is None:
        return []
    return found.ids.strings() if isinstance(found.ids, Texts) else found.ids.tolist()


def _write_json(
    winners: list[str],
    result: MBRResult,
    ids: Sequence[object],
    systems: Sequence[str],
    output: IO[str],
) -> None:
    for start in range(0, len(winners), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        indices = result.indices[rows].tolist()
        pools = [pool.tolist() for pool in result.utilities[rows]]
        fields: dict[str, list[Any]] = {"id": list(ids[rows])} if ids else {}
        fields |= {"index": indices, "text": winners[rows]}
        if systems:
            fields["system"] = [systems[index] for index in indices]
        fields |= {"score": list(map(getitem, pools, indices)), "scores": pools}
        output.write(json_lines(fields, JSON_FORMAT))


def _write_text(winners: list[str], output: IO[str]) -> None:
    lines = [_LINE_BREAK.sub(" ", text) for text in winners]
    shown = map(printable, lines) if output.isatty() else lines
    output.writelines(f"{line}\n" for line in shown)
