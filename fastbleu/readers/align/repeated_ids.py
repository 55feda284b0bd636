"""Rows of references that share an id, gathered into one row with several references."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fastbleu import parallel
from fastbleu.arrays import Int64s
from fastbleu.readers.io.blocks import held_blocks
from fastbleu.readers.io.cells import Cells
from fastbleu.readers.io.parsed import Parsed

# Some rows, and the number of each one's id.
Numbered = tuple[Parsed, Int64s]

# How much of a file, in chunks of text, is read before its ids are trusted not to repeat.
_OPENING_CHUNKS = 8


def gathered(parts: Iterator[Numbered], is_held: bool) -> Iterator[Numbered]:
    """Past its opening, a file streams until an id repeats nearby. From there on it is held.

    An id that first comes again after its row has been given out is left for the caller to refuse.
    """
    waiting: list[Numbered] = []
    size = 0
    for part, numbers in parts:
        waiting.append((part, numbers))
        size += len(part) + sum(int(cells.texts.sizes.sum()) for cells in part.columns)
        if size > _OPENING_CHUNKS * parallel.CHUNK_SIZE and not is_held:
            if _repeats(waiting):
                waiting += parts
                break
            while len(waiting) > 1:
                yield waiting.pop(0)
    yield from _merged(waiting) if waiting and _repeats(waiting) else waiting


def _repeats(parts: list[Numbered]) -> bool:
    return not np.diff(np.sort(np.concatenate([numbers for _, numbers in parts]))).all()


def _merged(parts: list[Numbered]) -> Iterator[Numbered]:
    """Each id once, where it first stands. Its other columns are those of its first row."""
    rows = Parsed.joined([part for part, _ in parts])
    numbers = np.concatenate([numbers for _, numbers in parts])
    parts.clear()
    _, firsts, groups = np.unique(numbers, return_index=True, return_inverse=True)
    order, chosen = np.argsort(firsts[groups], kind="stable"), np.sort(firsts)
    starts = np.searchsorted(firsts[groups][order], chosen)
    ordered = (cells[order] for cells in rows.references)
    references = [Cells(cells.texts, np.add.reduceat(cells.lengths, starts)) for cells in ordered]
    done = 0
    for block in held_blocks(replace(rows[chosen], references=references)):
        yield block.parsed(), numbers[chosen[done : done + len(block)]]
        done += len(block)
