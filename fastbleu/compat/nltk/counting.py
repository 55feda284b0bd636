"""BLEU's statistics rows for NLTK's input, where a token is anything that can be hashed."""

import itertools
import sys
from collections.abc import Collection, Hashable, Sequence
from fractions import Fraction
from typing import Any, Self

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Int32s, Int64s, offsets_of
from fastbleu.checks.collector import Collector, Stance
from fastbleu.checks.row_order import out_of_step
from fastbleu.checks.sample import Side
from fastbleu.checks.tokens import look_plain, stray_in_lists
from fastbleu.errors import InputError, counted, warn
from fastbleu.inputs.chunks import chunks_of
from fastbleu.inputs.containers import column_of, describe, refuse_message
from fastbleu.inputs.corpus import Corpus, groups_of
from fastbleu.inputs.list_reading import measured, plain_tokens
from fastbleu.kernels import SLACK
from fastbleu.limits import MAX_REFERENCES, MAX_SEGMENT_SIZE
from fastbleu.matching.ngrams import match
from fastbleu.parallel import for_each
from fastbleu.text.sequences import Runs
from fastbleu.text.tokens import Tokens, packed

Sentence = Sequence[Hashable]

_PLAIN = {list, tuple}

_SAMPLED_TOKENS, _SAMPLED_SEGMENTS = 1000, 128


class Precision(Fraction):
    """A fraction that keeps its matches and its total unreduced, as NLTK's does."""

    __slots__ = ("_counts",)
    _counts: tuple[int, int]

    def __new__(cls, matches: int, total: int = 1) -> Self:
        precision = super().__new__(cls, matches, total)
        precision._counts = matches, total
        return precision

    @property
    def numerator(self) -> int:
        return self._counts[0]

    @property
    def denominator(self) -> int:
        return self._counts[1]

    def __eq__(self, other: object) -> bool:
        return Fraction(*self._counts) == (
            Fraction(*other._counts) if isinstance(other, Precision) else other
        )

    def __hash__(self) -> int:  # type: ignore[override]
        return super().__hash__()

    def __repr__(self) -> str:
        return f"Fraction{self._printed()}"

    def __str__(self) -> str:
        return "{}/{}".format(*self._printed()).removesuffix("/1")

    def _printed(self) -> tuple[int, int]:
        """NLTK's fractions print reduced from Python 3.12."""
        return self.as_integer_ratio() if sys.version_info >= (3, 12) else self._counts

    def __reduce__(self) -> tuple[type[Self], tuple[int, int]]:
        return type(self), self._counts


def segment_row(references: Any, hypothesis: Any, order: int) -> Int64s:
    """`corpus_rows` for one segment, with as few steps as can be."""
    if type(references) in _PLAIN and 0 < len(references) <= MAX_REFERENCES:
        sentences = (hypothesis, *references)
        if _PLAIN.issuperset(map(type, sentences)):
            offsets = [0, *itertools.accumulate(map(len, sentences))]
            if offsets[-1] <= MAX_SEGMENT_SIZE:
                ids, bounds = _numbered(sentences, offsets[-1]), np.array(offsets)
                starts, lengths = bounds[:-1], bounds[1:] - bounds[:-1]
                sides = Runs(ids, starts[:1], lengths[:1]), Runs(ids, starts[1:], lengths[1:])
                if not look_plain(sentences):
                    stray = stray_in_lists(
                        Side("hypothesis", sentences[:1]), Side("reference", references)
                    )
                    Collector(Stance.PEER).report([stray])
                return _rows(*sides, np.array([0, len(references)]), order)
    return corpus_rows([references], [hypothesis], order)


def listed(list_of_references: Any, hypotheses: Any) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """Both sides of a corpus, with an item for each segment."""
    hypotheses = _items(hypotheses, "hypotheses")
    cells = _items(list_of_references, "list_of_references")
    if len(hypotheses) != len(cells):
        raise InputError(
            f"{counted(len(hypotheses), 'hypothesis', 'hypotheses')}, "
            f"but references for {counted(len(cells), 'segment')}"
        )
    if not hypotheses:
        raise InputError("there are no segments to score")
    return cells, hypotheses


def corpus_rows(cells: Sequence[Any], hypotheses: Sequence[Any], order: int) -> Int64s:
    """A row for each segment that was `listed`. Every total is at least 1, as in NLTK."""
    found = measured(tuple(cells)) or measured(
        tuple(list(_tokens(cell, "a segment's references")) for cell in cells)
    )
    assert found
    groups = groups_of(found[1])
    sentences = (*hypotheses, *itertools.chain.from_iterable(found[0]))
    if (tokens := plain_tokens(sentences)) is None:
        sentences = _sentences(sentences)
        lengths = np.fromiter(map(len, sentences), np.int64, len(sentences))
        offsets = offsets_of(lengths)
        tokens = Tokens(_numbered(sentences, int(offsets[-1])), offsets[:-1], lengths)
    count = len(hypotheses)
    corpus = Corpus(tokens[:count], tokens[count:], groups)
    rows = np.empty((count, 2 + 2 * order), np.int64)

    def fill(chunk: slice) -> None:
        local = groups[chunk.start : chunk.stop + 1]
        sides = packed(tokens[chunk], tokens[count + local[0] : count + local[-1]])
        rows[chunk] = _rows(sides[0].runs, sides[1].runs, local - local[0], order)

    for_each(fill, chunks_of(np.add(*corpus.sizes)))
    sampled = np.arange(0, count, -(-count // _SAMPLED_SEGMENTS))
    ours, theirs = (
        [list(sentences[row]) for row in side.tolist()]
        for side in (sampled, count + groups[sampled])
    )
    stray = stray_in_lists(Side("hypothesis", ours, sampled), Side("reference", theirs, sampled))
    Collector(Stance.PEER).report([stray, out_of_step(corpus)])
    return rows


def _numbered(sentences: Sequence[Sentence], size: int) -> Int32s:
    """The `size` tokens as ids, which end in slack."""
    first = next(iter(sentences[0]), None)
    if hasattr(first, "detach"):
        raise InputError("these tokens are tensors, which never equal one another: use .tolist()")
    # A token's id is the position where it first appears. No Python code runs for each token.
    firsts: dict[Hashable, int] = {}
    numbers = map(firsts.setdefault, itertools.chain.from_iterable(sentences), itertools.count())
    ids = np.zeros(size + SLACK, np.int32)
    try:
        ids[:size] = np.fromiter(numbers, np.int32, size)
    except TypeError as error:
        refuse_message(first, "hypothesis")
        raise InputError(
            f"a sentence is a list of tokens, but one is nested deeper ({error}): sentence_bleu "
            "takes a list of references and one hypothesis, and corpus_bleu a list of each"
        ) from error
    return ids


def _rows(hypotheses: Runs, references: Runs, groups: Int64s, order: int) -> Int64s:
    rows = np.empty((len(groups) - 1, 2 + 2 * order), np.int64)
    kernels.bleu.fill_rows(*match(hypotheses, references, groups, order, True), False, rows)
    kernels.nltk.floor_totals(rows)
    return rows


def _items(value: Any, name: str) -> tuple[Any, ...]:
    items = column_of(value.tolist() if hasattr(value, "tolist") else value, name)
    if not isinstance(items, tuple):
        raise InputError(f"{name} must hold lists of tokens: fastbleu.bleu scores this kind")
    return items


def _sentences(items: tuple[Any, ...]) -> tuple[Sentence, ...]:
    kinds = set(map(type, items))
    if kinds <= _PLAIN:
        return items
    sentences = tuple(_tokens(item, "a sentence") for item in items)
    if any(issubclass(kind, str) for kind in kinds):
        _check_characters_are_meant(sentences)
    return sentences


def _check_characters_are_meant(sentences: tuple[Sentence, ...]) -> None:
    """NLTK reads a string as its characters, which can be compared with nothing but characters."""
    mistake = "a string stands where a list of tokens belongs"
    remedy = "split each sentence, and put a single reference in a list of its own"
    lists = (sentence for sentence in sentences if not isinstance(sentence, str))
    tokens = itertools.islice(itertools.chain.from_iterable(lists), _SAMPLED_TOKENS)
    has_words = any(not isinstance(token, str) or len(token) > 1 for token in tokens)
    if has_words and any(isinstance(sentence, str) and sentence for sentence in sentences):
        raise InputError(f"{mistake}, so characters would be compared with words: {remedy}")
    warn(f"{mistake}, so its characters are scored: {remedy}")


def _tokens(item: Any, name: str) -> Any:
    item = item.tolist() if hasattr(item, "tolist") else item
    if not isinstance(item, Collection):
        raise InputError(f"{name} must be a list, not {describe(item)}")
    return item
