"""The perplexity of texts under an n-gram model, with what their unknown words add to it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fastbleu.arrays import Floats, Int64s
from fastbleu.errors import InputError
from fastbleu.inputs.labels import labels_of
from fastbleu.language_models.backoff_tables import Totals
from fastbleu.language_models.perplexity import (
    Perplexity,
    PerplexityResult,
    exponential,
    mean_loss,
    rows_of,
)
from fastbleu.metrics.base import Fields, Source
from fastbleu.metrics.words import case_label
from fastbleu.stored import Format, adding
from fastbleu.text.tokens import Origin

_LN_10 = math.log(10)


@dataclass(frozen=True, kw_only=True)
class ModelPerplexity(Perplexity):
    """Perplexity, signed with a model's settings."""

    pickle_format = Format(adding(as_is=False, skips_unknown=False))

    settings: tuple[tuple[str, object], ...]
    skips_unknown: bool = False  # unknown words are counted, but are not among the tokens

    @staticmethod
    def of(settings: Fields, words: Origin, **options: bool) -> "ModelPerplexity":
        case = case_label(words.lowercase)
        cutting = {"case": case, "tok": words.tokenizer, "normalize": words.normalize}
        return ModelPerplexity(settings=(*settings.items(), *cutting.items()), **options)

    def fields(self, source: Source) -> Fields:
        return dict(self.settings) | super().fields(source)


@dataclass(frozen=True, eq=False, repr=False)
class NGramResult(PerplexityResult):
    metric: ModelPerplexity
    unknown_words: int = 0
    _known_loss: float = 0.0
    # `Totals`, a row for each text. Float64 holds their counts exactly. Some older pickles lack it.
    _totals: Floats | None = field(default=None, kw_only=True)

    @staticmethod
    def of(metric: ModelPerplexity, parts: Sequence[Totals]) -> "NGramResult":
        """For the texts of all these parts in turn."""
        table = np.concatenate([np.array(part, np.float64) for part in parts], axis=1)
        known, unknown, unknown_words, tokens = table
        if metric.skips_unknown:
            unknown[:], tokens = 0, tokens - unknown_words
        rows = rows_of(0 - _LN_10 * (known + unknown), tokens)
        sums = np.array([column.sum() for column in rows.T])
        own = int(unknown_words.sum()), float(0 - _LN_10 * known.sum())
        return NGramResult(metric, sums, len(rows), Source(), rows, 1, *own, _totals=table.T)

    @property
    def score_without_unknown(self) -> float:
        """Perplexity with the unknown words' losses and their count left out."""
        known = self.tokens - (0 if self.metric.skips_unknown else self.unknown_words)
        return float(exponential(mean_loss(self._known_loss, known)))

    @property
    def sentence_log10(self) -> Floats:
        """Each text's total log10 probability, which is KenLM's `score`."""
        return self._of_each_text.known + self._of_each_text.unknown

    @property
    def sentence_unknown_words(self) -> Int64s:
        return self._of_each_text.unknown_words.astype(np.int64)

    @property
    def details(self) -> str:
        return (
            f"{super().details[:-1]} unknown_words = {self.unknown_words}"
            f" score_without_unknown = {self.score_without_unknown:.2f})"
        )

    def by(self, labels: Any = None) -> dict[Any, "NGramResult"]:
        if labels is None or self._totals is None:
            return super().by(labels)
        grouping = labels_of(labels, "labels")
        grouping.check_length(self.segments, "labels")
        parts = zip(grouping.values, grouping.split(self._totals), strict=True)
        return {label: NGramResult.of(self.metric, [Totals(*part.T)]) for label, part in parts}

    @property
    def _of_each_text(self) -> Totals:
        if self._totals is None:
            raise InputError("this result was stored without these values: score the texts again")
        return Totals(*self._totals.T)
