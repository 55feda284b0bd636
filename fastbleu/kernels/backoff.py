"""A back-off model's log10 probabilities, one order at a time over a whole chunk of tokens.

No lookup waits for the one before it, so memory is asked for well ahead of its use.
"""

from typing import Annotated, Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from fastbleu.kernels.runtime.intrinsics import prefetch
from fastbleu.kernels.runtime.jit import (
    Floats,
    FloatsOut,
    Int32s,
    Int32sOut,
    Int64s,
    Int64sOut,
    kernel,
    reads,
    writes,
)

# Two numbers for each n-gram in turn: its log10 probability and its back-off weight.
Weights = Annotated[NDArray[np.float32], reads(types.float32)]
WeightsOut = Annotated[NDArray[np.float32], writes(types.float32)]
AnyWeights = Annotated[NDArray[Any], reads(types.float32), reads(types.float64)]

_AHEAD = 32


@kernel
def apply_order(
    weights: AnyWeights,
    ids: Int32s,
    ends: Int32sOut,
    numbers: Int32sOut,
    following: Int32sOut,
    log10s: FloatsOut,
) -> int:
    """Bring `log10s` up by one order, from the `numbers` of the n-grams that stop at these `ends`.

    A listed n-gram replaces what the lower orders gave. The next position is charged its back-off
    weight at once, which a longer n-gram there will replace in turn.

    Only a listed n-gram can be a context. Returns how many there are: they move to the front, each
    with the `following` id and that id's position. `ids` and `log10s` have a spare last entry.
    """
    count = np.uint64(0)
    for index in range(len(numbers)):
        number = numbers[index]
        ends[count], numbers[count] = ends[index], number
        count += np.uint64(number >= 0)
    for index in range(np.int64(count) - 1, -1, -1):
        here = np.uint64(index)
        prefetch(weights, 2 * np.int64(numbers[np.uint64(max(index - _AHEAD, 0))]))
        at, end = 2 * np.int64(numbers[here]), ends[here]
        log10s[np.uint64(end)] = weights[np.uint64(at)]
        log10s[np.uint64(end + 1)] += weights[np.uint64(at + 1)]
        ends[here], following[here] = end + 1, ids[np.uint64(end + 1)]
    return int(np.int64(count))


@kernel
def add_up_rows(
    log10s: Floats,
    ids: Int32s,
    offsets: Int64s,
    given: int,
    unknown_id: int,
    known: FloatsOut,
    unknown: FloatsOut,
    unknown_words: Int64sOut,
) -> None:
    """Each row's totals over its known and its unknown words. The first `given` are context."""
    for row in range(len(offsets) - 1):
        of_known, of_unknown, count = 0.0, 0.0, 0
        for position in range(offsets[row] + given, offsets[row + 1]):
            is_unknown, value = ids[position] == unknown_id, log10s[position]
            of_known += 0.0 if is_unknown else value
            of_unknown += value if is_unknown else 0.0
            count += is_unknown
        known[row], unknown[row], unknown_words[row] = of_known, of_unknown, count
