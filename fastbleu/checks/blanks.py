"""Blank rows: references that stand for missing ones, and empty texts that are worth a count."""

import operator
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastbleu.arrays import Int64s, offsets_of
from fastbleu.checks.choice import Checked
from fastbleu.checks.findings import Caveat, Finding, Repair
from fastbleu.checks.sample import Batch, Segments
from fastbleu.errors import counted
from fastbleu.parallel import chunks_by_size
from fastbleu.text.texts import Text
from fastbleu.text.tokens import Tokens
from fastbleu.tokenizers.units import without_trailing_whitespace

# Only rows up to these sizes are searched for whitespace, so that most rows are never read.
_LONGEST_BLANK_REFERENCE, _LINE_END = 12, 2


class BlankReference(Repair):
    """As a reference of length 0, it would switch off BLEU's brevity penalty."""

    changes_text = True

    @staticmethod
    def in_segment(segment: int) -> "BlankReference":
        return BlankReference(
            f"segment {segment + 1:,} has a blank reference among others",
            reading="such references are taken as missing",
            hint="it counts as a real one of length 0, and None marks a missing reference",
            shared=True,
        )


def without_blank_references(corpus: Batch) -> tuple[Batch, Finding | None]:
    """A segment whose references are all blank keeps them."""
    if corpus.has_single_references:
        return corpus, None
    blank = _blank_rows(corpus.references, _LONGEST_BLANK_REFERENCE)
    if not len(blank):
        return corpus, None
    counts, owners = np.diff(corpus.groups), corpus.groups.searchsorted(blank, "right") - 1
    left = counts - np.bincount(owners, minlength=len(counts))
    among_others = left[owners] > 0
    if not among_others.any():
        return corpus, None
    kept = np.delete(np.arange(len(corpus.references)), blank[among_others])
    groups = offsets_of(np.where(left, left, counts))
    finding = BlankReference.in_segment(corpus.first + owners[among_others][0])
    return corpus.with_sides(corpus.hypotheses, corpus.references[kept], groups), finding


class EmptyOutputs(Caveat):
    systems_named = 5


class NoAnswers(Repair):
    systems_named = 5


class EmptyReferences(Caveat):
    pass


class Empties(NamedTuple):
    """How many segments have an empty hypothesis, an empty reference, or no answer to extract."""

    outputs: int = 0
    references: int = 0
    unmatched: int = 0

    @staticmethod
    def of(corpus: Segments, metrics: Sequence[Checked]) -> "Empties":
        ours, references, unmatched = corpus.hypotheses, 0, 0
        outputs = len(_blank_rows(ours, _LINE_END))
        if any(metric.minds_empty_references for metric in metrics):
            blank = _blank_rows(corpus.references, _LINE_END)
            references = len(np.unique(corpus.groups.searchsorted(blank, "right")))
        units = (metric.units[0] for metric in metrics)
        unit = next((one for one in units if one.for_references.clean != one.clean), None)
        if unit and not isinstance(ours, Tokens):
            answers = (unit.cleaned(ours[rows].utf8()) for rows in chunks_by_size(ours.sizes + 1))
            unmatched = sum(len(_blank_rows(part, _LINE_END)) for part in answers) - outputs
        return Empties(outputs, references, max(unmatched, 0))

    def plus(self, other: "Empties") -> "Empties":
        return Empties(*map(operator.add, self, other)) if any(other) else self

    def caveats(self) -> list[Finding]:
        found: list[Finding] = []
        if self.outputs:
            found.append(
                EmptyOutputs(f"the score includes {counted(self.outputs, 'empty output')}")
            )
        if self.unmatched:
            hypotheses = counted(self.unmatched, "hypothesis", "hypotheses")
            found.append(
                NoAnswers(
                    f"no answer to extract was found in {hypotheses}",
                    reading="each is scored as empty",
                )
            )
        if self.references:
            problem = (
                f"the error rate includes {counted(self.references, 'empty reference')}, "
                "against which all that was written counts as inserted"
            )
            found.append(EmptyReferences(problem, shared=True))
        return found


def _blank_rows(rows: Text | Tokens, longest: int) -> Int64s:
    (short,) = (rows.sizes <= (0 if isinstance(rows, Tokens) else longest)).nonzero()
    if not len(short) or isinstance(rows, Tokens):
        return short
    return short.compress(without_trailing_whitespace(rows[short].utf8()).sizes == 0)
