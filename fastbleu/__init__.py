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

__all__ = [
    "BLEU",
    "Accumulator",
    "ChrF",
    "InputError",
    "InputWarning",
    "NGramModel",
    "Overlap",
    "Perplexity",
    "References",
    "Tokens",
    "Vocabulary",
    "bleu",
    "chrf",
    "compare",
    "mbr",
    "overlap",
    "padded",
    "pairwise",
    "perplexity",
    "perplexity_from_logits",
    "score",
    "score_candidates",
    "score_files",
    "self_bleu",
    "sweep",
]

if TYPE_CHECKING:
    from fastbleu.analysis.pools import mbr, pairwise, score_candidates
    from fastbleu.analysis.self_bleu import self_bleu
    from fastbleu.analysis.significance import compare
    from fastbleu.analysis.sweep import sweep
    from fastbleu.api import bleu, chrf, overlap, perplexity, perplexity_from_logits, score
    from fastbleu.engine.accumulator import Accumulator
    from fastbleu.engine.files import score_files
    from fastbleu.errors import InputError, InputWarning
    from fastbleu.metrics.bleu import BLEU
    from fastbleu.metrics.chrf import ChrF
    from fastbleu.metrics.ngram_model import NGramModel
    from fastbleu.metrics.overlap import Overlap
    from fastbleu.metrics.perplexity import Perplexity
    from fastbleu.text.padding import padded
    from fastbleu.text.references import References
    from fastbleu.text.tokens import Tokens
    from fastbleu.text.vocabulary import Vocabulary
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(
            importlib.import_module(f"{__name__}.{_HOMES[name]}"), name
        )
        return value

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
