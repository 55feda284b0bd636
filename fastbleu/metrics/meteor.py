"""METEOR (Banerjee and Lavie, 2005) as NLTK computes it, which is not the Java METEOR 1.5."""

import argparse
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from fastbleu.arrays import Floats
from fastbleu.checks.writing import Writing, tokenizer_for
from fastbleu.errors import InputError, check_choice
from fastbleu.matching.pairs import Pairs
from fastbleu.matching.spelling import spelled_pairs
from fastbleu.matching.stems_and_synonyms import Kinship
from fastbleu.matching.wordnet import WordNet, find_wordnet
from fastbleu.metrics.base import Fields, Result, Source
from fastbleu.metrics.flags import TEXT_FLAGS, TOKENIZE, Flag
from fastbleu.metrics.means import MeanMetric, best_shares
from fastbleu.metrics.needs import PairNeed
from fastbleu.metrics.words import with_tokenizer
from fastbleu.text.tokens import Origin
from fastbleu.tokenizers.treebank import NLTK
from fastbleu.tokenizers.units import Tokenizer, Words

# The weight of precision, and the power and the weight of the penalty for runs.
ALPHA, BETA, GAMMA = 0.9, 3.0, 0.5


def _cost(ours: Floats, theirs: Floats) -> Floats:
    return ours + theirs


@dataclass(frozen=True, kw_only=True)
class METEOR(MeanMetric[Result["METEOR"]]):
    """METEOR's settings; `fastbleu.meteor` describes them."""

    result_type = Result
    command_names: ClassVar = {"meteor": {}}
    flags = (
        TOKENIZE,
        Flag(
            "wordnet",
            "--meteor-wordnet",
            help="WordNet's folder or zip file (default: the one that is installed)",
            metavar="PATH",
        ),
        Flag(
            "synonyms",
            "--meteor-synonyms",
            help="also pair words that WordNet has as synonyms",
            action=argparse.BooleanOptionalAction,
        ),
        *TEXT_FLAGS,
    )

    tokenize: Tokenizer = "auto"
    wordnet: str | os.PathLike[str] | None = None
    synonyms: bool = True

    @classmethod
    def from_flags(cls, values: Mapping[str, Any], *, in_grid: bool = False) -> Self:
        return super().from_flags(with_tokenizer(values))

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("synonyms", self.synonyms, (False, True))
        if not isinstance(self.wordnet, str | os.PathLike | None):
            raise InputError(f"wordnet is the path of a folder or a zip file, not {self.wordnet!r}")
        _ = self.needs, self._version  # checks the tokenizer, and that WordNet is there

    @property
    def name(self) -> str:
        return "METEOR"

    def choices(self, writing: Writing) -> dict[str, Any]:
        return {"tokenize": tokenizer_for(writing, NLTK)} if self.tokenize == "auto" else {}

    @cached_property
    def needs(self) -> tuple[PairNeed, ...]:
        return (PairNeed(self._unit, _cost),)

    def shares(self, answers: Sequence[Pairs]) -> Floats:
        (pairs,) = answers
        texts, ours, theirs = spelled_pairs(pairs)
        if texts.are_ids:
            raise InputError(
                "METEOR compares stems, so it needs strings or lists of words, not ids"
            )
        paired, runs = Kinship.of(texts, self._wordnet).pair_words(ours, theirs)
        lengths = np.diff(texts.offsets)
        mean = paired / np.maximum(ALPHA * lengths[theirs] + (1 - ALPHA) * lengths[ours], 1)
        broken = runs / np.maximum(paired, 1)
        return best_shares((1 - GAMMA * broken**BETA) * mean, pairs.groups)

    def fields(self, source: Source) -> Fields:
        origin = source.origin or Origin(self._unit.label, True, self.normalize)
        return {
            "nrefs": source.references,
            "case": "lc",
            "tok": origin.tokenizer,
            "variant": "nltk",
            "synonyms": f"wordnet-{self._version}" if self.synonyms else "no",
            "normalize": origin.normalize,
        }

    @cached_property
    def _unit(self) -> Words:
        return Words(tokenize=self.usual("tokenize"), **self.preparation)

    @cached_property
    def _version(self) -> str | None:
        return find_wordnet(self.wordnet).version if self.synonyms else None

    @cached_property
    def _wordnet(self) -> WordNet | None:
        found = find_wordnet(self.wordnet) if self.synonyms else None
        if found and found.version != self._version:
            raise InputError(
                f"these settings were made with WordNet {self._version}, not {found.version}",
                hint="use one version on every machine",
            )
        return found

    def _stored_fields(self) -> dict[str, Any]:
        """With the version, so that a stored result has its signature where WordNet is not."""
        return super()._stored_fields() | {"_version": self._version}
