"""Character-level work on segments: code points, trailing whitespace and case."""

from typing import Any

import numpy as np

from fastbleu.kernels.character_classes import NEEDS_CONTEXT, SPACE
from fastbleu.kernels.runtime.intrinsics import (
    array_at,
    copy_bytes,
    having,
    load,
    low_bits,
    lowest_bit,
    without_lowest_bit,
)
from fastbleu.kernels.runtime.jit import (
    ZERO,
    Bytes,
    BytesOut,
    Int32s,
    Int32sOut,
    Int64s,
    Int64sOut,
    Table,
    inline,
    kernel,
)
from fastbleu.kernels.splitting import stripped_end
from fastbleu.kernels.strings import UCS2, fetch_ahead
from fastbleu.kernels.utf8 import class_of, decode, encode

_BLOCK = 64
_CAPITAL_A, _CAPITAL_Z, _LINE_FEED = b"AZ\n"


@kernel
def code_points(
    data: Bytes, starts: Int64s, ends: Int64s, classes: Bytes, ids: Int32sOut, offsets: Int64sOut
) -> None:
    """Write each segment's code points, less those that `classes` calls spaces."""
    count = offsets[0] = 0
    for row in range(len(starts)):
        position, end = starts[row], ends[row]
        while position < end:
            code, size = decode(data, position, end)
            ids[count] = code
            count += not class_of(code, classes) & SPACE
            position += size
        offsets[row + 1] = count


@inline
def _append_kept(characters: Any, classes: Bytes, ids: Int32sOut, count: int) -> int:
    for code in characters:
        ids[np.uint64(count)] = code
        count += not class_of(code, classes) & SPACE
    return count


@kernel
def code_points_of_strings(
    places: Table, classes: Bytes, ids: Int32sOut, offsets: Int64sOut
) -> None:
    """`code_points` for located strings, which the caller keeps alive."""
    count = offsets[0] = ZERO
    for row in range(len(places)):
        fetch_ahead(places, row)
        address, length, layout = places[row, 0], places[row, 1], places[row, 2]
        if layout < UCS2:
            count = _append_kept(array_at(address, length, np.uint8), classes, ids, count)
        elif layout == UCS2:
            count = _append_kept(array_at(address, length, np.uint16), classes, ids, count)
        else:
            count = _append_kept(array_at(address, length, np.uint32), classes, ids, count)
        offsets[row + 1] = count


@kernel
def strip_ends(data: Bytes, starts: Int64s, classes: Bytes, ends: Int64sOut) -> None:
    """Move each end back over trailing whitespace."""
    for row in range(len(starts)):
        ends[row] = stripped_end(data, starts[row], ends[row], classes)


@kernel
def lowercase(
    data: Bytes,
    starts: Int64s,
    ends: Int64s,
    lowered: Int32s,
    text: BytesOut,
    offsets: Int64sOut,
    unfinished: BytesOut,
) -> None:
    """Write segments end to end in lower case, and flag those that the table cannot finish."""
    size = offsets[0] = 0
    for row in range(len(starts)):
        first = size
        size += ends[row] - starts[row]
        offsets[row + 1] = size
        copy_bytes(text, first, data, starts[row], size - first)
        for block in range(first, size, _BLOCK):
            here = load(text, block, _BLOCK)
            leads = having(here, 0x80) & having(here, 0x40) & low_bits(size - block)
            while leads:
                position = block + lowest_bit(leads)
                leads = without_lowest_bit(leads)
                code = decode(text, position, size)[0]
                if code < len(lowered) and lowered[code] != code:
                    if lowered[code] == NEEDS_CONTEXT:
                        unfinished[row] = 1
                    else:
                        encode(int(lowered[code]), text, position)
    for position in range(size):
        text[position] |= 0x20 * (_CAPITAL_A <= text[position] <= _CAPITAL_Z)


@kernel
def break_lines(
    data: Bytes, starts: Int64s, ends: Int64s, marker: Bytes, text: BytesOut, offsets: Int64sOut
) -> None:
    """Write segments end to end, with a line feed in place of each `marker`."""
    size = offsets[0] = 0
    for row in range(len(starts)):
        position, end = starts[row], ends[row]
        while position < end:
            same = 0
            while same < min(len(marker), end - position) and data[position + same] == marker[same]:
                same += 1
            found = same == len(marker)
            text[size] = _LINE_FEED if found else data[position]
            position += same if found else 1
            size += 1
        offsets[row + 1] = size
