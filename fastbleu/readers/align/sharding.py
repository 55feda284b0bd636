"""Files cut into shards that separate machines can read, and paired again by line."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from fastbleu import parallel
from fastbleu.readers.align.aligned import Assignment
from fastbleu.readers.align.lengths import Extent, extent_of
from fastbleu.readers.formats.base import Source
from fastbleu.readers.formats.batches import blocks_of
from fastbleu.readers.io.blocks import unparsed
from fastbleu.readers.io.line_reader import LineReader, Lines
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.io.streams import opened


class Survey(NamedTuple):
    shard: Shard
    extent: Extent
    lines: int  # with those that hold no row


def split(source: Source, shard: Shard, size: int) -> list[Shard]:
    """Shards of about `size` bytes, where the format allows it."""
    return source.format.split(source, shard, size) if source.format.split else [shard]


def survey(source: Source, shard: Shard) -> Survey:
    """Count a shard's rows without parsing them."""
    if source.format.count_rows:
        rows = source.format.count_rows(shard)
        return Survey(shard, Extent(rows, rows), rows)
    if shard.stop is None:
        return Survey(shard, extent_of(source, blocks_of(replace(source, shards=(shard,)))), 0)
    with opened(shard, source.reading.encoding) as stream:
        reader = LineReader(
            stream, shard, parallel.CHUNK_SIZE, source.reading.as_is and source.format.is_plain
        )
        wanted = None if source.format.is_plain else Lines.filled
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
    openings = [
        replace(source, shards=(next(found.shard for found in file if found.extent.rows),))
        for source, file in zip(sources, surveys, strict=True)
    ]
    for first, stop in pairwise(cuts):
        narrowed, skips = [], []
        for source, file, rows in zip(sources, surveys, bounds, strict=True):
            low, high = bisect_right(rows, first) - 1, bisect_left(rows, stop)
            narrowed.append(replace(source, shards=tuple(found.shard for found in file[low:high])))
            skips.append(first - rows[low])
        yield narrowed, Assignment(first, stop - first, tuple(skips), openings)
