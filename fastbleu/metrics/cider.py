"""CIDEr-D (Vedantam et al., 2015), as pycocoevalcap computes it, times 100."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any, ClassVar, Self, cast

import numpy as np

from fastbleu.arrays import Floats
from fastbleu.checks.writing import Census, may_be_unspaced
from fastbleu.errors import Hint, InputError, Option
from fastbleu.inputs.chunks import chunks_of
from fastbleu.inputs.containers import is_list
from fastbleu.inputs.corpus import Corpus
from fastbleu.inputs.references import Grouped, given_references, grouped
from fastbleu.inputs.token_lists import tokens_of_lists
from fastbleu.matching.frequencies import ORDERS, Counted, Frequencies
from fastbleu.matching.pairs import Pairs
from fastbleu.matching.spelling import spelled, spelled_pairs
from fastbleu.metrics.base import Fields, Result, Source
from fastbleu.metrics.flags import TEXT_FLAGS, WORD_FLAGS, ReferencesFlag
from fastbleu.metrics.means import MeanMetric
from fastbleu.metrics.needs import PairNeed
from fastbleu.metrics.words import WordMetric, case_label
from fastbleu.parallel import ordered_map
from fastbleu.text.texts import Texts
from fastbleu.text.tokens import Tokens
from fastbleu.tokenizers.treebank import PTB
from fastbleu.tokenizers.units import Words

# The width, in words, of the penalty on a difference in length.
_SIGMA = 6

# Of a word. It keeps a chunk's tables of n-grams in the processor's cache.
_WORD_COST = 40

_SAMPLED = 200

# In characters of a script without spaces. Few words are longer, and few captions are shorter.
_LONGEST_WORD = 6

_CORPUS = Option("corpus", flag="--cider-corpus")
_GIVE_CORPUS = Hint.naming("give it the references of a test set or a training set in {}", _CORPUS)


def _cost(ours: Floats, theirs: Floats) -> Floats:
    return _WORD_COST * (ours + theirs)


@dataclass(frozen=True, kw_only=True)
class CIDEr(WordMetric[Result["CIDEr"]], MeanMetric[Result["CIDEr"]]):
    """CIDEr's settings; `fastbleu.cider` describes them."""

    result_type = Result
    highest_share = 10
    command_names: ClassVar = {"cider": {}}
    flags = (
        ReferencesFlag(
            "corpus",
            "--cider-corpus",
            help="references to take the frequencies of n-grams from (default: those scored)",
            nargs="+",
            metavar="FILE",
        ),
        *WORD_FLAGS,
        *TEXT_FLAGS,
    )

    corpus: Any = None  # becomes its `Frequencies`

    @classmethod
    def from_flags(cls, values: Mapping[str, Any], *, in_grid: bool = False) -> Self:
        """The corpus comes last, since -l may choose how it is cut."""
        return replace(super().from_flags({**values, "corpus": None}), corpus=values["corpus"])

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.corpus, Frequencies | None):
            self._adopt_corpus()
        if self.corpus and self.corpus.cutting not in ("", self._cutting):
            raise InputError(
                f"the frequencies are those of words cut by {self.corpus.cutting}, "
                f"but these settings have {self._cutting}",
                hint="give corpus= the references themselves",
            )

    def _adopt_corpus(self) -> None:
        """Its references settle the tokenizer, which later batches must then keep."""
        given = self.corpus if isinstance(self.corpus, Grouped) else _grouped(self.corpus)
        metric = replace(self, corpus=None)
        if not isinstance(given.rows, Tokens):
            metric = metric.chosen(Census.of(given.rows, given.groups, 0, sentences=False).writing)
        frequencies = metric._frequencies([given], None)
        vars(self).update(tokenize=metric.tokenize, unit=metric.unit, corpus=frequencies)

    @property
    def usual_tokenizer(self) -> str:
        return PTB

    @property
    def name(self) -> str:
        return "CIDEr"

    @cached_property
    def needs(self) -> tuple[PairNeed, ...]:
        return (PairNeed(self.unit, _cost),)

    @property
    def awaited(self) -> Option | None:
        return None if self.corpus else _CORPUS

    def fitted(self, corpora: Iterable[Corpus], workers: int | None) -> Self:
        batches = (Grouped(corpus.references, corpus.groups) for corpus in corpora)
        return replace(self, corpus=self._frequencies(batches, workers))

    def shares(self, answers: Sequence[Pairs]) -> Floats:
        if self.corpus is None:
            raise InputError(
                "CIDEr weighs an n-gram by how rare it is in a whole corpus, and sees only a part "
                "of one here",
                hint=_GIVE_CORPUS,
            )
        (pairs,) = answers
        texts, ours, theirs = spelled_pairs(pairs)
        if texts.distinct and texts.are_ids != self.corpus.are_ids:
            kinds = ("ids", "words") if texts.are_ids else ("words", "ids")
            raise InputError(
                "these segments are {}, but CIDEr's corpus was {}".format(*kinds),
                hint="give both in the same form",
            )
        bigrams = np.maximum(np.diff(texts.offsets) - 1, 0)
        penalties = np.exp((bigrams[ours] - bigrams[theirs]) ** 2 / (-2 * _SIGMA**2))
        scores = self.corpus.similarities(texts, ours, theirs) * penalties
        means: Floats = np.add.reduceat(scores, pairs.groups[:-1]) / np.diff(pairs.groups)
        return np.minimum(means / ORDERS, 1) * self.highest_share

    def fields(self, source: Source) -> Fields:
        origin = self.origin(source)
        return {
            "nrefs": source.references,
            "case": case_label(origin.lowercase),
            "tok": origin.tokenizer,
            "variant": "D",
            "corpus": self.corpus and self.corpus.digest,
            "normalize": origin.normalize,
        }

    @property
    def _cutting(self) -> str:
        steps = (step.label for step in self.unit.for_references.clean)
        return ", ".join([str(self.origin(Source())), *steps])

    def _frequencies(self, batches: Iterable[Grouped], workers: int | None) -> Frequencies:
        unit, total = cast(Words, self.unit.for_references), Frequencies.empty()

        def counted(batch: Grouped) -> Counted:
            rows, groups = batch
            if isinstance(rows, Tokens):
                unit.check_suits_tokens()
                return Counted.of(spelled([rows]), groups)
            total.cutting = self._cutting
            return Counted.of(spelled([unit.cut(rows.utf8())]), groups)

        for part in ordered_map(counted, chain.from_iterable(map(_chunks, batches)), workers):
            total.add(part)
        if total.segments < 2:
            problem = "CIDEr weighs an n-gram by the segments that lack it, so it needs several"
            raise InputError(problem, hint=_GIVE_CORPUS)
        if not (total.has_weights or self.as_is):
            problem = "all the segments have the same references, so CIDEr would be 0 for any text"
            raise InputError(problem, hint=_GIVE_CORPUS)
        return total.repeated()


def _chunks(batch: Grouped) -> Iterator[Grouped]:
    rows, groups = batch
    sizes = np.add.reduceat(rows.sizes + 1, groups[:-1])
    words = sizes if isinstance(rows, Tokens) else sizes / Words.typical_size
    for chunk in chunks_of(sizes, extra_cost=_WORD_COST * words):
        own = groups[chunk.start : chunk.stop + 1]
        yield Grouped(rows[own[0] : own[-1]], own - own[0])


def _grouped(corpus: Any) -> Grouped:
    """With no hypothesis to say so, a segment's list holds tokens if few items are phrases."""
    given = given_references(corpus, "corpus")
    lists = filter(is_list, given[:_SAMPLED] if isinstance(given, tuple) else ())
    items = [item for item in islice(chain.from_iterable(lists), _SAMPLED) if item is not None]
    strings = Texts.of(item for item in items if isinstance(item, str))
    are_tokens = 4 * sum(map(_is_phrase, strings.strings())) < len(items)
    return Grouped(
        *grouped(given, tokens_of_lists(([],), "corpus", None) if are_tokens else strings)
    )


def _is_phrase(text: str) -> bool:
    return len(text.split()) > 1 or (len(text) > _LONGEST_WORD and may_be_unspaced(text))
