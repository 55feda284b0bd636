"""The Penn Treebank's words, as COCO's caption scripts cut them and as NLTK does."""

from fastbleu import kernels
from fastbleu.text.texts import Texts
from fastbleu.tokenizers.sentences import sentence_lines
from fastbleu.tokenizers.steps import rewritten

PTB, NLTK = NAMES = "ptb", "nltk"


def spaced(texts: Texts, dialect: str) -> Texts:
    """The words with spaces between them, in their own case. COCO's have no punctuation."""
    rules = kernels.treebank
    if dialect == PTB:
        return rewritten(texts, rules.space_as_stanford, growth=rules.GROWTH)
    return rewritten(sentence_lines(texts), rules.space_as_nltk, growth=rules.GROWTH)
