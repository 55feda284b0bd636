"""What tests of all pairs say about a ranking, as WMT reports it."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from fastbleu.errors import Hint, InputError, Option
from fastbleu.stored import by_kind

# Half a million pairs.
MAX_SYSTEMS_PAIRED = 1000


@by_kind
class RankRange(NamedTuple):
    """The ranks that the tests leave open to a system, and its cluster, from 1."""

    best: int
    worst: int
    cluster: int

    def __str__(self) -> str:
        return str(self.best) if self.best == self.worst else f"{self.best}-{self.worst}"


def check_pair_count(systems: int) -> None:
    if systems > MAX_SYSTEMS_PAIRED:
        raise InputError(
            f"{systems:,} systems are past the limit of {MAX_SYSTEMS_PAIRED:,} for testing all "
            "pairs",
            hint=Hint.naming("test against one of them instead, with {}", Option("baseline")),
        )


def all_pairs(names: Sequence[str]) -> list[tuple[str, str]]:
    return list(combinations(names, 2))


def rank_ranges(
    ranked: Sequence[str], significant: Iterable[tuple[str, str]]
) -> dict[str, RankRange]:
    """For names from best to worst, and the pairs of them that differ significantly.

    A cluster ends where every system so far beats every later one.
    """
    places = {name: place for place, name in enumerate(ranked)}
    beats = np.zeros((len(ranked), len(ranked)), bool)
    for pair in significant:
        winner, loser = sorted(places[name] for name in pair)
        beats[winner, loser] = True
    ranges, cluster = {}, 0
    for name, place in places.items():
        cluster += bool(beats[:place, place:].all())
        losses, wins = int(beats[:, place].sum()), int(beats[place].sum())
        ranges[name] = RankRange(1 + losses, len(ranked) - wins, cluster)
    return ranges
