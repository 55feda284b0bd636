"""Token boundaries in UTF-8 text. One kernel serves every tokenizer; tables tell them apart.

Segments are laid end to end, each byte gets a class, the few classes that depend on their
neighbours are corrected, and boundaries are read off 64 bytes at a time.
"""

import numpy as np

from fastbleu.kernels import SLACK
from fastbleu.kernels.character_classes import (
    ALONE,
    APOSTROPHE,
    CUT_AFTER,
    CUT_BEFORE,
    DECODE,
    DIGIT,
    EDGE_BYTE,
    HYPHEN,
    MARK,
    SPACE,
)
from fastbleu.kernels.runtime.intrinsics import (
    bit_count,
    convert,
    copy_bytes,
    equal,
    having,
    load,
    low_bits,
    lowest_bit,
    replace_from,
    splat,
    store,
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
    inline,
    kernel,
)
from fastbleu.kernels.utf8 import class_of, decode

_BLOCK, _TWO_BLOCKS = 64, 128
_AMPERSAND, _LESS_THAN, _LINE_FEED, _BLANK, _LETTER_S = b"&<\n s"

# For each byte, the places of the bits that are set, and then the others.
_BITS_OF = np.array(
    [sorted(range(8), key=lambda bit: ~byte >> bit & 1) for byte in range(256)], np.uint8
)


@inline
def stripped_end(data: Bytes, start: int, end: int, classes: Bytes) -> int:
    """Where a segment ends once its trailing whitespace is gone."""
    while end > start:
        last = end - 1
        while last > start and data[last] & 0xC0 == 0x80:
            last -= 1
        if not class_of(decode(data, last, end)[0], classes) & SPACE:
            break
        end = last
    return end


@inline
def _stripped_start(data: Bytes, start: int, end: int, classes: Bytes) -> int:
    while start < end:
        code, size = decode(data, start, end)
        if not class_of(code, classes) & SPACE:
            break
        start += size
    return start


@inline
def _may_need_edits(text: BytesOut, start: int, end: int) -> bool:
    for block in range(start, end, _BLOCK):
        here = load(text, block, _BLOCK)
        found = equal(here, _AMPERSAND) | equal(here, _LESS_THAN) | equal(here, _LINE_FEED)
        if found & low_bits(end - block):
            return True
    return False


@inline
def _apply_edits(text: BytesOut, start: int, end: int, edits: Bytes) -> int:
    """Run each edit over a segment, in place, and return its new end.

    An edit is its pattern's length, the pattern, and one byte to put there (0 for none).
    """
    edit = 0
    while edit < len(edits):
        length = int(edits[edit])
        replacement = edits[edit + 1 + length]
        read = written = start
        while read < end:
            same = 0
            while same < min(length, end - read) and text[read + same] == edits[edit + 1 + same]:
                same += 1
            if same == length:
                text[written] = replacement
                written += replacement != 0
                read += length
            else:
                text[written] = text[read]
                written += 1
                read += 1
        end = written
        edit += length + 2
    return end


@kernel
def packed_size_bound(starts: Int64s, ends: Int64s) -> int:
    """Room for these segments, their edges and twice the slack."""
    size = 1 + 2 * SLACK
    for row in range(len(starts)):
        size += 1 + ends[row] - starts[row]
    return size


@kernel
def pack(
    data: Bytes,
    starts: Int64s,
    ends: Int64s,
    character_classes: Bytes,
    strip_start: bool,
    edits: Bytes,
    text: BytesOut,
    edges: Int64sOut,
) -> int:
    """Copy stripped, edited segments to `text`, with an edge byte around each; return its size.

    `text` is as long as `packed_size_bound` says. `edges` gets the edges' positions.
    """
    size = 0
    for row in range(len(starts)):
        edges[row] = size
        text[size] = EDGE_BYTE
        start, end = starts[row], stripped_end(data, starts[row], ends[row], character_classes)
        if strip_start:
            start = _stripped_start(data, start, end, character_classes)
        first = size + 1
        copy_bytes(text, first, data, start, end - start)
        size = first + end - start
        if len(edits) and _may_need_edits(text, first, size):
            size = _apply_edits(text, first, size, edits)
    edges[len(starts)] = size
    for position in range(size, size + 1 + 2 * SLACK):
        text[position] = EDGE_BYTE
    return size + 1


@inline
def _classify_bytes(text: Bytes, size: int, ranges: Bytes, classes: BytesOut) -> None:
    """Classify at least two blocks of bytes.

    There are few ranges, so comparing many bytes with each at once is faster than looking them up.
    """
    for whole in range(0, size, _TWO_BLOCKS):
        start = min(whole, size - _TWO_BLOCKS)
        found = here = load(text, start, _TWO_BLOCKS)
        for index in range(len(ranges) // 2):
            found = replace_from(found, here, ranges[2 * index], ranges[2 * index + 1])
        store(classes, start, found)


@inline
def _classify_characters(text: Bytes, size: int, table: Bytes, classes: BytesOut) -> None:
    """Spread the class of each multi-byte character that may have one over its bytes."""
    for block in range(0, size, _BLOCK):
        leads = having(load(classes, block, _BLOCK), DECODE)
        while leads:
            first = block + lowest_bit(leads)
            leads = without_lowest_bit(leads)
            code, length = decode(text, first, size - 1)
            found = class_of(code, table)
            classes[first + 1] = classes[first + length - 2] = found & ~ALONE
            classes[first] = found & ~CUT_AFTER
            classes[first + length - 1] = found & ~CUT_BEFORE


@inline
def _join_marks_to_digit(classes: BytesOut, last: int) -> None:
    """Remove cuts from the run of marks that ends at `last`, before a digit.

    sacrebleu's patterns consume characters in pairs, so the last mark stays on the digit when
    the marks, with a digit before them, are even in number. That is what keeps "1.5" whole.
    """
    first, marks = last + 1, 0
    while classes[first - 1] & MARK:
        first -= 1
        marks += classes[first] & CUT_BEFORE != 0
    if (marks + (classes[first - 1] & DIGIT != 0)) % 2 == 0:
        classes[last] &= ~CUT_AFTER
        if marks == 1:
            classes[first] &= ~CUT_BEFORE


@inline
def _apply_digit_rules(size: int, classes: BytesOut) -> None:
    for block in range(0, size, _BLOCK):
        here, following = load(classes, block, _BLOCK), load(classes, block + 1, _BLOCK)
        marks = having(here, MARK) & having(following, DIGIT)
        # An edge may count as a digit for marks, but never for hyphens.
        digits = having(here, DIGIT) & ~having(here, SPACE) & having(following, HYPHEN)
        while marks:
            _join_marks_to_digit(classes, block + lowest_bit(marks))
            marks = without_lowest_bit(marks)
        while digits:
            classes[block + lowest_bit(digits) + 1] |= ALONE
            digits = without_lowest_bit(digits)


@inline
def _cut_possessives(text: Bytes, size: int, classes: BytesOut) -> None:
    """Tercom cuts off 's before a plain space, when it has spaced out only some ASCII marks."""
    for block in range(0, size, _BLOCK):
        apostrophes = having(load(classes, block, _BLOCK), APOSTROPHE)
        while apostrophes:
            at = block + lowest_bit(apostrophes)
            apostrophes = without_lowest_bit(apostrophes)
            after = text[at + 2]
            spaced = after < 0x80 and classes[at + 2] == ALONE
            if text[at + 1] == _LETTER_S and (spaced or after in (_BLANK, _LINE_FEED, EDGE_BYTE)):
                classes[at] |= CUT_BEFORE


@inline
def _append_positions(mask: int, base: int, positions: Int32sOut, count: int) -> int:
    """Append where a mask's bits are, a byte at a time and with no branch."""
    bases = splat(base, np.int32, 8)
    for shift in range(0, _BLOCK, 8):
        byte = mask >> np.uint64(shift) & np.uint64(0xFF)
        store(positions, count, bases + convert(load(_BITS_OF[byte], 0, 8), np.int32))
        bases, count = bases + 8, count + bit_count(byte)
    return count


@kernel
def split(
    text: Bytes,
    size: int,
    byte_ranges: Bytes,
    character_classes: Bytes,
    classes: BytesOut,
    starts: Int32sOut,
    ends: Int32sOut,
    offsets: Int64sOut,
) -> int:
    """Write where the tokens of packed text start and end, and return their number.

    `offsets` comes in as the edges' positions, and goes out as the tokens before each edge.
    The other arrays are as long as `text`.
    """
    _classify_bytes(text, size + 2 * SLACK, byte_ranges, classes)
    _classify_characters(text, size, character_classes, classes)
    used = 0
    for kind in byte_ranges[1::2]:
        used |= kind
    if used & DIGIT:
        _apply_digit_rules(size, classes)
    if used & APOSTROPHE:
        _cut_possessives(text, size, classes)

    started = ended = row = ZERO
    for block in range(1, size + 1, _BLOCK):
        before, here = load(classes, block - 1, _BLOCK), load(classes, block, _BLOCK)
        cuts = having(before, CUT_AFTER | SPACE) | having(here, CUT_BEFORE | SPACE)
        firsts = cuts & ~having(here, SPACE)
        while row < len(offsets) and offsets[row] < block - 1 + _BLOCK:
            offsets[row] = started + bit_count(firsts & low_bits(offsets[row] + 1 - block))
            row += 1
        started = _append_positions(firsts, block, starts, started)
        ended = _append_positions(cuts & ~having(before, SPACE), block, ends, ended)
    return started


@kernel
def peel_punctuation(
    text: Bytes,
    word_starts: Int32s,
    word_ends: Int32s,
    punctuation: Bytes,
    starts: Int32sOut,
    ends: Int32sOut,
    offsets: Int64sOut,
) -> int:
    """chrF++'s words: one punctuation byte comes off a word's end, or else off its start.

    `offsets` comes in counting words, and goes out counting the pieces.
    """
    count = word = 0
    for row in range(1, len(offsets)):
        while word < offsets[row]:
            start, end = word_starts[word], word_ends[word]
            cut = end - 1 if punctuation[text[end - 1]] else start + punctuation[text[start]]
            starts[count] = start
            if start < cut < end:
                ends[count] = starts[count + 1] = cut
                count += 1
            ends[count] = end
            count += 1
            word += 1
        offsets[row] = count
    return count
