"""Lines that open with an id, as in Kaldi's files. Where there is a tab, it ends the id."""

from functools import partial

from fastbleu.checks.ids import is_name, look_like_ids
from fastbleu.readers.formats.base import FileFormat, Source
from fastbleu.readers.formats.lines_with_ids import LinePattern
from fastbleu.readers.io.blocks import Blocks
from fastbleu.readers.io.line_reader import LineReader
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.io.streams import opened

_SPACED = LinePattern(r"(?P<id>\S+)[ \t]*(?P<text>.*)", "utt-17 text")
_TABBED = LinePattern(
    r"(?P<id>\S[^\t\n]*+(?=\t)|\S+)[ \t]*(?P<text>.*)", "utt-17 text", keeps_ends=True
)
_SAMPLED_LINES, _SAMPLED_BYTES = 100, 1 << 10


def _blocks(source: Source, shard: Shard, size: int) -> Blocks:
    """A tab at a line's end is before an empty text, but only in a file whose ids end at tabs."""
    with opened(shard, source.reading.encoding) as stream:
        reader = LineReader(stream, shard, size)
        opening = reader.opening_lines(_SAMPLED_LINES).raw.openings(_SAMPLED_BYTES)
        pattern = _TABBED if any("\t" in line.rstrip() for line in opening) else _SPACED
        yield from reader.blocks(partial(pattern.parse, source), pattern.wanted)


def _may_be(lines: list[str]) -> bool:
    rows = [line.split("\t", 1) if "\t" in line else line.split(" ", 1) for line in lines]
    ids, with_text = [row[0] for row in rows], [row for row in rows if len(row) > 1]
    if not with_text or 2 * len(set(ids)) <= len(ids):
        return False
    if sum("\t" in line for line in lines) == len(with_text):
        return 2 * sum(key.isdecimal() or _is_spaced_name(key) for key in ids) > len(ids)
    alike = sum(_goes_on(word, text.lstrip().partition(" ")[0]) for word, text in with_text)
    return look_like_ids(ids) and 2 * alike <= len(with_text)


def _is_spaced_name(key: str) -> bool:
    return key.count(" ") < 2 and is_name(key.partition(" ")[0])


def _goes_on(first: str, second: str) -> bool:
    """Whether the first word is of a piece with the text, as in "w1 w2", "1 2" or "x1 = 3"."""
    return is_name(second) or (first.isdecimal() and second.isdecimal()) or second.endswith("=")


KEYED = FileFormat(
    "keyed", "text with a column of ids before it", _blocks, may_be=_may_be, has_ids=True
)
