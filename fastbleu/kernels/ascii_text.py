"""Python's strings in lower case, for a tokenizer to which all that is not ASCII is a gap."""

from typing import Any

import numpy as np

from fastbleu.kernels.runtime.intrinsics import (
    array_at,
    clear_lanes,
    convert,
    equal,
    having,
    load,
    store,
)
from fastbleu.kernels.runtime.jit import BytesOut, Int64sOut, Table, inline, kernel
from fastbleu.kernels.strings import UCS2, fetch_ahead

_RUN = 16
_CAPITAL_A, _CAPITAL_Z, _SMALL_I, _SMALL_K = b"AZik"

# The only other characters whose lower case has an ASCII letter: i with a dot after it, and k.
_DOTTED_I, _KELVIN = 0x130, 0x212A


@inline
def _append(characters: Any, data: BytesOut, size: int) -> int:
    """Append the ASCII characters, and a zero for any other. Return the new size."""
    length = len(characters)
    if length >= _RUN:
        special = np.uint64(0)
        for whole in range(0, length, _RUN):
            start = min(whole, length - _RUN)
            run = convert(load(characters, start, _RUN), np.uint32)
            special |= equal(run, _DOTTED_I) | equal(run, _KELVIN)
            store(data, size + start, convert(clear_lanes(run, having(run, ~0x7F)), np.uint8))
        if not special:
            return size + length
    for code in characters:
        if code == _DOTTED_I:
            data[size] = _SMALL_I
            size += 1
        data[size] = _SMALL_K if code == _KELVIN else code * (code < 0x80)
        size += 1
    return size


@kernel
def lowercase(places: Table, data: BytesOut, offsets: Int64sOut) -> None:
    """Write located strings end to end. `data` has the room that their UTF-8 could need."""
    size = offsets[0] = 0
    for row in range(len(places)):
        fetch_ahead(places, row)
        address, length, layout = places[row, 0], places[row, 1], places[row, 2]
        if layout < UCS2:
            size = _append(array_at(address, length, np.uint8), data, size)
        elif layout == UCS2:
            size = _append(array_at(address, length, np.uint16), data, size)
        else:
            size = _append(array_at(address, length, np.uint32), data, size)
        offsets[row + 1] = size
    for position in range(size):
        data[position] |= 0x20 * (_CAPITAL_A <= data[position] <= _CAPITAL_Z)
