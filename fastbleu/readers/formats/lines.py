"""Files with a segment on each line, or with several references between tabs."""

import json
from functools import partial

import numpy as np

from fastbleu import kernels
from fastbleu.checks.files import (
    StrayMark,
)
from fastbleu.errors import Hint, InputError, Option, counted
from fastbleu.readers.formats.base import FileFormat, Source
from fastbleu.readers.io.blocks import Blocks
from fastbleu.readers.io.cells import Cells
from fastbleu.readers.io.line_reader import LineReader, Lines
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.io.streams import byte_ranges, opened
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.units import without_trailing_whitespace

_TAB = ord("\t")


def _blocks(source: Source, shard: Shard, size: int) -> Blocks:
    with opened(shard, source.reading.encoding) as stream:
        reader = LineReader(stream, shard, size, keep_marks=source.reading.as_is)
        if not source.is_literal and is_json_object(reader.opening):
            raise InputError(
                f"{shard.name} holds JSON Lines",
                hint=Hint.naming(
                    "name the column to score with {}, or score its lines as they are with {}",
                    source.option("column"),
                    Option("table_format", "lines"),
                ),
            )
        yield from reader.blocks(partial(_parse, source))


def is_json_object(opening: bytes) -> bool:
    try:
        return opening.startswith(b'{"') and bool(json.loads(opening.partition(b"\n")[0]))
    except (ValueError, RecursionError):
        return False


def _parse(source: Source, lines: Lines) -> Parsed:
    texts, count = without_trailing_whitespace(lines.checked()), source.reading.num_refs
    if count == 1:
        parsed = source.supplying(texts)
    else:
        parsed = Parsed(references=[_split_at_tabs(lines, texts, count)])
    if lines.first_mark and source.has_text:
        problem = f"{lines.name}, line {lines.first_mark:,} opens with a byte order mark"
        parsed.findings.append(StrayMark(problem, reading="such marks are dropped"))
    return parsed


def _split_at_tabs(lines: Lines, stripped: Texts, count: int) -> Cells:
    """Cut each line at its first `count - 1` tabs, as sacrebleu does. A blank line is one blank."""
    raw = lines.raw
    data = raw.data[raw.starts[0] : raw.ends[-1]]
    tabs = np.empty(len(data), np.int64)
    tabs = tabs[: kernels.lines.find_byte(data, _TAB, tabs)] + raw.starts[0]
    first = np.searchsorted(tabs, raw.starts)
    fields = np.searchsorted(tabs, raw.ends) - first + 1
    whole = fields >= count
    if (short := ~whole & (stripped.sizes > 0)).any():
        row = int(short.argmax())
        raise InputError(
            f"{lines.where(row)} has {counted(fields[row], 'tab-separated reference')}, "
            f"but each should have {count:,}",
            hint=Hint.naming("check {}", Option("num_refs")),
        )
    counts = np.where(whole, count, 1)
    last = np.cumsum(counts) - 1
    starts, ends = np.repeat(raw.starts, counts), np.repeat(stripped.ends, counts)
    cuts = tabs[first[whole, None] + np.arange(count - 1)]
    before = last[whole, None] + np.arange(1 - count, 0)
    ends[before], starts[before + 1] = cuts, cuts + 1
    return Cells(Texts(raw.data, starts, np.maximum(starts, ends)), counts)


def _split(source: Source, shard: Shard, size: int) -> list[Shard]:
    return byte_ranges(shard, source.reading.encoding, size)


LINES = FileFormat("lines", "plain text", _blocks, (".txt",), split=_split)
