"""The entries of an ARPA file, read and written: a log10 probability, words, perhaps a weight.

`powers[k]` is 10 to the power of k, and its last entry is past the range of a float32.
"""

import numpy as np

from fastbleu.kernels.backoff import Weights, WeightsOut
from fastbleu.kernels.runtime.intrinsics import (
    copy_bytes,
    equal,
    load,
    load_word,
    low_bits,
    lowest_bit,
)
from fastbleu.kernels.runtime.jit import (
    Bytes,
    BytesOut,
    Floats,
    Int64s,
    Int64sOut,
    Table,
    TableOut,
    inline,
    kernel,
)

_TAB, _NEWLINE, _RETURN, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _E, _I, _N, _F = b"\t\n\r +-.0einf"
_LOWER_CASE = 0x20
_INF = int.from_bytes(b"inf", "little")
_LANES = 32

# Further digits cannot change a float32, and would overflow.
_FULL = 10**17

# Nine digits tell any two float32s apart, and most need fewer.
_SIX_DIGITS, _NINE_DIGITS = 1e5, 1e8
_MOST_DECIMALS = 15


@inline
def _after_spaces(data: Bytes, at: int, end: int) -> int:
    while at < end and (data[at] == _SPACE) | (data[at] == _TAB) | (data[at] == _RETURN):
        at += 1
    return at


@inline
def _field_end(data: Bytes, at: int, end: int) -> int:
    while at < end:
        here = load(data, at, _LANES)
        spaces = equal(here, _SPACE) | equal(here, _TAB) | equal(here, _RETURN)
        if spaces:
            return int(min(at + lowest_bit(spaces), end))
        at += _LANES
    return end


@inline
def _digits(data: Bytes, at: int, end: int, value: int) -> tuple[int, int, int]:
    """Append digits to `value`. Returns where they end, the value, and how many found no room."""
    dropped = 0
    while at < end and _ZERO <= data[at] <= _ZERO + 9:
        if value < _FULL:
            value = 10 * value + int(np.int64(data[at]) - _ZERO)
        else:
            dropped += 1
        at += 1
    return at, value, dropped


@inline
def _scaled(value: float, exponent: int, powers: Floats) -> float:
    power = powers[min(abs(exponent), len(powers) - 1)]
    return float(value * power if exponent > 0 else value / power)


@inline
def _number(data: Bytes, start: int, end: int, powers: Floats) -> float:
    """A decimal number or an infinity; NaN for anything else."""
    sign = -1.0 if data[start] == _MINUS else 1.0
    start += (data[start] == _MINUS) | (data[start] == _PLUS)
    if end - start == 3 and np.int64(load_word(data, start) & low_bits(24)) | 0x202020 == _INF:
        return sign * np.inf
    at, value, exponent = _digits(data, start, end, 0)
    count = at - start
    if at < end and data[at] == _POINT:
        first = at + 1
        at, value, dropped = _digits(data, first, end, value)
        count, exponent = count + at - first, exponent - (at - first - dropped)
    if count and at + 1 < end and data[at] | _LOWER_CASE == _E:
        negative = data[at + 1] == _MINUS
        first = at + 1 + (negative | (data[at + 1] == _PLUS))
        at, written, _ = _digits(data, first, end, 0)
        count, exponent = at - first, exponent + (-written if negative else written)
    return sign * _scaled(np.float64(value), exponent, powers) if count and at == end else np.nan


@kernel
def read_entries(
    data: Bytes,
    starts: Int64s,
    ends: Int64s,
    powers: Floats,
    rows: Int64sOut,
    word_starts: TableOut,
    word_ends: TableOut,
    weights: WeightsOut,
) -> tuple[int, int]:
    """Parse these lines until `rows` is full, or one is neither an entry nor blank.

    Returns how many lines that used, and how many entries they had. `rows` gets each one's line.
    The words' positions are `[order, entries]`. A missing weight is 0. `data` ends in slack.
    """
    order, count = len(word_starts), 0
    for line in range(len(starts)):
        if count == len(rows):
            return line, count
        end, log10, weight, field = ends[line], np.nan, 0.0, 0
        start = _after_spaces(data, starts[line], end)
        while start < end:
            at = _field_end(data, start, end)
            if 1 <= field <= order:
                word_starts[field - 1, count], word_ends[field - 1, count] = start, at
            else:
                number = _number(data, start, at, powers)
                log10, weight = (log10, number) if field else (number, weight)
            start, field = _after_spaces(data, at, end), field + 1
        if not field:
            continue
        if not order < field <= order + 2 or log10 != log10 or weight != weight:
            return line, count
        rows[count], weights[2 * count], weights[2 * count + 1] = line, log10, weight
        count += 1
    return len(starts), count


@inline
def _write_digits(value: int, decimals: int, text: BytesOut, at: int) -> int:
    """Write a whole number with a point before its last `decimals` digits; return the end."""
    count, bound = 1, 10
    while value >= bound:
        count, bound = count + 1, 10 * bound
    end = at + max(count, decimals + 1) + (decimals > 0)
    rest, ten = np.uint64(value), np.uint64(10)
    for position in range(end - 1, at - 1, -1):
        if decimals and position == end - 1 - decimals:
            text[position] = _POINT
        else:
            text[position] = np.uint64(_ZERO) + rest % ten
            rest //= ten
    return end


@inline
def _write_number(number: float, powers: Floats, text: BytesOut, at: int) -> int:
    """Write a float32 in few digits that read back as itself, and return the end."""
    text[at] = _MINUS
    at += number < 0
    size = abs(np.float64(number))
    if size == np.inf:
        text[at], text[at + 1], text[at + 2] = _I, _N, _F
        return at + 3
    decimals = 0
    while _scaled(size, decimals, powers) >= 10 * _NINE_DIGITS:
        decimals -= 1
    while 0 < _scaled(size, decimals, powers) < _SIX_DIGITS:
        decimals += 1
    while True:
        digits = int(_scaled(size, decimals, powers) + 0.5)
        read_back = np.float32(_scaled(np.float64(digits), -decimals, powers))
        if digits >= _NINE_DIGITS or read_back == size:
            break
        decimals += 1
    while decimals > 0 and digits % 10 == 0:
        digits, decimals = digits // 10, decimals - 1
    plain = 0 <= decimals <= _MOST_DECIMALS
    at = _write_digits(digits, decimals if plain else 0, text, at)
    if plain:
        return at
    text[at], text[at + 1] = _E, _MINUS if decimals > 0 else _PLUS
    return _write_digits(abs(decimals), 0, text, at + 2)


@kernel
def write_entries(
    data: Bytes,
    word_starts: Table,
    word_ends: Table,
    weights: Weights,
    with_weights: bool,
    powers: Floats,
    text: BytesOut,
) -> int:
    """Write a line for each n-gram, whose words are as `read_entries` has them; return the size.

    `text` has room for each word and a space, and for two numbers of 24 bytes on each line.
    """
    at = 0
    for line in range(word_starts.shape[1]):
        for column in range(1 + with_weights):
            if column:
                text[at] = _TAB
                at += 1
            at = _write_number(weights[2 * line + column], powers, text, at)
            for word in range(0 if column else len(word_starts)):
                start, size = (
                    word_starts[word, line],
                    word_ends[word, line] - word_starts[word, line],
                )
                text[at] = _SPACE if word else _TAB
                copy_bytes(text, at + 1, data, start, size)
                at += 1 + size
        text[at] = _NEWLINE
        at += 1
    return at
