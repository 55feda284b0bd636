"""sacrebleu's `PairedTest`, with its random draws. Unlike there, ties count."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from fastbleu.checks.collector import Stance
from fastbleu.compat.sacrebleu.metrics.base import (
    Metric,
    Record,
    Signature,
    Streams,
    seed_from_environment,
)
from fastbleu.errors import InputError, check_choice
from fastbleu.metrics import base as core
from fastbleu.ranking.naming import numbered
from fastbleu.ranking.plan import Plan, sacrebleu_plan
from fastbleu.ranking.resampling import checked_resamples
from fastbleu.ranking.tabulation import Scored, table_of

__all__ = ["PairedTest", "Result"]

_TESTS = {"ar": "randomization", "bs": "bootstrap"}


class Result(Record):
    """One system's score, its p-value against the baseline, and its bootstrap interval."""

    def __init__(
        self,
        score: float,
        p_value: float | None = None,
        mean: float | None = None,
        ci: float | None = None,
    ) -> None:
        self.score = score
        self.p_value = p_value
        self.mean = mean
        self.ci = ci

    def __repr__(self) -> str:
        return ",".join(f"{name}={value}" for name, value in vars(self).items())


class PairedTest(Record):
    """Compares each system with the first. Call it for the signatures and a table of results.

    test_type: "ar" for approximate randomization, or "bs" for the paired bootstrap.
    n_samples: trials or resamples; 0 means 10,000 for "ar" and 1,000 for "bs".
    n_ar_confidence: resamples for intervals beside "ar"; 0 means 1,000, and -1 no intervals.
    n_jobs: ignored, since every core is used and the results do not depend on it.
    """

    def __init__(
        self,
        named_systems: Sequence[tuple[str, Sequence[str]]],
        metrics: Mapping[str, Metric[Any]],
        references: Streams | None,
        test_type: str = "ar",
        n_samples: int = 0,
        n_ar_confidence: int = -1,
        n_jobs: int = 1,
    ) -> None:
        check_choice("test_type", test_type, _TESTS)
        self.test_type = test_type
        self._seed = seed_from_environment()
        self.n_samples = checked_resamples(_TESTS[test_type], n_samples or None, self._seed)
        self.n_ar_confidence = n_ar_confidence
        if n_ar_confidence >= 0:
            self.n_ar_confidence = checked_resamples("bootstrap", n_ar_confidence or None, None)
        if not named_systems or not metrics:
            raise InputError("a paired test needs a baseline system and a metric")
        self._systems = [name for name, _ in named_systems]
        self._results: dict[str, list[core.Result[Any]]] = {}
        self._signatures: dict[str, Signature] = {}
        for key, given in metrics.items():
            if not isinstance(given, Metric):
                raise InputError(f"metrics[{key!r}] must be this module's BLEU, CHRF or TER")
            metric = copy.copy(given)
            if references is not None:
                metric._keep(references)
            results = [_count(metric, *system) for system in named_systems]
            name = metric._score_of(results[0].metric, results[0].sums).name
            if name in self._results:
                raise InputError(f"two metrics are both named {name}: test them one at a time")
            self._results[name] = results
            self._signatures[name] = self._signed(metric.get_signature())

    def __call__(self) -> tuple[dict[str, Signature], dict[str, list[Any]]]:
        """Signatures by metric name; and "System" and each metric name, with a list for each."""
        names = numbered(map(str, self._systems))
        systems = (Scored(list(results)) for results in zip(*self._results.values(), strict=True))
        plan = replace(self._plan, baseline=names[0])
        table = table_of(zip(names, systems, strict=True), plan, stance=Stance.PEER)

        def cell(name: str, column: int) -> Result:
            result = Result(table.results[name][column].score, table.p_value(name, column))
            if table.intervals:
                interval = table.intervals[name][column]
                result.mean, result.ci = interval.mean, interval.half_width
            return result

        columns = {key: [cell(name, at) for name in names] for at, key in enumerate(self._results)}
        return self._signatures, {"System": list(self._systems), **columns}

    @property
    def _plan(self) -> Plan:
        trials: int | None = self.n_samples
        resamples = self.n_ar_confidence if self.n_ar_confidence > 0 else None
        if self.test_type == "bs":
            trials, resamples = None, self.n_samples
        test = _TESTS[self.test_type]
        return sacrebleu_plan(test, trials=trials, resamples=resamples, seed=self._seed)

    def _signed(self, signature: Signature) -> Signature:
        signature.update("bs", None)  # from an earlier call of the metric
        for name, value in self._plan.fields.items():
            signature.update(name, value if name == "seed" else int(value))
        return signature


def _count(metric: Metric[Any], name: str, hypotheses: Sequence[str]) -> core.Result[Any]:
    try:
        return metric._count(hypotheses, None, keep=True)
    except InputError as error:
        raise error.within(f"system {name!r}") from error
