"""The XML of WMT since 2021, and NIST's, where a file may hold sources, references and systems."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from fastbleu.errors import Hint, InputError
from fastbleu.readers.formats.base import FileFormat, Source
from fastbleu.readers.formats.lines_with_ids import with_ids
from fastbleu.readers.formats.paths import listed
from fastbleu.readers.io.blocks import Blocks, held_blocks
from fastbleu.readers.io.line_reader import LineReader, whole_text
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.io.streams import opened
from fastbleu.text.texts import Texts

# The side that each element holds, in WMT's spelling and in NIST's.
_SIDES = {
    "src": "src",
    "ref": "ref",
    "hyp": "hyp",
    "srcset": "src",
    "refset": "ref",
    "tstset": "hyp",
}

# The attributes that name who wrote the text.
AUTHORS = ("sysid", "refid", "system", "translator")

_STEP = 1 << 16


class Segment(NamedTuple):
    id: str  # its document's name and its own number, as in "bbc.381790:4"
    text: str
    author: str
    side: str | None = None


def document_text(source: Source, shard: Shard, size: int) -> str:
    hint = "cut it between documents, and name the parts with a pattern"
    with opened(shard, source.reading.encoding) as stream:
        return whole_text(LineReader(stream, shard, size), source.format.what, hint)


def segment_blocks(source: Source, segments: list[Segment]) -> Blocks:
    """The segments of this source's side. Those of several translators repeat an id."""
    side = "hyp" if source.has_hypotheses else "ref"
    own = [one for one in segments if one.side in (side, None)]
    if segments and not own:
        raise InputError(f"{source.name} has no <{side}> element")
    if source.has_hypotheses and len({one.id for one in own}) < len(own):
        authors = list(dict.fromkeys(one.author for one in own))
        if len(authors) > 1:
            raise InputError(
                f"{source.name} holds several systems: {listed(authors)}",
                hint="save each in a file of its own",
            )
    texts = (one.text.strip().replace("\r\n", " ").replace("\n", " ") for one in own)
    yield from held_blocks(with_ids(source, Texts.of(one.id for one in own), Texts.of(texts)))


def segments_of(source: Source, name: str, text: str) -> Iterator[Segment]:
    """Documents of WMT's test suites are left out, as sacrebleu leaves them."""
    from xml.etree.ElementTree import ParseError, XMLPullParser

    parser: Any = XMLPullParser(("start", "end"))
    document, author, side, is_suite = "", "", None, False
    try:
        for start in range(0, len(text), _STEP):
            parser.feed(text[start : start + _STEP])
            for event, element in parser.read_events():
                tag, given = element.tag.rpartition("}")[2].lower(), element.attrib
                if event == "start" and (tag == "doc" or tag in _SIDES):
                    author = next(filter(None, map(given.get, AUTHORS)), author)
                    side = _SIDES.get(tag, side)
                    if tag == "doc":
                        document = f"{given.get('docid', given.get('id', ''))}:"
                        is_suite = "testsuite" in given
                elif event == "end" and tag == "seg":
                    if "id" not in given:
                        raise InputError(f"{name} has a <seg> without an id")
                    if not is_suite:
                        yield Segment(
                            document + given["id"], "".join(element.itertext()), author, side
                        )
                    element.clear()
        parser.close()
    except ParseError as error:
        hint = Hint.naming("if its text is not escaped, pass {}", source.option("format", "sgml"))
        raise InputError(f"{name} is not XML ({error})", hint=hint) from None


def _segments(source: Source, shard: Shard, size: int) -> list[Segment]:
    return list(segments_of(source, shard.name, document_text(source, shard, size)))


def _blocks(source: Source, shard: Shard, size: int) -> Blocks:
    yield from segment_blocks(source, _segments(source, shard, size))


def _both_sides(sources: Sequence[Source], size: int) -> list[Blocks]:
    segments = [one for shard in sources[0].shards for one in _segments(sources[0], shard, size)]
    return [segment_blocks(source, segments) for source in sources]


def is_wmt_xml(text: str) -> bool:
    return bool(re.match(r"(?:\s++|<\?[^>]*+>|<!--(?s:.*?)-->)*+<dataset\b", text))


def _spots(lines: list[str]) -> bool:
    text = "\n".join(lines)
    return (text.startswith("<?xml") or is_wmt_xml(text)) and bool(re.search(r"<seg\s", text))


XML = FileFormat(
    "xml",
    "XML",
    _blocks,
    (".xml",),
    spots=_spots,
    has_ids=True,
    has_local_ids=True,
    both_sides=_both_sides,
)
