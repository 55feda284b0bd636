"""Short answers: SQuAD's articles, and whether two rows of ids are equal."""

from fastbleu.kernels.literals import literal_size
from fastbleu.kernels.runtime.jit import Bytes, BytesOut, FloatsOut, Int32s, Int64s, kernel
from fastbleu.kernels.utf8 import class_of, decode

_SPACE = ord(" ")
_LONGEST_ARTICLE = 3


@kernel
def blank_articles(
    starts: Int64s, ends: Int64s, in_words: Bytes, articles: Bytes, text: BytesOut
) -> None:
    """Write spaces over each run of the characters that `in_words` flags, if it is an article."""
    for row in range(len(starts)):
        position, end = starts[row], ends[row]
        while position < end:
            first, size = position, 0
            while position < end:
                code, size = decode(text, position, end)
                if not class_of(code, in_words):
                    break
                position += size
            length = position - first
            if 0 < length <= _LONGEST_ARTICLE and (
                literal_size(text, first, position, articles) == length
            ):
                for place in range(first, position):
                    text[place] = _SPACE
            position += size


@kernel
def equal_rows(
    ours: Int32s,
    our_offsets: Int64s,
    our_rows: Int64s,
    theirs: Int32s,
    their_offsets: Int64s,
    their_rows: Int64s,
    equal: FloatsOut,
) -> None:
    """Write 1 for each pair of rows that hold the same ids, and 0 for any other."""
    for pair in range(len(equal)):
        start, first = our_offsets[our_rows[pair]], their_offsets[their_rows[pair]]
        length, same = our_offsets[our_rows[pair] + 1] - start, 0
        if length != their_offsets[their_rows[pair] + 1] - first:
            length = -1
        while same < length and ours[start + same] == theirs[first + same]:
            same += 1
        equal[pair] = same == length
