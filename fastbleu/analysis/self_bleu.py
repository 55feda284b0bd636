"""Self-BLEU (Zhu et al., 2018): each text's sentence BLEU with all the others as its references.

The k-th occurrence of an n-gram matches if any other text has a k-th one, so one pass over the
texts answers for all of them.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastbleu import kernels
from fastbleu.analysis.candidate_scores import within_limits
from fastbleu.arrays import Floats, Int64s
from fastbleu.checks.collector import Stance
from fastbleu.checks.pools import empty_texts
from fastbleu.checks.review import Review
from fastbleu.errors import InputError, counted
from fastbleu.inputs.align import rows_of
from fastbleu.inputs.containers import Rows
from fastbleu.inputs.corpus import Corpus
from fastbleu.inputs.vocabulary import Vocabulary
from fastbleu.matching.features import features_by_order
from fastbleu.matching.ngrams import Matches
from fastbleu.metrics.base import Source
from fastbleu.metrics.bleu import BLEU
from fastbleu.parallel import progress_bar, worker_count
from fastbleu.stored import Stored
from fastbleu.text.tokens import Tokens, packed

# Keeps every position and every n-gram's number inside 32 bits.
MAX_TOKENS = 1 << 30


@dataclass(frozen=True, eq=False, repr=False)
class SelfBLEUResult(Stored):
    """`score` is the mean of `sentence_scores`. Lower means more diverse."""

    score: float
    sentence_scores: Floats
    statistics: Int64s
    signature: str

    def __repr__(self) -> str:
        return f"Self-BLEU = {self.score:.2f} ({counted(len(self.sentence_scores), 'text')})"


def self_bleu(
    texts: Any, *, workers: int | None = None, progress: bool = False, **options: Any
) -> SelfBLEUResult:
    """How alike two or more strings, token lists or rows of `Tokens` are, from 0 to 100.

    `options` are those of `fastbleu.bleu`. Time and memory are linear in the number of tokens.
    """
    return self_bleu_with(rows_of(texts, "texts"), BLEU(**options), workers, progress)


def self_bleu_with(
    rows: Rows, metric: BLEU, workers: int | None, progress: bool, remove_bpe: str | None = None
) -> SelfBLEUResult:
    """`remove_bpe` says, for the signature, how a reader joined the subwords."""
    metric = metric.for_sentences()
    worker_count(workers)
    if len(rows) < 2:
        raise InputError(
            f"Self-BLEU compares each text with the others, so it needs 2 or more, not {len(rows)}"
        )
    rows, review = within_limits(rows, metric), Review([metric], Stance.POOL)
    corpus = review.admit(Corpus(rows, rows, np.arange(len(rows) + 1)), aligned=False)
    (metric,), rows = review.metrics, corpus.hypotheses
    if isinstance(rows, Tokens):
        metric.unit.check_suits_tokens()
        tokens = rows
    else:
        tokens = Vocabulary().encode_text(rows, metric.unit, workers)
    statistics = metric.rows([_matches_with_others(tokens, metric.max_order, progress)])

    review.report([empty_texts(tokens.sizes)])
    source = Source(str(len(rows) - 1), corpus.origin, remove_bpe=remove_bpe)
    each = metric.result(statistics.sum(axis=0), len(rows), source, statistics, workers)
    mean = math.fsum(each.sentence_scores.tolist()) / len(rows)
    return SelfBLEUResult(mean, each.sentence_scores, statistics, each.signature)


def _matches_with_others(tokens: Tokens, orders: int, progress: bool) -> Matches:
    if (size := tokens.sizes.sum()) > MAX_TOKENS:
        raise InputError(
            f"the texts have {size:,} tokens, past the limit of {MAX_TOKENS:,}: score a sample"
        )
    (symbols,) = packed(tokens)
    counts = np.empty((len(tokens), orders), np.int64)
    with progress_bar(progress, orders, "orders") as advance:
        for column, (features, count) in enumerate(features_by_order(symbols, orders)):
            holders = np.zeros(count, np.uint8)
            kernels.all_pairs.count_shared(features, symbols.offsets, column, holders, counts)
            advance(1)
    others = _other_lengths(symbols.lengths)
    groups = np.arange(len(tokens) + 1) * others.shape[1]
    return Matches(symbols.lengths, others.reshape(-1), groups, counts)


def _other_lengths(lengths: Int64s) -> Int64s:
    """`[N, 3]`: lengths of other texts, among which are the closest and the shortest."""
    ranking = np.argsort(lengths)
    ranked = lengths[ranking]
    # Mirrored at the ends, where a text has only one neighbour.
    neighbours = np.pad(ranked, 1, "reflect")
    shortest = np.full_like(ranked, ranked[0])
    shortest[0] = ranked[1]
    others = np.empty((len(lengths), 3), np.int64)
    others[ranking] = np.column_stack([neighbours[:-2], neighbours[2:], shortest])
    return others
