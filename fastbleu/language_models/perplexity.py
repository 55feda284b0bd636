"""Perplexity: the exponential of the mean negative log-probability of a token.

A row is: summed loss in nats, tokens, words, bytes, and 1 if the text was not given. Callers see
the first two columns, or four if every text was given.
"""

import math
import numbers
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastbleu.arrays import Array, Floats, Int64s, as_array
from fastbleu.checks.collector import Collector
from fastbleu.checks.findings import Fault, Finding
from fastbleu.errors import Hint, InputError, Option, check_choice, counted
from fastbleu.inputs.chunks import chunks_of
from fastbleu.inputs.containers import column_of, strings_of
from fastbleu.language_models.logits import logit_losses
from fastbleu.language_models.logprobs import Losses, summed_losses, token_losses
from fastbleu.metrics.base import Fields, Metric, Result, Source
from fastbleu.parallel import for_each
from fastbleu.stored import Format, adding
from fastbleu.text.tokens import Tokens
from fastbleu.tokenizers.units import Words

LOSS, TOKENS, WORDS, BYTES, WITHOUT_TEXT = range(5)


def mean_loss(loss: Any, count: Any) -> Any:
    """NaN where nothing was counted."""
    return np.divide(loss, count, out=np.full(np.shape(loss), np.nan), where=count > 0)


def exponential(loss: Any) -> Any:
    """Infinity past the largest float, without an error or a warning."""
    with np.errstate(over="ignore"):
        return np.exp(loss)


class PerplexityResult(Result["Perplexity"]):
    @property
    def cross_entropy(self) -> float:
        """The mean loss of a token, in nats. It stays finite where `score` overflows."""
        return self._loss_per(TOKENS)

    @property
    def tokens(self) -> int:
        return int(self.sums[TOKENS])

    @property
    def statistics(self) -> Array:
        """`[N, 2]`: summed loss and tokens. Given the texts, `[N, 4]`: words and bytes too."""
        return super().statistics[:, : WITHOUT_TEXT if self.has_texts else WORDS]

    @property
    def sentence_cross_entropies(self) -> Floats:
        losses: Floats = mean_loss(self.statistics[:, LOSS], self.statistics[:, TOKENS])
        return losses

    @property
    def has_texts(self) -> bool:
        return not self.sums[WITHOUT_TEXT]

    @property
    def word_perplexity(self) -> float:
        return float(exponential(self._loss_per(WORDS)))

    @property
    def byte_perplexity(self) -> float:
        return float(exponential(self._loss_per(BYTES)))

    @property
    def bits_per_byte(self) -> float:
        return self._loss_per(BYTES) / math.log(2)

    @property
    def details(self) -> str:
        details = f"cross_entropy = {self.cross_entropy:.4f} tokens = {self.tokens}"
        if self.has_texts:
            details += (
                f" word_perplexity = {self.word_perplexity:.2f}"
                f" byte_perplexity = {self.byte_perplexity:.4f}"
                f" bits_per_byte = {self.bits_per_byte:.4f}"
            )
        return f"({details})"

    def _loss_per(self, column: int) -> float:
        if column != TOKENS and not self.has_texts:
            raise InputError("values per word and per byte need the text of every row: give texts=")
        return float(mean_loss(self.sums[LOSS], self.sums[column]))


@dataclass(frozen=True, kw_only=True)
class Perplexity(Metric[PerplexityResult]):
    """Perplexity as a metric, for an `Accumulator` and `from_statistics`.

    as_is: score the numbers as they are given, even where they seem to be a mistake.
    """

    pickle_format = Format(adding(as_is=False))
    dtype = np.float64
    result_type = PerplexityResult

    as_is: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("as_is", self.as_is, (False, True))

    @property
    def name(self) -> str:
        return "perplexity"

    @property
    def columns(self) -> int:
        return 5

    @property
    def higher_is_better(self) -> bool:
        return False

    def formula(self, rows: Array, sentences: bool) -> Floats:
        scores: Floats = exponential(mean_loss(rows[:, LOSS], rows[:, TOKENS]))
        return scores

    def impossible(self, rows: Array) -> Array:
        counts = rows[:, TOKENS:]
        return np.asarray(((counts != counts.round()) | np.isinf(counts)).any(axis=1))

    def fields(self, source: Source) -> Fields:
        return {"mean": "token", "as-is": "yes" if self.as_is else None}

    def measure(self, *args: Any, **kwargs: Any) -> Array:
        rows, findings = self.examine(*args, **kwargs)
        Collector().report(findings)
        return rows

    def examine(
        self,
        logprobs: Any = None,
        targets: Any = None,
        *,
        lengths: Any = None,
        mask: Any = None,
        counts: Any = None,
        base: float = math.e,
        logits: Any = None,
        ignore_id: int | None = -100,
        shift: bool = False,
        texts: Any = None,
        as_is: bool = False,
        workers: int | None = None,
    ) -> tuple[Array, list[Finding]]:
        """Rows and findings for `fastbleu.perplexity`'s arguments, or for `logits=` and so on."""
        if logits is None and targets is None:
            if shift or ignore_id != -100:
                raise InputError("shift= and ignore_id= apply to logits, not to log-probabilities")
            found = _losses(logprobs, lengths, mask, counts, base, workers)
        elif logprobs is not None or logits is None or targets is None:
            raise InputError(
                "logits need their targets, and no log-probabilities beside them",
                hint="name them, as in update(logits=logits, targets=targets)",
            )
        elif lengths is not None or counts is not None or base != math.e:
            raise InputError(
                "lengths=, counts= and base= apply to log-probabilities, not to logits"
            )
        else:
            found = logit_losses(logits, targets, ignore_id, mask, shift, workers)
        literal = as_is or self.as_is
        findings = [
            one for one in found.findings if one and not (literal and isinstance(one, Fault))
        ]
        return rows_of(found.sums, found.counts, texts, workers), findings

    def result(self, sums: Array, segments: int, *args: Any, **kwargs: Any) -> PerplexityResult:
        check_anything_scored(sums, segments)
        return super().result(sums, segments, *args, **kwargs)

    def from_statistics(self, statistics: Any) -> PerplexityResult:
        given = np.atleast_2d(as_array(statistics, "statistics"))
        if given.ndim != 2 or given.shape[1] not in (WORDS, WITHOUT_TEXT, self.columns):
            raise InputError(
                "perplexity needs rows of 2 statistics (loss, tokens) or of 4 (words and bytes "
                f"too), not an array of shape {list(given.shape)}"
            )
        rest = np.zeros((len(given), self.columns - given.shape[1]), given.dtype)
        rest[:, -1:] = given.shape[1] == WORDS
        return super().from_statistics(np.hstack([given, rest]))


def check_anything_scored(sums: Array, segments: int) -> None:
    if not sums[TOKENS]:
        where = "row 0" if segments == 1 else f"rows 0 to {segments - 1}"
        raise InputError(
            f"nothing is left to score: every position of {where} is missing, masked or ignored"
        )


def rows_of(losses: Floats, counts: Int64s, texts: Any = None, workers: int | None = None) -> Array:
    rows = np.zeros((len(losses), WITHOUT_TEXT + 1))
    rows[:, LOSS], rows[:, TOKENS], rows[:, WITHOUT_TEXT] = losses, counts, texts is None
    if texts is not None:
        _measure_texts(texts, rows, workers)
    return rows


def _losses(
    logprobs: Any, lengths: Any, mask: Any, counts: Any, base: float, workers: int | None
) -> Losses:
    if not (isinstance(base, numbers.Real) and 1 < float(base) < math.inf):
        raise InputError(f"base must be a number above 1, such as 2 or 10, not {base!r}")
    if sum(option is not None for option in (lengths, mask, counts)) > 1:
        options = map(Option, ("lengths", "mask", "counts"))
        raise InputError(
            "the tokens to score are named twice",
            hint=Hint.naming("give only one of {}, {} and {}", *options),
        )
    if counts is None:
        found = token_losses(logprobs, lengths, mask, math.log(base), workers)
    else:
        found = summed_losses(logprobs, counts)
    return found._replace(sums=found.sums * math.log(base))


def _measure_texts(texts: Any, rows: Array, workers: int | None) -> None:
    column = column_of(texts, "texts")
    if isinstance(column, Tokens):
        raise InputError("texts must be strings, not tokens")
    strings = strings_of(column, "texts")
    if len(strings) != len(rows):
        raise InputError(
            f"{counted(len(strings), 'text')}, but {counted(len(rows), 'row')} to score"
        )

    def fill(chunk: slice) -> None:
        encoded = strings[chunk].utf8()
        rows[chunk, WORDS] = np.diff(Words(tokenize="none").cut(encoded).offsets)
        rows[chunk, BYTES] = encoded.sizes

    for_each(fill, chunks_of(strings.sizes), workers)
    # A text with no scored token has no loss, so its size would only dilute the others'.
    rows[rows[:, TOKENS] == 0, WORDS:WITHOUT_TEXT] = 0
