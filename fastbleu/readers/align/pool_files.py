"""Several candidates for each segment: on consecutive lines, under one id, or in lists."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from fastbleu.arrays import Int64s, offsets_of, ranges
from fastbleu.checks.collector import Collector
from fastbleu.checks.files import (
    for_corpus_score,
    look_like_lists,
)
from fastbleu.errors import InputError, check_integer, counted, warn
from fastbleu.inputs.containers import is_missing
from fastbleu.inputs.corpus import groups_of
from fastbleu.inputs.pools import Pools
from fastbleu.readers.align.aligned import chunks_of_files
from fastbleu.readers.align.blank_ends import note_blank_lines
from fastbleu.readers.align.lengths import no_segments
from fastbleu.readers.align.segment_ids import numbered, repeated_id, shown
from fastbleu.readers.align.whole_files import held, whole
from fastbleu.readers.formats import parquet
from fastbleu.readers.formats.base import Source
from fastbleu.readers.formats.json_lines import JSON_LINES
from fastbleu.readers.formats.json_values import read_records
from fastbleu.readers.formats.paths import follow, paths_in
from fastbleu.readers.formats.sources import hypothesis_source, reference_sources
from fastbleu.readers.formats.spotting import format_of
from fastbleu.readers.formats.tables import check_chosen
from fastbleu.readers.io.blocks import note_absent
from fastbleu.readers.io.cells import (
    Cells,
    joined,
    last_filled,
    merged,
    whole_numbers,
    without_subwords,
)
from fastbleu.readers.io.locations import Location
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.options import Reading
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.units import without_trailing_whitespace

_SAMPLED_LINES, _SAMPLED_BYTES = 100, 1 << 14


class PoolFile(NamedTuple):
    """The pools, with the ids, weights and grouped references that stood beside them, if any."""

    source: Source
    candidates: Cells
    ids: Texts | None = None
    weights: list[list[float]] | None = None
    references: tuple[Texts, Int64s] | None = None

    @property
    def pools(self) -> Pools:
        return Pools(self.candidates.texts, offsets_of(self.candidates.lengths))


def read_pools(
    location: Location, reading: Reading, size: int | None, weight_column: str | None
) -> PoolFile:
    """A pool is every `size` rows, or the rows with one id, or a list in JSON or Parquet."""
    kind = hypothesis_source(location, replace(reading, hyp_column=None))
    if size is None and not (kind.has_ids and not kind.format.has_lists):
        return _listed_pools(kind, reading, weight_column)
    if weight_column is not None or reading.ref_columns:
        flag = "--ref-column without --references" if reading.ref_columns else "--weight-column"
        raise InputError(f"{flag} needs JSON Lines or Parquet with lists of candidates, not -n")
    if size is not None:
        check_integer("-n", size, 1)
    source = held(hypothesis_source(location, reading))
    if not (parsed := source.held) or parsed.hypotheses is None:
        raise no_segments(source)
    if source.format.is_plain and not source.is_literal:
        _check_plain_lines(source.name, parsed.hypotheses, size or 1)
    Collector().report(for_corpus_score(parsed.findings))
    note_absent(source.name, parsed.absent_count)
    if parsed.ids is not None:
        return _pools_by_id(source, parsed.hypotheses, parsed.ids, size)
    assert size is not None
    return _consecutive_pools(source, parsed.hypotheses, size)


def _consecutive_pools(source: Source, texts: Texts, size: int) -> PoolFile:
    rows = len(texts) - len(texts) % size
    if not rows or last_filled(texts) > rows:
        raise InputError(
            f"{source.name} has {source.counted(len(texts))}, which is not a multiple of "
            f"-n {size:,}: every segment needs that many candidates"
        )
    if rows < len(texts):
        note_blank_lines(source.name, len(texts) - rows)
    return PoolFile(source, Cells(texts[:rows], np.full(rows // size, size)))


def _pools_by_id(source: Source, texts: Texts, ids: Texts, size: int | None) -> PoolFile:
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
    # A decoder writes its batches by length.
    order = np.argsort(whole_numbers(ids)) if source.is_ranked else slice(None)
    return PoolFile(source, candidates[order], ids[order])


def note_gaps(found: PoolFile) -> None:
    """Winners that are written without their ids are later paired with lines by position."""
    if found.source.is_ranked and found.ids is not None:
        numbers = whole_numbers(found.ids)
        if (skipped := numbers != np.arange(len(numbers))).any():
            warn(
                f"{found.source.name} lacks the id {skipped.argmax()}, so the winners' lines do "
                "not match their ids: --format json gives each winner its id"
            )


def with_references(found: PoolFile, locations: Sequence[Location], reading: Reading) -> PoolFile:
    """The pools in the references' order, by the rules that pair hypotheses with references."""
    texts, counts = found.candidates.texts, found.candidates.lengths
    # Its longest candidate stands for a pool, so that only one of blank lines counts as blank.
    longest = np.lexsort((texts.sizes, found.candidates.rows))[np.cumsum(counts) - 1]
    stand_ins = Parsed(texts[longest], kept={"pool": list(range(len(counts)))}, ids=found.ids)
    source = replace(found.source, held=stand_ins, row_name="pool")
    parsed = whole(source, chunks_of_files([source, *reference_sources(locations, reading)]))
    order = np.array([len(counts) if pool is None else pool for pool in parsed.kept["pool"]])
    if parsed.absent_count:
        texts, counts = joined([texts, Texts.of([""])]), np.append(counts, 1)
    candidates = Cells(texts[ranges(offsets_of(counts)[order], counts[order])], counts[order])
    ids = parsed.ids
    if ids is None and found.ids is not None:
        ids = Texts.of(map(str, range(len(order))))
    references, lengths = merged(parsed.references)
    return PoolFile(found.source, candidates, ids, None, (references, groups_of(lengths)))


def _check_plain_lines(name: str, texts: Texts, size: int) -> None:
    """Refuse the layouts that would otherwise be scored as text, or shift the pools."""
    blank = texts.sizes[: last_filled(texts)] == 0
    separated = len(blank) > 2 * size and len(blank) % (size + 1) == size
    if look_like_lists(texts):
        problem = "holds lists: for JSON Lines, leave out -n"
    elif (kind := format_of(texts[:_SAMPLED_LINES].openings(_SAMPLED_BYTES))) and kind.is_ranked:
        problem = f"is {kind.what}: read it with --hyp-format {kind.name} and without -n"
    elif separated and np.array_equal(blank, np.arange(len(blank)) % (size + 1) == size):
        problem = "has a blank line between its pools: remove those lines"
    else:
        return
    raise InputError(f"{name} {problem}, or take its lines as they are with --table-format lines")


def _listed_pools(source: Source, reading: Reading, weight_column: str | None) -> PoolFile:
    """Each line is a list of candidates, or each object or row has one in the hypothesis column."""
    if source.format.has_header or source.is_literal:
        raise InputError(
            f"{source.name} has one candidate in each row: say how many make a pool with -n"
        )
    source = source.asking(
        hyp_column=reading.hyp_column,
        ref_columns=reading.ref_columns,
        keep_columns=() if weight_column is None else (weight_column,),
    )
    candidates, references, weights, ids, absent = [], [], [], list[str](), 0
    for where, pool, cells in _records(source):
        if reading.missing == "empty" and (is_missing(pool) or pool == []):
            pool, absent = [""], absent + 1
        candidates.append(_checked(pool, (str,), where, "candidates as a list of strings"))
        if weight_column is not None:
            wanted = f"{counted(len(pool), 'weight')}, one for each candidate, in a list"
            weights.append(_checked(cells[weight_column], (int, float), where, wanted, len(pool)))
        if reading.id_column is not None:
            ids += map(str, _checked([cells[reading.id_column]], (str, int), where, "an id"))
        if reading.ref_columns:
            lists = (c if type(c) is list else [c] for c in map(cells.get, reading.ref_columns))
            given = [cell for cell in chain.from_iterable(lists) if not is_missing(cell)]
            references.append(_checked(given, (str,), where, "references as strings"))
    if not candidates:
        raise no_segments(source)
    note_absent(source.name, absent)
    found = PoolFile(source, _flat(candidates, reading), None, weights or None)
    if ids:
        found = found._replace(
            source=replace(source, format=JSON_LINES), ids=_distinct(source, ids)
        )
    if not references:
        return found
    flat = _flat(references, reading)
    texts, counts = merged([flat.without_blanks() if reading.blank_ref == "missing" else flat])
    return found._replace(references=(texts, groups_of(counts)))


def _distinct(source: Source, spelled: list[str]) -> Texts:
    ids = Texts.of(spelled)
    if (again := numbered(ids) != np.arange(len(ids))).any():
        raise repeated_id(source.name, shown(ids, int(again.argmax())), False)
    return ids


def _records(source: Source) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    """Each record's place, its candidates, and all its wanted cells."""
    rows = parquet.records(source, True) if source.format.is_binary else _json_rows(source)
    for where, cells in rows:
        pool = cells[source.reading.hyp_column or ""]
        if type(pool) is str and source.reading.hyp_column is not None:
            raise InputError(
                f"{where} has one candidate: give a pool as a list of strings, "
                "or say how many rows make one with -n"
            )
        # Evaluation harnesses wrap the samples of a request in one more list.
        nested = type(pool) is list and len(pool) == 1 and type(pool[0]) is list
        yield where, pool[0] if nested and source.reading.hyp_column else pool, cells


def _json_rows(source: Source) -> Iterator[tuple[str, dict[str, Any]]]:
    paths = [shard.path for shard in source.shards]
    records = read_records(paths, source.reading, lambda items: str in map(type, items[:1]))
    while True:
        try:
            where, record = next(records)
        except StopIteration:
            return
        except InputError as error:
            if source.format.has_lists:
                raise
            hint = (
                "for a candidate on each line, give -n; for lines with ids, name their --hyp-format"
            )
            raise InputError(error.problem, place=error.place, hint=hint) from None
        if type(record) is dict:
            if source.reading.hyp_column is None:
                check_chosen(source, paths_in(record), where)
        elif source.reading.hyp_column is None and not source.columns:
            yield where, {"": record}
            continue
        else:
            raise InputError(f"{where} is not an object, so it has no column {source.columns[0]!r}")
        yield where, {column: follow(record, column, where) for column in source.columns}


def _checked(
    cell: Any, kinds: tuple[type, ...], where: str, wanted: str, length: int | None = None
) -> list[Any]:
    fits = type(cell) is list and cell and set(map(type, cell)).issubset(kinds)
    if not fits or length not in (None, len(cell)):
        raise InputError(f"{where} must give {wanted}, not {json.dumps(cell, default=repr)[:60]}")
    return cell  # type: ignore[no-any-return]


def _flat(lists: list[list[str]], reading: Reading) -> Cells:
    texts = without_trailing_whitespace(Texts.of(chain.from_iterable(lists)))
    if reading.remove_bpe:
        texts = without_subwords(texts, reading.remove_bpe)
    return Cells(texts, np.fromiter(map(len, lists), np.int64, len(lists)))
