"""Pairwise scores, MBR, rewards and Self-BLEU against fastchrf, fast-bleu and sacrebleu."""

import numpy as np
import pytest
import sacrebleu

import fastbleu as fb
from benchmarks.workload import pairs, scaled


def close_to(expected):
    """fast-bleu is not exact to the last digits."""
    return lambda found: np.allclose(found, expected, rtol=1e-6, atol=1e-9)


def pools_of(texts, size):
    return [texts[start : start + size] for start in range(0, len(texts), size)]


def test_pairwise_chrf(race):
    fastchrf = pytest.importorskip("fastchrf")
    candidates, samples = pairs(scaled(512))

    def ours():
        return fb.pairwise(candidates, samples, fb.ChrF())

    def theirs():
        return fastchrf.pairwise_chrf([candidates], [samples])[0]

    race(
        f"Pairwise chrF, {len(candidates)} x {len(samples)}",
        ours,
        reads=[candidates, samples],
        peers=[race.peer("fastchrf", theirs, close_to(ours()), target=30)],
    )


def test_mbr_of_many_small_pools(race):
    fastchrf = pytest.importorskip("fastchrf")
    texts = pairs(8 * scaled(5_000))[0]
    pools = pools_of(texts, 8)

    def ours():
        return fb.mbr(pools, fb.ChrF()).utilities

    def theirs():
        return np.mean(fastchrf.pairwise_chrf(pools, pools), axis=2)

    race(
        f"MBR with chrF, {len(pools):,} pools of 8",
        ours,
        reads=[texts],
        peers=[race.peer("fastchrf", theirs, close_to(ours()))],
    )


def test_candidates_against_references(race):
    texts, references = pairs(16 * scaled(10_000))
    pools, references = pools_of(texts, 16), references[::16]
    some = len(pools) // 20

    def ours():
        return fb.score_candidates(pools, references, fb.BLEU())

    def theirs():
        # A new scorer each time, so that no round finds its tokens cached.
        bleu = sacrebleu.BLEU(effective_order=True)
        return [
            [bleu.sentence_score(text, [reference]).score for text in pool]
            for pool, reference in zip(pools[:some], references, strict=False)
        ]

    race(
        f"Sentence BLEU of 16 candidates for each of {len(pools):,} segments",
        ours,
        reads=[texts, references],
        peers=[race.peer("sacrebleu", theirs, close_to(ours()[:some]), share=some / len(pools))],
    )


def test_self_bleu_of_token_lists(race):
    fast_bleu = pytest.importorskip("fast_bleu")
    # On a text shorter than the order, fast-bleu smooths n-grams that do not exist.
    count = scaled(10_000)
    texts = [tokens for text in pairs(2 * count)[0] if len(tokens := text.split()) >= 4][:count]

    def ours():
        return fb.self_bleu(texts, smooth="floor").sentence_scores

    def theirs():
        return fast_bleu.SelfBLEU(texts, {4: (0.25,) * 4}).get_score()[4]

    race(
        f"Self-BLEU, {len(texts):,} token lists",
        ours,
        reads=[texts],
        peers=[race.peer("fast-bleu", theirs, close_to(ours() / 100), target=50)],
    )


def test_self_bleu_of_a_million_strings(race):
    texts = pairs(scaled(1_000_000))[0]
    race(f"Self-BLEU, {len(texts):,} strings", lambda: fb.self_bleu(texts).score, reads=[texts])
