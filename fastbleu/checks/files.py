"""What the readers of files can find."""

import re
from collections.abc import Hashable, Iterable

from fastbleu.checks.findings import Caveat, Finding
from fastbleu.text.texts import Texts

_SAMPLED_ROWS, _SAMPLED_BYTES = 20, 1 << 14

# As Python, NumPy and JSON write one. A sample may stop before its end.
_LIST_OF_STRINGS = re.compile(rf"""\[['"](?:.*['"]\]|.{{{_SAMPLED_BYTES // 5},}})""", re.DOTALL)


class SkippedRow(Caveat):
    """Later rows have other numbers than in the file. It matters only beside sentence scores."""


class StrayMark(Caveat):
    """A line after the first opens with a byte order mark."""


class OtherFormat(Caveat):
    """A file that is read as plain text seems to hold ids or markup. It is told of each file."""

    @property
    def kind(self) -> Hashable:
        return self.problem


class OtherIds(Caveat):
    """Tables that pair by position disagree in a column of ids."""

    systems_named = 5


class NoAnswer(Caveat):
    """The hypotheses are messages of a chat that the model did not write."""


class SeveralFilters(Caveat):
    """A log of lm-evaluation-harness holds each document once for each filter."""


def for_corpus_score(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if not isinstance(finding, SkippedRow)]


def look_like_lists(texts: Texts) -> bool:
    """Whether these are lists of strings that were saved as text, as pandas does in CSV."""
    sample = texts[:_SAMPLED_ROWS]
    sample = sample[sample.sizes > 0]
    if not len(sample) or sample.data[sample.starts[0]] != ord("["):
        return False
    return all(map(_LIST_OF_STRINGS.fullmatch, sample.openings(_SAMPLED_BYTES)))


def lists_as_text(where: str, texts: Texts) -> list[Finding]:
    if not look_like_lists(texts):
        return []
    problem = f"{where} seems to hold lists, whose brackets and quotes are scored as text"
    hint = "save plain strings, or keep lists in a column of JSON Lines or Parquet"
    return [Caveat(problem, hint=hint)]
