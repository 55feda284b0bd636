"""Where the lines of a file end, and the rows of a table whose cells may be quoted."""

import numpy as np

from fastbleu.kernels.intrinsics import (
    equal,
    having,
    load,
    load_word,
    low_bits,
    lowest_bit,
    without_lowest_bit,
)
from fastbleu.kernels.jit import Bytes, BytesOut, Int64sOut, inline, kernel

_BLOCK = 64
_SCATTER = 0x1E3779B97F4A7C15
_NEWLINE, _RETURN, _QUOTE, _SPACE = b'\n\r" '


@inline
def _bit(lane: int, condition: int) -> int:
    return np.uint64(condition != 0) << np.uint64(lane)  # type: ignore[return-value]


@inline
def _lanes_holding(data: Bytes, start: int, byte: int) -> int:
    if start + _BLOCK <= len(data):
        return equal(load(data, start, _BLOCK), byte)  # type: ignore[no-any-return]
    found = low_bits(0)
    for lane in range(len(data) - start):
        found |= _bit(lane, data[start + lane] == byte)
    return found  # type: ignore[no-any-return]


@kernel
def find_byte(data: Bytes, byte: int, positions: Int64sOut) -> int:
    """Write where `byte` occurs, until `positions` is full, and return how many were written."""
    count = 0
    for start in range(0, len(data), _BLOCK):
        found = _lanes_holding(data, start, byte)
        while found:
            if count == len(positions):
                return count
            positions[count] = start + lowest_bit(found)
            count += 1
            found = without_lowest_bit(found)
    return count


@inline
def _word_at(data: Bytes, position: int) -> int:
    if position + 8 <= len(data):
        return np.int64(load_word(data, position))  # type: ignore[return-value]
    word = 0
    for offset in range(len(data) - position):
        word |= np.int64(data[position + offset]) << 8 * offset  # type: ignore[assignment]
    return word


@kernel
def distinct_characters(data: Bytes, seen: Int64sOut, characters: Int64sOut) -> int:
    """List what claims to be a character beyond ASCII, with few repeats, each padded with NUL.

    The list is UTF-8 exactly if `data` is. Returns its length, or -1 if it does not fit. `seen` is
    zeros, a power of two of them.
    """
    count, carry = 0, low_bits(0)
    for start in range(0, len(data), _BLOCK):
        if start + _BLOCK <= len(data):
            block = load(data, start, _BLOCK)
            high, leads = having(block, 0x80), having(block, 0x40)
            # Two bytes from C2 80 to DF BF always make a character, so they need no listing.
            following = high & ~leads
            sound = leads & ~having(block, 0x20) & having(block, 0x1E) & low_bits(_BLOCK - 2)
            sound &= following >> np.uint64(1) & ~(following >> np.uint64(2))
        else:
            high = leads = sound = low_bits(0)
            for lane in range(len(data) - start):
                high |= _bit(lane, data[start + lane] & 0x80)
                leads |= _bit(lane, data[start + lane] & 0x40)
        beginnings = high & (leads | ~(high + high | carry)) & ~sound
        carry = high >> np.uint64(_BLOCK - 1)
        while beginnings:
            word = _word_at(data, start + lowest_bit(beginnings))
            beginnings = without_lowest_bit(beginnings)
            beyond = (word >> 8 & 0xC0C0C0C0C0) ^ 0x8080808080 | 1 << 40
            word &= (256 << (lowest_bit(beyond) & 56)) - 1
            slot = word * _SCATTER >> 40 & len(seen) - 1
            if seen[slot] != word:
                if count == len(characters):
                    return -1
                seen[slot] = characters[count] = word
                count += 1
    return count


@kernel
def find_rows(
    data: BytesOut, delimiter: int, quoted: bool, ends: Int64sOut, lines: Int64sOut
) -> tuple[int, bool]:
    """Write the newline that ends each row, and how many newlines there are up to it.

    Returns the number of rows, and whether it stopped at a quote that closes before the end of its
    cell. A lone carriage return outside quotes becomes a space, or a parser would end a row there.
    """
    count = newlines = resume = 0
    inside = False
    for start in range(0, len(data), _BLOCK):
        found = _lanes_holding(data, start, _NEWLINE) | _lanes_holding(data, start, _RETURN)
        if quoted:
            found |= _lanes_holding(data, start, _QUOTE)
        while found:
            position = start + lowest_bit(found)
            found = without_lowest_bit(found)
            if data[position] == _NEWLINE:
                newlines += 1
                if not inside:
                    if count == len(ends):
                        return count, False
                    ends[count], lines[count] = position, newlines
                    count += 1
            elif position + 1 == len(data) or position < resume:
                continue
            elif data[position] == _RETURN:
                if not inside and data[position + 1] != _NEWLINE:
                    data[position] = _SPACE
            elif not inside:
                before = data[position - 1] if position else _NEWLINE
                inside = (before == delimiter) | (before == _NEWLINE)
            elif data[position + 1] == _QUOTE:
                resume = position + 2
            else:
                resume = position + 1
                while resume < len(data) and data[resume] == _SPACE:
                    resume += 1
                after = data[resume] if resume < len(data) else _NEWLINE
                if after != delimiter and after != _NEWLINE and after != _RETURN:
                    return count, True
                inside = False
    return count, False
