"""The first segments of each system's files, by which a review decides how to count them all."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any, Protocol, TypeVar

from fastbleu.checks.findings import Fault
from fastbleu.checks.review import Inspector, Review
from fastbleu.checks.sample import HEAD_SEGMENTS
from fastbleu.readers.align.aligned import FileChunk, Segments
from fastbleu.readers.io.blocks import Block
from fastbleu.readers.io.parsed import Parsed

# Of very long rows, only about this many bytes are held.
_HEAD_SIZE = 1 << 24


class _Chunk(Protocol):
    first: int

    def __len__(self) -> int: ...


Chunk = TypeVar("Chunk", bound=_Chunk)


def by_system(names: Sequence[str], chunks: Iterable[Chunk]) -> Iterator[tuple[str, Chunk]]:
    """The systems take turns, so a chunk continues the first one that ends where it starts."""
    ends = dict.fromkeys(names, 0)
    for chunk in chunks:
        name = next(name for name, end in ends.items() if end == chunk.first)
        ends[name] += len(chunk)
        yield name, chunk


@dataclass(eq=False)
class Heads:
    """Findings name their system, unless it `is_alone`. `opened` fills `inspectors`."""

    review: Review[Any]
    names: Sequence[str]
    is_alone: bool
    inspectors: dict[str, Inspector[Any]] = field(default_factory=dict)

    def opened(
        self, chunks: Iterator[FileChunk], *, reach_the_end: bool = True
    ) -> Iterator[FileChunk]:
        """The same chunks, once the review has seen their first segments."""
        held: list[FileChunk] = []
        parts: dict[str, list[Parsed]] = {name: [] for name in self.names}
        size = 0
        for name, chunk in by_system(self.names, chunks):
            parsed = chunk.parsed()
            parts[name].append(parsed)
            held.append(FileChunk([Block.of(parsed)], chunk.first))
            size += sum(cells.texts.sizes.sum() for cells in parsed.columns)
            is_enough = chunk.first + len(chunk) >= HEAD_SEGMENTS or size >= _HEAD_SIZE
            if is_enough and name == self.names[-1]:
                break
        # Reading on shows whether this is all, and whether the files are of unequal length.
        following = list(islice(chunks, 1))
        for name in self.names if held else ():
            self._open(name, Parsed.joined(parts[name]), reach_the_end and not following)
        return chain(_released(held), _released(following), chunks)

    def _open(self, name: str, parsed: Parsed, is_whole: bool) -> None:
        system = None if self.is_alone else name
        # What is wrong with a file explains whatever is wrong with its text.
        self.review.report([one for one in parsed.findings if isinstance(one, Fault)], system)
        head = Segments.of(parsed).corpus
        self.inspectors[name] = self.review.open(
            head, head[:HEAD_SEGMENTS], name, system=system, is_whole=is_whole
        )


def _released(chunks: list[FileChunk]) -> Iterator[FileChunk]:
    while chunks:
        yield chunks.pop(0)
