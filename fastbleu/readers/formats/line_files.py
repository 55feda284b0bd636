"""Files with a segment on each line, or with several references between tabs."""

import codecs
import json
from functools import partial

import numpy as np

from fastbleu import kernels
from fastbleu.errors import Hint, InputError, InputWarning, Option, counted
from fastbleu.inputs.advice import Advice
from fastbleu.readers.formats.line_formats import LINE_FORMATS, format_of
from fastbleu.readers.formats.lists_as_text import list_advice
from fastbleu.readers.formats.sources import Shard, Source
from fastbleu.readers.io.blocks import Blocks
from fastbleu.readers.io.cells import Cells, opening_with
from fastbleu.readers.io.line_reader import LineReader, Lines
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.io.streams import opened
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.units import without_trailing_whitespace

_TAB = ord("\t")
_SAMPLED_LINES = 100
_SAMPLED_BYTES = 1 << 14


def blocks(source: Source, shard: Shard, size: int) -> Blocks:
    with opened(shard, source.reading.encoding) as stream:
        reader = LineReader(stream, shard, size)
        if source.reading.table_format != "lines" and _is_json_object(reader.opening):
            raise InputError(
                f"{shard.name} holds JSON Lines",
                hint=Hint.naming(
                    "name the column to score with {}, or score its lines as they are with {}",
                    source.option("column"),
                    Option("table_format", "lines"),
                ),
            )
        yield from reader.blocks(partial(_parse, source))


def _is_json_object(opening: bytes) -> bool:
    try:
        return opening.startswith(b'{"') and bool(json.loads(opening.partition(b"\n")[0]))
    except (ValueError, RecursionError):
        return False


def _parse(source: Source, lines: Lines) -> Parsed:
    texts, count = without_trailing_whitespace(lines.checked()), source.reading.num_refs
    advice = advice_on(source, lines)
    if source.has_hypotheses:
        return Parsed(texts, advice=advice)
    cells = Cells(texts) if count == 1 else _split_at_tabs(lines, texts, count)
    return Parsed(references=[cells], advice=advice)


def advice_on(source: Source, lines: Lines) -> Advice:
    advice = mark_advice(lines)
    if lines.numbers[0] > 1:
        return advice
    texts = without_trailing_whitespace(lines.raw[:_SAMPLED_LINES])
    if doubt := format_warning(source, lines):
        return advice | {f"format of {source.name}": doubt}
    if source.reading.table_format != "lines":
        advice |= list_advice(lines.name, texts)
    return advice if source.has_hypotheses else advice | _tab_advice(source, lines.name, texts)


def format_warning(source: Source, lines: Lines) -> InputWarning | None:
    """If the lines that open a file seem to hold more than text."""
    if lines.numbers[0] > 1 or source.reading.table_format == "lines":
        return None
    opening = without_trailing_whitespace(lines.raw[:_SAMPLED_LINES]).openings(_SAMPLED_BYTES)
    name, references = format_of(opening), source.reading.num_refs
    if name is None or (references > 1 and opening[0].count("\t") < references):
        return None
    if name == "keyed" and 2 * sum(line.count("\t") > 1 for line in opening) > len(opening):
        return _columns_warning(source, lines.name, opening)
    return InputWarning(
        f"{lines.name} looks like {LINE_FORMATS[name].what}, whose ids are scored as words",
        hint=Hint.naming(
            "read it with {}, or as plain text with {}",
            source.option("format", name),
            source.option("format", "lines"),
        ),
    )


def _columns_warning(source: Source, name: str, opening: list[str]) -> InputWarning:
    """Read as `keyed`, all the columns after the id would be one text."""
    rows = (enumerate(line.split("\t"), 1) for line in opening)
    column = min((number for row in rows for number, cell in row if " " in cell), default=2)
    return InputWarning(
        f"{name} looks like a table without a header, whose ids and columns are scored as one text",
        hint=Hint.naming(
            "choose the column, as in {} {} {}, or read it as plain text with {}",
            source.option("format", "tsv"),
            Option("no_header", True),
            source.option("column", str(column)),
            source.option("format", "lines"),
        ),
    )


def mark_advice(lines: Lines) -> Advice:
    if not len(marked := opening_with(lines.raw, codecs.BOM_UTF8)):
        return {}
    return {
        "mark": InputWarning(
            f"{lines.where(marked[0])} opens with a byte order mark, which is scored as part of "
            "its first word",
            hint="if files were joined, remove the marks, or name the files with a pattern",
        )
    }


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


def _tab_advice(source: Source, name: str, texts: Texts) -> Advice:
    tabs = [text.count("\t") for text in texts.openings(_SAMPLED_BYTES) if text]
    if min(tabs, default=0) < source.reading.num_refs:
        return {}
    return {
        "tabs": InputWarning(
            f"the lines of {name} hold tabs that are scored as spaces",
            hint=Hint.naming(
                "if they separate references, pass {}; if the first field is an id, {}",
                Option("num_refs", min(tabs) + 1),
                source.option("format", "keyed"),
            ),
        )
    }
