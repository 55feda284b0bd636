"""Strings, token lists or `Tokens`, read a chunk at a time as the bytes of each word."""

from collections.abc import Callable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from fastbleu.arrays import Array, Int64s
from fastbleu.errors import InputError
from fastbleu.inputs.align import rows_of
from fastbleu.inputs.chunks import chunks_of
from fastbleu.inputs.containers import checked_lists, column_of, describe, is_list
from fastbleu.inputs.list_reading import measured, slices_of, snapshot, words_in
from fastbleu.matching.hash_tables import with_slack
from fastbleu.text.texts import Strings, Text, Texts
from fastbleu.text.tokens import IDS, LISTS, Origin, Tokens, packed
from fastbleu.tokenizers.units import Words


class WordRows(NamedTuple):
    """The words of all the rows in turn, in data that ends in slack, and how many each row has."""

    words: Texts
    lengths: Int64s

    def row_of_first(self, flags: Array) -> int | None:
        """The row of the first word that is flagged, if any is."""
        if not flags.any():
            return None
        return int(np.searchsorted(np.cumsum(self.lengths), flags.argmax(), "right"))


class WordChunks(NamedTuple):
    """`read` takes one of `slices`, on any thread."""

    slices: list[slice]
    read: Callable[[slice], WordRows]
    origin: Origin
    from_strings: bool = False


def word_chunks(texts: Any, unit: Words) -> WordChunks:
    column = column_of(texts, "texts")
    if isinstance(column, tuple) and column and is_list(column[0]):
        unit.check_suits_tokens()
        lists = measured(column) or measured(tuple(map(_as_list, checked_lists(column, "texts"))))
        assert lists
        if isinstance(next(chain.from_iterable(lists[0]), ""), str):
            return _of_lists(*lists)
        column = lists[0]
    found = rows_of(column, "texts")
    if not isinstance(found, Tokens):
        return _of_text(found, unit)
    unit.check_suits_tokens()
    return _of_ids(found) if found.vocabulary is None else _of_encoded(found)


def words_of(text: Text, unit: Words) -> WordRows:
    data, starts, ends, offsets = unit.cut(text.utf8())
    return WordRows(Texts(data, starts.astype(np.int64), ends.astype(np.int64)), np.diff(offsets))


def origin_of(unit: Words) -> Origin:
    return Origin(unit.label, unit.lowercase, unit.normalize)


def _of_text(text: Text, unit: Words) -> WordChunks:
    return WordChunks(
        chunks_of(text.sizes), lambda chunk: words_of(text[chunk], unit), origin_of(unit), True
    )


def _as_list(row: Any) -> list[Any]:
    return row.tolist() if hasattr(row, "tolist") else list(row)


def _of_lists(rows: tuple[Any, ...], lengths: Int64s) -> WordChunks:
    def read(chunk: slice) -> WordRows:
        if (words := words_in(rows[chunk], lengths[chunk])) is not None:
            return WordRows(words, lengths[chunk])
        lists = snapshot(rows[chunk])
        sizes = np.fromiter(map(len, lists), np.int64, len(lists))
        return WordRows(_encoded(tuple(chain.from_iterable(lists))), sizes)

    return WordChunks(slices_of(lengths), read, LISTS)


def _of_encoded(tokens: Tokens) -> WordChunks:
    assert tokens.vocabulary is not None
    words = _encoded(tuple(tokens.vocabulary.words))

    def read(chunk: slice) -> WordRows:
        return WordRows(words[packed(tokens[chunk])[0].flat], tokens.sizes[chunk])

    return WordChunks(slices_of(tokens.sizes), read, tokens.origin)


def _of_ids(tokens: Tokens) -> WordChunks:
    """An id's eight bytes are its word."""

    def read(chunk: slice) -> WordRows:
        data = tokens[chunk].flat_ids().view(np.uint8)
        starts = np.arange(0, len(data), 8)
        return WordRows(with_slack(Texts(data, starts, starts + 8)), tokens.sizes[chunk])

    return WordChunks(slices_of(tokens.sizes), read, IDS)


def _encoded(words: tuple[Any, ...]) -> Texts:
    if (strings := Strings.locate(words)) is None:
        wrong = next(word for word in words if not isinstance(word, str))
        raise InputError(
            f"tokens must be all strings or all integer ids, but one is {describe(wrong)}"
        )
    return with_slack(strings.utf8())
