"""Files joined on the ids of their segments.

The references lead. Each other file is read just as far as the leader's next ids require, and its
rows wait until their turn. So files in one order stream, and otherwise the leader still does.
"""

from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace

import numpy as np

from fastbleu import parallel
from fastbleu.arrays import Int32s, Int64s
from fastbleu.checks.findings import Finding, distinct
from fastbleu.errors import Hint, InputError, Option, counted, warn
from fastbleu.matching.hash_tables import Lexicon
from fastbleu.readers.align.blank_ends import BlankEnd, filled_rows, note_blank_lines
from fastbleu.readers.align.early_rows import Waiting
from fastbleu.readers.align.lengths import no_segments
from fastbleu.readers.align.repeated_ids import Numbered, gathered
from fastbleu.readers.align.segment_ids import numbered, repeated_id, shown, with_room
from fastbleu.readers.formats.base import IF_ABSENT, Source, how_to_pair
from fastbleu.readers.io.blocks import Block, Blocks
from fastbleu.readers.io.cells import packed, whole_numbers
from fastbleu.readers.io.parsed import Parsed
from fastbleu.text.texts import Texts

# Once a file's row for an id has been read, it is at a place among the waiting rows, or else used.
_UNREAD, _USED = 0, -1

# Waiting rows are copied to a smaller store once at most one in this many is still needed.
_SPARSE = 8

_SORT_BY_ID = "if those rows are one segment's references, sort the file by id"
_LINE_NUMBERS = "{} has no ids, so they are the numbers of its {}s, from 0"


class _Ids:
    """Numbers for the ids of all the files. Where one is `plain`, ids are the numbers of lines."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.plain = next((source for source in sources if not source.has_ids), None)
        self.known = Lexicon()
        self._ignores_case = any(source.format.ignores_case for source in sources)

    def numbers(self, source: Source, part: Parsed, rows_before: int) -> Int64s:
        if self.plain is None:
            assert part.ids is not None
            return numbered(_lower(part.ids) if self._ignores_case else part.ids, self.known)
        if part.ids is None:
            values = np.arange(rows_before, rows_before + len(part))
        elif (values := whole_numbers(part.ids)).min() < 0:
            raise InputError(
                f"{source.name} has the id {shown(part.ids, int(values.argmin()))}, but "
                f"{self.explanation}",
                hint=_hint_for_plain(self.plain),
            )
        offsets = np.arange(len(values) + 1) * values.itemsize
        return numbered(Texts(values.view(np.uint8), offsets[:-1], offsets[1:]), self.known)

    def spelled(self, number: int) -> str:
        ids = self.known.words()
        if self.plain is None:
            return shown(ids, number)
        return str(ids.data[ids.starts[number] : ids.ends[number]].view(np.int64)[0])

    @property
    def explanation(self) -> str:
        if self.plain is None:
            return ""
        return _LINE_NUMBERS.format(self.plain.name, "row" if self.plain.is_table else "line")


def _lower(ids: Texts) -> Texts:
    ids = packed(ids)
    return Texts(np.frombuffer(ids.data.tobytes().lower(), np.uint8), ids.starts, ids.ends)


def _hint_for_plain(plain: Source) -> Hint:
    if plain.reading.id_column is None:
        return Hint.naming(
            "if it does have ids, name its format with {}, or a table's column with {}",
            plain.option("format"),
            Option("id_column"),
        )
    return Hint.naming(
        "give it the same ids, as a table or as lines for {}; "
        "or, if both files are in one order, leave out {}",
        plain.option("format", "keyed"),
        Option("id_column"),
    )


class _Side:
    """One file's rows, with the number of each id. Only references may have an id again."""

    def __init__(self, source: Source, parts: Iterator[Parsed], ids: _Ids) -> None:
        self.source, self._parts, self._ids = source, self._numbered(parts), ids
        has_references = source.has_text and not source.has_hypotheses
        self._gathers = has_references and source.has_ids and not source.format.is_ranked
        if self._gathers:
            self._parts = gathered(self._parts, source.held is not None)
        self.rows = 0
        self._last = -1
        self._places = np.zeros(0, np.int32)

    @property
    def places(self) -> Int32s:
        """By the number of an id."""
        self._places = with_room(self._places, self._ids.known.count)
        return self._places

    def read(self, first_place: int) -> tuple[Parsed, Int64s] | None:
        """The next rows, which are given the places from `first_place` on."""
        if (more := next(self._parts, None)) is None:
            return None
        part, numbers = more
        if self.source.is_ranked:
            best = np.flatnonzero(np.diff(numbers, prepend=self._last))
            self._last = numbers[-1]
            part, numbers = part[best], numbers[best]
        places = np.arange(first_place, first_place + len(numbers))
        repeated = self.places[numbers] != _UNREAD
        self.places[numbers] = places
        if (repeated := repeated | (self.places[numbers] != places)).any():
            spelled = self._ids.spelled(numbers[repeated.argmax()])
            error = repeated_id(self.source.name, spelled, self.source.is_ranked)
            if self._gathers:
                raise InputError(f"{error}, far apart", hint=_SORT_BY_ID)
            raise error
        return part, numbers

    def _numbered(self, parts: Iterator[Parsed]) -> Iterator[Numbered]:
        for part in parts:
            parallel.stop_if_abandoned()
            self.rows += len(part)
            yield part, self._ids.numbers(self.source, part, self.rows - len(part))


class _Follower:
    def __init__(self, side: _Side, leader: _Side, ids: _Ids) -> None:
        self._side, self._leader, self._ids = side, leader, ids
        self._unused, self._shares_ids = 0, False
        self._findings: list[Finding] = []
        if (first := side.read(1)) is None:
            raise no_segments(side.source)
        self._model = first[0][:0]
        self._waiting = Waiting(self._model)
        self._hold(*first)

    def find(self, numbers: Int64s) -> Int64s:
        """Read until all these ids have come, or to the end. Returns the rows that it has."""
        lacking = numbers
        while len(lacking := lacking[self._side.places[lacking] == _UNREAD]) and self._read():
            pass
        return np.flatnonzero(self._side.places[numbers])

    def take(self, numbers: Int64s) -> Parsed:
        found = self.find(numbers)
        rows = self._side.places[numbers]
        if len(found) < len(rows) and not self._side.source.reading.allows_absent:
            raise self._lacks(numbers[rows.argmin()])
        taken = self._waiting.copy_of(rows.astype(np.int64))
        taken.findings, self._findings = self._findings, []
        self._side.places[numbers] = _USED
        self._unused -= len(found)
        self._shares_ids |= bool(len(found))
        if _SPARSE * self._unused <= len(self._waiting):
            rest = self._rest()
            self._waiting, self._unused = Waiting(self._model), 0
            self._side.places[rest[1]] = np.arange(1, len(rest[1]) + 1)
            self._hold(*rest)
        return taken

    def finish(self) -> None:
        """No row may be left over, but for labels, what is to be skipped, and a blank end."""
        source = self._side.source
        if source.has_ids and not source.has_text:
            return
        skips = source.reading.missing == "skip"
        while not (self._unused and source.has_ids and not skips) and self._read():
            pass
        if not self._unused:
            return
        if skips and source.has_ids:
            name = self._leader.source.name
            warn(f"left out {counted(self._unused, 'id')} of {source.name}, which {name} lacks")
            return
        rest, numbers = self._rest()
        if filled_rows(source, rest):
            spelled, leader = self._ids.spelled(numbers[0]), self._leader.source
            if source.shards == leader.shards:
                raise InputError(f"{source.name} has no reference for the id {spelled}")
            problem = f"{source.name} has the id {spelled}, which {leader.name} lacks"
            shared = Hint.naming("to score the shared ids, pass {}", Option("missing", "skip"))
            hint: Hint | str | None = shared if source.has_hypotheses else None
            if not self._shares_ids:
                hint = how_to_pair(source, leader) or "they share no id: spell the ids alike"
            raise InputError(problem, hint=self._ids.explanation or hint)
        note_blank_lines(source.name, len(rest))

    def _read(self) -> bool:
        if more := self._side.read(len(self._waiting)):
            self._hold(*more)
        return more is not None

    def _hold(self, part: Parsed, numbers: Int64s) -> None:
        self._waiting.append(part, numbers)
        self._unused += len(numbers)
        self._findings = distinct(self._findings + part.findings)

    def _rest(self) -> tuple[Parsed, Int64s]:
        numbers = self._waiting.numbers
        rows = np.flatnonzero(self._side.places[numbers[1:]] > 0) + 1
        return self._waiting.copy_of(rows), numbers[rows]

    def _lacks(self, number: int) -> InputError:
        source, leader = self._side.source, self._leader.source
        problem = f"{source.name} lacks the id {self._ids.spelled(number)}, which {leader.name} has"
        if source.shards == leader.shards:
            problem = f"{source.name} has no hypothesis for the id {self._ids.spelled(number)}"
        # An id that only this file has shows how the two spell theirs, as in "1.0" for "1".
        while self._leader.read(1):
            pass
        ours = self._waiting.numbers[1:]
        if len(extra := ours[self._leader.places[ours] == _UNREAD]):
            problem += f", and has the unknown id {self._ids.spelled(extra[0])}"
            return InputError(problem, hint=self._ids.explanation or how_to_pair(source, leader))
        if self._ids.plain:
            problem += f" ({self._ids.explanation})"
        return InputError(problem, hint=IF_ABSENT if source.has_hypotheses else None)


def joined_by_id(
    sources: Sequence[Source], readers: Sequence[Blocks], workers: int | None
) -> Generator[list[Parsed], None, None]:
    """The same segments of each file, in the order of the first."""
    ids = _Ids(sources)
    with ExitStack() as stack:
        streams = [stack.enter_context(closing(_parsed(reader, workers))) for reader in readers]
        leader, blank_end = sources[0], BlankEnd(sources[0], streams[0])
        side = _Side(leader, _with_rest(blank_end), ids)
        if (more := side.read(1)) is None:
            raise no_segments(leader)
        others = zip(sources[1:], streams[1:], strict=True)
        followers = [_Follower(_Side(*other, ids), side, ids) for other in others]
        while more:
            part, numbers = more
            if leader.reading.keep_ids and not leader.has_ids:
                lines = list(range(side.rows - len(part), side.rows))
                part = replace(part, kept={leader.reading.id_column or "id": lines} | part.kept)
            if blank_end.rest:
                length = 1 + max(follower.find(numbers).max(initial=-1) for follower in followers)
                note_blank_lines(leader.name, len(numbers) - length)
                part, numbers = part[:length], numbers[:length]
            if len(numbers):
                yield [part, *(follower.take(numbers) for follower in followers)]
            more = side.read(1)
        for follower in followers:
            follower.finish()
        if (
            leader.format.is_ranked
            and leader.format.both_sides
            and not leader.held
            and ids.plain is None
        ):
            _warn_of_gap(leader, whole_numbers(ids.known.words()))


def _warn_of_gap(log: Source, ids: Int64s) -> None:
    """Nothing else shows that a log with its own references was cut short, or is one shard."""
    if ids.max() >= len(ids):
        lacking = np.setdiff1d(np.arange(len(ids)), ids, assume_unique=True)[0]
        warn(f"{log.name} lacks the id {lacking}, so the score is of only part of the test set")


def _parsed(reader: Blocks, workers: int | None) -> Generator[Parsed, None, None]:
    yield from parallel.ordered_map(Block.parsed, reader, workers)


def _with_rest(parts: BlankEnd[Parsed]) -> Iterator[Parsed]:
    """All of a file, with the blank lines that end it in a last part of their own."""
    yield from parts
    if parts.rest:
        yield Parsed.joined(parts.rest)
