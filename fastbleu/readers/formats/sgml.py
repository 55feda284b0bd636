"""The SGML of older WMT and NIST test sets, whose text is not valid XML and stays as it is."""

import re
from collections.abc import Iterator
from functools import partial

from fastbleu.readers.formats.base import FileFormat, Source
from fastbleu.readers.formats.lines_with_ids import malformed
from fastbleu.readers.formats.xml import (
    AUTHORS,
    Segment,
    document_text,
    is_wmt_xml,
    segment_blocks,
    segments_of,
    systems_in,
)
from fastbleu.readers.io.blocks import Blocks
from fastbleu.readers.io.shards import Shard

_SEGMENT = (
    r"""(?i)<seg\b[^<>]*?\sid\s*=\s*["']?(?P<id>[^\s"'<>/]+)[^<>]*?"""
    r"(?:/>|>(?P<text>(?:[^<]++|<(?!/?seg\b))*+)</seg\s*>)"
)
_TAG = r"(?i)<(seg|doc|(?:src|ref|tst)set|src|ref|hyp)\b([^<>]*)"
_ATTRIBUTE = r"""(?<![\w-])([\w-]++)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))"""
_EXAMPLE = '<seg id="1">text</seg>'


def _blocks(source: Source, shard: Shard, size: int) -> Blocks:
    yield from segment_blocks(source, _read(source, shard, size))


def _read(source: Source, shard: Shard, size: int) -> list[Segment]:
    text = document_text(source, shard, size)
    read = segments_of if is_wmt_xml(text) and not source.reading.as_is else _segments
    if not (segments := list(read(source, shard.name, text))) and text.strip():
        raise malformed(source, shard.name, _EXAMPLE)
    return segments


def _segments(source: Source, name: str, text: str) -> Iterator[Segment]:
    tags, segments = re.compile(_TAG), re.compile(_SEGMENT)
    document, author, position = "", "", 0
    while tag := tags.search(text, position):
        kind, position = tag[1].lower(), tag.end()
        if kind == "seg":
            if not (segment := segments.match(text, tag.start())):
                line = text.count("\n", 0, tag.start()) + 1
                raise malformed(source, f"{name}, line {line:,}", _EXAMPLE)
            yield Segment(document + segment["id"], segment["text"] or "", author)
            position = segment.end()
            continue
        given = {key.lower(): "".join(value) for key, *value in re.findall(_ATTRIBUTE, tag[2])}
        if kind == "doc":
            document = f"{given.get('docid', given.get('id', ''))}:"
        author = next(filter(None, map(given.get, AUTHORS)), author if kind == "doc" else kind)


def _spots(lines: list[str]) -> bool:
    """Nearly every line is markup, so one segment that quotes a tag is no sign."""
    marked = 2 * sum(line.lstrip().startswith("<") for line in lines) > len(lines)
    return marked and bool(re.search(_SEGMENT, "\n".join(lines)))


SGML = FileFormat(
    "sgml",
    "SGML",
    _blocks,
    (".sgm", ".sgml"),
    spots=_spots,
    has_ids=True,
    has_local_ids=True,
    systems=partial(systems_in, _read),
)
