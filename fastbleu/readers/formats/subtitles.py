"""SubRip and WebVTT. Two files cut their cues differently, so a whole file is one segment."""

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from fastbleu.checks.findings import Repair
from fastbleu.errors import InputError
from fastbleu.readers.formats.base import FileFormat, Source
from fastbleu.readers.formats.lines_with_ids import with_ids
from fastbleu.readers.io.blocks import Blocks, held_blocks
from fastbleu.readers.io.line_reader import LineReader, whole_text
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.io.streams import opened
from fastbleu.text.texts import Texts

_VTT = "WEBVTT"
_TIMES = re.compile(r"\d[ \t]*-+ ?>[ \t]*\d+:\d")
_SRT_TIMES = re.compile(r"\d+:\d\d:\d\d[,.]\d+ *--> *\d+:\d\d:\d\d")
_STYLE = (
    r"(?i)</?(?:[biucv]|font|lang|ruby)(?:[ .][^<>]*)?>|<\d[\d:.]*>|\{\\[^{}]*\}|<rt>[^<]*</rt>"
)
_FEWEST_ROLLING_CUES = 3


def _blocks(source: Source, shard: Shard, size: int) -> Blocks:
    with opened(shard, source.reading.encoding) as stream:
        text = whole_text(LineReader(stream, shard, size), "read whole", "split the recording")
    if not text.strip():
        return
    cues = [list(filter(None, map(str.strip, cue.splitlines()))) for cue in _cues(shard.name, text)]
    cues = list(filter(None, cues))
    repeats = [False, *(cue[0] == before[-1] for before, cue in pairwise(cues))]
    rolls = sum(repeats) >= max(_FEWEST_ROLLING_CUES, len(cues) / 2) and not source.reading.as_is
    if rolls:
        cues = [cue[repeated:] for cue, repeated in zip(cues, repeats, strict=True)]
    words = " ".join(line for cue in cues for line in cue)
    parsed = with_ids(source, Texts.of([_recordings(source.shards)[shard]]), Texts.of([words]))
    if rolls:
        problem = f"the cues of {shard.name} repeat the line before, as rolling captions do"
        parsed.findings.append(_RollingCaptions(problem, reading="each line is read once"))
    yield from held_blocks(parsed)


class _RollingCaptions(Repair):
    pass


def _cues(name: str, text: str) -> list[str]:
    """The text of each cue without its styling, in the order of their starts."""
    import html

    try:
        import srt
        import webvtt
    except ImportError:
        hint = 'run pip install "fastbleu[subtitles]"'
        raise InputError(f"{name} needs the packages srt and webvtt-py", hint=hint) from None
    text = re.sub(r"\r\n?", "\n", text.replace("\ufeff", "")).lstrip()
    try:
        if text.startswith(_VTT):
            cues = [
                (cue.start_time.to_tuple(), html.unescape(re.sub(_STYLE, "", cue.raw_text)))
                for cue in webvtt.from_string(text)
            ]
        else:
            cues = [(cue.start, re.sub(_STYLE, "", cue.content)) for cue in srt.parse(text)]
    except (srt.SRTParseError, webvtt.errors.MalformedCaptionError, ValueError, OverflowError):
        raise _malformed(f"{name} is neither SubRip nor WebVTT") from None
    # Both libraries pass over a cue whose times they cannot read, or take it for text.
    if (timed := len(_TIMES.findall(text))) > len(cues):
        raise _malformed(
            f"{name} has {timed:,} lines with times, but only {len(cues):,} open a cue"
        )
    return [words for _, words in sorted(cues, key=lambda cue: cue[0])]


def _malformed(problem: str) -> InputError:
    hint = "a cue follows a blank line, and has times such as 00:00:01,000 --> 00:00:02,500"
    return InputError(problem, hint=hint)


@lru_cache(maxsize=4)
def _recordings(shards: Sequence[Shard]) -> dict[Shard, str]:
    """Each file's id is the part of its path that the others do not share, such as "talk-1"."""
    if len(shards) == 1:
        return {shards[0]: "recording"}
    paths = [Path(shard.path).absolute() for shard in shards]
    folder = os.path.commonpath([path.parent for path in paths])
    names = [
        re.sub(r"(?i)\.(srt|vtt)(\.\w+)?$", "", path.relative_to(folder).as_posix())
        for path in paths
    ]
    endings = (names[0][mark.start() :] for mark in re.finditer("[./]", names[0]))
    shared = next((end for end in endings if all(name.endswith(end) for name in names)), "")
    ids = [name.removesuffix(shared) for name in names]
    if len(set(ids)) < len(ids):
        twice = next(path for path, one in zip(paths, ids, strict=True) if ids.count(one) > 1)
        raise InputError(f"{twice} is the same recording as another file", hint="name one of them")
    return dict(zip(shards, ids, strict=True))


def _spots(lines: list[str]) -> bool:
    if lines[0].split()[:1] == [_VTT]:
        return any(map(_TIMES.search, lines))
    return len(lines) > 1 and lines[0].isdecimal() and bool(_SRT_TIMES.match(lines[1]))


SUBTITLES = FileFormat(
    "subtitles",
    "subtitles",
    _blocks,
    (".srt", ".vtt"),
    spots=_spots,
    has_ids=True,
    has_local_ids=True,
    pairing="a file of subtitles is one segment, so give the other side as subtitles too, "
    "or as plain text with all of a recording's words on one line",
)
