"""The transcripts of sclite and Tercom, with an id in brackets at the end of each line."""

from fastbleu.readers.formats.base import FileFormat
from fastbleu.readers.formats.lines_with_ids import LinePattern, all_named

_LINE = LinePattern(r"(?P<text>.*)\((?P<id>[^()\s]+)(?: +-?[0-9]+)?\)", "text (utt-17)")


def _spots(lines: list[str]) -> bool:
    return all_named(_LINE.matches(lines), len(lines))


TRN = FileFormat(
    "trn",
    "a transcript with an id at the end of each line",
    _LINE.blocks,
    spots=_spots,
    has_ids=True,
)
