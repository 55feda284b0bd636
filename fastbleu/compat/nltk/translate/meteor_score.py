"""`nltk.translate.meteor_score`: METEOR of token lists, from 0 to 1."""

import functools
from collections.abc import Callable, Iterable, Set
from itertools import accumulate, chain
from typing import Any

import numpy as np

from fastbleu.matching.stems_and_synonyms import Kinship, stemmed
from fastbleu.matching.wordnet import find_wordnet
from fastbleu.metrics.meteor import ALPHA, BETA, GAMMA
from fastbleu.text.texts import Texts

__all__ = ["meteor_score", "single_meteor_score"]

_remembered = functools.lru_cache(maxsize=1 << 16)


def meteor_score(
    references: Iterable[Iterable[str]],
    hypothesis: Iterable[str],
    preprocess: Callable[[str], str] = str.lower,
    stemmer: Any = None,
    wordnet: Any = None,
    alpha: float = ALPHA,
    beta: float = BETA,
    gamma: float = GAMMA,
) -> float:
    """The score against the best reference.

    stemmer: an object with `stem(word)`, in place of Porter's.
    wordnet: one of NLTK's WordNet readers, in place of the WordNet that is installed.
    """
    rows = [_words(hypothesis, preprocess, "hypothesis")]
    rows += [_words(reference, preprocess, "reference") for reference in references]
    kinship = _kinship(
        rows,
        _stem if stemmer is None else stemmer.stem,
        _synonyms if wordnet is None else functools.partial(_synonyms_in, wordnet),
    )
    counts = kinship.pair_words(np.zeros(len(rows) - 1, np.int64), np.arange(1, len(rows)))

    def score(paired: int, runs: int, reference: list[str]) -> float:
        if not paired:
            return 0.0
        precision, recall = paired / len(rows[0]), paired / len(reference)
        mean = precision * recall / (alpha * precision + (1 - alpha) * recall)
        return float((1 - gamma * (runs / paired) ** beta) * mean)

    return max(map(score, counts[0].tolist(), counts[1].tolist(), rows[1:]))


def single_meteor_score(
    reference: Iterable[str],
    hypothesis: Iterable[str],
    preprocess: Callable[[str], str] = str.lower,
    stemmer: Any = None,
    wordnet: Any = None,
    alpha: float = ALPHA,
    beta: float = BETA,
    gamma: float = GAMMA,
) -> float:
    """`meteor_score` with one reference."""
    return meteor_score([reference], hypothesis, preprocess, stemmer, wordnet, alpha, beta, gamma)


def _words(tokens: Iterable[str], preprocess: Callable[[str], str], side: str) -> list[str]:
    if isinstance(tokens, str):
        raise TypeError(f"a {side} is a list of tokens, not a string: split it, or use fb.meteor")
    return list(map(preprocess, tokens))


def _kinship(
    rows: list[list[str]], stem: Callable[[str], str], synonyms_of: Callable[[str], Set[str]]
) -> Kinship:
    """For one segment, dictionaries are done before tables are set up."""
    tokens = list(chain.from_iterable(rows))
    words = {word: number for number, word in enumerate(dict.fromkeys(tokens))}
    stems: dict[str, int] = {}
    stem_ids = np.array([stems.setdefault(stem(word), len(stems)) for word in words], np.int32)
    ids = np.fromiter(map(words.__getitem__, tokens), np.int32, len(tokens))
    present = frozenset(stems)
    related = [synonyms_of(one) & present for one in stems]
    return Kinship(
        ids,
        stem_ids[ids],
        np.array([0, *accumulate(map(len, rows))]),
        np.array([stems[other] for others in related for other in others], np.int32),
        np.array([0, *accumulate(map(len, related))]),
    )


@_remembered
def _stem(word: str) -> str:
    return stemmed(Texts.of([word.lower()])).strings()[0]


@_remembered
def _synonyms(stem: str) -> frozenset[str]:
    return _installed().synonyms_of(stem.lower())


_installed = functools.cache(find_wordnet)


def _synonyms_in(wordnet: Any, stem: str) -> set[str]:
    names = (lemma.name() for synset in wordnet.synsets(stem) for lemma in synset.lemmas())
    return {name for name in names if "_" not in name}
