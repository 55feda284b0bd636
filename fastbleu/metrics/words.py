"""The settings and signature fields that metrics of words share."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from fastbleu.checks.writing import TOKENIZERS, Script, Writing
from fastbleu.metrics.base import Outcome, Source, TextMetric
from fastbleu.text.tokens import Origin
from fastbleu.tokenizers import external
from fastbleu.tokenizers.units import Tokenizer, Words


@dataclass(frozen=True, kw_only=True)
class WordMetric(TextMetric[Outcome]):
    tokenize: Tokenizer = "auto"
    lowercase: bool = False

    @classmethod
    def from_flags(cls, values: Mapping[str, Any], *, in_grid: bool = False) -> Self:
        # As in sacrebleu, -l names MeCab for Japanese and Korean.
        usual = external.for_language(values["target_language"])
        tokenize = values["tokenize"] or ("auto" if usual == "13a" else usual)
        return super().from_flags({**values, "tokenize": tokenize})

    def choices(self, writing: Writing) -> dict[str, Any]:
        if self.tokenize != "auto":
            return {}
        return {"tokenize": TOKENIZERS[Script.LATIN if writing.is_cut else writing.script]}

    def __post_init__(self) -> None:
        super().__post_init__()
        _ = self.unit  # checks the three settings

    @cached_property
    def unit(self) -> Words:
        return Words(tokenize=self.usual("tokenize"), lowercase=self.lowercase, **self.preparation)

    def origin(self, source: Source) -> Origin:
        """Tokens sign with their own tokenizer, and strings with this metric's."""
        return source.origin or Origin(self.unit.label, self.lowercase, self.normalize)


def case_label(lowercase: bool) -> str:
    return "lc" if lowercase else "mixed"
