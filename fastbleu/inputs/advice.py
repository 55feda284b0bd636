"""Findings under string keys, for the callers that do not use `checks/` yet."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from fastbleu.checks.catalogue import TEXT_CHECKS
from fastbleu.checks.findings import Caveat, Finding
from fastbleu.checks.review import Review, findings_in
from fastbleu.checks.sample import Sample
from fastbleu.checks.scripts import idle_asian_support, lost_letters, unspaced_words
from fastbleu.checks.sentences import unnamed_breaks
from fastbleu.checks.text import LooksTokenized as LooksTokenized
from fastbleu.checks.text import mixed_accents
from fastbleu.errors import InputWarning, warn
from fastbleu.inputs.corpus import Corpus

Advice = dict[str, str | InputWarning]


class Advisor(Review[Any]):
    def examine(self, corpus: Corpus, *, system: str | None = None, aligned: bool = True) -> None:
        self.admit(corpus, system=system, aligned=aligned)

    def give(self, advice: Advice, system: str | None = None) -> None:
        for kind, message in advice.items():
            if isinstance(message, Finding):
                self.report([message], system)
            elif self._is_new(Caveat(kind), system):
                warning = InputWarning(message) if isinstance(message, str) else message
                warn(warning if system is None else warning.within(system))


def corpus_advice(corpus: Corpus, units: Sequence[Any]) -> Advice:
    checks = (lost_letters, unnamed_breaks, idle_asian_support, *TEXT_CHECKS)
    metric: Any = SimpleNamespace(units=units, checks=checks)
    return {str(finding.kind): finding for finding in findings_in(corpus, [metric])}


def advice_on_strings(ours: list[str], theirs: list[str], units: Sequence[Any]) -> Any:
    sample = Sample.of_strings(ours, theirs, units)
    found = {"accents": mixed_accents(sample), "unspaced": unspaced_words(sample)}
    return [(kind, finding) for kind, finding in found.items() if finding]
