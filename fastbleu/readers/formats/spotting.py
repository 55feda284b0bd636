"""What the lines that open a file show of its format, where nothing else says what that is."""

from dataclasses import replace

from fastbleu.checks.collector import Collector
from fastbleu.checks.files import SpottedFormat
from fastbleu.checks.findings import Caveat, Fault, Finding
from fastbleu.errors import Hint, Option, quoted
from fastbleu.readers.formats.base import FileFormat, Source
from fastbleu.readers.formats.catalogue import FORMATS, format_by_suffix
from fastbleu.readers.io.line_reader import first_lines


def spotted(source: Source) -> Source:
    """The source in the format that its lines unmistakably have. Where they may have one, an error.

    The file is still unread afterwards.
    """
    reading = source.reading
    is_open = source.format.is_plain or (source.is_table and not source.text_columns)
    if not is_open or reading.table_format == source.format.name:
        return source
    lines = first_lines(source.shards[0], reading.encoding)
    if (found := format_of(lines)) and not reading.as_is:
        note = SpottedFormat(
            f"{source.name} is {found.what}",
            reading=f"it is read in the format {found.name}",
            shared=True,
        )
        return replace(source, format=found, findings=(note,))
    return (
        replace(source, findings=check_plain(source, lines)) if source.format.is_plain else source
    )


def format_of(lines: list[str]) -> FileFormat | None:
    """The format that a file with these opening lines can only have."""
    if not (lines := list(filter(None, lines))):
        return None
    return next((one for one in FORMATS.values() if one.spots and one.spots(lines)), None)


def check_plain(source: Source, lines: list[str]) -> tuple[Finding, ...]:
    """Refuse a file that is to be read as plain text, if its opening lines seem to hold more."""
    if source.is_literal or not lines:
        return ()
    if source.reading.as_is:
        named = format_by_suffix(source.shards[0])
        found = named if named and named.has_ids else format_of(lines)
        return (_markup_as_text(source, found),) if found else ()
    found = format_of(lines) or next(
        (one for one in FORMATS.values() if one.may_be and one.may_be(lines)), None
    )
    references = source.reading.num_refs
    if found and (references == 1 or lines[0].count("\t") >= references):
        Collector().report([_ids_or_words(source, found, lines)])
    findings = () if source.has_hypotheses else _tabs(source, lines)
    Collector().report(finding for finding in findings if isinstance(finding, Fault))
    return findings


def _markup_as_text(source: Source, found: FileFormat) -> Caveat:
    return Caveat(
        f"{source.name} looks like {found.what}, and is scored as plain text, ids and all",
        hint=Hint.naming("to score its segments, pass {}", source.option("format", found.name)),
        shared=True,
    )


def _ids_or_words(source: Source, found: FileFormat, lines: list[str]) -> Fault:
    plain = Option("table_format", "lines")
    if found.is_ranked or 2 * sum(line.count("\t") > 1 for line in lines) <= len(lines):
        return Fault(
            f"{source.name} looks like {found.what}, as in {quoted(lines[0])}",
            hint=Hint.naming(
                "read this file with {} or all with {}, or as plain text with {}",
                source.option("format", found.name),
                Option("table_format", found.name),
                plain,
            ),
        )
    # Read as lines with ids, all the columns after the first would be one text.
    rows = (enumerate(line.split("\t"), 1) for line in lines)
    column = min((number for row in rows for number, cell in row if " " in cell), default=2)
    return Fault(
        f"{source.name} looks like a table without a header, with ids in its first column",
        hint=Hint.naming(
            "choose the column, as in {} {} {}, or read it as plain text with {}",
            source.option("format", "tsv"),
            Option("no_header", True),
            source.option("column", str(column)),
            plain,
        ),
    )


def _tabs(source: Source, lines: list[str]) -> tuple[Finding, ...]:
    """As many tabs on every line separate columns. Others may be mere whitespace."""
    tabs = [line.lstrip().count("\t") for line in lines]
    if min(tabs) < source.reading.num_refs:
        return ()
    kind = Fault if len(tabs) > 1 and min(tabs) == max(tabs) else Caveat
    hint = Hint.naming(
        "if they separate references, pass {}; if the first field is an id, {}; "
        "if they are spaces, {}",
        Option("num_refs", min(tabs) + 1),
        source.option("format", "keyed"),
        source.option("format", "lines"),
    )
    return (kind(f"the lines of {source.name} hold tabs", hint=hint, shared=True),)
