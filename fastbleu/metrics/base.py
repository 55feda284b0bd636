"""What every metric is: a row of statistics for each segment, and one formula over such rows."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property, partial
from typing import Any, ClassVar, Generic, Self, TypedDict, TypeVar

import numpy as np

from fastbleu.arrays import Array, Floats, Int64s, as_array
from fastbleu.checks.catalogue import TEXT_CHECKS
from fastbleu.checks.collector import Collector, Stance
from fastbleu.checks.findings import Finding, Repair
from fastbleu.checks.review import Review, findings_in_segment
from fastbleu.checks.sample import Check
from fastbleu.checks.writing import Census, Script, Writing, may_be_unspaced, may_run_on, writing_in
from fastbleu.errors import InputError, Option, check_choice, printable
from fastbleu.inputs.align import align
from fastbleu.inputs.chunks import chunks_of
from fastbleu.inputs.corpus import Corpus
from fastbleu.inputs.labels import labels_of
from fastbleu.inputs.segment import segment_of
from fastbleu.matching.pairs import CutReferences, Pairs, TokenPairs, aligned_pairs
from fastbleu.metrics.cropping import cropped, safe_length
from fastbleu.metrics.flags import Flag
from fastbleu.metrics.needs import Need, answers, extra_cost, segment_answer
from fastbleu.metrics.sums import GroupSums, column_sums
from fastbleu.parallel import even_chunks, for_each
from fastbleu.stored import Format, Stored, adding, dropping
from fastbleu.text.alternatives import no_choice
from fastbleu.text.tokens import Origin, Tokens
from fastbleu.tokenizers.cleaning import Clean, settled, steps_of
from fastbleu.tokenizers.steps import Extraction, Step
from fastbleu.tokenizers.units import Unit
from fastbleu.version import __version__

Outcome = TypeVar("Outcome", bound="Result[Any]")
Settings = TypeVar("Settings", bound="Metric[Any]")

# A signature's fields, in order. None leaves a field out.
Fields = dict[str, object]

# A `%` template, and a column for each of its places.
Template = tuple[str, list[Array]]

# What a formula costs for each number, in the units of `parallel.CHUNK_SIZE`.
_FORMULA_COST = 4

_ROW_TYPE = np.dtype(np.int64)


class Preparation(TypedDict):
    normalize: str | None
    clean: tuple[Step, ...]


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


@dataclass(frozen=True, kw_only=True)
class TextMetric(Metric[Outcome]):
    """A metric that compares hypotheses with references. Its rows are int64."""

    # Each name that `-m` takes for it, with the settings that the name fixes.
    command_names: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    flags: ClassVar[tuple[Flag, ...]] = ()
    checks: ClassVar[tuple[Check, ...]] = TEXT_CHECKS
    # Whether an empty list of references is a question that has no answer, and not a mistake.
    allows_no_reference: ClassVar[bool] = False

    pickle_format = Format(adding(clean=None, extract=None, as_is=False))

    normalize: str | None = None
    clean: Clean = None
    extract: str | re.Pattern[str] | None = None
    as_is: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("as_is", self.as_is, (False, True))
        object.__setattr__(self, "clean", settled(self.clean))

    @cached_property
    def preparation(self) -> Preparation:
        """The keywords with which every unit of this metric is made."""
        return {"normalize": self.normalize, "clean": steps_of(self.clean, self.extract)}

    def signed(self, source: Source) -> Fields:
        steps = self.preparation["clean"]
        cleaning = [step.label for step in steps if not isinstance(step, Extraction)]
        patterns = [step.label for step in steps if isinstance(step, Extraction)]
        return self.fields(source) | {
            "clean": text_label(",".join(cleaning)),
            "extract": text_label("".join(patterns)),
            "as-is": "yes" if self.as_is else None,
        }

    @classmethod
    def from_flags(cls, values: Mapping[str, Any], *, in_grid: bool = False) -> Self:
        """The settings for the values of `flags`. In a grid, some are meant for other cells."""
        settings = dict(values)
        language = settings.pop("target_language", None)
        metric = cls(**settings)
        return metric.chosen(writing_in(language)) if language else metric

    def choices(self, writing: Writing) -> dict[str, Any]:
        """Values for the settings that were left alone, to suit references that are written so.

        Until it is chosen, a setting must work as it does for the default `Writing()`.
        """
        return {}

    def usual(self, setting: str) -> Any:
        """A setting's value, or if it is still to be chosen, what it works as until then."""
        return self.choices(Writing()).get(setting, getattr(self, setting))

    @property
    def short_below(self) -> int:
        """If not 0, `choices` wants to know whether all references have fewer tokens than this."""
        return 0

    @property
    def minds_empty_references(self) -> bool:
        """Whether they deserve a warning, since they add errors to the score but no length."""
        return False

    @property
    def awaited(self) -> Option | None:
        """A setting that is still to be filled from all of a call's references, by `fitted`."""
        return None

    def fitted(self, corpora: Iterable[Corpus], workers: int | None) -> Self:
        raise NotImplementedError

    def chosen(self, writing: Writing) -> Self:
        """With its `choices`. Equal choices give the same object."""
        if (found := self._by_writing.get(writing)) is None:
            choices = self.choices(writing)
            key = tuple(choices.items())
            if (found := self._by_writing.get(key)) is None:
                # No `__init__`, which would check the other settings again and repeat any warning.
                found = self._by_writing[key] = object.__new__(type(self)) if choices else self
                vars(found).update(self._stored_fields() | choices)
            self._by_writing[writing] = found
        return found

    @cached_property
    def _by_writing(self) -> dict[Hashable, Self]:
        return {}

    @cached_property
    def minds_sentences(self) -> bool:
        return self.chosen(Writing(runs_on=True)) is not self.chosen(Writing())

    def options_for(self, writing: Writing) -> list[Option]:
        """What a user would pass to get these `choices`, where they are not the usual ones."""
        usual, flags = (
            self.choices(Writing()),
            {one.setting: one.spellings[-1] for one in self.flags},
        )
        choices = self.choices(writing).items()
        return [
            Option(name, value, flags.get(name))
            for name, value in choices
            if usual.get(name) != value
        ]

    @property
    @abstractmethod
    def needs(self) -> tuple[Need, ...]:
        """What its rows are made from."""

    @cached_property
    def units(self) -> tuple[Unit, ...]:
        return tuple(need.unit for need in self.needs)

    @abstractmethod
    def rows(self, answers: Sequence[Any]) -> Int64s:
        """A row for each segment, from the answer to each of `needs`."""

    def rows_key(self, single_references: bool) -> Hashable:
        """Equal for settings that differ only in their formula, and so can share their rows."""
        return self

    def for_sentences(self) -> Self:
        """The same sentence scores, under a signature that describes those and not a corpus's."""
        return self

    def sentence_score(self, hypothesis: Any, references: Any) -> float:
        """One hypothesis against one reference or a list of them, as `sentence_scores` gives it."""
        # One segment shows no habit on either side, so here a fault is only a warning.
        segment = segment_of(hypothesis, references, self)
        if not isinstance(segment, Corpus):
            metric = self._chosen_for(segment[1:])
            if len(segment[0]) > self.safe_length:
                start, caveat = cropped(segment[0], partial(segment_row, metric))
                Collector().report([caveat])
                segment = start, *segment[1:]
            found = findings_in_segment(segment, metric)
            if not found or self.as_is or not any(isinstance(one, Repair) for one in found):
                if found:
                    Collector(Stance.POOL, as_is=self.as_is).report(found)
                return float(metric.formula(segment_row(metric, segment), True)[0])
            segment = align(segment[:1], [segment[1:]])
        review = Review([self], Stance.POOL)
        (row,) = statistics(review.admit(segment), review.metrics)
        return float(review.metrics[0].formula(row, True)[0])

    @cached_property
    def safe_length(self) -> int:
        return safe_length(any(self.preparation.values()))

    def _chosen_for(self, references: tuple[str, ...]) -> Self:
        """Most sentences are told to be ordinary far faster than by a census."""
        text = "\n".join(references)
        sentences = self.minds_sentences and may_run_on(text)
        is_plain = text.isascii() or not (self._minds_accents or may_be_unspaced(text))
        if is_plain and not sentences:
            return self
        return self.chosen(Census.of_strings(references, sentences=sentences).writing)

    @cached_property
    def _minds_accents(self) -> bool:
        return self.chosen(Writing(Script.SPACED)) is not self.chosen(Writing())


def segment_row(metric: TextMetric[Any], texts: tuple[str, ...]) -> Int64s:
    """`[1, K]` for a hypothesis and then its references, as they are."""
    return _checked(metric.rows([segment_answer(need, texts) for need in metric.needs]), metric)


def rows_from(
    metrics: Sequence[TextMetric[Any]], pairs_of: Callable[[Unit], Pairs | TokenPairs]
) -> list[Int64s]:
    """Each metric's rows for the segments that `pairs_of` pairs."""
    found = answers([metric.needs for metric in metrics], pairs_of)
    return [_checked(metric.rows(own), metric) for metric, own in zip(metrics, found, strict=True)]


def _checked(rows: Int64s, metric: TextMetric[Any]) -> Int64s:
    if rows.dtype != _ROW_TYPE:
        raise TypeError(
            f"the rows of {metric.name} must be int64, not {rows.dtype}, so that their sums "
            "are exact: keep a fraction as a fixed-point integer"
        )
    return rows


def statistics(
    chunk: Corpus, metrics: Sequence[TextMetric[Any]], cut_references: CutReferences | None = None
) -> list[Int64s]:
    """Each metric's rows for one chunk."""
    if chunk.has_alternatives:
        return [
            statistics(metric.with_alternatives_picked(chunk), [metric])[0] for metric in metrics
        ]
    ours, theirs, groups = sides = chunk.hypotheses, chunk.references, chunk.groups
    if isinstance(ours, Tokens) and isinstance(theirs, Tokens):
        return rows_from(metrics, partial(TokenPairs, ours, theirs, groups, chunk.first))
    pairs_of = partial(aligned_pairs, *sides, cut_references=cut_references, first=chunk.first)
    return rows_from(metrics, pairs_of)


def chunks_for(corpus: Corpus, metrics: Sequence[TextMetric[Any]]) -> list[slice]:
    """Chunks that each take these metrics a moment. A segment past the size limit is refused."""
    ours, theirs = corpus.sizes
    needs = [need for metric in metrics for need in metric.needs]
    cost = extra_cost(needs, ours, theirs, text=corpus.origin is None)
    return chunks_of(ours + theirs, corpus.first, extra_cost=cost)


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
