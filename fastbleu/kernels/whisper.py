"""Whisper's rules for asides, punctuation and signs, each as one pass over a stream.

Whisper's own are regular expressions, whose matches never overlap. Where that shows, a rule here
copies the next character, which its match would have used up.
"""

import numpy as np

from fastbleu.kernels.character_classes import EDGE_BYTE
from fastbleu.kernels.literals import is_small, literal_size
from fastbleu.kernels.number_words import CARDINALS, packed
from fastbleu.kernels.runtime.jit import ZERO, Bytes, BytesOut, inline
from fastbleu.kernels.streams import (
    BLANK,
    DECIMAL,
    IN_WORD,
    append,
    character_at,
    class_before,
    currency_size,
    is_digit,
    is_in_word,
    put,
    rewriting,
    size_of,
)

Next = tuple[int, int]

_SPACE, _COMMA, _PERIOD, _PERCENT, _ZERO, _S = b" ,.%0s"
_CLOSING_ANGLE, _CLOSING_SQUARE, _CLOSING_ROUND = b">])"

# As int64, a word is no type of its own to Numba, so the steps that take it are compiled once.
_AND_A, _HALF, _POINT, _FIVE, _AND, _ONE, _CENT = np.array(
    [packed(word) for word in ("and a ", "half", "point ", "five", "and ", "one", "¢")]
)
_ENDINGS = tuple(map(packed, ("st", "nd", "rd", "th", "s")))
_AND_A_HALF = len("and a half")

# The first bytes of the dollar, of the cent and the pound, and of the euro.
_CURRENCIES = b"$\xc2\xe2"

_CARDINALS = np.frombuffer(
    "".join(chr(len(word)) + word for word in sorted(CARDINALS, key=len, reverse=True)).encode(),
    np.uint8,
)


@inline
def _kept(text: Bytes, at: int, end: int, out: BytesOut, size: int) -> Next:
    return end, append(out, size, text, at, end)


@inline
def _dropped_to(text: Bytes, at: int, one: int, other: int, out: BytesOut, size: int) -> Next:
    """Drop all up to a closer. With none, keep the segment's rest, so as not to search it again."""
    end = at
    while text[end] != one and text[end] != other:
        if text[end] == EDGE_BYTE:
            return _kept(text, at, end, out, size)
        end += 1
    return end + 1, size


@rewriting(b"<[")
def drop_brackets(text: Bytes, at: int, classes: Bytes, out: BytesOut, size: int) -> Next:
    """Either kind of bracket closes either."""
    return _dropped_to(text, at, _CLOSING_ANGLE, _CLOSING_SQUARE, out, size)


@rewriting(b"(")
def drop_parentheses(text: Bytes, at: int, classes: Bytes, out: BytesOut, size: int) -> Next:
    if text[at + 1] == _CLOSING_ROUND:
        return _kept(text, at, at + 1, out, size)
    return _dropped_to(text, at, _CLOSING_ROUND, _CLOSING_ROUND, out, size)


@rewriting(b"'")
def attach_apostrophes(text: Bytes, at: int, classes: Bytes, out: BytesOut, size: int) -> Next:
    """`it 's` becomes `it's`."""
    start = at
    while class_before(text, start, classes) & BLANK:
        start -= 1
        while text[start] & 0xC0 == 0x80:
            start -= 1
    return _kept(text, at, at + 1, out, size - (at - start))


@rewriting(b",")
def drop_digit_commas(text: Bytes, at: int, classes: Bytes, out: BytesOut, size: int) -> Next:
    """`1,000` becomes `1000`."""
    following, length = character_at(text, at + 1, classes)
    if not following & DECIMAL or not class_before(text, at, classes) & DECIMAL:
        return _kept(text, at, at + 1, out, size)
    end = at + 1 + length
    return _kept(text, at + 1, end + int(text[end] == _COMMA), out, size)


@rewriting(b".")
def drop_periods(text: Bytes, at: int, classes: Bytes, out: BytesOut, size: int) -> Next:
    """A space for each that no digit follows."""
    if is_digit(text[at + 1]):
        return _kept(text, at, at + 1, out, size)
    out[size] = _SPACE
    return _kept(text, at + 1, at + 2, out, size + 1)


@inline
def _ends_half(text: Bytes, end: int, classes: Bytes) -> bool:
    start = end - _AND_A_HALF
    return bool(
        start > 0
        and size_of(text, start, _AND_A)
        and size_of(text, end - 4, _HALF)
        and not class_before(text, start, classes) & IN_WORD
        and not is_in_word(text, end, classes)
    )


@rewriting(b"f")
def spell_halves(text: Bytes, at: int, classes: Bytes, out: BytesOut, size: int) -> Next:
    """`and a half` is `point five` after a number's word, and is dropped if it follows nothing.

    Spaces are single by now.
    """
    if not _ends_half(text, at + 1, classes):
        return _kept(text, at, at + 1, out, size)
    start, size = at + 1 - _AND_A_HALF, put(out, size + 1 - _AND_A_HALF, ZERO + _SPACE)
    first = last = start - int(text[start - 1] == _SPACE)
    if text[last - 1] == EDGE_BYTE or _ends_half(text, last, classes):
        return at + 1, size
    while text[first - 1] != _SPACE and text[first - 1] != EDGE_BYTE:
        first -= 1
    if literal_size(text, first, last, _CARDINALS) == last - first:
        size = put(out, put(out, size, _POINT), _FIVE)
    else:
        size = append(out, size, text, start, at + 1)
    out[size] = _SPACE
    return at + 1, size + 1


@rewriting(b"0")
def part_digits(text: Bytes, at: int, classes: Bytes, out: BytesOut, size: int) -> Next:
    """`b2b` becomes `b 2 b`, but `2 nd` becomes `2nd`."""
    if not is_digit(text[at]):
        return _kept(text, at, at + 1, out, size)
    out[size] = _SPACE
    size += is_small(text[at - 1])
    while is_digit(text[at]):
        out[size] = text[at]
        at, size = at + 1, size + 1
    following = at
    while text[following] == _SPACE:
        following += 1
    for ending in _ENDINGS:
        end = following + size_of(text, following, ending)
        if end > following and (is_digit(text[end]) or not is_in_word(text, end, classes)):
            return following, size
    out[size] = _SPACE
    return at, size + is_small(text[at])


@inline
def _cents(text: Bytes, at: int, classes: Bytes) -> Next:
    """The end and the value of one or two digits that end a word; or 0 for the end."""
    if not is_digit(text[at]):
        return 0, 0
    end, value = at + 1, int(text[at]) - _ZERO
    if is_digit(text[end]):
        end, value = end + 1, 10 * value + int(text[end]) - _ZERO
    return 0 if is_in_word(text, end, classes) else end, value


@inline
def _amount_start(text: Bytes, at: int) -> int:
    """Where the amount starts after the sign of a dollar, a pound or a euro; or else `at`."""
    return at if size_of(text, at, _CENT) else at + currency_size(text, at)


@rewriting(_CURRENCIES)
def join_cents(text: Bytes, at: int, classes: Bytes, out: BytesOut, size: int) -> Next:
    """`$2 and ¢7` becomes `$2.07`."""
    start = end = _amount_start(text, at)
    while is_digit(text[end]):
        end += 1
    if end > start and text[end] == _SPACE:
        sign = end + 1 + size_of(text, end + 1, _AND)
        if size_of(text, sign, _CENT):
            following, cents = _cents(text, sign + 2, classes)
            if following:
                size = append(out, size, text, at, end)
                out[size], out[size + 1] = _PERIOD, _ZERO + cents // 10
                out[size + 2] = _ZERO + cents % 10
                return following, size + 3
    return _kept(text, at, at + 1, out, size)


@rewriting(_CURRENCIES)
def cents_alone(text: Bytes, at: int, classes: Bytes, out: BytesOut, size: int) -> Next:
    """`$0.07` becomes `¢7`. Whisper takes any character for the period."""
    start = _amount_start(text, at)
    if text[start] == _ZERO and text[start + 1] != EDGE_BYTE:
        first = start + 1 + character_at(text, start + 1, classes)[1]
        end, cents = _cents(text, first, classes)
        if end:
            return _kept(text, first if cents > 9 else end - 1, end, out, put(out, size, _CENT))
    return _kept(text, at, at + 1, out, size)


@rewriting(b"1")
def spell_ones(text: Bytes, at: int, classes: Bytes, out: BytesOut, size: int) -> Next:
    """`1` and `1s` become `one` and `ones`."""
    end = at + 1 + int(text[at + 1] == _S)
    if class_before(text, at, classes) & IN_WORD or is_in_word(text, end, classes):
        return _kept(text, at, at + 1, out, size)
    return at + 1, put(out, size, _ONE)


@rewriting(b"." + _CURRENCIES)
def drop_stray_signs(text: Bytes, at: int, classes: Bytes, out: BytesOut, size: int) -> Next:
    """A space for a period or a currency's sign before any character but a digit."""
    end = at + currency_size(text, at) + int(text[at] == _PERIOD)
    if end == at or is_digit(text[end]) or text[end] == EDGE_BYTE:
        return _kept(text, at, at + 1, out, size)
    out[size] = _SPACE
    return _kept(text, end, end + 1, out, size + 1)


@rewriting(b"%")
def drop_stray_percents(text: Bytes, at: int, classes: Bytes, out: BytesOut, size: int) -> Next:
    """A space for each after any character but a digit."""
    if is_digit(text[at - 1]) or text[at - 1] == EDGE_BYTE:
        return _kept(text, at, at + 1, out, size)
    out[size] = _SPACE
    return _kept(text, at + 1, at + 1 + int(text[at + 1] == _PERCENT), out, size + 1)
