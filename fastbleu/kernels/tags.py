"""What a model writes around its text: special tokens, tags, annotations and reasoning blocks."""

from fastbleu.kernels.literals import is_in_name, is_letter, is_small, literal_size
from fastbleu.kernels.runtime.jit import Bytes, BytesOut, Int64s, Int64sOut, inline, kernel

_LESS, _GREATER, _OPEN, _CLOSE, _SLASH, _BAR, _UNDERSCORE, _SPACE = b"<>[]/|_ "
_HYPHEN, _COLON, _ZERO, _SMALL_X, _SMALL_A, _CAPITAL_A = b"-:0xaA"

# The first bytes of the full-width bar, and of the other signs that may open a token.
_WIDE_BAR, _SIGN = "｜".encode()[0], "⁇".encode()[0]

_LONGEST_TAG = 64


@inline
def _angled_size(data: Bytes, start: int, end: int) -> int:
    """Of `<name>`, `</name>`, `<name/>`, `<0x0A>` or `<|anything|>`, or else 0."""
    first = start + 1 + (start + 1 < end and data[start + 1] == _SLASH)
    if first + 1 >= end:
        return 0
    barred = data[first] == _BAR or data[first] == _WIDE_BAR
    is_byte = data[first] == _ZERO and data[first + 1] == _SMALL_X
    if not (barred or is_byte or is_letter(data[first])):
        return 0
    for position in range(first + 1, min(end, start + _LONGEST_TAG)):
        byte = data[position]
        if byte == _GREATER:
            return position + 1 - start
        named = is_in_name(byte) or byte in (_HYPHEN, _COLON, _SLASH)
        if not (named or (barred and byte > _SPACE and byte != _LESS)):
            break
    return 0


@inline
def _bracketed_size(data: Bytes, start: int, end: int, after_name: bool) -> int:
    """Of `[some words]` or `[/NAME]`, or else 0. After a name, `[i]` is an index and no tag."""
    first = start + 1 + (start + 1 < end and data[start + 1] == _SLASH)
    if first + 1 >= end or not is_letter(data[first]) or (after_name and is_small(data[first])):
        return 0
    for position in range(first + 1, min(end, start + _LONGEST_TAG)):
        byte = data[position]
        if byte == _CLOSE and position > first + 1:
            return position + 1 - start
        if not (is_in_name(byte) or byte in (_HYPHEN, _SPACE)):
            break
    return 0


@kernel
def remove_tags(
    data: Bytes,
    starts: Int64s,
    ends: Int64s,
    kept: Bytes,
    bare_tokens: Bytes,
    text: BytesOut,
    offsets: Int64sOut,
) -> None:
    """Write segments with one space for each run of tags and spaces, or none beside whitespace.

    `kept` has literals that stay though they look like tags, and `bare_tokens` has whole words
    that go though they do not.
    """
    size = offsets[0] = 0
    for row in range(len(starts)):
        position, end, first, after_tag = starts[row], ends[row], size, False
        while position < end:
            byte, tag, copied = data[position], 0, 1
            if byte in (_LESS, _OPEN, _UNDERSCORE, _SIGN):
                after_name = position > starts[row] and is_in_name(data[position - 1])
                literal = literal_size(data, position, end, kept)
                if literal:
                    copied = literal
                elif byte == _LESS:
                    tag = _angled_size(data, position, end)
                elif byte == _OPEN:
                    tag = _bracketed_size(data, position, end, after_name)
                elif not after_name:
                    tag = literal_size(data, position, end, bare_tokens)
                    tag *= not (position + tag < end and is_in_name(data[position + tag]))
            if tag or (after_tag and byte == _SPACE):
                while size > first and text[size - 1] == _SPACE:
                    size -= 1
                position, after_tag = position + max(tag, 1), True
                continue
            if after_tag and size > first and min(byte, text[size - 1]) > _SPACE:
                text[size] = _SPACE
                size += 1
            for offset in range(copied):
                text[size + offset] = data[position + offset]
            position, size, after_tag = position + copied, size + copied, False
        offsets[row + 1] = size


@kernel
def skip_language(data: Bytes, ends: Int64s, shapes: Bytes, starts: Int64sOut) -> None:
    """Move each start past a first word that has one of the `shapes`, and the space after it.

    Each shape is a size and that many bytes, in which "a" and "A" are any letter of that case.
    """
    for row in range(len(starts)):
        start, entry = starts[row], 0
        while entry < len(shapes):
            size, same = int(shapes[entry]), 0
            while same < min(size, ends[row] - start):
                byte = data[start + same]
                shape = _SMALL_A if is_small(byte) else _CAPITAL_A if is_letter(byte) else byte
                if shape != shapes[entry + 1 + same]:
                    break
                same += 1
            if same == size and (start + size == ends[row] or data[start + size] == _SPACE):
                starts[row] = min(start + size + 1, ends[row])
            entry += size + 1


@kernel
def skip_reasoning(
    data: Bytes, ends: Int64s, openers: Bytes, closers: Bytes, starts: Int64sOut
) -> None:
    """Move each start past the last closer and its whitespace, or to the end of an open block."""
    for row in range(len(starts)):
        end = ends[row]
        for position in range(end - 1, starts[row] - 1, -1):
            if data[position] not in (_LESS, _OPEN, _SIGN):
                continue
            size = literal_size(data, position, end, closers)
            if size:
                starts[row] = position + size
                while starts[row] < end and data[starts[row]] <= _SPACE:
                    starts[row] += 1
                break
            if literal_size(data, position, end, openers):
                starts[row] = end
                break
