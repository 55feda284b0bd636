"""What the formats with an id and a text on each line share. Blank lines are skipped."""

import re
from functools import partial
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from fastbleu.arrays import Array, offsets_of
from fastbleu.errors import Hint, InputError
from fastbleu.readers.formats.base import Source
from fastbleu.readers.io.blocks import Blocks
from fastbleu.readers.io.cells import as_lines, opening_with, whole_numbers
from fastbleu.readers.io.line_reader import LineReader, Lines
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.io.streams import opened
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.units import without_trailing_whitespace


class LinePattern(NamedTuple):
    """Reads the lines that match a regular expression with the groups `id` and `text`."""

    pattern: str  # of a line without its trailing whitespace
    example: str
    comment: bytes = b""  # what opens a line to skip
    keeps_ends: bool = False  # the pattern is given the trailing whitespace too

    def blocks(self, source: Source, shard: Shard, size: int) -> Blocks:
        with opened(shard, source.reading.encoding) as stream:
            reader = LineReader(stream, shard, size)
            yield from reader.blocks(partial(self.parse, source), self.wanted)

    def wanted(self, lines: Lines) -> Array:
        wanted = lines.filled()
        if self.comment:
            wanted[opening_with(lines.raw, self.comment)] = False
        return wanted

    def parse(self, source: Source, lines: Lines) -> Parsed:
        pattern = re.compile(f"(?m)^{self.pattern}$".encode())
        raw = lines.checked()
        data = as_lines(raw if self.keeps_ends else without_trailing_whitespace(raw)).tobytes()
        found = pattern.findall(data)
        if len(found) != len(lines):
            row = next(i for i, line in enumerate(data.split(b"\n")) if not pattern.match(line))
            raise malformed(source, lines.where(row), self.example)
        ids, texts = (
            _texts_of(list(map(itemgetter(pattern.groupindex[group] - 1), found)))
            for group in ("id", "text")
        )
        return with_ids(source, *map(without_trailing_whitespace, (ids, texts)))

    def matches(self, lines: list[str]) -> list[re.Match[str]]:
        """Those of these lines that fit."""
        return list(filter(None, map(re.compile(self.pattern).fullmatch, lines)))

    def fits_all(self, lines: list[str]) -> bool:
        return len(self.matches(lines)) == len(lines)


def with_ids(source: Source, ids: Texts, texts: Texts) -> Parsed:
    parsed = source.supplying(texts)
    parsed.ids = ids
    if source.reading.keep_ids:
        kept = whole_numbers(ids).tolist() if source.format.is_ranked else ids.strings()
        parsed.kept[source.reading.id_column or "id"] = kept
    return parsed


def malformed(source: Source, where: str, example: str) -> InputError:
    return InputError(
        f"{where} is not in the format {source.format.name}, whose lines look like {example!r}",
        hint=Hint.naming("mend it, or name the file's own format with {}", source.option("format")),
    )


def _texts_of(rows: list[bytes]) -> Texts:
    offsets = offsets_of(np.fromiter(map(len, rows), np.int64, len(rows)))
    return Texts(np.frombuffer(b"".join(rows), np.uint8), offsets[:-1], offsets[1:])
