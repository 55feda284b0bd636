"""jiwer's outputs: every symbol and every alignment as Python objects, beside the counts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from fastbleu.compat.jiwer.counting import (
    CHARACTERS,
    WORDS,
    Call,
    Sentences,
    Symbols,
    Transform,
    partners_of,
)
from fastbleu.compat.jiwer.transformations import cer_default, wer_default
from fastbleu.errors import InputError

__all__ = ["AlignmentChunk", "CharacterOutput", "WordOutput", "process_characters", "process_words"]

_TYPES = {"equal": "equal", "replace": "substitute", "insert": "insert", "delete": "delete"}


@dataclass
class AlignmentChunk:
    """A run of steps of one `type`: "equal", "substitute", "insert" or "delete".

    As in jiwer, a substitution is made with the type "replace".
    """

    type: str
    ref_start_idx: int
    ref_end_idx: int
    hyp_start_idx: int
    hyp_end_idx: int

    def __post_init__(self) -> None:
        if self.type not in _TYPES:
            raise InputError(f"a chunk's type is one of {', '.join(_TYPES)}, not {self.type!r}")
        if self.ref_start_idx > self.ref_end_idx or self.hyp_start_idx > self.hyp_end_idx:
            raise InputError(f"{self} ends before it starts")
        self.type = _TYPES[self.type]


@dataclass
class _Aligned:
    """Most callers read only the counts, so `alignments` is made when it is first read."""

    references: Symbols
    hypotheses: Symbols
    alignments: list[list[AlignmentChunk]]

    def __getattr__(self, name: str) -> Any:
        if name != "alignments":
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        self.alignments = _alignments(self.references, self.hypotheses)
        return self.alignments


@dataclass
class WordOutput(_Aligned):
    wer: float
    mer: float
    wil: float
    wip: float
    hits: int
    substitutions: int
    insertions: int
    deletions: int


@dataclass
class CharacterOutput(_Aligned):
    cer: float
    hits: int
    substitutions: int
    insertions: int
    deletions: int


def process_words(
    reference: Sentences,
    hypothesis: Sentences,
    reference_transform: Transform = wer_default,
    hypothesis_transform: Transform = wer_default,
) -> WordOutput:
    """The words of each sentence, their alignment, and all the measures."""
    call = Call(WORDS, (reference, hypothesis), (reference_transform, hypothesis_transform))
    counts = call.counts()
    rates = counts.error_rate, counts.mer, 1 - counts.wip, counts.wip
    output = WordOutput(*call.symbols(), [], *rates, **counts._asdict())
    del output.alignments
    return output


def process_characters(
    reference: Sentences,
    hypothesis: Sentences,
    reference_transform: Transform = cer_default,
    hypothesis_transform: Transform = cer_default,
) -> CharacterOutput:
    """The characters of each sentence, their alignment, and the error rate."""
    call = Call(CHARACTERS, (reference, hypothesis), (reference_transform, hypothesis_transform))
    counts = call.counts()
    output = CharacterOutput(*call.symbols(), [], counts.error_rate, **counts._asdict())
    del output.alignments
    return output


def _alignments(references: Symbols, hypotheses: Symbols) -> list[list[AlignmentChunk]]:
    found, places, first = [], iter(partners_of(references, hypotheses)), 0
    for theirs, ours in zip(references, hypotheses, strict=True):
        found.append(list(_chunks(theirs, ours, places, first)))
        first += len(theirs)
    return found


def _chunks(
    theirs: list[str], ours: list[str], partners: Iterator[int], first: int
) -> Iterator[AlignmentChunk]:
    """Takes one of `partners` for each of our symbols. Theirs are numbered from `first` there."""
    run, their_start, our_start, passed = "", 0, 0, 0
    for at, (symbol, partner) in enumerate(zip(ours, partners, strict=False)):
        place = partner - first
        kind = "insert" if partner < 0 else "equal" if theirs[place] == symbol else "replace"
        if kind != run or place > passed:
            if run:
                yield AlignmentChunk(run, their_start, passed, our_start, at)
            if place > passed:
                yield AlignmentChunk("delete", passed, place, at, at)
                passed = place
            run, their_start, our_start = kind, passed, at
        passed += partner >= 0
    if run:
        yield AlignmentChunk(run, their_start, passed, our_start, len(ours))
    if passed < len(theirs):
        yield AlignmentChunk("delete", passed, len(theirs), len(ours), len(ours))
