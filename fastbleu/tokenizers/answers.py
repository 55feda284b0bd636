"""The units of short answers: SQuAD's words, and characters with single spaces."""

import functools
import re
import sys
from dataclasses import dataclass

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Bytes
from fastbleu.text.sequences import Sequences, Spans
from fastbleu.text.texts import Text, Texts
from fastbleu.tokenizers import rules
from fastbleu.tokenizers.cleaning import NO_PUNCT
from fastbleu.tokenizers.steps import rewritten
from fastbleu.tokenizers.transcripts import TranscriptCharacters
from fastbleu.tokenizers.units import Unit, joined, lowercased, split_by


@dataclass(frozen=True, kw_only=True)
class AnswerWords(Unit):
    """What SQuAD's cleaning leaves, or if `raw` the words as they are."""

    raw: bool = False
    mixed: bool = False

    def check_suits_tokens(self) -> None:
        self._refuse_for_tokens()

    def _cut(self, texts: Texts) -> Spans:
        if not self.raw:
            delete = kernels.answers.delete_bytes
            texts = rewritten(lowercased(texts), delete, rules.punctuation_bytes())
            texts = NO_PUNCT(texts) if self.mixed else texts
            written = texts.data[: texts.ends.max(initial=0)]
            in_words = _word_characters(ascii_only=bool(written.max(initial=0) < 0x80))
            kernels.answers.blank_articles(texts.starts, texts.ends, in_words, texts.data)
        return split_by(texts, rules.mixed_at_spaces() if self.mixed else rules.BUILT_IN["none"]())


@dataclass(frozen=True, kw_only=True)
class WholeAnswer(TranscriptCharacters):
    """Every character of the stripped text, or a row of tokens as it is."""

    every_space: bool = True

    def check_suits_tokens(self) -> None:
        self._refuse_for_tokens()


@dataclass(frozen=True, kw_only=True)
class SingleSpaced(TranscriptCharacters):
    """Characters in lower case, with one space between words."""

    lowercase: bool = True
    every_space: bool = True

    def _cut(self, texts: Text) -> Sequences:
        return super()._cut(joined(split_by(texts.utf8(), rules.BUILT_IN["none"]())))


@functools.cache
def _word_characters(ascii_only: bool) -> Bytes:
    """Flags what `\\w` matches, which is how SQuAD finds the ends of an article."""
    characters = rules.characters_before(0x81 if ascii_only else sys.maxunicode + 1)
    flags = np.zeros(len(characters), np.uint8)
    for run in re.finditer(r"\w+", characters):
        flags[run.start() : run.end()] = 1
    return flags
