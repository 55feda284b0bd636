"""Files with an id and a text on each line. Blank lines are skipped."""

import re
from functools import partial
from operator import itemgetter

import numpy as np

from fastbleu.arrays import offsets_of
from fastbleu.errors import Hint, InputError
from fastbleu.readers.align.segment_ids import whole_numbers
from fastbleu.readers.formats.line_formats import LINE_FORMATS
from fastbleu.readers.formats.sources import Shard, Source
from fastbleu.readers.io.blocks import Blocks
from fastbleu.readers.io.cells import Cells, as_lines
from fastbleu.readers.io.line_reader import LineReader, Lines
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.io.streams import opened
from fastbleu.readers.options import DECODER_FORMATS
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.units import without_trailing_whitespace


def blocks(source: Source, shard: Shard, size: int) -> Blocks:
    with opened(shard, source.reading.encoding) as stream:
        reader = LineReader(stream, shard, size, keep_marks=False)
        yield from reader.blocks(partial(parse, source), Lines.filled)


def parse(source: Source, lines: Lines) -> Parsed:
    pattern = re.compile(f"(?m)^{LINE_FORMATS[source.format].pattern}$".encode())
    data = as_lines(without_trailing_whitespace(lines.checked())).tobytes()
    found = pattern.findall(data)
    if len(found) != len(lines):
        row = next(i for i, line in enumerate(data.split(b"\n")) if not pattern.match(line))
        raise malformed(source, lines.where(row))
    ids, texts = (
        _texts_of(list(map(itemgetter(pattern.groupindex[group] - 1), found)))
        for group in ("id", "text")
    )
    return with_ids(source, ids, without_trailing_whitespace(texts))


def with_ids(source: Source, ids: Texts, texts: Texts) -> Parsed:
    parsed = Parsed(texts) if source.has_hypotheses else Parsed(references=[Cells(texts)])
    parsed.ids = ids
    if source.reading.keep_ids:
        numeric = source.format in DECODER_FORMATS
        name = source.reading.id_column or "id"
        parsed.kept[name] = whole_numbers(ids).tolist() if numeric else ids.strings()
    return parsed


def malformed(source: Source, where: str) -> InputError:
    return InputError(
        f"{where} is not in the format {source.format}, "
        f"whose lines look like {LINE_FORMATS[source.format].example!r}",
        hint=Hint.naming("mend it, or name the file's own format with {}", source.option("format")),
    )


def _texts_of(rows: list[bytes]) -> Texts:
    offsets = offsets_of(np.fromiter(map(len, rows), np.int64, len(rows)))
    return Texts(np.frombuffer(b"".join(rows), np.uint8), offsets[:-1], offsets[1:])
