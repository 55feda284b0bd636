"""What a caller's paths stand for: their shards, their formats, and the columns wanted of each."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from fastbleu.errors import Hint, InputError, Option, counted
from fastbleu.readers.io.locations import PARQUET_SUFFIXES, check_stdin_once, paths_of
from fastbleu.readers.io.locations import STDIN as STDIN
from fastbleu.readers.io.locations import Location as Location
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.options import DECODER_FORMATS, LINES_WITH_IDS, TABLES, Reading
from fastbleu.stored import Stored

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}

_FORMATS = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    **dict.fromkeys(PARQUET_SUFFIXES, "parquet"),
}


@dataclass(frozen=True)
class Shard(Stored):
    """What can be read by itself: a file, the lines that begin in a byte range, or row groups."""

    path: str
    start: int = 0
    stop: int | None = None
    lines_before: int = 0
    # What to name in a hint about the file's encoding.
    encoding_option: str = field(default="encoding", compare=False)

    @property
    def name(self) -> str:
        return "stdin" if self.path == STDIN else self.path

    @property
    def is_stream(self) -> bool:
        """Whether this can be read only once, or only by this process."""
        path = Path(self.path)
        ours = self.path == STDIN or self.path.startswith(("/dev/stdin", "/dev/fd/", "/proc/self/"))
        return ours or path.is_fifo() or path.is_char_device()

    @property
    def compression(self) -> str | None:
        """The module that opens this file."""
        return COMPRESSIONS.get(Path(self.path).suffix.lower())

    @property
    def suffix(self) -> str:
        path = Path(self.path.lower())
        return (path.with_suffix("") if self.compression else path).suffix

    @property
    def table_format(self) -> str | None:
        """What the suffix says, if it is a table's."""
        return _FORMATS.get(self.suffix)


@dataclass(frozen=True)
class Source:
    """One file, perhaps in shards, and what is wanted from it. Its fields version its pickle."""

    name: str
    shards: tuple[Shard, ...]
    format: str
    reading: Reading  # with only the columns that this file is to supply
    has_hypotheses: bool
    watches_ids: bool = False  # it is paired by position with another table
    held: Parsed | None = None  # all its rows, if they were read before
    row_name: str | None = None  # for messages, if not what its format suggests
    is_alone: bool = False  # it holds texts of any kind, rather than answers to be compared

    @property
    def is_table(self) -> bool:
        return self.format in TABLES

    @property
    def has_ids(self) -> bool:
        return self.format in LINES_WITH_IDS or (self.is_table and bool(self.id_columns))

    @property
    def is_ranked(self) -> bool:
        """Whether an id may have several lines, with the best first."""
        return self.has_hypotheses and self.format in DECODER_FORMATS

    @property
    def text_columns(self) -> list[str]:
        """The hypothesis column if there is one, then the reference columns."""
        return [*_named(self.reading.hyp_column), *self.reading.ref_columns]

    @property
    def id_columns(self) -> list[str]:
        return _named(self.reading.id_column)

    @property
    def kept_columns(self) -> list[str]:
        ids = self.id_columns if self.reading.keep_ids else []
        return list(dict.fromkeys([*ids, *self.reading.keep_columns]))

    @property
    def columns(self) -> list[str]:
        """Every column that a table is asked for, each once."""
        others = *self.id_columns, *self.reading.keep_columns, *_named(self.reading.group_by)
        return list(dict.fromkeys([*self.text_columns, *others]))

    def option(self, setting: str, value: str | None = None) -> Option:
        """This side's own "column", "format" or "encoding"."""
        return Option(f"{'hyp' if self.has_hypotheses else 'ref'}_{setting}", value)

    def asking(self, **changes: Any) -> "Source":
        return replace(self, reading=replace(self.reading, **changes))

    def counted(self, rows: int) -> str:
        noun = "row" if self.is_table else "segment" if self.has_ids else "line"
        return counted(rows, self.row_name or noun)


def _named(column: str | None) -> list[str]:
    return [] if column is None else [column]


def sources_of(
    hypothesis: Location, references: Sequence[Location], reading: Reading
) -> list[Source]:
    """The hypotheses, the references, then any labels.

    If no references are named, they are in the hypotheses' own file.
    """
    first = hypothesis_source(hypothesis, reading)
    if references:
        sources = [first, *reference_sources(references, reading)]
    elif first.format == "fairseq":
        targets = replace(first, has_hypotheses=False).asking(missing="error")
        sources = [first, targets]
    elif first.is_table and (reading.ref_columns or reading.hyp_column is None):
        _check_num_refs([first], reading)
        sources = [replace(first, watches_ids=False).asking(ref_columns=reading.ref_columns)]
    else:
        columns = [Option("hyp_column")] * (not first.is_table) + [Option("ref_column")]
        names = " and ".join(["{}"] * len(columns))
        raise InputError(
            "no references were given",
            hint=Hint.naming(f"name reference files, or a table's columns with {names}", *columns),
        )
    sources = with_columns(sources, reading)
    twice = first.format == "fairseq" and not references  # yet it is read only once
    check_together(sources[twice:], reading)
    return sources


def text_source(location: Location, reading: Reading) -> Source:
    """A file that is read by itself, with the columns to keep."""
    sources = with_columns([hypothesis_source(location, reading)], reading)
    check_together(sources, reading)
    return replace(sources[0], is_alone=True)


def check_together(sources: Sequence[Source], reading: Reading) -> None:
    """Refuse the options that would have no effect on any of these files."""
    check_stdin_once(shard.path for source in sources for shard in source.shards)
    if reading.id_column is not None and not any(source.is_table for source in sources):
        raise InputError(
            "a column of ids was named, but no input is a table",
            hint=Hint.naming(
                "leave out {}; lines that open with an id are read with {}",
                Option("id_column"),
                Option("table_format", "keyed"),
            ),
        )


def leader_of(sources: Sequence[Source]) -> int:
    """The file whose order the segments follow: the first of references."""
    apart = (i for i, s in enumerate(sources) if not s.has_hypotheses and s.format != "labels")
    return next(apart, 0)


def with_columns(sources: Sequence[Source], reading: Reading) -> list[Source]:
    """Ask the tables that have them for the columns to keep and to group by, and add any labels."""
    sources = list(sources)
    keep_ids = reading.keep_ids
    for column in reading.keep_columns:
        if (
            column == "id"
            and any(s.has_ids for s in sources)
            and not any(s.is_table for s in sources)
        ):
            keep_ids = True
            continue
        index = _supplier(sources, column, range(len(sources)), "to keep")
        kept = sources[index].reading.keep_columns
        sources[index] = sources[index].asking(keep_columns=(*kept, column))
    if reading.group_by is not None:
        # References first, since they have a row even where a hypothesis is absent.
        index = _supplier(sources, reading.group_by, [*range(1, len(sources)), 0], "to group by")
        sources[index] = sources[index].asking(group_by=reading.group_by)
    if keep_ids:
        sources[leader_of(sources)] = sources[leader_of(sources)].asking(keep_ids=True)
    if reading.groups is not None:
        plain = Reading(encoding=reading.encoding, table_format="lines")
        sources.append(replace(_source(reading.groups, plain, False, "encoding"), format="labels"))
    return sources


def _supplier(sources: Sequence[Source], column: str, order: Sequence[int], purpose: str) -> int:
    from fastbleu.readers.formats.catalogue import lacks_column

    tables = [index for index in order if sources[index].is_table]
    if not tables:
        raise InputError(
            f"the column {column!r} {purpose} needs a table, but every input is a line file"
        )
    if len(tables) == 1:
        return tables[0]
    return next((i for i in tables if not lacks_column(sources[i], column)), tables[0])


def hypothesis_source(location: Location, reading: Reading) -> Source:
    source = _source(location, reading.for_hypotheses(), True, "hyp_encoding")
    if reading.table_format and not reading.hyp_format and not reading.ref_columns:
        source = replace(source, format=reading.table_format)  # no other file can be meant
    if not source.is_table and reading.hyp_column is not None:
        raise _needs_table(source)
    return replace(source, watches_ids=bool(reading.ref_columns) and reading.id_column is None)


def reference_sources(locations: Sequence[Location], reading: Reading) -> list[Source]:
    if not locations:
        raise InputError("no references were given", hint="name one or more reference files")
    wanted = reading.for_references()
    sources = [_source(location, wanted, False, "ref_encoding") for location in locations]
    tables = sum(source.is_table for source in sources)
    if reading.ref_columns and not tables:
        raise _needs_table(sources[0])
    _check_num_refs(sources, reading)
    watches = tables + (reading.hyp_column is not None) > 1 and reading.id_column is None
    return [replace(source, watches_ids=watches) for source in sources]


def _needs_table(source: Source) -> InputError:
    return InputError(
        f"a column needs a table, but {source.name} is read as a line file",
        hint=Hint.naming(
            "leave out {}, or say what the file is with {}",
            source.option("column"),
            source.option("format"),
        ),
    )


def _check_num_refs(sources: Sequence[Source], reading: Reading) -> None:
    if reading.num_refs > 1 and all(source.format != "lines" for source in sources):
        instead = "name each column with {}" if sources[0].is_table else "give a file for each"
        raise InputError(
            f"{sources[0].name} is not a file of plain lines",
            hint=Hint.naming(
                f"{{}} cuts lines at their tabs; for several references, {instead}",
                Option("num_refs"),
                Option("ref_column"),
            ),
        )


def shards_of(location: Location, encoding_option: str = "encoding") -> tuple[Shard, ...]:
    return tuple(Shard(path, encoding_option=encoding_option) for path in paths_of(location))


def _source(
    location: Location, reading: Reading, has_hypotheses: bool, encoding_option: str
) -> Source:
    shards = shards_of(location, encoding_option)
    name = shards[0].name
    if len(shards) > 1:
        name += f" with {counted(len(shards) - 1, 'more shard')}"
    own = reading.hyp_format if has_hypotheses else reading.ref_format
    formats = {own or _format(shard, reading) for shard in shards}
    if len(formats) > 1:
        raise InputError(f"{name} mixes formats: {' and '.join(sorted(formats))}")
    return Source(name, shards, formats.pop(), reading, has_hypotheses)


def _format(shard: Shard, reading: Reading) -> str:
    named = reading.hyp_column is not None or bool(reading.ref_columns)
    if reading.table_format and (named or reading.table_format not in TABLES):
        return reading.table_format
    if shard.suffix == ".tsv" and reading.num_refs > 1 and not named:
        return "lines"
    return shard.table_format or ("jsonl" if named and shard.suffix != ".txt" else "lines")
