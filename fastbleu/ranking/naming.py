"""Short, distinct names for systems, groups and metrics."""

import os
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import takewhile
from typing import Any

from fastbleu.errors import InputError, counted
from fastbleu.metrics.base import Metric, Source
from fastbleu.readers.io.locations import natural_key

# A slash, or a dot that is not a decimal point.
_PATH_BREAK = re.compile(r"(/|(?<!\d)\.|\.(?!\d))")

_NAMES_LISTED = 8

# What a sweep's records and headings hold beside each metric's label, and what they add to it.
_FIELDS = {"rank", "system", "group", "segments", "best rank", "worst rank", "cluster"}
_FIELDS |= {"length ratio", "empty outputs", "set", "sets", "mean rank"}
_SUFFIXES = ("low", "high", "p", "mean of groups", "signature", "interval")


def check_name(
    role: str, name: str, names: Iterable[str], hint: str = "", noun: str = "system"
) -> None:
    if name not in names:
        known = sorted(names, key=natural_key)
        listed = ", ".join(map(repr, known[:_NAMES_LISTED]))
        more = ", ..." if len(known) > _NAMES_LISTED else ""
        raise InputError(
            f"{role} {name!r} is not among the {counted(len(known), noun)}: {listed}{more}",
            hint=hint,
        )


def group_names(labels: Iterable[Hashable]) -> list[str]:
    """Distinct text for each label. None of it is empty, which stands for all the segments."""
    special: dict[Hashable, str] = {None: "(no label)", "": "(empty)"}
    return numbered(special.get(label) or str(label) for label in labels)


def names_of_paths(paths: Sequence[str]) -> list[str]:
    """Distinct paths, less the folders and dotted parts with which they all begin and end."""
    if len(paths) <= 1:
        return list(paths)
    # Pieces alternate with the breaks between them, and each name keeps at least one piece.
    names = [_PATH_BREAK.split(path.replace(os.sep, "/")) for path in paths]
    for _ in ("end", "start"):
        names = [name[::-1] for name in names]
        agreed = takewhile(lambda pieces: len(set(pieces)) == 1, zip(*names, strict=False))
        common = len(list(agreed)) // 2 * 2
        names = [name[common:] for name in names]
    short = ["".join(name) for name in names]
    return short if all(short) else list(paths)


def metric_labels(metrics: Sequence[Metric[Any]]) -> list[str]:
    """Each metric's name, with the settings that tell it from others of that name."""
    fields = [metric.signed(Source()) for metric in metrics]
    values: dict[tuple[str, str], set[object]] = {}
    for metric, own in zip(metrics, fields, strict=True):
        for key, value in own.items():
            values.setdefault((metric.name, key), set()).add(value)

    labels = []
    for metric, own in zip(metrics, fields, strict=True):
        settings = [
            f"{key}:{value}"
            for key, value in own.items()
            if value is not None and len(values[metric.name, key]) > 1
        ]
        labels.append(" ".join([metric.name, *settings]))
    labels = numbered(labels)
    taken = _FIELDS | {f"{label} {end}".casefold() for label in labels for end in _SUFFIXES}
    for label in labels:
        if label.casefold() in taken:
            raise InputError(f"the table has a column {label!r} already", hint="rename the scores")
    return labels


def numbered(names: Iterable[str]) -> list[str]:
    """The second of a name becomes "name #2"."""
    distinct: dict[str, None] = {}
    seen = Counter[str]()
    for name in names:
        unique = name
        while unique in distinct:
            seen[name] += 1
            unique = f"{name} #{seen[name] + 1}"
        distinct[unique] = None
    return list(distinct)
