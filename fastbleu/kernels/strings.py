"""Python strings to UTF-8, holding the GIL only to find where their characters are.

`str.encode` would hold it throughout, and so cap the speed of a machine with many cores.
"""

from typing import Any

import numpy as np

from fastbleu.kernels.runtime.intrinsics import (
    array_at,
    bit_count,
    choose,
    convert,
    copy_bytes,
    having,
    load,
    pick_bytes,
    prefetch,
    store,
    string_storage,
    tuple_item,
    type_of,
)
from fastbleu.kernels.runtime.jit import (
    BytesOut,
    Int64sOut,
    Table,
    TableOut,
    inline,
    kernel,
    kernel_with_gil,
)
from fastbleu.kernels.utf8 import encode

# CPython's four layouts, numbered by the most UTF-8 bytes that one of their characters needs.
_ASCII, _LATIN1, UCS2, _UCS4 = 1, 2, 3, 4

_RUN, _RUN_BYTES = 8, 16

# Of a character's two bytes in UTF-8, with the first lowest: its own bits, and the fixed ones.
_PAYLOAD, _MARKERS = 0x3F1F, 0x80C0


def _used_bytes(wide: int) -> list[int]:
    """A run is first written with two bytes for each character, but only the `wide` keep both."""
    used = [2 * at + byte for at in range(_RUN) for byte in range(1 + (wide >> at & 1))]
    return used + [0] * (_RUN_BYTES - len(used))


_USED_BYTES = np.array([_used_bytes(wide) for wide in range(1 << _RUN)], np.uint8)

# Strings lie scattered, so each is a cache miss unless it is asked for this many rows early.
_ROWS_AHEAD = 16
_HEADER_SIZE, _TYPICAL_SIZE, _CACHE_LINE = 48, 256, 64


@inline
def _fetch(address: int, size: int) -> None:
    memory = array_at(address, size, np.uint8)
    for offset in range(0, size, _CACHE_LINE):
        prefetch(memory, offset)
    prefetch(memory, size - 1)


@inline
def fetch_ahead(places: Table, row: int) -> None:
    """Start fetching the characters of a string that a loop over `places` will soon reach."""
    _fetch(places[min(row + _ROWS_AHEAD, len(places) - 1), 0], _TYPICAL_SIZE)


@kernel_with_gil
def locate(strings: int, str_type: int, places: TableOut) -> int:
    """Write (address, length, layout) for each item of the tuple whose `id` is `strings`.

    Stops at the first item that is not exactly a `str`, and returns how many it located.
    """
    for row in range(len(places)):
        _fetch(tuple_item(strings, min(row + 4 * _ROWS_AHEAD, len(places) - 1)), _HEADER_SIZE)
        item = tuple_item(strings, row)
        if type_of(item) != str_type:
            return row
        address, length, item_size, is_ascii = string_storage(item)
        places[row, 0] = address
        places[row, 1] = length
        places[row, 2] = _ASCII if is_ascii else min(item_size + 1, _UCS4)
    return len(places)


@kernel
def encoded_size_bound(places: Table) -> int:
    size = 0
    for row in range(len(places)):
        size += places[row, 1] * places[row, 2]
    return size


@inline
def transcode(characters: Any, data: BytesOut, size: int) -> int:
    """Append code points as UTF-8, and return the new size.

    Runs are stored whole, so even an ASCII character needs room for two bytes.
    """
    whole_runs = len(characters) & -_RUN
    for start in range(0, whole_runs, _RUN):
        run = load(characters, start, _RUN)
        if having(run, ~0x7FF):
            for code in characters[start : start + _RUN]:
                size += encode(code, data, size)
        else:
            codes = convert(run, np.uint16)
            wide = having(codes, ~0x7F)
            pairs = choose(wide, (codes >> 6 | codes << 8) & _PAYLOAD | _MARKERS, codes)
            store(data, size, pick_bytes(pairs, load(_USED_BYTES[wide], 0, _RUN_BYTES)))
            size += _RUN + bit_count(wide)
    for code in characters[whole_runs:]:
        size += encode(code, data, size)
    return size


@kernel
def to_utf8(places: Table, data: BytesOut, offsets: Int64sOut) -> None:
    """Write located strings end to end. The caller keeps the strings alive."""
    size = offsets[0] = 0
    for row in range(len(places)):
        fetch_ahead(places, row)
        address, length, layout = places[row, 0], places[row, 1], places[row, 2]
        if layout == _ASCII:
            copy_bytes(data, size, array_at(address, length, np.uint8), 0, length)
            size += length
        elif layout == _LATIN1:
            size = transcode(array_at(address, length, np.uint8), data, size)
        elif layout == UCS2:
            size = transcode(array_at(address, length, np.uint16), data, size)
        else:
            size = transcode(array_at(address, length, np.uint32), data, size)
        offsets[row + 1] = size
