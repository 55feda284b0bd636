"""Word matches for one short segment, in arrays that are kept from one call to the next.

The kernels are those that count a corpus. On one sentence they take a few microseconds, and making
their arrays would take several times as long.
"""

import functools

import numpy as np

from fastbleu import kernels
from fastbleu.kernels import SLACK
from fastbleu.matching import interning
from fastbleu.matching.ngrams import LONGEST_FOR_MASKS, Matches
from fastbleu.tokenizers.rules import Rules

# What fits. Past either, making the arrays is a small part of the work.
MOST_CHARACTERS, MOST_TEXTS = LONGEST_FOR_MASKS, 16


def short_matches(texts: tuple[str, ...], by: Rules, order: int, merged: bool) -> Matches | None:
    """For a hypothesis and then its references, each exactly a `str`. None if they do not fit."""
    if len(texts) > MOST_TEXTS or sum(map(len, texts)) > MOST_CHARACTERS:
        return None
    if order > kernels.ngram_masks.MAX_ORDER:
        return None
    # Each call has a workspace to itself, whichever thread or signal handler makes it.
    idle = _idle_workspaces(len(texts), order, merged)
    try:
        workspace = idle.pop()
    except IndexError:
        workspace = _Workspace(len(texts), order, merged)
    matches = workspace.matches(texts, by)
    idle.append(workspace)
    return matches


@functools.lru_cache(maxsize=32)
def _idle_workspaces(texts: int, order: int, merged: bool) -> list["_Workspace"]:
    return []


class _Workspace:
    """What `Strings.utf8`, `split_by`, `first_occurrences` and `match` would allocate."""

    def __init__(self, texts: int, order: int, merged: bool) -> None:
        room = 4 * MOST_CHARACTERS + texts + 1 + 2 * SLACK
        self._places = np.empty((texts, 3), np.int64)
        self._data, self._text, self._classes = np.empty((3, room), np.uint8)
        self._starts, self._ends, self._ids = np.empty((3, room), np.int32)
        self._bounds, self._offsets = np.empty((2, texts + 1), np.int64)
        self._row_starts, self._row_ends = self._bounds[:-1], self._bounds[1:]
        self._first_tokens, self._next_tokens = self._offsets[:-1], self._offsets[1:]
        self._all_tokens, self._no_tokens = np.zeros((2, 2), np.int64)
        self._slots = interning.empty_slots(MOST_CHARACTERS)
        self._marks = np.zeros(2 * (MOST_CHARACTERS + SLACK), np.uint8)  # left as it is found
        self._groups = np.array([0, texts - 1])
        self._groups.flags.writeable = False
        self._merged, self._counts_shape = merged, (1 if merged else texts - 1, order)

        self._locate, self._to_utf8 = kernels.strings.locate.load(), kernels.strings.to_utf8.load()
        self._pack, self._split = kernels.splitting.pack.load(), kernels.splitting.split.load()
        self._intern = kernels.interning.intern_words.load()
        masks = kernels.ngram_masks
        count = masks.count_low_orders if order <= masks.LOW_ORDER else masks.count_matches
        self._count = count.load()

    def matches(self, texts: tuple[str, ...], by: Rules) -> Matches:
        """The result shares nothing that a later call will write to."""
        byte_ranges, classes, strip_start, edits = by
        text, starts, ends, ids = self._text, self._starts, self._ends, self._ids
        located = self._locate(id(texts), id(str), self._places)
        assert located == len(texts)
        self._to_utf8(self._places, self._data, self._bounds)
        size = self._pack(
            self._data, self._row_starts, self._row_ends,
            classes, strip_start, edits, text, self._offsets,
        )  # fmt: skip
        self._all_tokens[1] = tokens = self._split(
            text, size, byte_ranges, classes, self._classes, starts, ends, self._offsets
        )
        slots = self._slots[: 4 << tokens.bit_length()]
        slots.fill(-1)
        self._intern(
            text, starts, ends, self._all_tokens, text, starts, ends, self._no_tokens,
            interning.HASH_MULTIPLIER, slots, ids, ids,
        )  # fmt: skip
        counts = np.zeros(self._counts_shape, np.int64)
        lengths = self._next_tokens - self._first_tokens
        their_lengths = lengths[1:]
        self._count(
            ids, self._first_tokens, lengths, ids, self._next_tokens, their_lengths,
            self._groups, self._merged, False, MOST_CHARACTERS, self._marks, counts,
        )  # fmt: skip
        return Matches(lengths[:1], their_lengths, self._groups, counts)
