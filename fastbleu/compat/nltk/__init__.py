"""NLTK's BLEU and METEOR, from 0 to 1: `from fastbleu.compat import nltk`."""

from fastbleu.compat.nltk import translate
from fastbleu.compat.nltk.translate import bleu, bleu_score, meteor, meteor_score
from fastbleu.compat.nltk.translate.bleu_score import (
    SmoothingFunction,
    brevity_penalty,
    closest_ref_length,
    corpus_bleu,
    modified_precision,
    sentence_bleu,
    sentence_bleu_scores,
)

__all__ = [
    "SmoothingFunction",
    "bleu",
    "bleu_score",
    "brevity_penalty",
    "closest_ref_length",
    "corpus_bleu",
    "meteor",
    "meteor_score",
    "modified_precision",
    "sentence_bleu",
    "sentence_bleu_scores",
    "translate",
]
