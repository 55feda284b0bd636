"""Pools of candidates: all pairs, minimum Bayes risk selection, and scores against references."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastbleu import kernels
from fastbleu.analysis.all_pairs import score_pairs
from fastbleu.analysis.candidate_scores import candidate_scores, repaired, within_limits
from fastbleu.arrays import Floats, Int64s
from fastbleu.checks.collector import Stance
from fastbleu.checks.review import Review
from fastbleu.engine.counting import check_metric, text_metrics
from fastbleu.errors import InputError, counted
from fastbleu.inputs.align import paired, rows_of
from fastbleu.inputs.containers import Rows
from fastbleu.inputs.corpus import Corpus
from fastbleu.inputs.pools import Pools, pool_label, pools_of, weights_of
from fastbleu.inputs.references import allow_unanswered, given_references, grouped
from fastbleu.metrics.text import TextMetric
from fastbleu.stored import Stored
from fastbleu.text.texts import Texts
from fastbleu.text.tokens import Tokens, has_unknown_ids

# Candidates x samples in one pool: minutes of work, or 32 GB as a matrix.
MAX_PAIRS = 1 << 32


@dataclass(frozen=True, eq=False, repr=False)
class MBRResult(Stored):
    """The winner of each pool, and every candidate's mean score against the samples."""

    indices: Int64s
    utilities: list[Floats] | Floats

    def __repr__(self) -> str:
        return f"<MBR winners of {counted(len(self.indices), 'pool')}>"


def pairwise(
    candidates: Any,
    samples: Any,
    metric: TextMetric[Any],
    *,
    workers: int | None = None,
    progress: bool = False,
) -> Floats:
    """float64 `[H, R]`: each candidate's sentence score with each sample as its one reference.

    Both sides are strings, token lists, or `Tokens` such as `fastbleu.padded` gives.
    """
    _check(metric)
    hypotheses = rows_of(candidates, "candidates")
    references = hypotheses if samples is candidates else rows_of(samples, "samples", hypotheses)
    height, width = len(hypotheses), len(references)
    if not height or not width:
        return np.empty((height, width))
    _check_pairs(np.array([height]), np.array([width]))
    texts, first_sample, metric = _admitted(hypotheses, references, metric)
    matrix = np.empty((height, width))

    def place(tiles: Int64s, scores: Floats) -> None:
        for top, rows, left, columns in (tiles - [0, 0, first_sample, 0]).tolist():
            tile, scores = scores[: rows * columns], scores[rows * columns :]
            matrix[top : top + rows, left : left + columns] = tile.reshape(rows, columns)

    pool = np.array([[0, height, first_sample, width]])
    score_pairs(texts, pool, metric, place, workers, progress)
    return matrix


def mbr(
    pools: Any,
    metric: TextMetric[Any],
    *,
    samples: Any = None,
    weights: Any = None,
    workers: int | None = None,
    progress: bool = False,
) -> MBRResult:
    """Pick from each pool the candidate with the best mean score against the pool's samples.

    pools: a list of candidates for each segment, or `fastbleu.padded` ids `[N, K, L]`.
    samples: pools to score against. By default, the candidates, each one's own copy included.
    weights: a number, 0 or more, for each sample of each pool. They need not add up to 1.

    The best is the lowest for an error rate, and the first of tied candidates wins.
    See Kumar and Byrne (2004), and Eikema and Aziz (2020).
    """
    _check(metric)
    candidates = pools_of(pools, "pools")
    sample_pools = candidates if samples is None else pools_of(samples, "samples", candidates.rows)
    if len(sample_pools) != len(candidates):
        raise InputError(
            f"{counted(len(candidates), 'pool')}, but samples for {len(sample_pools):,}"
        )
    for side, noun in ((candidates, "candidate"), (sample_pools, "sample")):
        if not side.counts.all():
            raise InputError(f"{pool_label(int(side.counts.argmin()))} has no {noun}")
    _check_pairs(candidates.counts, sample_pools.counts)
    shares = weights_of(weights, sample_pools)
    texts, first_sample, metric = _admitted(candidates.rows, sample_pools.rows, metric)
    sums = np.zeros((len(candidates.rows), 3))

    def add(tiles: Int64s, scores: Floats) -> None:
        local: Int64s = tiles - np.array([0, 0, first_sample, 0], np.int64)
        kernels.all_pairs.add_weighted(local, scores, shares, sums)

    rectangles = np.column_stack(
        [
            candidates.bounds[:-1],
            candidates.counts,
            first_sample + sample_pools.bounds[:-1],
            sample_pools.counts,
        ]
    )
    score_pairs(texts, rectangles, metric, add, workers, progress)
    totals = np.add.reduceat(shares, sample_pools.bounds[:-1])
    return _winners(candidates, sums.sum(axis=1) / totals.repeat(candidates.counts), metric)


def score_candidates(
    pools: Any,
    references: Any,
    metric: TextMetric[Any],
    *,
    workers: int | None = None,
    progress: bool = False,
) -> list[Floats] | Floats:
    """Each candidate's sentence score against the references of its own segment.

    `references[i]` belongs to all of `pools[i]`, in any form that `fastbleu.score` takes. The
    result has a float64 array for each pool; padded pools `[N, K, L]` give one array `[N, K]`.
    """
    _check(metric)
    given = given_references(references)
    are_texts = isinstance(given, tuple) and bool(given) and isinstance(given[0], str)
    candidates = pools_of(pools, "pools", are_texts=are_texts)
    if len(given) != len(candidates):
        hint = "for one list per reference file, use fb.References.from_streams(references)"
        if len(given) == len(candidates.rows):
            hint = "give it once for each pool, not once for each candidate"
        raise InputError(
            f"{counted(len(candidates), 'pool')}, but references for "
            f"{counted(len(given), 'segment')}",
            hint=f"references[i] belongs to all of pools[i]; {hint}",
        )
    if not len(candidates.rows):
        return candidates.shaped(np.empty(0))
    rows, groups = grouped(given, candidates.rows, allow_unanswered([metric]))
    return candidates.shaped(candidate_scores(candidates, rows, groups, metric, workers, progress))


def oracle(
    pools: Pools,
    references: Rows,
    groups: Int64s,
    metric: TextMetric[Any],
    *,
    keeps_blanks: bool,
    workers: int | None,
    progress: bool,
) -> MBRResult:
    """The candidates that score best against references. No pool is empty."""
    scores = candidate_scores(pools, references, groups, metric, workers, progress, keeps_blanks)
    return _winners(pools, scores, metric)


def _winners(pools: Pools, utilities: Floats, metric: TextMetric[Any]) -> MBRResult:
    """Each pool's first best row that is more than padding."""
    merits = utilities if metric.higher_is_better else -utilities
    eligible = merits if pools.present is None else np.where(pools.present, merits, -np.inf)
    rows = np.empty(len(pools), np.int64)
    kernels.fscore.first_best(eligible, pools.bounds, rows)
    return MBRResult(rows - pools.bounds[:-1], pools.shaped(utilities))


def _check(metric: object) -> None:
    check_metric(metric)
    text_metrics(metric)


def _check_pairs(candidates: Int64s, samples: Int64s) -> None:
    pool = int((candidates * samples).argmax())
    if candidates[pool] * samples[pool] > MAX_PAIRS:
        raise InputError(
            f"{pool_label(pool)} has {candidates[pool]:,} candidates and {samples[pool]:,} "
            f"samples, past the limit of {MAX_PAIRS:,} pairs: use fewer samples"
        )


def _admitted(
    candidates: Rows, samples: Rows, metric: TextMetric[Any]
) -> tuple[Rows, int, TextMetric[Any]]:
    """`_joined` after any cuts and repairs, and the metric as the samples settle it."""
    paired(candidates, samples, np.zeros(1, np.int64))
    are_one, candidates = samples is candidates, within_limits(candidates, metric)
    samples = candidates if are_one else within_limits(samples, metric)
    count, review = (
        max(len(candidates), len(samples)),
        Review([metric.for_sentences()], Stance.POOL),
    )
    ours, theirs = (
        side if len(side) == count else side[np.arange(count) * len(side) // count]
        for side in (candidates, samples)
    )
    review.admit(Corpus(ours, theirs, np.arange(count + 1)), aligned=False)
    return *_joined(*repaired(review, candidates, samples)), review.metrics[0]


def _joined(candidates: Rows, samples: Rows) -> tuple[Rows, int]:
    """Both sides as one list of texts, and where the samples start in it."""
    if samples is candidates and not has_unknown_ids(candidates):
        return candidates, 0
    if isinstance(candidates, Tokens) or isinstance(samples, Tokens):
        assert isinstance(candidates, Tokens)
        assert isinstance(samples, Tokens)
        # A side with no token at all has passed that check, whatever its origin.
        alike = replace(samples, origin=candidates.origin, vocabulary=candidates.vocabulary)
        return Tokens.joined([candidates, alike]), len(candidates)
    return Texts.joined([candidates.utf8(), samples.utf8()]), len(candidates)
