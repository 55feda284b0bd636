"""A language model of n-gram counts, equal to nltk.lm's under its standard padding."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from fastbleu.errors import Hint, InputError, Option, check_choice, check_integer, check_nonnegative
from fastbleu.language_models.backoff_tables import BackoffTables
from fastbleu.language_models.model_result import ModelPerplexity, NGramResult
from fastbleu.language_models.ngram_counts import SYMBOLS, UNKNOWN, NGramCounts
from fastbleu.language_models.ngrams import Counter, Frame
from fastbleu.language_models.scoring import Scorer
from fastbleu.language_models.text_stream import Sentences, read_all
from fastbleu.limits import MAX_ORDER
from fastbleu.metrics.base import number_label, unbox_settings
from fastbleu.stored import Stored
from fastbleu.text.tokens import Origin
from fastbleu.tokenizers.units import Tokenizer, Words

# Each smoothing's default value: k, or the discount.
SMOOTHING = {"none": None, "add-k": 1.0, "kneser-ney": 0.1}


_ModelPerplexity = ModelPerplexity  # released pickles name it


@dataclass(frozen=True, kw_only=True, eq=False)
class NGramModel(Stored):
    """Predicts each token from the `order - 1` before it.

    smooth: "none", "add-k" (`smooth_value` 1) or "kneser-ney" (`smooth_value`, the discount, 0.1).
    tokenize, lowercase, normalize: as in `fastbleu.bleu`, for strings only.
    """

    order: int = 2
    smooth: str = "add-k"
    smooth_value: float | None = None
    tokenize: Tokenizer = "13a"
    lowercase: bool = False
    normalize: str | None = None
    _fitted: tuple[NGramCounts, Origin] | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        unbox_settings(self)
        check_integer("order", self.order, 1, MAX_ORDER)
        check_choice("smooth", self.smooth, SMOOTHING)
        _ = self._unit  # checks its three settings
        if self.smooth_value is not None:
            check_nonnegative("smooth_value", self.smooth_value)
            if self.smooth == "none":
                raise InputError(
                    "the smoothing 'none' takes no value",
                    hint=Hint.naming("leave out {}", Option("smooth_value")),
                )
            if self.smooth == "kneser-ney" and self.smooth_value > 1:
                raise InputError(f"Kneser-Ney's discount is from 0 to 1, not {self.smooth_value}")

    def fit(
        self, texts: Any, *, as_is: bool = False, workers: int | None = None, progress: bool = False
    ) -> Self:
        """Count the n-grams of strings, token lists or `Tokens`, in place of any earlier ones.

        An iterator, an open file or a `Path` is read as a stream.
        """
        top = self.order - 1
        counter = Counter(self.order, SYMBOLS, [top])
        lexicon, tables = counter.ngrams.lexicon, counter.ngrams.tables
        frame = Frame.of(lexicon, UNKNOWN, top)

        def count(chunk: Sentences) -> None:
            words, lengths = chunk.rows
            counter.add(*frame.around(lexicon.number(words, add=True), lengths))

        origin = read_all(texts, self._unit, count, as_is=as_is, workers=workers, progress=progress)
        if lexicon.count == len(SYMBOLS):
            raise InputError("there is no word to fit the model on")
        counts = NGramCounts(lexicon, tables, counter.counts(top).copy())
        object.__setattr__(self, "_fitted", (counts, origin))
        vars(self).pop("_tables", None)
        return self

    def perplexity(
        self, texts: Any, *, as_is: bool = False, workers: int | None = None, progress: bool = False
    ) -> NGramResult:
        """Score each token of each text, and the `order - 1` end symbols after it."""
        return self.scorer(as_is).perplexity(texts, workers, progress)

    @cached_property
    def _unit(self) -> Words:
        return Words(tokenize=self.tokenize, lowercase=self.lowercase, normalize=self.normalize)

    @property
    def _value(self) -> float | None:
        return SMOOTHING[self.smooth] if self.smooth_value is None else float(self.smooth_value)

    @cached_property
    def _tables(self) -> BackoffTables:
        assert self._fitted is not None
        counts = self._fitted[0]
        smoothed = counts.kneser_ney if self.smooth == "kneser-ney" else counts.add_k
        return smoothed(self._value or 0)

    def scorer(self, as_is: bool) -> Scorer:
        if self._fitted is None:
            raise InputError("this model has no counts yet: call fit(texts) first")
        origin, value = self._fitted[1], self._value
        smooth = self.smooth + ("" if value is None else f"[{number_label(value)}]")
        metric = ModelPerplexity.of({"order": self.order, "smooth": smooth}, origin, as_is=as_is)
        frame = Frame.of(self._tables.lexicon, UNKNOWN, self.order - 1)
        return Scorer(self._tables, frame, self._unit, origin, metric)
