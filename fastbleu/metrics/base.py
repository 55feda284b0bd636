"""What every metric is: a row of statistics for each segment, and one formula over such rows."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from fastbleu.arrays import Array, Floats, as_array
from fastbleu.checks.collector import Collector
from fastbleu.checks.findings import Finding
from fastbleu.checks.writing import Writing
from fastbleu.errors import InputError, printable
from fastbleu.inputs.corpus import Corpus
from fastbleu.inputs.labels import labels_of
from fastbleu.metrics.sums import GroupSums, column_sums
from fastbleu.parallel import even_chunks, for_each
from fastbleu.stored import Format, Stored, adding, dropping
from fastbleu.text.alternatives import no_choice
from fastbleu.text.tokens import Origin
from fastbleu.version import __version__

Outcome = TypeVar("Outcome", bound="Result[Any]")
Settings = TypeVar("Settings", bound="Metric[Any]")

# A signature's fields, in order. None leaves a field out.
Fields = dict[str, object]

# A `%` template, and a column for each of its places.
Template = tuple[str, list[Array]]

# What a formula costs for each number, in the units of `parallel.CHUNK_SIZE`.
_FORMULA_COST = 4


@dataclass(frozen=True)
class Source(Stored):
    """What the input, rather than the settings, adds to a signature."""

    pickle_format = Format(adding(remove_bpe=None))

    references: str = "unknown"  # how many each segment has, or "var"
    origin: Origin | None = None  # None for strings, which the metric tokenizes itself
    blank_is_missing: bool = False
    remove_bpe: str | None = None  # the marker of subwords that were joined


@dataclass(frozen=True, kw_only=True)
class Metric(Stored, ABC, Generic[Outcome]):
    """Frozen settings. Sums of statistics rows are statistics rows."""

    dtype: ClassVar[type] = np.int64
    result_type: ClassVar[type["Result[Any]"]]
    # The signature's fields that `name` shows already, and that sacrebleu's reports leave out.
    fields_in_name: ClassVar[tuple[str, ...]] = ()
    # How a short signature abbreviates this metric's own fields.
    short_names: ClassVar[Mapping[str, str]] = {}
    # How far rounding may move a difference of two scores, as a share of their scale.
    rounding: ClassVar[float] = 1e-14

    def __post_init__(self) -> None:
        unbox_settings(self)

    @property
    @abstractmethod
    def name(self) -> str:
        """The name in reports, such as "BLEU" or "chrF2++"."""

    @property
    @abstractmethod
    def columns(self) -> int:
        """The width of a statistics row."""

    @abstractmethod
    def formula(self, rows: Array, sentences: bool) -> Floats:
        """The score of each contiguous row, which is one of the `sentences` or else a sum."""

    @abstractmethod
    def fields(self, source: Source) -> Fields:
        """The signature, less the version."""

    def signed(self, source: Source) -> Fields:
        """`fields`, and after them those that a whole family of metrics shares."""
        return self.fields(source)

    @property
    def higher_is_better(self) -> bool:
        """False for an error rate. Ranks, best marks, MBR, gains and plots go by it."""
        return True

    def _extra_decimals(self, scores: Iterable[float]) -> int:
        """How many more decimals a table gives these corpus scores than it gives percentages."""
        return 0

    def details(self, rows: Array, sentences: bool) -> Template:
        """What follows each row's score in a line of text."""
        return "", []

    def examine(self, *args: Any, **kwargs: Any) -> tuple[Array, list[Finding]]:
        """The rows and findings for one `Accumulator.update`, if the metric does not read text."""
        raise NotImplementedError

    def impossible(self, rows: Array) -> Array:
        """Flags the rows that no input could give, such as more matches than n-grams."""
        return np.zeros(len(rows), bool)

    def with_alternatives_picked(self, corpus: Corpus) -> Corpus:
        """Segments whose references have alternatives, with one wording of each."""
        raise no_choice(self.name)

    def chosen(self, writing: Writing) -> Self:
        """The same metric, with the settings that were left alone made to suit such references."""
        return self

    def caveats(self, sums: Array) -> Iterable[Finding]:
        """What is worth knowing beside the score of a whole corpus with these sums."""
        return ()

    def result(
        self,
        sums: Array,
        segments: int,
        source: Source,
        rows: Array | None = None,
        workers: int | None = None,
    ) -> Outcome:
        return self.result_type(self, sums, segments, source, rows, workers)  # type: ignore[return-value]

    def from_statistics(self, statistics: Any) -> Outcome:
        """The result for any rows of `Result.statistics`, or sums of them: `[N, K]` or `[K]`."""
        given = np.atleast_2d(as_array(statistics, "statistics"))
        if given.ndim != 2 or given.shape[1] != self.columns or not len(given):
            raise InputError(
                f"{self.name} with these settings needs one or more rows of {self.columns} "
                f"statistics, not an array of shape {list(given.shape)}"
            )
        if given.dtype.kind not in "iuf" or not (given >= 0).all():
            raise InputError("statistics must be numbers, and none may be negative or NaN")
        with np.errstate(invalid="ignore"):
            rows: Array = np.array(given, self.dtype, order="C")
        if given.dtype != rows.dtype and (rows != given).any():
            raise InputError(f"{self.name}'s statistics are whole numbers: sum rows, never average")
        if len(wrong := np.flatnonzero(self.impossible(rows))):
            raise InputError(
                f"no input gives row {wrong[0]} of these statistics: check that its columns are "
                f"those of {self.name} with these settings, in their order"
            )
        return self.chosen(Writing()).result(rows.sum(axis=0), len(rows), Source(), rows)


@dataclass(frozen=True, eq=False, repr=False)
class Result(Stored, Generic[Settings]):
    """A corpus score with its signature, and each segment's values if they were kept."""

    pickle_format = Format(adding(_groups=None, _advice=None), dropping("_advice"))

    metric: Settings
    sums: Array
    segments: int
    source: Source
    _rows: Array | None = None
    _workers: int | None = None
    _: KW_ONLY
    _groups: GroupSums | None = None  # where labels came with the segments

    @cached_property
    def score(self) -> float:
        """The metric's formula on the summed statistics."""
        return float(self.metric.formula(self.sums[None], False)[0])

    @property
    def merit(self) -> float:
        """The score, turned so that higher is better."""
        return self.score if self.metric.higher_is_better else -self.score

    @property
    def statistics(self) -> Array:
        """`[N, K]`, a row for each segment."""
        if self._rows is None:
            raise InputError(
                "only the sums were kept: pass keep_sentences=True for each segment's values"
            )
        return self._rows

    @cached_property
    def sentence_scores(self) -> Floats:
        """float64 `[N]`."""
        rows = self.statistics
        chunks = even_chunks(len(rows), _FORMULA_COST * rows.shape[1])
        if len(chunks) == 1:
            return self.metric.formula(rows, True)
        scores = np.empty(len(rows))

        def fill(chunk: slice) -> None:
            scores[chunk] = self.metric.formula(rows[chunk], True)

        for_each(fill, chunks, self._workers)
        return scores

    def by(self, labels: Any = None) -> dict[Any, Self]:
        """A result for each group of segments with one label, in order of first appearance.

        `labels` has one for each segment, and nulls are the group None. After
        `fastbleu.score_files(..., group_by=...)` it may be left out.
        """
        results, collector = {}, Collector()
        for label, sums, segments, rows in self._parts_by(labels):
            place = f"group {label!r}"
            try:
                result = self.metric.result(sums, segments, self.source, rows, self._workers)
            except InputError as error:
                raise error.within(place) from None
            collector.report(self.metric.caveats(sums), place)
            results[label] = result
        return results

    def _parts_by(self, labels: Any) -> Iterator[tuple[Hashable, Array, int, Array | None]]:
        """Each group's label, its sums, its number of segments, and its rows if they were kept."""
        if labels is not None:
            grouping = labels_of(labels, "labels")
            grouping.check_length(self.segments, "labels")
        elif self._groups is None:
            raise InputError(
                "this result has no groups",
                hint="pass a label for each segment, or group_by= to fb.score_files",
            )
        elif self._rows is None:
            sizes, sums = self._groups.segments.tolist(), self._groups.sums
            for label, place in self._groups.places.items():
                yield label, sums[place], sizes[place], None
            return
        else:
            grouping = self._groups.labels
        # `statistics` explains why there are no rows, but it may leave some columns out.
        parts = grouping.split(self.statistics if self._rows is None else self._rows)
        for label, rows in zip(grouping.values, parts, strict=True):
            yield label, column_sums(rows), len(rows), rows

    @property
    def _scale(self) -> float:
        """The size of the numbers from which the score is worked out."""
        return max(100, abs(self.score))

    @property
    def fields(self) -> dict[str, str]:
        fields = self.metric.signed(self.source) | {
            "blank-ref": "missing" if self.source.blank_is_missing else None,
            "remove-bpe": self.source.remove_bpe,
            "version": f"fastbleu-{__version__}",
        }
        return {name: str(value) for name, value in fields.items() if value is not None}

    @property
    def signature(self) -> str:
        """Names every setting that changes the score."""
        return "|".join(f"{name}:{value}" for name, value in self.fields.items())

    @property
    def details(self) -> str:
        """What follows the score in a line of text."""
        template, columns = self.metric.details(self.sums[None], False)
        return template % tuple(column[0] for column in columns)

    def __repr__(self) -> str:
        return f"{self.metric.name} = {self.score:.2f} {self.details}".rstrip()


def unbox_settings(settings: object) -> None:
    """Turn NumPy scalars, as a grid of settings has them, into Python's, which never overflow."""
    attributes = vars(settings)
    for name, value in attributes.items():
        if isinstance(value, np.generic):
            attributes[name] = value.item()


def number_label(value: float) -> str:
    """A setting in the fewest digits that identify it: "2", "0.5"."""
    return repr(float(value)).removesuffix(".0")


def text_label(text: str | None) -> str | None:
    """A user's text as the value of a signature's field, or None if there is none."""
    return printable(text).replace("|", r"\x7c") if text else None
