"""Text as its spoken words: punctuation goes, except inside a word or a number."""

from fastbleu.kernels.character_classes import APOSTROPHE, DIGIT, HYPHEN, MARK, SPACE
from fastbleu.kernels.runtime.jit import Bytes, BytesOut, Int64s, Int64sOut, kernel
from fastbleu.kernels.utf8 import class_of, decode, encode

_BLANK, _APOSTROPHE, _MINUS, _POINT = b" '-."


@kernel
def spoken_words(
    data: Bytes, starts: Int64s, ends: Int64s, classes: Bytes, text: BytesOut, offsets: Int64sOut
) -> None:
    """Write each segment's words with one space between them.

    Every character of class SPACE parts words, except an APOSTROPHE inside a word, a MARK between
    digits, and a HYPHEN or a point that opens a number.
    """
    size = offsets[0] = 0
    for row in range(len(starts)):
        position, end, first, before = starts[row], ends[row], size, SPACE
        while position < end:
            code, length = decode(data, position, end)
            position += length
            kind = class_of(code, classes)
            if kind > SPACE and kind & SPACE and position < end:
                after = class_of(decode(data, position, end)[0], classes)
                if kind & APOSTROPHE and not (before | after) & SPACE:
                    code, kind = _APOSTROPHE, 0
                elif kind & MARK and before & after & DIGIT:
                    kind = 0
                elif before == SPACE and after & DIGIT and (kind & HYPHEN or code == _POINT):
                    code, kind = _MINUS if kind & HYPHEN else _POINT, 0
            if not kind & SPACE:
                if before & SPACE and size > first:
                    text[size] = _BLANK
                    size += 1
                size += encode(code, text, size)
            before = kind
        offsets[row + 1] = size
