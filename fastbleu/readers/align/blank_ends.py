"""The rule on blank lines at the end of a plain file.

They are segments as far as the other files have rows to pair with them. Beyond that, and in a file
that is read by itself, they are ignored, with a note.
"""

from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from fastbleu.checks.findings import Note
from fastbleu.errors import counted, warn
from fastbleu.readers.formats.base import Source
from fastbleu.readers.io.blocks import Block
from fastbleu.readers.io.cells import last_filled
from fastbleu.readers.io.line_reader import Lines
from fastbleu.readers.io.parsed import Parsed
from fastbleu.text.texts import Texts

Part = TypeVar("Part", Block, Parsed)


def filled_rows(source: Source, part: Block | Parsed) -> int:
    """How many of these rows are segments even if nothing follows them."""
    if not source.format.is_plain:
        return len(part)
    if isinstance(part, Parsed):
        return part.filled()
    return last_filled(part.rows.raw) if isinstance(part.rows, Lines) else part.parsed().filled()


class BlankEnd(Generic[Part]):
    """Iterates over a file's parts, but leaves the blank lines that end it in `rest`."""

    def __init__(self, source: Source, parts: Iterable[Part]) -> None:
        self._source = source
        self._parts: Iterable[Part] = parts
        self.rest: list[Part] = []

    def __iter__(self) -> Iterator[Part]:
        blank: list[Part] = []
        for part in self._parts:
            if filled := filled_rows(self._source, part):
                yield from blank
                yield part[:filled]
                blank = []
            if filled < len(part):
                blank.append(part[filled:])
        self.rest = blank


def cut_to(name: str, texts: Texts, length: int) -> Texts | None:
    """At most `length` rows of a whole file, or None if that would drop more than blank lines."""
    if last_filled(texts[length:]):
        return None
    note_blank_lines(name, len(texts) - length)
    return texts[:length]


def note_blank_lines(name: str, count: int) -> None:
    if count > 0:
        warn(Note(f"ignored {counted(count, 'blank line')} after the last segment of {name}"))
