"""Niching: several branches in one workflow. Each kind comes with 2, 3 or 4 branches."""

import numpy as np

from modular_ec.arena import Arena
from modular_ec.compiled import Floats, Integers
from modular_ec.grammar import MOST_BRANCHES
from modular_ec.module_types import Partition, Portfolio
from modular_ec.randomness import below, permutation


class RandomSplit(Partition):
    """Deal the population out at random."""

    source = "Liang and Suganthan 2005"

    def split(self, arena: Arena, x: Floats, cost: Floats, sizes: list[int]) -> list[Integers]:
        return _blocks(permutation(arena.stream, len(x)), sizes)


class RankSplit(Partition):
    """Give the best points to the first branch, the next best to the second, and so on."""

    source = "Guo et al. 2025"

    def split(self, arena: Arena, x: Floats, cost: Floats, sizes: list[int]) -> list[Integers]:
        return _blocks(np.argsort(cost, kind="stable"), sizes)


class DistanceSplit(Partition):
    """Give each branch an unassigned point and its nearest unassigned neighbours."""

    source = "Guo et al. 2025"

    def split(self, arena: Arena, x: Floats, cost: Floats, sizes: list[int]) -> list[Integers]:
        unassigned, groups = np.arange(len(x)), []
        for size in sizes:
            seed = x[unassigned[below(arena.stream, len(unassigned))]]
            nearest_first = unassigned[np.argsort(((x[unassigned] - seed) ** 2).sum(axis=1), kind="stable")]
            groups.append(nearest_first[:size])
            unassigned = nearest_first[size:]
        return groups


class SharedBudget(Portfolio):
    """Independent branches that draw on one budget, in shares that the controller sets."""

    source = "Vrugt and Robinson 2007; Baudiš and Pošík 2014"


def _blocks(order: Integers, sizes: list[int]) -> list[Integers]:
    return np.split(order, np.cumsum(sizes)[:-1])


for _stem, _kind in [
    ("random_split", RandomSplit),
    ("rank_split", RankSplit),
    ("distance_split", DistanceSplit),
    ("portfolio", SharedBudget),
]:
    for _count in range(2, MOST_BRANCHES + 1):
        _attributes = {"name": f"{_stem}_{_count}", "branches": _count, "__doc__": _kind.__doc__}
        type(f"{_kind.__name__}{_count}", (_kind,), _attributes)
