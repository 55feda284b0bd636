"""Lists of strings that were saved as text, brackets and all, as pandas and lm-eval save them."""

import re
from itertools import chain

import numpy as np

from fastbleu.arrays import Int64s, offsets_of
from fastbleu.checks.findings import Finding, Repair
from fastbleu.checks.sample import Batch
from fastbleu.text.texts import Text, Texts
from fastbleu.text.tokens import Tokens

SAMPLED_ROWS = 20

# A string or a null as Python and JSON write it. NumPy leaves out the commas between them.
_ESCAPE = r"""\\(?:[\\'"/bfnrt]|x[0-9a-f]{2}|u[0-9a-fA-F]{4}|U00(?:0[0-9a-f]|10)[0-9a-f]{4})"""
_STRING = rf"""'(?:[^'\\\n\r\0]++|{_ESCAPE})*+'|"(?:[^"\\\n\r\0]++|{_ESCAPE})*+\""""
_LIST = rf"\[\s*+(?:(?:{_STRING}|None|null|nan)(?:,\s*+|\s++|(?=\])))*+\]"


class ListsAsText(Repair):
    changes_text = True

    @staticmethod
    def among(references: str) -> "ListsAsText":
        return ListsAsText(
            f"{references} are lists that were saved as text",
            reading="each list's strings are its segment's references",
            shared=True,
        )


def look_like_lists(texts: Text) -> bool:
    """Whether most of the opening rows are lists, with some string among them."""
    sample = texts[:SAMPLED_ROWS]
    if 2 * sample.openings(1).count("[") <= (filled := int(np.count_nonzero(sample.sizes))):
        return False
    lists = [text for text in sample.strings() if re.fullmatch(_LIST, text)]
    return any("'" in text or '"' in text for text in lists) and 2 * len(lists) > filled


def unlisted(texts: Text) -> tuple[Texts, Int64s]:
    """The strings of each list in turn, and how many each has. Any other row is a list of one."""
    is_list, strings = re.compile(_LIST).fullmatch, re.compile(_STRING).findall
    lists = [
        list(map(_decoded, strings(text))) if is_list(text) else [text] for text in texts.strings()
    ]
    return Texts.of(chain.from_iterable(lists)), np.fromiter(map(len, lists), np.int64, len(lists))


def with_lists_read(corpus: Batch) -> tuple[Batch, Finding | None]:
    """For references in memory, such as a column that pandas read back from CSV."""
    ours, theirs = corpus.hypotheses, corpus.references
    if isinstance(ours, Tokens) or isinstance(theirs, Tokens) or not corpus.has_single_references:
        return corpus, None
    if not look_like_lists(theirs) or look_like_lists(ours):
        return corpus, None
    references, counts = unlisted(theirs)
    if not counts.all():  # an empty list stands as one empty reference
        rows = np.insert(np.arange(len(references)), offsets_of(counts)[:-1][counts == 0], -1)
        references, counts = Texts.joined([references, Texts.of([""])])[rows], np.maximum(counts, 1)
    return corpus.with_sides(ours, references, offsets_of(counts)), ListsAsText.among(
        "the references"
    )


def _decoded(literal: str) -> str:
    if "\\" not in literal:
        return literal[1:-1].rstrip()

    import ast
    import json

    try:
        text: str = json.loads(literal, strict=False)
    except ValueError:
        text = ast.literal_eval(
            re.sub(r"\\(?:(\\)|/)", lambda one: one[0] if one[1] else "/", literal)
        )
    return text.rstrip()
