"""Lists of strings that were saved as text, brackets and all, as pandas and lm-eval save them.

A column is judged once, by its opening rows, so that the result does not depend on the chunks.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from fastbleu.checks.collector import Collector
from fastbleu.checks.files import ListsAsText
from fastbleu.checks.findings import Caveat, Fault, Finding
from fastbleu.readers.formats.base import Source
from fastbleu.readers.io.blocks import Block
from fastbleu.readers.io.cells import Cells, opening_with
from fastbleu.readers.io.parsed import Parsed
from fastbleu.text.texts import Texts

_SAMPLED_ROWS = 20

# A string or a null as Python and JSON write it. NumPy leaves out the commas between them.
_ESCAPE = r"""\\(?:[\\'"/bfnrt]|x[0-9a-f]{2}|u[0-9a-fA-F]{4}|U00(?:0[0-9a-f]|10)[0-9a-f]{4})"""
_STRING = rf"""'(?:[^'\\\n\r\0]++|{_ESCAPE})*+'|"(?:[^"\\\n\r\0]++|{_ESCAPE})*+\""""
_LIST = rf"\[\s*+(?:(?:{_STRING}|None|null|nan)(?:,\s*+|\s++|(?=\])))*+\]"


def look_like_lists(texts: Texts) -> bool:
    """Whether most of the opening rows are lists, with some string among them."""
    sample = texts[:_SAMPLED_ROWS]
    bracketed = sample[opening_with(sample, b"[")].strings()
    lists = [text for text in bracketed if re.fullmatch(_LIST, text)]
    has_strings = any("'" in text or '"' in text for text in lists)
    return has_strings and 2 * len(lists) > int(np.count_nonzero(sample.sizes))


class SavedLists:
    """Reads the columns of references that hold such lists, given each file's first block."""

    def __init__(self, sources: Sequence[Source], blocks: Sequence[Block | None]) -> None:
        self._sources = sources
        self._columns: list[list[int]] = [[] for _ in sources]
        self._findings: list[list[Finding]] = [[] for _ in sources]
        answers = []
        for at, (source, block) in enumerate(zip(sources, blocks, strict=True)):
            if block and source.has_text and not (source.is_literal or source.reading.as_is):
                sample = block[:_SAMPLED_ROWS].parsed()
                listed = (look_like_lists(cells.texts) for cells in sample.references)
                self._columns[at] = [column for column, found in enumerate(listed) if found]
                if sample.hypotheses is not None and look_like_lists(sample.hypotheses):
                    answers.append(at)
        for at in answers:
            self._findings[at] = self._of_hypotheses(sources[at])
        if answers and len(answers) == sum(source.has_hypotheses for source in sources):
            self._columns = [[] for _ in sources]
        for at, source in enumerate(sources):
            if self._columns[at]:
                problem = f"the references of {source.name} are lists that were saved as text"
                reading = "each list's strings are its segment's references"
                self._findings[at].append(ListsAsText(problem, reading=reading, shared=True))

    def read(self, blocks: list[Block]) -> list[Block]:
        """The same rows of each file."""
        return [
            Block(block.rows, partial(self._parse, at, block)) if self._findings[at] else block
            for at, block in enumerate(blocks)
        ]

    def _of_hypotheses(self, source: Source) -> list[Finding]:
        """Where the references are lists too, the task may well be to write one."""
        problem = f"{source.name} holds lists, whose brackets and quotes would be scored as text"
        hint = "save plain strings, or keep lists in a column of JSON Lines or Parquet"
        if not (source.is_alone or any(self._columns)):
            Collector().report([Fault(problem, hint=hint)])
        return [Caveat(problem.replace("would be", "are"), hint=hint, shared=True)]

    def _parse(self, at: int, block: Block, rows: Any) -> Parsed:
        parsed = block.parse(rows)
        references = list(parsed.references)
        for column in self._columns[at]:
            references[column] = _unlisted(references[column])
            if self._sources[at].reading.blank_ref == "missing":
                references[column] = references[column].without_blanks()
        return replace(parsed, references=references, findings=parsed.findings + self._findings[at])


def _unlisted(cells: Cells) -> Cells:
    """A cell that is no list is one reference, as before."""
    is_list, strings = re.compile(_LIST).fullmatch, re.compile(_STRING).findall
    lists = [
        list(map(_decoded, strings(text))) if is_list(text) else [text]
        for text in cells.texts.strings()
    ]
    counts = np.bincount(np.repeat(cells.rows, list(map(len, lists))), minlength=len(cells))
    return Cells(Texts.of(chain.from_iterable(lists)), counts)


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
