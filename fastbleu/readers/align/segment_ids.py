"""The ids of segments, kept in arrays: a Python dictionary would outweigh the text itself."""

import numpy as np

from fastbleu.arrays import Array, Int64s
from fastbleu.checks.files import (
    UnrelatedIds,
)
from fastbleu.checks.findings import Fault, Finding
from fastbleu.errors import Hint, InputError, Option
from fastbleu.matching.hash_tables import Lexicon, with_slack
from fastbleu.readers.io.cells import first_difference, packed, whole_numbers
from fastbleu.readers.io.parsed import Parsed
from fastbleu.text.texts import Texts

_SHOWN_CHARACTERS = 100
_SAMPLED_IDS = 64


def numbered(ids: Texts, known: Lexicon | None = None) -> Int64s:
    """Gives each distinct id the next number, after those that are `known`."""
    return (known or Lexicon()).number(with_slack(packed(ids)), add=True).astype(np.int64)


def with_room(array: Array, length: int) -> Array:
    """The same array, or a longer one that goes on in zeros."""
    if length <= len(array):
        return array
    longer = np.zeros(length + length // 4, array.dtype)
    longer[: len(array)] = array
    return longer


def shown(ids: Texts, row: int) -> str:
    return repr(ids[row : row + 1].openings(_SHOWN_CHARACTERS)[0])


def repeated_id(name: str, spelled: str, ranked: bool) -> InputError:
    if ranked:
        return InputError(
            f"{name} has the id {spelled} again, after other ids",
            hint="an id's lines belong together; if several runs were joined, score each by itself",
        )
    return InputError(f"{name} has the id {spelled} more than once")


def other_ids(parts: list[Parsed], first: int) -> list[Finding]:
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
            if len(ids) == 1 and not name.strip().isalpha():
                continue  # one row cannot show whether a column such as "run_id" is a row's own
            problem = (
                f"the tables are paired by position, but in row {first + row + 1:,} their "
                f"column {name!r} holds {shown(ids, row)} and {shown(match, row)}"
            )
            if (whole_numbers(ids) < 0).all() != (whole_numbers(match) < 0).all():
                # Numbers beside names, such as a server's own ids, say nothing about the order.
                return [UnrelatedIds(problem, hint="check that they are in the same order")]
            return [
                Fault(problem, hint=Hint.naming("join them with {}", Option("id_column", name)))
            ]
    return []


def _distinct(ids: Texts) -> bool:
    sample = ids[:_SAMPLED_IDS].openings(_SHOWN_CHARACTERS)
    return len(set(sample)) == len(sample)
