"""The n-best lists of Moses and Marian."""

from fastbleu.readers.formats.base import FileFormat
from fastbleu.readers.formats.lines_with_ids import LinePattern

_LINE = LinePattern(
    r" *(?P<id>[0-9]+) *\|\|\| *(?P<text>[^|\n]*+(?:\|(?!\|\|)[^|\n]*+)*+).*",
    "0 ||| text ||| features ||| score",
)

NBEST = FileFormat(
    "nbest", "an n-best list", _LINE.blocks, spots=_LINE.fits_all, has_ids=True, is_ranked=True
)
