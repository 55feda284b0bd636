"""sacrebleu's Python API for BLEU and chrF: `from fastbleu.compat import sacrebleu`."""

from fastbleu.compat.sacrebleu import compat, metrics, significance
from fastbleu.compat.sacrebleu.compat import (
    corpus_bleu,
    corpus_chrf,
    corpus_ter,
    raw_corpus_bleu,
    sentence_bleu,
    sentence_chrf,
    sentence_ter,
)
from fastbleu.compat.sacrebleu.metrics import BLEU, CHRF, TER

# The release whose numbers these are. Clients read it to choose between sacrebleu's two APIs.
__version__ = "2.6.0"

__all__ = [
    "BLEU",
    "CHRF",
    "TER",
    "__version__",
    "compat",
    "corpus_bleu",
    "corpus_chrf",
    "corpus_ter",
    "metrics",
    "raw_corpus_bleu",
    "sentence_bleu",
    "sentence_chrf",
    "sentence_ter",
    "significance",
]
