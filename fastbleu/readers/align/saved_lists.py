"""Columns of references that hold lists saved as text.

A column is judged once, by its opening rows, so that the result does not depend on the chunks.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fastbleu.checks.collector import Collector
from fastbleu.checks.findings import Caveat, Fault, Finding
from fastbleu.checks.lists import SAMPLED_ROWS, ListsAsText, look_like_lists, unlisted
from fastbleu.readers.formats.base import Source
from fastbleu.readers.io.blocks import Block
from fastbleu.readers.io.cells import Cells
from fastbleu.readers.io.parsed import Parsed


class SavedLists:
    """Reads the columns of references that hold such lists, given each file's first block."""

    def __init__(self, sources: Sequence[Source], blocks: Sequence[Block | None]) -> None:
        self._sources = sources
        self._columns: list[list[int]] = [[] for _ in sources]
        self._findings: list[list[Finding]] = [[] for _ in sources]
        answers = []
        for at, (source, block) in enumerate(zip(sources, blocks, strict=True)):
            if block and source.has_text and not (source.is_literal or source.reading.as_is):
                sample = block[:SAMPLED_ROWS].parsed()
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
                self._findings[at].append(ListsAsText.among(f"the references of {source.name}"))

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
        references, reading = list(parsed.references), self._sources[at].reading
        for column in self._columns[at]:
            lists = references[column]
            cells = _unlisted(lists)
            cells = cells.without_blanks() if reading.blank_ref == "missing" else cells
            references[column] = cells.at_least_one((lists.lengths > 0) & reading.unanswered)
        return replace(parsed, references=references, findings=parsed.findings + self._findings[at])


def _unlisted(cells: Cells) -> Cells:
    """A cell that is no list is one reference, as before."""
    texts, sizes = unlisted(cells.texts)
    return Cells(texts, np.bincount(np.repeat(cells.rows, sizes), minlength=len(cells)))
