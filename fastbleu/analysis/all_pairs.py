"""The sentence score of every candidate against every sample of its pool, in bounded memory.

Work is described by rectangles, each a row of (first candidate, candidates, first sample, samples)
over one list of texts. A pool is one rectangle. Small pools are numbered together in a chunk, and
a huge one is cut smaller first. Scores are then made a few small tiles at a time.
"""

import threading
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np

from fastbleu import kernels, parallel
from fastbleu.arrays import Floats, Int64s, offsets_of, ranges
from fastbleu.inputs.chunks import ROW_SIZE, chunks_of
from fastbleu.inputs.containers import Rows
from fastbleu.matching.features import features_by_order
from fastbleu.matching.ngrams import Matches
from fastbleu.matching.pairs import Pairs, all_against_all
from fastbleu.metrics.needs import MatchNeed, extra_cost
from fastbleu.metrics.text import TextMetric, rows_from
from fastbleu.parallel import chunks_by_size, for_each, progress_bar, worker_count
from fastbleu.text.tokens import Tokens
from fastbleu.tokenizers.units import Unit

# Given tiles and their cells' scores, row by row. It is called by one thread at a time.
Collector = Callable[[Int64s, Floats], None]

# Tall enough to repay setting the samples' masks, small enough for its statistics to stay in cache.
_TILE_HEIGHT, _TILE_WIDTH = 128, 64

# Tiles are listed this many high and wide at a time, since costly cells make them tiny and many.
_LISTED_TILES = 64

# In the units of `parallel.CHUNK_SIZE`: numbering a byte, a cell's statistic, and listing a tile.
_TEXT_COST, _STATISTIC_COST, _TILE_COST = 16, 8, 256


def score_pairs(
    texts: Rows,
    pools: Int64s,
    metric: TextMetric[Any],
    collect: Collector,
    workers: int | None,
    progress: bool,
) -> None:
    """Pass every cell of these rectangles, none of them empty, to `collect` once, in any order."""
    ends = offsets_of(texts.sizes + ROW_SIZE)
    rectangles = _bounded(pools, texts.sizes, ends)
    orders = {need.unit: 0 for need in metric.needs}
    for need in metric.needs:
        if isinstance(need, MatchNeed):
            orders[need.unit] = max(need.order, orders[need.unit])
    linear = all(isinstance(need, MatchNeed) for need in metric.needs)

    def cost_of(shapes: Int64s, ends: Int64s) -> Floats:
        """Of each rectangle's mean cell, beyond its statistics."""
        if linear:
            return np.zeros(len(shapes))
        ours, theirs = _text_sizes(shapes, ends) / shapes.T[1::2]
        cost = extra_cost(metric.needs, ours, theirs, text=not isinstance(texts, Tokens))
        return np.broadcast_to(cost, len(shapes))

    def listed_tiles(local: Int64s, sizes: Int64s) -> Iterator[Int64s]:
        if linear:  # every tile has the usual shape, so they are few
            yield _tiles(local, np.array([[_TILE_HEIGHT], [_TILE_WIDTH]]))
            return
        regions = _tiles(local, _LISTED_TILES * _tile_shapes(cost_of(local, sizes)))
        shapes = _tile_shapes(cost_of(regions, sizes))
        for some in chunks_by_size(_cells(regions) / shapes.prod(axis=0) * _TILE_COST):
            yield _tiles(regions[some], shapes[:, some])

    numbering = _TEXT_COST * _text_sizes(rectangles, ends).max(axis=0)
    chunks = chunks_by_size(numbering + _cells(rectangles) * (1 + cost_of(rectangles, ends)))
    # Threads take a chunk each, or share one chunk's tiles when there are too few chunks.
    threads = worker_count(workers)
    outer, inner = (threads, 1) if len(chunks) > threads else (1, threads)
    collecting = threading.Lock()

    def score_chunk(chunk: slice) -> None:
        members, local = _gathered(rectangles[chunk])
        used = texts[members]
        numbered = {unit: _Numbered(used, unit, order) for unit, order in orders.items()}
        sizes = offsets_of(used.sizes)

        def tasks() -> Iterator[Int64s]:
            for tiles in listed_tiles(local, sizes):
                costs = (_STATISTIC_COST * metric.columns + cost_of(tiles, sizes)) * _cells(tiles)
                yield from (tiles[task] for task in chunks_by_size(costs))

        def score_tiles(tiles: Int64s) -> None:
            (rows,) = rows_from([metric], lambda unit: numbered[unit].pairs(tiles))
            scores = metric.formula(rows, True)
            placed = tiles.copy()
            placed[:, ::2] = members[placed[:, ::2]]
            with collecting:
                collect(placed, scores)
                advance(len(scores))

        for_each(score_tiles, tasks(), inner)

    with progress_bar(progress, int(_cells(pools).sum()), "pairs") as advance:
        for_each(score_chunk, chunks, outer)


class _Numbered:
    """Texts as ids that hold across them all, and as features up to `order`, if that is not 0."""

    def __init__(self, texts: Rows, unit: Unit, order: int) -> None:
        self.sides = all_against_all(texts, unit)
        assert not order or unit.for_samples is unit, "both sides share one set of features"
        symbols = self.sides.references
        self.features = np.empty((order, len(symbols.flat)), np.int32)
        self.most_features = 0
        self.scratch = threading.local()
        for column, (features, count) in enumerate(features_by_order(symbols, order)):
            parallel.stop_if_abandoned()
            self.features[column] = features
            self.most_features = max(self.most_features, count)

    def pairs(self, tiles: Int64s) -> Pairs:
        return _Cells(self, tiles)


class _Cells(Pairs):
    """Each cell of some tiles as a segment with one reference."""

    def __init__(self, numbered: _Numbered, tiles: Int64s) -> None:
        sides, groups = numbered.sides, np.arange(_cells(tiles).sum() + 1)
        super().__init__(sides.hypotheses, sides.references, groups, spans=sides.spans)
        self.tokens, self._numbered, self._tiles = sides.tokens, numbered, tiles

    @property
    def rows(self) -> tuple[Int64s, Int64s]:
        tops, heights, lefts, widths = self._tiles.T
        lefts, widths = np.repeat(lefts, heights), np.repeat(widths, heights)
        return np.repeat(ranges(tops, heights), widths), ranges(lefts, widths)

    def matches(self, order: int, merged: bool) -> Matches:
        """From the features, which were numbered once for all cells. Merging changes nothing."""
        numbered, cells = self._numbered, len(self.groups) - 1
        if not hasattr(numbered.scratch, "masks"):
            numbered.scratch.masks = np.zeros(numbered.most_features, np.int64)
        candidate_lengths, sample_lengths = np.empty((2, cells), np.int64)
        counts = np.empty((cells, len(numbered.features)), np.int64)
        kernels.all_pairs.count_tiles(
            numbered.features,
            self.references.offsets,
            self._tiles,
            numbered.scratch.masks,
            np.empty(kernels.all_pairs.LANES, np.int32),
            candidate_lengths,
            sample_lengths,
            counts,
        )
        return Matches(candidate_lengths, sample_lengths, self.groups, counts)


def _tile_shapes(cell_costs: Floats) -> Int64s:
    """`[2, N]`: the usual height and width, or less where that would be over a chunk's work."""
    cells = np.maximum(parallel.CHUNK_SIZE // np.maximum(cell_costs, 1), 1).astype(np.int64)
    heights = np.clip(cells // _TILE_WIDTH, 1, _TILE_HEIGHT)
    return np.array([heights, np.minimum(cells, _TILE_WIDTH)])


def _cells(rectangles: Int64s) -> Int64s:
    return rectangles[:, 1] * rectangles[:, 3]


def _text_sizes(rectangles: Int64s, ends: Int64s) -> Int64s:
    """`[2, N]`: the size of the candidates, and of the samples."""
    firsts, counts = rectangles.T[::2], rectangles.T[1::2]
    sizes: Int64s = ends[firsts + counts] - ends[firsts]
    return sizes


def _bounded(pools: Int64s, sizes: Int64s, ends: Int64s) -> Int64s:
    """The pools, cut so that neither side is much more than a chunk of text."""

    def cuts(first: int, count: int) -> list[tuple[int, int]]:
        chunks = chunks_of(sizes[first : first + count])
        return [(first + chunk.start, chunk.stop - chunk.start) for chunk in chunks]

    huge = _text_sizes(pools, ends).max(axis=0) > parallel.CHUNK_SIZE
    if not huge.any():
        return pools
    cut = [
        (*candidates, *samples)
        for top, height, left, width in pools[huge].tolist()
        for candidates, samples in product(cuts(top, height), cuts(left, width))
    ]
    return np.concatenate([pools[~huge], np.array(cut, np.int64)])


def _gathered(rectangles: Int64s) -> tuple[Int64s, Int64s]:
    """The texts that these rectangles use, in order, and the rectangles over those alone."""
    listed = ranges(rectangles[:, ::2].reshape(-1), rectangles[:, 1::2].reshape(-1))
    listed.sort(kind="stable")  # merges the runs, in a fraction of the time that `np.unique` takes
    members = np.concatenate([listed[:1], listed[1:][listed[1:] != listed[:-1]]])
    local = rectangles.copy()
    local[:, ::2] = members.searchsorted(rectangles[:, ::2])
    return members, local


def _tiles(rectangles: Int64s, shapes: Int64s) -> Int64s:
    """Each rectangle cut into parts of at most its own height and width in `shapes`."""
    if (rectangles.T[1::2] <= shapes).all():
        return rectangles
    tiles = np.column_stack([rectangles, np.broadcast_to(shapes.T, (len(rectangles), 2))])
    for first, count, step in ((0, 1, 4), (2, 3, 5)):
        parts = -(-tiles[:, count] // tiles[:, step])
        tiles = np.repeat(tiles, parts, axis=0)
        skipped = tiles[:, step] * ranges(np.zeros_like(parts), parts)
        tiles[:, first] += skipped
        tiles[:, count] = np.minimum(tiles[:, count] - skipped, tiles[:, step])
    return np.ascontiguousarray(tiles[:, :4])
