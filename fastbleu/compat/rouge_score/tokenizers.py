"""What `RougeScorer` takes as its `tokenizer`."""

import functools
from abc import ABC, abstractmethod

import numpy as np

from fastbleu import kernels
from fastbleu.compat.rouge_score import tokenize
from fastbleu.tokenizers.rouge import FEWEST_STEMMED

__all__ = ["DefaultTokenizer", "Tokenizer"]

_START = np.zeros(1, np.int32)


class Tokenizer(ABC):
    """Any object with such a `tokenize` method serves."""

    @abstractmethod
    def tokenize(self, text: str) -> list[str]: ...


class DefaultTokenizer(Tokenizer):
    """Lowercase runs of a-z and 0-9, as Porter stems if `use_stemmer`."""

    def __init__(self, use_stemmer: bool = False) -> None:
        self._use_stemmer = use_stemmer

    def __setstate__(self, state: dict[str, object]) -> None:
        """After `install()`, rouge-score's own pickles come here too, with a stemmer or None."""
        vars(self).update({"_use_stemmer": state.get("_stemmer") is not None} | state)

    def tokenize(self, text: str) -> list[str]:
        words = tokenize.tokenize(text, None)
        return list(map(_stem, words)) if self._use_stemmer else words


@functools.lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    text, ends = bytearray(word.encode() + bytes(kernels.SLACK)), np.array([len(word)], np.int32)
    kernels.porter.stem_words(np.frombuffer(text, np.uint8), _START, ends, FEWEST_STEMMED)
    return text[: ends[0]].decode()
