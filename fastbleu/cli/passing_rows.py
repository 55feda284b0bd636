"""A file copied without the rows that failed. Every other byte stays as it was."""

import codecs
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import reduce
from itertools import compress
from pathlib import Path
from typing import IO

import numpy as np

from fastbleu import parallel
from fastbleu.arrays import Array, ranges
from fastbleu.errors import InputError, counted
from fastbleu.readers.formats.base import Source
from fastbleu.readers.formats.batches import blocks_of
from fastbleu.readers.formats.parquet import schema_of, whole_rows
from fastbleu.readers.io.blocks import Block
from fastbleu.readers.io.cells import packed
from fastbleu.readers.io.line_reader import NEWLINE, Lines
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.io.streams import opened
from fastbleu.text.texts import Texts

# The longer marks come first, since UTF-32's begins like UTF-16's.
_BYTE_ORDER_MARKS = (
    *(codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE, codecs.BOM_UTF8),
    *(codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
)
_BLANK_BYTES = b" \t\r\n\0"


class Verdicts:
    """Whether each segment passed. They wait in a temporary file, so that memory stays flat."""

    def __init__(self, *, by_id: bool) -> None:
        self.rows = self.passed = self.empty = 0
        self.passing_ids: set[str] = set()
        self._by_id, self._lock = by_id, threading.Lock()
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (`close` closes it)

    def add(self, within_limits: Array, filled: Array, ids: Sequence[str] | None) -> None:
        """Segments without `ids` have the numbers of their lines, from 0, as in an n-best list."""
        passing = within_limits & filled
        if self._by_id:
            numbers = map(str, range(self.rows, self.rows + len(passing)))
            self.passing_ids.update(compress(ids or numbers, passing))
        self._file.write(passing.tobytes())
        self.rows += len(passing)
        self.passed += int(passing.sum())
        self.empty += int((~filled).sum())

    def at(self, first: int, count: int) -> Array:
        """Those of `count` segments. Past the last one, nothing passes."""
        with self._lock:
            self._file.seek(first)
            return np.frombuffer(self._file.read(count).ljust(count, b"\0"), np.bool_)

    def close(self) -> None:
        self._file.close()


def check_copyable(source: Source) -> None:
    """Refuse, before the long work, a file whose rows cannot be copied one by one."""
    if any(shard.is_stream for shard in source.shards):
        raise InputError(
            f"rows are copied from files, and {source.name} is a stream",
            hint="save it first, or name the files to copy with --files",
        )
    for shard in source.shards:
        if source.format.is_plain:
            Path(shard.path).open("rb").close()
            continue
        with closing(blocks_of(replace(source, shards=(shard,)))) as blocks:
            block = next(blocks, None)
        is_lines = block is None or (isinstance(block.rows, Lines) and not source.format.both_sides)
        if not (is_lines or source.format.is_binary):
            raise InputError(
                f"{shard.name} does not have each row on lines of its own, so rows cannot be "
                "copied as they are",
                hint="save it as lines, JSON Lines, CSV, TSV or Parquet",
            )


def copy_passing(source: Source, verdicts: Verdicts, outputs: Sequence[IO[bytes]]) -> None:
    """Each shard to its output. Rows are found by their ids if they have any, or by position."""
    copier = _Copier(source, verdicts)
    for shard, output in zip(source.shards, outputs, strict=True):
        if source.format.is_plain:
            copier.copy_lines(shard, output)
        elif source.format.is_binary:
            copier.copy_parquet(shard, output)
        else:
            copier.copy_records(shard, output)
    copier.check_complete()


class _Copier:
    """Follows one file through its shards."""

    def __init__(self, source: Source, verdicts: Verdicts) -> None:
        self._source, self._verdicts = source, verdicts
        self._rows = 0
        self._has_text_past_end = False
        self._passing = verdicts.passing_ids
        if source.format.ignores_case:
            self._passing = set(map(str.lower, self._passing))
        self._unseen = set(self._passing if source.has_ids else ())

    def copy_lines(self, shard: Shard, output: IO[bytes]) -> None:
        for lines in _lines_as_they_are(shard, self._source.reading.encoding, output):
            beyond = lines[max(0, self._verdicts.rows - self._rows) :]
            self._has_text_past_end |= bool(packed(beyond).data.tobytes().strip(_BLANK_BYTES))
            output.write(packed(lines[self._next(len(lines))]).data.data)

    def copy_records(self, shard: Shard, output: IO[bytes]) -> None:
        """Lines that belong to no row, such as a header, are kept."""
        wanted = _InTurn(self._lines_wanted(shard))
        for lines in _lines_as_they_are(shard, self._source.reading.encoding, output):
            output.write(packed(lines[wanted.take(len(lines))]).data.data)

    def copy_parquet(self, shard: Shard, output: IO[bytes]) -> None:
        """Parquet has no bytes of a row's own, so it keeps its schema and its values."""
        from pyarrow import parquet

        wanted = _InTurn(map(self._rows_wanted, self._blocks(shard)))
        with parquet.ParquetWriter(output, schema_of(shard)) as writer:
            for batch in whole_rows(shard):
                if len(passing := batch.filter(wanted.take(len(batch)))):
                    writer.write_batch(passing)

    def check_complete(self) -> None:
        source, segments = self._source, self._verdicts.rows
        if self._unseen:
            raise InputError(f"{source.name} lacks the id {min(self._unseen)!r}, which passed")
        has_more = self._has_text_past_end if source.format.is_plain else self._rows > segments
        if not source.has_ids and (has_more or self._rows < segments):
            raise InputError(
                f"{source.name} has {source.counted(self._rows)}, "
                f"but {counted(segments, 'segment was', 'segments were')} scored"
            )

    def _blocks(self, shard: Shard) -> Iterator[Block]:
        return blocks_of(replace(self._source, shards=(shard,)))

    def _next(self, rows: int) -> Array:
        self._rows += rows
        return self._verdicts.at(self._rows - rows, rows)

    def _rows_wanted(self, block: Block) -> Array:
        if not self._source.has_ids or (ids := block.parsed().ids) is None:
            return self._next(len(block))
        spelled = ids.strings()
        if self._source.format.ignores_case:
            spelled = list(map(str.lower, spelled))
        self._unseen.difference_update(spelled)
        return np.fromiter(map(self._passing.__contains__, spelled), np.bool_)

    def _lines_wanted(self, shard: Shard) -> Iterator[Array]:
        """For every line up to the last row's. A row of CSV may have several."""
        next_line = 1
        for block in self._blocks(shard):
            raw, firsts = block.rows.raw, block.rows.numbers - next_line
            breaks = np.flatnonzero(raw.data[: raw.ends[-1]] == NEWLINE)
            spans = 1 + np.searchsorted(breaks, raw.ends) - np.searchsorted(breaks, raw.starts)
            wanted, failed = np.ones(firsts[-1] + spans[-1], np.bool_), ~self._rows_wanted(block)
            wanted[ranges(firsts[failed], spans[failed])] = False
            next_line += len(wanted)
            yield wanted


class _InTurn:
    """Hands out any number of the truth values in some arrays. After the last, all are true."""

    def __init__(self, parts: Iterator[Array]) -> None:
        self._parts, self._rest = parts, np.ones(0, np.bool_)

    def take(self, count: int) -> Array:
        while (lacking := count - len(self._rest)) > 0:
            self._rest = np.append(self._rest, next(self._parts, np.ones(lacking, np.bool_)))
        taken, self._rest = self._rest[:count], self._rest[count:]
        return taken


def _lines_as_they_are(shard: Shard, encoding: str, output: IO[bytes]) -> Iterator[Texts]:
    """Undecoded lines with their line ends. A byte order mark goes straight to the output."""
    one, two = "\n".encode(encoding), "\n\n".encode(encoding)
    width = len(two) - len(one)
    # UTF-16 and UTF-32 have two byte orders, and a line feed in the wrong one is no character.
    newlines = {int.from_bytes(two[-width:], order) for order in ("little", "big")}
    with opened(shard, "utf-8") as stream:
        rest = stream.read(len(codecs.BOM_UTF32))
        mark = next(filter(rest.startswith, _BYTE_ORDER_MARKS), b"")
        output.write(mark)
        rest = rest.removeprefix(mark)
        while True:
            parallel.stop_if_abandoned()
            more = stream.read(max(parallel.CHUNK_SIZE, len(rest)))
            data = np.frombuffer(rest + more, np.uint8)
            units = data[: len(data) // width * width].view(f"u{width}")
            found = reduce(np.logical_or, (units == newline for newline in newlines))
            bounds = np.append(0, (np.flatnonzero(found) + 1) * width)
            if not more and bounds[-1] < len(data):
                bounds = np.append(bounds, len(data))
            yield Texts(data, bounds[:-1], bounds[1:])
            if not more:
                return
            rest = data[bounds[-1] :].tobytes()
