"""The subproblems of the default MOEA/D, and how children take them over.

Costs are scaled so that the front found so far fills the unit box. A subproblem minimises
max_j (cost_j − anchor_j) + ρ · mean(cost): Chebyshev along the box's diagonal (Zhang et al., 2010). An anchor
is a weight vector less its mean. Unlike a ray from the ideal point, it still rewards convergence at the
edge of a front, and it can be laid through any point.

The first subproblem for each objective minimises that objective alone, and so widens the front.
"""

from typing import NamedTuple

import numpy as np

from modular_ec.compiled import Flags, Floats, Integers, kernel

ORIGIN, SPAN = range(2)
_LARGEST = 1e100


class Subproblems(NamedTuple):
    """N subproblems with their members. `costs`, `scaled` and `anchors` are (objectives, N).

    A failure, or no member at all, has an infinite violation. `frame` holds `ORIGIN` and `SPAN` of the scale.
    """

    points: Floats
    costs: Floats
    violations: Floats
    scaled: Floats
    anchors: Floats
    values: Floats
    frame: Floats
    knobs: Floats


class Reserve(NamedTuple):
    """A ring of the latest feasible children that no member dominated. `added[0]` counts all there were."""

    points: Floats
    costs: Floats
    added: Integers


@kernel
def on_scale(cost: float, frame: Floats, objective: int) -> float:
    return min(max((cost - frame[ORIGIN, objective]) / frame[SPAN, objective], -_LARGEST), _LARGEST)


@kernel
def revalue(own: Subproblems, i: int) -> None:
    """Bring `scaled` and `values` up to date for subproblem `i`."""
    worst, total = -np.inf, 0.0
    for j in range(len(own.costs)):
        own.scaled[j, i] = on_scale(own.costs[j, i], own.frame, j)
        worst = max(worst, own.scaled[j, i] - own.anchors[j, i])
        total += own.scaled[j, i]
    own.values[i] = worst + own.knobs[0] * total / len(own.costs)


@kernel
def seat(own: Subproblems, i: int, point: Floats, costs: Floats, violation: float) -> None:
    for j in range(len(point)):
        own.points[i, j] = point[j]
    for j in range(len(costs)):
        own.costs[j, i] = costs[j]
    own.violations[i] = violation
    revalue(own, i)


@kernel
def strike_beaten(
    columns: Floats, rivals: Floats, rival: int, trade: float, alive: Flags, work: Floats
) -> None:
    """Clear `alive` for each column that the rival betters, or would if it gave `trade` of its mean gain."""
    worst, total = work[0], work[1]
    for i in range(len(alive)):
        worst[i], total[i] = -np.inf, 0.0
    for j in range(len(columns)):
        theirs = rivals[j, rival]
        for i in range(len(alive)):
            worst[i] = max(worst[i], theirs - columns[j, i])
            total[i] += theirs - columns[j, i]
    share = trade / len(columns)
    for i in range(len(alive)):
        alive[i] &= (total[i] >= 0.0) | (worst[i] + share * total[i] > 0.0)


@kernel
def leaders(own: Subproblems, trade: float) -> Flags:
    """The feasible members that no other beats, as `strike_beaten` has it."""
    count = len(own.points)
    alive, work = np.empty(count, np.bool_), np.empty((2, count))
    for i in range(count):
        alive[i] = own.violations[i] == 0.0
    for i in range(count):
        if alive[i]:
            strike_beaten(own.scaled, own.scaled, i, trade, alive, work)
    return alive


@kernel
def rescale(own: Subproblems) -> Flags:
    """Fit the scale to the leaders, and return those. A span shrinks gradually, in case they are few."""
    leading = leaders(own, own.knobs[1])
    for j in range(len(own.costs)):
        low, high = np.inf, -np.inf
        for i in range(len(leading)):
            if leading[i]:
                low, high = min(low, own.costs[j, i]), max(high, own.costs[j, i])
        if low <= high:
            span = max(high - low, own.knobs[2] * own.frame[SPAN, j], 1e-12 * abs(low), 1e-300)
            moved = abs(low - own.frame[ORIGIN, j]) + abs(span - own.frame[SPAN, j])
            if moved > own.knobs[3] * span:
                own.frame[ORIGIN, j], own.frame[SPAN, j] = low, span
    for i in range(len(leading)):
        revalue(own, i)
    return leading


@kernel
def _measure(own: Subproblems, costs: Floats, offsets: Floats, leads: Floats) -> float:
    """The mean scaled cost. For each subproblem, the Chebyshev term and the most by which these costs
    better its member in any objective."""
    total = 0.0
    for i in range(len(offsets)):
        offsets[i] = leads[i] = -np.inf
    for j in range(len(costs)):
        cost = on_scale(costs[j], own.frame, j)
        total += cost
        for i in range(len(offsets)):
            offsets[i] = max(offsets[i], cost - own.anchors[j, i])
            leads[i] = max(leads[i], own.scaled[j, i] - cost)
    return total / len(costs)


@kernel
def offer(own: Subproblems, reserve: Reserve, points: Floats, costs: Floats, violations: Floats) -> Floats:
    """Each child takes over the nearest subproblems that it improves. Returns what each gained.

    Less violation wins; with equal violations, the lower value.
    """
    count, objectives = len(own.points), costs.shape[1]
    gains, offsets, leads = np.zeros(len(points)), np.empty(count), np.empty(count)
    for child in range(len(points)):
        violation = violations[child]
        if violation == np.inf:
            continue
        bonus = own.knobs[0] * _measure(own, costs[child], offsets, leads)
        beaten = 0
        for i in range(count):
            beaten += (leads[i] <= 0.0) & (own.violations[i] == 0.0)
        if violation == 0.0 and not beaten:
            row = reserve.added[0] % len(reserve.points)
            for j in range(points.shape[1]):
                reserve.points[row, j] = points[child, j]
            for j in range(objectives):
                reserve.costs[row, j] = costs[child, j]
            reserve.added[0] += 1
        for _ in range(int(own.knobs[4])):
            chosen, nearest = -1, np.inf
            for i in range(count):
                is_equal = violation == own.violations[i]
                if (violation < own.violations[i]) | (is_equal & (offsets[i] + bonus < own.values[i])):
                    if offsets[i] < nearest:
                        chosen, nearest = i, offsets[i]
            if chosen < 0:
                break
            is_equal = violation == own.violations[chosen]
            gains[child] += min(own.values[chosen] - nearest - bonus, 1.0) if is_equal else 0.1
            seat(own, chosen, points[child], costs[child], violation)
            offsets[chosen] = np.inf
    return gains
