"""What a caller's paths stand for: their shards, their formats, and the columns wanted of each."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from fastbleu.checks.ids import look_like_ids
from fastbleu.errors import Hint, InputError, Option, check_choice, counted
from fastbleu.readers.formats.base import FileFormat, Source
from fastbleu.readers.formats.batches import blocks_of, lacks_column
from fastbleu.readers.formats.catalogue import FORMATS, format_by_suffix
from fastbleu.readers.formats.json_lines import JSON_LINES
from fastbleu.readers.formats.keyed import KEYED
from fastbleu.readers.formats.lines import LINES, is_json_object
from fastbleu.readers.formats.spotting import spotted
from fastbleu.readers.io.line_reader import first_lines
from fastbleu.readers.io.locations import STDIN as STDIN
from fastbleu.readers.io.locations import Location as Location
from fastbleu.readers.io.locations import check_stdin_once
from fastbleu.readers.io.shards import Shard, shards_of
from fastbleu.readers.options import Reading
from fastbleu.text.texts import Texts

_TO_KEEP = "to keep"


def sources_of(
    hypothesis: Location, references: Sequence[Location], reading: Reading
) -> list[Source]:
    """The hypotheses, the references, then any labels.

    If no references are named, they are in the hypotheses' own file.
    """
    check_stdin_once([hypothesis, *references, reading.groups])
    shared = reference_sources(references, reading) if references else []
    first = hypothesis_source(hypothesis, reading)
    if references:
        sources = [first, *shared]
    elif first.format.both_sides:
        targets = replace(first, has_hypotheses=False).asking(
            missing="error", hyp_column=None, ref_columns=reading.ref_columns
        )
        sources = [first, targets]
    elif first.is_table and (reading.ref_columns or reading.hyp_column is None):
        _check_num_refs([first], reading)
        sources = [replace(first, watches_ids=False).asking(ref_columns=reading.ref_columns)]
    else:
        if not first.shards[0].is_stream:
            Path(first.shards[0].path).stat()  # a log whose name is mistyped is no plain file
        columns = [Option("hyp_column")] * (not first.is_table) + [Option("ref_column")]
        names = " and ".join(["{}"] * len(columns))
        raise InputError(
            "no references were given",
            hint=Hint.naming(f"name them first, or name a table's columns with {names}", *columns),
        )
    sources = with_columns(sources, reading)
    twice = first.format.both_sides is not None and not references  # yet it is read only once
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
    apart = (i for i, s in enumerate(sources) if s.has_text and not s.has_hypotheses)
    return next(apart, 0)


def taking_part(sources: Sequence[Source]) -> list[int]:
    """The files to join, with the leader first. The others follow it by position."""
    leader = leader_of(sources)
    others = [index for index in range(len(sources)) if index != leader]
    if sources[leader].format.is_ranked:
        return [leader, *others]
    if sources[leader].has_ids:
        return [leader, *(index for index in others if sources[index].has_ids)]
    others = [i for i in others if sources[i].has_ids and not sources[i].format.has_local_ids]
    return [leader, *others] if others else []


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
        index = _supplier(sources, column, range(len(sources)), _TO_KEEP)
        kept = sources[index].reading.keep_columns
        sources[index] = sources[index].asking(keep_columns=(*kept, column))
    if reading.group_by is not None and reading.groups is None:
        # References first, since they have a row even where a hypothesis is absent.
        index = _supplier(sources, reading.group_by, [*range(1, len(sources)), 0], "to group by")
        sources[index] = sources[index].asking(group_by=reading.group_by)
    if keep_ids:
        sources[leader_of(sources)] = sources[leader_of(sources)].asking(keep_ids=True)
    if reading.groups is not None:
        has_ids = reading.id_column is not None or any(source.has_ids for source in sources)
        sources.append(_label_source(reading.groups, reading, has_ids))
    return sources


def _label_source(location: Location, reading: Reading, has_ids: bool) -> Source:
    """A table, lines with an id and a label, or labels alone. The segments may have ids too."""
    source = side_source(location, reading.encoding)
    found, lines = (
        format_by_suffix(source.shards[0]),
        first_lines(source.shards[0], reading.encoding),
    )
    if not (found and found.has_columns):
        found = JSON_LINES if lines and is_json_object(lines[0].encode()) else None
    if reading.group_by is not None:
        if found is None and not source.shards[0].is_stream:
            raise InputError(
                f"{source.name} is no table, so it has no column {reading.group_by!r}",
                hint=Hint.naming("leave out {} or {}", Option("group_by"), Option("groups")),
            )
        table = replace(source, format=found or JSON_LINES).asking(
            group_by=reading.group_by, quoting=reading.quoting, no_header=reading.no_header
        )
        return table.asking(id_column=_id_column(table, reading.id_column)) if has_ids else table
    if found:
        hint = Hint.naming("name the column of its labels with {}", Option("group_by"))
        raise InputError(f"{source.name} is a table", hint=hint)
    keys = [words[0] for line in lines if len(words := line.split()) > 1]
    if lines and len(set(keys)) == len(lines) and (has_ids or look_like_ids(keys)):
        return replace(source, format=KEYED._replace(has_local_ids=True))
    return source


def _id_column(table: Source, named: str | None) -> str | None:
    """The column by which a table of labels is joined: the one named, or else its own ids."""
    if named is not None and not lacks_column(table, named):
        return named
    columns = own_id_columns(table).items()
    return next((name for name, ids in columns if len(set(ids.strings())) == len(ids)), None)


def own_id_columns(source: Source) -> dict[str, Texts]:
    """The opening cells of the columns that are named like ids. A stream cannot be looked into."""
    if not source.is_table or source.shards[0].is_stream:
        return {}
    with closing(blocks_of(replace(source, watches_ids=True))) as blocks:
        return next((block.parsed().id_like for block in blocks), {})


def side_source(location: Location, encoding: str) -> Source:
    """A file with a label or a number for each segment, one on each line."""
    plain = Reading(encoding=encoding, table_format=LINES.name)
    return replace(_source(location, plain, False, "encoding"), has_text=False)


def _supplier(sources: Sequence[Source], column: str, order: Sequence[int], purpose: str) -> int:
    for index in order:
        if column in sources[index].format.fields:
            return index
    tables = [index for index in order if sources[index].is_table]
    if not tables:
        if other := next((source for source in sources if source.format.fields), None):
            hint = f"its columns are {', '.join(other.format.fields)}"
            raise InputError(f"{other.name} has no column {column!r} {purpose}", hint=hint)
        problem = f"the column {column!r} {purpose} needs a table, but no input is one"
        if purpose != _TO_KEEP:
            labels = "a file of labels, or of ids and labels such as utt2spk, is given with {}"
            raise InputError(problem, hint=Hint.naming(labels, Option("groups")))
        has_ids = any(source.has_ids for source in sources)
        raise InputError(
            problem, hint="files with ids have only the column 'id'" if has_ids else None
        )
    if len(tables) == 1:
        return tables[0]
    return next((i for i in tables if not lacks_column(sources[i], column)), tables[0])


def hypothesis_source(location: Location, reading: Reading) -> Source:
    source = _source(location, for_hypotheses(reading), True, "hyp_encoding")
    if reading.table_format and not reading.hyp_format and not reading.ref_columns:
        source = replace(source, format=FORMATS[reading.table_format])  # no other file can be meant
    if not source.has_choice_of_texts and reading.hyp_column is not None:
        raise _needs_table(source)
    watches = bool(reading.ref_columns) and reading.id_column is None
    return spotted(replace(source, watches_ids=watches))


def reference_sources(locations: Sequence[Location], reading: Reading) -> list[Source]:
    if not locations:
        raise InputError("no references were given", hint="name one or more reference files")
    wanted = _for_references(reading)
    sources = [spotted(_source(location, wanted, False, "ref_encoding")) for location in locations]
    tables = sum(source.is_table for source in sources)
    if reading.ref_columns and not any(source.has_choice_of_texts for source in sources):
        raise _needs_table(sources[0])
    _check_num_refs(sources, reading)
    watches = tables + (reading.hyp_column is not None) > 1 and reading.id_column is None
    return [replace(source, watches_ids=watches) for source in sources]


def for_hypotheses(reading: Reading) -> Reading:
    """The options as they apply to the hypotheses' file."""
    own = _for_one_side(reading, reading.hyp_encoding, reading.hyp_format or reading.table_format)
    return replace(own, ref_columns=(), num_refs=1)


def _for_references(reading: Reading) -> Reading:
    shared = FORMATS.get(reading.table_format or "")
    named = reading.ref_format or (None if shared and shared.is_ranked else reading.table_format)
    own = _for_one_side(reading, reading.ref_encoding, named)
    return replace(own, hyp_column=None, missing="error")


def _for_one_side(reading: Reading, encoding: str | None, table_format: str | None) -> Reading:
    for option in "table_format", "hyp_format", "ref_format":
        check_choice(option, getattr(reading, option), (None, *FORMATS))
    return replace(
        reading,
        encoding=encoding or reading.encoding,
        table_format=table_format,
        keep_columns=(),
        keep_ids=False,
        group_by=None,
    )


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
    if reading.num_refs > 1 and not any(source.format.is_plain for source in sources):
        instead = "name each column with {}" if sources[0].is_table else "give a file for each"
        raise InputError(
            f"{sources[0].name} is not a file of plain lines",
            hint=Hint.naming(
                f"{{}} cuts lines at their tabs; for several references, {instead}",
                Option("num_refs"),
                Option("ref_column"),
            ),
        )


def _source(
    location: Location, reading: Reading, has_hypotheses: bool, encoding_option: str
) -> Source:
    shards = shards_of(location, encoding_option)
    name = shards[0].name
    if len(shards) > 1:
        name += f" with {counted(len(shards) - 1, 'more shard')}"
    own = reading.hyp_format if has_hypotheses else reading.ref_format
    formats = {FORMATS[own] if own else _format(shard, reading) for shard in shards}
    if len(formats) > 1:
        raise InputError(
            f"{name} mixes formats: {' and '.join(sorted(one.name for one in formats))}"
        )
    return Source(name, shards, formats.pop(), reading, has_hypotheses)


def _format(shard: Shard, reading: Reading) -> FileFormat:
    """A table's format that is named for all files applies to those with a column to supply."""
    has_column = reading.hyp_column is not None or bool(reading.ref_columns)
    named = FORMATS.get(reading.table_format or "")
    if named and (has_column or not named.has_columns):
        return named
    if shard.suffix == ".tsv" and reading.num_refs > 1 and not has_column:
        return LINES
    found = format_by_suffix(shard)
    if found and found.has_ids and reading.as_is:
        return LINES
    return found or (JSON_LINES if has_column else LINES)
