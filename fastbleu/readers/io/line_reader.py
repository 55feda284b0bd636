"""A stream cut into lines, or into a table's rows, a buffer at a time and with no Python string."""

import codecs
import io
import re
from collections.abc import Callable, Generator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fastbleu import kernels, limits
from fastbleu.arrays import Array, Bytes, Int64s
from fastbleu.errors import Hint, InputError, Option
from fastbleu.inputs.chunks import ROW_SIZE
from fastbleu.readers.io.blocks import Block, Blocks
from fastbleu.readers.io.cells import as_lines, opening_with
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.io.streams import head_of, undecodable
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.units import without_trailing_whitespace

NEWLINE = ord("\n")

# How much of a file's first line is examined, to refuse what is not text.
_OPENING = 1 << 20

# Python checks less than this in a moment, with nothing to compile.
_WORTH_A_KERNEL = 1 << 19

# The bytes of a byte order mark and a final newline.
_FINAL = 4

_SAMPLED_LINES, _SAMPLED_WIDTH, _SAMPLED_BYTES = 100, 1 << 14, 1 << 17

_SIGNATURES = {
    b"\x1f\x8b": "compressed with gzip: give it the suffix .gz, or pipe it through zcat",
    b"BZh91AY&SY": "compressed with bzip2: give it the suffix .bz2, or pipe it through bzcat",
    b"\xfd7zXZ\0": "compressed with xz: give it the suffix .xz, or pipe it through xzcat",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard: pipe it through zstdcat",
    b"PK\x03\x04": "a zip archive or a workbook: unpack it, or save the sheet as CSV",
    b"PAR1\x15": "a Parquet table: name its columns, and give it the suffix .parquet",
    b"mmap lm http://kheafield.com/code": "a KenLM binary, which only KenLM reads: give the ARPA "
    "file that it was built from as the model",
}


@dataclass(slots=True, eq=False)
class Lines:
    """Rows as they lie in a file, not yet known to be UTF-8, and the line where each begins."""

    shard: Shard
    raw: Texts
    numbers: Int64s
    first_mark: int = 0  # the first line so far, after line 1, that lost a byte order mark

    @property
    def name(self) -> str:
        return self.shard.name

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: slice | Array) -> "Lines":
        return Lines(self.shard, self.raw[rows], self.numbers[rows], self.first_mark)

    def where(self, row: int) -> str:
        return f"{self.name}, line {self.numbers[row]:,}"

    def checked(self) -> Texts:
        """The rows, once they have proved to be UTF-8."""
        data = self.raw.data[self.raw.starts[0] : self.raw.ends[-1]]
        sound = kernels.utf8_check.sound_utf8(data) if len(data) > _WORTH_A_KERNEL else 0
        try:
            str(data[sound:].data, "utf-8")
        except UnicodeDecodeError as error:
            raise undecodable_in(self.shard, data[: sound + error.start], self.numbers[0]) from None
        return self.raw

    def end_to_end(self) -> Bytes:
        """The checked rows, each with its newline. They are copied only if they have gaps."""
        raw = self.checked()
        if (raw.starts[1:] == raw.ends[:-1] + 1).all():
            return raw.data[raw.starts[0] : raw.ends[-1] + 1]
        return as_lines(raw)

    def filled(self) -> Array:
        """Which rows are more than whitespace."""
        return without_trailing_whitespace(self.raw).sizes > 0


def undecodable_in(shard: Shard, sound: Bytes, first_line: int) -> InputError:
    """The error for the byte that follows these."""
    return undecodable(shard, first_line + int(np.count_nonzero(sound == NEWLINE)), "UTF-8")


class Found(NamedTuple):
    """The newline that ends each whole row of a buffer, and how many lines there are up to it."""

    ends: Int64s
    lines: Int64s


def _find_lines(data: Bytes, lines_before: int) -> Found:
    ends = np.empty(len(data) // ROW_SIZE + ROW_SIZE, np.int64)
    count = kernels.lines.find_byte(data, NEWLINE, ends)
    return Found(ends[:count], np.arange(1, count + 1))


class LineReader:
    """Holds what has been read of a stream and not yet used.

    A byte order mark is dropped from the start of every line, since files that were joined have
    several. With `keep_marks`, only the one that opens the file is dropped.
    """

    def __init__(
        self, stream: io.BufferedIOBase, shard: Shard, size: int, keep_marks: bool = False
    ) -> None:
        self.shard, self.name, self._keep_marks = shard, shard.name, keep_marks
        self.lines_before = shard.lines_before
        self._stream, self._size = stream, size
        self._at_start, self._ended, self._first_mark = not shard.start, False, 0
        opening = b""
        if self._at_start:
            opening = stream.readline(_OPENING).removeprefix(codecs.BOM_UTF8)
            _check_opening(opening, following := stream.read(1), shard)
            opening += following
        self.opening = opening
        self._data: Bytes = np.frombuffer(bytearray(opening), np.uint8)

    def blocks(
        self,
        parse: Callable[[Lines], Parsed],
        wanted: Callable[[Lines], Array] | None = None,
        find: Callable[[Bytes, int], Found] = _find_lines,
    ) -> Blocks:
        """The rows that `find` delimits, less those that are not `wanted`."""
        while lines := self.peek(find):
            rows = lines[wanted(lines)] if wanted else lines
            rows = yield from self._offer(rows, parse)
            if rows:
                self.skip(int(rows.raw.starts[0]), int(rows.numbers[0]) - 1)
            else:
                self.skip_through(lines, len(lines) - 1)

    def _offer(
        self, rows: Lines, parse: Callable[[Lines], Parsed]
    ) -> Generator[Block, int | None, Lines]:
        """Yield rows until so few are left that they had better open the next buffer."""
        while rows:
            used = yield Block(rows, parse)
            rows = rows[len(rows) if used is None else used :]
            if rows and 2 * rows.raw.starts[0] > rows.raw.ends[-1]:
                break
        return rows

    def peek(self, find: Callable[[Bytes, int], Found] = _find_lines) -> Lines:
        """The next rows, which stay unused until they are skipped. There are none at the end."""
        self._fill(self._size)
        found = find(self._data, self.lines_before)
        while not len(found.ends) and len(self._data):
            self._extend_row()
            found = find(self._data, self.lines_before)
        starts, numbers = np.zeros((2, len(found.ends)), np.int64)
        np.add(found.ends[:-1], 1, out=starts[1:])
        numbers[1:] = found.lines[:-1]
        numbers += self.lines_before + 1
        raw = Texts(self._data, starts, found.ends)
        if not self._keep_marks and len(marked := opening_with(raw, codecs.BOM_UTF8)):
            starts[marked] += len(codecs.BOM_UTF8)
            self._first_mark = self._first_mark or int(numbers[marked[0]])
        if self._at_start and not self.lines_before and len(raw):
            self._check_line_ends(int(found.ends[0]))
        return Lines(self.shard, raw, numbers, self._first_mark)

    def opening_lines(self, count: int) -> Lines:
        """The first `count` lines, or fewer if they are very long. They stay unused."""
        while len(lines := self.peek()) < count and not self._ended:
            if len(self._data) > _OPENING:
                break
            self._fill(2 * len(self._data))
        return lines[:count]

    def first_line_exceeds(self, limit: int) -> bool:
        """Whether it is known to, without holding it."""
        return b"\n" not in self.opening and len(self._data) + self._rest_of_line(limit) > limit

    def rest(self, limit: int) -> Bytes | None:
        """All that is left, or None if that is more than `limit` bytes."""
        if self._is_file():
            position = self._stream.tell()
            size = len(self._data) + self._stream.seek(0, io.SEEK_END) - position
            self._stream.seek(position)
            if size > limit + self._ended:
                return None
            self._fill(size + 1)
        while not self._ended and len(self._data) <= limit:
            self._fill(min(2 * len(self._data), limit) + 1)
        return self._data if self._ended and len(self._data) <= limit + 1 else None

    def text(self, limit: int) -> str | None:
        """The whole of a file that is still unread, or None if it has more than `limit` bytes."""
        if (data := self.rest(limit)) is None:
            return None
        try:
            return str(data.data, "utf-8")
        except UnicodeDecodeError as error:
            raise undecodable_in(self.shard, data[: error.start], 1) from None

    def _is_file(self) -> bool:
        return isinstance(self._stream, io.BufferedReader) and self._stream.seekable()

    def _check_line_ends(self, first_end: int) -> None:
        """Refuse a file whose only LF are at its very end, if it has lines that end in CR."""
        if not re.search(rb"\r[ \t]*\S", self._data[:first_end].data):
            return
        self._fill(first_end + _OPENING)
        whole = (
            self.shard.stop is None or Path(self.shard.path).stat().st_size <= first_end + _FINAL
        )
        if self._ended and whole and not re.search(rb"\S", self._data[first_end:].data):
            raise InputError(
                f"{self.name} ends its lines with a carriage return (CR) alone, so it would be "
                "one segment",
                hint="save it with LF or CRLF line ends",
            )

    def skip(self, size: int, lines_before: int) -> None:
        self._data, self.lines_before = self._data[size:], lines_before

    def skip_through(self, lines: Lines, row: int) -> None:
        start, end = lines.raw.starts[row], lines.raw.ends[row]
        within = int(np.count_nonzero(self._data[start:end] == NEWLINE))
        self.skip(int(end) + 1, int(lines.numbers[row]) + within)

    def _fill(self, size: int) -> None:
        """Read up to `size` bytes in all, into a new buffer: workers may still hold the old one."""
        held = len(self._data)
        if self._ended or held >= size:
            return
        data = np.empty(size + 1, np.uint8)
        data[:held] = self._data
        self._data = data[:held]
        held += self._stream.readinto(data[held:size].data)
        self._ended = held < size
        if self._ended and held and data[held - 1] != NEWLINE:
            data[held] = NEWLINE
            held += 1
        self._data = data[:held]

    def _extend_row(self) -> None:
        """Read more of a row that fills the buffer."""
        where, limit = f"{self.name}, line {self.lines_before + 1:,}", limits.MAX_SEGMENT_SIZE
        if self._ended:
            raise unclosed_quote(where)
        rest = self._rest_of_line(limit)
        if len(self._data) + rest > limit:
            raise InputError(
                f"{where} begins a segment past the limit of {limit:,} bytes: "
                "check that lines end in LF and that every quote closes, or split the segment"
            )
        size = len(self._data) + max(rest + 1, len(self._data))
        # A last small step would copy the whole row once more.
        self._fill(size if size < 0.9 * limit else limit + 1)

    def _rest_of_line(self, limit: int) -> int:
        """Measure the line without keeping it, where it can be read again; elsewhere 0."""
        if not self._is_file():
            return 0
        position, size = self._stream.tell(), 0
        while size <= limit and (part := self._stream.readline(_OPENING)):
            size += len(part.removesuffix(b"\n"))
            if part.endswith(b"\n"):
                break
        self._stream.seek(position)
        return size


def whole_text(reader: LineReader, what: str, hint: str) -> str:
    """All of an unread file. Past the limit, the error says that it is `what`, with the `hint`."""
    if (text := reader.text(limits.MAX_DOCUMENT_SIZE)) is None:
        limit = f"the limit of {limits.MAX_DOCUMENT_SIZE:,} bytes"
        raise InputError(f"{reader.name} is {what}, past {limit}", hint=hint)
    return text


def first_lines(shard: Shard, encoding: str) -> list[str]:
    """A sample of the lines that open a file, without the blank ones. They can be read again.

    Whatever is wrong with the file is left for its reader to report.
    """
    try:
        data = head_of(shard, encoding, _SAMPLED_BYTES)
    except (OSError, InputError):
        return []
    lines = data.split(b"\n", _SAMPLED_LINES)
    if len(lines) > _SAMPLED_LINES or (len(lines) > 1 and len(data) >= _SAMPLED_BYTES):
        lines.pop()  # it is the rest of the file, or a part of a line
    texts = (
        line[:_SAMPLED_WIDTH].removeprefix(codecs.BOM_UTF8).decode(errors="ignore").rstrip()
        for line in lines
    )
    return list(filter(None, texts))


def unclosed_quote(where: str) -> InputError:
    return InputError(
        "a cell opens with a quote that does not close at the cell's end",
        place=where,
        hint=Hint.naming(
            "double each quote inside a quoted cell, or pass {} if the marks are text",
            Option("quoting", "none"),
        ),
    )


def _check_opening(line: bytes, following: bytes, shard: Shard) -> None:
    for signature, what in _SIGNATURES.items():
        if line.startswith(signature):
            raise InputError(f"{shard.name} is {what}")
    try:
        codecs.utf_8_decode(line, "strict", False)
    except UnicodeDecodeError:
        raise undecodable(shard, 1, "UTF-8") from None
    # UTF-16 can pass for UTF-8 that is full of NUL.
    if (line + following).count(0) > 1:
        raise undecodable(shard, 1, "UTF-8")
