"""The path by which NLTK's users reach `bleu_score` and `meteor_score`."""

from fastbleu.compat.nltk.translate import bleu_score, meteor_score
from fastbleu.compat.nltk.translate.bleu_score import sentence_bleu as bleu
from fastbleu.compat.nltk.translate.meteor_score import meteor_score as meteor

__all__ = ["bleu", "bleu_score", "meteor", "meteor_score"]
