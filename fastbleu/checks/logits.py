"""Checks of a model's logits against their targets, each on a few positions."""

from typing import NamedTuple

import numpy as np

from fastbleu.arrays import Array
from fastbleu.checks.findings import Caveat, Finding
from fastbleu.errors import Place

_SAMPLED_ROWS = 4

# In a smaller vocabulary, or with fewer hits, the best logit is the target by chance.
_TELLING_VOCABULARY, _TELLING_HITS = 16, 4


class Predictions(NamedTuple):
    """`[N, L, V]` logits, in which int16 stands for bfloat16, and their `[N, L]` targets."""

    logits: Array
    targets: Array
    chosen: Array  # the targets that the caller has neither masked nor ignored
    shift: bool
    in_steps: bool  # the logits came as a tuple of matrices, as generate() gives them

    def floats(self, rows: Array | slice, positions: Array | slice) -> Array:
        taken = self.logits[rows, positions]
        return (taken.astype(np.int32) << 16).view(np.float32) if taken.dtype == np.int16 else taken


def findings_in_logits(given: Predictions) -> list[Finding]:
    checks = probabilities, first_token_after_padding, ordered_by_step
    return [finding for check in checks if (finding := check(given))]


def probabilities(given: Predictions) -> Finding | None:
    rows, positions = np.nonzero(given.chosen[:, int(given.shift) :])
    sample = given.floats(rows[:_SAMPLED_ROWS], positions[:_SAMPLED_ROWS])
    # Rows such as [0, 1] are as likely to be logits.
    if not sample.size or sample.min() < 0 or sample.max(axis=1).min() >= 1:
        return None
    if sample.max() > 1 or (abs(sample.sum(axis=1, dtype=np.float64) - 1) >= 0.01).any():
        return None
    problem = "these logits sum to 1, so they are probably probabilities"
    return Caveat(problem, hint="give their logarithms")


def first_token_after_padding(given: Predictions) -> Finding | None:
    """A masked prompt differs from padding by its ids."""
    ids, chosen = given.targets, given.chosen
    if not (given.shift and chosen.any()):
        return None
    firsts = chosen.argmax(axis=1)
    # Where the fullest row has just one masked position, every row's first token is left out.
    if firsts[chosen.any(axis=1)].min() == 1:
        return None
    alike = (ids == ids[:, :1]) | (np.arange(ids.shape[1]) >= firsts[:, None])
    if not len(rows := np.flatnonzero((firsts > 0) & (ids[:, 0] >= 0) & alike.all(axis=1))):
        return None
    return Caveat(
        "one repeated id is masked before this target, so the row seems to be padded on the left, "
        "and its first token is predicted from a pad",
        place=Place("targets", int(rows[0]), int(firsts[rows[0]])),
        hint="leave out each row's first real token too, with 0 in the mask or -100 in the targets",
    )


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
    return Caveat(
        "these logits are read as [N, L, V], but seem to be [L, N, V], as generate() gives them",
        hint="pass torch.stack(logits, dim=1); if each item is a text already, use dim=0",
    )
