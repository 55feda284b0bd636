"""The units of error rates: words between whitespace, and the characters of stripped text."""

from dataclasses import dataclass

import numpy as np

from fastbleu import kernels
from fastbleu.errors import Option, check_choice
from fastbleu.kernels import SLACK
from fastbleu.text.sequences import Sequences, Spans
from fastbleu.text.texts import Strings, Text, Texts
from fastbleu.tokenizers import rules
from fastbleu.tokenizers.cleaning import NO_PUNCT
from fastbleu.tokenizers.units import Characters, Tokenizer, Unit, Words, split_by

_FIRST_UNSPACED = rules.UNSPACED[0][0]


@dataclass(frozen=True, kw_only=True)
class Transcript(Unit):
    no_punct: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("no_punct", self.no_punct, (False, True))

    def _prepared(self, texts: Texts) -> Texts:
        texts = super()._prepared(texts)
        return NO_PUNCT(texts) if self.no_punct else texts


@dataclass(frozen=True, kw_only=True)
class TranscriptWords(Transcript, Words):
    """By default, what `str.split` gives."""

    tokenize: Tokenizer = "none"

    def check_suits_tokens(self) -> None:
        super().check_suits_tokens()
        self._refuse_for_tokens(Option("no_punct", True, "--wer-no-punct"))

    def _cut(self, texts: Texts) -> Spans:
        if self.tokenize == "mixed":
            return split_by(texts, rules.mixed_at_spaces())
        return super()._cut(texts)


@dataclass(frozen=True, kw_only=True)
class TranscriptCharacters(Transcript, Characters):
    """The code points of what `str.strip` leaves."""

    whitespace: bool = True
    # Otherwise spaces beside an unspaced script are dropped, since they say nothing of the speech.
    every_space: bool = False

    @property
    def _is_rewritten(self) -> bool:
        return self.no_punct or super()._is_rewritten

    def _cut(self, texts: Text) -> Sequences:
        ids = np.empty(texts.sizes.sum() + SLACK, np.int32)
        offsets, spaces = np.empty(len(texts) + 1, np.int64), rules.whitespace_classes()
        if isinstance(texts, Strings):
            kernels.transcripts.stripped_strings(texts.places, spaces, ids, offsets)
        else:
            kernels.transcripts.stripped_code_points(
                texts.data, texts.starts, texts.ends, spaces, ids, offsets
            )
        if not self.every_space and ids[: offsets[-1]].max(initial=0) >= _FIRST_UNSPACED:
            classes = rules.mixed_at_spaces().character_classes
            kernels.transcripts.drop_spaces_beside(classes, ids, offsets)
        return Sequences(ids, offsets)
