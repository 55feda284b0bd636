"""The labels of segments' groups: as a file or a column gives them."""

import json
from collections.abc import Hashable
from typing import Any
from unicodedata import normalize

import numpy as np

from fastbleu.errors import Hint, InputError, Option, quoted
from fastbleu.inputs.labels import Labels
from fastbleu.readers.io.parsed import Parsed


def labels_in(cells: list[Any]) -> Labels:
    """Labels that look alike are one. An empty cell is a null, which a text file cannot write."""
    try:
        labels = Labels.of(cells)
    except TypeError:
        odd = next(cell for cell in cells if not isinstance(cell, Hashable))
        raise InputError(
            f"a group's label is a string or a number, not {json.dumps(odd)[:60]}",
            hint="name a path that leads to one value",
        ) from None
    plain = Labels.of(list(map(_plain, labels.values)))
    return Labels(plain.codes[labels.codes], plain.values)


def _plain(label: Hashable) -> Hashable:
    return (normalize("NFC", label.strip()) or None) if isinstance(label, str) else label


def check_same_labels(
    parsed: Parsed, name: str, first: Labels, first_name: str, before: int
) -> None:
    """Refuse a table that has labels, but other ones. Rows that it lacks are not compared.

    `before` counts the segments that came before these.
    """
    if parsed.labels is None:
        return
    own = labels_in(parsed.labels)
    rows = min(len(own.codes), len(first.codes))
    # Compared as text, since CSV has "1" where JSON has 1.
    places = {str(value): place for place, value in enumerate(first.values)}
    codes, expected = (
        np.array([places.get(str(value), -1) for value in labels.values])[labels.codes[:rows]]
        for labels in (own, first)
    )
    differs = codes != expected
    if parsed.absent is not None:
        differs &= ~parsed.absent[:rows]
    if differs.any():
        row = int(differs.argmax())
        ours, theirs = (labels.values[labels.codes[row]] for labels in (own, first))
        raise InputError(
            f"{name} has {_shown(ours)} for segment {before + row + 1:,}, "
            f"but {first_name} has {_shown(theirs)}",
            hint=Hint.naming(
                "group by a column on which the tables agree, or give the labels with {}",
                Option("groups"),
            ),
        )


def _shown(label: Hashable) -> str:
    return "no label" if label is None else f"the label {quoted(label)}"
