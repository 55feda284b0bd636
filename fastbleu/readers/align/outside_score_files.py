"""Files with one segment's score on each line."""

import numpy as np

from fastbleu.arrays import Floats
from fastbleu.errors import InputError
from fastbleu.readers.align.whole_files import read_segments
from fastbleu.readers.options import Reading

_QUOTED_CHARACTERS = 40


def read_scores(path: str, encoding: str, largest: float) -> Floats:
    """Blank lines at the end are no segments."""
    texts = read_segments(path, Reading(encoding=encoding, table_format="lines"))
    lines = [line.removeprefix("\ufeff").strip() for line in texts.strings()]
    while lines and not lines[-1]:
        lines.pop()
    values = np.fromiter(map(_number, lines), np.float64, len(lines))
    for index in np.flatnonzero(~(np.abs(values) <= largest))[:1]:
        raise InputError(
            f"{lines[index][:_QUOTED_CHARACTERS]!r} is not a finite number within ±{largest:g}",
            place=f"{path}, line {index + 1:,}",
            hint="each line holds one segment's score and nothing else, such as -0.25",
        )
    return values


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan
