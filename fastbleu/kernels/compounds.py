"""The compounds on a cheapest alignment: adjacent words that spell one word of the other side.

This is the plain table of edit distances, with a row for each reference word, and with a free move
for each compound. A cell holds `edits << 32 | link`. The link names the last compound on the way
there, and each link names the one before it, so no earlier row has to be kept.
"""

import numpy as np

from fastbleu.kernels.runtime.intrinsics import load_word, low_bits
from fastbleu.kernels.runtime.jit import (
    Bytes,
    Int32s,
    Int64sOut,
    Table,
    TableOut,
    inline,
    kernel,
)

Words = tuple[Bytes, Int32s, Int32s]

_EDIT = 1 << 32
_LINK = _EDIT - 1

# The kernel returns after about this many cells, so that Ctrl-C is noticed.
_STEPS_PER_CALL = 1 << 24


@inline
def _edges(words: Words, word: int) -> tuple[int, int, int]:
    """A word's first and last bytes, up to eight of each, and the mask of those in use."""
    text, starts, ends = words
    size = min(ends[word] - starts[word], 8)
    head = np.int64(load_word(text, starts[word]))
    tail = np.int64(load_word(text, ends[word] - size))
    # The last byte comes first in the tail, so that the tails of unequal words line up.
    turned = 0
    for byte in range(size):
        turned = turned << 8 | int(tail >> 8 * byte & 0xFF)
    return int(head), turned, int(np.int64(low_bits(8 * size)))


@inline
def _size(words: Words, word: int) -> int:
    return int(words[2][word] - words[1][word])


@inline
def _spelling_start(whole: Words, word: int, parts: Words, first: int, last: int) -> int:
    """The part, from `first` on, at which the run that ends with `last` spells a word; or -1."""
    end = whole[2][word]
    for part in range(last, first - 1, -1):
        size = _size(parts, part)
        end -= size
        if end < whole[1][word]:
            return -1
        for offset in range(size):
            if whole[0][end + offset] != parts[0][parts[1][part] + offset]:
                return -1
        if end == whole[1][word]:
            return part
    return -1


@kernel
def find_compounds(
    our_text: Bytes,
    our_starts: Int32s,
    our_ends: Int32s,
    their_text: Bytes,
    their_starts: Int32s,
    their_ends: Int32s,
    pieces: Table,
    state: Int64sOut,
    columns: TableOut,
    saved: Int64sOut,
    links: TableOut,
    found: TableOut,
) -> None:
    """Carry on from `state`: the piece, its rows done, their bytes, the links and rows `found`.

    A piece is its hypothesis's start and end, and its reference's. A row of `found` is a piece's
    number and the same four bounds of a compound; the last of a piece comes first. This returns
    early unless `links` and `found` have room for another row of `columns`, which has five
    numbers for each word of any hypothesis and one more. `saved` has one for each of its bytes.
    """
    ours, theirs = (our_text, our_starts, our_ends), (their_text, their_starts, their_ends)
    piece, done, spelled, linked, count = state[0], state[1], state[2], state[3], state[4]
    heads, tails, masks, above, cells = columns[0], columns[1], columns[2], columns[3], columns[4]
    budget = _STEPS_PER_CALL
    while piece < len(pieces) and budget > 0:
        start, first, last = pieces[piece, 0], pieces[piece, 2], pieces[piece, 3]
        length, row = pieces[piece, 1] - start, first + done
        if max(linked + length - len(links), count + min(length, done) - len(found)) >= 0:
            break
        if not done:
            for column in range(length):
                heads[column], tails[column], masks[column] = _edges(ours, start + column)
            for column in range(length + 1):
                cells[column] = column * _EDIT
        if row == last:
            link = cells[length] & _LINK
            while link:
                found[count, 0] = piece
                for bound in range(1, 5):
                    found[count, bound] = links[link - 1, bound]
                count, link = count + 1, links[link - 1, 0]
            piece, done, spelled, linked = piece + 1, 0, 0, 0
            continue

        head, tail, mask = _edges(theirs, row)
        size = _size(theirs, row)
        above[0] = cells[0]
        cell = cells[0] = above[0] + _EDIT
        for column in range(length):
            diagonal, above[column + 1] = above[column], cells[column + 1]
            cell = min(cell, diagonal, above[column + 1]) + _EDIT
            word, shared = start + column, mask & masks[column]
            if not (head ^ heads[column]) & shared and 0 < size < _size(ours, word):
                # A run of reference words that opens here ends a whole word's bytes later.
                place = our_starts[word] - our_starts[start] + spelled % _size(ours, word)
                saved[place] = diagonal
            if not (tail ^ tails[column]) & shared:
                opening, top, source = word, row, diagonal
                if size < _size(ours, word):
                    top = _spelling_start(ours, word, theirs, first, row)
                    place = (spelled + size) % _size(ours, word)
                    source = saved[our_starts[word] - our_starts[start] + place]
                else:
                    opening = _spelling_start(theirs, row, ours, start, word)
                    source = above[max(opening - start, 0)]
                budget -= max(size, _size(ours, word))
                if opening == word and top == row:
                    cell = min(cell, source)
                elif min(opening, top) >= 0 and source | _LINK < cell:
                    links[linked, 0] = source & _LINK
                    links[linked, 1], links[linked, 2] = opening, word + 1
                    links[linked, 3], links[linked, 4] = top, row + 1
                    linked += 1
                    cell = source & ~_LINK | linked
            cells[column + 1] = cell
        done, spelled, budget = done + 1, spelled + size, budget - length
    state[0], state[1], state[2], state[3], state[4] = piece, done, spelled, linked, count
