"""`fastbleu filter`: keep the rows of parallel files whose score is within limits."""

import argparse
import math
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fastbleu.checks.collector import Collector, Stance
from fastbleu.cli import tell
from fastbleu.cli.input_files import files_read
from fastbleu.cli.options.metrics import add_metric_options, metrics_from
from fastbleu.cli.options.model_words import named_word_settings
from fastbleu.cli.options.reading import add_input_options, reading_from
from fastbleu.cli.parser import Parser, add_work_options, progress_from
from fastbleu.cli.passing_rows import Verdicts, check_copyable, copy_passing
from fastbleu.engine.files import count_pass, review_of_files
from fastbleu.errors import InputError, counted
from fastbleu.metrics.base import Metric, Result
from fastbleu.metrics.wer import ErrorRate, ErrorRateResult
from fastbleu.parallel import for_each, progress_bar
from fastbleu.readers.align.aligned import FileChunk, chunks_of_texts
from fastbleu.readers.align.passes import single_pass
from fastbleu.readers.formats.base import Source
from fastbleu.readers.formats.catalogue import format_by_suffix
from fastbleu.readers.formats.lines import LINES
from fastbleu.readers.formats.sources import leader_of, reference_sources, sources_of, text_source
from fastbleu.readers.io.cells import Cells
from fastbleu.readers.io.locations import STDIN, paths_of
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.io.shards import shards_of
from fastbleu.readers.options import Reading
from fastbleu.reports.output_files import packed_file
from fastbleu.reports.sentence_lines import results_of
from fastbleu.tokenizers.units import Unit, without_trailing_whitespace

# Each chunk's scores, and its kept columns.
Scored = Generator[tuple[Result[Any], dict[str, list[Any]]], None, None]


@dataclass(slots=True)
class _Noted(FileChunk):
    """Keeps, beside its rows' scores, whether each has text once cleaned, and what its id is."""

    unit: Unit | None

    def parsed(self) -> Parsed:
        parsed = FileChunk.parsed(self)
        assert parsed.hypotheses is not None
        ours, theirs = parsed.hypotheses, parsed.references
        if (unit := self.unit) and unit.clean:
            ours = without_trailing_whitespace(unit.cleaned(ours))
            cleaned = (unit.for_references.cleaned(one.texts) for one in theirs)
            theirs = [
                Cells(without_trailing_whitespace(texts), one.counts)
                for texts, one in zip(cleaned, theirs, strict=True)
            ]
        filled = ours.sizes > 0
        if theirs:
            filled &= np.any([one.without_blanks().lengths for one in theirs], axis=0)
        parsed.kept = {"filled": filled.tolist()}
        if parsed.ids is not None:
            parsed.kept["id"] = parsed.ids.strings()
        return parsed


def main(arguments: list[str]) -> int:
    args = _parse(arguments)
    reading = reading_from(args)
    if args.model is None:
        scored_files, score = sources_of(args.input or STDIN, args.texts, reading), _by_metric
    else:
        scored_files, score = [text_source(args.input or STDIN, reading)], _by_model
    if (leader := scored_files[leader_of(scored_files)]).format.is_ranked:
        raise InputError(
            f"{leader.name} is {leader.format.what}, which does not fix the order of the rows",
            hint="filter files that have one row for each segment",
        )
    files = _files_to_copy(args.files, scored_files, reading)
    with ExitStack() as stack:
        create = _creator(args, files, stack)
        outputs = [[create(shard.path) for shard in source.shards] for source in files]
        verdicts = stack.enter_context(closing(Verdicts(by_id=any(s.has_ids for s in files))))
        lowest, highest = math.inf, -math.inf
        for result, kept in stack.enter_context(closing(score(scored_files, args))):
            scores, filled = result.sentence_scores, np.array(kept["filled"], bool)
            if isinstance(result, ErrorRateResult):
                hits, substitutions, deletions, insertions = result.statistics.T
                filled &= hits + substitutions + np.minimum(deletions, insertions) > 0
            verdicts.add((scores >= args.min) & (scores <= args.max), filled, kept.get("id"))
            lowest = np.fmin.reduce(scores[filled], initial=lowest)
            highest = np.fmax.reduce(scores[filled], initial=highest)
        for_each(
            lambda at: copy_passing(files[at], verdicts, outputs[at]),
            range(len(files)),
            args.workers,
        )
    if not args.quiet:
        share = f"{verdicts.passed / verdicts.rows:.1%}"
        parts = [f"kept {verdicts.passed:,} of {counted(verdicts.rows, 'row')} ({share})"]
        if verdicts.empty:
            parts.append(f"{verdicts.empty:,} had an empty text")
        if lowest <= highest:
            parts.append(_about_scores(result.metric, lowest, highest, args))
        tell("; ".join(parts))
    return 0


def _about_scores(
    metric: Metric[Any], lowest: float, highest: float, args: argparse.Namespace
) -> str:
    """The scale and the direction, since a limit that mistakes either still keeps some rows."""
    if metric.higher_is_better:
        better, flag, keeps_worst = "higher", "--max", args.min == -math.inf
    else:
        better, flag, keeps_worst = "lower", "--min", args.max == math.inf
    text = f"{metric.name} ran from {lowest:,.1f} to {highest:,.1f}, and {better} is better"
    return f"{text}, so {flag} keeps the worst rows" if keeps_worst else text


def _parse(arguments: list[str]) -> argparse.Namespace:
    args = _parser().parse_args(arguments)
    if (args.min, args.max) == (-math.inf, math.inf):
        raise InputError("no limit was given", hint="give --min, --max or both")
    if not args.min <= args.max:
        raise InputError(f"no score is at least {args.min:g} and at most {args.max:g}")
    if args.model is None:
        args.metrics = args.metrics or ["chrf"]
        return args
    if args.metrics:
        raise InputError("either a metric or a model gives the scores: leave out -m or --model")
    if len(texts := [*args.texts, *filter(None, [args.input])]) > 1 or args.ref_column:
        raise InputError("a model scores one file, with no references", hint="see --files")
    args.input = texts[0] if texts else None
    return args


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="fastbleu filter",
        usage="%(prog)s REF... -i HYP [-m METRIC] --min X [--files FILE...] -o OUT\n"
        "       %(prog)s TEXT --model FILE --max X [--files FILE...] -o OUT",
        description="Copy the rows whose sentence score is within the limits, byte for byte, "
        "from each file to one of the same name in a folder. An empty text never passes.",
    )
    add = parser.add_argument
    add("texts", nargs="*", metavar="REF", help="a file for each reference; with --model, the text")
    add("-i", "--input", metavar="HYP", help="the hypotheses (default: stdin)")
    add("--model", metavar="FILE", help="score each text by its perplexity under this ARPA file")
    add("--min", type=float, default=-math.inf, metavar="X", help="the lowest score that passes")
    add("--max", type=float, default=math.inf, metavar="X", help="the highest score that passes")
    add(
        "--files",
        nargs="+",
        action="extend",
        metavar="FILE",
        help="the files to copy rows from, each with a row for every segment (default: the inputs)",
    )
    add("-o", "--output", required=True, metavar="OUT", help="the folder to write to")
    add_metric_options(parser, default=("chrf",))
    parser.set_defaults(metrics=None)
    add_input_options(parser)
    add_work_options(parser)
    return parser


def _files_to_copy(
    named: Sequence[str] | None, scored: Sequence[Source], reading: Reading
) -> list[Source]:
    """Each file once. One that is scored is read as it is for that."""
    known = {_identity([shard.path for shard in source.shards]): source for source in scored}
    chosen, by_id = {}, any(source.has_ids for source in scored)
    for path in named or ():
        key = _identity(paths_of(path))
        chosen[key] = known.get(key) or _unscored(path, reading, by_id=by_id)
    sources = list((chosen or known).values())
    for source in sources:
        check_copyable(source)
        if source.has_ids and not by_id:
            raise InputError(f"{source.name} has ids, but the files that are scored have none")
    return sources


def _unscored(path: str, reading: Reading, *, by_id: bool) -> Source:
    """Where rows pair by position, a file with no telling suffix is lines, whatever they hold."""
    named = format_by_suffix(shards_of(path)[0])
    is_lines = not by_id and (named is None or named.is_plain)
    beside = replace(
        reading,
        ref_columns=(),
        num_refs=1,
        ref_format=LINES.name if is_lines else None,
        ref_encoding=None,
    )
    return replace(reference_sources([path], beside)[0], has_text=False, watches_ids=False)


def _identity(paths: Sequence[str]) -> tuple[Path, ...]:
    return tuple(Path(path).absolute() for path in paths)


def _creator(
    args: argparse.Namespace, files: Sequence[Source], stack: ExitStack
) -> Callable[[str], Any]:
    """A function that opens a file's copy. No copy appears unless all of them are complete."""
    paths = [shard.path for source in files for shard in source.shards]
    firsts: dict[str, str] = {}
    for path in paths:
        if (first := firsts.setdefault(Path(path).name, path)) != path:
            raise InputError(f"{first} and {path} would have one name in the folder: rename one")
    folder, inputs = Path(args.output), list(files_read(args))
    if args.output == "-" or (folder.exists() and not folder.is_dir()):
        raise InputError(f"-o names a folder for the filtered files, but {args.output} is none")
    folder.mkdir(parents=True, exist_ok=True)
    return lambda path: stack.enter_context(packed_file(folder / Path(path).name, inputs))


def _by_metric(sources: Sequence[Source], args: argparse.Namespace) -> Scored:
    metric, *others = metrics_from(args)
    if others:
        raise InputError("the limits are for one metric: name only one after -m")
    metrics = [metric.for_sentences()]
    # An error rate's own counts show what is empty, which spares a second cleaning.
    unit = None if isinstance(metric, ErrorRate) else metric.units[0]
    plain = single_pass(sources, args.workers)
    with closing(plain.chunks) as chunks:
        noted = plain._replace(chunks=(_Noted(one.blocks, one.first, unit) for one in chunks))
        work: dict[str, Any] = {
            "workers": args.workers,
            "progress": progress_from(args),
            "client": None,
        }
        # Faulty hypotheses are what a filter is for, so they are no reason to stop.
        review = review_of_files(metrics, sources[0].reading, Stance.REWARD)
        for _, chunk in count_pass(noted, review, keep=True, **work):
            yield results_of(chunk, review.metrics)[0], chunk.kept


def _by_model(sources: Sequence[Source], args: argparse.Namespace) -> Scored:
    from fastbleu.language_models.backoff_model import BackoffModel
    from fastbleu.language_models.model_result import NGramResult
    from fastbleu.language_models.scoring import reported
    from fastbleu.language_models.text_stream import read_file_chunk

    (source,) = sources
    # Left out of the score, unknown words would let a foreign text pass, so they count as in KenLM.
    scorer = BackoffModel.load(args.model, **named_word_settings(args)).scorer(as_is=True)
    readers = (
        partial(
            read_file_chunk, source, _Noted(chunk.blocks, chunk.first, scorer.unit), scorer.unit
        )
        for chunk in chunks_of_texts(source)
    )
    with (
        closing(scorer.chunks(readers, args.workers)) as chunks,
        progress_bar(progress_from(args), unit="texts") as advance,
    ):
        # Empty texts are dropped and counted here, so they need no warning.
        quiet = (chunk._replace(empty=0) for chunk in chunks)
        for chunk in reported(quiet, advance, Collector(Stance.REWARD, as_is=args.as_is)):
            yield NGramResult.of(chunk.metric, [chunk.totals]), chunk.kept
