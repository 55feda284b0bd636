"""Several candidates for each segment, in the shapes that callers give, as flat rows in pools."""

from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np

from fastbleu.arrays import Array, Floats, Int64s, as_array, offsets_of
from fastbleu.errors import InputError, counted
from fastbleu.inputs.containers import Rows, column_of, describe, is_list, refuse_message
from fastbleu.inputs.messages import answers
from fastbleu.inputs.token_lists import tokens_of_lists
from fastbleu.text.texts import Strings, Texts
from fastbleu.text.tokens import TokenGrid, Tokens

_LISTS_OF_NUMBERS = "weights must hold a list of numbers for each pool"


@dataclass(frozen=True, eq=False)
class Pools:
    """Pool i has the rows from `bounds[i]` to `bounds[i + 1]`.

    Pools from a padded array have `present`: for each row, whether it is more than padding.
    """

    rows: Rows
    bounds: Int64s
    present: Array | None = None

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @property
    def counts(self) -> Int64s:
        return self.bounds[1:] - self.bounds[:-1]

    def shaped(self, values: Floats) -> list[Floats] | Floats:
        """A value for each row, as an array for each pool, or as `[N, K]` for padded pools."""
        if self.present is not None:
            return values.reshape(len(self), self.bounds[1])
        return [values[start:end] for start, end in pairwise(self.bounds.tolist())]


def pools_of(value: Any, name: str, like: Rows | None = None, *, are_texts: bool = False) -> Pools:
    """One or more pools. Token lists are numbered in the vocabulary of `like`.

    If the candidates `are_texts`, an empty list is a conversation, and not a row of tokens.
    """
    if isinstance(value, Pools):
        pools = value
    elif isinstance(value, TokenGrid):
        bounds = np.arange(len(value) + 1) * value.present.shape[1]
        pools = Pools(value.rows, bounds, value.present.reshape(-1))
    else:
        pools = _from_lists(_listed(value, name), name, like, are_texts)
    if not len(pools):
        raise InputError(f"{name} is empty: there are no segments to score")
    return pools


def weights_of(given: Any, samples: Pools) -> Floats:
    """A weight for each row: 0 for padding, and at most 1 so that no sum can overflow."""
    weights = np.ones(len(samples.rows)) if given is None else _flat_weights(given, samples)
    if samples.present is not None:
        weights[~samples.present] = 0
    if len(unfit := np.flatnonzero(~np.isfinite(weights) | (weights < 0))):
        raise InputError(
            f"weights{_place(unfit[0], samples.bounds)} is {weights[unfit[0]]}, but a weight is a "
            "finite number, 0 or more: for log-probabilities, take the exponential first"
        )
    largest = np.maximum.reduceat(weights, samples.bounds[:-1])
    if not largest.all():
        cause = "only padding" if given is None else "no sample with a weight above 0"
        raise InputError(f"{pool_label(int(largest.argmin()))} has {cause}")
    # Scaling by a power of two changes no ratio, and no tie.
    np.ldexp(weights, np.repeat(-np.frexp(largest)[1], samples.counts), out=weights)
    return weights


def pool_label(index: int) -> str:
    return f"pool {index + 1:,} (index {index})"


def _place(row: int | np.integer[Any], bounds: Int64s) -> str:
    pool = np.searchsorted(bounds, row, "right") - 1
    return f"[{pool}][{row - bounds[pool]}]"


def _listed(value: Any, name: str) -> tuple[Any, ...]:
    """Each pool as a list, or each as `Tokens`."""
    pools = column_of(value, name)
    if not isinstance(pools, tuple):
        raise InputError(
            f"{name} has one row for each segment, but a pool has several: give a list of pools, "
            "or reshape padded ids to [N, K, L]"
        )
    if set(map(type, pools)) <= {list, tuple}:
        return pools
    for index, pool in enumerate(pools):
        if isinstance(pool, str):
            raise InputError(
                f"{name}[{index}] is a string, but a pool is a list of texts: "
                f"for a single pool, pass [{name}]"
            )
    columns = [column_of(pool, f"{name}[{index}]") for index, pool in enumerate(pools)]
    if len({isinstance(column, Tokens) for column in columns}) > 1:
        raise InputError(f"some of the {name} are encoded and others are not")
    return tuple(pool.strings() if isinstance(pool, Strings | Texts) else pool for pool in columns)


def _from_lists(pools: tuple[Any, ...], name: str, like: Rows | None, are_texts: bool) -> Pools:
    bounds = offsets_of(np.fromiter(map(len, pools), np.int64, len(pools)))
    if pools and isinstance(pools[0], Tokens):
        return Pools(Tokens.joined(pools), bounds)
    flat = tuple(chain.from_iterable(pools))
    if (strings := Strings.locate(flat)) is None:
        strings = Strings.locate(flat := answers(flat, are_texts=are_texts))
    if strings is not None:
        return Pools(strings, bounds)
    if not set(map(type, flat)) <= {list, tuple}:
        wants_tokens = is_list(flat[0])
        for row, item in enumerate(flat):
            if not (is_list(item) if wants_tokens else isinstance(item, str)):
                refuse_message(item, f"{name}{_place(row, bounds)}")
                raise InputError(
                    f"{name}{_place(row, bounds)} is {describe(item)}, but a pool holds strings "
                    "or lists of tokens, all of one kind"
                )
    vocabulary = like.vocabulary if isinstance(like, Tokens) else None
    return Pools(tokens_of_lists(flat, name, vocabulary), bounds)


def _flat_weights(given: Any, samples: Pools) -> Floats:
    rectangular = getattr(given, "ndim", 1) > 1
    lists: Any = as_array(given, "weights") if rectangular else column_of(given, "weights")
    for pool, each in enumerate(lists):
        if not is_list(each):
            raise InputError(f"{_LISTS_OF_NUMBERS}, but {pool_label(pool)} has {describe(each)}")
    if len(lists) != len(samples):
        raise InputError(f"{counted(len(samples), 'pool')}, but weights for {len(lists):,}")
    counts = np.fromiter(map(len, lists), np.int64, len(lists))
    if (counts != samples.counts).any():
        pool = int(np.argmax(counts != samples.counts))
        raise InputError(
            f"{pool_label(pool)} has {counted(samples.counts[pool], 'sample')}, "
            f"but {counted(counts[pool], 'weight')}"
        )
    arrays = [lists] if rectangular else [as_array(each, "weights") for each in lists]
    if any(array.dtype.kind not in "biuf" or array.ndim != 1 + rectangular for array in arrays):
        raise InputError(_LISTS_OF_NUMBERS)
    return np.concatenate(arrays, axis=None, dtype=np.float64)
