"""The systems that a command line names, counted as their files are read."""

import argparse
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from fastbleu.cli import tell
from fastbleu.cli.options.reading import client_from, reading_from
from fastbleu.engine.counting import advisor_for
from fastbleu.engine.file_chunks import CountedChunk, count_file_chunk
from fastbleu.engine.files import count_sources
from fastbleu.errors import InputError, counted
from fastbleu.metrics.base import TextMetric
from fastbleu.parallel import ordered_map, progress_bar
from fastbleu.readers.align.aligned import FileChunk, chunks_of_files
from fastbleu.readers.align.systems import Systems, check_same_references
from fastbleu.readers.formats.base import Source
from fastbleu.readers.formats.batches import finished
from fastbleu.readers.formats.json_lines import JSON_LINES
from fastbleu.readers.formats.sources import hypothesis_source, sources_of
from fastbleu.readers.formats.spotting import findings_in_lines, stray_marks
from fastbleu.readers.io.blocks import Block, note_absent
from fastbleu.readers.io.cells import Cells
from fastbleu.readers.io.locations import STDIN, check_stdin_once
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.options import Reading
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.units import without_trailing_whitespace


class Counted(NamedTuple):
    """The next segments of one system, which is given by its position."""

    system: int
    chunk: CountedChunk


def count_systems(
    args: argparse.Namespace,
    metrics: Sequence[TextMetric[Any]],
    *,
    keep: bool,
    progress: bool,
    check: Callable[[int], None],
) -> Generator[Counted, None, None]:
    """Every chunk of every system. `check` is given the number of systems before any is counted."""
    reading, paths = reading_from(args), args.input or [STDIN]
    local = args.scheduler is None
    first = sources_of(paths[0], args.references, reading)
    check_stdin_once([*paths, *args.references, reading.groups])
    has_ids = any(source.has_ids for source in first)
    between_tabs = local and not args.input and first[0].format.is_plain and not has_ids
    if not args.input and not args.quiet and sys.stdin and sys.stdin.isatty():
        tell("reading hypotheses from the terminal, since no -i was given; Ctrl-D ends them")
    if not between_tabs:
        check(len(paths))
    paired = args.test and not args.references
    if paired and not has_ids:
        _check_pairing([path for path in paths if not _is_stream(path)], reading)
    shared = [*args.references, *map(str, filter(None, [reading.groups]))]
    if between_tabs or (
        local and len(paths) > 1 and args.references and any(map(_is_stream, shared))
    ):
        yield from _in_step(args, first, metrics, keep, progress, check if between_tabs else None)
        return
    files = (sources_of(path, args.references, reading) for path in paths)
    with client_from(args) as client:
        for system, sources in enumerate(
            _in_one_order(paths, reading, args.workers) if paired and has_ids else files
        ):
            chunks = count_sources(
                sources,
                metrics,
                advisor_for(metrics),
                keep=keep,
                workers=args.workers,
                progress=progress,
                client=client,
                system=paths[system] if len(paths) > 1 else None,
            )
            with closing(chunks):
                yield from (Counted(system, chunk) for chunk in chunks)


def _check_pairing(tables: list[str], reading: Reading) -> None:
    """A paired test pairs rows by position, and jobs often write them in order of completion."""
    if len(tables) < 2:
        return
    sources = [sources_of(table, [], reading)[0] for table in [*tables[1:], tables[0]]]
    with closing(chunks_of_files(sources)) as file_chunks:
        for file_chunk in file_chunks:
            check_same_references(file_chunk, sources, reading)


def _in_one_order(
    paths: list[str], reading: Reading, workers: int | None
) -> Iterator[list[Source]]:
    """Files with ids and references of their own, each in the order of the first."""
    systems = Systems([], reading, workers)
    for path in paths:
        corpus, labels = systems.read(path), systems.labels
        assert isinstance(corpus.hypotheses, Texts)
        assert isinstance(corpus.references, Texts)
        parsed = Parsed(
            corpus.hypotheses,
            [Cells(corpus.references, np.diff(corpus.groups))],
            labels=[labels.values[code] for code in labels.codes.tolist()] if labels else None,
            signed=reading.signed,
        )
        yield [
            Source(path, (), JSON_LINES, Reading(blank_ref=reading.blank_ref), True, held=parsed)
        ]


def _is_stream(path: str) -> bool:
    return Shard(path).is_stream


def _in_step(
    args: argparse.Namespace,
    sources: Sequence[Source],
    metrics: Sequence[TextMetric[Any]],
    keep: bool,
    progress: bool,
    check_stdin: Callable[[int], None] | None,
) -> Iterator[Counted]:
    """All systems in one pass, for input that can be read only once."""
    reading, paths = reading_from(args), args.input or [STDIN]
    first, *references = sources
    others = [hypothesis_source(path, reading) for path in paths[1:]]
    advisor, absent = advisor_for(metrics), Counter[int]()

    def count(split: Callable[[Block], list[Block]], file_chunk: FileChunk) -> list[CountedChunk]:
        systems, shared = file_chunk.blocks[: len(paths)], file_chunk.blocks[len(paths) :]
        return [
            count_file_chunk(
                FileChunk([block, *shared], file_chunk.first),
                metrics,
                keep,
            )
            for block in chain.from_iterable(map(split, systems))
        ]

    with (
        closing(
            chunks_of_files([first, *others, *references], workers=args.workers)
        ) as file_chunks,
        progress_bar(progress) as advance,
    ):
        (opening,) = islice(file_chunks, 1)
        split: Callable[[Block], list[Block]] = _whole
        if check_stdin:
            advisor.report(findings_in_lines(first, opening.blocks[0].rows))
            systems = _systems_on_first_line(opening.blocks[0])
            check_stdin(systems)
            split = partial(_between_tabs, first, systems)
        for chunks in ordered_map(
            partial(count, split), chain([opening], file_chunks), args.workers
        ):
            advance(len(chunks[0]))
            for system, chunk in enumerate(chunks):
                name = paths[system] if args.input else f"System {system + 1}"
                advisor.report(chunk.findings, name if len(chunks) > 1 else None)
                absent[system] += chunk.absent
                yield Counted(system, chunk)
    for system, source in enumerate([first, *others]):
        note_absent(source.name, absent[system])


def _whole(block: Block) -> list[Block]:
    return [block]


def _systems_on_first_line(block: Block) -> int:
    line: str = block.rows[:1].checked().strings()[0]
    return line.rstrip().count("\t") + 1


def _between_tabs(source: Source, systems: int, block: Block) -> list[Block]:
    """sacrebleu's rule for stdin: each line holds every system's hypothesis, between tabs."""
    raw: Texts = block.rows.checked()
    ends = without_trailing_whitespace(raw).ends
    tabs = np.flatnonzero(raw.data[raw.starts[0] : raw.ends[-1]] == ord("\t")) + raw.starts[0]
    first = np.searchsorted(tabs, raw.starts)
    # Tabs at the end of a line are either whitespace or empty hypotheses, whichever fits.
    fewest, most = (np.searchsorted(tabs, stops) - first + 1 for stops in (ends, raw.ends))
    if (odd := (fewest > systems) | (most < systems)).any():
        row = int(odd.argmax())
        raise InputError(
            f"{block.rows.where(row)} has {counted(fewest[row], 'tab-separated field')}, but "
            f"line 1 has {systems}, and on stdin a tab separates systems: to score tabs as spaces, "
            "give the hypotheses with -i FILE, or with -i - from stdin"
        )
    cuts = [tabs[first + system] for system in range(systems - 1)]
    spans = zip([raw.starts, *(cut + 1 for cut in cuts)], [*cuts, raw.ends], strict=True)
    parse = partial(finished, source, partial(Parsed, findings=stray_marks(block.rows)))
    return [Block(without_trailing_whitespace(Texts(raw.data, *span)), parse) for span in spans]
