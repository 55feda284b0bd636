"""TER's words, as sacrebleu's version of the Tercom tokenizer cuts them."""

from dataclasses import dataclass, replace
from functools import cached_property

from fastbleu import kernels
from fastbleu.errors import Option
from fastbleu.text.sequences import Spans
from fastbleu.text.texts import Texts
from fastbleu.tokenizers import rules
from fastbleu.tokenizers.steps import rewritten
from fastbleu.tokenizers.units import Unit, joined, split_by

NORMALIZED = Option("normalized", True, "--ter-normalized")
NO_PUNCT = Option("no_punct", True, "--ter-no-punct")
ASIAN_SUPPORT = Option("asian_support", True, "--ter-asian-support")


@dataclass(frozen=True, kw_only=True)
class TercomWords(Unit):
    normalized: bool = False
    no_punct: bool = False
    asian_support: bool = False
    mixed: bool = False
    twice: bool = False

    @cached_property
    def for_samples(self) -> "TercomWords":
        """sacrebleu tokenizes references twice. Only `normalized` finds more to cut in them."""
        return replace(self, twice=True) if self.normalized else self

    def check_suits_tokens(self) -> None:
        """Lower case is TER's default rather than a request, so it is not refused."""
        self._refuse_for_tokens(NORMALIZED, NO_PUNCT, ASIAN_SUPPORT)

    def _cut(self, texts: Texts) -> Spans:
        words = self._cut_once(texts)
        return self._cut_once(joined(words)) if self.twice else words

    def _cut_once(self, texts: Texts) -> Spans:
        if self.normalized:
            words = split_by(texts, rules.tercom(self.asian_support))
            if not (self.no_punct or self.mixed):
                return words
            texts = joined(words)
        if self.no_punct:
            texts = rewritten(
                texts, kernels.deletion.delete_characters, rules.tercom_marks(self.asian_support)
            )
        return split_by(texts, rules.mixed_at_spaces() if self.mixed else rules.BUILT_IN["none"]())
