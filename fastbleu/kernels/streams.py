"""Steps for kernels that rewrite a *stream*: segments of UTF-8 end to end, between edge bytes.

A stream opens with an edge, has one after each segment, and ends in slack. So a rule may look to
either side until it meets an edge, and needs no bounds.
"""

from collections.abc import Callable

import numpy as np

from fastbleu.kernels import SLACK
from fastbleu.kernels.character_classes import EDGE_BYTE
from fastbleu.kernels.number_words import packed
from fastbleu.kernels.runtime.intrinsics import (
    equal,
    having,
    load,
    load_word,
    lowest_bit,
    store,
)
from fastbleu.kernels.runtime.jit import ZERO, Bytes, BytesOut, inline, kernel
from fastbleu.kernels.runtime.loading import Kernel
from fastbleu.kernels.utf8 import class_of, decode

# In a table of classes. A decimal digit has its value in the bits below these.
IN_WORD, BLANK, DECIMAL = 16, 32, 64

RUN = 32

_ZERO, _NINE, _DOLLAR = b"09$"
_CENT, _POUND, _EURO = map(packed, "¢£€")

# Takes a stream, a position, the classes, the output and its size. Gives the new position and size.
Rule = Callable[[Bytes, int, Bytes, BytesOut, int], tuple[int, int]]


@inline
def is_digit(byte: int) -> bool:
    return bool(_ZERO <= byte <= _NINE)


@inline
def character_at(text: Bytes, at: int, classes: Bytes) -> tuple[int, int]:
    """Its class and its size. An edge has no class."""
    if text[at] == EDGE_BYTE:
        return 0, 1
    code, size = decode(text, at, len(text))
    return class_of(code, classes), size


@inline
def class_before(text: Bytes, at: int, classes: Bytes) -> int:
    at -= 1
    while text[at] & 0xC0 == 0x80:
        at -= 1
    return character_at(text, at, classes)[0]


@inline
def is_in_word(text: Bytes, at: int, classes: Bytes) -> bool:
    return bool(character_at(text, at, classes)[0] & IN_WORD)


@inline
def size_of(text: Bytes, at: int, word: int) -> int:
    """The size of this `packed` word if it stands here, or else 0."""
    size = 0
    while word and text[at + size] == word & 0xFF:
        size, word = size + 1, word >> 8
    return 0 if word else size


@inline
def currency_size(text: Bytes, at: int) -> int:
    """The size of the sign of a dollar, a cent, a pound or a euro, or else 0."""
    head = np.int64(load_word(text, at))
    if head & 0xFFFF == _CENT or head & 0xFFFF == _POUND:
        return 2
    return 3 if head & 0xFFFFFF == _EURO else int(head & 0xFF == _DOLLAR)


@inline
def put(out: BytesOut, size: int, word: int) -> int:
    """Append a `packed` word, and return the new size."""
    while word:
        out[size] = word & 0xFF
        size, word = size + 1, word >> 8
    return size


@inline
def append(out: BytesOut, size: int, text: Bytes, start: int, end: int) -> int:
    """Append `text[start:end]`, and return the new size. Both arrays end in slack."""
    for offset in range(0, end - start, RUN):
        store(out, size + offset, load(text, start + offset, RUN))
    return size + end - start


def rewriting(stops: bytes) -> Callable[[Rule], Kernel[[Bytes, Bytes, BytesOut], int]]:
    """Make a kernel that copies a stream, calls a rule at each stop, and returns the size.

    The stops are up to four bytes. "0" stands for the sixteen bytes from there, so for all digits.
    """
    first, second, third, fourth = stops.ljust(4, stops[:1])
    digits = -1 if b"0" in stops else 0

    def made_from(rule: Rule) -> Kernel[[Bytes, Bytes, BytesOut], int]:
        step = inline(rule)

        def rewrite(text: Bytes, classes: Bytes, out: BytesOut) -> int:
            at, size, end = ZERO, ZERO, len(text) - SLACK
            while at < end:
                run = load(text, at, RUN)
                store(out, size, run)
                found = equal(run, first) | equal(run, second) | equal(run, third)
                found |= having(run, 0x10) & having(run, 0x20) & ~having(run, 0xC0) & digits
                plain = min(lowest_bit(found | equal(run, fourth)), RUN, end - at)
                at, size = at + plain, size + plain
                if plain < RUN and at < end:
                    at, size = step(text, at, classes, out, size)
            return size

        rewrite.__module__, rewrite.__name__ = rule.__module__, rule.__name__
        rewrite.__qualname__ = f"{rule.__name__}_in_stream"
        return kernel(rewrite)

    return made_from
