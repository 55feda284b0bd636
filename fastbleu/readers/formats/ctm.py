"""sclite's CTM: a word on each line, with its recording, channel and times.

Beside an STM file the words are dealt to its segments. Otherwise each channel is one segment.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from fastbleu.checks.findings import Caveat
from fastbleu.errors import Hint, InputError, Option, counted, quoted
from fastbleu.readers.formats.base import FileFormat, Source
from fastbleu.readers.formats.lines_with_ids import malformed, with_ids
from fastbleu.readers.formats.stm import STM, Turn, turns_of
from fastbleu.readers.formats.timed_lines import rows_of, seconds, without_comments
from fastbleu.readers.io.blocks import Blocks, held_blocks
from fastbleu.readers.io.parsed import Parsed
from fastbleu.readers.io.shards import Shard
from fastbleu.text.texts import Texts

_EXAMPLE = "call-1 A 0.5 0.25 word 0.98"
_LINE = re.compile(r"\S+\s+(\S{1,2})\s+\d+\.\d+\s+\d+\.\d+\s+\S+(?:\s+-?[\d.]+)?")


class _Channel(NamedTuple):
    id: str
    words: list[tuple[float, float, str]]  # each one's start, midpoint and text, by their starts


def _channels(source: Source, shards: Iterable[Shard]) -> dict[str, _Channel]:
    """By their ids in lower case."""
    channels: dict[str, _Channel] = {}
    for shard in shards:
        for number, fields in rows_of(source, shard):
            try:
                recording, channel, start, duration, word, *rest = fields
                begins, lasts = seconds(start), seconds(duration)
                if rest and rest[0].upper() != "NA":
                    float(rest[0])  # a second word in place of the confidence would be lost
            except ValueError:
                raise _malformed(source, f"{shard.name}, line {number:,}", fields) from None
            name = f"{recording}:{channel}"
            if (found := channels.get(name.lower())) is None:
                found = channels[name.lower()] = _Channel(name, [])
            if word != "@":
                found.words.append((begins, begins + lasts / 2, word))
    for found in channels.values():
        found.words.sort(key=itemgetter(0))
    return channels


def _malformed(source: Source, where: str, fields: list[str]) -> InputError:
    if "<ALT_BEGIN>" in map(str.upper, fields):
        hint = "keep one of them: alternatives are read only in references in trn or STM"
        return InputError(f"{where} opens alternatives", hint=hint)
    return malformed(source, where, _EXAMPLE)


def _blocks(source: Source, shard: Shard, size: int) -> Blocks:
    """A recording may go on in a later shard, so all are read with the first."""
    if shard is source.shards[0]:
        channels = _channels(source, source.shards).values()
        texts = (" ".join(word for *_, word in channel.words) for channel in channels)
        ids = Texts.of(channel.id for channel in channels)
        yield from held_blocks(with_ids(source, ids, Texts.of(texts)))


def _beside(source: Source, references: Source) -> Parsed | None:
    if references.format.name != STM.name:
        return None
    for one in references, *[source] * (source.held is not None):
        if any(shard.is_stream for shard in one.shards):
            problem = f"{one.name} is read twice for its times, which a pipe does not allow"
            raise InputError(problem, hint="save it to a file")
    if not (channels := _channels(source, source.shards)):
        raise InputError(f"{source.name} is empty: there are no words to score")
    segments: dict[str, list[Turn]] = defaultdict(list)
    for shard in references.shards:
        for turn in turns_of(references, shard):
            segments[f"{turn.recording}:{turn.channel}".lower()].append(turn)
    if segments and segments.keys().isdisjoint(channels):
        raise _no_shared_channel(source, references, channels, segments)
    skips = source.reading.missing == "skip"
    silent = [name for name in segments if name not in channels and _is_scored(segments[name])]
    # A channel that the references lack keeps its own id, for the join to refuse or to skip.
    texts = {one.id: "" for name, one in channels.items() if name not in segments}
    for name, turns in segments.items():
        if name in channels or not skips:
            texts |= _dealt(channels.get(name, _Channel(name, [])), turns)
    parsed = with_ids(source, Texts.of(texts), Texts.of(texts.values()))
    if silent and source.reading.missing == "error":
        problem = f"{source.name} has no word in {counted(len(silent), 'channel')}"
        hint = Hint.naming("to leave out those segments, pass {}", Option("missing", "skip"))
        example = f"such as {quoted(silent[0])}"
        parsed.findings.append(Caveat(f"{problem}, {example}", hint=hint, shared=True))
    return parsed


def _no_shared_channel(
    source: Source,
    references: Source,
    channels: dict[str, _Channel],
    segments: dict[str, list[Turn]],
) -> InputError:
    recording, _, channel = next(iter(channels.values())).id.rpartition(":")
    firsts = [turns[0] for turns in segments.values()]
    same = next((turn for turn in firsts if turn.recording.lower() == recording.lower()), None)
    what, ours, theirs = (
        ("channels", channel, same.channel)
        if same
        else ("recordings", recording, firsts[0].recording)
    )
    return InputError(
        f"the {what} differ: {source.name} has {quoted(ours)}, "
        f"but {references.name} has {quoted(theirs)}",
        hint=f"name them alike in the {'second' if same else 'first'} field of both files",
    )


def _is_scored(turns: list[Turn]) -> bool:
    return any(turn.text is not None for turn in turns)


def _dealt(channel: _Channel, turns: list[Turn]) -> dict[str, str]:
    """A word goes to the first segment that ends after its midpoint, or else to the last."""
    turns = sorted(turns, key=lambda turn: turn.start)
    # sclite holds the ends in single precision, which decides a midpoint that lies on one.
    with np.errstate(over="ignore"):
        ends = np.array([turn.end for turn in turns[:-1]], np.float32).astype(np.float64)
    # It never goes back to an earlier segment, even for a short word within a long one.
    midpoints = np.maximum.accumulate([midpoint for _, midpoint, _ in channel.words])
    stops = midpoints.searchsorted(np.maximum.accumulate(ends)).tolist()
    words = [word for *_, word in channel.words]
    spans = zip(turns, [0, *stops], [*stops, len(words)], strict=True)
    return {turn.id: " ".join(words[a:b]) for turn, a, b in spans if turn.text is not None}


def _spots(lines: list[str]) -> bool:
    lines = without_comments(lines)
    found = list(filter(None, map(_LINE.fullmatch, lines)))
    return len({one[1] for one in found}) < len(found) == len(lines)


CTM = FileFormat(
    "ctm",
    "sclite's words with times",
    _blocks,
    (".ctm",),
    spots=_spots,
    has_ids=True,
    ignores_case=True,
    beside=_beside,
)
