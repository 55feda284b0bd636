"""References in the shapes that callers give, as flat rows in groups."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np

from fastbleu.arrays import Int64s
from fastbleu.errors import InputError, counted
from fastbleu.inputs.containers import (
    Column,
    Rows,
    column_of,
    describe,
    is_list,
    is_missing,
    refuse_message,
    strings_of,
)
from fastbleu.inputs.corpus import groups_of, interleaved
from fastbleu.inputs.list_reading import measured, plain_tokens
from fastbleu.inputs.token_lists import tokens_of_lists
from fastbleu.stored import Stored
from fastbleu.text.texts import Strings, Texts
from fastbleu.text.tokens import Numbering, TokenGrid, Tokens


@dataclass(frozen=True, eq=False, repr=False)
class References(Stored):
    """References given as sacrebleu takes them: one list for each reference file."""

    _streams: tuple[Column, ...]

    def __post_init__(self) -> None:
        given = column_of(self._streams, "streams")
        if not isinstance(given, tuple) or not given:
            raise InputError("streams must be a list of one or more lists of references")
        columns = tuple(column_of(stream, f"streams[{k}]") for k, stream in enumerate(given))
        for number, column in enumerate(columns, 1):
            if len(column) != len(columns[0]):
                raise InputError(
                    f"reference stream 1 has {counted(len(columns[0]), 'segment')}, "
                    f"but stream {number} has {len(column):,}"
                )
        object.__setattr__(self, "_streams", columns)

    @classmethod
    def from_streams(cls, streams: Iterable[Any]) -> "References":
        """`streams[k][i]` is the k-th reference of segment i, or None where it has none."""
        return cls(streams)  # type: ignore[arg-type]

    def __len__(self) -> int:
        return len(self._streams[0])

    def __repr__(self) -> str:
        return f"<References: {counted(len(self._streams), 'stream')} of {len(self):,}>"


class Grouped(NamedTuple):
    """Segment i has the references from `groups[i]` to `groups[i + 1]`."""

    rows: Rows
    groups: Int64s


GivenReferences = Column | References | TokenGrid


def given_references(value: Any, name: str = "references") -> GivenReferences:
    """References in a form that has a length and can be read again."""
    return value if isinstance(value, References | TokenGrid) else column_of(value, name)


def allow_unanswered(metrics: Sequence[object]) -> bool:
    """Whether, to all these metrics, no references mean a question that has no answer."""
    return bool(metrics) and all(
        getattr(metric, "allows_no_reference", False) for metric in metrics
    )


def grouped(given: GivenReferences, like: Rows, unanswered: bool = False) -> tuple[Rows, Int64s]:
    """Flat references and their groups. The hypotheses, `like`, decide what a list means.

    If `unanswered`, an empty list of references stands for one that is empty.
    """
    if isinstance(given, TokenGrid):
        return given.rows[given.present.reshape(-1)], groups_of(given.present.sum(axis=1))
    if isinstance(given, References):
        return _from_streams(given._streams, like)
    if not isinstance(given, tuple):
        return given, np.arange(len(given) + 1)
    if isinstance(like, Tokens):
        if plain := _plain_lists(given, like):
            return plain
        cells = [cell if _holds_token_lists(cell) else (cell,) for cell in given]
    elif (strings := Strings.locate(given)) is not None:
        return strings, np.arange(len(given) + 1)
    elif set(map(type, given)) <= {list, tuple}:
        cells = list(given)
    else:
        cells = [cell if is_list(cell) else (cell,) for cell in given]
    counts = np.fromiter(map(len, cells), np.int64, len(cells))
    if unanswered and not counts.all():
        cells, counts = [cell if len(cell) else ("",) for cell in cells], np.maximum(counts, 1)
    return _from_flat(tuple(chain.from_iterable(cells)), counts, like)


def _plain_lists(given: tuple[Any, ...], like: Tokens) -> tuple[Rows, Int64s] | None:
    """The usual shapes, a list of tokens or of such lists for each segment, read in bulk."""
    if not given or not _holds_token_lists(given[0]):
        tokens = plain_tokens(given, like.vocabulary)
        return None if tokens is None else (tokens, np.arange(len(given) + 1))
    if not (found := measured(given)) or not found[1].all():
        return None
    cells, counts = found
    tokens = plain_tokens(tuple(chain.from_iterable(cells)), like.vocabulary)
    return None if tokens is None or len(tokens) != counts.sum() else (tokens, groups_of(counts))


def _holds_token_lists(cell: Any) -> bool:
    if not is_list(cell) or not len(cell):
        return False
    first = next(iter(cell))
    return not isinstance(first, str) and (is_list(first) or is_missing(first))


def _vocabulary_for(like: Rows) -> Numbering | None:
    return like.vocabulary if isinstance(like, Tokens) else None


def _from_streams(streams: tuple[Column, ...], like: Rows) -> tuple[Rows, Int64s]:
    counts = np.full(len(streams[0]), len(streams))
    if any(isinstance(stream, tuple) for stream in streams):
        streams = tuple(
            tuple(stream.strings()) if isinstance(stream, Strings | Texts) else stream
            for stream in streams
        )
    lists = [stream for stream in streams if isinstance(stream, tuple)]
    if len(lists) == len(streams):
        flat = lists[0] if len(lists) == 1 else tuple(chain.from_iterable(zip(*lists, strict=True)))
        return _from_flat(flat, counts, like)
    rows = [
        tokens_of_lists(stream, "references", _vocabulary_for(like))
        if isinstance(stream, tuple)
        else stream
        for stream in streams
    ]
    return interleaved(rows), groups_of(counts)


def _from_flat(flat: tuple[Any, ...], counts: Int64s, like: Rows) -> tuple[Rows, Int64s]:
    """Drop the missing references, and check that the rest are of the hypotheses' kind."""
    wants_tokens = isinstance(like, Tokens)
    if not wants_tokens and (strings := Strings.locate(flat)) is not None:
        return strings, groups_of(counts)
    if wants_tokens and (tokens := plain_tokens(flat, _vocabulary_for(like))):
        return tokens, groups_of(counts)
    segments = np.repeat(np.arange(len(counts)), counts)
    present = [not is_missing(item) for item in flat]
    flat, segments = tuple(compress(flat, present)), segments[present]
    groups = groups_of(np.bincount(segments, minlength=len(counts)))
    for index, item in enumerate(flat):
        if not (is_list(item) if wants_tokens else isinstance(item, str)):
            refuse_message(item, f"references[{segments[index]}]")
            raise InputError(
                f"references[{segments[index]}] holds {describe(item)}, but the hypotheses are "
                f"{'tokens' if wants_tokens else 'strings'}: give both sides in the same form, "
                "with None for a missing reference"
            )
    if wants_tokens:
        return tokens_of_lists(flat, "references", _vocabulary_for(like)), groups
    return strings_of(flat, "references"), groups
