"""Rows of token ids, and what they remember about where the ids came from."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Array, Int64s, offsets_of, ranges
from fastbleu.errors import InputError, Place, check_integer
from fastbleu.kernels import SLACK
from fastbleu.stored import Format, Stored, adding
from fastbleu.text.sequences import Runs, Sequences


class Numbering(Protocol):
    """What gave tokens their ids: a `Vocabulary`."""

    @property
    def words(self) -> list[Hashable]: ...

    def spelled(self, ids: Array) -> list[Hashable]: ...

    def agrees_with(self, other: Any) -> bool: ...

    def encode_lists(self, rows: Sequence[Collection[Hashable]], name: str) -> "Tokens": ...


@dataclass(frozen=True)
class Origin(Stored):
    """How tokens were made, for the signature."""

    tokenizer: str
    lowercase: bool = False
    normalize: str | None = None

    def __str__(self) -> str:
        options = ["lowercase"] * self.lowercase + [self.normalize] * bool(self.normalize)
        return ", ".join(map(str, [self.tokenizer, *options]))


IDS, LISTS = Origin("ids"), Origin("none")


@dataclass(frozen=True, eq=False, repr=False)
class Tokens(Stored):
    """Row i is `ids[starts[i] : starts[i] + lengths[i]]`.

    Made by `Vocabulary.encode` and `padded`; rows are selected by slice, indices or mask.
    """

    pickle_format = Format(
        adding(_pad_ids=(), _unknown_ids=(), _kept_ends=()), adding(_opening_end_id=None)
    )

    _ids: Array
    _starts: Int64s
    _lengths: Int64s
    origin: Origin = IDS
    vocabulary: Numbering | None = None
    # Of the caller's padded array, to point at a bad id.
    shape: tuple[int, ...] = field(default=())
    # What the caller named as padding, so that a hint can add to it. None stands for `as_is`.
    _pad_ids: tuple[int, ...] | None = ()
    # Ids that match nothing, not even themselves, as `signed` reads them.
    _unknown_ids: tuple[int, ...] = ()
    # End ids that the caller asked to score, so that they get no advice.
    _kept_ends: tuple[int, ...] = ()
    # The end id, if it cut every row at its start although tokens follow.
    _opening_end_id: int | None = None

    def __len__(self) -> int:
        return len(self._starts)

    def __getitem__(self, rows: slice | Sequence[int] | Array) -> "Tokens":
        if not isinstance(rows, slice) and np.ndim(rows) != 1:
            raise TypeError("Tokens take a slice, indices or a mask; one row is tokens[i : i + 1]")
        starts, lengths = (np.ascontiguousarray(of[rows]) for of in (self._starts, self._lengths))
        named = self._pad_ids, self._unknown_ids, self._kept_ends, self._opening_end_id
        return Tokens(self._ids, starts, lengths, self.origin, self.vocabulary, self.shape, *named)

    def __repr__(self) -> str:
        return f"<Tokens: {len(self):,} rows, {self._lengths.sum():,} tokens, tok:{self.origin}>"

    @property
    def lengths(self) -> Int64s:
        """The number of tokens in each row."""
        return self._lengths.copy()

    @property
    def sizes(self) -> Int64s:
        return self._lengths

    def to_padded(self, *, pad_id: int = -1) -> tuple[Array, Int64s]:
        """`[N, L]` ids, padded on the right, and the length of each row."""
        bounds = np.iinfo(self._ids.dtype)
        check_integer("pad_id", pad_id, bounds.min, bounds.max)
        ids = np.full((len(self), self._lengths.max(initial=0)), pad_id, self._ids.dtype)
        ids[np.arange(ids.shape[1]) < self._lengths[:, None]] = self._flat()
        return ids, self.lengths

    @staticmethod
    def joined(parts: Sequence["Tokens"]) -> "Tokens":
        """The rows of each part in turn."""
        for part in parts[1:]:
            parts[0].check_comparable(part)
        ids = np.concatenate([part.flat_ids() for part in parts])
        unknown = parts[0]._unknown_ids
        if any(part._unknown_ids != unknown for part in parts):
            # One part's unknown id may be a word in another, so they all take an unused one.
            unknown = (int(np.setdiff1d(np.arange(len(ids) + 1), signed(ids))[0]),)
            ids[np.concatenate([part._is_unknown(part._flat()) for part in parts])] = unknown[0]
        lengths = np.concatenate([part._lengths for part in parts])
        starts = offsets_of(lengths)[:-1]
        return replace(parts[0], _ids=ids, _starts=starts, _lengths=lengths, _unknown_ids=unknown)

    def check_comparable(self, other: "Tokens") -> None:
        """Refuse two encodings in which equal ids need not be equal tokens."""
        ours, theirs = self.vocabulary, other.vocabulary
        if ours is not theirs and not (ours and theirs and ours.agrees_with(theirs)):
            if ours and theirs:
                raise InputError(
                    "these tokens come from two different vocabularies, so their ids cannot be "
                    "compared: encode both sides with one Vocabulary"
                )
            raise InputError(
                "one side has plain ids and the other has words or a Vocabulary's tokens: "
                "give both sides in the same form"
            )
        if self.origin != other.origin:
            raise InputError(
                f"the two sides were tokenized differently ({self.origin} and {other.origin}): "
                "encode both with the same options"
            )

    def _flat(self) -> Array:
        return self._ids[ranges(self._starts, self._lengths)]

    def flat_ids(self) -> Array:
        """All the rows' ids end to end, in a type that holds any legal id."""
        ids = self._flat()
        if ids.min(initial=0) >= 0 or not (wrong := (ids < 0) & ~self._is_unknown(ids)).any():
            return ids.astype(np.uint64)
        found = ranges(self._starts, self._lengths)[wrong.argmax()]
        row, *rest = map(int, np.unravel_index(found, self.shape))
        negative = int(self._ids[found])
        raise InputError(
            f"the negative id {negative} is no token",
            place=Place("ids", row, rest[-1]),
            hint=f"if it is padding between tokens, give fb.padded mask=ids != {negative}"
            if negative in (self._pad_ids or ())
            else f"if it is padding, give fb.padded {padding_option(self, negative)}",
        )

    def _is_unknown(self, ids: Array) -> Array:
        return np.isin(signed(ids), self._unknown_ids)

    def _gathered(self) -> Sequences | None:
        """The rows end to end as int32, if their ids allow it."""
        ids = np.empty(self._lengths.sum() + SLACK, np.int32)
        offsets = np.empty(len(self._starts) + 1, np.int64)
        fits = kernels.rows.gather(signed(self._ids), self._starts, self._lengths, ids, offsets)
        return Sequences(ids, offsets) if fits else None


@dataclass(frozen=True, eq=False, repr=False)
class TokenGrid(Stored):
    """A padded `[N, R, L]` array: its N x R rows, and which of them are more than padding."""

    rows: Tokens
    present: np.ndarray[Any, np.dtype[np.bool_]]

    def __len__(self) -> int:
        return len(self.present)

    def __repr__(self) -> str:
        return f"<{len(self):,} segments of {self.present.shape[1]:,} padded rows>"


def signed(ids: Array) -> Array:
    """Ids as kernels take them. Only equality matters there, so uint64 is read as int64."""
    return ids.view(np.int64) if ids.dtype == np.uint64 else ids


def in_place(tokens: Tokens) -> tuple[Array, Int64s, Int64s]:
    """The ids as they were given, unchecked, with each row's start and length."""
    return tokens._ids, tokens._starts, tokens._lengths


def unchecked_runs(tokens: Tokens) -> Runs | None:
    """The rows where they lie, unless it is plain at a glance that they must be `packed`."""
    ids, starts, lengths = in_place(tokens)
    if ids.dtype != np.int32 or tokens._unknown_ids or not len(starts):
        return None
    return Runs(ids, starts, lengths) if starts[-1] + lengths[-1] + SLACK <= len(ids) else None


def named_padding(tokens: Tokens) -> tuple[int, ...]:
    return tokens._pad_ids or ()


def is_as_is(tokens: Tokens) -> bool:
    return tokens._pad_ids is None


def opening_end_id(tokens: Tokens) -> int | None:
    return tokens._opening_end_id


def kept_ends(tokens: Tokens) -> tuple[int, ...]:
    return tokens._kept_ends


def padding_option(tokens: Tokens, *pad_ids: int) -> str:
    """The argument of `padded` that names these ids as well as those that were named."""
    every = (*(tokens._pad_ids or ()), *pad_ids)
    return f"pad_id={every if len(every) > 1 else every[0]}"


def has_unknown_ids(rows: object) -> bool:
    """Whether these rows may hold ids that match nothing, so that a row differs from itself."""
    return isinstance(rows, Tokens) and bool(rows._unknown_ids)


def unknown_positions(tokens: Tokens) -> Array:
    """Flags those of `flat_ids` that match nothing."""
    if not tokens._unknown_ids:
        return np.zeros(tokens._lengths.sum(), bool)
    return tokens._is_unknown(tokens._flat())


def packed(*sides: Tokens) -> list[Sequences]:
    """Each side's rows end to end, as int32 ids that are equal where the given ones are.

    Each occurrence of an unknown id gets an id of its own, which no other token has.
    """
    gathered = [rows for side in sides if (rows := side._gathered()) is not None]
    if len(gathered) < len(sides):
        return _renumbered(sides)
    if any(side._unknown_ids for side in sides):
        unused = 1 + max(int(rows.flat.max(initial=0)) for rows in gathered)
        if unused + sum(len(rows.ids) for rows in gathered) > np.iinfo(np.int32).max:
            return _renumbered(sides)
        _set_unknown_apart(sides, [rows.flat for rows in gathered], gathered, unused)
    return gathered


def _renumbered(sides: Sequence[Tokens]) -> list[Sequences]:
    ids = [side.flat_ids() for side in sides]
    distinct, numbers = np.unique(np.concatenate(ids), return_inverse=True)
    parts = np.split(numbers, np.cumsum([len(side) for side in ids])[:-1])
    renumbered = [
        Sequences.of(part, offsets_of(side.sizes)) for part, side in zip(parts, sides, strict=True)
    ]
    _set_unknown_apart(sides, ids, renumbered, len(distinct))
    return renumbered


def _set_unknown_apart(
    sides: Sequence[Tokens], given: list[Array], numbered: list[Sequences], unused: int
) -> None:
    for side, ids, rows in zip(sides, given, numbered, strict=True):
        unknown = np.flatnonzero(side._is_unknown(ids))
        rows.ids[unknown] = np.arange(unused, unused + len(unknown))
        unused += len(unknown)
