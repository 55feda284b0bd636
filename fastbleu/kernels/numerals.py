"""English numbers in words, written in digits as Whisper writes them.

The number being read is kept as text, so it has any size. It is *whole* while it is a quantity to
which words add, as in "twenty one". Once digits are strung together, as in "nineteen oh five" or
after a point, words only append to it.
"""

import numpy as np

from fastbleu.kernels.character_classes import EDGE_BYTE
from fastbleu.kernels.number_words import (
    AND,
    CURRENCY,
    NOUGHT,
    NUMERAL,
    PER,
    PERCENT,
    PLAIN,
    POINT,
    REPEAT,
    SCALE,
    SIGN,
    TENS,
    UNITS,
    packed,
)
from fastbleu.kernels.runtime.intrinsics import load_word
from fastbleu.kernels.runtime.jit import (
    ZERO,
    Bytes,
    BytesOut,
    Int32s,
    Int64s,
    Table,
    inline,
    kernel,
)
from fastbleu.kernels.streams import DECIMAL, append, character_at, currency_size, put, size_of

Words = tuple[Bytes, Int32s, Int32s, Int32s, Table, Bytes]
Number = tuple[int, bool]  # its length in `digits`, and whether it is whole

_SPACE, _PERIOD, _DIGIT_0, _PERCENT = b" .0%"
_CENT = packed("cent")

# Python, and so Whisper, calculates with no longer number. That also keeps the time linear.
_MOST_DIGITS = 4300


@inline
def _is_numeral(text: Bytes, start: int, end: int, classes: Bytes) -> bool:
    """Digits of any script, with at most one period between them."""
    points, after_digit = 0, False
    while start < end:
        found, size = character_at(text, start, classes)
        if not found & DECIMAL and not (after_digit and text[start] == _PERIOD):
            return False
        after_digit = bool(found & DECIMAL)
        start, points = start + size, points + (not after_digit)
    return after_digit and points < 2


@inline
def _scaled(digits: BytesOut, length: int, power: int, classes: Bytes) -> int:
    """Multiply by a power of ten, if that gives an integer, and return the new length; or 0."""
    if length > _MOST_DIGITS:
        return 0
    at, decimals = ZERO, -1
    while at < length:
        found, size = character_at(digits, at, classes)
        if decimals >= 0 and (not found & DECIMAL or (decimals >= power and found & 15)):
            return 0
        at, decimals = at + size, decimals + (decimals >= 0 or not found & DECIMAL)
    at, kept, decimals = ZERO, 0, -1
    while at < length and decimals < power:
        found, size = character_at(digits, at, classes)
        if found & DECIMAL and (kept or found & 15):
            digits[kept] = _DIGIT_0 + (found & 15)
            kept += 1
        at, decimals = at + size, decimals + (decimals >= 0 or not found & DECIMAL)
    length = kept + power - max(decimals, 0) if kept else 1
    for place in range(kept, length):
        digits[place] = _DIGIT_0
    return length


@inline
def _added(digits: BytesOut, length: int, amount: int, power: int) -> int:
    """Add an amount below 1,000 times a power of ten to a whole number; return the new length."""
    width = max(length, power + 3) + 1
    first = width - 1
    for place in range(width):
        digit = int(digits[length - 1 - place]) - _DIGIT_0 if place < length else 0
        if place >= power:
            amount, digit = (amount + digit) // 10, (amount + digit) % 10
        digits[width - 1 - place] = _DIGIT_0 + digit
        if digit:
            first = width - 1 - place
    for place in range(first, width):
        digits[place - first] = digits[place]
    return width - first


@inline
def _appended(digits: BytesOut, length: int, amount: int) -> int:
    digits[length] = _DIGIT_0 + amount // 10
    length += amount > 9
    digits[length] = _DIGIT_0 + amount % 10
    return length + 1


@inline
def _last_three(digits: BytesOut, length: int) -> int:
    value = 0
    for place in range(max(length - 3, 0), length):
        value = 10 * value + int(digits[place]) - _DIGIT_0
    return value


@inline
def _written(out: BytesOut, size: int, sign: int, text: Bytes, start: int, end: int) -> int:
    size = append(out, put(out, size, sign), text, start, end)
    out[size] = _SPACE
    return size + 1


@inline
def _meaning(words: Words, word: int, first: int, last: int) -> tuple[int, int, int]:
    """A word's kind, amount and ending. A numeral's amount is its currency's sign, if any."""
    text, starts, ends, ids, meanings, classes = words
    if first <= word < last:
        start, row = int(starts[word]), ids[word]
        if row >= 0:
            return meanings[row, 0], meanings[row, 1], meanings[row, 2]
        if text[start] & 0xE0 != 0x60:  # most words open with a letter
            size = currency_size(text, start)
            if _is_numeral(text, start + size, int(ends[word]), classes):
                sign = np.int64(load_word(text, start)) & ((1 << 8 * size) - 1)
                return NUMERAL, int(sign), 0
    return PLAIN, 0, 0


@inline
def _is_cent(words: Words, word: int) -> bool:
    text, starts, ends = words[0], words[1], words[2]
    return bool(size_of(text, int(starts[word]), ZERO + _CENT) == ends[word] - starts[word])


@inline
def _counted(
    digits: BytesOut, length: int, is_whole: bool, kind: int, amount: int, before: int
) -> Number:
    """The number after a word for units or tens."""
    counts_on = length and is_whole and not (kind == UNITS and before == UNITS)
    if counts_on and not _last_three(digits, length) % (10 if amount < 10 else 100):
        return _added(digits, length, amount, ZERO), True
    fills_tens = amount < 10 and before == TENS
    return _appended(digits, length - fills_tens, amount), not length


@inline
def _multiplied(digits: BytesOut, length: int, power: int) -> int:
    """A whole number, or none, before a scale. "two million three hundred" scales the three."""
    factor = _last_three(digits, length) if length else 1
    for place in range(max(length - 3, 0), length):
        digits[place] = _DIGIT_0
    return _added(digits, length, factor, power)


@inline
def _strung(digits: BytesOut, length: int, is_whole: bool) -> int:
    """The length to which digits are appended. Whisper takes a whole 0 for no number here."""
    return 0 if is_whole and length == 1 and digits[0] == _DIGIT_0 else length


@inline
def _write_row(
    words: Words, first: int, last: int, digits: BytesOut, out: BytesOut, size: int
) -> int:
    text, starts, ends, _, _, classes = words
    word, length, sign, before, is_whole = first, ZERO, ZERO, ZERO, False
    while word < last:
        start, end = int(starts[word]), int(ends[word])
        kind, amount, ending = _meaning(words, word, first, last)
        word += 1
        after, next_amount, next_ending = _meaning(
            words, word, first, last if kind > SCALE else first
        )
        after *= after != NUMERAL or not next_amount
        is_bare = not next_ending

        # First the word continues the number, or it does not and is left for below.
        is_left = False
        if kind == NUMERAL:
            is_left = not length or digits[length - 1] != _PERIOD
            if not is_left:
                length = append(digits, length, text, start, end)
        elif kind == NOUGHT:
            length, is_whole = _appended(digits, _strung(digits, length, is_whole), amount), False
        elif UNITS <= kind <= TENS:
            length, is_whole = _counted(digits, length, is_whole, kind, amount, before)
        elif kind == SCALE and (is_whole or not length):
            length, is_whole = _multiplied(digits, length, amount), True
        elif kind == SCALE:
            scaled = _scaled(digits, length, amount, classes)
            length, is_whole, is_left = scaled or length, True, not scaled
        elif kind == CURRENCY and length:
            sign = amount
        elif kind == PERCENT and length:
            ending = ZERO + _PERCENT
        elif kind == PER and length and after and _is_cent(words, word):
            ending, word = ZERO + _PERCENT, word + 1
        elif kind == REPEAT and is_bare and NOUGHT <= after <= UNITS:
            length, is_whole = _strung(digits, length, is_whole), False
            for _ in range(amount):
                length = _appended(digits, length, next_amount)
            kind, word = after, word + 1
        elif kind == POINT and after:
            if is_bare and after <= TENS:
                length, is_whole = _strung(digits, length, is_whole) + 1, False
                digits[length - 1] = _PERIOD
        else:
            is_left = not (kind == AND and after and before == SCALE)

        if length and (is_left or kind == CURRENCY):
            size, length, sign = _written(out, size, sign, digits, ZERO, length), ZERO, ZERO
        if is_left and kind == NUMERAL:
            sign = amount or sign
            length = append(digits, ZERO, text, start + currency_size(text, start), end)
            scaled = _scaled(digits, length, ZERO, classes)
            length, is_whole = scaled or length, scaled > 0
        elif is_left and kind == SCALE:
            length = _multiplied(digits, ZERO, amount)
        elif kind == SIGN and after:
            sign = amount
        elif is_left:
            size, sign = _written(out, size, sign, text, start, end), ZERO
        if ending:
            length = put(digits, length, ending)
            size, length, sign = _written(out, size, sign, digits, ZERO, length), ZERO, ZERO
        before = kind * (not ending)
    return _written(out, size, sign, digits, ZERO, length) if length else size


@kernel
def write_numbers(
    text: Bytes,
    starts: Int32s,
    ends: Int32s,
    offsets: Int64s,
    ids: Int32s,
    meanings: Table,
    classes: Bytes,
    digits: BytesOut,
    out: BytesOut,
) -> int:
    """Write each row's words as a stream, and return its size. An id is a row of `meanings`.

    `digits` has as much room as `out`.
    """
    words = text, starts, ends, ids, meanings, classes
    out[0], size = EDGE_BYTE, ZERO + 1
    for row in range(len(offsets) - 1):
        size = max(_write_row(words, offsets[row], offsets[row + 1], digits, out, size), size + 1)
        out[size - 1] = EDGE_BYTE
    return size
