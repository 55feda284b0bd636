"""What STM and CTM share: lines that open with a recording and a channel, and then have times."""

import io
import math
from collections.abc import Iterator

from fastbleu.readers.formats.base import Source
from fastbleu.readers.io.line_reader import LineReader, whole_text
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.io.streams import opened

COMMENT = ";;"


def rows_of(source: Source, shard: Shard) -> Iterator[tuple[int, list[str]]]:
    """The number and the fields of each line that is neither blank nor a comment."""
    with opened(shard, source.reading.encoding) as stream:
        text = whole_text(LineReader(stream, shard, 1 << 20), "read whole", "cut it into shards")
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        fields = line.removeprefix("\ufeff").split()
        if fields and not fields[0].startswith(COMMENT):
            yield number, fields


def seconds(field: str) -> float:
    """Raises ValueError unless this is a finite number."""
    if not math.isfinite(value := float(field)):
        raise ValueError(field)
    return value


def without_comments(lines: list[str]) -> list[str]:
    return [line for line in lines if not line.startswith(COMMENT)]
