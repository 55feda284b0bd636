"""Resampled statistics: each resample is a sum of rows with small whole weights."""

from typing import Annotated

import numpy as np
from numba import types
from numpy.typing import NDArray

from fastbleu.kernels.jit import Bytes, Int32s, Table, TableOut, inline, kernel, reads, writes

Weights = Annotated[NDArray[np.uint8], reads(types.uint8, 2)]
WeightsOut = Annotated[NDArray[np.uint8], writes(types.uint8, 2)]
Tile = Annotated[NDArray[np.int32], writes(types.int32, 2)]


@kernel
def count_draws(drawn: Table, weights: WeightsOut) -> None:
    """Add to `weights[r, s]` how often resample r drew segment s.

    A byte is enough: the chance that n draws from n segments hit one 256 times is below 1e-490.
    """
    for resample in range(len(drawn)):
        for segment in drawn[resample]:
            weights[resample, segment] += 1


@inline
def _dot(weights: Bytes, values: Int32s) -> int:
    total = 0
    for index in range(len(weights)):
        total += weights[index] * values[index]
    return total


@kernel
def add_weighted_rows(weights: Weights, rows: Table, tile: Tile, sums: TableOut) -> None:
    """`sums += weights @ rows`, for statistics that fit 32 bits.

    A run of segments is turned on its side into `tile`, which has a row for each column. There it
    stays in the cache for all the resamples, and each product fills the vector lanes.
    """
    columns, width = tile.shape
    for start in range(0, len(rows), width):
        size = min(width, len(rows) - start)
        for segment in range(size):
            for column in range(columns):
                tile[column, segment] = rows[start + segment, column]
        for resample in range(len(weights)):
            run = weights[resample, start : start + size]
            for column in range(columns):
                sums[resample, column] += _dot(run, tile[column])
