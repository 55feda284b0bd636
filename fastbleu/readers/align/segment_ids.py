"""The ids of segments, kept in arrays: a Python dictionary would outweigh the text itself."""

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Array, Int64s
from fastbleu.errors import Hint, InputError, InputWarning, Option
from fastbleu.inputs.advice import Advice
from fastbleu.readers.io.cells import first_difference
from fastbleu.readers.io.parsed import Parsed
from fastbleu.text.texts import Texts

# The kind of advice that `id_advice` gives.
OTHER_IDS = "other ids"

_SHOWN_CHARACTERS = 100
_SAMPLED_IDS = 64


class Numbering:
    """Gives each distinct id the next number."""

    def __init__(self) -> None:
        self.count = 0
        self._known = np.empty(0, np.uint8)
        self._offsets = np.zeros(1, np.int64)
        self._slots = np.empty(0, np.int64)

    def numbers(self, ids: Texts) -> Int64s:
        most = self.count + len(ids)
        self._known = with_room(self._known, self._offsets[self.count] + ids.sizes.sum())
        self._offsets = with_room(self._offsets, most + 1)
        if 3 * most >= 2 * len(self._slots):
            self._slots = np.full(1 << (3 * most // 2 + 1).bit_length(), -1, np.int64)
            known, self.count = self.ids, 0
            self._number(known)
        return self._number(ids)

    @property
    def ids(self) -> Texts:
        """The id of each number."""
        return Texts(self._known, self._offsets[: self.count], self._offsets[1 : self.count + 1])

    def _number(self, ids: Texts) -> Int64s:
        numbers = np.empty(len(ids), np.int64)
        table = self.count, self._known, self._offsets, self._slots
        self.count = kernels.segment_ids.number(ids.data, ids.starts, ids.ends, *table, numbers)
        return numbers


def with_room(array: Array, length: int) -> Array:
    """The same array, or a longer one that goes on in zeros."""
    if length <= len(array):
        return array
    longer = np.zeros(length + length // 4, array.dtype)
    longer[: len(array)] = array
    return longer


def whole_numbers(ids: Texts) -> Int64s:
    """The value of each id that is all digits, and -1 for any other."""
    values = np.empty(len(ids), np.int64)
    kernels.segment_ids.whole_numbers(ids.data, ids.starts, ids.ends, values)
    return values


def shown(ids: Texts, row: int) -> str:
    return repr(ids[row : row + 1].openings(_SHOWN_CHARACTERS)[0])


def repeated_id(name: str, spelled: str, ranked: bool) -> InputError:
    if ranked:
        return InputError(
            f"{name} has the id {spelled} again, after other ids",
            hint="an id's lines belong together; if several runs were joined, score each by itself",
        )
    return InputError(f"{name} has the id {spelled} more than once")


def id_advice(parts: list[Parsed], first: int) -> Advice:
    """For tables paired by position: whether their own ids say that the rows do not match."""
    tables = [part.id_like for part in parts if part.id_like]
    for other in tables[1:]:
        theirs = {name.strip().casefold(): ids for name, ids in other.items()}
        shared = [
            (name, ids, match, first_difference(ids, match))
            for name, ids in tables[0].items()
            if (match := theirs.get(name.strip().casefold()))
            and _distinct(ids)
            and _distinct(match)
        ]
        # One column that agrees proves the rows right, whatever the others hold.
        if shared and all(row is not None for *_, row in shared):
            name, ids, match, row = shared[0]
            assert row is not None
            return {
                OTHER_IDS: InputWarning(
                    f"the tables are paired by position, but in row {first + row + 1:,} their "
                    f"column {name!r} holds {shown(ids, row)} and {shown(match, row)}",
                    hint=Hint.naming("join them with {}", Option("id_column", name)),
                )
            }
    return {}


def _distinct(ids: Texts) -> bool:
    sample = ids[:_SAMPLED_IDS].openings(_SHOWN_CHARACTERS)
    return len(set(sample)) == len(sample)
