"""The SGML of older WMT and NIST test sets, whose text is not valid XML and stays as it is."""

import re
from dataclasses import replace

from fastbleu import limits
from fastbleu.errors import InputError
from fastbleu.readers.formats.base import FileFormat, Source
from fastbleu.readers.formats.lines_with_ids import malformed, with_ids
from fastbleu.readers.formats.paths import listed
from fastbleu.readers.io.blocks import Blocks, held_blocks
from fastbleu.readers.io.line_reader import LineReader
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.io.streams import opened
from fastbleu.text.texts import Texts

_SEGMENT = re.compile(
    r"""<seg\b[^<>]*?\bid\s*=\s*["']?(?P<id>[^\s"'<>/]+)[^<>]*?"""
    r"(?:/>|>(?P<text>(?:[^<]++|<(?!/?seg\b))*+)</seg\s*>)",
    re.IGNORECASE,
)
_EXAMPLE = '<seg id="1">text</seg>'
_TAG = re.compile(r"<(seg|doc|(?:src|ref|tst)set|src|ref|hyp)\b([^<>]*)", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""\b(\w++)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"']+))""")

# The attributes that name who wrote the text: NIST's, and those of WMT's later XML.
_AUTHORS = ("sysid", "refid", "system", "translator")


def _blocks(source: Source, shard: Shard, size: int) -> Blocks:
    with opened(shard, source.reading.encoding) as stream:
        text = LineReader(stream, shard, size).text(limits.MAX_DOCUMENT_SIZE)
    if text is None:
        raise InputError(
            f"{shard.name} is SGML, past the limit of {limits.MAX_DOCUMENT_SIZE:,} bytes",
            hint="cut it between documents, and name the parts with a pattern",
        )
    ids, texts = _segments(replace(source, name=shard.name), text)
    yield from held_blocks(with_ids(source, Texts.of(ids), Texts.of(texts)))


def _segments(source: Source, text: str) -> tuple[list[str], list[str]]:
    """An id is its document's name and its own number, as in "bbc.381790:4"."""
    ids, texts, authors = [], [], []
    document, author, position = "", "", 0
    while tag := _TAG.search(text, position):
        kind, position = tag[1].lower(), tag.end()
        if kind == "seg":
            if not (segment := _SEGMENT.match(text, tag.start())):
                line = text.count("\n", 0, tag.start()) + 1
                raise malformed(source, f"{source.name}, line {line:,}", _EXAMPLE)
            ids.append(f"{document}{segment['id']}")
            texts.append((segment["text"] or "").strip().replace("\r\n", " ").replace("\n", " "))
            authors.append(author)
            position = segment.end()
            continue
        given = {name.lower(): "".join(value) for name, *value in _ATTRIBUTE.findall(tag[2])}
        if kind == "doc":
            document = f"{given.get('docid', given.get('id', ''))}:"
        author = next(filter(None, map(given.get, _AUTHORS)), author if kind == "doc" else kind)
    if not ids and text.strip():
        raise malformed(source, source.name, _EXAMPLE)
    if len(set(ids)) < len(set(zip(ids, authors, strict=True))):
        raise InputError(
            f"{source.name} holds several systems or references: "
            f"{listed(list(dict.fromkeys(authors)))}",
            hint="save each in a file of its own",
        )
    return ids, texts


def _spots(lines: list[str]) -> bool:
    return any(map(_SEGMENT.search, lines))


SGML = FileFormat("sgml", "SGML", _blocks, spots=_spots, has_ids=True, has_local_ids=True)
