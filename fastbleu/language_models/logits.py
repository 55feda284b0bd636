"""Logits and their targets become each text's summed loss and its token count."""

import sys
from typing import Any

import numpy as np

from fastbleu import kernels
from fastbleu.arrays import Array, Floats, Int64s, as_array
from fastbleu.checks.logits import Predictions, findings_in_logits
from fastbleu.errors import InputError, check_choice, check_integer
from fastbleu.language_models.logprobs import Losses, as_flags, is_bfloat16, row_sums
from fastbleu.parallel import even_chunks, for_each

# Logits that the kernel reads in the time of one unit of `parallel.CHUNK_SIZE`.
_LOGITS_PER_UNIT = 8


def logit_losses(
    logits: Any,
    targets: Any,
    ignore_id: int | None,
    mask: Any,
    shift: bool,
    workers: int | None,
) -> Losses:
    """`fastbleu.perplexity_from_logits` describes the arguments."""
    check_choice("shift", shift, (False, True))
    scores = _as_logits(logits)
    ids = _as_targets(targets, scores.shape)
    scored = np.atleast_2d(_scored_positions(ids, ignore_id, mask))
    scores, ids = scores[(None,) * (3 - scores.ndim)], np.atleast_2d(ids)
    in_steps = isinstance(logits, tuple) and bool(logits) and getattr(logits[0], "ndim", 0) == 2
    given = Predictions(scores, ids, scored.copy(), shift, mask is not None, in_steps)
    if shift:
        scored[:, :1] = False
    rows, positions = np.nonzero(scored)
    wanted = ids[scored]
    if len(wrong := np.flatnonzero((wanted < 0) | (wanted >= scores.shape[2]))):
        raise InputError(
            f"the target {wanted[wrong[0]]} in row {rows[wrong[0]]}, position "
            f"{positions[wrong[0]]} is outside the vocabulary of {scores.shape[2]:,}: "
            "if it is padding, give ignore_id= or mask="
        )
    positions = positions - int(shift)
    losses = _losses(scores, rows, positions, wanted.astype(np.int64), workers)
    if len(wrong := np.flatnonzero(np.isnan(losses))):
        raise InputError(
            f"the logits in row {rows[wrong[0]]}, position {positions[wrong[0]]} are no "
            "distribution: they hold NaN or +inf, or only -inf"
        )
    counts = np.bincount(rows, minlength=len(ids))
    return Losses(row_sums(losses, counts), counts, findings_in_logits(given))


def _as_logits(logits: Any) -> Array:
    """A view of the logits. NumPy has no bfloat16, so int16 stands for it from here on."""
    if not is_bfloat16(logits):
        scores = as_array(logits, "logits")
        if isinstance(logits, list | tuple) and scores.dtype.kind in "iu":
            scores = scores.astype(np.float64)
        if scores.dtype.kind != "f" or scores.itemsize > 8:
            raise InputError(
                f"logits must be float16, bfloat16, float32 or float64, not {scores.dtype}"
            )
    elif hasattr(logits, "detach"):
        scores = as_array(logits.detach().view(sys.modules["torch"].int16), "logits")
    else:
        scores = as_array(logits, "logits").view(np.int16)
    if not 1 <= scores.ndim <= 3:
        raise InputError(
            f"logits must have the shape [N, L, V] or [L, V], not {list(scores.shape)}"
        )
    return scores


def _as_targets(targets: Any, shape: tuple[int, ...]) -> Array:
    ids = as_array(targets, "targets")
    if len(shape) == 3 and ids.shape == shape[1::-1] != shape[:-1]:
        raise InputError(
            f"logits of shape {list(shape)} need targets of shape {list(shape[:-1])}, not "
            f"{list(ids.shape)}",
            hint="if they are by step, as generate() gives them, use torch.stack(logits, dim=1)",
        )
    if ids.shape != shape[:-1]:
        raise InputError(
            f"logits of shape {list(shape)} need targets of shape {list(shape[:-1])}, not "
            f"{list(ids.shape)}: the vocabulary is the last axis, and shift=True does the shifting"
        )
    if ids.dtype.kind not in "iu" and ids.size:
        raise InputError(f"targets must be integer ids, not {ids.dtype}")
    return ids


def _scored_positions(ids: Array, ignore_id: int | None, mask: Any) -> Array:
    scored = np.ones(ids.shape, bool)
    if ignore_id is not None:
        check_integer("ignore_id", ignore_id, -(1 << 63))
        scored &= ids != ignore_id
    if mask is not None:
        flags = as_array(mask, "mask")
        if flags.shape != ids.shape:
            raise InputError(
                f"mask must have the targets' shape {list(ids.shape)}, not {list(flags.shape)}"
            )
        scored &= as_flags(flags)
    return scored


def _losses(
    scores: Array, rows: Array, positions: Array, targets: Int64s, workers: int | None
) -> Floats:
    size, losses = scores.shape[2], np.empty(len(targets))
    in_place = scores.strides[2] == scores.itemsize and scores.flags.aligned
    in_place &= scores.dtype.isnative

    def fill(chunk: slice) -> None:
        if in_place:
            source = scores
            starts = rows[chunk] * scores.strides[0] + positions[chunk] * scores.strides[1]
        else:
            taken = scores[rows[chunk], positions[chunk]]
            source = np.ascontiguousarray(taken, scores.dtype.newbyteorder("="))
            starts = np.arange(len(source)) * size * source.itemsize
        _read_rows(source, starts, targets[chunk], losses[chunk])

    cost = size // _LOGITS_PER_UNIT if in_place else size
    for_each(fill, even_chunks(len(targets), cost + _LOGITS_PER_UNIT), workers)
    return losses


def _read_rows(source: Array, starts: Int64s, targets: Int64s, losses: Floats) -> None:
    """Write the losses of the contiguous rows that lie `starts` bytes into `source`."""
    addresses, size, kernel = source.ctypes.data + starts, source.shape[-1], kernels.logits
    if source.dtype == np.float64:
        kernel.losses_of_float64(addresses, size, targets, losses)
    else:
        form = {"f": kernel.FLOAT32, "e": kernel.FLOAT16, "h": kernel.BFLOAT16}[source.dtype.char]
        scratch = np.empty(kernel.BLOCK, np.int32)
        kernel.losses_of_narrow(addresses, size, form, targets, scratch, losses)
