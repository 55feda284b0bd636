"""Sentences by rule, which stands in for NLTK's Punkt and needs no model."""

from fastbleu import kernels
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.steps import literals, rewritten

TITLES = (
    *("mr", "mrs", "ms", "dr", "prof", "st", "mt", "jr", "sr", "gen", "gov", "sen", "rep", "rev"),
    *("lt", "col", "sgt", "capt", "vs"),
)

_TITLES = literals(*(f"{title}." for title in TITLES))
_CLOSING_MARKS = literals(*"\"'”’»)]」』）")
_FULL_WIDTH_STOPS = literals(*"。！？")


def sentence_lines(texts: Texts) -> Texts:
    """Each text with a line feed after each of its sentences but the last.

    A sentence ends with ".", "!" or "?", any closing marks and a space, except after an initial or
    a title. After a full-width stop it needs no space.
    """
    tables = _TITLES, _CLOSING_MARKS, _FULL_WIDTH_STOPS
    return rewritten(texts, kernels.sentences.break_sentences, *tables, growth=2)
