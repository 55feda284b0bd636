"""What the report's page holds, as plain records. No text in them is escaped yet."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fastbleu.ranking.table import Table
from fastbleu.reports.page.quotes import Quote

MOST_METRICS = 8
MOST_GROUPS = 12
MOST_ERRORS = 10
MOST_ROWS = 200
MOST_SECTIONS = 60


class Detail(NamedTuple):
    """How much a section shows, of the gains and again of the losses."""

    ngrams: int  # of single words, and again of phrases
    examples: int  # for each n-gram
    segments: int


FULL_DETAIL = Detail(ngrams=6, examples=3, segments=5)


class Example(NamedTuple):
    """One segment. `outputs` and `scores` have any baseline's, and then the system's."""

    line: int
    source: str | None
    references: Sequence[Quote]
    outputs: Sequence[Quote]
    scores: Sequence[float] = ()
    effect: float | None = None  # on the corpus score


class NGram(NamedTuple):
    """Its matches in the baseline, or else its count in the references, and in the system."""

    text: str
    is_word: bool
    before: int
    after: int
    segments: int  # in which it is gained, or lost
    examples: Sequence[Example]


class Bucket(NamedTuple):
    """Some words or segments, with the score of any baseline and then that of the system."""

    label: str
    size: int
    scores: Sequence[float]


class Error(NamedTuple):
    """A word of the reference, one of the output, or both, with a count for each output."""

    words: Sequence[str]
    counts: Sequence[int]


class Errors(NamedTuple):
    label: str
    by_kind: Mapping[str, Sequence[Error]]


class Section(NamedTuple):
    name: str
    gained: Sequence[NGram]
    lost: Sequence[NGram]
    by_frequency: Sequence[Bucket]
    by_length: Sequence[Bucket]
    by_group: Sequence[Bucket]
    better: Sequence[Example]
    worse: Sequence[Example]
    copies: Sequence[Example]
    errors: Errors | None = None


@dataclass(frozen=True, kw_only=True)
class Page:
    """`table` has lengths and, unless it is of one segment, intervals and p-values.

    `lead_p` is the p-value of the winner against the runner-up. `words_by` names the metric that
    cut the words. `sections` is read once.
    """

    table: Table
    lead_p: float | None
    groups: Mapping[str, Table]
    copies: Mapping[str, int]
    words_by: str
    sections: Iterable[Section]


def listed_systems(table: Table) -> list[str]:
    """Those that get a row: the best, and the baseline."""
    ranked = enumerate(table.ranks)
    return [name for place, name in ranked if place < MOST_ROWS or name == table.baseline]


def detailed_systems(table: Table) -> list[str]:
    """Those that get a section."""
    return [name for name in table.ranks if name != table.baseline][:MOST_SECTIONS]
