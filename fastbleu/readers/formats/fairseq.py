"""The log of fairseq-generate: hypotheses on D- or else H- lines, references on T- lines."""

import re
from collections.abc import Generator, Iterator, Sequence
from functools import partial

from fastbleu.errors import Hint, InputError
from fastbleu.readers.formats.base import FileFormat, Source
from fastbleu.readers.formats.lines_with_ids import LinePattern
from fastbleu.readers.io.blocks import Block, Blocks, copies, unparsed, until_used
from fastbleu.readers.io.cells import opening_with
from fastbleu.readers.io.line_reader import LineReader, Lines
from fastbleu.readers.io.shards import Shard
from fastbleu.readers.io.streams import opened

_SCORE = r"-?(?:[0-9.]+(?:e[-+]?[0-9]+)?|inf|nan)"
_LINE = LinePattern(
    rf"(?:T|(?P<scored>[DH]))-(?P<id>[0-9]+)(?(scored)\t(?:[^\t\n]*\t|{_SCORE}$)|(?:\t|$))"
    r"(?P<text>.*)",
    "D-12<TAB>-0.4<TAB>text",
)

# About one line in this many is wanted, so buffers are that much larger.
_KINDS_OF_LINE = 4


def _blocks(source: Source, shard: Shard, size: int) -> Blocks:
    return _side(source, _lines(source, [shard], size))


def _both_sides(sources: Sequence[Source], size: int) -> list[Blocks]:
    """The blocks of several sources that are one log."""
    lines = _lines(sources[0], sources[0].shards, size)
    return list(map(_side, sources, copies(lines, len(sources))))


def _lines(source: Source, shards: Sequence[Shard], size: int) -> Generator[Lines, None, None]:
    for shard in shards:
        with opened(shard, source.reading.encoding) as stream:
            reader = LineReader(stream, shard, _KINDS_OF_LINE * size)
            yield from (block.rows for block in reader.blocks(unparsed))


def _side(source: Source, log: Iterator[Lines]) -> Blocks:
    found = False
    for lines in (
        _hypotheses(log) if source.has_hypotheses else (_of_kind(b"T", part) for part in log)
    ):
        found |= bool(lines)
        yield from until_used(Block(lines, partial(_LINE.parse, source)))
    if not found and source.has_hypotheses:
        raise InputError(
            f"{source.name} has no line that opens with D- or H-, as fairseq's hypotheses do",
            hint=Hint.naming("name the file's own format with {}", source.option("format")),
        )
    if not found:
        raise InputError(
            f"{source.name} has no line that opens with T-, as fairseq's references do",
            hint="name a file of references",
        )


def _hypotheses(log: Iterator[Lines]) -> Iterator[Lines]:
    """A D- line follows its H- line at once, so two H- lines show that the log has none."""
    undecided: list[Lines] = []
    for lines in log:
        if detokenized := _of_kind(b"D", lines):
            yield detokenized
            yield from (_of_kind(b"D", later) for later in log)
            return
        undecided += filter(None, [_of_kind(b"H", lines)])
        if sum(map(len, undecided)) > 1:
            break
    yield from undecided
    for lines in log:
        if detokenized := _of_kind(b"D", lines):
            raise InputError(
                f"{detokenized.where(0)} is a D- line, but earlier hypotheses have only H- lines",
                hint="keep one of the two kinds",
            )
        yield _of_kind(b"H", lines)


def _of_kind(letter: bytes, lines: Lines) -> Lines:
    rows = opening_with(lines.raw, letter + b"-")
    after = lines.raw.data[lines.raw.starts[rows] + 2]  # a newline at the least
    return lines[rows[(after >= ord("0")) & (after <= ord("9"))]]


def _spots(lines: list[str]) -> bool:
    """Messages come first. From the first entry on, most lines are entries."""
    entries = [bool(re.match(r"[A-Z]-[0-9]+(?:\t|$)", line)) for line in lines]
    if not any(entries):
        return False
    entries = entries[entries.index(True) :]
    has_text = any(match["text"] for match in _LINE.matches(lines))
    return has_text and 2 * sum(entries) > max(len(entries), min(len(lines), 2))


FAIRSEQ = FileFormat(
    "fairseq",
    "a log of fairseq",
    _blocks,
    spots=_spots,
    has_ids=True,
    is_ranked=True,
    both_sides=_both_sides,
)
