"""The plan of intervals and paired tests: what to estimate, and how it is signed and shown."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from fastbleu.checks.collector import Collector
from fastbleu.checks.findings import Caveat
from fastbleu.errors import Hint, InputError, Option, check_choice, check_integer, counted
from fastbleu.metrics.base import Result
from fastbleu.ranking import resampling
from fastbleu.ranking.naming import check_name
from fastbleu.ranking.ranks import check_pair_count
from fastbleu.ranking.resampling import DEFAULT_RESAMPLES, MAX_RESAMPLES, Interval, Pair
from fastbleu.stored import Format, Stored, adding

Value = TypeVar("Value")

# One system's result for each metric.
Results = list[Result[Any]]

SIGNIFICANCE_LEVEL = 0.05

# As a baseline, the system that ranks first, unless a system has this name.
BEST = "best"


@dataclass(frozen=True, kw_only=True)
class Plan(Stored):
    """What to estimate. `test` is None when no systems are compared."""

    pickle_format = Format(
        adding(
            baseline=None,
            all_pairs=False,
            ranks=False,
            intervals_after_trials=False,
            intervals_for_plots=False,
        )
    )

    confidence: bool
    test: str | None
    trials: int
    resamples: int
    seed: int | None  # None draws afresh, as sacrebleu does, and cannot be repeated
    correction: str | None
    baseline: str | None = None  # test every other system against this one
    all_pairs: bool = False  # test every pair, on every metric
    ranks: bool = False  # test every pair on the first metric, for ranges of ranks
    # sacrebleu's `PairedTest` draws all intervals but the baseline's after the trials.
    intervals_after_trials: bool = False
    intervals_for_plots: bool = False  # draw intervals even if `confidence` does not show them

    def in_order(self, names: Sequence[str]) -> list[str]:
        """The systems with any baseline first. Those that the plan cannot test are refused."""
        if self.all_pairs or self.ranks:
            check_pair_count(len(names))
        self.check_baseline(names)
        return sorted(names, key=lambda name: name != self.baseline)

    def check_baseline(self, names: Collection[str]) -> None:
        if self.baseline is not None and self.baseline != BEST:
            check_name("the baseline", self.baseline, names)

    def for_set(self, own: Collection[str], sets: Iterable[Collection[str]]) -> "Plan":
        """For the systems of one among several test sets, which may lack the baseline."""
        lacks_it = self.baseline not in own and any(self.baseline in other for other in sets)
        return self.without_baseline() if lacks_it else self

    def without_baseline(self) -> "Plan":
        return replace(self, baseline=None, test=self.test if self.ranks else None)

    @property
    def resamples_rows(self) -> bool:
        return self.is_shown or self.intervals_for_plots

    @property
    def is_shown(self) -> bool:
        """Whether the table itself has intervals or tests."""
        return self.confidence or self.test is not None

    def intervals(
        self, results: Sequence[Result[Any]], workers: int | None, *, after_trials: bool = False
    ) -> list[Interval]:
        """`after_trials` skips a randomization test's draws, as sacrebleu's `PairedTest` does."""
        skipped = self.trials if after_trials and self.test == "randomization" else 0
        return resampling.confidence_intervals(
            results, resamples=self.resamples, seed=self.seed, after_trials=skipped, workers=workers
        )

    def p_values(self, pairs: Sequence[Pair], workers: int | None) -> list[float]:
        assert self.test
        return resampling.p_values(
            pairs, test=self.test, resamples=self._draws, seed=self.seed, workers=workers
        )

    def corrected(self, values: Sequence[float]) -> list[float]:
        """One metric's p-values, after any correction."""
        if not self.correction:
            return list(values)
        if self.least_p(len(values)) >= SIGNIFICANCE_LEVEL:
            enough = Option(self.draws_name, round(len(values) / SIGNIFICANCE_LEVEL))
            problem = (
                f"after Holm's correction for {counted(len(values), 'pair')}, "
                f"{self._draws:,} {self.draws_name} cannot give p < {SIGNIFICANCE_LEVEL}"
            )
            Collector().report([Caveat(problem, hint=Hint.naming("use {} or more", enough))])
        return resampling.holm(values)

    @property
    def fields(self) -> dict[str, str]:
        """What resampling adds to a signature, under sacrebleu's names."""
        fields = {
            "ar": self.trials if self.test == "randomization" else None,
            "bs": self.resamples if self.confidence or self.test == "bootstrap" else None,
            "seed": str(self.seed).lower() if self.is_shown else None,
            "correction": self.correction if self.test else None,
        }
        return {name: str(value) for name, value in fields.items() if value is not None}

    def signature(self, result: Result[Any]) -> str:
        """The result's signature, with `fields` after its first."""
        first, *rest = result.fields.items()
        return "|".join(f"{name}:{value}" for name, value in [first, *self.fields.items(), *rest])

    def p_text(self, value: float, pairs: int = 1) -> str:
        """One p-value of `pairs`, with four decimals or as many as keep the least above 0."""
        decimals = max(4, len(str(self._draws - 1)))
        if not self._is_bound(value, pairs):
            return f"{value:.{decimals}f}"
        family = pairs if self.correction else 1
        above = family * 10**decimals // (self._draws + 1) + 1
        return f"< {above / 10**decimals:.{decimals}f}"

    def p_statement(self, value: float, pairs: int) -> str:
        """As in "p = 0.0312" or "p < 0.0001"."""
        return f"p {'' if self._is_bound(value, pairs) else '= '}{self.p_text(value, pairs)}"

    def bound_notes(self, values: Iterable[float], pairs: int) -> list[str]:
        """What the bounds among these p-values mean, if there are any."""
        if not any(self._is_bound(value, pairs) for value in values):
            return []
        note = f"<: a bound, the least p that {self._draws:,} {self.draws_name} can show"
        if self.correction:
            note += f" after Holm's correction for {counted(pairs, 'pair')}"
        return [note]

    @property
    def test_note(self) -> str:
        name = "approximate randomization" if self.test == "randomization" else "paired bootstrap"
        return f"two-sided, by {name}" + (", with Holm's correction" if self.correction else "")

    @property
    def _draws(self) -> int:
        return self.trials if self.test == "randomization" else self.resamples

    @property
    def draws_name(self) -> str:
        return "trials" if self.test == "randomization" else "resamples"

    def least_p(self, pairs: int) -> float:
        """The p-value where no draw is as extreme as the real difference."""
        return 1 / (self._draws + 1) * (pairs if self.correction else 1)

    def _is_bound(self, value: float, pairs: int) -> bool:
        return value <= self.least_p(pairs) < 1


def in_rows(values: list[Value], rows: int) -> list[list[Value]]:
    width = len(values) // max(rows, 1)
    return [values[row * width : (row + 1) * width] for row in range(rows)]


def sacrebleu_plan(
    test: str | None = None,
    *,
    trials: int | None = None,
    resamples: int | None = None,
    seed: int | None = None,
) -> Plan:
    """A plan by sacrebleu's rules: a count of 0 is the default, and `resamples` adds intervals."""
    return Plan(
        confidence=resamples is not None,
        test=test,
        trials=resampling.checked_resamples("randomization", trials or None, seed),
        resamples=resampling.checked_resamples("bootstrap", resamples or None, seed),
        seed=seed,
        correction=None,
        intervals_after_trials=test == "randomization",
    )


SCORES_ONLY = sacrebleu_plan()


def checked_plan(
    *,
    baseline: object = None,
    all_pairs: bool = False,
    ranks: bool = False,
    confidence: bool,
    intervals_for_plots: bool = False,
    test: str,
    trials: int | None,
    resamples: int | None,
    seed: int | None,
    correction: str | None,
) -> Plan:
    """A plan from a caller's options. One that would be ignored is refused."""
    resampling.checked_resamples(test, None, seed)
    check_choice("confidence", confidence, (False, True))
    check_choice("correction", correction, (None, "holm"))
    check_choice("ranks", ranks, (False, True))
    paired = baseline is not None or all_pairs or ranks
    if not paired and (trials is not None or correction or test != "randomization"):
        raise InputError(
            "the test, its trials and the correction apply to p-values",
            hint=Hint.naming("name a baseline with {}", Option("baseline")),
        )
    if trials is not None:
        trials = check_integer("trials", trials, 1, MAX_RESAMPLES["randomization"])
        if test == "bootstrap":
            raise InputError(
                "trials belong to randomization",
                hint=Hint.naming("for the bootstrap, set {}", Option("resamples")),
            )
    if resamples is not None and not (confidence or intervals_for_plots) and test != "bootstrap":
        raise InputError(
            "resamples belong to confidence intervals and the bootstrap",
            hint=Hint.naming("for randomization, set {}", Option("trials")),
        )
    if seed is None:
        import secrets

        seed = secrets.randbits(32)  # it enters the signature, so the run can be repeated
    return Plan(
        confidence=bool(confidence),
        test=test if paired else None,
        trials=trials or DEFAULT_RESAMPLES["randomization"],
        resamples=resampling.checked_resamples("bootstrap", resamples, seed),
        seed=int(seed),
        correction=correction,
        baseline=None if baseline is None else str(baseline),
        all_pairs=all_pairs,
        ranks=bool(ranks),
        intervals_for_plots=intervals_for_plots,
    )
