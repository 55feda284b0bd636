"""Files scored as they are read, in memory that does not grow with their size."""

import os
from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack, closing
from typing import Any

from fastbleu.checks.collector import Collector
from fastbleu.engine.counting import results_of, text_metrics
from fastbleu.engine.file_chunks import CountedChunk, count_file_chunks
from fastbleu.engine.tally import Tally
from fastbleu.metrics.base import TextMetric
from fastbleu.parallel import progress_bar, worker_count
from fastbleu.readers import Location, Reading
from fastbleu.readers.align.passes import Pass, single_pass
from fastbleu.readers.formats.sources import sources_of
from fastbleu.readers.io.blocks import note_absent


def score_files(
    hypothesis: Location,
    references: Location | Iterable[Location] | None,
    metrics: Iterable[TextMetric[Any]],
    *,
    hyp_column: str | None = None,
    ref_column: str | Iterable[str] = (),
    num_refs: int = 1,
    blank_ref: str = "empty",
    encoding: str = "utf-8",
    table_format: str | None = None,
    quoting: str | None = None,
    hyp_format: str | None = None,
    ref_format: str | None = None,
    hyp_encoding: str | None = None,
    ref_encoding: str | None = None,
    no_header: bool = False,
    id_column: str | None = None,
    missing: str = "error",
    remove_bpe: str | bool | None = None,
    group_by: str | None = None,
    groups: str | os.PathLike[str] | None = None,
    keep_sentences: bool = False,
    workers: int | None = None,
    progress: bool = False,
    client: Any = None,
) -> list[Any]:
    """A result for each metric, from line files, tables or a decoder's output of any size.

    hypothesis: a path, "-" for stdin, or one file's shards as a list or a pattern.
    references: one of those for each reference; none if they are in the hypotheses' own file.
    hyp_column, ref_column: where a table has the hypotheses, and one or more sets of references.
        Any column may be a path, such as "choices.0.message.content".
    num_refs: how many references each line of a reference file holds, with tabs between them.
    blank_ref: a blank reference is an "empty" one, as in sacrebleu, or a "missing" one.
    table_format: "jsonl", "csv", "tsv", "parquet" or "lines", where the suffix does not say; or
        a format with ids, such as "fairseq", "nbest", "keyed", "trn", "sgml" or "xml".
    quoting: "csv" or "none", for whether a cell of CSV or TSV may stand between quotes.
    hyp_format, ref_format, hyp_encoding, ref_encoding: `table_format` and `encoding` for one side.
    no_header: the columns of CSV or TSV are named "1", "2" and so on.
    id_column: pair the rows of tables by this column, in any order.
    missing: an absent or null hypothesis is an "error", "empty", or a segment to "skip".
    remove_bpe: first join the subwords of both sides, which "@@" or "sentencepiece" marks.
    group_by, groups: a column, a file, or a file's column, with each segment's label for `by()`.
    keep_sentences: keep each segment's statistics, and not only their sums.
    client: a Dask client, whose workers then read the files.
    """
    checked = text_metrics(metrics)
    reading = Reading(
        encoding=encoding,
        num_refs=num_refs,
        hyp_column=hyp_column,
        ref_columns=_several(ref_column),
        blank_ref=blank_ref,
        table_format=table_format,
        quoting=quoting,
        hyp_format=hyp_format,
        ref_format=ref_format,
        hyp_encoding=hyp_encoding,
        ref_encoding=ref_encoding,
        no_header=no_header,
        id_column=id_column,
        missing=missing,
        remove_bpe="@@" if remove_bpe is True else remove_bpe or None,
        group_by=group_by,
        groups=groups,
        as_is=any(metric.as_is for metric in checked),
    )
    collector = Collector()
    counted = count_pass(
        single_pass(sources_of(hypothesis, _several(references), reading), workers),
        checked,
        collector,
        keep=keep_sentences,
        workers=workers,
        progress=progress,
        client=client,
    )
    tallies = summed((chunk for _, chunk in counted), checked)
    return results_of(tallies, checked, collector, workers)


def count_pass(
    systems: Pass,
    metrics: Sequence[TextMetric[Any]],
    collector: Collector,
    *,
    keep: bool,
    workers: int | None,
    progress: bool,
    client: Any,
    is_alone: bool = True,
) -> Generator[tuple[str, CountedChunk], None, None]:
    """Each system's segments in order, a chunk at a time, with the system's name.

    There is at least one chunk. Files of unequal length may be an error only after the last.
    If `keep`, each tally has one block of rows. Findings name their system, unless it `is_alone`.
    """
    worker_count(workers)
    ends, absent = dict.fromkeys(systems.names, 0), dict.fromkeys(systems.names, 0)
    with ExitStack() as stack:
        stack.enter_context(closing(systems.chunks))
        chunks: Iterable[CountedChunk]
        if client is None:
            total, chunks = None, count_file_chunks(systems.chunks, metrics, keep, workers)
        else:
            from fastbleu.engine.cluster import counting_on

            total, chunks = stack.enter_context(counting_on(client, systems, metrics, keep))
        advance = stack.enter_context(progress_bar(progress, total))
        for chunk in chunks:
            # The systems take turns, so a chunk continues the first one that ends where it starts.
            name = next(name for name, end in ends.items() if end == chunk.first)
            ends[name] += len(chunk)
            absent[name] += chunk.absent
            collector.report(chunk.findings, None if is_alone else name)
            advance(len(chunk))
            yield name, chunk
    for name, count in absent.items():
        note_absent(name, count)


def summed(chunks: Iterable[CountedChunk], metrics: Sequence[TextMetric[Any]]) -> list[Tally]:
    """One tally for each metric."""
    totals = [Tally.empty(metric) for metric in metrics]
    for chunk in chunks:
        for total, tally in zip(totals, chunk.tallies, strict=True):
            total.add(tally)
    return totals


def _several(given: Any) -> tuple[Any, ...]:
    if given is None:
        return ()
    one = isinstance(given, str | bytes | os.PathLike) or not isinstance(given, Iterable)
    return (given,) if one else tuple(given)
