"""A metric that compares hypotheses with references, and how a chunk becomes its rows."""

import re
from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, ClassVar, Self, TypedDict

import numpy as np

from fastbleu.arrays import Int64s
from fastbleu.checks.catalogue import TEXT_CHECKS
from fastbleu.checks.collector import Collector, Stance
from fastbleu.checks.findings import Repair
from fastbleu.checks.review import Review, findings_in_segment
from fastbleu.checks.sample import Check
from fastbleu.checks.writing import Census, Script, Writing, may_be_unspaced, may_run_on, writing_in
from fastbleu.errors import Option, check_choice
from fastbleu.inputs.align import align
from fastbleu.inputs.chunks import chunks_of
from fastbleu.inputs.corpus import Corpus
from fastbleu.inputs.segment import segment_of
from fastbleu.matching.pairs import CutReferences, Pairs, TokenPairs, aligned_pairs
from fastbleu.metrics.base import Fields, Metric, Outcome, Source, text_label
from fastbleu.metrics.cropping import cropped, safe_length
from fastbleu.metrics.flags import Flag
from fastbleu.metrics.needs import Need, answers, extra_cost, segment_answer
from fastbleu.stored import Format, adding
from fastbleu.text.tokens import Tokens
from fastbleu.tokenizers.cleaning import Clean, settled, steps_of
from fastbleu.tokenizers.steps import Extraction, Step
from fastbleu.tokenizers.units import Unit

_ROW_TYPE = np.dtype(np.int64)


class Preparation(TypedDict):
    normalize: str | None
    clean: tuple[Step, ...]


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
