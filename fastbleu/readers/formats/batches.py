"""A file of any format as blocks, with what applies to all formats done to their text."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fastbleu import parallel
from fastbleu.errors import InputError
from fastbleu.readers.formats.base import Source
from fastbleu.readers.formats.spotting import check_plain
from fastbleu.readers.io.blocks import Block, Blocks, Cursor, held_blocks
from fastbleu.readers.io.cells import Cells
from fastbleu.readers.io.line_reader import Lines
from fastbleu.readers.io.locations import STDIN
from fastbleu.readers.io.parsed import Parsed
from fastbleu.tokenizers.cleaning import SUBWORD_STEPS

# With very many files, a chunk grows so that each still supplies a worthwhile block.
_MOST_SHARES = 16

# Systems that are read in step are counted apart, so up to this many get a chunk each.
_MOST_CHUNKS = 4

_SAMPLED_LINES, _SAMPLED_BYTES = 100, 1 << 14


def readers_of(sources: Sequence[Source]) -> list[Blocks]:
    """Blocks that fill a chunk together. A log that holds both sides is read once."""
    systems = sum(source.has_hypotheses for source in sources)
    shares = min(len(sources) / min(max(systems, 1), _MOST_CHUNKS), _MOST_SHARES)
    size = max(1, int(parallel.CHUNK_SIZE / shares))
    files = [(source.format, source.shards) for source in sources[:2] if source.held is None]
    if len(files) < 2 or files[0] != files[1] or not (both_sides := sources[0].format.both_sides):
        return [blocks_of(source, size) for source in sources]
    both = map(_finishing, sources, both_sides(sources[:2], size))
    return [*both, *(blocks_of(source, size) for source in sources[2:])]


def blocks_of(source: Source, size: int | None = None) -> Blocks:
    size = parallel.CHUNK_SIZE if size is None else size
    if source.held is not None:
        yield from held_blocks(source.held)
        return
    for shard in source.shards:
        yield from _finishing(source, source.format.blocks(source, shard, size))


def cut_beside(source: Source, references: Source) -> Source:
    """The same file, held in the references' segments if its format takes its own from them."""
    if source.format.beside and (rows := source.format.beside(source, references)) is not None:
        return replace(source, held=finished(source, Block.of(rows).parse, rows))
    return source


def lacks_column(source: Source, column: str) -> bool:
    """Whether a table is known not to have this column. A stream cannot be looked into."""
    if any(shard.is_stream for shard in source.shards):
        return False
    try:
        with closing(blocks_of(source.asking(keep_columns=(column,)))) as blocks:
            next(blocks, None)
    except InputError:
        return True
    return False


def _finishing(source: Source, blocks: Blocks) -> Blocks:
    with closing(blocks):
        cursor = Cursor(blocks)
        if source.format.is_plain and source.has_text and cursor.block:
            source = _checked_if_piped(source, cursor.block.rows)
        while block := cursor.block:
            cursor.advance((yield Block(block.rows, partial(finished, source, block.parse))))


def _checked_if_piped(source: Source, lines: Lines) -> Source:
    """A pipe could not be looked into before, and now it is too late to choose its format."""
    if not lines.shard.is_stream or lines.shard.path == STDIN:
        return source
    opening = [line.rstrip() for line in lines.raw[:_SAMPLED_LINES].openings(_SAMPLED_BYTES)]
    return replace(source, findings=check_plain(source, list(filter(None, opening))))


def finished(source: Source, parse: Callable[[Any], Parsed], rows: Any) -> Parsed:
    """The parsed rows, after the options that mean the same in every format."""
    parsed, reading = parse(rows), source.reading
    parsed.findings += source.findings
    if reading.allows_absent and parsed.absent is None:
        parsed.absent = np.zeros(len(parsed), np.bool_)
    if marks := reading.remove_bpe:
        parsed = parsed.with_columns(
            [Cells(SUBWORD_STEPS[marks](cells.texts), cells.counts) for cells in parsed.columns]
        )
    if reading.blank_ref == "missing":
        parsed.references = [cells.without_blanks() for cells in parsed.references]
    if source.has_text:
        parsed.signed = reading.signed
    return parsed
