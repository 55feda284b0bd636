"""Short, distinct names for systems and for metrics, and the order in which people expect them."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from fastbleu.metrics.base import Metric, Source

# A slash, or a dot that is not a decimal point.
_PATH_BREAK = re.compile(r"(/|(?<!\d)\.|\.(?!\d))")


def natural_key(name: str) -> tuple[list[Any], str]:
    """Sorts "step2" before "step10", and "t0.25" before "t0.5"."""
    parts = re.split(r"(\d+(?:\.\d+)?)", name.casefold())
    return [float(part) if index % 2 else part for index, part in enumerate(parts)], name


def names_of_paths(paths: Sequence[str]) -> list[str]:
    """Distinct paths, less the folders and dotted parts with which they all begin and end."""
    if len(paths) == 1:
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
    fields = [metric.fields(Source()) for metric in metrics]
    values: dict[tuple[str, str], set[object]] = {}
    for metric, own in zip(metrics, fields, strict=True):
        for key, value in own.items():
            values.setdefault((metric.name, key), set()).add(value)

    labels, seen = [], Counter[str]()
    for metric, own in zip(metrics, fields, strict=True):
        settings = [
            f"{key}:{value}"
            for key, value in own.items()
            if value is not None and len(values[metric.name, key]) > 1
        ]
        label = " ".join([metric.name, *settings])
        seen[label] += 1
        labels.append(label if seen[label] == 1 else f"{label} #{seen[label]}")
    return labels
