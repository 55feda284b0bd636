"""BLEU's statistics rows and its formula (Papineni et al., 2002; smoothing as in sacrebleu)."""

import math
import sys

import numpy as np

from fastbleu.kernels.runtime.jit import (
    Floats,
    FloatsOut,
    FloatTableOut,
    Int64s,
    Table,
    TableOut,
    inline,
    kernel,
)

Row = Int64s | Floats

# Positions in `fastbleu.metrics.bleu.SMOOTHING`.
_FLOOR, _ADD_K, _EXP = 1, 2, 3

# What COCO's scorer adds above and below the line of every ratio.
_COCO_ABOVE, _COCO_BELOW = 1e-15, 1e-9

# sacrebleu adds logarithms with `sum`, which from Python 3.12 makes up for its rounding errors.
_COMPENSATED = sys.version_info >= (3, 12)

# One row for four precisions and the brevity penalty.
_USUAL_PARTS = (1, 5)

# Spreads precisions from 0 to 100 over 8,192 slots.
_SLOTS_FOR_A_POINT = 81.3


@kernel
def fill_rows(
    hypothesis_lengths: Int64s,
    reference_lengths: Int64s,
    groups: Int64s,
    counts: Table,
    shortest: bool,
    rows: TableOut,
) -> None:
    """Write per segment: hypothesis length, reference length, matches and totals per order."""
    orders = rows.shape[1] // 2 - 1
    for segment in range(len(rows)):
        length = hypothesis_lengths[segment]
        ideal = 0 if shortest else length
        chosen = reference_lengths[groups[segment]]
        for reference in range(groups[segment] + 1, groups[segment + 1]):
            other = reference_lengths[reference]
            if (abs(other - ideal), other) < (abs(chosen - ideal), chosen):
                chosen = other
        rows[segment, 0] = length
        rows[segment, 1] = chosen
        for order in range(orders):
            rows[segment, 2 + order] = counts[segment, order]
            rows[segment, 2 + orders + order] = max(length - order, 0)


@inline
def brevity_penalty(length: int, reference_length: int) -> float:
    if length >= reference_length:
        return 1.0
    return math.exp(1 - reference_length / length) if length else 0.0


@inline
def _smooth(row: Row, smoothing: int, value: float, precisions: FloatsOut) -> int:
    """Write precisions in percent, and return how many orders have any n-gram."""
    orders = len(precisions)
    matched = False
    for order in range(orders):
        precisions[order] = 0.0
        matched |= row[2 + order] > 0
    if not matched:
        return 0
    halving = 1.0
    for order in range(orders):
        added = value if smoothing == _ADD_K and order else 0.0
        matches, total = row[2 + order] + added, row[2 + orders + order] + added
        if total == 0:
            return order
        if matches:
            precisions[order] = 100.0 * matches / total
        elif smoothing == _EXP:
            halving *= 2
            precisions[order] = 100.0 / (halving * total)
        elif smoothing == _FLOOR:
            precisions[order] = 100.0 * value / total
    return orders


@inline
def _add(total: float, lost: float, term: float) -> tuple[float, float]:
    """The new total, and all that rounding has lost so far (Knuth's two-sum)."""
    added = total + term
    kept = added - total
    return added, lost + ((total - (added - kept)) + (term - kept))


@inline
def _log(precision: float, known: FloatTableOut) -> float:
    """Sentences share few precisions, so each row of `known` keeps one and its logarithm."""
    slot = np.uint64(int(min(100.0, precision) * _SLOTS_FOR_A_POINT) & len(known) - 1)
    if known[slot, 0] != precision:
        known[slot, 0], known[slot, 1] = precision, math.log(precision)
    return float(known[slot, 1])


@inline
def _geometric_mean(
    precisions: Floats, orders: int, weights: Floats, known: FloatTableOut
) -> float:
    """The mean of the first `orders` precisions, which share the weight of those left out."""
    logs = lost = used = all_weights = 0.0
    perfect = True
    for order in range(orders):
        weight = weights[order] if len(weights) else 1.0
        if weight:
            if precisions[order] == 0:
                return 0.0
            logs, lost = _add(logs, lost, weight * _log(precisions[order], known))
            used += weight
            perfect &= precisions[order] == 100
    if not used:
        return 0.0
    if perfect:
        return 100.0  # exp(log(100)) is a little more
    if _COMPENSATED:
        logs += lost
    if not len(weights):
        return math.exp(logs / used)
    for weight in weights:
        all_weights += weight
    return 100.0 * math.exp((logs / used - math.log(100.0)) * all_weights)


@inline
def _score(
    row: Row,
    weights: Floats,
    smoothing: int,
    value: float,
    effective_order: bool,
    parts: FloatsOut,
    known: FloatTableOut,
) -> float:
    precisions = parts[:-1]
    orders = _smooth(row, smoothing, value, precisions)
    mean = _geometric_mean(
        precisions, orders if effective_order else len(precisions), weights, known
    )
    parts[-1] = penalty = brevity_penalty(row[0], row[1])
    return penalty * mean


@kernel
def score_rows(
    rows: Table,
    weights: Floats,
    smoothing: int,
    value: float,
    effective_order: bool,
    parts: FloatTableOut,
    scores: FloatsOut,
    known: FloatTableOut,
) -> None:
    """Write each row's BLEU, and to `parts` its precisions and brevity penalty.

    One row of `parts` may serve for all. No `weights` means equal ones, in sacrebleu's order of
    operations. `known` is zeros, in two columns and a power of two of rows.
    """
    if parts.shape == _USUAL_PARTS and smoothing == _EXP and not len(weights):
        # As constants, the usual settings let the compiler unroll the loops and drop branches.
        own, none = parts[0], weights[:0]
        for index in range(len(rows)):
            scores[index] = _score(rows[index], none, _EXP, 0.0, effective_order, own, known)
        return
    for index in range(len(rows)):
        own = parts[min(index, len(parts) - 1)]
        scores[index] = _score(rows[index], weights, smoothing, value, effective_order, own, known)


@kernel
def score_fractional_row(
    row: Floats,
    weights: Floats,
    smoothing: int,
    value: float,
    effective_order: bool,
    parts: FloatsOut,
    known: FloatTableOut,
) -> float:
    """`score_rows` for one row of averaged counts, which sacrebleu's `compute_bleu` accepts."""
    return _score(row, weights, smoothing, value, effective_order, parts, known)


@kernel
def score_rows_as_evaluate(
    rows: Table, added: float, parts: FloatTableOut, scores: FloatsOut, known: FloatTableOut
) -> None:
    """`score_rows` for Hugging Face evaluate, whose smoothing adds to the unigrams too."""
    orders = parts.shape[1] - 1
    for index in range(len(rows)):
        row, own = rows[index], parts[min(index, len(parts) - 1)]
        for order in range(orders):
            total = row[2 + orders + order] + added
            own[order] = 100.0 * (row[2 + order] + added) / total if total else 0.0
        own[-1] = brevity_penalty(row[0], row[1])
        mean = _geometric_mean(own, orders, own[:0], known) if row[0] else 0.0
        scores[index] = own[-1] * mean


@kernel
def score_rows_as_coco(rows: Table, parts: FloatTableOut, scores: FloatsOut) -> None:
    """`score_rows` for COCO captioning, where two small constants stand in for smoothing."""
    orders = parts.shape[1] - 1
    for index in range(len(rows)):
        row, own = rows[index], parts[min(index, len(parts) - 1)]
        product = 1.0
        for order in range(orders):
            precision = (row[2 + order] + _COCO_ABOVE) / (row[2 + orders + order] + _COCO_BELOW)
            own[order] = 100.0 * precision
            product *= precision
        ratio = (row[0] + _COCO_ABOVE) / (row[1] + _COCO_BELOW)
        own[-1] = math.exp(1 - 1 / ratio) if ratio < 1 else 1.0
        scores[index] = 100.0 * product ** (1 / orders) * own[-1]
