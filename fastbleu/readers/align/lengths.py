"""How many segments there are in files that pair by position."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fastbleu.errors import Hint, InputError, Option
from fastbleu.readers.align.blank_ends import filled_rows, note_blank_lines
from fastbleu.readers.formats.base import Source, how_to_pair
from fastbleu.readers.formats.sources import own_id_columns
from fastbleu.readers.io.blocks import Block


class Extent(NamedTuple):
    """How many rows a file has, and how many there are up to the last that is not blank."""

    rows: int = 0
    filled: int = 0

    def then(self, other: "Extent") -> "Extent":
        filled = self.rows + other.filled if other.filled else self.filled
        return Extent(self.rows + other.rows, filled)


def extent_of(source: Source, blocks: Iterable[Block]) -> Extent:
    extent = Extent()
    for block in blocks:
        extent = extent.then(Extent(len(block), filled_rows(source, block)))
    return extent


def text_length(source: Source, extent: Extent) -> int:
    if not extent.filled:
        raise InputError(f"{source.name} has no text")
    note_blank_lines(source.name, extent.rows - extent.filled)
    return extent.filled


def common_length(sources: Sequence[Source], extents: Sequence[Extent]) -> int:
    """The number of segments: that of the shortest file, if the others go on only in blanks."""
    length = min(extent.rows for extent in extents)
    files = list(zip(sources, extents, strict=True))
    if any(extent.filled > length for extent in extents):
        longer = next(i for i, extent in enumerate(extents) if extent.filled > length)
        shorter = next(i for i, extent in enumerate(extents) if extent.rows == length)
        problem = ", but ".join(
            f"{source.name} has {source.counted(extent.rows)}"
            for source, extent in (files[i] for i in sorted([shorter, longer]))
        )
        raise InputError(problem, hint=_way_on(files, sources[shorter], sources[longer]))
    for source, extent in files:
        if not extent.rows:
            raise no_segments(source)
    for source, extent in files:
        note_blank_lines(source.name, extent.rows - length)
    return length


def _way_on(
    files: Sequence[tuple[Source, Extent]], shorter: Source, longer: Source
) -> Hint | str | None:
    """The likely reason why two of these files differ in length."""
    if hint := how_to_pair(shorter, longer):
        return hint
    if not (shorter.has_ids or longer.has_ids):
        theirs = own_id_columns(longer)
        if shared := [name for name in own_id_columns(shorter) if name in theirs]:
            return Hint.naming("to pair the rows by id, pass {}", Option("id_column", shared[0]))
    references = [(one, size) for one, size in files if one.has_text and not one.has_hypotheses]
    if any(one is longer and len(one.shards) > 1 for one, _ in references):
        return (
            "the files that one pattern matches are joined end to end; "
            "if they are not shards, give one pattern for each reference"
        )
    if len({size.filled for _, size in references}) > 1:
        problem = "the references differ in length too; if they belong to several test sets, "
        return Hint(
            problem + "score each set by itself",
            problem + "name those with {set}: fastbleu sweep 'refs/{set}.txt' -i 'out/{set}/*'",
        )
    if longer.is_table and not longer.has_ids and any(one is longer for one, _ in references):
        return Hint.naming(
            "if the table has a row for each reference, pass {} with the column that is the same "
            "in all the rows of a segment",
            Option("id_column"),
        )
    return None


def no_segments(source: Source) -> InputError:
    return InputError(f"{source.name} is empty: there are no segments to score")
