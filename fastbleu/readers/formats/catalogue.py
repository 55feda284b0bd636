"""A file of any format as blocks, with what applies to all formats done to their text."""

import importlib
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fastbleu import parallel
from fastbleu.errors import InputError
from fastbleu.inputs.chunks import ROW_SIZE
from fastbleu.readers.formats.sources import Source
from fastbleu.readers.io.blocks import Block, Blocks, Cursor, until_used
from fastbleu.readers.io.cells import Cells, without_subwords
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.options import LINES_WITH_IDS

_READERS = {
    "lines": "line_files",
    "labels": "label_files",
    "jsonl": "json_lines",
    "csv": "delimited",
    "tsv": "delimited",
    "parquet": "parquet",
    **dict.fromkeys(LINES_WITH_IDS, "lines_with_ids"),
    "fairseq": "fairseq",
    "sgml": "sgml",
}

# With very many files, a chunk grows so that each still supplies a worthwhile block.
_MOST_SHARES = 16


def readers_of(sources: Sequence[Source]) -> list[Blocks]:
    """Blocks that fill a chunk together. A log that holds both sides is read once."""
    size = max(1, parallel.CHUNK_SIZE // min(len(sources), _MOST_SHARES))
    logs = [(s.format, s.shards) for s in sources[:2] if s.format == "fairseq" and s.held is None]
    if len(logs) < 2 or logs[0] != logs[1]:
        return [blocks_of(source, size) for source in sources]

    from fastbleu.readers.formats import fairseq

    both = map(_finishing, sources, fairseq.sides_of(sources[:2], size))
    return [*both, *(blocks_of(source, size) for source in sources[2:])]


def blocks_of(source: Source, size: int | None = None) -> Blocks:
    size = parallel.CHUNK_SIZE if size is None else size
    if source.held is not None:
        yield from held_blocks(source.held)
        return
    reader = importlib.import_module(f"{__package__}.{_READERS[source.format]}")
    for shard in source.shards:
        yield from _finishing(source, reader.blocks(source, shard, size))


def held_blocks(parsed: Parsed) -> Blocks:
    sizes = np.full(len(parsed), ROW_SIZE, np.float64)
    for cells in parsed.columns:
        sizes += np.bincount(cells.rows, cells.texts.sizes, len(parsed))
    for rows in parallel.chunks_by_size(sizes.astype(np.int64)):
        yield from until_used(Block.of(parsed[rows]))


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
        while block := cursor.block:
            cursor.advance((yield Block(block.rows, partial(finished, source, block.parse))))


def finished(source: Source, parse: Callable[[Any], Parsed], rows: Any) -> Parsed:
    parsed = parse(rows)
    if source.reading.missing == "empty" and parsed.absent is None:
        parsed.absent = np.zeros(len(parsed), np.bool_)
    if not (marks := source.reading.remove_bpe):
        return parsed
    return replace(
        parsed,
        hypotheses=parsed.hypotheses and without_subwords(parsed.hypotheses, marks),
        references=[Cells(without_subwords(c.texts, marks), c.counts) for c in parsed.references],
        remove_bpe=marks,
    )
