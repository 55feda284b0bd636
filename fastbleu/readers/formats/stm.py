"""sclite's STM: a segment on each line, with its recording, channel, speaker and times."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from fastbleu.errors import InputError
from fastbleu.readers.formats.base import FileFormat, Source
from fastbleu.readers.formats.lines_with_ids import malformed, with_ids
from fastbleu.readers.formats.sclite_text import with_marks
from fastbleu.readers.formats.timed_lines import rows_of, seconds, without_comments
from fastbleu.readers.io.blocks import Blocks, held_blocks
from fastbleu.readers.io.shards import Shard
from fastbleu.text.alternatives import OPEN
from fastbleu.text.texts import Texts

_EXAMPLE = "call-1 A speaker-1 0.5 2.25 <o,f0,male> text"
_IGNORED = "ignore_time_segment_in_scoring"
_OPENING = re.compile(r"\S+\s+(\S{1,2})\s+\S+\s+\d+(\.\d+)?\s+\d+(\.\d+)?(?:\s|$)")


class Turn(NamedTuple):
    id: str
    recording: str
    channel: str
    speaker: str
    start: float
    end: float
    text: str | None  # None where nothing is scored


def turns_of(source: Source, shard: Shard) -> Iterator[Turn]:
    """A name is spelled as it first was, since sclite matches names in any letter case."""
    spellings: dict[tuple[int, str], str] = {}
    seen: Counter[str] = Counter()
    for number, fields in rows_of(source, shard):
        where = f"{shard.name}, line {number:,}"
        try:
            start, end = map(seconds, fields[3:5])
        except ValueError:
            raise malformed(source, where, _EXAMPLE) from None
        if end < start:
            hint = "a segment has a start and an end, and no duration"
            raise InputError(f"{where} ends at {end:g} s, before it starts", hint=hint)
        recording, channel, speaker = (
            spellings.setdefault((at, name.lower()), name) for at, name in enumerate(fields[:3])
        )
        has_labels = len(fields) > 5 and fields[5].startswith("<") and fields[5].endswith(">")
        text = " ".join(fields[5 + has_labels :])
        seen[name := f"{recording}:{channel}:{start:.10g}-{end:.10g}"] += 1
        name += f":{seen[name]}" if seen[name] > 1 else ""
        scored = None if _IGNORED in text.lower() else with_marks(source, text, where)
        yield Turn(name, recording, channel, speaker, start, end, scored)


def _blocks(source: Source, shard: Shard, size: int) -> Blocks:
    turns = [turn for turn in turns_of(source, shard) if turn.text is not None]
    texts = [turn.text or "" for turn in turns]
    parsed = with_ids(source, Texts.of(turn.id for turn in turns), Texts.of(texts))
    parsed.has_alternatives = any(OPEN in text for text in texts)
    for column in source.reading.keep_columns:
        parsed.kept[column] = [getattr(turn, column) for turn in turns]
    if column := source.reading.group_by or "":
        parsed.labels = [getattr(turn, column) for turn in turns]
    yield from held_blocks(parsed)


def _spots(lines: list[str]) -> bool:
    """Every line has the fields, channels repeat, and some times have decimals."""
    lines = without_comments(lines)
    found = list(filter(None, map(_OPENING.match, lines)))
    has_decimals = any(one[2] and one[3] for one in found)
    return has_decimals and len({one[1] for one in found}) < len(found) == len(lines)


STM = FileFormat(
    "stm",
    "sclite's segments with times",
    _blocks,
    (".stm",),
    spots=_spots,
    fields=("recording", "channel", "speaker", "start", "end"),
    has_ids=True,
    ignores_case=True,
)
