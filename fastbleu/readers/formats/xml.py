"""The XML of WMT since 2021, and NIST's, where a file may hold sources, references and systems."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from fastbleu import parallel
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
    document: Mapping[str, str] = {}  # its attributes


SegmentReader = Callable[[Source, Shard, int], list[Segment]]


def document_text(source: Source, shard: Shard, size: int) -> str:
    hint = "cut it between documents, and name the parts with a pattern"
    with opened(shard, source.reading.encoding) as stream:
        return whole_text(LineReader(stream, shard, size), source.format.what, hint)


def segment_blocks(source: Source, segments: list[Segment]) -> Blocks:
    """The segments of this source's side and authors. Those of several translators repeat an id."""
    own = _of_side(source, segments)
    if segments and not own:
        raise InputError(f"{source.name} has no <{_side(source)}> element")
    authors = list(dict.fromkeys(one.author for one in own))
    if chosen := source.text_columns:
        if unknown := [name for name in chosen if name not in authors]:
            noun = "system" if source.has_hypotheses else "translator"
            raise InputError(
                f"{source.name} has no {noun} {unknown[0]!r}", hint=f"it has {listed(authors)}"
            )
        own = [one for one in own if one.author in chosen]
    if source.has_hypotheses and _are_rivals(own):
        raise InputError(
            f"{source.name} holds several systems: {listed(authors)}",
            hint=Hint.naming(
                "choose one with {}, or rank them all with fastbleu sweep", source.option("column")
            ),
        )
    texts = (one.text.strip().replace("\r\n", " ").replace("\n", " ") for one in own)
    parsed = with_ids(source, Texts.of(one.id for one in own), Texts.of(texts))
    for name in source.reading.keep_columns:
        parsed.kept[name] = _attribute(source, own, name)
    if source.reading.group_by is not None:
        parsed.labels = _attribute(source, own, source.reading.group_by)
    yield from held_blocks(parsed)


def systems_in(read: SegmentReader, source: Source) -> dict[str, FileFormat]:
    whole = (one for shard in source.shards for one in read(source, shard, parallel.CHUNK_SIZE))
    if not _are_rivals(own := _of_side(source, list(whole))):
        return {}
    by_author: dict[str, list[Segment]] = {}
    for one in own:
        by_author.setdefault(one.author, []).append(one)
    return {
        author: source.format._replace(blocks=partial(_read_before, segments), both_sides=None)
        for author, segments in by_author.items()
    }


def _read_before(segments: list[Segment], source: Source, _shard: Shard, _size: int) -> Blocks:
    return segment_blocks(source, segments)


def _side(source: Source) -> str:
    return "hyp" if source.has_hypotheses else "ref"


def _of_side(source: Source, segments: list[Segment]) -> list[Segment]:
    sides = _side(source), None
    return [one for one in segments if one.side in sides]


def _are_rivals(segments: list[Segment]) -> bool:
    """Whether several authors wrote the same segment."""
    return len({one.id for one in segments}) < len({(one.id, one.author) for one in segments})


def _attribute(source: Source, segments: list[Segment], name: str) -> list[str | None]:
    values = [one.document.get(name) for one in segments]
    if not any(values):
        raise InputError(f"no <doc> of {source.name} has the attribute {name!r}")
    return values


def segments_of(source: Source, name: str, text: str) -> Iterator[Segment]:
    """Documents of WMT's test suites are left out, as sacrebleu leaves them."""
    from xml.etree.ElementTree import ParseError, XMLPullParser

    parser: Any = XMLPullParser(("start", "end"))
    document, prefix, author, side = dict[str, str](), "", "", None
    try:
        for start in range(0, len(text), _STEP):
            parser.feed(text[start : start + _STEP])
            for event, element in parser.read_events():
                tag, given = element.tag.rpartition("}")[2].lower(), element.attrib
                if event == "start" and (tag == "doc" or tag in _SIDES):
                    author = next(filter(None, map(given.get, AUTHORS)), author)
                    side = _SIDES.get(tag, side)
                    if tag == "doc":
                        document, prefix = given, f"{given.get('docid', given.get('id', ''))}:"
                elif event == "end" and tag == "seg":
                    if "id" not in given:
                        raise InputError(f"{name} has a <seg> without an id")
                    if "testsuite" not in document:
                        words = "".join(element.itertext())
                        yield Segment(prefix + given["id"], words, author, side, document)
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
    fields=("domain", "genre", "origlang"),
    has_ids=True,
    has_local_ids=True,
    both_sides=_both_sides,
    systems=partial(systems_in, _segments),
)
