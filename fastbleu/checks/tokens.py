"""Markers and padding in rows of tokens: Python's lists, or a sample of `Tokens`."""

from collections.abc import Collection, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from fastbleu import kernels
from fastbleu.checks.findings import Finding
from fastbleu.checks.markers import SUBWORD_MARKS, marked_side, marker_in
from fastbleu.checks.padding import (
    ROWS_OF_A_BATCH,
    StrayToken,
    framing_ids,
    opens_with_start_id,
    padded_side,
    padding_finding,
    padding_in,
)
from fastbleu.checks.sample import Segments, Side, sampled_sides
from fastbleu.text.tokens import (
    LISTS,
    Tokens,
    in_place,
    kept_ends,
    named_padding,
    padding_option,
    signed,
)
from fastbleu.tokenizers.rules import BUILT_IN

# Of a longer row, this many tokens are read at each end.
_END = 256


def stray_tokens(corpus: Segments, size: int) -> Finding | None:
    """For a corpus of `Tokens`, from a sample of `size` segments."""
    ours, theirs = corpus.hypotheses, corpus.references
    assert isinstance(ours, Tokens)
    assert isinstance(theirs, Tokens)
    if ours.vocabulary is not None:
        return _stray_words(*sampled_sides(corpus, size))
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
    if len(hypotheses.rows) == len(references.rows) >= ROWS_OF_A_BATCH:
        for side, other in ((hypotheses, references), (references, hypotheses)):
            if opens_with_start_id(side.rows, other.rows):
                return _start_id(side, side.rows[0][0], "remove it first")
        if framing := framing_ids([*hypotheses.rows, *references.rows]):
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
    allowed = () if origin.tokenizer in BUILT_IN else SUBWORD_MARKS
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
    lists = [_listed(side.rows) for side in sides]
    if found := padding_in(lists):
        side = sides[found.side]
        if named_padding(side.rows) is None:  # `padded` has warned already
            return None
        hint = _padding_hint(side.rows, found.token)
        return padding_finding(found.token, side.place(found.row), hint, shared=side.is_references)
    for side, (rows, others) in zip(sides, (lists, lists[::-1]), strict=True):
        if (side.rows.shape or len(rows) >= ROWS_OF_A_BATCH) and opens_with_start_id(rows, others):
            return _start_id(side, rows[0][0], _start_hint(side.rows, rows[0][0]))
    if len(lists[0]) >= ROWS_OF_A_BATCH:
        meant = {*kept_ends(hypotheses.rows), *kept_ends(references.rows)}
        if framing := [one for one in framing_ids([*lists[0], *lists[1]]) if one not in meant]:
            return _framing(hypotheses, framing, _padding_hint(references.rows, *framing))
    return None


def _framing(side: Side, ids: list[int], cure: str) -> Finding:
    return StrayToken(
        f"the rows of both sides all open or close with the id {ids[0]}, which always matches",
        place=side.place(0),
        hint=f"if it is a start or end id, on both sides {cure}",
        shared=True,
    )


def _start_id(side: Side, start_id: int, cure: str) -> Finding:
    return StrayToken(
        f"the rows all open with the id {start_id}, which the other side never has",
        place=side.place(0),
        hint=f"if it is a start id, as in T5, {cure}",
        shared=side.is_references,
    )


def _padding_hint(tokens: Tokens, *pad_ids: int) -> str:
    option = f"give fb.padded {padding_option(tokens, *pad_ids)}"
    if not tokens.shape:
        return f"remove it first, or for rows of one length {option}"
    return option if named_padding(tokens) else f"{option}, and no lengths="


def _start_hint(tokens: Tokens, start_id: int) -> str:
    if not tokens.shape:
        return "remove it first"
    columns = set((in_place(tokens)[1] % tokens.shape[-1]).tolist())
    if len(columns) > 1:  # it follows padding on the left
        return _padding_hint(tokens, start_id)
    return f"drop it with skip={columns.pop() + 1}"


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
