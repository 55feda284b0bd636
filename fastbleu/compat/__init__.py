"""sacrebleu's and NLTK's call shapes, as thin adapters. Neither library is ever imported."""

__all__ = ["nltk", "sacrebleu"]
