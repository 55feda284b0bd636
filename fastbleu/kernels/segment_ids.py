"""The ids of segments that are numbers."""

import numpy as np

from fastbleu.kernels.runtime.jit import Bytes, Int64s, Int64sOut, kernel

_ZERO = ord("0")
_LARGEST = 10**17


@kernel
def whole_numbers(data: Bytes, starts: Int64s, ends: Int64s, values: Int64sOut) -> None:
    """The value of each id that is all digits, and -1 for any other."""
    for row in range(len(starts)):
        value = 0 if starts[row] < ends[row] else -1
        for position in range(starts[row], ends[row]):
            digit = np.int64(data[position]) - _ZERO
            if not 0 <= digit <= 9 or value >= _LARGEST:
                value = -1
                break
            value = 10 * value + int(digit)
        values[row] = value
