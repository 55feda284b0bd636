"""Checks of a model's logits against their targets, each on a few positions."""

import math
from typing import NamedTuple

import numpy as np

from fastbleu.arrays import Array
from fastbleu.checks.findings import Caveat, Fault, Finding
from fastbleu.errors import Place

_SAMPLED_ROWS, _SAMPLED_PAIRS, _SAMPLED_DISTRIBUTIONS = 4, 256, 32

# In a smaller vocabulary, or with fewer hits, the best logit is the target by chance.
_TELLING_VOCABULARY, _TELLING_HITS = 16, 4

# The nats of evidence that chance gives once in a million times.
_BEYOND_CHANCE = 14

# How far two tokens' logits at one position differ in a text that the model cannot follow.
_NOISE = 3

# A model that knows its text has at most this share of the loss of an even choice. The fewer the
# positions that show it, the better it must know them.
_POSITIONS, _KNOWING = (8, 64), (0.55, 0.75)

# A token is foreseen if its loss is below this share of an even choice's.
_FORESEEN = 1 / 3

# Tokenizers keep their special tokens among the first ids, or in the last hundredth of them.
_LAST_SPECIAL_ID, _ORDINARY_SHARE = 3, 0.99
_LONG_RUN = 5

# Logits are an echo of the input if they are this close to symmetric.
_SYMMETRIC = 0.15

_GIVE_MASK = "give mask=attention_mask, which is all ones if these are real tokens"
_MEND_LEFT_PADDING = (
    "pad on the right; or give the model position_ids, and put 0 in the mask for each row's "
    "first real token too, as docs/perplexity-recipe.md does. A causal model needs shift=True"
)


class Predictions(NamedTuple):
    """`[N, L, V]` logits, in which int16 stands for bfloat16, and their `[N, L]` targets."""

    logits: Array
    targets: Array
    chosen: Array  # the targets that the caller has neither masked nor ignored
    shift: bool
    masked: bool
    in_steps: bool  # the logits came as a tuple of matrices, as generate() gives them

    def floats(self, *index: Array | slice | int) -> Array:
        taken = self.logits[index]
        if taken.dtype == np.int16:
            taken = (taken.astype(np.int32) << 16).view(np.float32)
        return np.asarray(taken, np.float64)

    def losses(self, rows: Array, positions: Array, ids: Array) -> Array:
        logits = self.floats(rows, positions)
        logits -= logits.max(axis=1, keepdims=True)
        return np.asarray(np.log(np.exp(logits).sum(axis=1)) - logits[np.arange(len(ids)), ids])

    def is_ordinary(self, ids: Array | int) -> Array:
        """Whether they lie outside the ranges of special tokens."""
        end = int(_ORDINARY_SHARE * self.logits.shape[2])
        return np.logical_and(ids > _LAST_SPECIAL_ID, ids < end)


def findings_in_logits(given: Predictions) -> list[Finding]:
    # Padding comes before the shift, since it can make a right shift look wrong.
    checks = (
        probabilities,
        ordered_by_step,
        first_token_after_padding,
        padded_targets,
        repeats_after_padding,
        wrong_shift,
        lone_pads,
    )
    with np.errstate(all="ignore"):  # what is not scored may hold anything
        return [finding for check in checks if (finding := check(given))]


def probabilities(given: Predictions) -> Finding | None:
    rows, positions = np.nonzero(given.chosen[:, int(given.shift) :])
    if not len(rows) or not 0 <= given.floats(rows[:1], positions[:1], 0)[0] <= 1:
        return None
    sample = given.floats(rows[:_SAMPLED_ROWS], positions[:_SAMPLED_ROWS])
    # Rows such as [0, 1] are as likely to be logits.
    if sample.min() < 0 or sample.max(axis=1).min() >= 1:
        return None
    if (abs(sample.sum(axis=1) - 1) >= 0.01).any():
        return None
    problem = "these logits sum to 1, so they are probably probabilities"
    return Fault(problem, hint="give their logarithms")


def ordered_by_step(given: Predictions) -> Finding | None:
    """With as many texts as positions, the shapes cannot show that two axes are swapped."""
    texts, positions, size = given.logits.shape
    if given.shift or not 1 < texts == positions:
        return None
    if not given.in_steps:
        corner = slice(_SAMPLED_ROWS), slice(_SAMPLED_ROWS)
        best, ids = given.floats(*corner).argmax(axis=2), given.targets[corner]
        apart = ~np.eye(len(best), dtype=bool)
        straight, swapped = (np.count_nonzero((one == ids) & apart) for one in (best, best.T))
        if size < _TELLING_VOCABULARY or swapped < _TELLING_HITS + 2 * straight:
            return None
    return Fault(
        "these logits are read as [N, L, V], but seem to be [L, N, V], as generate() gives them",
        hint="pass torch.stack(logits, dim=1); if each item is a text already, use dim=0",
    )


def wrong_shift(given: Predictions) -> Finding | None:
    """Compares, at each position, the logit of its own target with that of the next."""
    rows, positions = _telling_positions(given)
    own, following = (given.targets[rows, positions + step] for step in (0, 1))
    used, other = (following, own) if given.shift else (own, following)
    gains = given.floats(rows, positions, other) - given.floats(rows, positions, used)
    gains = np.nan_to_num(gains).clip(-_BEYOND_CHANCE, _BEYOND_CHANCE)
    enough = max(_BEYOND_CHANCE / 2 + _NOISE * math.sqrt(len(gains)), len(gains) / 2)
    is_clear = gains.sum() >= enough and np.mean(gains > 0) >= 0.6
    if not is_clear and (given.shift or gains.sum() <= 0):
        return None
    few = slice(_SAMPLED_DISTRIBUTIONS)
    rows, positions, used, other = rows[few], positions[few], used[few], other[few]
    losses, even = given.losses(rows, positions, other), math.log(given.logits.shape[2])
    knowing = even * np.interp(len(gains), _POSITIONS, _KNOWING)
    if not (is_clear and np.median(losses) < knowing and (even - losses).sum() > _BEYOND_CHANCE):
        # Hard words blur a short text's sums, but it tells if only next targets are foreseen.
        evidence = np.count_nonzero(losses < _FORESEEN * even) * (1 - _FORESEEN) * even
        if given.shift or evidence < 2 * _BEYOND_CHANCE:
            return None
        if given.losses(rows, positions, used).min() < _FORESEEN * even:
            return None
    place = Place("logits", int(rows[0]))
    if not given.shift:
        problem = "these logits predict the next target, as a causal model's do, and not their own"
        return Fault(problem, place=place, hint="give shift=True")
    if _echoes_its_input(given.floats(rows, positions), other):
        return None
    problem = "these logits predict the target at their own position, and not the next"
    hint = "leave out shift=True if the targets are in step already"
    if not (given.chosen[rows, :2] & given.is_ordinary(given.targets[rows, :2])).any():
        hint = (
            "if the rows are padded on the left, a causal model may only be repeating its input, "
            "so keep the shift and pad on the right; leave out shift=True only if you shifted "
            "the targets yourself"
        )
    return Fault(problem, place=place, hint=hint)


def repeats_after_padding(given: Predictions) -> Finding | None:
    """A model whose positions are moved by left padding may predict the token just read.

    Its logits then look in step with the targets, but only in the rows that start late.
    """
    real = given.chosen if given.masked else given.chosen & given.is_ordinary(given.targets)
    if not real[:, :2].any():
        return None
    starts = real.argmax(axis=1)
    is_late = starts > starts[real.any(axis=1)].min()
    if not is_late.any():
        return None
    typical, even = [], math.log(given.logits.shape[2])
    for group in is_late, ~is_late:
        telling = _telling_positions(given._replace(chosen=real & group[:, None]))
        every = 1 + len(telling[0]) // _SAMPLED_DISTRIBUTIONS
        rows, positions = (one[::every] for one in telling)
        if len(rows) < _TELLING_HITS or len(rows) * even < 2 * _BEYOND_CHANCE:
            return None
        own, following = (given.targets[rows, positions + step] for step in (0, 1))
        gains = given.floats(rows, positions, own) - given.floats(rows, positions, following)
        if (np.median(gains) > _NOISE / 2) != (group is is_late):
            return None
        typical.append(np.median(given.losses(rows, positions, own)) / even)
    if not (typical[0] < _FORESEEN and typical[1] > _KNOWING[0]):
        return None
    return Fault(
        "the rows that seem to be padded on the left predict the token that they have just read, "
        "and the others do not",
        place=Place("logits", int(is_late.argmax())),
        hint=_MEND_LEFT_PADDING,
    )


def _telling_positions(given: Predictions) -> tuple[Array, Array]:
    """Some whose target and next target are a new pair, so that repetition is no evidence."""
    ids, size = given.targets, given.logits.shape[2]
    usable = given.chosen & (ids >= 0) & (ids < size)
    telling = usable[:, :-1] & usable[:, 1:] & (ids[:, :-1] != ids[:, 1:])
    telling[:, 1:] &= ids[:, :-2] != ids[:, 2:]
    rows, positions = np.nonzero(telling)
    spread = slice(None, None, 1 + len(rows) // _SAMPLED_PAIRS)
    rows, positions = rows[spread], positions[spread]
    own, following = (ids[rows, positions + step].astype(np.int64) for step in (0, 1))
    firsts = np.sort(np.unique(own * size + following, return_index=True)[1])
    return rows[firsts], positions[firsts]


def _echoes_its_input(logits: Array, ids: Array) -> bool:
    """An untrained model with tied embeddings favours the token that it has just read.

    Its logits are then products of embeddings: a's logit for b is about b's for a. Unlike a
    trained model, it has no liking for the text's other tokens.
    """
    firsts = np.unique(ids, return_index=True)[1]
    logits = logits[firsts] - np.median(logits[firsts], axis=1, keepdims=True)
    table, above = logits[:, ids[firsts]], np.triu_indices(len(firsts), 1)
    one_way, back, spread = table[above], table.T[above], np.median(abs(logits))
    symmetry = (one_way @ back) / np.sqrt((one_way @ one_way) * (back @ back))
    return bool((one_way + back).sum() < 2 * spread * len(back) and symmetry > _SYMMETRIC)


def padded_targets(given: Predictions) -> Finding | None:
    """One id that fills an end of the rows, and is rare elsewhere."""
    ids, size = given.targets, given.logits.shape[2]
    if given.masked or ids.shape[1] < 3:
        return None
    for end, inward in ((-1, -1), (0, 1)):
        doubled = given.chosen[:, end] & (ids[:, end] == ids[:, end + inward])
        if 4 * np.count_nonzero(doubled) < max(len(ids), 1):
            continue
        values, counts = np.unique(ids[doubled, end], return_counts=True)
        is_pad = ids == (pad := int(values[counts.argmax()]))
        left, right = (np.logical_and.accumulate(is_pad[:, ::s], axis=1)[:, ::s] for s in (1, -1))
        runs, inner = (right if end else left).sum(axis=1), is_pad & ~left & ~right
        runs[is_pad.all(axis=1)] = 0
        rows = np.flatnonzero(runs > 1)
        # Only the repeats are evidence, unless the id is 0, which is padding as a rule.
        if (
            4 * len(rows) < len(ids)
            or (runs[rows] - bool(pad)).sum() * math.log(size) < _BEYOND_CHANCE
            or np.count_nonzero(inner) > 2 * len(ids)
            or (inner[:, 1:] & inner[:, :-1]).any()
        ):
            continue
        row = int(rows[0])
        # A model that repeats itself gives one such text too, but expects the token to go on.
        expected = given.floats(row, -2 if end else runs[row] - 1).argmax() == pad
        in_doubt = len(rows) == 1 and given.is_ordinary(pad) and (expected or runs[row] < _LONG_RUN)
        return (Caveat if in_doubt else Fault)(
            f"the id {pad} fills the {'end' if end else 'start'} of this row, as padding does, "
            "and is scored",
            place=Place("targets", row),
            hint=_GIVE_MASK,
        )
    return None


def lone_pads(given: Predictions) -> Finding | None:
    """Rows that are one token short have a single pad, which could as well be a real end token."""
    ids, size = given.targets, given.logits.shape[2]
    if given.masked or not given.shift or ids.shape[1] < 3:
        return None
    rows = np.flatnonzero(given.chosen[:, -1] & ~given.is_ordinary(ids[:, -1]))
    if not max(2, len(ids) / 4, _BEYOND_CHANCE / math.log(size + 1)) <= len(rows) < len(ids):
        return None
    pad = ids[rows[0], -1]
    if (ids[rows, -1] != pad).any() or (ids[:, 1:-1] == pad).any():
        return None
    return Caveat(
        f"the id {pad} ends only some of the rows, as padding would, and is scored",
        place=Place("targets", int(rows[0])),
        hint=_GIVE_MASK,
    )


def first_token_after_padding(given: Predictions) -> Finding | None:
    """A masked prompt differs from padding by its ids."""
    ids, chosen = given.targets, given.chosen
    if not chosen.any():
        return None
    firsts = chosen.argmax(axis=1)
    # Where the fullest row has just one masked position, every row's first token is left out.
    # Where it has none and there is no shift, the caller may have shifted such a mask.
    fewest = firsts[chosen.any(axis=1)].min()
    if fewest == 1 or (fewest == 0 and not given.shift):
        return None
    alike = (ids == ids[:, :1]) | (np.arange(ids.shape[1]) >= firsts[:, None])
    rows = np.flatnonzero((firsts > 0) & (ids[:, 0] >= 0) & alike.all(axis=1))[
        :_SAMPLED_DISTRIBUTIONS
    ]
    # A window may open inside a run of an ordinary token, which goes on or is expected to.
    repeated, expected = ids[rows, 0], given.floats(rows, firsts[rows] - 1).argmax(axis=1)
    goes_on = (ids[rows, firsts[rows]] == repeated) | (expected == repeated)
    if not len(rows := rows[~(goes_on & given.is_ordinary(repeated))]):
        return None
    return Fault(
        "one repeated id is masked before this target, so the row seems to be padded on the left, "
        "and its first token is predicted from a pad",
        place=Place("targets", int(rows[0]), int(firsts[rows[0]])),
        hint=_MEND_LEFT_PADDING,
    )
