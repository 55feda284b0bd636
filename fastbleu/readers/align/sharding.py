"""Files cut into shards that separate machines can read, and paired again by line."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from fastbleu import parallel
from fastbleu.readers.align.aligned import Assignment, Extent, extent_of
from fastbleu.readers.formats import parquet
from fastbleu.readers.formats.catalogue import blocks_of
from fastbleu.readers.formats.json_values import is_document
from fastbleu.readers.formats.sources import Shard, Source
from fastbleu.readers.io.blocks import unparsed
from fastbleu.readers.io.line_reader import LineReader, Lines
from fastbleu.readers.io.streams import is_utf8, opened


class Survey(NamedTuple):
    shard: Shard
    extent: Extent
    lines: int  # with those that hold no row


def split(source: Source, shard: Shard, size: int) -> list[Shard]:
    """Shards of about `size` bytes, where a reader can find its place in the middle of the file."""
    if source.format == "parquet":
        return parquet.split(shard, size)
    length = Path(shard.path).stat().st_size
    in_lines = source.format in ("lines", "labels", "jsonl") and is_utf8(source.reading.encoding)
    if shard.compression or not in_lines or length <= size:
        return [shard]
    if source.format == "jsonl":
        with opened(shard, source.reading.encoding) as stream:
            if is_document(LineReader(stream, shard, parallel.CHUNK_SIZE)):
                return [shard]
        _check_some_hypothesis(replace(source, shards=(shard,)))
    return [replace(shard, start=start, stop=start + size) for start in range(0, length, size)]


def _check_some_hypothesis(source: Source) -> None:
    """Only a reader of the whole file can tell a wrong column from hypotheses that are missing."""
    if source.reading.missing == "empty":
        with closing(blocks_of(source)) as blocks:
            any(block.parsed().absent_count < len(block) for block in blocks)


def survey(source: Source, shard: Shard) -> Survey:
    """Count a shard's rows without parsing them."""
    if source.format == "parquet":
        rows = parquet.count_rows(shard)
        return Survey(shard, Extent(rows, rows), rows)
    if shard.stop is None:
        return Survey(shard, extent_of(source, blocks_of(replace(source, shards=(shard,)))), 0)
    with opened(shard, source.reading.encoding) as stream:
        reader = LineReader(stream, shard, parallel.CHUNK_SIZE, source.format == "lines")
        wanted = Lines.filled if source.format == "jsonl" else None
        extent = extent_of(source, reader.blocks(unparsed, wanted))
        return Survey(shard, extent, reader.lines_before - shard.lines_before)


def placed(shard: Shard, earlier: Sequence[Survey]) -> Shard:
    """The shard that follows the `earlier` ones, knowing on which line of its file it begins."""
    if not shard.start:
        return shard
    return replace(shard, lines_before=earlier[-1].shard.lines_before + earlier[-1].lines)


def assignments(
    sources: Sequence[Source], surveys: Sequence[Sequence[Survey]], length: int
) -> Iterator[tuple[list[Source], Assignment]]:
    """Assignments that cover `length` segments, each with only the shards that it needs.

    They follow the file with the fewest shards, so that little is read only to be skipped.
    """
    bounds = [[0, *accumulate(found.extent.rows for found in file)] for file in surveys]
    cuts = sorted({min(bound, length) for bound in min(bounds, key=len)})
    for first, stop in pairwise(cuts):
        narrowed, skips = [], []
        for source, file, rows in zip(sources, surveys, bounds, strict=True):
            low, high = bisect_right(rows, first) - 1, bisect_left(rows, stop)
            narrowed.append(replace(source, shards=tuple(found.shard for found in file[low:high])))
            skips.append(first - rows[low])
        yield narrowed, Assignment(first, stop - first, tuple(skips))
