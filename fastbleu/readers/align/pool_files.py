"""Candidates for each segment: in lists, on consecutive rows, under one id, or in files.

Each layout becomes a column of candidates with a row for each pool. References are then paired
with those rows just as they are with hypotheses.
"""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from fastbleu.arrays import Int64s, offsets_of
from fastbleu.checks.collector import Collector
from fastbleu.checks.lists import look_like_lists
from fastbleu.checks.row_order import out_of_step
from fastbleu.errors import InputError, check_integer, counted
from fastbleu.inputs.corpus import Corpus
from fastbleu.inputs.pools import Pools
from fastbleu.inputs.references import Grouped
from fastbleu.readers.align.aligned import chunks_of_files
from fastbleu.readers.align.blank_ends import cut_to
from fastbleu.readers.align.lengths import no_segments
from fastbleu.readers.align.passes import pass_in_step
from fastbleu.readers.align.segment_ids import numbered, other_ids, repeated_id, shown
from fastbleu.readers.align.whole_files import all_rows, decoder_order, plain_references, whole
from fastbleu.readers.formats.base import Source
from fastbleu.readers.formats.batches import blocks_of
from fastbleu.readers.formats.json_lines import JSON_LINES
from fastbleu.readers.formats.json_values import NotJsonError
from fastbleu.readers.formats.sources import hypothesis_source, reference_sources
from fastbleu.readers.formats.tables import WHOLE_RECORD
from fastbleu.readers.io.blocks import note_absent
from fastbleu.readers.io.cells import Cells, joined, last_filled, whole_numbers
from fastbleu.readers.io.locations import Location
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.options import Reading
from fastbleu.text.texts import Texts


class PoolFile(NamedTuple):
    """The pools, with any ids, weights and grouped references that belong to them."""

    name: str
    pools: Pools
    ids: Texts | Int64s | None = None  # numbers, where a decoder counted the segments
    weights: list[Any] | None = None
    references: Grouped | None = None


def read_pools(
    location: Location,
    references: Sequence[Location],
    reading: Reading,
    size: int | None = None,
    weight_column: str | None = None,
) -> PoolFile:
    """A pool is every `size` rows, or the rows with one id, or a list in JSON or Parquet.

    The pools come in the order of the `references`, if there are any.
    """
    own_references = () if references else reading.ref_columns
    source = hypothesis_source(location, replace(reading, hyp_column=None))
    if size is None and (source.format.has_lists or not source.has_ids):
        kept = () if weight_column is None else (weight_column,)
        source = source.asking(
            hyp_column=reading.hyp_column, ref_columns=own_references, keep_columns=kept
        )
        source = replace(_as_lists(source), held=_listed_pools(source))
    elif weight_column is not None or own_references:
        flag = "--ref-column without --references" if own_references else "--weight-column"
        raise InputError(f"{flag} needs JSON Lines or Parquet with lists of candidates, not -n")
    else:
        source = hypothesis_source(location, reading)
        size = None if size is None else check_integer("-n", size, 1)
        source = replace(source, held=_gathered_pools(source, size))

    sources = [replace(source, row_name="pool")]
    if references:
        sources += reference_sources(references, reading)
    parsed = whole(source, chunks_of_files(sources))
    weights = None if weight_column is None else parsed.kept[weight_column]
    return _pool_file(source, parsed)._replace(weights=weights)


def read_systems(
    paths: Sequence[str], references: Sequence[Location], reading: Reading
) -> PoolFile:
    """Pool i has segment i of each system, in the order of `paths`."""
    systems = [replace(hypothesis_source(path, reading), watches_ids=True) for path in paths]
    shared = reference_sources(references, reading) if references else []
    if not references:
        systems = [one.asking(ref_columns=reading.ref_columns) for one in systems]
    model = systems[0] if systems[0].reading.ref_columns else None
    chunks, count = list(pass_in_step(systems, shared, model, None).chunks), len(systems)
    collector = Collector(as_is=reading.as_is)
    if reading.id_column is None:
        collector.report(other_ids([chunk.blocks[0].parsed() for chunk in chunks[:count]], 0))
    parts = [whole(one, chunks[at::count], collector) for at, one in enumerate(systems)]
    columns = [part.columns[0].texts for part in parts]
    for system, column in zip(systems[1:], columns[1:], strict=True):
        # The systems say the same things, so the first one can stand in for references.
        disorder = out_of_step(Corpus(column, columns[0], np.arange(len(column) + 1)))
        collector.report([disorder], f"{system.name}, with {systems[0].name} as its reference")
    texts = joined(columns)
    by_segment = np.arange(len(texts)).reshape(count, -1).T.ravel()
    candidates = Cells(texts[by_segment], np.full(len(parts[0]), count))
    parsed = replace(parts[0], hypotheses=None, candidates=candidates)
    if not references and parsed.ids is not None and systems[0].is_ranked:
        parsed = parsed[decoder_order(parsed.ids)]
    return _pool_file(systems[0], parsed)


def holds_pools(path: str, reading: Reading) -> bool:
    """Whether a file has whole pools by itself, and so is not one system's."""
    source = hypothesis_source(path, replace(reading, hyp_column=None))
    try:
        lists = _as_lists(source.asking(hyp_column=reading.hyp_column))
        with closing(blocks_of(lists)) as blocks:
            return any(block[:1].parsed() for block in islice(blocks, 1))
    except InputError:
        return source.is_ranked


def _pool_file(source: Source, parsed: Parsed) -> PoolFile:
    assert parsed.candidates is not None
    pools = Pools(parsed.candidates.texts, offsets_of(parsed.candidates.lengths))
    ids = parsed.ids
    if ids is None and source.has_ids:  # they were joined to the numbers of lines
        ids = Texts.of(map(str, range(len(pools))))
    return PoolFile(
        source.name,
        pools,
        whole_numbers(ids) if ids is not None and source.is_ranked else ids,
        references=plain_references(parsed) if parsed.references else None,
    )


def _as_lists(source: Source) -> Source:
    """The file, read so that each line is a list of candidates, or each record has one."""
    if source.is_literal or not (source.format.has_lists or source.format.is_plain):
        raise InputError(
            f"{source.name} has one candidate in each row: say how many make a pool with -n"
        )
    lists = replace(source, has_pools=True, is_record=_is_one_pool)
    if not source.format.is_binary:
        lists = replace(lists, format=JSON_LINES)
        lists = lists.asking(hyp_column=source.reading.hyp_column or WHOLE_RECORD)
    return lists


def _listed_pools(source: Source) -> Parsed:
    try:
        return all_rows(_as_lists(source))
    except NotJsonError as error:
        if source.format.has_lists:
            raise
        hint = "for a candidate on each line, give -n; for lines with ids, name their --hyp-format"
        raise InputError(error.problem, hint=hint) from None


def _is_one_pool(items: list[Any]) -> bool:
    return bool(items) and isinstance(items[0], str)


def _gathered_pools(source: Source, size: int | None) -> Parsed:
    """The pools of a file that has one candidate in each row."""
    shards = [all_rows(replace(source, shards=(shard,))) for shard in source.shards]
    if not any(shards):
        raise no_segments(source)
    if len(shards) > 1 and len(shards) == size:
        _check_not_systems(source, shards)
    rows = Parsed.joined(list(filter(None, shards)))
    assert rows.hypotheses is not None
    if rows.ids is not None:
        candidates, ids = _pools_by_id(source, rows.hypotheses, rows.ids, size)
    else:
        assert size is not None
        candidates, ids = _consecutive_pools(source, rows.hypotheses, size), None
    note_absent(source.name, rows.absent_count)
    absent = None if rows.absent is None else np.zeros(len(candidates), np.bool_)
    return Parsed(candidates=candidates, ids=ids, absent=absent, findings=rows.findings)


def _check_not_systems(source: Source, shards: list[Parsed]) -> None:
    """As many files as a pool has candidates, all of one length, are most likely systems."""
    if source.has_ids:
        return
    if len(set(map(len, shards))) == 1 or len({shard.filled() for shard in shards}) == 1:
        raise InputError(
            f"the pattern matches {len(shards):,} files of equal length, which look like systems "
            f"and not like shards of one file with -n {len(shards):,}",
            hint="to make pool i of line i of every file, name them after mbr -i, without -n; "
            "if they are shards, pipe them in with cat",
        )


def _consecutive_pools(source: Source, texts: Texts, size: int) -> Cells:
    if source.format.is_plain and not source.is_literal:
        _check_plain_lines(source.name, texts, size)
    count = len(texts) // size
    if not count or (candidates := cut_to(source.name, texts, count * size)) is None:
        raise InputError(
            f"{source.name} has {source.counted(len(texts))}, which is not a multiple of "
            f"-n {size:,}: every segment needs that many candidates"
        )
    return Cells(candidates, np.full(count, size))


def _check_plain_lines(name: str, texts: Texts, size: int) -> None:
    """Refuse the layouts that would otherwise be scored as text, or shift the pools."""
    blank = texts.sizes[: last_filled(texts)] == 0
    separated = len(blank) > 2 * size and len(blank) % (size + 1) == size
    if look_like_lists(texts):
        problem = "holds lists: for JSON Lines, leave out -n"
    elif separated and np.array_equal(blank, np.arange(len(blank)) % (size + 1) == size):
        problem = "has a blank line between its pools: remove those lines"
    else:
        return
    raise InputError(f"{name} {problem}, or take its lines as they are with --table-format lines")


def _pools_by_id(source: Source, texts: Texts, ids: Texts, size: int | None) -> tuple[Cells, Texts]:
    steps = np.diff(numbered(ids), prepend=-1)
    if (steps < 0).any():
        raise repeated_id(source.name, shown(ids, int((steps < 0).argmax())), True)
    starts = np.flatnonzero(steps)
    candidates, ids = Cells(texts, np.diff(starts, append=len(ids))), ids[starts]
    if size is not None and (odd := candidates.lengths != size).any():
        raise InputError(
            f"{source.name} has {counted(candidates.lengths[odd.argmax()], 'candidate')} for the "
            f"id {shown(ids, int(odd.argmax()))}, not {size:,}",
            hint="leave out -n, since the ids make the pools",
        )
    order = decoder_order(ids) if source.is_ranked else slice(None)
    return candidates[order], ids[order]
