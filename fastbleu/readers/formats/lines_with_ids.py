"""What the formats with an id and a text on each line share. Blank lines are skipped."""

import re
from functools import partial
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from fastbleu.arrays import offsets_of
from fastbleu.errors import Hint, InputError
from fastbleu.readers.formats.base import Source
from fastbleu.readers.io.blocks import Blocks
from fastbleu.readers.io.cells import as_lines, whole_numbers
from fastbleu.readers.io.line_reader import LineReader, Lines
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.io.streams import opened
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.units import without_trailing_whitespace

_DIGIT, _LETTER = re.compile("[0-9]"), re.compile("[A-Za-z]")
NAME = re.compile(r"(?=.*[0-9])[A-Za-z0-9][\w.+#/-]*", re.ASCII)
_FEWEST_LINES = 3


class LinePattern(NamedTuple):
    """Reads the lines that match a regular expression with the groups `id` and `text`."""

    pattern: str  # of a line without its trailing whitespace
    example: str

    def blocks(self, source: Source, shard: Shard, size: int) -> Blocks:
        with opened(shard, source.reading.encoding) as stream:
            reader = LineReader(stream, shard, size)
            yield from reader.blocks(partial(self.parse, source), Lines.filled)

    def parse(self, source: Source, lines: Lines) -> Parsed:
        pattern = re.compile(f"(?m)^{self.pattern}$".encode())
        data = as_lines(without_trailing_whitespace(lines.checked())).tobytes()
        found = pattern.findall(data)
        if len(found) != len(lines):
            row = next(i for i, line in enumerate(data.split(b"\n")) if not pattern.match(line))
            raise malformed(source, lines.where(row), self.example)
        ids, texts = (
            _texts_of(list(map(itemgetter(pattern.groupindex[group] - 1), found)))
            for group in ("id", "text")
        )
        return with_ids(source, ids, without_trailing_whitespace(texts))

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


def all_named(matches: list[re.Match[str]], lines: int) -> bool:
    """Whether each line has its own id. Years, as in "(2019)", and a list's numbers are none."""
    ids = [match["id"] for match in matches]
    if len(set(ids)) < lines or not all(map(NAME.fullmatch, ids)):
        return False
    if all(name.isdecimal() and len(name) < 10 for name in ids):
        return lines >= _FEWEST_LINES and sorted(map(int, ids)) in (
            list(range(first, first + lines)) for first in (0, 1)
        )
    # Names differ in their digits, and the words beside them mostly have none.
    numbered = sum(bool(_DIGIT.search(match["text"].partition(" ")[0])) for match in matches)
    telling = all(_LETTER.search(name) or len(re.findall("[-_]", name)) > 1 for name in ids)
    dates = all(re.fullmatch(r"\d{1,4}-\d\d?-\d{1,4}(?:T.*)?", name) for name in ids)
    long_enough = lines >= _FEWEST_LINES or (lines > 1 and all(re.search("[-_]", n) for n in ids))
    return long_enough and telling and not dates and 2 * numbered < lines


def _texts_of(rows: list[bytes]) -> Texts:
    offsets = offsets_of(np.fromiter(map(len, rows), np.int64, len(rows)))
    return Texts(np.frombuffer(b"".join(rows), np.uint8), offsets[:-1], offsets[1:])
