"""Perplexity from logits against torch, and n-gram models against nltk.lm."""

import functools
import math

import numpy as np
import pytest
from nltk import lm, ngrams
from nltk.lm.preprocessing import pad_both_ends, padded_everygram_pipeline

import fastbleu as fb
from benchmarks import workload

VOCABULARY = 50257
PEERS = {"add-k": lm.Laplace, "kneser-ney": lm.KneserNeyInterpolated}


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_logits(race, dtype):
    torch = pytest.importorskip("torch")
    positions, rng = workload.scaled(2048), np.random.default_rng(0)
    logits = torch.from_numpy(3 * rng.standard_normal((positions, VOCABULARY), np.float32))
    logits = logits.to(getattr(torch, dtype))
    targets = torch.from_numpy(rng.integers(0, VOCABULARY, positions))

    def ours():
        return fb.perplexity_from_logits(logits, targets).cross_entropy

    peer = race.peer(
        "torch cross_entropy",
        # In bfloat16 itself, torch's loss has only two or three digits.
        lambda: torch.nn.functional.cross_entropy(logits.float(), targets).item(),
        lambda loss: math.isclose(loss, ours(), rel_tol=1e-5),
        target=4 if dtype == "float32" else None,
    )
    title = f"Perplexity from {positions:,} x {VOCABULARY:,} {dtype} logits"
    race(title, ours, reads=[logits.view(torch.uint8).numpy()], peers=[peer])


def fit_nltk(smooth, texts):
    model = PEERS[smooth](3)
    model.fit(*padded_everygram_pipeline(3, split(texts)))
    return model


def score_nltk(model, texts):
    return model.perplexity(
        gram for row in split(texts) for gram in ngrams(pad_both_ends(row, n=3), 3)
    )


def split(texts):
    return [text.split() if isinstance(text, str) else text for text in texts]


def fit(smooth, texts):
    return fb.NGramModel(order=3, smooth=smooth, tokenize="none").fit(texts)


@functools.cache
def sentences(form):
    """Test and training texts, and the size of the slice that nltk.lm gets."""
    count = workload.scaled(1_000_000 if form == "strings" else 200_000, 1000)
    sides = workload.pairs(count)
    return *(sides if form == "strings" else map(split, sides)), workload.scaled(10_000)


@pytest.mark.parametrize("form", ["strings", "token lists"])
def test_fitting(race, form):
    test, train, few = sentences(form)
    expected = fit("add-k", train[:few]).perplexity(test[:100]).score
    peer = race.peer(
        "nltk.lm",
        lambda: fit_nltk("add-k", train[:few]),
        lambda model: math.isclose(score_nltk(model, test[:100]), expected, rel_tol=1e-9),
        share=few / len(train),
        target=100,
    )
    title = f"Fitting a trigram model on {len(train):,} {form}"
    race(title, lambda: fit("add-k", train), reads=[train], peers=[peer])


@pytest.mark.parametrize(
    ("form", "smooth"), [("strings", "add-k"), ("token lists", "add-k"), ("strings", "kneser-ney")]
)
def test_scoring(race, form, smooth):
    """Both models know the same sentences: as many as nltk.lm can fit in a few seconds."""
    test, train, few = sentences(form)
    ours, theirs = fit(smooth, train[:few]), fit_nltk(smooth, train[:few])
    # For each token, NLTK's Kneser-Ney walks every context. Known words keep its score finite.
    sample = train[:2] if smooth == "kneser-ney" else test[:few]
    peer = race.peer(
        "nltk.lm",
        lambda: score_nltk(theirs, sample),
        lambda score: math.isclose(score, ours.perplexity(sample).score, rel_tol=1e-9),
        share=ours.perplexity(sample).tokens / ours.perplexity(test).tokens,
        target=100,
    )
    title = f"Scoring {len(test):,} {form} with a trigram model, {smooth}"
    race(title, lambda: ours.perplexity(test), reads=[test], peers=[peer])
