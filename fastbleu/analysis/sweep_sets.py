"""Many systems, ranked over several test sets."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from fastbleu.analysis.sweep import DEFAULT_METRIC, Sweep, warn_of_failures
from fastbleu.errors import InputError
from fastbleu.inputs.containers import describe
from fastbleu.ranking.plan import checked_plan
from fastbleu.ranking.resampling import DEFAULT_SEED
from fastbleu.ranking.scoring import Loader, Measure, loaders_of, measures_of, scored_table
from fastbleu.ranking.sets import SetTables
from fastbleu.reports.grid import Sheet
from fastbleu.reports.plot import draw_sets
from fastbleu.reports.sets import set_records, sets_sheet
from fastbleu.reports.sheet import Record, Report
from fastbleu.stored import Stored


@dataclass(frozen=True, eq=False, repr=False)
class SetSweep(Stored, Report):
    """A sweep of each test set, and the systems' mean ranks over them."""

    table: SetTables

    @property
    def sets(self) -> dict[str, Sweep]:
        return {title: Sweep(table) for title, table in self.table.tables.items()}

    @property
    def best(self) -> str:
        """The system with the best mean rank, among those that have the most sets."""
        return next(iter(self.table.standings))

    @property
    def signatures(self) -> dict[str, str]:
        return {
            f"{title} {label}": text
            for title, table in self.table.tables.items()
            for label, text in table.signatures.items()
        }

    def records(self) -> list[Record]:
        return set_records(self.table)

    def plot(self) -> Any:
        """A matplotlib `Figure` with a panel for each set and metric."""
        return draw_sets(self.table)

    def _signed_records(self) -> list[Record]:
        signed = {title: own._signature_fields() for title, own in self.sets.items()}
        blank = dict.fromkeys(key for fields in signed.values() for key in fields)
        return [record | blank | signed.get(record["set"], {}) for record in self.records()]

    def _context(self) -> Record:
        return {"best": self.best, "sets": {key: own._context() for key, own in self.sets.items()}}

    def _sheet(self, digits: int) -> Sheet:
        return sets_sheet(self.table, digits)


def sweep_sets(
    sets: Mapping[Any, Any],
    metrics: Iterable[Measure] | Measure | Mapping[Any, Any] = DEFAULT_METRIC,
    *,
    confidence: bool = False,
    baseline: object = None,
    ranks: bool = False,
    lengths: bool = False,
    test: str = "randomization",
    trials: int | None = None,
    resamples: int | None = None,
    seed: int | None = DEFAULT_SEED,
    correction: str | None = None,
    keep_going: bool = False,
    keep_sentences: bool = True,
    workers: int | None = None,
    progress: bool = False,
) -> SetSweep:
    """Sweep each test set by itself, and rank the systems by their mean rank on the first metric.

    sets: each set's name with `(systems, references)`, or `(systems, references, groups)`.
        A system may lack a set. A set that lacks the baseline has no tests against it.
    metrics: those of every set, or a dict with each set's own, as `fastbleu.Scores` need.
    The other options are those of `fastbleu.sweep`.
    """
    plan = checked_plan(
        baseline=baseline,
        ranks=ranks,
        confidence=confidence,
        test=test,
        trials=trials,
        resamples=resamples,
        seed=seed,
        correction=correction,
    )
    if not isinstance(sets, Mapping) or not sets:
        raise InputError("sets must be a dict from each set's name to (systems, references)")
    measures = _measures_of(metrics, list(map(str, sets)))
    loaders = _loaders_of(sets, measures)
    plan.check_baseline({name for own in loaders.values() for name in own})
    tables = {}
    for title, own in loaders.items():
        try:
            tables[title] = scored_table(
                own,
                measures[title],
                plan.for_set(own, loaders.values()),
                title=title,
                lengths=lengths,
                keep_going=keep_going,
                keep_sentences=keep_sentences,
                workers=workers,
                progress=progress,
            )
        except InputError as error:
            raise error.within(f"set {title!r}") from None
        warn_of_failures(tables[title], f"set {title!r}")
    return SetSweep(SetTables(tables))


def _loaders_of(
    sets: Mapping[Any, Any], measures: dict[str, list[Measure]]
) -> dict[str, dict[str, Loader]]:
    loaders = {}
    for key, given in sets.items():
        if not str(key) or str(key) in loaders:
            raise InputError(f"each set needs a name of its own, and {str(key)!r} is not one")
        try:
            if not isinstance(given, tuple | list) or len(given) not in (2, 3):
                raise InputError(f"expected (systems, references), not {describe(given)}")
            loaders[str(key)] = loaders_of(measures[str(key)], *given)
        except InputError as error:
            raise error.within(f"set {str(key)!r}") from None
    return loaders


def _measures_of(metrics: Any, titles: list[str]) -> dict[str, list[Measure]]:
    if not isinstance(metrics, Mapping):
        return dict.fromkeys(titles, measures_of(metrics))
    measures = {str(key): measures_of(own) for key, own in metrics.items()}
    names = {tuple(one.name for one in measures.get(title, ())) for title in titles}
    if len(names) > 1 or not all(names):
        raise InputError("a dict of metrics must give every set the same ones, in the same order")
    return measures
