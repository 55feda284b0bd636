"""Lines that open with an id, as in Kaldi's files."""

from fastbleu.readers.formats.base import FileFormat
from fastbleu.readers.formats.lines_with_ids import NAME, LinePattern, all_named

_LINE = LinePattern(r"(?P<id>\S+)(?P<gap>[ \t]*)(?P<text>.*)", "utt-17 text")


def _spots(lines: list[str]) -> bool:
    matches = _LINE.matches(lines)
    with_text = [match for match in matches if match["text"]]
    if not with_text or not all("\t" in match["gap"] for match in with_text):
        return bool(with_text) and all_named(matches, len(lines))
    ids = {match["id"] for match in matches}
    return len(ids) == len(lines) and all(map(NAME.fullmatch, ids))


KEYED = FileFormat(
    "keyed", "text with a column of ids before it", _LINE.blocks, spots=_spots, has_ids=True
)
