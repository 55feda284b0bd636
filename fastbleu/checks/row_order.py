"""Rows out of step: hypotheses that match other segments' references far better than their own.

A few short runs of rows are probed first, the last rows among them, since a dropped line shifts
all that follows it. Only where a run is near chance are other references searched: the nearby
ones, and then, if most runs are near chance, a sample of them all.
"""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastbleu import kernels, parallel
from fastbleu.arrays import Bytes, Floats, Int64s
from fastbleu.checks.findings import Fault, Finding
from fastbleu.checks.sample import Segments
from fastbleu.errors import Hint
from fastbleu.text.texts import Text, Texts
from fastbleu.text.tokens import Tokens, in_place

_FEWEST_SEGMENTS = 6

# A probe compares a run of this many rows. Larger corpora get more runs, up to the most.
_RUN, _MOST_RUNS, _SEGMENTS_FOR_A_RUN = 4, 16, 32

# Only this many bytes at the start of each row are compared. An id counts as `_ID_SIZE` bytes.
_OPENING, _ID_SIZE = 192, 4

# Slots in the kernel's table of the short sequences that a row contains.
_MARKS = 1 << 13

# Likeness is from 0 to 1. A translation has about 0.4 with its reference, and 0.03 with another.
_ABOVE_CHANCE, _CLEAR_MATCH, _TYPICAL_MATCH = 0.08, 0.25, 0.4

# A hypothesis belongs to a reference only if it is this many times as like it as like any other.
_FAR_BETTER = 2

# Matches in no one direction must be this many times as close as references are to each other.
_ABOVE_TEMPLATES = 1.3

# Where references are much like each other, or very short, fewer matches than this are luck.
_FEWEST_AMONG_TEMPLATES = 12

# Rows under `_SHORTEST` bytes are often alike by chance, and rows of `_LONG_ROW` bytes seldom are.
_SHORTEST, _LONG_ROW = 16, 64

# Unrelated texts share a few stock phrases, so at least this share of rows must match elsewhere.
_LEAST_SHARE = 0.1

_NEARBY_HYPOTHESES, _NEARBY_REFERENCES, _WIDE_SAMPLE = 32, 256, 4096

# Searching every chunk of a bad system's file would be slow, so about one in this many is searched.
_CHUNKS_FOR_A_RETRY = 8

# A file's length is unknown while its first chunk is checked, so this many lines are assumed.
_LONG_FILE = 1_000_000

_REORDER = "put the hypotheses and the references in the same order"


class OutOfStep(Fault):
    # If more systems than this are out of step, the references are the likelier cause.
    systems_named = 5


class _Evidence(NamedTuple):
    """How many hypotheses must match another segment's reference before the rows are out of step.

    Only those of `size` bytes or more count, and a match is `likeness` or more above chance. The
    matches must number `fewest`, and be `share` of the hypotheses that were tried.
    """

    share: float
    fewest: int = 4
    size: int = _SHORTEST
    likeness: float = _CLEAR_MATCH


class _Openings(NamedTuple):
    """Some rows as `kernels.likeness` reads them."""

    data: Bytes
    starts: Int64s
    sizes: Int64s
    width: int

    @staticmethod
    def of(side: Text | Tokens, rows: Int64s) -> "_Openings":
        if isinstance(side, Tokens):
            ids, starts, lengths = in_place(side)
            return _Openings(ids.view(np.uint8), starts[rows], lengths[rows], ids.itemsize)
        texts = side[rows].cropped(0, _OPENING).utf8()
        return _Openings(texts.data, texts.starts, texts.sizes, 1)


def out_of_step(corpus: Segments) -> Finding | None:
    """Whether the hypotheses are out of step with their first or their last references."""
    if len(corpus) < _FEWEST_SEGMENTS:
        return None
    if corpus.has_single_references:
        return _Search(corpus, lambda segments: segments).finding()
    return (
        _Search(corpus, lambda segments: corpus.groups[segments]).finding()
        or _Search(corpus, lambda segments: corpus.groups[segments + 1] - 1).finding()
    )


@functools.lru_cache(maxsize=16)
def _probes(count: int, ends_only: bool) -> tuple[Int64s, Int64s, Int64s]:
    """The segments to probe, and the pairs to compare, as two arrays of indices into those.

    The first half of the pairs are each hypothesis with its own reference. The second half pair it
    with another reference of its run, which shows how alike rows are by chance.
    """
    runs = min(max(count // _SEGMENTS_FOR_A_RUN, 1), _MOST_RUNS)
    ends = np.array([_RUN, count]) if ends_only else np.arange(1, runs + 1) * count // runs
    return (ends[:, None] + np.arange(-_RUN, 0)).reshape(-1), *_pairs_in_runs(len(ends))


@functools.cache
def _pairs_in_runs(runs: int) -> tuple[Int64s, Int64s]:
    places = np.arange(runs * _RUN)
    return np.tile(places, 2), np.append(places, places ^ (_RUN // 2))


class _Search:
    def __init__(self, corpus: Segments, reference_of: Callable[[Int64s], Int64s]) -> None:
        self._corpus, self._reference_of, self._count = corpus, reference_of, len(corpus)
        self._symbol_size = _ID_SIZE if isinstance(corpus.hypotheses, Tokens) else 1

    def finding(self) -> Finding | None:
        first = self._corpus.first
        probed, ours, theirs = _probes(self._count, first > 0)
        likeness = self._likeness(self._hypotheses(probed), self._references(probed), ours, theirs)
        own, chance = likeness.reshape(2, -1, _RUN).sum(axis=2).tolist()
        stray = [
            run
            for run, (total, by_chance) in enumerate(zip(own, chance, strict=True))
            if total / _RUN < min(_FAR_BETTER * by_chance / _RUN + _ABOVE_CHANCE, _TYPICAL_MATCH)
        ]
        # If a later chunk matches badly at both ends, the trouble began in an earlier chunk.
        if not stray or (len(stray) == len(own) and first % _CHUNKS_FOR_A_RETRY):
            return None
        # If most runs match badly the system may just be poor, so more evidence is needed.
        needed = _Evidence(0.3 if 2 * len(stray) <= len(own) else 0.4)
        for segment in probed[::_RUN][sorted({stray[0], stray[-1]})]:
            nearby = self._around(segment, _NEARBY_REFERENCES)
            if found := self._search(self._around(segment, _NEARBY_HYPOTHESES), nearby, needed):
                return found
        if 2 * len(stray) >= len(own) and not first:
            return self._search_widely(probed[stray[len(stray) // 2] * _RUN])
        return None

    def _search_widely(self, segment: int) -> Finding | None:
        """Look for shuffled rows, whose partners may be anywhere.

        With 4 * sqrt(N) rows sampled on each side, some 16 hypotheses have their partner sampled.
        """
        count, hypotheses = self._count, self._corpus.hypotheses
        window = self._around(segment, max(_WIDE_SAMPLE, 4 * math.isqrt(count)))
        references = np.union1d(window, np.arange(len(window)) * count // len(window))
        enough = [_Evidence(max(len(references) / count / 4, _LEAST_SHARE))]
        if isinstance(hypotheses, Texts) and 4 * len(hypotheses.data) > parallel.CHUNK_SIZE:
            count = max(count, _LONG_FILE)
        if len(references) < count:  # few partners were sampled: accept fewer, but surer, matches
            enough.append(_Evidence(len(references) / count / 8, 6, _LONG_ROW, _TYPICAL_MATCH))
        return self._search(window, references, *enough)

    def _search(self, segments: Int64s, others: Int64s, *enough: _Evidence) -> Finding | None:
        """Look for these segments' partners among `others`, which are sorted and include them."""
        hypotheses, references = self._hypotheses(segments), self._references(others)
        places = np.arange(len(segments))
        own = self._likeness(hypotheses, references, places, np.searchsorted(others, segments))
        sizes = hypotheses.sizes * self._symbol_size
        suspects = np.flatnonzero((own < _TYPICAL_MATCH) & (sizes >= _SHORTEST))
        if len(suspects) < enough[0].fewest:
            return None
        segments, own, sizes = segments[suspects], own[suspects], sizes[suspects]
        hypotheses = hypotheses._replace(
            starts=hypotheses.starts[suspects], sizes=hypotheses.sizes[suspects]
        )
        favourites, runners_up = self._nominated(hypotheses, references)
        best = self._likeness(hypotheses, references, places[: len(own)], favourites)
        moved = np.flatnonzero(best >= np.maximum(_FAR_BETTER * own, _CLEAR_MATCH))
        # A generic sentence is like many references, so a partner must also beat the second best.
        second = self._likeness(hypotheses, references, moved, runners_up[moved])
        moved = moved[best[moved] >= _FAR_BETTER * second]
        chance = np.median(own)
        for needed in enough:
            sure = moved[(sizes[moved] >= needed.size) & (best[moved] >= needed.likeness + chance)]
            partners = others[favourites[sure]]
            tried = int(np.count_nonzero(sizes >= needed.size))
            if len(set(partners.tolist())) >= max(needed.fewest, needed.share * tried):
                shifts = np.unique(partners - segments[sure], return_counts=True)[1]
                is_shift = 2 * shifts.max() > len(sure)
                if is_shift or self._beat_templates(best[sure], int(tried), references):
                    return self._described(segments[sure], partners)
        return None

    def _beat_templates(self, matches: Floats, tried: int, references: _Openings) -> bool:
        """Whether these matches beat those that the references find among themselves.

        Where texts follow a few templates, even a guess is much like one of the references.
        """
        places = np.arange(len(references.starts))
        first, second = self._nominated(references, references)
        nearest = np.where(first == places, second, first)
        likeness = self._likeness(references, references, places, nearest)
        # Repeated references explain only exact matches, as a guess from few answers makes.
        typical = np.median(matches)
        likeness = likeness[(nearest != places) & ((likeness < 1) | (typical == 1))]
        rival = np.quantile(likeness, 1 - len(matches) / tried / 2) if len(likeness) else 0
        are_short = np.median(references.sizes) * self._symbol_size < 2 * _SHORTEST
        is_easy = rival >= _CLEAR_MATCH or (are_short and typical <= 2 * _CLEAR_MATCH)
        if is_easy and len(matches) < _FEWEST_AMONG_TEMPLATES:
            return False
        return bool(typical > min(_ABOVE_TEMPLATES * rival, (1 + rival) / 2))

    def _nominated(self, ours: _Openings, theirs: _Openings) -> Int64s:
        """`[2, N]`: for each row, the reference that is probably most like it, and the next."""
        longest = _OPENING // self._symbol_size
        shingles = int(np.minimum(theirs.sizes, longest).sum())
        holders = np.zeros(max(1 << shingles.bit_length() >> 1, _MARKS), np.int32)
        votes = np.zeros(len(theirs.starts) + 1, np.int32)
        nominated = np.empty((2, len(ours.starts)), np.int64)
        kernels.likeness.nominate(*ours, *theirs, longest, holders, votes, *nominated)
        return nominated

    def _described(self, segments: Int64s, partners: Int64s) -> Finding:
        shifts, counts = np.unique(partners - segments, return_counts=True)
        first = self._corpus.first + 1
        if 2 * counts.max() <= len(segments):
            return OutOfStep(
                "the rows look out of step, since this hypothesis matches the reference of segment "
                f"{first + partners[0]:,} far better than its own, and others do likewise",
                place=f"segment {first + segments[0]:,}",
                hint=Hint(_REORDER, f"{_REORDER}, or if a table has their ids, name --id-column"),
            )
        shift = int(shifts[counts.argmax()])
        start = self._start_of(shift, int(segments[partners - segments == shift][0]))
        return OutOfStep(
            "the rows look out of step from about here, since hypotheses match the reference "
            f"{abs(shift):,} {'later' if shift > 0 else 'earlier'} far better than their own",
            place=f"segment {first + start:,}",
            hint="look for a line that one side lacks",
        )

    def _start_of(self, shift: int, known: int) -> int:
        """Bisect for the first segment with this shift. The segment `known` has it."""
        low, high = max(0, -shift), known
        while low < high:
            middle = (low + high) // 2
            segments = np.arange(middle, min(middle + 2, known + 1))
            places = np.arange(len(segments))
            own, shifted = (
                self._likeness(self._hypotheses(segments), self._references(rows), places, places)
                for rows in (segments, segments + shift)
            )
            low, high = (low, middle) if shifted.sum() > own.sum() else (middle + 1, high)
        return high

    def _around(self, segment: int, size: int) -> Int64s:
        start = max(0, min(segment - size // 2, self._count - size))
        return np.arange(start, min(start + size, self._count))

    def _hypotheses(self, segments: Int64s) -> _Openings:
        return _Openings.of(self._corpus.hypotheses, segments)

    def _references(self, segments: Int64s) -> _Openings:
        return _Openings.of(self._corpus.references, self._reference_of(segments))

    def _likeness(self, ours: _Openings, theirs: _Openings, *pairs: Int64s) -> Floats:
        likeness, marks = np.empty(len(pairs[0])), np.zeros(_MARKS, np.int32)
        longest = _OPENING // self._symbol_size
        kernels.likeness.compare(*ours, *theirs, longest, pairs[0], pairs[1], marks, likeness)
        return likeness
