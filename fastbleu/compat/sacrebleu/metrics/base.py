"""What sacrebleu's metrics share: scoring, the score's formats, and the signature."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from fastbleu.arrays import Array
from fastbleu.checks.collector import Collector, Stance
from fastbleu.checks.review import findings_in, findings_in_segment
from fastbleu.checks.text import LooksTokenized
from fastbleu.compat.sacrebleu import overrides
from fastbleu.compat.sacrebleu.record import Record as Record
from fastbleu.compat.sacrebleu.streams import (
    Grouped,
    corpus_of,
    grouped_streams,
    is_one_segment,
    texts_of,
)
from fastbleu.engine.counting import count
from fastbleu.errors import InputError
from fastbleu.inputs.containers import strings_of
from fastbleu.inputs.corpus import Corpus
from fastbleu.matching.pairs import CutReferences
from fastbleu.metrics.base import Result, Source
from fastbleu.metrics.text import TextMetric, segment_row
from fastbleu.ranking.resampling import DEFAULT_SEED, confidence_intervals, single_segment
from fastbleu.reports import scores as reports
from fastbleu.stored import Format, adding

__all__ = ["Metric", "Score", "Signature"]

Streams = Sequence[Sequence[str | None]]
Outcome = TypeVar("Outcome", bound="Score")

# Fields that open a signature in this order, once they are given a value.
_LEADING = ("nrefs", "bs", "ar", "seed", "test", "lang", "origlang", "subset")

# What sacrebleu holds for a mean or an interval that was not estimated.
_NOT_ESTIMATED = -1.0


class Score(Record):
    def __init__(self, name: str, score: float) -> None:
        self.name = name
        self.score = score
        self._mean = self._ci = _NOT_ESTIMATED
        self._verbose = ""

    def format(
        self, width: int = 2, score_only: bool = False, signature: str = "", is_json: bool = False
    ) -> str:
        """A line of text with `width` decimals, the number alone, or a JSON object."""
        score, mean, ci = (f"{value:.{width}f}" for value in (self.score, self._mean, self._ci))
        interval = f"μ = {mean} ± {ci}" if self._mean > 0 else ""
        number = f"{score} ({interval})" if interval else score
        signature = str(signature or "")
        if score_only:
            return number
        if not is_json:
            name = f"{self.name}|{signature}" if signature else self.name
            return f"{name} = {number} {self._verbose}".rstrip()

        import json

        record = {"name": self.name, "score": float(score), "signature": signature}
        if interval:
            record.update(confidence_mean=float(mean), confidence_var=float(ci))
            record.update(confidence=interval)
        if self._verbose:
            record.update(verbose_score=self._verbose)
        record.update(field.partition(":")[::2] for field in signature.split("|") if field)
        return json.dumps(record, indent=1, ensure_ascii=False)

    def estimate_ci(self, scores: Sequence["Score"]) -> None:
        """Take the mean and the 95% interval from the scores of a caller's own resamples."""
        values, tail = sorted(score.score for score in scores), len(scores) // 40
        self._mean, self._ci = float(np.mean(values)), (values[-1 - tail] - values[tail]) / 2

    def __repr__(self) -> str:
        return self.format()


class Signature(Record):
    """The settings behind a score. In `info`, None leaves a field out."""

    pickle_format = Format(adding(_short_names={}))

    def __init__(self, fields: Mapping[str, Any], short_names: Mapping[str, str] = {}) -> None:
        self._short_names = dict(short_names)
        self.info: dict[str, Any] = {**dict.fromkeys(_LEADING), **fields}

    def _fields_from_sacrebleu(self, attributes: dict[str, Any]) -> dict[str, Any]:
        return {"info": attributes["info"], "_short_names": attributes["_abbr"]}

    def update(self, key: str, value: Any) -> None:
        self.info[key] = value

    def format(self, short: bool = False) -> str:
        fields = {
            key: ("no", "yes")[value] if isinstance(value, bool) else str(value)
            for key, value in sorted(self.info.items(), key=lambda item: item[0] == "version")
            if value is not None
        }
        return reports.signature_of(fields, short=short, short_names=self._short_names)

    def __repr__(self) -> str:
        return self.format()


def seed_from_environment() -> int | None:
    given = os.environ.get("SACREBLEU_SEED", str(DEFAULT_SEED)).strip()
    if given.lower() == "none":
        return None
    if not given.isdecimal():
        raise InputError(f"SACREBLEU_SEED must be a whole number or 'none', not {given!r}")
    return int(given)


class Metric(Record, ABC, Generic[Outcome]):
    """Settings are attributes, which may change between calls as they may in sacrebleu."""

    def __init__(self, references: Streams | None, force: bool = False) -> None:
        self._force = force
        self._references: Grouped | None = None
        self._cut_references: list[tuple[slice, CutReferences]] = []
        self._settings()  # checks them
        if references is not None:
            self._keep(references)

    def _keep(self, references: Streams) -> None:
        self._references, self._cut_references = grouped_streams(references), []
        counts = np.unique(np.diff(self._references[1]))
        self.num_refs = int(counts[0]) if len(counts) == 1 else -1

    @abstractmethod
    def _settings(self) -> TextMetric[Any]:
        """The same metric in fastbleu's terms."""

    @abstractmethod
    def _score_of(self, settings: Any, sums: Array) -> Outcome:
        """The score of one row of statistics."""

    @abstractmethod
    def _preprocess_segment(self, sent: str) -> str:
        """What sacrebleu does to a text first. The kernels do it, unless this is overridden."""

    @abstractmethod
    def _settings_after_preprocessing(self) -> TextMetric[Any]:
        """The same metric, for text that has been through `_preprocess_segment`."""

    def _preprocess_reference(self, reference: str) -> str:
        return self._preprocess_segment(reference)

    def _overrides(self) -> frozenset[str]:
        return overrides.overridden(self)

    def _preprocessed(self, corpus: Corpus) -> Corpus:
        hypotheses = tuple(map(self._preprocess_segment, corpus.hypotheses.strings()))  # type: ignore[union-attr]
        references = tuple(map(self._preprocess_reference, corpus.references.strings()))  # type: ignore[union-attr]
        name = "the output of _preprocess_segment"
        return Corpus(strings_of(hypotheses, name), strings_of(references, name), corpus.groups)

    def corpus_score(
        self, hypotheses: Sequence[str], references: Streams | None, n_bootstrap: int = 1
    ) -> Outcome:
        """Score against reference streams, or against the constructor's if they are None.

        An `n_bootstrap` above 1 adds a 95% confidence interval from that many resamples.
        """
        if n_bootstrap <= 1 and self._overrides():
            rows = self._extract_corpus_statistics(hypotheses, references)
            return self._aggregate_and_compute(rows)
        if n_bootstrap <= 1 and is_one_segment(hypotheses, references):
            # Clients such as lm-eval call this in a loop, so it takes the quicker route.
            return Metric.sentence_score(self, hypotheses[0], [one[0] for one in references or ()])
        result = self._count(hypotheses, references, keep=n_bootstrap > 1)
        score = self._score_of(result.metric, result.sums)
        if n_bootstrap > 1:
            Collector(Stance.PEER).report([single_segment()] * (result.segments == 1))
            seed = seed_from_environment()
            (interval,) = confidence_intervals([result], resamples=n_bootstrap, seed=seed)
            score._mean, score._ci = interval.mean, interval.half_width
            self.n_bootstrap, self.seed = n_bootstrap, str(seed).lower()
        return score

    def sentence_score(self, hypothesis: str, references: Sequence[str | None]) -> Outcome:
        """Score one segment against its references."""
        settings = self._settings()
        texts = texts_of(hypothesis, references)
        if self._overrides():
            return Metric.corpus_score(self, [hypothesis], [[text] for text in texts[1:]])
        sums = segment_row(settings, texts)[0]
        self.num_refs = len(texts) - 1
        if found := [*findings_in_segment(texts, settings), *settings.caveats(sums)]:
            Collector(Stance.PEER).report(found)
        return self._score_of(settings, sums)

    def get_signature(self) -> Signature:
        """The settings, with the number of references that was last seen."""
        if not hasattr(self, "num_refs"):
            raise InputError("the number of references is unknown: score something first")
        settings = self._settings()
        source = Source("var" if self.num_refs == -1 else str(self.num_refs))
        unscored = settings.result(np.zeros(settings.columns, np.int64), 0, source)
        fields: dict[str, Any] = {
            name: int(value) if value.isdecimal() else value
            for name, value in reports.Score(unscored).fields.items()
        }
        fields.update(bs=getattr(self, "n_bootstrap", None), seed=getattr(self, "seed", None))
        if "tok" in fields:
            fields["tok"] = self.tokenizer_signature  # type: ignore[attr-defined]
        return Signature(fields, settings.short_names)

    def _extract_corpus_statistics(
        self, hypotheses: Sequence[str], references: Streams | None
    ) -> list[list[int]]:
        return self._counted(hypotheses, references, keep=True).statistics.tolist()  # type: ignore[no-any-return]

    def _compute_score_from_stats(self, stats: Sequence[int]) -> Outcome:
        settings = self._settings()
        return self._score_of(settings, checked_row(stats, settings))

    def _aggregate_and_compute(self, stats: Sequence[Sequence[int]]) -> Outcome:
        return self._compute_score_from_stats([sum(column) for column in zip(*stats, strict=True)])

    def _count(self, hypotheses: Any, references: Any, *, keep: bool) -> Result[Any]:
        """A result that the engine's own formula scores, and may resample."""
        overrides.refuse(self, self._overrides() & overrides.ON_STATISTICS, "when it resamples")
        return self._counted(hypotheses, references, keep=keep)

    def _counted(self, hypotheses: Any, references: Any, *, keep: bool) -> Result[Any]:
        settings = self._settings()
        if references is not None and not (isinstance(references, list | tuple) and not references):
            corpus, cut = corpus_of(hypotheses, grouped_streams(references)), None
        elif self._references is not None:
            corpus, cut = corpus_of(hypotheses, self._references), self._cut_references
        else:
            raise InputError("there are no references: give them here or to the constructor")
        if overrides.PREPROCESSING in self._overrides():
            corpus, cut = self._preprocessed(corpus), None
            settings = self._settings_after_preprocessing()
        (tally,) = count(corpus, [settings], keep=keep, cut_references=cut)
        result: Result[Any] = tally.result(settings)
        self.num_refs = -1 if result.source.references == "var" else int(result.source.references)
        found = [*settings.caveats(result.sums), *findings_in(corpus, [settings])]
        if self._force or len(corpus) == 1:
            found = [finding for finding in found if not isinstance(finding, LooksTokenized)]
        Collector(Stance.PEER).report(found)
        return result

    def _stored_fields(self) -> dict[str, Any]:
        return super()._stored_fields() | {"_cut_references": []}

    def _fields_from_sacrebleu(self, attributes: dict[str, Any]) -> dict[str, Any]:
        """sacrebleu keeps its references as counts, from which their text cannot be had."""
        return attributes | {"_ref_cache": None, "_references": None, "_cut_references": []}


def checked_row(stats: Any, settings: TextMetric[Any]) -> Array:
    """A caller's statistics as int64, or as float64 if some are fractions, such as averages."""
    try:
        row = np.array([float(value) for value in stats])
    except (TypeError, ValueError) as error:
        raise InputError(f"statistics must be one row of numbers: {error}") from error
    if len(row) != settings.columns or not ((row >= 0) & (row < 2**63)).all():
        raise InputError(
            f"{settings.name} with these settings needs {settings.columns} statistics, "
            f"none of them negative or NaN, not {row.tolist()}"
        )
    whole = row.astype(np.int64)
    return whole if (whole == row).all() else row
