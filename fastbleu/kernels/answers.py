"""Short answers: SQuAD's articles, and whether two rows of ids are equal."""

import numpy as np

from fastbleu.kernels.runtime.intrinsics import (
    equal,
    load,
    low_bits,
    lowest_bit,
    without_lowest_bit,
)
from fastbleu.kernels.runtime.jit import (
    Bytes,
    BytesOut,
    FloatsOut,
    Int32s,
    Int64s,
    Int64sOut,
    inline,
    kernel,
)
from fastbleu.kernels.utf8 import class_of, decode

_BLOCK = 32
_SPACE, _A, _N, _T, _H, _E = b" anthe"


@kernel
def delete_bytes(
    data: Bytes, starts: Int64s, ends: Int64s, deleted: Bytes, text: BytesOut, offsets: Int64sOut
) -> None:
    """Write segments end to end, less the bytes that the table `deleted` flags with 1."""
    size = offsets[0] = 0
    for row in range(len(starts)):
        for byte in data[starts[row] : ends[row]]:
            text[np.uint64(size)] = byte
            size += not deleted[byte]
        offsets[row + 1] = size


@inline
def _follows_a_word(text: Bytes, start: int, position: int, in_words: Bytes) -> bool:
    before = position - 1
    while before > start and text[before] & 0xC0 == 0x80:
        before -= 1
    return before >= start and class_of(decode(text, before, position)[0], in_words) != 0


@kernel
def blank_articles(starts: Int64s, ends: Int64s, in_words: Bytes, text: BytesOut) -> None:
    """Write spaces over "a", "an" and "the", unless a character that `in_words` flags touches it.

    `text` ends in slack.
    """
    for row in range(len(starts)):
        start, end = starts[row], ends[row]
        for block in range(start, end, _BLOCK):
            here, second = load(text, block, _BLOCK), load(text, block + 1, _BLOCK)
            the = equal(here, _T) & equal(second, _H) & equal(load(text, block + 2, _BLOCK), _E)
            found = equal(here, _A) & low_bits(end - block) | the & low_bits(
                max(end - block - 2, 0)
            )
            while found:
                first = block + lowest_bit(found)
                found = without_lowest_bit(found)
                if _follows_a_word(text, start, first, in_words):
                    continue
                is_an = first + 1 < end and text[first + 1] == _N
                past = first + (3 if text[first] == _T else 1 + is_an)
                if past == end or not class_of(decode(text, past, end)[0], in_words):
                    for place in range(first, past):
                        text[place] = _SPACE


@kernel
def equal_rows(
    ours: Int32s,
    our_offsets: Int64s,
    our_rows: Int64s,
    theirs: Int32s,
    their_offsets: Int64s,
    their_rows: Int64s,
    are_equal: FloatsOut,
) -> None:
    """Write 1 for each pair of rows that hold the same ids, and 0 for any other."""
    for pair in range(len(are_equal)):
        start, first = our_offsets[our_rows[pair]], their_offsets[their_rows[pair]]
        length, same = our_offsets[our_rows[pair] + 1] - start, 0
        if length != their_offsets[their_rows[pair] + 1] - first:
            length = -1
        while same < length and ours[start + same] == theirs[first + same]:
            same += 1
        are_equal[pair] = same == length
