"""sacrebleu's Python API: `from fastbleu.compat import sacrebleu`."""

import importlib
import sys

from fastbleu.compat.sacrebleu import compat, metrics, significance, tokenizers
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
from fastbleu.compat.sacrebleu.metrics.helpers import extract_char_ngrams, extract_word_ngrams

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
    "extract_char_ngrams",
    "extract_word_ngrams",
    "metrics",
    "raw_corpus_bleu",
    "sentence_bleu",
    "sentence_chrf",
    "sentence_ter",
    "significance",
    "tokenizers",
]

# Test sets and their downloads, which stay the real package's work: each module with its names.
_NOT_OURS = {
    "dataset": ("DATASETS",),
    "utils": (
        *("SACREBLEU_DIR", "download_test_set", "get_available_testsets", "smart_open"),
        *("get_langpairs_for_testset", "get_reference_files", "get_source_file"),
    ),
}


def __getattr__(name: str) -> object:
    for home, names in _NOT_OURS.items():
        if name == home or name in names:
            if sys.modules.get("sacrebleu") is not sys.modules[__name__]:
                raise AttributeError(
                    f"fastbleu's adapter has no {name}: after fastbleu.compat.install(), "
                    "it comes from the real sacrebleu"
                )
            module = importlib.import_module(f"sacrebleu.{home}")
            return module if name == home else getattr(module, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
