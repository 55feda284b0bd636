"""A tally as one array, in which adding two arrays adds the tallies.

Format 1 is a header followed by the column sums. Header entries that describe rather than count
are multiplied by the number of segments, so that they survive a sum over any number of ranks.
"""

import zlib
from itertools import combinations
from typing import Any

import numpy as np

from fastbleu.arrays import Array, as_array
from fastbleu.checks.choice import contradiction
from fastbleu.checks.writing import EVERY_WRITING, Writing
from fastbleu.engine.tally import Tally
from fastbleu.errors import InputError
from fastbleu.metrics.base import Metric, Source
from fastbleu.metrics.text import TextMetric
from fastbleu.stored import Format
from fastbleu.text.tokens import Origin

# A migration takes a state's whole array, whose first two entries never change their meaning.
STATE_FORMAT = Format()

_HEADER = 7

# A position in `_ORIGINS` is stored, so it has its own lists, and grows only at its end. Any other
# tokenizer comes back as "custom".
_ORIGINS = [None] + [
    Origin(tokenizer, lowercase, form)
    for tokenizer in (
        *("custom", "ids", "none", "13a", "intl", "zh", "char", "ja-mecab-0.996-IPA"),
        *("ko-mecab-0.996/ko-0.9.2-KO", "flores101", "flores200", "spBLEU-1K", "mixed", "ptb"),
        "nltk",
    )
    for lowercase in (False, True)
    for form in (None, "NFC", "NFD", "NFKC", "NFKD")
]


def _fingerprint(metric: Metric[Any]) -> int:
    """Tells metrics and settings apart, in few enough bits to stay exact in float64 sums.

    A new setting leaves old states valid as long as its field is None by default.
    """
    fields = {name: value for name, value in metric.signed(Source()).items() if value is not None}
    return zlib.crc32(repr((metric.name, fields)).encode()) & 0xFFFFF


def _origin_code(origin: Origin | None) -> int:
    if origin and origin not in _ORIGINS:
        origin = Origin("custom", origin.lowercase, origin.normalize)
    return _ORIGINS.index(origin)


def to_state(tally: Tally, metric: Metric[Any]) -> Array:
    code = _origin_code(tally.origin)
    per_segment = [1, STATE_FORMAT.version, _fingerprint(metric), code, code**2]
    header = [value * tally.segments for value in per_segment]
    counts = [*header, tally.references, tally.references_squared]
    return np.concatenate([np.array(counts, metric.dtype), tally.sums])


def from_state(state: Any, metric: Metric[Any]) -> tuple[Tally, Metric[Any]]:
    """The tally, and the metric with the settings that were chosen for it."""
    given = as_array(state, "state")
    if given.ndim != 1 or len(given) < _HEADER or given.dtype not in (np.int64, np.float64):
        raise InputError(
            "a state is one int64 or float64 array from Accumulator.state(), or a sum of them, "
            f"not {given.dtype} of shape {list(given.shape)}"
        )
    counts = given if metric.dtype is np.int64 else given[:_HEADER]
    if not (np.isfinite(counts).all() and (counts == counts.round()).all() and (given >= 0).all()):
        raise InputError(
            "this state holds fractions or negative numbers: sum states, never average"
        )
    if segments := int(given[0]):
        version, mixed = divmod(int(given[1]), segments)
        given = STATE_FORMAT.upgraded(given, "mixed" if mixed else version, "state")
    fingerprint, code, code_squared, *references = map(int, given[2:_HEADER])
    chosen = _chosen(metric, fingerprint, segments)
    if chosen is None or len(given) != _HEADER + metric.columns:
        raise _misfit(metric, fingerprint, segments)
    if code**2 != segments * code_squared or code // max(segments, 1) >= len(_ORIGINS):
        raise InputError("this state adds up segments of different forms, such as strings and ids")
    sums: Array = given[_HEADER:].astype(metric.dtype)
    origin = _ORIGINS[code // max(segments, 1)]
    return Tally(sums, segments, references[0], references[1], origin), chosen


def _variants(metric: Metric[Any]) -> list[Metric[Any]]:
    return list({id(one): one for one in map(metric.chosen, EVERY_WRITING)}.values())


def _chosen(metric: Metric[Any], fingerprint: int, segments: int) -> Metric[Any] | None:
    """The fingerprint is that of the settings that were chosen, so each choice is tried."""
    for variant in _variants(metric):
        if fingerprint == segments * _fingerprint(variant):
            return variant
    # Ranks whose references were all short made the same rows, and only chose another formula.
    for variant in _variants(metric):
        if _is_blend(variant, variant.chosen(Writing(is_short=True)), fingerprint, segments):
            return variant
    return None


def _is_blend(first: Metric[Any], second: Metric[Any], fingerprint: int, segments: int) -> bool:
    """Whether some of the segments have the first one's fingerprint, and the rest the second's."""
    if not (step := _fingerprint(second) - _fingerprint(first)):
        return False
    share, rest = divmod(fingerprint - segments * _fingerprint(first), step)
    return not rest and 0 < share < segments


def _misfit(metric: Metric[Any], fingerprint: int, segments: int) -> InputError:
    for pair in combinations(_variants(metric), 2):
        if isinstance(metric, TextMetric) and _is_blend(*pair, fingerprint, segments):
            problem = f"this is a sum of states for which {metric.name} chose different settings"
            return contradiction(problem, metric, runs_on=metric.minds_sentences)
    return InputError(f"this state was not made by {metric.name} with these settings alone")
