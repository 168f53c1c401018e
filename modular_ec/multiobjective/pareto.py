"""Non-dominated points: finding them, keeping them, and choosing a few that stand for all."""

import moocore
import numpy as np
from numpy.typing import NDArray

from modular_ec.compiled import Flags, Floats, Integers, kernel
from modular_ec.multiobjective.distances import covering, farthest_first, transposed

FRONT_SIZE = 210
# In ranges of the bulk of a front: how far beyond it an outlier lies at least, and what a point may
# gain for each doubling of that distance and still be one.
_OUTLYING, _NEGLIGIBLE_GAIN = 0.5, 0.02
# Per point to be chosen: the size of the pool to choose from, and of the sample that sets its spacing.
_POOL, _SAMPLE = 6, 30
# How much a point's lag behind the front counts against its being well placed.
_LAG_WEIGHT = 5.0
_BLOCK = 128


@kernel
def dominates(first: Floats, second: Floats) -> bool:
    """Whether `first` is nowhere worse and somewhere better."""
    better = False
    for j in range(len(first)):
        if not first[j] <= second[j]:
            return False
        better |= first[j] < second[j]
    return better


def non_dominated(costs: Floats) -> Integers:
    """The rows that no other dominates, ascending. Of equal rows the first; none that is not finite."""
    rows = np.flatnonzero(np.isfinite(costs).all(axis=1))
    if len(rows) < 2:
        return rows
    if costs.shape[1] == 1:
        return rows[[costs[rows].argmin()]]
    return rows[moocore.is_nondominated(costs[rows])]


def well_spread(costs: Floats, count: int = FRONT_SIZE) -> Integers:
    """At most `count` non-dominated rows that cover the front evenly, by rising first objective.

    The objectives' units do not matter. If there are no more than `count` such rows, these are all of
    them. Otherwise the best in each objective is among them, unless it is an outlier: see `outliers`.
    """
    rows = non_dominated(costs)
    return rows[spread_over(costs[rows], count)]


def spread_over(costs: Floats, count: int) -> Integers:
    """`well_spread` for costs that are known to be non-dominated."""
    if count < 1:
        raise ValueError(f"count must be at least 1, not {count}")
    rows = np.arange(len(costs))
    if len(rows) > count:
        rows = rows[~outliers(np.asarray(costs[rows], float))]
    if len(rows) > count:
        rows = rows[_representatives(_unit_scaled(np.asarray(costs[rows], float)), count)]
    return rows[np.lexsort(costs[rows].T[::-1])]


def outliers(front: Floats) -> Flags:
    """Which points are far worse than the rest in one objective, for a negligible gain in the others.

    Nothing dominates such a point, and it would stretch any scale that is taken from the front.
    """
    front, tail = front / 2, 0.5 / front.shape[1]  # Halves, whose differences cannot overflow.
    bulk = front[(front <= np.quantile(front, 1 - tail, axis=0, method="higher")).all(axis=1)]
    top, span = bulk.max(axis=0), np.ptp(bulk, axis=0)
    with np.errstate(over="ignore"):
        excess = ((front - top) / np.where(span > 0, span, np.inf)).max(axis=1)
    return _outliers(front, span, excess, np.argsort(excess))


@kernel
def _outliers(front: Floats, span: Floats, excess: Floats, order: Integers) -> Flags:
    found = np.zeros(len(front), np.bool_)
    for i in range(len(front)):
        if excess[i] <= _OUTLYING:
            continue
        slack = _NEGLIGIBLE_GAIN * min(np.log2(1.0 + excess[i]), 10.0)
        for other in order:
            if found[i] or 1.0 + excess[other] > (1.0 + excess[i]) / (1.0 + _OUTLYING):
                break
            found[i] = True
            for j in range(len(span)):
                if front[other, j] > front[i, j] + slack * span[j]:
                    found[i] = False
                    break
    return found


def _unit_scaled(front: Floats) -> Floats:
    halves = front / 2
    span = np.ptp(halves, axis=0)
    return (halves - halves.min(axis=0)) / np.where(span > 0, span, 1.0)


def _heights(front: Floats) -> Floats:
    """How far behind each point lies, by the concave, flat or convex surface that fits them best."""
    surfaces = np.array(
        [
            np.linalg.norm(front, axis=1),
            front.sum(axis=1) / front.shape[1] ** 0.5,
            -np.linalg.norm(1 - front, axis=1),
        ]
    )
    return surfaces[np.argmin(surfaces.std(axis=1) / np.abs(surfaces.mean(axis=1)))]


def _representatives(front: Floats, count: int) -> Integers:
    heights = _heights(front)
    order = np.argsort(heights, kind="stable")
    front, heights = front[order], heights[order]
    extremes = np.unique(front.argmin(axis=0))[:count]
    sample = np.ascontiguousarray(front[:: 1 + len(front) // (_SAMPLE * count)])
    _, spacing = farthest_first(sample, np.zeros(1, np.int64), min(_POOL * count, len(sample)))
    pool = np.union1d(extremes, _thinned(front, spacing))
    if len(pool) < count:
        return order[farthest_first(front, pool, count)[0]]
    handicaps = _LAG_WEIGHT * spacing * heights[pool]
    return order[pool[covering(front[pool], handicaps, np.searchsorted(pool, extremes), count)]]


@kernel
def _thinned(front: Floats, spacing: float) -> Integers:
    """The rows that no earlier one stands for, by lying within `spacing` or by almost dominating them.

    With many objectives most points are non-dominated, however poor. This leaves the best of each place.
    """
    kept, count = np.empty(len(front), np.int64), 0
    columns, near = transposed(front), spacing**2
    squares, losses = np.empty(_BLOCK), np.empty(_BLOCK)
    for row in range(len(front)):
        rivals = 0
        for first in range(0, count, _BLOCK):
            size = min(_BLOCK, count - first)
            for i in range(size):
                squares[i] = losses[i] = 0.0
            for j in range(len(columns)):
                block, centre = columns[j, first : first + size], front[row, j]
                for i in range(size):
                    squares[i] += (block[i] - centre) ** 2
                    losses[i] += max(block[i] - centre, 0.0) ** 2
            for i in range(size):
                rivals += (squares[i] < near) | (losses[i] < 0.25 * near * squares[i])
            if rivals:
                break
        if not rivals:
            for j in range(len(columns)):
                columns[j, count] = front[row, j]
            kept[count] = row
            count += 1
    return kept[:count]


class Archive:
    """The non-dominated among all that was added: `costs`, and the `items` that go with them.

    `items` is any array with a row for each cost: points, orders or ids. Beyond `capacity`, a well-spread
    subset stays.
    """

    def __init__(self, objectives: int, capacity: int | None = None) -> None:
        self.capacity = capacity
        self.costs: Floats = np.empty((0, objectives))
        self.items: NDArray = np.empty(0)

    def __len__(self) -> int:
        return len(self.costs)

    def add(self, costs: Floats, items: NDArray) -> int:
        """How many of these entered. A call filters the whole archive, so add in batches."""
        held = len(self)
        costs = np.concatenate([self.costs, costs])
        items = np.concatenate([self.items, items]) if held else np.asarray(items)
        rows = non_dominated(costs) if self.capacity is None else np.sort(well_spread(costs, self.capacity))
        self.costs, self.items = costs[rows], items[rows]
        return int(np.count_nonzero(rows >= held))
