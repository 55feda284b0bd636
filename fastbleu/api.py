"""The scoring functions: each builds its settings and calls the engine."""

from collections.abc import Iterable, Sequence
from typing import Any, cast

from fastbleu.engine.counting import advisor_for, count, text_metrics
from fastbleu.metrics.base import TextMetric
from fastbleu.metrics.bleu import BLEU, BLEUResult
from fastbleu.metrics.chrf import ChrF, ChrFResult
from fastbleu.metrics.overlap import Overlap, OverlapResult
from fastbleu.text.align import align
from fastbleu.text.units import Tokenizer


def score(
    hypotheses: Any,
    references: Any,
    metrics: Iterable[TextMetric[Any]],
    *,
    workers: int | None = None,
    progress: bool = False,
) -> list[Any]:
    """A result for each metric. Metrics that split text alike share that work and their counts.

    `references[i]` belongs to `hypotheses[i]`: one item of the hypothesis's kind (a string, a
    token list, a row of ids) or a list of them, with None for a missing one. `workers` is the
    number of threads, by default one for each core. `progress` draws a bar on a terminal.
    """
    checked = text_metrics(metrics)
    corpus = align(hypotheses, references)
    tallies = count(corpus, checked, keep=True, workers=workers, progress=progress)
    advisor_for(checked).examine(corpus)
    return [tally.result(metric, workers) for tally, metric in zip(tallies, checked, strict=True)]


def bleu(
    hypotheses: Any,
    references: Any,
    *,
    tokenize: Tokenizer = "13a",
    lowercase: bool = False,
    normalize: str | None = None,
    max_order: int = 4,
    weights: Sequence[float] | None = None,
    smooth: str = "exp",
    smooth_value: float | None = None,
    effective_order: bool | None = None,
    ref_length: str = "closest",
    workers: int | None = None,
    progress: bool = False,
) -> BLEUResult:
    """Corpus and sentence BLEU from 0 to 100, equal to sacrebleu's. `score` describes the input.

    tokenize: a tokenizer's name, or a function from a string to its tokens. For strings only.
    normalize: a Unicode normal form, such as "NFC", applied before anything else.
    weights: one for each order, in place of equal ones; their number sets `max_order`.
    smooth: "exp", "floor" (`smooth_value` 0.1), "add-k" (`smooth_value` 1) or "none".
    effective_order: leave out orders with no n-gram. None means only for sentence scores.
    ref_length: of several references, the "closest" in length or the "shortest".
    """
    metric = BLEU(
        tokenize=tokenize,
        lowercase=lowercase,
        normalize=normalize,
        max_order=max_order,
        weights=weights,
        smooth=smooth,
        smooth_value=smooth_value,
        effective_order=effective_order,
        ref_length=ref_length,
    )
    (result,) = score(hypotheses, references, [metric], workers=workers, progress=progress)
    return cast(BLEUResult, result)


def chrf(
    hypotheses: Any,
    references: Any,
    *,
    char_order: int = 6,
    word_order: int = 0,
    beta: float = 2,
    lowercase: bool = False,
    whitespace: bool = False,
    eps_smoothing: bool = False,
    normalize: str | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> ChrFResult:
    """Corpus and sentence chrF of strings, from 0 to 100, equal to sacrebleu's.

    word_order: 2 gives chrF++.
    beta: how many times recall outweighs precision.
    whitespace: count whitespace as characters.
    eps_smoothing: average F over all orders, as the original script does.
    """
    metric = ChrF(
        char_order=char_order,
        word_order=word_order,
        beta=beta,
        lowercase=lowercase,
        whitespace=whitespace,
        eps_smoothing=eps_smoothing,
        normalize=normalize,
    )
    (result,) = score(hypotheses, references, [metric], workers=workers, progress=progress)
    return cast(ChrFResult, result)


def overlap(
    hypotheses: Any,
    references: Any,
    *,
    order: int = 1,
    beta: float = 1,
    tokenize: Tokenizer = "13a",
    lowercase: bool = False,
    normalize: str | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> OverlapResult:
    """Clipped precision, recall and F-beta of word n-grams of one `order`, from 0 to 100.

    Each segment is scored against its reference with the best F, the first on a tie.
    """
    metric = Overlap(
        order=order, beta=beta, tokenize=tokenize, lowercase=lowercase, normalize=normalize
    )
    (result,) = score(hypotheses, references, [metric], workers=workers, progress=progress)
    return cast(OverlapResult, result)
