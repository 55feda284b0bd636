"""Exact BLEU, chrF, word overlap and perplexity for millions of sentences.

Only the names in `__all__`, with their documented attributes, are public. Each is imported on
first use, so that a short run of the command loads only what it needs.
"""

import importlib
from typing import TYPE_CHECKING

from fastbleu.version import __version__ as __version__

_MODULES = {
    "analysis.pools": ["mbr", "pairwise", "score_candidates"],
    "analysis.self_bleu": ["self_bleu"],
    "analysis.significance": ["compare"],
    "analysis.sweep": ["sweep"],
    "api": ["bleu", "chrf", "overlap", "perplexity", "perplexity_from_logits", "score"],
    "engine.accumulator": ["Accumulator"],
    "engine.files": ["score_files"],
    "errors": ["InputError", "InputWarning"],
    "metrics.bleu": ["BLEU"],
    "metrics.chrf": ["ChrF"],
    "metrics.ngram_model": ["NGramModel"],
    "metrics.overlap": ["Overlap"],
    "metrics.perplexity": ["Perplexity"],
    "text.padding": ["padded"],
    "text.references": ["References"],
    "text.tokens": ["Tokens"],
    "text.vocabulary": ["Vocabulary"],
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}

__all__ = sorted(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(
            importlib.import_module(f"{__name__}.{_HOMES[name]}"), name
        )
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
