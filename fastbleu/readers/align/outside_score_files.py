"""Files with one segment's score on each line."""

import numpy as np

from fastbleu.arrays import Floats
from fastbleu.errors import InputError
from fastbleu.readers.align.blank_ends import BlankEnd
from fastbleu.readers.align.lengths import no_segments
from fastbleu.readers.formats.batches import blocks_of
from fastbleu.readers.formats.sources import side_source
from fastbleu.readers.io.blocks import Block

_QUOTED_CHARACTERS = 40


def read_scores(path: str, encoding: str, largest: float) -> Floats:
    """Blank lines at the end are no segments."""
    source = side_source(path, encoding)
    parts = BlankEnd(source, map(Block.parsed, blocks_of(source)))
    if not (lines := [line for part in parts for line in part.labels or ()]):
        raise no_segments(source)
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
