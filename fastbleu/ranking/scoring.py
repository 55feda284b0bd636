"""Systems in memory, scored against the same references, which are tokenized once."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from fastbleu.arrays import Int64s
from fastbleu.checks.review import Review
from fastbleu.engine.counting import count, text_metrics
from fastbleu.errors import InputError, check_choice
from fastbleu.inputs.align import align, realign
from fastbleu.inputs.containers import describe
from fastbleu.inputs.corpus import Corpus, LineNumbers
from fastbleu.inputs.labels import Labels, labels_of
from fastbleu.inputs.references import given_references
from fastbleu.limits import MAX_SEGMENT_SIZE
from fastbleu.matching.pairs import CutReferences
from fastbleu.metrics.base import Result
from fastbleu.metrics.outside import Scores
from fastbleu.metrics.sums import column_sums
from fastbleu.metrics.text import TextMetric
from fastbleu.parallel import ordered_map, progress_bar, worker_count
from fastbleu.ranking.lengths import LengthRatio, lengths_of, with_empty_outputs
from fastbleu.ranking.plan import BEST, Plan, Results
from fastbleu.ranking.table import Table, ranks_of
from fastbleu.ranking.tabulation import Outcome, Scored, table_of
from fastbleu.tokenizers.units import Words

# What a sweep has a column for.
Measure = TextMetric[Any] | Scores

# Tokenized references take several times the room of their text, so larger ones are cut anew.
_MOST_CHARACTERS_KEPT = 1 << 25


class System(NamedTuple):
    """One system's hypotheses beside the references, and what else is known of those segments."""

    corpus: Corpus
    labels: Labels | None = None
    lines: LineNumbers | None = None  # where segments were left out or put in another order
    is_rewritten: bool = False  # by a repair, so that its references are not the others'

    @property
    def listed(self) -> int:
        """How many numbers an outside score has for this system."""
        return len(self.corpus) if self.lines is None else self.lines.total

    def take(self, segments: Int64s) -> "System":
        rows = segments if self.lines is None else self.lines.rows[segments]
        labels = None if self.labels is None else self.labels[segments]
        return System(self.corpus.take(segments), labels, LineNumbers(rows, self.listed))


# Reads one system. Its errors name the system.
Loader = Callable[[], System]


def measures_of(given: Any) -> list[Measure]:
    """The caller's metrics and outside scores, checked. One may stand for a list of one."""
    several = isinstance(given, Iterable) and not isinstance(given, str)
    measures = list(given) if several else [given]
    metrics = _metrics_among(measures)
    if metrics or not measures:
        text_metrics(metrics)
    return measures


def _metrics_among(measures: Sequence[Measure]) -> list[TextMetric[Any]]:
    return [measure for measure in measures if not isinstance(measure, Scores)]


def loaders_of(
    measures: Sequence[Measure], systems: Mapping[Any, Any], references: Any, groups: Any = None
) -> dict[str, Loader]:
    """A loader for each system of a Python call. Its hypotheses are fetched only in its turn."""
    if not hasattr(systems, "keys"):
        raise InputError(
            f"systems must be a dict from names to hypotheses, not {describe(systems)}"
        )
    given = given_references(references)
    labels = None if groups is None else labels_of(groups, "groups")
    metrics = _metrics_among(measures)
    first: list[Corpus] = []

    def load(key: object) -> System:
        try:
            if first:
                return System(realign(systems[key], first[0]), labels)
            first.append(align(systems[key], given, metrics))
        except InputError as error:
            raise error.within(f"system {str(key)!r}") from None
        return System(first[0], labels)

    loaders: dict[str, Loader] = {}
    for key in systems.keys():  # noqa: SIM118 (a pandas Series iterates over its values)
        if str(key) in loaders:
            raise InputError(f"two systems are both named {str(key)!r}")
        loaders[str(key)] = partial(load, key)
    if not loaders:
        raise InputError("there are no systems to score")
    return loaders


def scored_table(
    loaders: Mapping[str, Loader],
    measures: list[Measure],
    plan: Plan,
    *,
    title: str | None = None,
    admitted: dict[str, System] | None = None,
    lengths: bool = False,
    keep_going: bool = False,
    keep_sentences: bool = True,
    signed: Mapping[str, Any] = {},
    keeps_blanks: bool = False,
    wording: Callable[[InputError], str] = str,
    workers: int | None = None,
    progress: bool = False,
) -> Table:
    """Score each system in turn, for `table_of`. `title` names one of several test sets.

    `admitted` is filled with each system as it is scored, after any repairs.
    """
    switches = {"lengths": lengths, "keep_going": keep_going, "keep_sentences": keep_sentences}
    for option, value in switches.items():
        check_choice(option, value, (False, True))
    names = plan.in_order(list(loaders))
    for scores in measures:
        if isinstance(scores, Scores) and not keep_going:
            scores._check_systems(names)
    keep = keep_sentences or plan.resamples_rows or lengths
    scorer = _Scorer(
        measures=measures,
        title=title,
        admitted=admitted,
        keep=keep,
        lengths=lengths,
        signed=signed,
        keeps_blanks=keeps_blanks,
        workers=workers,
    )
    with progress_bar(progress, len(names), "systems") as advance:

        def outcomes() -> Iterator[Outcome]:
            for outcome in scorer.outcomes({name: loaders[name] for name in names}):
                advance(1)
                yield outcome

        systems: Iterable[Outcome] = outcomes()
        if plan.baseline == BEST and BEST not in names:
            systems, plan = _best_first(systems, plan, keep_going)
        return table_of(
            systems,
            plan,
            keep_sentences=keep_sentences,
            keep_going=keep_going,
            wording=wording,
            workers=workers,
        )


def _best_first(
    systems: Iterable[Outcome], plan: Plan, keep_going: bool
) -> tuple[list[Outcome], Plan]:
    """The best system is known only once all are scored, so all their rows wait for it."""
    outcomes = {}
    for name, outcome in systems:
        if isinstance(outcome, InputError) and not keep_going:
            raise outcome
        outcomes[name] = outcome
    scored = {name: own.results for name, own in outcomes.items() if isinstance(own, Scored)}
    best = next(iter(ranks_of(scored)), None)
    return sorted(outcomes.items(), key=lambda item: item[0] != best), replace(plan, baseline=best)


@dataclass(eq=False, kw_only=True)
class _Scorer:
    """`keep` keeps each segment's row. `signed` is what reading files adds to a signature."""

    measures: list[Measure]
    title: str | None
    admitted: dict[str, System] | None
    keep: bool
    lengths: bool
    signed: Mapping[str, Any]
    keeps_blanks: bool
    workers: int | None

    def __post_init__(self) -> None:
        metrics = _metrics_among(self.measures)
        self._review = Review(metrics, keeps_blanks=self.keeps_blanks, from_files=bool(self.signed))
        self._cut_references: list[tuple[slice, CutReferences]] = []

    def outcomes(self, loaders: Mapping[str, Loader]) -> Iterator[Outcome]:
        """Each system in turn, with its results or with the reason why it has none.

        Only the calling thread loads, and a few systems at most are in memory at once.
        """
        threads, waiting = worker_count(self.workers), iter(loaders.items())

        # The first system is scored alone, since it tokenizes the references for the others.
        # If the test set has too few chunks to occupy the threads, each then takes a system.
        for name, loader in waiting:
            yield self._outcome(name, self._load(name, loader), threads)
            if 0 < len(self._cut_references) < 2 * threads:
                break
        loaded = ((name, self._load(name, loader)) for name, loader in waiting)
        yield from ordered_map(lambda system: self._outcome(*system, 1), loaded, threads)

    def _load(self, name: str, loader: Loader) -> System | InputError:
        try:
            system = loader()
            if self._review.metrics and len(system.corpus):
                corpus = self._review.admit(
                    system.corpus, system=self._place(name, system), workers=self.workers
                )
                system = system._replace(corpus=corpus, is_rewritten=self._review.has_rewritten)
        except InputError as error:
            return error.at(error.place)  # without its traceback, which holds the system's text
        if not len(system.corpus):
            return InputError("there are no segments to score")
        if system.labels is not None:
            system.labels.check_length(len(system.corpus), "groups")
        if self.admitted is not None:
            self.admitted[name] = system
        return system

    def _place(self, name: str, system: System) -> str:
        """For findings, whose numbers of segments count only those that are scored."""
        place = name if self.title is None else f"{name} in {self.title}"
        return place if system.listed == len(system.corpus) else f"{place}, of the segments kept"

    def _outcome(self, name: str, system: System | InputError, threads: int) -> Outcome:
        if isinstance(system, InputError):
            return name, system
        corpus, labels = system.corpus, system.labels
        try:
            outside = {
                scores: _in_order(scores._result(name, system.listed), system.lines)
                for scores in self.measures
                if isinstance(scores, Scores)
            }
        except InputError as error:
            return name, error.at(error.place)
        try:
            counted = self._counted(system, self.keep or labels is not None, threads)
        except InputError as error:
            return name, error.within(name)
        results = [
            outside[one] if isinstance(one, Scores) else next(counted) for one in self.measures
        ]
        lengths = with_empty_outputs(next(counted).statistics, corpus) if self.lengths else None
        return name, _scored(results, lengths, labels)

    def _counted(self, system: System, keep: bool, threads: int) -> Iterator[Any]:
        """A result for each text metric, and then for the lengths."""
        corpus, metrics = system.corpus, [*self._review.metrics]
        is_cached = not system.is_rewritten and self._suits_cache(corpus)
        if self.lengths:
            metrics.append(LengthRatio(unit=metrics[0].needs[0].unit if metrics else Words()))
        if not metrics:
            return iter(())
        keys = [metric.rows_key(corpus.has_single_references) for metric in metrics]
        distinct = dict(zip(keys, metrics, strict=True))
        tallies = count(
            corpus,
            list(distinct.values()),
            keep=keep,
            workers=threads,
            cut_references=self._cut_references if is_cached else None,
        )
        source = replace(tallies[0].source, **self.signed)
        shared = dict(zip(distinct, tallies, strict=True))
        return (
            metric.result(
                tally.sums,
                len(corpus),
                source,
                tally.blocks[0] if keep else None,
                self.workers,
            )
            for metric, tally in zip(metrics, map(shared.__getitem__, keys), strict=True)
        )

    def _suits_cache(self, corpus: Corpus) -> bool:
        # The first system chose the chunks, and a far longer one could overflow them.
        sizes = corpus.hypotheses.sizes
        fits = all(sizes[chunk].sum() <= MAX_SEGMENT_SIZE for chunk, _ in self._cut_references)
        return fits and bool(corpus.references.sizes.sum() <= _MOST_CHARACTERS_KEPT)


def _with_rows(result: Result[Any], rows: Int64s) -> Result[Any]:
    return replace(result, sums=column_sums(rows), segments=len(rows), _rows=rows)


def _in_order(result: Result[Any], lines: LineNumbers | None) -> Result[Any]:
    return result if lines is None else _with_rows(result, result.statistics[lines.rows])


def _scored(results: Results, lengths: Int64s | None, labels: Labels | None) -> Scored:
    """With each group's results. Those that share their rows, as in a grid, still share them."""
    whole = Scored(results, None if lengths is None else lengths_of(lengths))
    if labels is None:
        return whole
    tables = {id(result.statistics): result.statistics for result in results}
    parts = {key: labels.split(rows) for key, rows in tables.items()}
    length_parts = None if lengths is None else labels.split(lengths)

    groups = {
        label: Scored(
            [_with_rows(result, parts[id(result.statistics)][place]) for result in results],
            None if length_parts is None else lengths_of(length_parts[place]),
        )
        for place, label in enumerate(labels.values)
    }
    return whole._replace(groups=groups)
