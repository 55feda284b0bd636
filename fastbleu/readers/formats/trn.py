"""The transcripts of sclite, Sphinx and Tercom, with an id in brackets at the end of each line."""

import re
from collections import Counter

import numpy as np

from fastbleu.checks.ids import is_sure_id, look_like_ids
from fastbleu.readers.formats.base import FileFormat, Source
from fastbleu.readers.formats.lines_with_ids import LinePattern
from fastbleu.readers.formats.sclite_text import with_marks
from fastbleu.readers.io.cells import Cells
from fastbleu.readers.io.line_reader import Lines
from fastbleu.readers.io.parsed import Parsed
from fastbleu.text.alternatives import OPEN
from fastbleu.tokenizers.units import with_rows


class _Transcript(LinePattern):
    def parse(self, source: Source, lines: Lines) -> Parsed:
        parsed = super().parse(source, lines)
        if source.reading.as_is or not source.has_text:
            return parsed
        texts = parsed.columns[0].texts
        places = np.flatnonzero((texts.data == ord("{")) | (texts.data == ord("@")))
        if not len(rows := np.unique(texts.starts.searchsorted(places, "right") - 1)):
            return parsed
        marked = [
            with_marks(source, text, lines.where(row))
            for row, text in zip(rows.tolist(), texts[rows].strings(), strict=True)
        ]
        parsed.has_alternatives = any(OPEN in text for text in marked)
        return parsed.with_columns([Cells(with_rows(texts, rows, marked))])


# Sphinx writes a score after the id.
_LINE = _Transcript(
    r"(?P<text>.*)\((?P<id>[^()\s]+)(?: +-?[0-9.]+)?\)", "text (utt-17)", comment=b";;"
)

# The lines of one id are its references.
_MOST_LINES_OF_AN_ID = 16


def _ids(lines: list[str]) -> list[str]:
    """The distinct ids, if every line ends in one that stands apart from its text."""
    lines = [line for line in lines if not line.startswith(";;")]
    if not all(line.endswith(")") for line in lines):
        return []
    ids = [one["id"] for one in _LINE.matches(lines) if not one["text"][-1:].strip()]
    different = list(dict.fromkeys(ids))
    return different if len(lines) == len(ids) <= _MOST_LINES_OF_AN_ID * len(different) else []


def _may_be(lines: list[str]) -> bool:
    return look_like_ids(_ids(lines))


def _spots(lines: list[str]) -> bool:
    """Ids come in series or in parts, unlike the formulas in "water (H2O)" and "ozone (O3)"."""
    ids = _ids(lines)
    series = Counter(re.sub(r"\d+", "", name) for name in ids)
    lone = [name for name in ids if series[re.sub(r"\d+", "", name)] == 1]
    plain = sum("_" not in name and not is_sure_id(name) for name in lone)
    return look_like_ids(ids) and 2 * plain < len(ids)


TRN = FileFormat(
    "trn",
    "a transcript with an id at the end of each line",
    _LINE.blocks,
    (".trn",),
    spots=_spots,
    may_be=_may_be,
    has_ids=True,
    ignores_case=True,
)
