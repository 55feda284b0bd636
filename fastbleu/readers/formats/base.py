"""The record that describes a format, and the request that its reader answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from fastbleu.checks.findings import Finding
from fastbleu.errors import Hint, Option, counted
from fastbleu.readers.io.blocks import Blocks
from fastbleu.readers.io.cells import Cells
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.options import Reading
from fastbleu.text.texts import Texts

IF_ABSENT = Hint.naming(
    "to leave out the segments that have no hypothesis, pass {}; to score them as empty, {}",
    Option("missing", "skip"),
    Option("missing", "empty"),
)


class FileFormat(NamedTuple):
    """All that other code may know of a format. None of it asks for a format by name."""

    name: str
    what: str  # completes "the file looks like ..."
    # The rows of a shard, in blocks of about the given number of bytes.
    blocks: Callable[["Source", Shard, int], Blocks]
    suffixes: tuple[str, ...] = ()
    # Given a file's opening lines without the blank ones: whether it can only be in this format,
    # and so is read that way, and whether it could be either this or plain text, and so is refused.
    spots: Callable[[list[str]], bool] | None = None
    may_be: Callable[[list[str]], bool] | None = None

    has_columns: bool = False
    has_header: bool = False  # a first row names the columns
    has_lists: bool = False  # a cell may hold a list or a record
    is_binary: bool = False
    fields: tuple[str, ...] = ()  # of a format that is no table: the columns to keep or group by

    has_ids: bool = False
    ignores_case: bool = False  # of ids
    # As a decoder writes: ids count the segments from 0, and each has several lines, best first.
    is_ranked: bool = False
    # Ids start again in each document, so beside a file without ids, rows pair by position.
    has_local_ids: bool = False
    pairing: str = ""  # what the other side must be like, for an error where they do not pair
    # For a file that holds hypotheses and references: the blocks of each source, from one pass.
    both_sides: Callable[[Sequence["Source"], int], list[Blocks]] | None = None
    # For a file whose texts name their authors, whom the options for columns then choose among:
    # if it has several systems, a format for each that gives its rows without reading again.
    systems: Callable[["Source"], dict[str, "FileFormat"]] | None = None
    # The rows of a file, cut into the segments of the given references, where those allow it.
    beside: Callable[["Source", "Source"], Parsed | None] | None = None

    # Cuts a file into shards of about the given number of bytes, for a cluster.
    split: Callable[["Source", Shard, int], list[Shard]] | None = None
    count_rows: Callable[[Shard], int] | None = None  # where that needs no reading

    @property
    def is_plain(self) -> bool:
        """Whether every line is a segment, blank ones too."""
        return not (self.has_columns or self.has_ids)


@dataclass(frozen=True)
class Source:
    """One file, perhaps in shards, and what is wanted from it."""

    name: str
    shards: tuple[Shard, ...]
    format: FileFormat
    reading: Reading  # with only the columns that this file is to supply
    has_hypotheses: bool
    watches_ids: bool = False  # it is paired by position with another table
    held: Parsed | None = None  # all its rows, if they were read before
    row_name: str | None = None  # for messages, if not what its format suggests
    is_alone: bool = False  # it holds texts of any kind, rather than answers to be compared
    has_text: bool = True  # if not, it supplies only labels or kept columns
    has_pools: bool = False  # the hypothesis column has a list of candidates in each row
    # Whether a JSON list that is a whole file is one record, rather than an array of records.
    is_record: Callable[[list[Any]], bool] | None = None
    findings: tuple[Finding, ...] = ()  # from a look at its opening lines

    @property
    def is_table(self) -> bool:
        return self.format.has_columns

    @property
    def has_choice_of_texts(self) -> bool:
        return self.is_table or self.format.systems is not None

    @property
    def is_literal(self) -> bool:
        """Whether the caller said that the file is plain text, whatever its lines look like."""
        return self.format.is_plain and self.reading.table_format == self.format.name

    @property
    def has_ids(self) -> bool:
        return self.format.has_ids or (self.is_table and bool(self.id_columns))

    @property
    def is_ranked(self) -> bool:
        """Whether an id may have several lines, with the best first."""
        return self.has_hypotheses and self.format.is_ranked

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

    def supplying(self, texts: Texts) -> Parsed:
        """These texts, one for each row, as the column that this file is to supply."""
        if not self.has_text:
            return Parsed(labels=[text.strip() for text in texts.strings()])
        return Parsed(texts) if self.has_hypotheses else Parsed(references=[Cells(texts)])

    def counted(self, rows: int) -> str:
        noun = "row" if self.is_table else "segment" if self.has_ids else "line"
        return counted(rows, self.row_name or noun)


def how_to_pair(one: Source, other: Source) -> str:
    """For files in two formats whose segments do not match."""
    return (
        "" if one.format.name == other.format.name else one.format.pairing or other.format.pairing
    )


def _named(column: str | None) -> list[str]:
    return [] if column is None else [column]
