"""Bootstrap intervals (Koehn, 2004) and approximate randomization (Riezler and Maxwell, 2005).

Both work on finished results that hold int64 rows, of any metrics. For one seed the draws are
sacrebleu's, and every result of a call shares them, so pass all results at once. Resamples are
drawn a block at a time and summed as integers.
"""

from __future__ import annotations  # or naming numpy.random would load it

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Array, Bytes, Floats, Int64s
from fastbleu.checks.findings import Fault
from fastbleu.errors import InputError, check_choice, check_integer
from fastbleu.metrics.base import Result
from fastbleu.parallel import even_chunks, ordered_map, worker_count
from fastbleu.stored import by_kind

Outcome = TypeVar("Outcome")
Pair = tuple[Result[Any], Result[Any]]

DEFAULT_SEED = 12345
DEFAULT_RESAMPLES = {"randomization": 10_000, "bootstrap": 1_000}
MAX_RESAMPLES = {"randomization": 100_000_000, "bootstrap": 1_000_000}

# A tile's products of a byte and a digit add up to less than 2**31.
_TILE_WIDTH = 1 << 10
_DIGIT_BITS = 13

# NumPy draws swaps 32 at a time, so a block with a multiple of 32 resamples wastes none.
_SWAPS_PER_DRAW = 32
_BLOCK_BYTES = 1 << 21
_HELD_BYTES = 1 << 24
_BYTES_IN_USE = 1 << 27


@by_kind
class Interval(NamedTuple):
    """The mean of the bootstrap scores, and the ends of their central 95%."""

    mean: float
    low: float
    high: float

    @property
    def half_width(self) -> float:
        """What sacrebleu prints after "±"."""
        return 0.5 * (self.high - self.low)


def checked_resamples(test: str, resamples: int | None, seed: int | None) -> int:
    """The number of resamples, by default sacrebleu's, once all three options are checked."""
    check_choice("test", test, DEFAULT_RESAMPLES)
    if seed is not None:
        check_integer("seed", seed, 0)
    if resamples is None:
        return DEFAULT_RESAMPLES[test]
    return check_integer("resamples", resamples, 1, MAX_RESAMPLES[test])


def single_segment() -> Fault:
    return Fault(
        "an interval or a test takes several segments, but there is only one",
        hint="give each sentence or document a line or a row of its own",
        shared=True,
    )


def confidence_intervals(
    results: Sequence[Result[Any]],
    *,
    resamples: int | None = None,
    seed: int | None = DEFAULT_SEED,
    after_trials: int = 0,
    workers: int | None = None,
) -> list[Interval]:
    """A bootstrap interval for each result. A `seed` of None draws afresh.

    `after_trials` skips the draws of that many randomization trials, as sacrebleu does for every
    system but the baseline when it adds intervals to that test.
    """
    resamples = checked_resamples("bootstrap", resamples, seed)
    if not results:
        return []
    generator = np.random.default_rng(seed)
    _skip_swaps(generator, after_trials * results[0].segments)
    scores = _bootstrap_scores(results, resamples, generator, workers)
    scores.sort()
    tail = resamples // 40
    return [Interval(float(row.mean()), float(row[tail]), float(row[-1 - tail])) for row in scores]


def p_values(
    pairs: Sequence[Pair],
    *,
    test: str = "randomization",
    resamples: int | None = None,
    seed: int | None = DEFAULT_SEED,
    workers: int | None = None,
) -> list[float]:
    """The two-sided p-value of each (baseline, system), whose two results share one metric.

    `test` is "randomization" or "bootstrap". A resample that ties with the observed difference
    counts, so a system has p = 1 against its own copy.
    """
    resamples = checked_resamples(test, resamples, seed)
    if any(first.metric != second.metric for first, second in pairs):
        raise InputError("a paired test needs both systems scored with the same settings")
    if not pairs:
        return []
    count = _randomization_extremes if test == "randomization" else _bootstrap_extremes
    extremes = count(pairs, resamples, np.random.default_rng(seed), workers)
    return [(int(extreme) + 1) / (resamples + 1) for extreme in extremes]


def holm(values: Sequence[float]) -> list[float]:
    """p-values adjusted by Holm's (1979) step-down method, in their given order."""
    order = np.argsort(values, kind="stable")
    scaled = np.take(values, order) * np.arange(len(values), 0, -1)
    adjusted = np.empty(len(values))
    adjusted[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return adjusted.tolist()


def _as_extreme(differences: Floats, pair: Pair) -> int:
    first, second = pair
    tie = first.metric.rounding * max(first._scale, second._scale)  # equal but for rounding
    return int(np.count_nonzero(differences >= abs(first.score - second.score) - tie))


def _members(pairs: Sequence[Pair]) -> list[Result[Any]]:
    return list(dict.fromkeys(result for pair in pairs for result in pair))


def _randomization_extremes(
    pairs: Sequence[Pair], trials: int, generator: np.random.Generator, workers: int | None
) -> Iterable[int]:
    resampler = _Resampler(pairs)

    def draw(size: int) -> tuple[int, bytes]:
        return size, generator.bytes(-(-size * resampler.segments // 8))

    def judge(block: tuple[int, bytes]) -> Array:
        size, bits = block
        swaps = np.unpackbits(
            np.frombuffer(bits, np.uint8), count=size * resampler.segments, bitorder="little"
        )
        extremes = []
        swapped = resampler.sums(swaps.reshape(size, -1))
        for (first, second), (from_first, from_second) in zip(pairs, swapped, strict=True):
            moved, formula = from_second - from_first, first.metric.formula
            gaps = formula(first.sums + moved, False) - formula(second.sums - moved, False)
            extremes.append(_as_extreme(np.abs(gaps), (first, second)))
        return np.array(extremes)

    return sum(resampler.map(judge, draw, trials, workers), np.zeros(len(pairs), np.int64))


def _skip_swaps(generator: np.random.Generator, swaps: int) -> None:
    steps, half_step = divmod(-(-swaps // _SWAPS_PER_DRAW), 2)
    generator.bit_generator.advance(steps)  # type: ignore[attr-defined]
    if half_step:
        generator.bytes(_SWAPS_PER_DRAW // 8)


def _bootstrap_extremes(
    pairs: Sequence[Pair], resamples: int, generator: np.random.Generator, workers: int | None
) -> Iterable[int]:
    results = _members(pairs)
    scores = dict(
        zip(results, _bootstrap_scores(results, resamples, generator, workers), strict=True)
    )
    for first, second in pairs:
        differences = np.abs(scores[second] - scores[first])
        yield _as_extreme(differences - differences.mean(), (first, second))


def _bootstrap_scores(
    results: Sequence[Result[Any]],
    resamples: int,
    generator: np.random.Generator,
    workers: int | None,
) -> Floats:
    """`[len(results), resamples]`."""
    resampler = _Resampler([(result,) for result in results])
    segments = resampler.segments

    def draw(size: int) -> Bytes:
        weights = np.zeros((size, segments), np.uint8)
        for chunk in even_chunks(size, 8 * segments):
            drawn = generator.integers(segments, size=weights[chunk].shape)
            kernels.resampling.count_draws(drawn, weights[chunk])
        return weights

    def score(weights: Bytes) -> Floats:
        drawn = zip(results, resampler.sums(weights), strict=True)
        return np.array([result.metric.formula(sums, False) for result, (sums,) in drawn])

    return np.hstack(list(resampler.map(score, draw, resamples, workers)))


class WeightedSums:
    """Exact sums of these rows with small whole weights. Larger numbers take longer to add."""

    def __init__(self, rows: Int64s) -> None:
        self.rows = rows
        masks = np.zeros(rows.shape[1], np.int64)
        kernels.resampling.find_widths(rows, masks)
        digits = []
        for column, mask in enumerate(masks.tolist()):
            *lower, top = range(0, max(1, mask.bit_length()), _DIGIT_BITS)
            digits += [(column, shift, (1 << _DIGIT_BITS) - 1) for shift in lower]
            digits.append((column, top, -1))  # it keeps the sign
        self._digits = np.array(digits, np.int64)

    def __call__(self, weights: Bytes) -> Int64s:
        """A row of sums for each row of `weights`."""
        sums = np.zeros((len(weights), self.rows.shape[1]), np.int64)
        tile = np.empty((len(self._digits), _TILE_WIDTH), np.int16)
        kernels.resampling.add_weighted_rows(weights, self.rows, self._digits, tile, sums)
        return sums


class _Resampler:
    """Weighted sums of rows, for tasks that each need one or two results.

    Results may share one array of rows. Its sums are made for the first task that needs them and
    dropped after the last, so a block of resamples can be as large for many systems as for two.
    """

    def __init__(self, tasks: Sequence[Sequence[Result[Any]]]) -> None:
        self.segments = tasks[0][0].segments
        self._tasks = [[id(result.statistics) for result in task] for task in tasks]
        arrays = {id(result.statistics): result.statistics for task in tasks for result in task}
        for rows in arrays.values():
            if len(rows) != self.segments:
                raise InputError(
                    f"one result has {self.segments:,} segments and another {len(rows):,}: "
                    "resampling needs the same segments in each"
                )
        self._summers = {key: WeightedSums(rows) for key, rows in arrays.items()}
        self._last_tasks = {key: at for at, keys in enumerate(self._tasks) for key in keys}
        first_tasks = {key: at for at, keys in [*enumerate(self._tasks)][::-1] for key in keys}
        changes = np.zeros(len(tasks) + 1, np.int64)
        for key, rows in arrays.items():
            changes[first_tasks[key]] += rows[0].nbytes
            changes[self._last_tasks[key] + 1] -= rows[0].nbytes
        self._bytes_held = int(changes.cumsum().max())  # for each resample
        self._widest_row = max(rows[0].nbytes for rows in arrays.values())

    def sums(self, weights: Bytes) -> Iterator[list[Int64s]]:
        """For each task, and each of its results, a row of statistics for each row of `weights`."""
        held: dict[int, Int64s] = {}
        for at, keys in enumerate(self._tasks):
            for key in keys:
                if key not in held:
                    held[key] = self._summers[key](weights)
            yield [held[key] for key in keys]
            for key in keys:
                if self._last_tasks[key] == at:
                    held.pop(key, None)

    def map(
        self,
        function: Callable[[Any], Outcome],
        draw: Callable[[int], Any],
        resamples: int,
        workers: int | None,
    ) -> Iterator[Outcome]:
        """`function(draw(size))` for each block. Only this thread draws, so the order is fixed."""
        threads = worker_count(workers)
        step = min(
            _BLOCK_BYTES // (self.segments + 2 * self._widest_row),
            _HELD_BYTES // self._bytes_held,
            resamples // (threads if len(self._tasks) > threads else 1) + _SWAPS_PER_DRAW,
        )
        step = _SWAPS_PER_DRAW * max(1, step // _SWAPS_PER_DRAW)
        threads = min(threads, max(1, _BYTES_IN_USE // ((self.segments + self._bytes_held) * step)))
        sizes = (min(step, resamples - start) for start in range(0, resamples, step))
        return ordered_map(function, map(draw, sizes), threads)
