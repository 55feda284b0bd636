"""Signs, in the lines that open a plain file, that it holds more than text."""

from fastbleu.checks.files import OtherFormat, StrayMark, lists_as_text
from fastbleu.checks.findings import Caveat, Finding
from fastbleu.errors import Hint, Option
from fastbleu.readers.formats.base import FileFormat, Source
from fastbleu.readers.formats.catalogue import FORMATS
from fastbleu.readers.io.line_reader import Lines
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.units import without_trailing_whitespace

_SAMPLED_LINES = 100
_SAMPLED_BYTES = 1 << 14


def format_of(opening: list[str]) -> FileFormat | None:
    """The format that these lines seem to have, if it is not plain text."""
    if not (lines := [line for line in opening if line]):
        return None
    return next((one for one in FORMATS.values() if one.spots and one.spots(lines)), None)


def findings_in_lines(source: Source, lines: Lines) -> list[Finding]:
    findings = stray_marks(lines)
    if lines.numbers[0] > 1:
        return findings
    if doubt := other_format(source, lines):
        return [*findings, doubt]
    texts = without_trailing_whitespace(lines.raw[:_SAMPLED_LINES])
    if not source.is_literal:
        findings += lists_as_text(lines.name, texts)
    return findings if source.has_hypotheses else findings + _tabs(source, lines.name, texts)


def other_format(source: Source, lines: Lines) -> OtherFormat | None:
    """If the lines that open a file seem to hold more than text."""
    if lines.numbers[0] > 1 or source.is_literal:
        return None
    opening = without_trailing_whitespace(lines.raw[:_SAMPLED_LINES]).openings(_SAMPLED_BYTES)
    found, references = format_of(opening), source.reading.num_refs
    if found is None or (references > 1 and opening[0].count("\t") < references):
        return None
    tabbed = 2 * sum(line.count("\t") > 1 for line in opening) > len(opening)
    if tabbed and not found.is_ranked:
        return _table_without_header(source, lines.name, opening)
    return OtherFormat(
        f"{lines.name} looks like {found.what}, whose ids are scored as words",
        hint=Hint.naming(
            "read it with {}, or as plain text with {}",
            source.option("format", found.name),
            source.option("format", "lines"),
        ),
    )


def _table_without_header(source: Source, name: str, opening: list[str]) -> OtherFormat:
    """Read as `keyed`, all the columns after the id would be one text."""
    rows = (enumerate(line.split("\t"), 1) for line in opening)
    column = min((number for row in rows for number, cell in row if " " in cell), default=2)
    return OtherFormat(
        f"{name} looks like a table without a header, whose ids and columns are scored as one text",
        hint=Hint.naming(
            "choose the column, as in {} {} {}, or read it as plain text with {}",
            source.option("format", "tsv"),
            Option("no_header", True),
            source.option("column", str(column)),
            source.option("format", "lines"),
        ),
    )


def stray_marks(lines: Lines) -> list[Finding]:
    if not len(marked := lines.marked()):
        return []
    return [
        StrayMark(
            f"{lines.where(marked[0])} opens with a byte order mark, which is scored as part of "
            "its first word",
            hint="if files were joined, remove the marks, or name the files with a pattern",
        )
    ]


def _tabs(source: Source, name: str, texts: Texts) -> list[Finding]:
    tabs = [text.count("\t") for text in texts.openings(_SAMPLED_BYTES) if text]
    if min(tabs, default=0) < source.reading.num_refs:
        return []
    return [
        Caveat(
            f"the lines of {name} hold tabs that are scored as spaces",
            hint=Hint.naming(
                "if they separate references, pass {}; if the first field is an id, {}",
                Option("num_refs", min(tabs) + 1),
                source.option("format", "keyed"),
            ),
        )
    ]
