"""How a sweep is filled: system by system, with few of their rows in memory at once."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import replace
from typing import Any

from fastbleu.analysis.lengths import Lengths
from fastbleu.analysis.naming import check_name, metric_labels
from fastbleu.analysis.plan import Plan, Results
from fastbleu.analysis.ranks import all_pairs
from fastbleu.analysis.sweep import Sweep
from fastbleu.analysis.system_scores import Loader, Measure, Scored, Scorer
from fastbleu.errors import InputError
from fastbleu.inputs.advice import Advisor
from fastbleu.inputs.labels import Labels
from fastbleu.metrics.base import Result
from fastbleu.metrics.outside import Scores
from fastbleu.metrics.sums import column_sums
from fastbleu.parallel import progress_bar, stop_if_abandoned

# Rows wait for resampling until they take this much room, since systems share the cost of draws.
_BYTES_WAITING = 1 << 27


class Ranking:
    """A sweep in the making. Its baseline, if it has one, is added first."""

    def __init__(
        self, table: Sweep, *, ranks: bool = False, keep: bool, workers: int | None
    ) -> None:
        self.table, self._ranks, self._keep, self._workers = table, ranks, keep, workers
        self._waiting: list[str] = []
        self._advisor = Advisor([])

    def add(self, name: str, whole: Scored, groups: Mapping[Hashable, Scored]) -> None:
        table = self.table
        self._enter(table, name, name, whole)
        for label, scored in groups.items():
            if label not in table.groups:
                table.groups[label] = Sweep(
                    table.labels, table.plan, table.baseline, table.failures
                )
            self._enter(table.groups[label], name, f"{name}, group {label!r}", scored)
        self._waiting.append(name)
        size = _bytes_of(whole.results, table.plan) * (2 if groups else 1)
        if not table.plan.resamples_rows or len(self._waiting) * size > _BYTES_WAITING:
            self._settle()

    def finished(self) -> Sweep:
        self._settle()
        for part in self._parts:
            stop_if_abandoned()
            part._correct()
            if self._ranks:
                part._test_ranks(self._workers)
            if not self._keep:
                part._drop_rows(list(part._results))
        return self.table

    @property
    def _parts(self) -> list[Sweep]:
        return [self.table, *self.table.groups.values()]

    def _enter(self, part: Sweep, name: str, place: str, scored: Scored) -> None:
        """Advice on a score is given here, once, rather than whenever a score is read."""
        for result in scored.results:
            self._advisor.report(result.metric.caveats(result.sums), place)
        part._results[name] = list(scored.results)
        if scored.lengths is not None:
            part._lengths[name] = Lengths.of(scored.lengths)

    def _settle(self) -> None:
        for part in self._parts:
            stop_if_abandoned()
            part._estimate(self._waiting, self._workers)
            if not self._keep and not self._ranks:
                part._drop_rows(name for name in self._waiting if name != part.baseline)
        self._waiting.clear()


def rank(
    loaders: Mapping[str, Loader],
    measures: list[Measure],
    plan: Plan,
    *,
    labels: Callable[[], Labels | None] | None = None,
    baseline: str | None = None,
    ranks: bool = False,
    lengths: bool = False,
    keep_going: bool = False,
    keep_sentences: bool = True,
    signed: Mapping[str, Any] = {},
    wording: Callable[[InputError], str] = str,
    workers: int | None = None,
    progress: bool = False,
) -> Sweep:
    """The sweep of any source of systems.

    `labels` is called once a system has been loaded. `wording` puts a failure into words.
    """
    if baseline is not None:
        check_name("the baseline", baseline, loaders)
        loaders = {baseline: loaders[baseline], **loaders}
    if ranks:
        all_pairs(list(loaders))  # refuses too many before any work
    for scores in measures:
        if isinstance(scores, Scores) and not keep_going:
            scores._check_systems(loaders)
    metrics = [one._metric if isinstance(one, Scores) else one for one in measures]
    table = Sweep(metric_labels(metrics), plan, baseline)
    ranking = Ranking(table, ranks=ranks, keep=keep_sentences, workers=workers)
    keep = keep_sentences or plan.resamples_rows or lengths or labels is not None
    scorer = Scorer(measures=measures, keep=keep, lengths=lengths, signed=signed, workers=workers)
    first_failure = None
    with progress_bar(progress, len(loaders), "systems") as advance:
        for name, outcome in scorer.outcomes(loaders):
            advance(1)
            if not isinstance(outcome, InputError):
                ranking.add(name, outcome, _in_groups(outcome, labels() if labels else None))
                continue
            if not keep_going:
                raise outcome
            first_failure = first_failure or outcome
            table.failures[name] = wording(outcome)
            if name == baseline:
                table.baseline, table.plan = None, plan if ranks else replace(plan, test=None)
        if first_failure and not table:
            raise first_failure.within("no system could be scored; the first cause")
        return ranking.finished()


def _in_groups(whole: Scored, labels: Labels | None) -> dict[Hashable, Scored]:
    """Results that share their rows, as those of a grid do, share each group's too."""
    if labels is None:
        return {}
    labels.check_length(whole.results[0].segments, "groups")
    tables = {id(result.statistics): result.statistics for result in whole.results}
    parts = {key: labels.split(rows) for key, rows in tables.items()}
    lengths = None if whole.lengths is None else labels.split(whole.lengths)

    def of_group(result: Result[Any], place: int) -> Result[Any]:
        rows = parts[id(result.statistics)][place]
        return replace(result, sums=column_sums(rows), segments=len(rows), _rows=rows)

    return {
        label: Scored(
            [of_group(result, place) for result in whole.results],
            None if lengths is None else lengths[place],
        )
        for place, label in enumerate(labels.values)
    }


def _bytes_of(results: Results, plan: Plan) -> int:
    """The room that one system's rows and bootstrap scores take."""
    rows = {id(one._rows): one._rows.nbytes for one in results if one._rows is not None}
    return sum(rows.values()) + 8 * plan.resamples * len(results)
