"""The call shapes of sacrebleu, rouge-score, jiwer and NLTK, as thin adapters."""

from fastbleu.compat.aliases import install

__all__ = ["install", "jiwer", "nltk", "rouge_score", "sacrebleu"]
