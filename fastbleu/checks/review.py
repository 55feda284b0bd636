"""Runs the checks on the segments of one call."""

from collections.abc import Sequence
from typing import ClassVar, Generic, Protocol, TypeVar

from fastbleu.checks.collector import Collector, Stance
from fastbleu.checks.findings import Finding
from fastbleu.checks.references import blank_among, blank_reference
from fastbleu.checks.row_order import out_of_step
from fastbleu.checks.sample import SAMPLED_SEGMENTS, Check, Sample, Segments
from fastbleu.checks.tokens import stray_tokens
from fastbleu.text.tokens import Tokens
from fastbleu.tokenizers.units import Unit

# Segments sampled from each system of a sweep after the first. More would rival the counting.
_LATER_SAMPLE = 24


class Checked(Protocol):
    """What the checks read of a `TextMetric`."""

    checks: ClassVar[tuple[Check, ...]]

    @property
    def units(self) -> tuple[Unit, ...]: ...


Settings = TypeVar("Settings", bound=Checked)
Batch = TypeVar("Batch", bound=Segments)


class Review(Collector, Generic[Settings]):
    """The collector of a call that scores text, over any number of batches or systems."""

    def __init__(self, metrics: Sequence[Settings], stance: Stance = Stance.SCORE) -> None:
        super().__init__(stance)
        self.metrics = list(metrics)
        self._seen = 0

    def admit(self, corpus: Batch, *, system: str | None = None, aligned: bool = True) -> Batch:
        """The segments to count with `metrics`, once their findings are reported.

        `aligned` is false for two lists whose rows are not meant to belong together.
        """
        size = SAMPLED_SEGMENTS if self._seen < SAMPLED_SEGMENTS else 0
        self._seen += len(corpus)
        if system is not None:
            size = max(size, _LATER_SAMPLE)
        self.report(findings_in(corpus, self.metrics, size=size, aligned=aligned), system)
        return corpus


def findings_in(
    corpus: Segments,
    metrics: Sequence[Checked],
    *,
    size: int = SAMPLED_SEGMENTS,
    aligned: bool = True,
) -> list[Finding]:
    """From a sample of `size` segments. In a chunk after the first, only what can start there."""
    found = [blank_reference(corpus)]
    if size and len(corpus) and not corpus.first:
        if isinstance(corpus.hypotheses, Tokens):
            found.append(stray_tokens(corpus, size))
        else:
            units = [unit for metric in metrics for unit in metric.units]
            checks = dict.fromkeys(check for metric in metrics for check in metric.checks)
            sample = Sample.of(corpus, units, size)
            found += [check(sample) for check in checks]
    if aligned:
        found.append(out_of_step(corpus))
    return list(filter(None, found))


def findings_in_segment(texts: tuple[str, ...], metric: Checked) -> list[Finding]:
    """For a hypothesis and then its references, with as few steps as can be."""
    hypothesis, *references = texts
    sample = Sample.of_strings([hypothesis], references, metric.units)
    found = [finding for check in metric.checks if (finding := check(sample))]
    if len(references) > 1 and not all(map(str.strip, references)):
        found.append(blank_among(0))
    return found
