"""Exact numbers for words and for pairs of ids, in tables that grow as they fill.

Looking up changes nothing, so any number of threads may do it at once. A table pickles as its
entries, in order, so that no file depends on the hash function.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Bytes, Int32s, ranges
from fastbleu.errors import InputError
from fastbleu.kernels import SLACK
from fastbleu.matching import interning
from fastbleu.matching.interning import empty_slots
from fastbleu.stored import Stored
from fastbleu.text.texts import Texts

# Distinct pairs, or int64s of words' records. It keeps every slot and position inside 32 bits.
MAX_ENTRIES = 1 << 29

# Entries added between checks for room. Few, so that a table is little larger than its content.
_BATCH = 1 << 15

# Pairs looked up together. What they touch stays in the cache between rounds.
_PROBED_TOGETHER = 256

_GATHERED = 4096


def with_slack(words: Texts) -> Texts:
    return Texts(np.concatenate([words.data, np.zeros(SLACK, np.uint8)]), words.starts, words.ends)


def bytes_of(words: Texts) -> Bytes:
    """The words end to end. A few at a time, since an index is eight times the size of a byte."""
    parts = (words[start : start + _GATHERED] for start in range(0, len(words) + 1, _GATHERED))
    return np.concatenate([part.data[ranges(part.starts, part.sizes)] for part in parts])


def _capacity_for(entries: int) -> int:
    """The most that the smallest table with room for these entries can hold."""
    if entries > MAX_ENTRIES:
        raise InputError(
            f"the text's distinct words or n-grams are past the limit of {MAX_ENTRIES:,} entries"
        )
    return (1 << max(entries, 1).bit_length()) - 1


def _batches(count: int) -> list[slice]:
    return [slice(start, start + _BATCH) for start in range(0, count, _BATCH)]


class Lexicon(Stored):
    """Gives each distinct string of bytes an id, from 0 on, with no Python object for a word."""

    def __init__(self) -> None:
        self._sizes = np.zeros(2, np.int64)
        self._slots, self._records = empty_slots(0), np.empty(0, np.int64)

    @property
    def count(self) -> int:
        return int(self._sizes[0])

    def number(self, words: Texts, *, add: bool) -> Int32s:
        """Each word's id; -1 if it is new and `add` is off. The words' data ends in slack."""
        ids = np.empty(len(words), np.int32)
        for batch in _batches(len(words)) if add else [slice(None)]:
            if add:
                self._make_room(words[batch])
            self._number(words[batch], add, ids[batch])
        return ids

    def words(self, most: int = MAX_ENTRIES) -> Texts:
        """The words, in the order of their ids."""
        starts, ends = np.empty((2, min(self.count, most)), np.int64)
        kernels.lexicon.locate_words(self._records, starts, ends)
        return Texts(self._records.view(np.uint8), starts, ends)

    def ids_of(self, words: Iterable[str], *, add: bool = False) -> list[int]:
        """`number`, for a few Python strings."""
        ids: list[int] = self.number(with_slack(Texts.of(words)), add=add).tolist()
        return ids

    def _stored_fields(self) -> dict[str, Any]:
        words = self.words()
        return {"bytes": bytes_of(words), "lengths": words.sizes}

    def _restore(self, fields: dict[str, Any]) -> None:
        Lexicon.__init__(self)
        ends = np.cumsum(fields["lengths"])
        self.number(with_slack(Texts(fields["bytes"], ends - fields["lengths"], ends)), add=True)

    def _number(self, words: Texts, add: bool, ids: Int32s) -> None:
        kernels.lexicon.number_words(
            words.data,
            words.starts,
            words.ends,
            add,
            interning.HASH_MULTIPLIER,
            self._sizes,
            self._slots,
            self._records,
            ids,
        )

    def _make_room(self, words: Texts) -> None:
        # A record has at least three int64s, so the slots stay at most half full.
        needed = int(self._sizes[1] + 3 * len(words) + words.sizes.sum() // 8)
        if needed > len(self._records):
            capacity, used = _capacity_for(needed), self._sizes[1]
            # The old arrays go first, to keep the peak low. Each record is rewritten where it lies.
            del self._slots
            records = np.empty(capacity, np.int64)
            records[:used], self._records = self._records[:used], records
            known, self._slots = self.words(), empty_slots(capacity // 3)
            self._sizes[:] = 0
            self._number(known, True, np.empty(len(known), np.int32))


class PairTable(Stored):
    """Numbers distinct pairs of ids from 0 on. Room for the `expected` ones saves growing."""

    def __init__(self, expected: int = 0) -> None:
        self._clear(min(max(expected, 1), MAX_ENTRIES))

    @property
    def pairs(self) -> tuple[Int32s, Int32s]:
        """The left and the right halves, in the order of the pairs' numbers."""
        return self.pairs_at(slice(self.count))

    def pairs_at(self, numbers: slice | Int32s) -> tuple[Int32s, Int32s]:
        keys = self._keys[: self.count][numbers]
        return (keys >> 32).astype(np.int32), keys.astype(np.int32)

    def number(self, lefts: Int32s, rights: Int32s, *, add: bool) -> Int32s:
        """Each pair's number; -1 if a half is negative, or if it is new and `add` is off."""
        numbers = np.empty(len(lefts), np.int32)
        assert len(lefts) == len(rights)
        if not add:
            multiplier, waiting = interning.HASH_MULTIPLIER, np.empty(_PROBED_TOGETHER, np.int32)
            kernels.ngram_numbers.find_pairs(
                lefts, rights, multiplier, self._slots, self._keys, waiting, numbers
            )
            return numbers
        for batch in _batches(len(lefts)):
            if (needed := self.count + len(lefts[batch])) > len(self._keys):
                self._refill(*self.pairs, needed)
            self._add(lefts[batch], rights[batch], numbers[batch])
        return numbers

    def _stored_fields(self) -> dict[str, Any]:
        lefts, rights = self.pairs
        return {"lefts": lefts, "rights": rights}

    def _restore(self, fields: dict[str, Any]) -> None:
        self._refill(fields["lefts"], fields["rights"], len(fields["lefts"]))

    def _clear(self, capacity: int) -> None:
        self.count = 0
        self._slots, self._keys = empty_slots(capacity), np.empty(capacity, np.int64)

    def _refill(self, lefts: Int32s, rights: Int32s, room: int) -> None:
        self._clear(_capacity_for(room))
        self._add(lefts, rights, np.empty(len(lefts), np.int32))

    def _add(self, lefts: Int32s, rights: Int32s, numbers: Int32s) -> None:
        self.count = kernels.ngram_numbers.number_pairs(
            lefts, rights, interning.HASH_MULTIPLIER, self.count, self._slots, self._keys, numbers
        )
