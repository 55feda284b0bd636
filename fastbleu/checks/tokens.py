"""Markers and padding in rows of tokens: Python's lists, or a sample of `Tokens`."""

from collections.abc import Collection, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Int64s
from fastbleu.checks.findings import Finding
from fastbleu.checks.markers import SUBWORD_MARKS, marked_side, marker_in
from fastbleu.checks.padding import (
    ROWS_OF_A_BATCH,
    StartId,
    StrayToken,
    framing_ids,
    how_to_remove,
    opens_with_start_id,
    padded_side,
)
from fastbleu.checks.sample import Segments, Side, sampled_sides
from fastbleu.text.tokens import (
    LISTS,
    Tokens,
    in_place,
    is_as_is,
    kept_ends,
    named_padding,
    opening_end_id,
    padding_option,
    signed,
)
from fastbleu.tokenizers.external import COMPILED

# Of a longer row, this many tokens are read at each end.
_END = 256

_SKIP_IN_LISTS = "remove it first, as skip=1 does in fb.padded"


def stray_tokens(corpus: Segments, size: int) -> Finding | None:
    """For a corpus of `Tokens`, from a sample of `size` segments."""
    ours, theirs = corpus.hypotheses, corpus.references
    assert isinstance(ours, Tokens)
    assert isinstance(theirs, Tokens)
    if ours.vocabulary is not None:
        return _stray_words(*sampled_sides(corpus, size))
    if found := _cut_at_start("hypotheses", ours) or _cut_at_start("references", theirs):
        return found
    if _have_odd_ends(ours, size) or _have_odd_ends(theirs, size):
        return _stray_ids(*sampled_sides(corpus, size, first_references=True))
    return None


def stray_in_lists(
    hypotheses: Side, references: Side, separator: str = " ", allowed: Collection[str] = ()
) -> Finding | None:
    """For rows of any tokens. `separator` goes between strings, to look for markers in them."""
    for side in (hypotheses, references):
        try:
            texts = side._replace(rows=list(map(separator.join, side.rows)))
        except TypeError:  # tokens that are not strings spell no marker
            continue
        if found := marked_side(texts, allowed):
            return found
    if found := padded_side(hypotheses, references):
        return found
    if len(hypotheses.rows) == len(references.rows):
        for side, other in ((hypotheses, references), (references, hypotheses)):
            if opens_with_start_id(side.rows, other.rows):
                return _start_id(side, side.rows[0][0], _SKIP_IN_LISTS)
        is_batch = len(hypotheses.rows) >= ROWS_OF_A_BATCH
        if is_batch and (framing := framing_ids([*hypotheses.rows, *references.rows])):
            return _framing(hypotheses, framing, "remove it first")
    return None


def look_plain(rows: Sequence[Any]) -> bool:
    """Whether `stray_in_lists` would find nothing in one segment, at a fraction of its cost."""
    for row in rows:
        if len(row) > 1 and (row[-1] == row[-2] or row[0] == row[1]):
            return False
    try:
        return not marker_in(" ".join(map(" ".join, rows)))
    except TypeError:
        return True


def _stray_words(hypotheses: Side, references: Side) -> Finding | None:
    """For sides whose rows are `Tokens` with a vocabulary."""
    # A tokenizer may have cut a marker into its characters.
    origin = hypotheses.rows.origin
    separator = " " if origin == LISTS else ""
    # Subwords are meant if the caller's own tokenizer made them.
    allowed = () if origin.tokenizer in COMPILED else SUBWORD_MARKS
    sides = (side._replace(rows=_listed(side.rows)) for side in (hypotheses, references))
    return stray_in_lists(next(sides), next(sides), separator, allowed)


def _have_odd_ends(tokens: Tokens, sampled: int) -> bool:
    """Whether `_stray_ids` may find something, at a small part of its cost."""
    ids, starts, lengths = in_place(tokens)
    step = max(1, len(starts) // sampled)
    return bool(kernels.rows.have_odd_ends(signed(ids), starts, lengths, step))


def _stray_ids(hypotheses: Side, references: Side) -> Finding | None:
    """For sides whose rows are `Tokens` of plain ids, with one reference for each hypothesis."""
    sides = hypotheses, references
    if any(is_as_is(side.rows) for side in sides):
        return None
    lists = [_listed(side.rows) for side in sides]

    def cure(side: Side, pad_id: int) -> str:
        return _padding_hint(sides[side.is_references], pad_id)

    ours, theirs = (side._replace(rows=rows) for side, rows in zip(sides, lists, strict=True))
    if found := padded_side(ours, theirs, cure):
        return found
    for side, (rows, others) in zip(sides, (lists, lists[::-1]), strict=True):
        if opens_with_start_id(rows, others, in_array=bool(side.rows.shape)):
            return _start_id(side, rows[0][0], _start_hint(side, rows[0][0]))
    if len(lists[0]) >= ROWS_OF_A_BATCH:
        meant = {*kept_ends(hypotheses.rows), *kept_ends(references.rows)}
        if framing := [one for one in framing_ids([*lists[0], *lists[1]]) if one not in meant]:
            return _framing(hypotheses, framing, _padding_hint(references, *framing))
    return None


def _framing(side: Side, ids: list[int], cure: str) -> Finding:
    """One id alone may be a word, such as "The" or ".", or an end that is meant to be scored."""
    are_both = len(set(ids)) > 1
    return (StartId if are_both else StrayToken)(
        f"the rows of both sides all open or close with the id {ids[0]}, which always matches",
        place=side.place(0),
        hint=f"if it is a start or end id, on both sides {cure}",
        shared=not are_both,  # a fault that takes the hypotheses to show must stop no reward
    )


def _start_id(side: Side, start_id: int, cure: str) -> Finding:
    """It is never `shared`, since it takes both sides to show it."""
    return StartId(
        f"the rows all open with the id {start_id}, which the other side never has",
        place=side.place(0),
        hint=f"if it is a start id, as in T5, {cure}",
    )


def _cut_at_start(side: str, tokens: Tokens) -> Finding | None:
    if (end_id := opening_end_id(tokens)) is None or not len(tokens):
        return None
    return StartId(
        f"the {side} all open with the end id {end_id}, so they are empty",
        hint=f"if it is the decoder's start id, as in BART, {_skip_hint(tokens)}",
        shared=side == "references",
    )


def _padding_hint(side: Side, *pad_ids: int) -> str:
    if not side.rows.shape:
        return how_to_remove(side, pad_ids if len(pad_ids) > 1 else pad_ids[0])
    option = f"give fb.padded {padding_option(side.rows, *pad_ids)}"
    return option if named_padding(side.rows) else f"{option}, and no lengths="


def _start_hint(side: Side, start_id: int) -> str:
    if not side.rows.shape:
        return _SKIP_IN_LISTS
    follows_padding = len(set(_first_columns(side.rows).tolist())) > 1
    return _padding_hint(side, start_id) if follows_padding else _skip_hint(side.rows)


def _skip_hint(tokens: Tokens) -> str:
    return f"drop it with skip={_first_columns(tokens).min() + 1}"


def _first_columns(tokens: Tokens) -> Int64s:
    return in_place(tokens)[1] % tokens.shape[-1]


def _listed(tokens: Tokens) -> list[list[Any]]:
    ids, starts, lengths = in_place(tokens)
    rows = [
        ids[start:end]
        if end - start <= 2 * _END
        else ids[np.r_[start : start + _END, end - _END : end]]
        for start, end in zip(starts.tolist(), (starts + lengths).tolist(), strict=True)
    ]
    kept = np.concatenate(rows)
    flat = kept.tolist() if tokens.vocabulary is None else tokens.vocabulary.spelled(kept)
    return [flat[start:end] for start, end in pairwise(accumulate(map(len, rows), initial=0))]
