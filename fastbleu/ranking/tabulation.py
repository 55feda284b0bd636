"""The one way from scored systems to a table, with few systems' rows in memory at once."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, NamedTuple

from fastbleu.checks.collector import Collector, Stance
from fastbleu.engine.tally import Tally
from fastbleu.errors import InputError, counted
from fastbleu.metrics.base import Metric
from fastbleu.parallel import stop_if_abandoned
from fastbleu.ranking.naming import metric_labels
from fastbleu.ranking.plan import SCORES_ONLY, SIGNIFICANCE_LEVEL, Plan, Results, in_rows
from fastbleu.ranking.ranks import RankRange, all_pairs, rank_ranges
from fastbleu.ranking.resampling import Interval, single_segment
from fastbleu.ranking.table import Lengths, Table, ranks_of

# Systems that are resampled together share the cost of the draws, so rows wait up to this size.
_BYTES_WAITING = 1 << 27


class Scored(NamedTuple):
    """One system's results for all the segments, and the same for each group of them."""

    results: Results
    lengths: Lengths | None = None
    groups: Mapping[Hashable, "Scored"] = {}


# A system's name, with its results or with the reason why it has none.
Outcome = tuple[str, Scored | InputError]


def scored_from(
    tallies: Sequence[Tally], metrics: Sequence[Metric[Any]], workers: int | None
) -> Scored:
    """The results of a system that was counted as it was read, with any groups."""
    results = [own.result(metric, workers) for own, metric in zip(tallies, metrics, strict=True)]
    groups = defaultdict[Hashable, Scored](lambda: Scored([]))
    for tally, result in zip(tallies, results, strict=True):
        if (sums := tally.groups) is None:
            continue
        parts = sums.labels.split(result.statistics) if tally.blocks else None
        for label, at in sums.places.items():
            size, rows = int(sums.segments[at]), parts[at] if parts else None
            own = result.metric.result(sums.sums[at], size, result.source, rows, workers)
            groups[label].results.append(own)
    return Scored(results, groups=dict(groups))


def table_of(
    systems: Iterable[Outcome],
    plan: Plan,
    *,
    keep_sentences: bool = True,
    keep_going: bool = False,
    is_alone: bool = False,
    stance: Stance = Stance.SCORE,
    wording: Callable[[InputError], str] = str,
    workers: int | None = None,
) -> Table:
    """Run the plan on these systems, of which any baseline must come first.

    With `keep_going`, a system that failed is listed in `failures`, in the words of `wording`.
    Warnings name their system, unless it `is_alone`.
    """
    whole, groups = _Draft(), defaultdict[Hashable, _Draft](lambda: _Draft(is_group=True))
    collector, labels, errors = Collector(), list[str](), dict[str, InputError]()
    for name, scored in systems:
        if isinstance(scored, InputError):
            if not keep_going:
                raise scored
            errors[name] = scored
            plan = plan.without_baseline() if name == plan.baseline else plan
            continue
        if not labels:
            labels = metric_labels([result.metric for result in scored.results])
            _check_several_segments(scored, plan, stance)
        _report_caveats(scored, None if is_alone else name, collector)
        whole.add(name, scored)
        for label, part in scored.groups.items():
            groups[label].add(name, part)
        if not plan.resamples_rows or len(whole.waiting) * _bytes_of(scored, plan) > _BYTES_WAITING:
            for draft in whole, *groups.values():
                draft.resample(plan, keep_sentences, workers)
    if not whole.results:
        raise next(iter(errors.values())).within("no system could be scored; the first cause")
    failures = {name: wording(error) for name, error in errors.items()}

    def frozen(draft: _Draft) -> Table:
        draft.resample(plan, keep_sentences, workers)
        return draft.frozen(labels, plan, failures, keep_sentences, workers)

    return replace(frozen(whole), groups={label: frozen(own) for label, own in groups.items()})


@dataclass(eq=False)
class _Draft:
    """The table of all the segments, or of one group, while systems are still being added."""

    is_group: bool = False
    results: dict[str, Results] = field(default_factory=dict)
    intervals: dict[str, list[Interval]] = field(default_factory=dict)
    p_values: dict[tuple[str, str], list[float]] = field(default_factory=dict)
    lengths: dict[str, Lengths] = field(default_factory=dict)
    waiting: list[str] = field(default_factory=list)  # systems that are not resampled yet

    def add(self, name: str, scored: Scored) -> None:
        first, (model, *_) = next(iter(self.results.items()), (name, scored.results))
        if (segments := scored.results[0].segments) != model.segments:
            raise InputError(
                f"{name} has {counted(segments, 'segment')}, but {first} has {model.segments:,}"
            )
        self.results[name] = scored.results
        if scored.lengths is not None:
            self.lengths[name] = scored.lengths
        self.waiting.append(name)

    def resample(self, plan: Plan, keep_sentences: bool, workers: int | None) -> None:
        """Give the waiting systems their intervals, and their p-values against the baseline."""
        stop_if_abandoned()
        names, self.waiting = self.waiting, []
        plan = self._own(plan)
        others = [name for name in names if name != plan.baseline]
        if plan.confidence and plan.intervals_after_trials:
            self._add_intervals([name for name in names if name == plan.baseline], plan, workers)
            self._add_intervals(others, plan, workers, after_trials=True)
        elif plan.confidence or plan.intervals_for_plots:
            self._add_intervals(names, plan, workers)
        if plan.baseline is not None:
            self._add_p_values([(plan.baseline, name) for name in others], plan, workers)
        if not (keep_sentences or plan.all_pairs or plan.ranks):
            self._drop_rows(others)

    def frozen(
        self,
        labels: list[str],
        plan: Plan,
        failures: Mapping[str, str],
        keep_sentences: bool,
        workers: int | None,
    ) -> Table:
        if self._own(plan).all_pairs:
            self._add_p_values(all_pairs(list(self.results)), plan, workers)
        by_metric = map(plan.corrected, zip(*self.p_values.values(), strict=True))
        by_pair = map(list, zip(*by_metric, strict=True))
        ranges = self._rank_ranges(plan, workers) if self._own(plan).ranks else {}
        if not keep_sentences:
            self._drop_rows(list(self.results))
        return Table(
            labels=labels,
            plan=plan,
            results=self.results,
            intervals=self.intervals,
            p_values=dict(zip(self.p_values, by_pair, strict=True)),
            rank_ranges=ranges,
            lengths=self.lengths,
            failures=failures,
        )

    def _own(self, plan: Plan) -> Plan:
        """One segment is not resampled for a group or a plot. For the whole table it is refused."""
        is_single = any(own[0].segments == 1 for own in islice(self.results.values(), 1))
        return SCORES_ONLY if is_single and (self.is_group or not plan.is_shown) else plan

    def _add_intervals(
        self, names: list[str], plan: Plan, workers: int | None, *, after_trials: bool = False
    ) -> None:
        results = [result for name in names for result in self.results[name]]
        found = plan.intervals(results, workers, after_trials=after_trials)
        self.intervals |= zip(names, in_rows(found, len(names)), strict=True)

    def _add_p_values(
        self, pairs: Sequence[tuple[str, str]], plan: Plan, workers: int | None
    ) -> None:
        results = [
            pair for a, b in pairs for pair in zip(self.results[a], self.results[b], strict=True)
        ]
        found = plan.p_values(results, workers)
        self.p_values |= zip(pairs, in_rows(found, len(pairs)), strict=True)

    def _rank_ranges(self, plan: Plan, workers: int | None) -> dict[str, RankRange]:
        ranked = list(ranks_of(self.results))
        pairs = all_pairs(ranked)
        found = plan.p_values([(self.results[a][0], self.results[b][0]) for a, b in pairs], workers)
        tested = zip(pairs, plan.corrected(found), strict=True)
        return rank_ranges(ranked, [pair for pair, p in tested if p <= SIGNIFICANCE_LEVEL])

    def _drop_rows(self, names: Iterable[str]) -> None:
        for name in names:
            self.results[name] = [replace(result, _rows=None) for result in self.results[name]]


def _check_several_segments(scored: Scored, plan: Plan, stance: Stance) -> None:
    if plan.is_shown and scored.results[0].segments == 1:
        as_is = any(getattr(result.metric, "as_is", False) for result in scored.results)
        Collector(stance, as_is=as_is).report([single_segment()])


def _report_caveats(scored: Scored, place: str | None, collector: Collector) -> None:
    for result in scored.results:
        collector.report(result.metric.caveats(result.sums), place)
    for label, part in scored.groups.items():
        _report_caveats(part, ", ".join(filter(None, [place, f"group {label!r}"])), collector)


def _bytes_of(scored: Scored, plan: Plan) -> int:
    """The room that one system's rows and bootstrap scores take. Its groups hold a second copy."""
    rows = {id(result.statistics): result.statistics.nbytes for result in scored.results}
    size = sum(rows.values()) + 8 * plan.resamples * len(scored.results)
    return 2 * size if scored.groups else size
