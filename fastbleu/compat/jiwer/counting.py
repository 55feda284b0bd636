"""jiwer's counts from fastbleu's kernels: for strings as they lie, or for what transforms give."""

from collections.abc import Callable
from itertools import chain, count, repeat
from typing import Any, NamedTuple

import numpy as np

from fastbleu.arrays import Int32s, Int64s
from fastbleu.checks.collector import Collector, Stance
from fastbleu.checks.findings import Finding
from fastbleu.checks.review import findings_in, findings_in_segment
from fastbleu.checks.sample import SAMPLED_SEGMENTS
from fastbleu.checks.style import OtherStyle
from fastbleu.compat.jiwer.transformations import cer_default, wer_default
from fastbleu.compat.jiwer.transforms import Compose
from fastbleu.errors import InputError
from fastbleu.inputs.corpus import Corpus
from fastbleu.kernels import SLACK
from fastbleu.limits import MAX_EDIT_CELLS
from fastbleu.matching.edits import NO_PARTNERS, piece_counts
from fastbleu.matching.pairs import aligned_pairs
from fastbleu.metrics.text import chunks_for
from fastbleu.metrics.wer import CER, WER, ErrorRate
from fastbleu.parallel import ordered_map
from fastbleu.text.sequences import Spans
from fastbleu.text.texts import Strings, Texts
from fastbleu.tokenizers.transcripts import TranscriptCharacters, TranscriptWords
from fastbleu.tokenizers.units import Unit

Sentences = str | list[str]
Transform = Callable[[Any], Any]
Symbols = list[list[str]]

# Below this many sentences, Python cuts and numbers them sooner than the kernels can be set up.
_FEWEST_FOR_KERNELS = 4

# Checking a small call takes longer than scoring it, so after the first few only some are checked.
_small_calls, _STRIDE = count(), 32

# The openings of the latest pairs that were checked, each from a call of its own.
_lone_pairs: list[tuple[str, str]] = []
_PAIRS_FOR_A_HABIT, _HELD_CHARACTERS = 60, 600


class Counts(NamedTuple):
    """The rates are jiwer's to the bit, and are integers where its are."""

    hits: int
    substitutions: int
    deletions: int
    insertions: int

    @property
    def error_rate(self) -> float:
        length = self.hits + self.substitutions + self.deletions
        return sum(self[1:]) / length if length else self.insertions

    @property
    def mer(self) -> float:
        return sum(self[1:]) / sum(self) if any(self[:3]) else min(self.insertions, 1)

    @property
    def wip(self) -> float:
        theirs, ours = sum(self[:3]), self.hits + self.substitutions + self.insertions
        return (self.hits / theirs) * (self.hits / ours) if theirs and ours else int(not any(self))


class _SpacedWords(TranscriptWords):
    """jiwer cuts at a space or a run of whitespace, so a lone tab or the like is part of a word."""

    def _cut(self, texts: Texts) -> Spans:
        text, starts, ends, offsets = words = super()._cut(texts)
        odd = np.flatnonzero(text[ends[:-1]] != ord(" "))
        odd = odd[offsets[offsets.searchsorted(odd + 1)] != odd + 1]  # not between two rows
        sizes = 1 + np.digitize(text[ends[odd]], (0xC0, 0xE0))  # of that character, in UTF-8
        if not len(lone := odd[starts[odd + 1] - ends[odd] == sizes]):
            return words
        offsets = offsets - lone.searchsorted(offsets)
        return Spans(text, np.delete(starts, lone + 1), np.delete(ends, lone), offsets)


class Level(NamedTuple):
    """Words or characters."""

    metric: ErrorRate  # whose checks apply
    separator: str
    default: Compose
    default_steps: list[Transform]  # as they were before any caller could change them
    # These two cut as those steps do: many strings in the kernels, and one in Python.
    unit: Unit
    cut: Callable[[str], list[str]]

    def is_default(self, transform: Transform) -> bool:
        return transform is self.default and self.default.transforms == self.default_steps


def _words(text: str) -> list[str]:
    # No whitespace but the plain space is printable.
    return text.split() if text.isprintable() else wer_default(text)[0]


def _characters(text: str) -> list[str]:
    return list(text.strip())


_SPACED, _STRIPPED = _SpacedWords(), TranscriptCharacters(every_space=True)
WORDS = Level(WER(tokenize="none"), " ", wer_default, [*wer_default.transforms], _SPACED, _words)
CHARACTERS = Level(CER(), "", cer_default, [*cer_default.transforms], _STRIPPED, _characters)


class Call:
    """One call's arguments. Both pairs have the reference first."""

    def __init__(
        self, level: Level, sides: tuple[Any, Any], transforms: tuple[Transform, Transform]
    ) -> None:
        self._level, self._transforms = level, transforms
        self._sides = [[side] if isinstance(side, str) else side for side in sides]
        self._symbols: tuple[Symbols, Symbols] | None = None

    def counts(self) -> Counts:
        is_default = all(map(self._level.is_default, self._transforms))
        if is_default and (corpus := _corpus_of(*self._sides)):
            return _corpus_counts(self._level, corpus)
        references, hypotheses = self.symbols()
        _examine(self._level, references, hypotheses)
        return Counts(*_piece_counts(references, hypotheses, NO_PARTNERS).sum(axis=0).tolist())

    def symbols(self) -> tuple[Symbols, Symbols]:
        """The references and the hypotheses, as a list of symbols for each sentence."""
        if self._symbols is None:
            names = "reference", "hypothesis"
            references, hypotheses = map(self._transformed, names, self._sides, self._transforms)
            if len(references) != len(hypotheses):
                raise InputError(
                    f"after the transforms, the lengths must match, but there are "
                    f"{len(references):,} reference and {len(hypotheses):,} hypothesis sentences"
                )
            self._symbols = references, hypotheses
        return self._symbols

    def _transformed(self, name: str, side: Any, transform: Transform) -> Symbols:
        if side and self._level.is_default(transform) and _is_list_of(str, side):
            return list(map(self._level.cut, side))
        rows: Symbols = transform(side)
        if not (_is_list_of(list, rows) and all(map(_is_list_of, repeat(str), rows))):
            raise InputError(
                f"after the transform, each {name} should be a list of strings",
                hint="end it with ReduceToListOfListOfWords() or ReduceToListOfListOfChars()",
            )
        return rows


def _is_list_of(kind: type, items: Any) -> bool:
    return isinstance(items, list) and all(map(isinstance, items, repeat(kind)))


def _corpus_of(references: Any, hypotheses: Any) -> Corpus | None:
    """None unless both are lists of as many strings, and of enough."""
    if not (isinstance(references, list) and isinstance(hypotheses, list)):
        return None
    if not len(references) == len(hypotheses) >= _FEWEST_FOR_KERNELS:
        return None
    ours, theirs = Strings.locate(tuple(hypotheses)), Strings.locate(tuple(references))
    return Corpus(ours, theirs, np.arange(len(ours) + 1)) if ours and theirs else None


def _corpus_counts(level: Level, corpus: Corpus) -> Counts:
    def counted(rows: slice) -> Any:
        part = corpus[rows]
        sides = part.hypotheses, part.references
        pairs = aligned_pairs(*sides, part.groups, level.unit, first=part.first)
        return level.metric.aligner.counts(pairs).sum(axis=0)

    sums = np.sum(list(ordered_map(counted, chunks_for(corpus, [level.metric]), None)), axis=0)
    if _is_due(len(corpus)):
        Collector(Stance.PEER).report(findings_in(corpus, [level.metric]))
    return Counts(*sums.tolist())


def partners_of(references: Symbols, hypotheses: Symbols) -> list[int]:
    """For each hypothesis symbol, its partner's place among all the references', or else -1."""
    partners = np.full(sum(map(len, hypotheses)), -1, np.int32)
    _piece_counts(references, hypotheses, partners)
    return partners.tolist()


def _piece_counts(references: Symbols, hypotheses: Symbols, partners: Int32s) -> Int64s:
    pieces, end, last = [], 0, 0
    for ours, theirs in zip(map(len, hypotheses), map(len, references), strict=True):
        if ours * theirs > MAX_EDIT_CELLS:
            problem = f"{ours:,} symbols times {theirs:,} is past the limit of {MAX_EDIT_CELLS:,}"
            raise InputError(problem, hint="split the text into shorter sentences")
        pieces.append((end, end := end + ours, last, last := last + theirs, -1))
    numbers: dict[str, int] = {}
    numbered = map(numbers.setdefault, chain(*references, *hypotheses), count())
    ids = np.fromiter(chain(numbered, repeat(0)), np.int32, last + end + SLACK)
    return piece_counts(ids[last:], ids, np.array(pieces, np.int64).reshape(-1, 5), partners)


def _is_due(sentences: int) -> bool:
    if sentences >= SAMPLED_SEGMENTS:
        return True
    earlier = next(_small_calls)
    return earlier < SAMPLED_SEGMENTS or earlier % _STRIDE == 0


def _examine(level: Level, references: Symbols, hypotheses: Symbols) -> None:
    """Warn of what the transforms have left for fastbleu's own functions to mend or refuse."""
    if not _is_due(len(references)):
        return
    ours, theirs = (list(map(level.separator.join, side)) for side in (hypotheses, references))
    if len(ours) == 1:
        found = _findings_in_pair(ours[0], theirs[0], level.metric)
    else:
        corpus = Corpus(Texts.of(ours), Texts.of(theirs), np.arange(len(ours) + 1))
        found = findings_in(corpus, [level.metric])
    Collector(Stance.PEER).report(found)


def _findings_in_pair(hypothesis: str, reference: str, metric: ErrorRate) -> list[Finding]:
    """Any one sentence may lack capitals or marks, so its style is judged with earlier calls'."""
    found = findings_in_segment((hypothesis, reference), metric)
    if not any(text.isupper() and " " in text for text in (hypothesis, reference)):
        found = [one for one in found if not isinstance(one, OtherStyle)]
    _lone_pairs.append((hypothesis[:_HELD_CHARACTERS], reference[:_HELD_CHARACTERS]))
    if len(pairs := _lone_pairs[:]) >= _PAIRS_FOR_A_HABIT:
        _lone_pairs.clear()
        ours, theirs = map(Texts.of, zip(*pairs, strict=True))
        together = findings_in(Corpus(ours, theirs, np.arange(len(ours) + 1)), [metric])
        found += [one for one in together if isinstance(one, OtherStyle)]
    return found
