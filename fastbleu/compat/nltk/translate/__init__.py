"""The path by which NLTK's users reach `bleu_score`."""

from fastbleu.compat.nltk.translate import bleu_score
from fastbleu.compat.nltk.translate.bleu_score import sentence_bleu as bleu

__all__ = ["bleu", "bleu_score"]
