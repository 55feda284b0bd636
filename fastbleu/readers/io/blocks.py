"""What every format's reader yields: rows that are cheap to find, and parsed later by a worker."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from fastbleu.errors import counted, warn
from fastbleu.readers.io.parsed import Parsed

Item = TypeVar("Item")

# The kind of advice that matters only to those who use each segment's number.
NUMBERING = "numbering"


@dataclass(slots=True)
class Block:
    """`rows` has a length and can be sliced. `parse` turns it, or any slice of it, into text."""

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


# A reader is sent how many rows of its last block were used, or None for all. The others open its
# next block, so that files which break at different places still give chunks of an even size.
Blocks = Generator[Block, int | None, None]


class Cursor:
    """A reader with its next block, which is None at the end."""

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
    """The `parse` of blocks that are wanted only for their rows."""
    return Parsed()


def until_used(block: Block) -> Blocks:
    """Yield a block until all its rows are used."""
    while block:
        used = yield block
        block = block[len(block) if used is None else used :]


def copies(items: Iterator[Item], count: int) -> list[Iterator[Item]]:
    """As `itertools.tee`, which would hold on to dozens of large items that all have seen."""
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


def note_blank_lines(name: str, count: int) -> None:
    warn(f"ignored {counted(count, 'blank line')} after the last segment of {name}")


def note_absent(name: str, count: int) -> None:
    if count:
        hypotheses = counted(count, "missing hypothesis", "missing hypotheses")
        warn(f"scored {hypotheses} of {name} as empty")
