"""The n-best lists of Moses and Marian."""

import re
from functools import partial

from fastbleu.checks.files import PhraseSpans
from fastbleu.readers.formats.base import FileFormat, Source
from fastbleu.readers.formats.lines_with_ids import LinePattern
from fastbleu.readers.io.blocks import Blocks
from fastbleu.readers.io.line_reader import LineReader, Lines
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.io.streams import opened
from fastbleu.text.texts import Texts

_LINE = LinePattern(
    r" *(?P<id>[0-9]+) *\|\|\| *(?P<text>[^|\n]*+(?:\|(?!\|\|)[^|\n]*+)*+).*",
    "0 ||| text ||| features ||| score",
)

# Moses can write the source span of each phrase after it, as in "the cat |0-1| sat |2-2|".
_SPAN = r"(?:^| )\|[0-9]+-[0-9]+(?:,[^|]*)?\|"


def _blocks(source: Source, shard: Shard, size: int) -> Blocks:
    with opened(shard, source.reading.encoding) as stream:
        yield from LineReader(stream, shard, size).blocks(partial(_parse, source), _LINE.wanted)


def _parse(source: Source, lines: Lines) -> Parsed:
    parsed = _LINE.parse(source, lines)
    if source.reading.as_is or (texts := parsed.hypotheses) is None:
        return parsed
    if not (texts.data[texts.ends[texts.sizes > 0] - 1] == ord("|")).any():
        return parsed
    spans, last, strings = re.compile(_SPAN), re.compile(f"{_SPAN}$"), texts.strings()
    if (
        plain := [spans.sub("", one).strip() if last.search(one) else one for one in strings]
    ) != strings:
        problem = f"{source.name} has Moses's source spans, such as |0-1|, among its words"
        parsed.findings.append(PhraseSpans(problem, reading="they are dropped"))
        parsed.hypotheses = Texts.of(plain)
    return parsed


NBEST = FileFormat(
    "nbest", "an n-best list", _blocks, spots=_LINE.fits_all, has_ids=True, is_ranked=True
)
