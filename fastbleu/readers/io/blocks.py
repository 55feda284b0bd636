"""What every format's reader yields: rows that are cheap to find, and parsed later by a worker."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from fastbleu import parallel
from fastbleu.errors import counted, warn
from fastbleu.inputs.chunks import ROW_SIZE
from fastbleu.readers.io.parsed import Parsed

Item = TypeVar("Item")


@dataclass(slots=True)
class Block:
    """Some rows of one file. `parse` turns `rows`, or any slice of them, into columns."""

    rows: Any
    parse: Callable[[Any], Parsed]

    @staticmethod
    def of(parsed: Parsed) -> "Block":
        return Block(parsed, _as_it_is)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: slice) -> "Block":
        return replace(self, rows=self.rows[chosen])

    def parsed(self) -> Parsed:
        return self.parse(self.rows)

    def where(self, row: int) -> str:
        """The file and the line of a row, for a message."""
        return self.rows.where(row)  # type: ignore[no-any-return]


# A generator of blocks. Files that are read in step fill their buffers with different numbers of
# rows, so the caller sends back how many rows it took (None for all), and the rest come again.
Blocks = Generator[Block, int | None, None]


class Cursor:
    """Takes any number of rows from a generator of blocks. At the end, `block` is None."""

    def __init__(self, blocks: Blocks) -> None:
        self._blocks = blocks
        self.block = next(blocks, None)

    def take(self, rows: int) -> Block:
        assert self.block is not None
        taken = self.block[:rows]
        self.advance(len(taken))
        return taken

    def advance(self, rows: int | None) -> None:
        try:
            self.block = self._blocks.send(rows)
        except StopIteration:
            self.block = None

    def skip(self, rows: int) -> None:
        while rows and self.block:
            rows -= len(self.take(rows))

    def rest(self) -> Iterator[Block]:
        while self.block:
            yield self.take(len(self.block))


def _as_it_is(parsed: Parsed) -> Parsed:
    return parsed


def unparsed(rows: Any) -> Parsed:
    """Stands in for `parse` where a caller only counts the rows, or parses them itself."""
    return Parsed()


def until_used(block: Block) -> Blocks:
    """Yield a block, and then whatever the caller left of it, until no row is left."""
    while block:
        used = yield block
        block = block[len(block) if used is None else used :]


def copies(items: Iterator[Item], count: int) -> list[Iterator[Item]]:
    """Several iterators over the same items. `itertools.tee` would keep dozens of used ones."""
    queues: list[deque[Item]] = [deque() for _ in range(count)]

    def copy(own: deque[Item]) -> Iterator[Item]:
        while True:
            if not own:
                try:
                    item = next(items)
                except StopIteration:
                    return
                for queue in queues:
                    queue.append(item)
            yield own.popleft()

    return list(map(copy, queues))


def note_absent(name: str, count: int) -> None:
    if count:
        hypotheses = counted(count, "missing hypothesis", "missing hypotheses")
        warn(f"scored {hypotheses} of {name} as empty")


def held_blocks(parsed: Parsed) -> Blocks:
    """Rows that are parsed already, in blocks of the usual size."""
    sizes = np.full(len(parsed), ROW_SIZE, np.float64)
    for cells in parsed.columns:
        sizes += np.bincount(cells.rows, cells.texts.sizes, len(parsed))
    for rows in parallel.chunks_by_size(sizes.astype(np.int64)):
        yield from until_used(Block.of(parsed[rows]))
