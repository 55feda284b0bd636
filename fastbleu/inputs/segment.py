"""One hypothesis with its references, as a loop over pairs hands them over."""

from typing import Any

import numpy as np

from fastbleu.inputs.align import align
from fastbleu.inputs.chunks import chunks_of
from fastbleu.inputs.corpus import Corpus
from fastbleu.inputs.messages import answers
from fastbleu.limits import MAX_REFERENCES, MAX_SEGMENT_SIZE
from fastbleu.text.tokens import Tokens


def segment_of(hypothesis: Any, references: Any, metric: object = None) -> tuple[str, ...] | Corpus:
    """The hypothesis followed by its references that are not missing, or a corpus of tokens."""
    listed = type(references) is list or type(references) is tuple
    texts = (hypothesis, *references) if listed else (hypothesis, references)
    # The usual case skips the general checks, which would take longer than the counting.
    size = 0
    for text in texts:
        size += len(text) + 1 if type(text) is str else MAX_SEGMENT_SIZE
    if size < MAX_SEGMENT_SIZE and 1 < len(texts) <= MAX_REFERENCES:
        return texts
    corpus = align(
        answers((hypothesis,), are_texts=isinstance(references, str)), [references], [metric]
    )
    chunks_of(np.add(*corpus.sizes))  # refuses a segment past the limit
    if isinstance(corpus.hypotheses, Tokens) or isinstance(corpus.references, Tokens):
        return corpus
    return *corpus.hypotheses.strings(), *corpus.references.strings()
