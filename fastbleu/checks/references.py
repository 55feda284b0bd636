"""Blank references among a segment's others."""

import numpy as np

from fastbleu.checks.findings import Caveat, Finding
from fastbleu.checks.sample import Segments
from fastbleu.errors import Hint, Option
from fastbleu.text.tokens import Tokens

# A blank line from `readlines` still has its line end, and perhaps a few spaces.
_BLANK_SIZE = 4
_SAMPLED_SHORT = 1024


class BlankReference(Caveat):
    pass


def blank_reference(corpus: Segments) -> Finding | None:
    """Looks at every segment, since one empty reference can switch off the brevity penalty."""
    if corpus.has_single_references:
        return None
    references = corpus.references
    blank = references.sizes == 0
    short = np.flatnonzero(~blank & (references.sizes <= _BLANK_SIZE))[:_SAMPLED_SHORT]
    if len(short) and not isinstance(references, Tokens):
        blank[short] = [text.isspace() for text in references[short].strings()]
    segments = np.searchsorted(corpus.groups, np.flatnonzero(blank), "right") - 1
    among_several = segments[corpus.groups[segments + 1] - corpus.groups[segments] > 1]
    return blank_among(corpus.first + among_several[0]) if len(among_several) else None


def blank_among(segment: int) -> Finding:
    problem = (
        f"segment {segment + 1:,} has an empty reference among others, "
        "which counts as a real one of length 0"
    )
    option = Option("blank_ref", "missing")
    hint = Hint(
        f"None marks a missing reference (for files, {option.spelled(False)})",
        f"if it is missing, use {option.spelled(True)}",
    )
    return BlankReference(problem, hint=hint, shared=True)
