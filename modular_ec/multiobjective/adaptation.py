"""Weight adaptation of the default MOEA/D: subproblems move from crowded places to gaps in the front."""

import numpy as np

from modular_ec.compiled import Flags, Floats, kernel
from modular_ec.multiobjective.distances import square_distances
from modular_ec.multiobjective.subproblems import (
    Reserve,
    Subproblems,
    leaders,
    on_scale,
    seat,
    strike_beaten,
)

# In square distances: how much wider a gap must be than the place that is given up.
_WIDER = 1.3


@kernel
def adapt(own: Subproblems, reserve: Reserve, most: int) -> None:
    """Move up to `most` subproblems, each to the point of the reserve that is farthest from all members.

    Those with a beaten member go first, then the most crowded, while the gap is the wider.
    """
    objectives, count = own.scaled.shape
    held = min(reserve.added[0], len(reserve.points))
    spare = np.empty((objectives, held))
    for k in range(held):
        for j in range(objectives):
            spare[j, k] = on_scale(reserve.costs[k, j], own.frame, j)
    leading, usable = leaders(own), np.full(held, True)
    gaps, work = np.full(held, np.inf), np.empty((2, held))
    between, crowding = np.full((count, count), np.inf), np.zeros(count)
    for i in range(count):
        if leading[i]:
            _cover(own, i, spare, usable, gaps, work)
            square_distances(own.scaled, own.scaled[:, i], between[i])
    for i in range(count):
        crowding[i] = _crowding(between, leading, i)

    for _ in range(most):
        target, i = -1, objectives + np.argmin(crowding[objectives:])
        for k in range(held):
            if usable[k] and (target < 0 or gaps[k] > gaps[target]):
                target = k
        if target < 0 or gaps[target] <= _WIDER * crowding[i]:
            return
        mean = 0.0
        for j in range(objectives):
            mean += spare[j, target] / objectives
        for j in range(objectives):
            own.anchors[j, i] = spare[j, target] - mean
        seat(own, i, reserve.points[target], reserve.costs[target], 0.0)
        leading[i] = True
        _cover(own, i, spare, usable, gaps, work)
        square_distances(own.scaled, own.scaled[:, i], between[i])
        for other in range(count):
            was_near = min(between[other, i], between[i, other]) <= 2.0 * crowding[other]
            between[other, i] = between[i, other]
            if was_near or other == i:
                crowding[other] = _crowding(between, leading, other)


@kernel
def _cover(own: Subproblems, i: int, spare: Floats, usable: Flags, gaps: Floats, work: Floats) -> None:
    strike_beaten(spare, own.scaled, i, usable, work)
    square_distances(spare, own.scaled[:, i], work[0])
    for k in range(len(gaps)):
        gaps[k] = min(gaps[k], work[0, k])


@kernel
def _crowding(between: Floats, leading: Flags, i: int) -> float:
    """The square distance to the nearest leader. The second nearest breaks the tie within a pair."""
    if not leading[i]:
        return 0.0
    first = second = np.inf
    for other in range(len(leading)):
        if between[i, other] < second and leading[other] and other != i:
            first, second = min(first, between[i, other]), max(first, between[i, other])
    return first * (1.0 + 0.1 * (1.0 - first / second)) if 0.0 < second < np.inf else first
