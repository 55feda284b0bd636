"""Perplexity in one call, from log-probabilities or from logits."""

import math
from typing import Any

from fastbleu.engine.tally import Tally
from fastbleu.language_models.perplexity import Perplexity, PerplexityResult


def perplexity(
    logprobs: Any,
    *,
    lengths: Any = None,
    mask: Any = None,
    counts: Any = None,
    base: float = math.e,
    texts: Any = None,
    as_is: bool = False,
    workers: int | None = None,
) -> PerplexityResult:
    """Perplexity, weighted by token, from the log-probability of each token of each text.

    logprobs: a list for each text, whose first value may be None; an `[N, L]` array or CPU
        tensor; or one flat list, which is one text.
    lengths: score only the first `lengths[i]` values of row i.
    mask: score only where this is 1 or True.
    counts: `logprobs` holds one sum for each text, of this many tokens.
    base: of the logarithms. The result's cross-entropy is in nats whatever the base.
    texts: the scored strings, for perplexity per word and per byte.
    as_is: score the numbers as they are given, even where they seem to be a mistake.
    """
    return _perplexity(
        as_is,
        workers,
        logprobs=logprobs,
        lengths=lengths,
        mask=mask,
        counts=counts,
        base=base,
        texts=texts,
    )


def perplexity_from_logits(
    logits: Any,
    targets: Any,
    *,
    ignore_id: int | None = -100,
    mask: Any = None,
    shift: bool = False,
    texts: Any = None,
    as_is: bool = False,
    workers: int | None = None,
) -> PerplexityResult:
    """Perplexity from `[N, L, V]` logits and `[N, L]` target ids; `[L, V]` and `[L]` are one text.

    logits: an array or CPU tensor of float16, bfloat16, float32 or float64, which is not copied.
    ignore_id: targets with this id are not scored.
    mask: of the targets' shape; score only the targets where it is 1 or True.
    shift: the logits at each position predict the next target, as in a causal model.
    texts: the scored strings, for perplexity per word and per byte.
    as_is: score the numbers as they are given, even where they seem to be a mistake.
    """
    return _perplexity(
        as_is,
        workers,
        logits=logits,
        targets=targets,
        ignore_id=ignore_id,
        mask=mask,
        shift=shift,
        texts=texts,
    )


def _perplexity(as_is: bool, workers: int | None, **arguments: Any) -> PerplexityResult:
    metric = Perplexity(as_is=as_is)
    rows = metric.measure(**arguments, workers=workers)
    return Tally.of(rows, None, keep=True).result(metric, workers)
