"""What the readers of files can find."""

from collections.abc import Hashable, Iterable

from fastbleu.checks.findings import Caveat, Finding, Repair


class SkippedRow(Caveat):
    """Later rows have other numbers than in the file. It matters only beside sentence scores."""


class StrayMark(Repair):
    """A line after the first opens with a byte order mark."""


class PhraseSpans(Repair):
    """An n-best list of Moses has the source span of each phrase among its words."""


class SpottedFormat(Repair):
    """A file is read in the format that its lines show. It is told once for each format."""

    @property
    def kind(self) -> Hashable:
        return self.reading


class UnrelatedIds(Caveat):
    """Tables that pair by position have ids of different kinds under one name."""


def for_corpus_score(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if not isinstance(finding, SkippedRow)]
