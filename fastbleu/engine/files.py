"""Files scored as they are read, in memory that does not grow with their size."""

import os
from collections.abc import Generator, Iterable, Sequence
from contextlib import ExitStack, closing
from typing import Any

from fastbleu.checks.blanks import Empties
from fastbleu.checks.collector import Stance
from fastbleu.checks.review import Review
from fastbleu.engine.counting import results_of, text_metrics
from fastbleu.engine.file_chunks import CountedChunk, count_file_chunks
from fastbleu.engine.file_heads import Heads, by_system
from fastbleu.engine.tally import Tally
from fastbleu.errors import Hint, InputError
from fastbleu.inputs.references import allow_unanswered
from fastbleu.metrics.needs import MatchNeed
from fastbleu.metrics.text import TextMetric
from fastbleu.parallel import progress_bar, worker_count
from fastbleu.readers import Location, Reading
from fastbleu.readers.align.passes import Pass, single_pass
from fastbleu.readers.formats.sources import sources_of
from fastbleu.readers.io.blocks import note_absent
from fastbleu.readers.io.shards import shards_of


def score_files(
    hypothesis: Location,
    references: Location | Iterable[Location] | None,
    metrics: Iterable[TextMetric[Any]],
    *,
    hyp_column: str | None = None,
    ref_column: str | Iterable[str] = (),
    num_refs: int = 1,
    blank_ref: str | None = None,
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
    blank_ref: every blank reference is an "empty" one, as in sacrebleu, or a "missing" one.
        By default, one among a segment's others is missing.
    table_format: "jsonl", "csv", "tsv", "parquet" or "lines", where the suffix does not say; or
        a format with ids, such as "fairseq", "nbest", "keyed", "trn", "stm", "ctm" or "xml".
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
        unanswered=allow_unanswered(checked),
    )
    review = review_of_files(checked, reading)
    locations = _several(references)

    def count() -> list[Tally]:
        chunks = count_pass(
            single_pass(sources_of(hypothesis, locations, reading), workers),
            review,
            keep=keep_sentences,
            workers=workers,
            progress=progress,
            client=client,
        )
        return summed((chunk for _, chunk in chunks), checked)

    can_repeat = are_rereadable([hypothesis, *locations, groups])
    tallies = review.until_settled(count) if can_repeat else count()
    return results_of(tallies, review.metrics, review, workers)


def review_of_files(
    metrics: Sequence[TextMetric[Any]],
    reading: Reading,
    stance: Stance = Stance.SCORE,
    *,
    by_sentence: bool = False,
) -> Review[TextMetric[Any]]:
    return Review(
        metrics,
        stance,
        keeps_blanks=reading.blank_ref == "empty",
        from_files=True,
        by_sentence=by_sentence,
    )


def are_rereadable(locations: Iterable[Location | None]) -> bool:
    return not any(shard.is_stream for one in locations if one for shard in shards_of(one))


def count_pass(
    systems: Pass,
    review: Review[TextMetric[Any]],
    *,
    keep: bool,
    workers: int | None,
    progress: bool,
    client: Any,
    is_alone: bool = True,
) -> Generator[tuple[str, CountedChunk], None, None]:
    """Each system's segments in order, a chunk at a time, counted with `review.metrics`.

    There is at least one chunk. Files of unequal length may be an error only after the last.
    If `keep`, each tally has one block of rows. Findings name their system, unless it `is_alone`.
    """
    worker_count(workers)
    _fit(systems, review, is_alone, workers)
    names, heads = systems.names, Heads(review, systems.names, is_alone)
    absent, empties = dict.fromkeys(names, 0), dict.fromkeys(names, Empties())
    with ExitStack() as stack:
        stack.enter_context(closing(systems.chunks))
        chunks: Iterable[CountedChunk]
        if client is None:
            opened = by_system(names, heads.opened(systems.chunks))
            tasks = ((heads.inspectors[name], chunk) for name, chunk in opened)
            needs = (need for metric in review.metrics for need in metric.needs)
            is_linear = all(isinstance(need, MatchNeed) for need in needs)
            total, chunks = None, count_file_chunks(tasks, keep, workers, is_linear=is_linear)
        else:
            from fastbleu.engine.cluster import counting_on

            total, chunks = stack.enter_context(counting_on(client, systems, heads, keep))
        advance = stack.enter_context(progress_bar(progress, total))
        for name, chunk in by_system(names, chunks):
            review.report(chunk.findings, None if is_alone else name)
            review.add(name, chunk.inspection, chunk.first + len(chunk))
            absent[name] += chunk.absent
            empties[name] = empties[name].plus(chunk.inspection.empties)
            advance(len(chunk))
            yield name, chunk
    for name, count in absent.items():
        review.close(name, None if is_alone else name)
        note_absent(name, count)
        written = empties[name]._replace(outputs=empties[name].outputs - count)
        review.report_empties(written, None if is_alone else name)


def _fit(
    systems: Pass, review: Review[TextMetric[Any]], is_alone: bool, workers: int | None
) -> None:
    """Read the files once beforehand, if a metric awaits all the references."""
    if not (metric := next((one for one in review.metrics if one.awaited), None)):
        return
    if systems.again is None:
        assert metric.awaited
        raise InputError(
            f"{metric.name} reads its files twice, which a pipe does not allow",
            hint=Hint.naming("save it to a file, or give the references in {} too", metric.awaited),
        )
    names, heads = systems.names, Heads(review, systems.names, is_alone)
    with closing(systems.again()) as chunks:
        opened = by_system(names, heads.opened(chunks))
        corpora = (chunk.segments().corpus for name, chunk in opened if name == names[0])
        review.fit((heads.inspectors[names[0]].repaired(one)[0] for one in corpora), workers)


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
