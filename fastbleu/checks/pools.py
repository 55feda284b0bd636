"""What is worth knowing about pools of candidates, and about a set of texts."""

import numpy as np

from fastbleu.arrays import Int64s
from fastbleu.checks.findings import Caveat, Finding


def skipped_id(name: str, ids: Int64s) -> Finding | None:
    """For sorted ids that should count from 0, where winners are written without them."""
    if not (skipped := ids != np.arange(len(ids))).any():
        return None
    return Caveat(
        f"{name} lacks the id {skipped.argmax()}, so the winners' lines do not match their ids",
        hint="--format json gives each winner its id",
    )


def broken_winners(winners: list[str]) -> Finding | None:
    if not any("\n" in text or "\r" in text for text in winners):
        return None
    return Caveat(
        "line breaks inside winners are printed as spaces", hint="--format json keeps them"
    )


def empty_texts(lengths: Int64s) -> Finding | None:
    if not len(empty := np.flatnonzero(lengths == 0)):
        return None
    return Caveat(
        f"text {empty[0] + 1:,} is empty ({len(empty):,} in all): an empty text scores 0, "
        "which makes the set look more diverse"
    )
