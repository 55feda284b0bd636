"""The settings of intervals and paired tests, as sweeps and comparisons share and sign them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fastbleu.analysis import resampling
from fastbleu.analysis.resampling import DEFAULT_RESAMPLES, MAX_RESAMPLES, Interval, Pair
from fastbleu.errors import InputError, check_choice, check_integer, warn
from fastbleu.metrics.base import Result
from fastbleu.stored import Stored

SIGNIFICANCE_LEVEL = 0.05


@dataclass(frozen=True, kw_only=True)
class Plan(Stored):
    """What to estimate. `test` is None when no systems are compared."""

    confidence: bool
    test: str | None
    trials: int
    resamples: int
    seed: int
    correction: str | None

    @property
    def resamples_rows(self) -> bool:
        return self.confidence or self.test is not None

    def intervals(self, results: Sequence[Result[Any]], workers: int | None) -> list[Interval]:
        return resampling.confidence_intervals(
            results, resamples=self.resamples, seed=self.seed, workers=workers
        )

    def p_values(self, pairs: Sequence[Pair], workers: int | None) -> list[float]:
        assert self.test
        return resampling.p_values(
            pairs, test=self.test, resamples=self._draws, seed=self.seed, workers=workers
        )

    def corrected(self, values: list[float]) -> list[float]:
        """One metric's p-values, after any correction."""
        if not self.correction:
            return values
        if len(values) / (self._draws + 1) >= SIGNIFICANCE_LEVEL:
            option = "trials" if self.test == "randomization" else "resamples"
            warn(
                f"after Holm's correction for {len(values):,} pairs, {self._draws:,} {option} "
                f"cannot give p < {SIGNIFICANCE_LEVEL}: raise {option} (--{option}) to at least "
                f"{round(len(values) / SIGNIFICANCE_LEVEL):,}"
            )
        return resampling.holm(values)

    def signature(self, result: Result[Any]) -> str:
        """The result's signature, with sacrebleu's fields for resampling after `nrefs`."""
        fields = {
            "ar": self.trials if self.test == "randomization" else None,
            "bs": self.resamples if self.confidence or self.test == "bootstrap" else None,
            "seed": self.seed if self.resamples_rows else None,
            "correction": self.correction if self.test else None,
        }
        added = [f"{name}:{value}" for name, value in fields.items() if value is not None]
        references, _, rest = result.signature.partition("|")
        return "|".join([references, *added, rest])

    def p_text(self, value: float) -> str:
        """With sacrebleu's four decimals, or as many as keep the smallest p above 0."""
        return f"{value:.{max(4, len(str(self._draws - 1)))}f}"

    @property
    def test_note(self) -> str:
        name = "approximate randomization" if self.test == "randomization" else "paired bootstrap"
        return f"two-sided, by {name}" + (", with Holm's correction" if self.correction else "")

    @property
    def _draws(self) -> int:
        return self.trials if self.test == "randomization" else self.resamples


def checked_plan(
    *,
    paired: bool,
    confidence: bool,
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
    if not paired and (trials is not None or correction or test != "randomization"):
        raise InputError("test, trials and correction apply to p-values, so name a baseline")
    if trials is not None:
        trials = check_integer("trials", trials, 1, MAX_RESAMPLES["randomization"])
        if test == "bootstrap":
            raise InputError("trials belong to randomization: for the bootstrap, set resamples")
    if resamples is not None and not confidence and test != "bootstrap":
        raise InputError(
            "resamples belong to confidence intervals and the bootstrap: "
            "for randomization, set trials"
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
    )
