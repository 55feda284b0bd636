"""The door: hypotheses and references in any accepted form become one checked `Corpus`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from fastbleu.arrays import Int64s
from fastbleu.errors import InputError, counted
from fastbleu.inputs.containers import Rows, column_of, is_list, strings_of
from fastbleu.inputs.corpus import Corpus
from fastbleu.inputs.messages import replies
from fastbleu.inputs.references import GivenReferences, allow_unanswered, given_references, grouped
from fastbleu.inputs.token_lists import tokens_of_lists
from fastbleu.text.tokens import Tokens


def rows_of(value: Any, name: str, like: Rows | None = None) -> Rows:
    """Segments as text or `Tokens`. Token lists are numbered in the vocabulary of `like`."""
    column = column_of(value, name)
    if not isinstance(column, tuple):
        return column
    column = replies(column, lambda row: f"{name}[{row}]")
    if column and is_list(column[0]):
        return tokens_of_lists(column, name, like.vocabulary if isinstance(like, Tokens) else None)
    return strings_of(column, name)


def align(hypotheses: Any, references: Any, metrics: Sequence[object] = ()) -> Corpus:
    given = given_references(references)
    rows = rows_of(hypotheses, "hypotheses", given if isinstance(given, Tokens) else None)
    _check_counts(len(rows), given)
    return paired(rows, *grouped(given, rows, allow_unanswered(metrics)))


def realign(hypotheses: Any, corpus: Corpus) -> Corpus:
    """Other hypotheses for the references of `corpus`."""
    rows = rows_of(hypotheses, "hypotheses", corpus.references)
    if len(rows) != len(corpus):
        raise InputError(_unequal(len(rows), len(corpus)))
    return paired(rows, corpus.references, corpus.groups)


def paired(hypotheses: Rows, references: Rows, groups: Int64s) -> Corpus:
    """A corpus, once both sides are known to be of one kind."""
    if isinstance(hypotheses, Tokens) and isinstance(references, Tokens):
        # Rows with no token at all could have come from anywhere.
        if not hypotheses.sizes[:1].any() and not hypotheses.sizes.any():
            hypotheses = replace(hypotheses, origin=references.origin)
        elif references.sizes[:1].any() or references.sizes.any():
            hypotheses.check_comparable(references)
    elif len(hypotheses) and (isinstance(hypotheses, Tokens) or isinstance(references, Tokens)):
        kinds = [
            "tokens" if isinstance(side, Tokens) else "strings" for side in (hypotheses, references)
        ]
        raise InputError(
            f"the hypotheses are {kinds[0]}, but the references are {kinds[1]}: "
            "give both sides in the same form"
        )
    return Corpus(hypotheses, references, groups)


def _unequal(hypotheses: int, references: int) -> str:
    return (
        f"{counted(hypotheses, 'hypothesis', 'hypotheses')}, "
        f"but references for {counted(references, 'segment')}"
    )


def _check_counts(hypotheses: int, references: GivenReferences) -> None:
    if len(references) == hypotheses:
        return
    message = _unequal(hypotheses, len(references))
    if isinstance(references, tuple) and references:
        if all(
            hasattr(item, "__len__") and not isinstance(item, str) and len(item) == hypotheses
            for item in references
        ):
            message += (
                ": references[i] belongs to hypotheses[i]; for one list per reference file, "
                "as sacrebleu takes them, use fb.References.from_streams(references)"
            )
        elif hypotheses == 1:
            message += ": several references for one hypothesis go in a list of their own"
    raise InputError(message)
