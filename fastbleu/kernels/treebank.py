"""Text rewritten with spaces between the Penn Treebank's words. The rules are compiled in."""

from collections.abc import Callable

import numpy as np

from fastbleu.kernels.automata import lexer
from fastbleu.kernels.runtime.intrinsics import copy_bytes, load, store
from fastbleu.kernels.runtime.jit import Bytes, BytesOut, Int64s, Int64sOut, inline, kernel
from fastbleu.kernels.treebank_rules import COPIED, NLTK, STANFORD
from fastbleu.kernels.utf8 import decode

# The most bytes that are written for one that is read.
GROWTH = 7

# A match is given up this many bytes past the last one, which keeps the time linear.
_PATIENCE = 256

_STORED = 16
_SPACE, _LINE_FEED = b" \n"


@inline
def _character_before(data: Bytes, position: int, end: int) -> int:
    position -= 1
    while position < end and data[position] & 0xC0 == 0x80:
        position -= 1
    return position


def _rewriter(rules: dict[str, str]) -> Callable[[Bytes, int, int, BytesOut, int], int]:
    symbols, starts, moves, matched, kept = lexer(list(rules))
    parts = [output.partition("{}") for output in (COPIED, *rules.values())]
    openings = np.frombuffer("".join(part[0].ljust(_STORED) for part in parts).encode(), np.uint8)
    sizes = np.array([list(map(len, part)) for part in parts])

    @inline
    def symbol_at(data: Bytes, position: int, end: int) -> tuple[int, int]:
        if position == end:
            return symbols[_LINE_FEED], 1
        byte = data[np.uint64(position)]
        if byte < 0x80:
            return symbols[byte], 1
        code, size = decode(data, position, end)
        return symbols[min(code, len(symbols) - 1)], size

    @inline
    def longest(data: Bytes, start: int, end: int, before: int) -> tuple[int, int]:
        """The rule that matches at `start`, and the end of its token."""
        state, rule = starts[before], matched[0]
        position = stop = start
        while state and position <= min(end, stop + _PATIENCE):
            symbol, size = symbol_at(data, position, end)
            state = moves[state, symbol]
            position += size
            if matched[state]:
                rule, stop = matched[state], position
        if kept[rule] > 0:
            stop = start
        for _ in range(kept[rule]):
            stop += decode(data, stop, end)[1]
        for _ in range(-kept[rule]):
            stop = _character_before(data, stop, end)
        return rule, stop

    @inline
    def rewrite(data: Bytes, position: int, end: int, text: BytesOut, size: int) -> int:
        before = symbols[_LINE_FEED]
        while position < end:
            rule, stop = longest(data, position, end, before)
            store(text, size, load(openings, _STORED * rule, _STORED))
            size += sizes[rule, 0]
            if stop - position <= _STORED <= len(data) - position:
                store(text, size, load(data, position, _STORED))
            else:
                copy_bytes(text, size, data, position, stop - position)
            size += stop - position if sizes[rule, 1] else 0
            text[size] = _SPACE
            if stop < end and data[stop] == _SPACE:
                size, position, before = size + 1, stop + 1, symbols[_SPACE]
            else:
                size, position = size + sizes[rule, 2], stop
                before = symbol_at(data, _character_before(data, stop, end), end)[0]
        return size

    return rewrite


_as_stanford, _as_nltk = _rewriter(STANFORD), _rewriter(NLTK)


@kernel
def space_as_stanford(
    data: Bytes, starts: Int64s, ends: Int64s, text: BytesOut, offsets: Int64sOut
) -> None:
    """`text` has room for `GROWTH` times the rows, and slack."""
    offsets[0] = 0
    for row in range(len(starts)):
        offsets[row + 1] = _as_stanford(data, starts[row], ends[row], text, offsets[row])


@kernel
def space_as_nltk(
    data: Bytes, starts: Int64s, ends: Int64s, text: BytesOut, offsets: Int64sOut
) -> None:
    """As `space_as_stanford`, for rows with a line feed after each sentence but the last."""
    offsets[0] = 0
    for row in range(len(starts)):
        offsets[row + 1] = _as_nltk(data, starts[row], ends[row], text, offsets[row])
