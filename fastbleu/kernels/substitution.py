"""Characters, phrases and words of a stream, replaced by table. Each returns the new size."""

import numpy as np

from fastbleu.kernels import SLACK
from fastbleu.kernels.character_classes import EDGE_BYTE
from fastbleu.kernels.runtime.intrinsics import (
    equal,
    having,
    load,
    load_word,
    low_bits,
    lowest_bit,
    store,
)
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
from fastbleu.kernels.streams import IN_WORD, RUN, append, class_before, is_in_word
from fastbleu.kernels.utf8 import decode

_SPACE, _APOSTROPHE = b" '"


@kernel
def mark_characters(text: Bytes, present: BytesOut) -> int:
    """Flag each code point past ASCII, and return the highest; or 0."""
    at, highest, end = ZERO, 0, len(text) - SLACK
    while at < end:
        run = load(text, at, RUN)
        plain = min(lowest_bit(having(run, 0x80) & ~equal(run, EDGE_BYTE)), RUN)
        at += plain
        if plain < RUN and at < end:
            code, size = decode(text, at, end)
            present[code], highest = 1, max(highest, code)
            at += size
    return highest


@inline
def _squeezed(out: BytesOut, size: int, byte: int, last: int) -> int:
    out[np.uint64(size)] = byte
    return size + int((byte ^ _SPACE | last ^ _SPACE) != 0)


@kernel
def replace_characters(text: Bytes, bounds: Int32s, forms: Bytes, out: BytesOut) -> int:
    """Also makes one space of several. `forms` opens with a byte for each of ASCII and the edge.

    Any other code point becomes `forms[bounds[code]:bounds[code + 1]]`, unless there are no bounds.
    """
    at, size, last, end = ZERO, ZERO, ZERO, len(text) - SLACK
    while at < end:
        byte = text[np.uint64(at)]
        if byte < 0x80 or byte == EDGE_BYTE or not len(bounds):
            size, last = _squeezed(out, size, int(forms[byte]), last), int(forms[byte])
            at += 1
            continue
        code, length = decode(text, at, end)
        for place in range(bounds[code], bounds[code + 1]):
            size, last = _squeezed(out, size, int(forms[place]), last), int(forms[place])
        at += length
    return size


@kernel
def replace_phrases(
    text: Bytes,
    classes: Bytes,
    are_words: bool,
    firsts: Bytes,
    phrases: Table,
    forms: Bytes,
    out: BytesOut,
) -> int:
    """Replace phrases that end where a word does, and if they `are_words` also start so.

    Otherwise one of their first two bytes is an apostrophe. A row of `phrases` is the `packed`
    phrase, its size, and the bounds of its new form. Those that open with the same two bytes
    stand together, from the row that `firsts` gives for these. Row 0 and the last are empty.
    """
    at, size, end = ZERO, ZERO, len(text) - SLACK
    while at < end:
        run = load(text, at, RUN)
        store(out, size, run)
        if are_words:
            # Of the bytes from "`" to the end of ASCII, only the letters are common.
            letters = having(run, 0x40) & having(run, 0x20) & ~having(run, 0x80)
            others = equal(run, 0x60) | equal(run, 0x7B) | equal(run, 0x7C) | equal(run, 0x7D)
            starts = letters & ~((letters & ~(others | equal(run, 0x7E) | equal(run, 0x7F))) << 1)
        else:
            starts = equal(run, _APOSTROPHE) | equal(load(text, at + 1, RUN), _APOSTROPHE)
        plain, found = min(RUN, end - at), 0
        while not found and lowest_bit(starts) < plain:
            offset = lowest_bit(starts)
            starts &= ~low_bits(offset + 1)
            head = np.int64(load_word(text, at + offset))
            row = int(firsts[head & 0xFFFF])
            while row and not (phrases[row, 0] ^ head) & 0xFFFF:
                length = phrases[row, 1]
                if (
                    head & ((1 << 8 * length) - 1) == phrases[row, 0]
                    and not is_in_word(text, at + offset + length, classes)
                    and not (are_words and class_before(text, at + offset, classes) & IN_WORD)
                ):
                    plain, found = offset, row
                row += 1
        at, size = at + plain + phrases[found, 1], size + plain
        size = append(out, size, forms, phrases[found, 2], phrases[found, 3])
    return size


@kernel
def replace_words(
    text: Bytes,
    starts: Int32s,
    ends: Int32s,
    offsets: Int64s,
    ids: Int32s,
    forms: Bytes,
    bounds: Int64s,
    out: BytesOut,
) -> int:
    """Join each row's words with spaces, with form number `id` for each one that has an id."""
    out[0], size = EDGE_BYTE, ZERO + 1
    for row in range(len(offsets) - 1):
        for word in range(offsets[row], offsets[row + 1]):
            if ids[word] < 0:
                size = append(out, size, text, int(starts[word]), int(ends[word]))
            else:
                size = append(out, size, forms, bounds[ids[word]], bounds[ids[word] + 1])
            out[size] = _SPACE
            size += 1
        size += offsets[row] == offsets[row + 1]
        out[size - 1] = EDGE_BYTE
    return size
