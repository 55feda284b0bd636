"""CSV and TSV. A kernel finds where rows end, so that pyarrow can parse them on any thread.

Finding the rows first also gives errors their line, and catches the stray quote that pyarrow would
let swallow the rows after it.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Array, Bytes
from fastbleu.checks.files import (
    SkippedRow,
)
from fastbleu.checks.findings import Finding
from fastbleu.errors import Hint, InputError, Option, counted, import_extra
from fastbleu.inputs.arrow import texts_of_arrow
from fastbleu.inputs.chunks import ROW_SIZE
from fastbleu.readers.formats.base import FileFormat, Source
from fastbleu.readers.formats.headers import Header, is_quoted, positions_in, read_header
from fastbleu.readers.formats.tables import id_like, parse_rows
from fastbleu.readers.io.arrow_memory import pool_with_room
from fastbleu.readers.io.blocks import Blocks
from fastbleu.readers.io.cells import Cells, opening_with
from fastbleu.readers.io.line_reader import Found, LineReader, Lines, unclosed_quote
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.io.streams import opened
from fastbleu.text.texts import Texts
from fastbleu.tokenizers import rules
from fastbleu.tokenizers.units import without_trailing_whitespace

_SPACE = ord(" ")
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')

_CHOOSE_QUOTING = Hint.naming(
    "if pandas or a spreadsheet wrote the file, pass {}; if the marks are text, {}",
    Option("quoting", "csv"),
    Option("quoting", "none"),
)


def _blocks(delimiters: str, source: Source, shard: Shard, size: int) -> Blocks:
    """The first of the `delimiters` is the format's own, and wins a tie."""
    import_extra("pyarrow.csv", "tables", f"reading {source.format.name.upper()}")
    if pool_with_room(0) is not None:  # an import that runs out of memory aborts too
        import pyarrow.compute  # noqa: F401
    with opened(shard, source.reading.encoding) as stream:
        reader = LineReader(stream, shard, size)
        if header := read_header(reader, source, delimiters):
            watched = id_like(source, header.names)
            positions = positions_in(header, source, shard.name)
            positions |= {name: header.names.index(name) for name in watched}
            quoted = is_quoted(source, delimiters[0], header.delimiter)
            table = _Table(source, shard.name, header, quoted, positions, watched)
            if table.watches_quotes and (header.text.startswith('"') or "\n" in header.text):
                raise InputError(f"{shard.name} has a quoted header", hint=_CHOOSE_QUOTING)
            yield from reader.blocks(table.parse, table.holds_data, table.find_rows)


class _Rows(NamedTuple):
    lines: Lines
    columns: dict[str, Any]

    def cells(self, column: str) -> Cells:
        return Cells(without_trailing_whitespace(texts_of_arrow(self.columns[column])))

    def values(self, column: str) -> list[Any]:
        return self.columns[column].to_pylist()  # type: ignore[no-any-return]

    def where(self, row: int) -> str:
        return self.lines.where(row)


@dataclass(eq=False)
class _Table:
    source: Source
    name: str
    header: Header
    quoted: bool
    positions: dict[str, int]
    watched: list[str]
    findings: list[Finding] = field(default_factory=list)

    @property
    def watches_quotes(self) -> bool:
        """Quotes in TSV are text, but the caller has not said so."""
        return not self.quoted and self.source.reading.quoting is None

    def find_rows(self, data: Bytes, lines_before: int) -> Found:
        ends, lines = np.empty((2, len(data) // ROW_SIZE + ROW_SIZE), np.int64)
        delimiter = ord(self.header.delimiter)
        count, stray = kernels.lines.find_rows(data, delimiter, self.quoted, ends, lines)
        if stray and not count:
            raise unclosed_quote(f"{self.name}, line {lines_before + 1:,}")
        return Found(ends[:count], lines[:count])

    def holds_data(self, lines: Lines) -> Array:
        """Rules out empty rows, and the header where it comes again in files that were joined."""
        raw = lines.raw
        if len(self.header.names) == 1:
            return np.ones(len(raw), np.bool_)  # here an empty row is an empty cell
        ends = raw.ends.copy()
        kernels.characters.strip_ends(raw.data, raw.starts, self._blank_classes, ends)
        wanted: Array = ends > raw.starts
        header = self.header.text.rstrip(self.header.delimiter + " ").encode()
        starts = raw.starts
        if header:
            alike = (ends - starts == len(header)) & (raw.data[starts] == header[0])
            for row in np.flatnonzero(alike):
                wanted[row] = raw.data[starts[row] : ends[row]].tobytes() != header
        if not (self.findings or wanted.all()) and (skipped := lines[~wanted & lines.filled()]):
            self.findings = [
                SkippedRow(
                    f"{skipped.where(0)} holds no data, so it is not scored and has no number: "
                    "join scores to rows by a kept column, not by position",
                )
            ]
        return wanted

    @cached_property
    def _blank_classes(self) -> Bytes:
        classes = rules.whitespace_classes().copy()
        classes[ord(self.header.delimiter)] = classes[_SPACE]
        return classes

    def parse(self, lines: Lines) -> Parsed:
        table = self._arrow_table(lines)
        columns = {name: table.column(str(position)) for name, position in self.positions.items()}
        parsed = parse_rows(self.source, _Rows(lines, columns), self.watched)
        texts = [cells.texts for cells in parsed.columns]
        if self.watches_quotes:
            _refuse_quoted_cells(lines, texts)
        elif self.quoted and f"{self.header.delimiter} " in self.header.text:
            _refuse_spaces_before_quotes(lines, texts)
        parsed.findings += self.findings
        return parsed

    def _arrow_table(self, lines: Lines) -> Any:
        import pyarrow as pa
        from pyarrow import csv as arrow_csv

        data = lines.end_to_end()
        wanted = sorted(set(map(str, self.positions.values())))
        uneven = []

        def refuse(row: Any) -> str:
            uneven.append(row)
            return "error"

        try:
            return arrow_csv.read_csv(
                pa.BufferReader(pa.py_buffer(data)),
                arrow_csv.ReadOptions(
                    use_threads=False,
                    block_size=len(data) + 1,
                    column_names=list(map(str, range(len(self.header.names)))),
                ),
                arrow_csv.ParseOptions(
                    delimiter=self.header.delimiter,
                    quote_char='"' if self.quoted else False,
                    newlines_in_values=self.quoted,
                    ignore_empty_lines=False,
                    invalid_row_handler=refuse,
                ),
                arrow_csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(wanted, pa.large_string()),
                    include_columns=wanted,
                ),
                memory_pool=pool_with_room(len(data)),
            )
        except pa.ArrowInvalid as error:
            if not uneven:
                raise InputError(f"{lines.where(0)} or a later one is faulty: {error}") from error
            raise self._uneven(lines, uneven[0].number - 1, uneven[0].actual_columns) from None

    def _uneven(self, lines: Lines, row: int, cells: int) -> InputError:
        others = "other rows have" if self.source.reading.no_header else "the header has"
        hint: Hint | str | None = None
        if self.source.reading.no_header and lines.numbers[row] == 1:
            hint = "without a header every row is data, so remove any title"
        elif self.quoted:
            hint = f"a cell that holds {self.header.delimiter!r} or a line break needs quotes"
        elif '"' in lines.raw[row : row + 1].strings()[0]:
            written = "if pandas or a spreadsheet wrote the file, pass {}"
            hint = Hint.naming(written, Option("quoting", "csv"))
        return InputError(
            f"{lines.where(row)} has {counted(cells, 'cell')}, "
            f"but {others} {len(self.header.names):,}",
            hint=hint,
        )


def _refuse_quoted_cells(lines: Lines, columns: list[Texts]) -> None:
    """Writers double a quote inside a quoted cell, and Excel quotes every cell with a comma."""
    wrapped = []
    for texts in columns:
        rows = opening_with(texts, b'"')
        cells = zip(rows.tolist(), texts[rows].strings(), strict=True)
        wrapped += [(row, cell) for row, cell in cells if _QUOTED_CELL.fullmatch(cell)]
    telling = [row for row, cell in wrapped if '""' in cell[1:-1]]
    if not telling and len(wrapped) > 1 and all("," in cell for _, cell in wrapped):
        marked = sum('"' in cell or "," in cell for texts in columns for cell in texts.strings())
        telling = [row for row, _ in wrapped] if marked == len(wrapped) else []
    if telling:
        raise InputError(f"{lines.where(min(telling))} has a quoted cell", hint=_CHOOSE_QUOTING)


def _refuse_spaces_before_quotes(lines: Lines, columns: list[Texts]) -> None:
    for texts in columns:
        if len(rows := opening_with(texts, b' "')):
            raise InputError(
                f"{lines.where(rows[0])} has a space before a cell's opening quote, which would "
                "make the quotes text: remove the spaces after the separators"
            )


CSV = FileFormat(
    "csv", "CSV", partial(_blocks, ",;\t|"), (".csv",), has_columns=True, has_header=True
)
TSV = CSV._replace(name="tsv", what="TSV", blocks=partial(_blocks, "\t,;|"), suffixes=(".tsv",))
