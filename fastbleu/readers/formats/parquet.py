"""Parquet, a few thousand rows at a time however large its row groups are."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fastbleu.errors import InputError, import_extra
from fastbleu.readers.formats.base import FileFormat, Source
from fastbleu.readers.formats.paths import AnyItems, Steps, no_column, paths_in, steps_to
from fastbleu.readers.formats.tables import check_chosen, id_like, parse_rows
from fastbleu.readers.io.blocks import Block, Blocks, until_used
from fastbleu.readers.io.locations import PARQUET_SUFFIXES
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.io.shards import Shard

# Sizes in the metadata are those of encoded pages, which repeated text can exceed by far.
_MOST_ROWS = 4096
_READ_SIZE = 1 << 20

# The libraries under pyarrow say that memory ran out only in the words of an OSError.
_OUT_OF_MEMORY = ("bad_alloc", "not enough memory", "out of memory")


class _Rows:
    def __init__(self, name: str, batch: Any, first: int) -> None:
        self.name, self.batch, self.first = name, batch, first

    def __len__(self) -> int:
        return len(self.batch)

    def __getitem__(self, rows: slice) -> "_Rows":
        return _Rows(self.name, self.batch[rows], self.first + (rows.start or 0))

    def where(self, row: int) -> str:
        return f"{self.name}, row {self.first + row + 1:,}"


@contextmanager
def _opened(shard: Shard) -> Iterator[Any]:
    parquet = import_extra("pyarrow.parquet", "tables", "reading Parquet")
    import pyarrow as pa

    if shard.compression or shard.is_stream:
        raise InputError(
            f"Parquet is read from its end first, so {shard.name} must be a plain file, "
            "neither piped nor compressed again"
        )
    with Path(shard.path).open("rb") as file:
        try:
            yield parquet.ParquetFile(
                file, pre_buffer=False, buffer_size=_READ_SIZE, page_checksum_verification=True
            )
        except MemoryError:
            raise
        except (pa.ArrowException, OSError, UnicodeError) as error:
            said = any(words in str(error).lower() for words in _OUT_OF_MEMORY)
            if said or getattr(error, "errno", None) == errno.ENOMEM:
                raise MemoryError(str(error)) from error
            raise InputError(f"{shard.name} is damaged, or is not Parquet: {error}") from error


def schema_of(shard: Shard) -> Any:
    with _opened(shard) as file:
        return file.schema_arrow


def whole_rows(shard: Shard) -> Iterator[Any]:
    """Batches with every column."""
    with _opened(shard) as file:
        yield from file.iter_batches(_MOST_ROWS, use_threads=False)


def _parse(source: Source, steps: dict[str, Steps], watched: list[str], rows: _Rows) -> Parsed:
    from fastbleu.readers.formats.arrow_rows import ArrowRows

    return parse_rows(source, ArrowRows(rows.batch, steps, rows.where), watched)


def _outline(kind: Any) -> Any:
    """A record with the paths of this type."""
    if "list" in str(kind).partition("<")[0]:
        return AnyItems([_outline(kind.value_type)])
    if str(kind).startswith("struct<"):
        return {field.name: _outline(field.type) for field in kind}
    return ""


def _paths(source: Source, schema: Any, name: str) -> tuple[dict[str, Steps], list[str]]:
    """The steps to every column that is wanted or watched, and the names of the watched ones."""
    outline = {field.name: _outline(field.type) for field in schema}
    check_chosen(source, paths_in(outline), name)
    paths, watched = {}, id_like(source, schema.names)
    for column in *source.columns, *watched:
        if not (steps := steps_to(outline, column)):
            raise no_column(outline, column, name)
        if schema.names.count(steps[0]) > 1:
            raise InputError(f"{name} has more than one column {steps[0]!r}")
        paths[column] = steps
    return paths, watched


def _blocks(source: Source, shard: Shard, size: int) -> Blocks:
    with _opened(shard) as file:
        paths, watched = _paths(source, file.schema_arrow, shard.name)
        parse = partial(_parse, source, paths, watched)
        names, first = sorted({str(steps[0]) for steps in paths.values()}), shard.lines_before
        for index in range(file.num_row_groups)[shard.start : shard.stop]:
            group = file.metadata.row_group(index)
            fitting = size * group.num_rows // max(1, _size_of(group, names))
            for batch in file.iter_batches(
                min(max(fitting, 1), _MOST_ROWS), [index], names, use_threads=False
            ):
                step = max(1, 2 * size * len(batch) // max(1, batch.nbytes))
                for start in range(0, len(batch), step):
                    rows = _Rows(shard.name, batch[start : start + step], first + start)
                    yield from until_used(Block(rows, parse))
                first += len(batch)


def _size_of(group: Any, names: list[str]) -> int:
    columns = map(group.column, range(group.num_columns))
    prefixes = tuple(f"{name}." for name in names)
    return sum(
        column.total_uncompressed_size
        for column in columns
        if f"{column.path_in_schema}.".startswith(prefixes)
    )


def _split(source: Source, shard: Shard, size: int) -> list[Shard]:
    """Runs of row groups, of about `size` bytes or of one group."""
    with _opened(shard) as file:
        sizes = [file.metadata.row_group(i).total_byte_size for i in range(file.num_row_groups)]
    starts = np.unique(np.cumsum([0, *sizes[:-1]]) // size, return_index=True)[1].tolist()
    stops = [*starts[1:], len(sizes)]
    return [Shard(shard.path, start, stop) for start, stop in zip(starts, stops, strict=True)]


def _count_rows(shard: Shard) -> int:
    with _opened(shard) as file:
        groups = range(file.num_row_groups)[shard.start : shard.stop]
        return sum(file.metadata.row_group(index).num_rows for index in groups)


PARQUET = FileFormat(
    "parquet",
    "a Parquet table",
    _blocks,
    PARQUET_SUFFIXES,
    has_columns=True,
    has_lists=True,
    is_binary=True,
    split=_split,
    count_rows=_count_rows,
)
