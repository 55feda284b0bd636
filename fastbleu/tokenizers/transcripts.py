"""The units of error rates: words between whitespace, and the characters of stripped text."""

import functools
import unicodedata
from dataclasses import dataclass

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Bytes
from fastbleu.errors import InputError, check_choice
from fastbleu.kernels import SLACK
from fastbleu.text.sequences import Sequences, Spans
from fastbleu.text.texts import Strings, Text, Texts
from fastbleu.tokenizers import rules
from fastbleu.tokenizers.units import Characters, Tokenizer, Unit, Words

# The planes from here on hold ideographs, tags and private characters.
_PAST_PUNCTUATION = 0x20000


@dataclass(frozen=True, kw_only=True)
class _Transcript(Unit):
    no_punct: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("no_punct", self.no_punct, (False, True))

    def _prepared(self, texts: Texts) -> Texts:
        texts = super()._prepared(texts)
        return _without_punctuation(texts) if self.no_punct else texts


@dataclass(frozen=True, kw_only=True)
class TranscriptWords(_Transcript, Words):
    """What `str.split` gives."""

    tokenize: Tokenizer = "none"

    def check_suits_tokens(self) -> None:
        super().check_suits_tokens()
        if self.no_punct:
            raise InputError(
                "no_punct applies to strings only, and these are tokens",
                hint="delete the punctuation before you tokenize",
            )


@dataclass(frozen=True, kw_only=True)
class TranscriptCharacters(_Transcript, Characters):
    """The code points of what `str.strip` leaves."""

    whitespace: bool = True

    def cut_text(self, text: Text) -> Spans | Sequences:
        if self.lowercase or self.no_punct or self.normalize:
            return super().cut_text(text)
        return self._cut(text)

    def _cut(self, texts: Text) -> Sequences:
        ids = np.empty(texts.sizes.sum() + SLACK, np.int32)
        offsets, spaces = np.empty(len(texts) + 1, np.int64), rules.whitespace_classes()
        if isinstance(texts, Strings):
            kernels.transcripts.stripped_strings(texts.places, spaces, ids, offsets)
        else:
            kernels.transcripts.stripped_code_points(
                texts.data, texts.starts, texts.ends, spaces, ids, offsets
            )
        return Sequences(ids, offsets)


def _without_punctuation(texts: Texts) -> Texts:
    text, offsets = np.empty(texts.sizes.sum(), np.uint8), np.empty(len(texts) + 1, np.int64)
    kernels.deletion.delete_characters(
        texts.data, texts.starts, texts.ends, _punctuation(), text, offsets
    )
    return Texts(text, offsets[:-1], offsets[1:])


@functools.cache
def _punctuation() -> Bytes:
    """Flags the categories P, from this interpreter's tables, which jiwer reads too."""
    categories = map(unicodedata.category, map(chr, range(_PAST_PUNCTUATION + 1)))
    return np.array([category[0] == "P" for category in categories], np.uint8)
