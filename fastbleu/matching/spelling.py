"""Ids that hold across a whole chunk, with their words, for metrics that look words up."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastbleu.arrays import Array, Int32s, Int64s, offsets_of
from fastbleu.matching.hash_tables import Lexicon, bytes_of, with_slack
from fastbleu.matching.pairs import Pairs
from fastbleu.text.sequences import Spans
from fastbleu.text.texts import Texts
from fastbleu.text.tokens import Tokens, unknown_positions


class Spelled(NamedTuple):
    """Row i is `ids[offsets[i]:offsets[i + 1]]`, and id j stands for `words[j]`.

    Each unknown id of the caller's has an id of its own, past the words and below `distinct`.
    """

    ids: Int32s
    offsets: Int64s
    words: Texts  # their data ends in slack
    distinct: int
    are_ids: bool = False  # the caller gave plain ids, so a word is the eight bytes of one


def spelled_pairs(pairs: Pairs) -> tuple[Spelled, Int64s, Int64s]:
    """The texts that these pairs use, then each pair's hypothesis row and reference row in them."""
    sides = pairs.spans or pairs.tokens
    assert sides is not None
    ours, theirs = pairs.rows
    our_rows, their_rows = (slice(rows.min(), rows.max() + 1) for rows in (ours, theirs))
    texts = spelled([_rows(sides[0], our_rows), _rows(sides[1], their_rows)])
    first_reference = our_rows.stop - our_rows.start
    return texts, ours - our_rows.start, theirs + (first_reference - their_rows.start)


def spelled(sides: Sequence[Spans | Tokens]) -> Spelled:
    """The rows of each side in turn."""
    if tokens := [side for side in sides if isinstance(side, Tokens)]:
        return _spelled_tokens(tokens)
    lexicon, ids, lengths = Lexicon(), [], []
    for text, starts, ends, offsets in (side for side in sides if isinstance(side, Spans)):
        used = slice(offsets[0], offsets[-1])
        words = Texts(text, starts[used].astype(np.int64), ends[used].astype(np.int64))
        ids.append(lexicon.number(words, add=True))
        lengths.append(offsets[1:] - offsets[:-1])
    offsets = offsets_of(np.concatenate(lengths))
    return Spelled(np.concatenate(ids), offsets, with_slack(lexicon.words()), lexicon.count)


def _rows(side: Spans | Tokens, rows: slice) -> Spans | Tokens:
    if isinstance(side, Tokens):
        return side[rows]
    return side._replace(offsets=side.offsets[rows.start : rows.stop + 1])


def _spelled_tokens(sides: list[Tokens]) -> Spelled:
    lexicon = Lexicon()
    given = [side.flat_ids() for side in sides]
    ids = lexicon.number(_as_words(np.concatenate(given)), add=True)
    unknown = np.flatnonzero(np.concatenate(list(map(unknown_positions, sides))))
    ids[unknown] = lexicon.count + np.arange(len(unknown))
    words = lexicon.words()
    # One side's vocabulary may be an earlier copy of the other's, so the highest id decides.
    owner = sides[np.argmax([int(side.max()) if len(side) else -1 for side in given])]
    if owner.vocabulary is not None:
        tokens = owner.vocabulary.spelled(bytes_of(words).view("<u8"))
        words = Texts.of(token if isinstance(token, str) else f"\0{token!r}" for token in tokens)
    offsets = offsets_of(np.concatenate([side.sizes for side in sides]))
    are_ids = owner.vocabulary is None and len(ids) > 0
    return Spelled(ids, offsets, with_slack(words), lexicon.count + len(unknown), are_ids)


def _as_words(ids: Array) -> Texts:
    bounds = np.arange(0, 8 * len(ids) + 1, 8)
    return with_slack(Texts(ids.astype("<u8", copy=False).view(np.uint8), bounds[:-1], bounds[1:]))
