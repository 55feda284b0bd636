"""Line feeds put between sentences, by the rule of `tokenizers/sentences.py`."""

from fastbleu.kernels.literals import is_in_name, is_letter, literal_size
from fastbleu.kernels.runtime.intrinsics import equal, load, lowest_bit, store
from fastbleu.kernels.runtime.jit import Bytes, BytesOut, Int64s, Int64sOut, inline, kernel

_POINT, _EXCLAMATION, _QUESTION, _SPACE, _LINE_FEED, _APOSTROPHE = b".!? \n'"

# The first bytes of the full-width stops.
_IDEOGRAPHIC, _FULL_WIDTH = "。".encode()[0], "！".encode()[0]

_BLOCK = 32


@inline
def _bytes_before_a_stop(data: Bytes, position: int) -> int:
    block = load(data, position, _BLOCK)
    found = equal(block, _POINT) | equal(block, _EXCLAMATION) | equal(block, _QUESTION)
    found |= equal(block, _IDEOGRAPHIC) | equal(block, _FULL_WIDTH)
    return min(lowest_bit(found), _BLOCK)


@inline
def _is_abbreviated(data: Bytes, start: int, point: int, titles: Bytes) -> bool:
    """Whether the word before a point is one letter, or a title."""
    first = point
    while first > start and (
        is_in_name(data[first - 1]) or data[first - 1] >= 0x80 or data[first - 1] == _APOSTROPHE
    ):
        first -= 1
    size = point - first
    # A letter of two bytes is an initial in an alphabet such as Greek or Cyrillic.
    is_initial = (size == 1 and is_letter(data[first])) or (size == 2 and data[first] >= 0xC3)
    return is_initial or literal_size(data, first, point + 1, titles) > 0


@kernel
def break_sentences(
    data: Bytes,
    starts: Int64s,
    ends: Int64s,
    titles: Bytes,
    closing_marks: Bytes,
    full_width_stops: Bytes,
    text: BytesOut,
    offsets: Int64sOut,
) -> None:
    """`text` has room for twice the segments, and slack. A line feed replaces a space."""
    size = offsets[0] = 0
    for row in range(len(starts)):
        position, end = starts[row], ends[row]
        while position < end:
            if position + _BLOCK <= len(data):
                store(text, size, load(data, position, _BLOCK))
                plain = min(_bytes_before_a_stop(data, position), end - position)
                size, position = size + plain, position + plain
                if plain == _BLOCK or position == end:
                    continue
            byte, stop = data[position], position
            is_stop = byte in (_POINT, _EXCLAMATION, _QUESTION)
            wide = 0
            if byte in (_IDEOGRAPHIC, _FULL_WIDTH):
                wide = literal_size(data, position, end, full_width_stops)
            after = position + max(wide, 1)
            while (is_stop or wide) and literal_size(data, after, end, closing_marks):
                after += literal_size(data, after, end, closing_marks)
            while position < after:
                text[size] = data[position]
                size, position = size + 1, position + 1
            if position == end or not (is_stop or wide):
                continue
            spaced = data[position] == _SPACE
            if wide:
                ends_here = not literal_size(data, position, end, full_width_stops)
            else:
                ends_here = spaced and not (
                    byte == _POINT and _is_abbreviated(data, starts[row], stop, titles)
                )
            if ends_here:
                text[size] = _LINE_FEED
                size, position = size + 1, position + spaced
        offsets[row + 1] = size
