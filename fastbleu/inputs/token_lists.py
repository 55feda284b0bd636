"""Python lists of tokens or of ids, as `Tokens`."""

import array
from itertools import chain
from typing import Any

import numpy as np

from fastbleu.arrays import as_array, offsets_of
from fastbleu.errors import InputError, Place
from fastbleu.inputs.containers import checked_lists, is_list, refuse_message
from fastbleu.inputs.list_reading import plain_tokens, snapshot
from fastbleu.inputs.vocabulary import Vocabulary
from fastbleu.text.tokens import IDS, Numbering, Tokens


def tokens_of_lists(rows: tuple[Any, ...], name: str, vocabulary: Numbering | None) -> Tokens:
    """Lists of integers are ids already. Other tokens are numbered, in `vocabulary` if given."""
    if (tokens := plain_tokens(rows, vocabulary)) is not None:
        return tokens
    rows = snapshot(checked_lists(rows, name))
    first = next(chain.from_iterable(rows), None)
    if hasattr(first, "__index__") and not is_list(first):
        return _tokens_of_ids(rows, name)
    refuse_message(first, name)
    return (vocabulary or Vocabulary()).encode_lists(rows, name)


def _tokens_of_ids(rows: tuple[Any, ...], name: str) -> Tokens:
    lists = (as_array(row, name).tolist() if hasattr(row, "ndim") else row for row in rows)
    try:
        ids = np.frombuffer(array.array("q", chain.from_iterable(lists)), np.int64)
    except (TypeError, OverflowError) as error:
        raise InputError(f"{name} must hold 64-bit integer ids throughout: {error}") from error
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    offsets = offsets_of(lengths)
    if ids.min(initial=0) < 0:
        found = np.argmax(ids < 0)
        row = np.searchsorted(offsets, found, "right") - 1
        raise InputError(
            f"the negative id {ids[found]} is no token",
            place=Place(name, int(row), int(found - offsets[row])),
            hint="if it is padding, remove it first, "
            f"or for rows of one length give fb.padded pad_id={ids[found]}",
        )
    return Tokens(ids, offsets[:-1], lengths, IDS)
