"""The settings and signature fields that metrics of words share."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from fastbleu.checks.writing import Writing, tokenizer_for
from fastbleu.metrics.base import Outcome, Source
from fastbleu.metrics.text import TextMetric
from fastbleu.text.tokens import Origin
from fastbleu.tokenizers import external
from fastbleu.tokenizers.treebank import PTB
from fastbleu.tokenizers.units import Tokenizer, Words


@dataclass(frozen=True, kw_only=True)
class WordMetric(TextMetric[Outcome]):
    tokenize: Tokenizer = "auto"
    lowercase: bool = False

    @classmethod
    def from_flags(cls, values: Mapping[str, Any], *, in_grid: bool = False) -> Self:
        return super().from_flags(with_tokenizer(values))

    def choices(self, writing: Writing) -> dict[str, Any]:
        if self.tokenize != "auto":
            return {}
        return {"tokenize": tokenizer_for(writing, self.usual_tokenizer)}

    @property
    def usual_tokenizer(self) -> str:
        """What "auto" chooses for text with spaces."""
        return "13a"

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.unit  # checks the three settings

    @cached_property
    def unit(self) -> Words:
        return Words(tokenize=self.usual("tokenize"), lowercase=self.lowercase, **self.preparation)

    def origin(self, source: Source) -> Origin:
        """Tokens sign with their own tokenizer, and strings with this metric's."""
        origin = source.origin or Origin(self.unit.label, self.lowercase, self.normalize)
        return replace(origin, lowercase=True) if origin.tokenizer == PTB else origin


def with_tokenizer(values: Mapping[str, Any]) -> dict[str, Any]:
    """The values of flags, where -l names MeCab for Japanese and Korean, as in sacrebleu."""
    usual = external.for_language(values["target_language"])
    return {**values, "tokenize": values["tokenize"] or ("auto" if usual == "13a" else usual)}


def case_label(lowercase: bool) -> str:
    return "lc" if lowercase else "mixed"
