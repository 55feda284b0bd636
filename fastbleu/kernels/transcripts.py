"""The code points of stripped segments, from UTF-8 or straight from Python's strings."""

from typing import Any

import numpy as np

from fastbleu.kernels.character_classes import ALONE, SPACE
from fastbleu.kernels.runtime.intrinsics import array_at, convert, having, load, lowest_bit, store
from fastbleu.kernels.runtime.jit import (
    Bytes,
    Int32sOut,
    Int64s,
    Int64sOut,
    Table,
    inline,
    kernel,
)
from fastbleu.kernels.splitting import stripped_end
from fastbleu.kernels.strings import UCS2, fetch_ahead
from fastbleu.kernels.utf8 import class_of, decode

_RUN = 32


@kernel
def stripped_code_points(
    data: Bytes, starts: Int64s, ends: Int64s, classes: Bytes, ids: Int32sOut, offsets: Int64sOut
) -> None:
    """Write each segment's code points, less the spaces at its ends. `ids` ends in slack."""
    count = offsets[0] = 0
    for row in range(len(starts)):
        position, end = starts[row], stripped_end(data, starts[row], ends[row], classes)
        while position < end:
            code, size = decode(data, position, end)
            if not class_of(code, classes) & SPACE:
                break
            position += size
        while position < end:
            if data[np.uint64(position)] < 0x80 and position + _RUN <= len(data):
                run = load(data, position, _RUN)
                store(ids, count, convert(run, np.int32))
                size = min(lowest_bit(having(run, 0x80)), _RUN, end - position)
                count += size
            else:
                ids[np.uint64(count)], size = decode(data, position, end)
                count += 1
            position += size
        offsets[row + 1] = count


@inline
def _append_stripped(characters: Any, classes: Bytes, ids: Int32sOut) -> int:
    start, end = 0, len(characters)
    while start < end and class_of(int(characters[end - 1]), classes) & SPACE:
        end -= 1
    while start < end and class_of(int(characters[start]), classes) & SPACE:
        start += 1
    kept = characters[start:end]
    for position in range(len(kept)):
        ids[position] = kept[position]
    return len(kept)


@kernel
def stripped_strings(places: Table, classes: Bytes, ids: Int32sOut, offsets: Int64sOut) -> None:
    """`stripped_code_points` for located strings, which the caller keeps alive."""
    count = offsets[0] = 0
    for row in range(len(places)):
        fetch_ahead(places, row)
        address, length, layout = places[row, 0], places[row, 1], places[row, 2]
        if layout < UCS2:
            count += _append_stripped(array_at(address, length, np.uint8), classes, ids[count:])
        elif layout == UCS2:
            count += _append_stripped(array_at(address, length, np.uint16), classes, ids[count:])
        else:
            count += _append_stripped(array_at(address, length, np.uint32), classes, ids[count:])
        offsets[row + 1] = count


@kernel
def drop_spaces_beside(classes: Bytes, ids: Int32sOut, offsets: Int64sOut) -> None:
    """Remove, in place, each run of spaces that touches a character of class ALONE."""
    count = start = 0
    for row in range(1, len(offsets)):
        first, after_alone = count, False
        for position in range(start, offsets[row]):
            code = ids[position]
            kind = class_of(int(code), classes)
            if kind & SPACE and after_alone:
                continue
            after_alone = kind == ALONE
            while after_alone and count > first and class_of(int(ids[count - 1]), classes) & SPACE:
                count -= 1
            ids[count] = code
            count += 1
        start, offsets[row] = offsets[row], count
