"""Names for the array types used outside kernels, and the door for other libraries' arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastbleu.errors import InputError

Array = NDArray[Any]
Bytes = NDArray[np.uint8]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Floats = NDArray[np.float64]


def as_array(value: Any, name: str) -> Array:
    """View an array, a CPU tensor or nested lists as a NumPy array, without importing torch."""
    if getattr(getattr(value, "device", None), "type", "cpu") != "cpu":
        raise InputError(f"{name} is on the device {value.device}: call .cpu() on it first")
    if isinstance(value, np.ma.MaskedArray):
        raise InputError(f"{name} is a masked array, whose mask would be lost: call .filled()")
    try:
        return np.asarray(value.detach() if hasattr(value, "detach") else value)
    except (RuntimeError, TypeError, ValueError) as error:
        raise InputError(f"{name} is not a rectangular array of numbers: {error}") from error


def offsets_of(lengths: Array) -> Int64s:
    """Where each of these runs starts when they are laid end to end, then where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def ranges(starts: Array, lengths: Array) -> Int64s:
    """The concatenation of `arange(start, start + length)` for each run."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)
