"""The tables of several test sets, and each system's standing over all of them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from fastbleu.ranking.table import Table, leading, ranks_by
from fastbleu.stored import Stored


class Standing(NamedTuple):
    rank: int
    mean_rank: float  # by the first metric, over the sets that the system has
    sets: int


@dataclass(frozen=True, eq=False)
class SetTables(Stored):
    tables: Mapping[str, Table]

    @cached_property
    def standings(self) -> dict[str, Standing]:
        """Best first. A system that lacks a set stands below all that have more sets."""
        ranks: dict[str, list[int]] = {}
        for table in self.tables.values():
            for name, rank in table.all_ranks.items():
                ranks.setdefault(name, []).append(rank)
        means = {name: sum(own) / len(own) for name, own in ranks.items()}
        keys = {name: (-len(own), means[name]) for name, own in ranks.items()}
        shown = {name for table in self.tables.values() for name in table.results}
        return {
            name: Standing(rank, means[name], len(ranks[name]))
            for name, rank in ranks_by(keys).items()
            if name in shown
        }

    def top(self, count: int) -> "SetTables":
        """With only the first systems, and the baselines."""
        baselines = [table.baseline for table in self.tables.values()]
        names = leading(list(self.standings), count, baselines)
        return replace(self, tables={key: own.only(names) for key, own in self.tables.items()})
