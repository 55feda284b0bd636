"""jiwer's transforms. Each takes a string or a list of strings, and runs in Python."""

import re
import string
import sys
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

from fastbleu.errors import InputError

__all__ = [
    "AbstractTransform",
    "Compose",
    "ExpandCommonEnglishContractions",
    "ReduceToListOfListOfChars",
    "ReduceToListOfListOfWords",
    "ReduceToSingleSentence",
    "RemoveEmptyStrings",
    "RemoveKaldiNonWords",
    "RemoveMultipleSpaces",
    "RemovePunctuation",
    "RemoveSpecificWords",
    "RemoveWhiteSpace",
    "Strip",
    "SubstituteRegexes",
    "SubstituteWords",
    "ToLowerCase",
    "ToUpperCase",
]

_SPACES = re.compile(r"\s{2,}")
_NON_WORD = re.compile(r"[\[<][^\]>]*[\]>]")

# They apply in this order, anywhere in a word.
_CONTRACTIONS = {
    "won't": "will not",
    "can't": "can not",
    "let's": "let us",
    "n't": " not",
    "'re": " are",
    "'s": " is",
    "'d": " would",
    "'ll": " will",
    "'t": " not",
    "'ve": " have",
    "'m": " am",
}


class AbstractTransform:
    """A subclass gives `process_string`, and `process_list` if that is more than a loop."""

    def __call__(self, sentences: str | list[str]) -> Any:
        if not isinstance(sentences, str | list):
            raise InputError(
                f"input {sentences!r:.60} was expected to be a string or list of strings"
            )
        if isinstance(sentences, list):
            return self.process_list(sentences)
        return self.process_string(sentences)

    def process_string(self, s: str) -> Any:
        raise NotImplementedError

    def process_list(self, inp: list[str]) -> Any:
        return list(map(self.process_string, inp))


class Compose:
    """Transforms in turn. To be scored, the last must give a list of lists."""

    def __init__(self, transforms: list[Callable[[Any], Any]]) -> None:
        self.transforms = transforms

    def __call__(self, text: Any) -> Any:
        for step in self.transforms:
            text = step(text)
        return text


class _Reduction(AbstractTransform):
    def process_list(self, inp: list[str]) -> list[list[str]]:
        return [self.process_string(sentence)[0] for sentence in inp] or [[]]


class ReduceToListOfListOfWords(_Reduction):
    """A list of words for each sentence."""

    def __init__(self, word_delimiter: str = " ") -> None:
        self.word_delimiter = word_delimiter

    def process_string(self, s: str) -> list[list[str]]:
        return [list(filter(None, s.split(self.word_delimiter)))]


class ReduceToListOfListOfChars(_Reduction):
    """A list of characters for each sentence."""

    def process_string(self, s: str) -> list[list[str]]:
        return [list(s)]


class ReduceToSingleSentence(AbstractTransform):
    """Joins the sentences, so that both sides need not have as many."""

    def __init__(self, word_delimiter: str = " ") -> None:
        self.word_delimiter = word_delimiter

    def process_string(self, s: str) -> str:
        return s

    def process_list(self, inp: list[str]) -> list[str]:
        whole = self.word_delimiter.join(filter(len, inp))
        return [whole] if whole else []


class SubstituteRegexes(AbstractTransform):
    """Replaces the matches of each pattern in turn."""

    def __init__(self, substitutions: Mapping[str, str]) -> None:
        self.substitutions = substitutions

    def process_string(self, s: str) -> str:
        for old, new in self.substitutions.items():
            s = re.sub(self._pattern(old), new, s)
        return s

    def _pattern(self, old: str) -> str:
        return old


class SubstituteWords(SubstituteRegexes):
    """Replaces each word in turn, where it is no part of a longer one."""

    def _pattern(self, old: str) -> str:
        return rf"\b{re.escape(old)}\b"


class RemoveSpecificWords(SubstituteWords):
    """Puts a space for each of these words."""

    def __init__(self, words_to_remove: list[str]) -> None:
        super().__init__(dict.fromkeys(words_to_remove, " "))


class BaseRemoveTransform(AbstractTransform):
    """Replaces each of some strings in turn."""

    def __init__(self, tokens_to_remove: Iterable[str], replace_token: str = "") -> None:
        self.tokens_to_remove, self.replace_token = tokens_to_remove, replace_token

    def process_string(self, s: str) -> str:
        for token in self.tokens_to_remove:
            s = s.replace(token, self.replace_token)
        return s


class RemoveWhiteSpace(BaseRemoveTransform):
    """Deletes ASCII whitespace, or puts a space for each such character."""

    def __init__(self, replace_by_space: bool = False) -> None:
        super().__init__(list(string.whitespace), " " if replace_by_space else "")


class RemovePunctuation(BaseRemoveTransform):
    """Deletes what Unicode calls punctuation."""

    def __init__(self) -> None:
        super().__init__(set(_punctuation()))

    def process_string(self, s: str) -> str:
        for mark in set(s).intersection(self.tokens_to_remove):
            s = s.replace(mark, self.replace_token)
        return s


@cache
def _punctuation() -> frozenset[str]:
    characters = map(chr, range(sys.maxunicode + 1))
    return frozenset(one for one in characters if unicodedata.category(one)[0] == "P")


class RemoveMultipleSpaces(AbstractTransform):
    """Puts one space for each run of two or more whitespace characters."""

    def process_string(self, s: str) -> str:
        return _SPACES.sub(" ", s)


class Strip(AbstractTransform):
    """Deletes the whitespace at both ends."""

    def process_string(self, s: str) -> str:
        return s.strip()


class RemoveEmptyStrings(Strip):
    """Drops the blank sentences of a list. A single string is stripped."""

    def process_list(self, inp: list[str]) -> list[str]:
        return list(filter(self.process_string, inp))


class ExpandCommonEnglishContractions(AbstractTransform):
    """Spells out `won't`, `'re` and the like. A possessive `'s` becomes `is` too."""

    def process_string(self, s: str) -> str:
        for short, long in _CONTRACTIONS.items():
            s = s.replace(short, long)
        return s


class ToLowerCase(AbstractTransform):
    def process_string(self, s: str) -> str:
        return s.lower()


class ToUpperCase(AbstractTransform):
    def process_string(self, s: str) -> str:
        return s.upper()


class RemoveKaldiNonWords(AbstractTransform):
    """Deletes annotations such as `[laugh]` and `<unk>`."""

    def process_string(self, s: str) -> str:
        # Past the last closing bracket, each opening one would be searched to the end in vain.
        end = max(s.rfind("]"), s.rfind(">")) + 1
        return _NON_WORD.sub("", s[:end]) + s[end:]
