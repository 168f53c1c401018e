"""The subproblems of the default MOEA/D, and how children take them over.

Costs are scaled so that the front found so far fills the unit box. A subproblem minimises
max_j (cost_j − anchor_j) + ρ · Σ cost: Chebyshev along the box's diagonal (Zhang et al., 2010). An anchor
is a weight vector less its mean. Unlike a ray from the ideal point, it still rewards convergence at the
edge of a front, and it can be laid through any point.

The first subproblem for each objective minimises that objective alone, and so widens the front.
"""

from typing import NamedTuple

import numpy as np

from modular_ec.compiled import Flags, Floats, Integers, kernel

ORIGIN, SPAN = range(2)
# ρ, and ρ for a single objective, which has to get far down the flat tail of a front.
AUGMENTATION, _LONE_AUGMENTATION = 0.03, 0.002
# A point is beaten by one that is worse somewhere by less than this share of its mean gain.
_TRADE = 0.01
# A gain of this many spans counts at any price, or a scale that is too narrow could never widen.
_REAL_GAIN = 0.05
_TAKEOVERS = 2
# How much farther than the nearest subproblem a child may take over a feasible member.
_REACH = 0.25
# While leaders are few their ranges mislead. So in a generation the spans together shrink by no more than
# the first factor, unless they lag by the second, and one alone by no more than the third.
_COMMON_SHRINKAGE, _MOST_LAG, _OWN_SHRINKAGE = 0.93, 4.0, 0.6
# Nor does a span stay while many members crowd into this share of it, as after huge first costs.
_SLIVER = 1e-3
# A smaller change of scale would only shake members off their subproblems.
_LEAST_CHANGE = 0.05
_LESS_VIOLATION_GAIN = 0.1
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


class Reserve(NamedTuple):
    """A ring of the latest feasible children that no member dominated. `added[0]` counts all there were."""

    points: Floats
    costs: Floats
    added: Integers


@kernel
def on_scale(cost: float, frame: Floats, objective: int) -> float:
    return min(max((cost - frame[ORIGIN, objective]) / frame[SPAN, objective], -_LARGEST), _LARGEST)


@kernel
def _augmentation(i: int, objectives: int, total: float) -> float:
    """The second term of subproblem `i`, from the sum of the scaled costs."""
    return min(_LONE_AUGMENTATION * total, _REAL_GAIN) if i < objectives else AUGMENTATION * total


@kernel
def _revalue(own: Subproblems, i: int) -> None:
    """Bring `scaled` and `values` up to date for subproblem `i`."""
    worst, total = -np.inf, 0.0
    for j in range(len(own.costs)):
        own.scaled[j, i] = on_scale(own.costs[j, i], own.frame, j)
        worst = max(worst, own.scaled[j, i] - own.anchors[j, i])
        total += own.scaled[j, i]
    own.values[i] = worst + _augmentation(i, len(own.costs), total)


@kernel
def seat(own: Subproblems, i: int, point: Floats, costs: Floats, violation: float) -> None:
    for j in range(len(point)):
        own.points[i, j] = point[j]
    for j in range(len(costs)):
        own.costs[j, i] = costs[j]
    own.violations[i] = violation
    _revalue(own, i)


@kernel
def strike_beaten(columns: Floats, rivals: Floats, rival: int, alive: Flags, work: Floats) -> None:
    """Clear `alive` for each column that column `rival` of `rivals` dominates, or very nearly does."""
    worst, total = work[0], work[1]
    for i in range(len(alive)):
        worst[i], total[i] = -np.inf, 0.0
    for j in range(len(columns)):
        theirs = rivals[j, rival]
        for i in range(len(alive)):
            worst[i] = max(worst[i], theirs - columns[j, i])
            total[i] += theirs - columns[j, i]
    share = _TRADE / len(columns)
    for i in range(len(alive)):
        alive[i] &= (total[i] >= 0.0) | (worst[i] > min(-share * total[i], _REAL_GAIN))


@kernel
def leaders(own: Subproblems) -> Flags:
    """The feasible members that no other beats, as `strike_beaten` has it."""
    count = len(own.points)
    alive, work = np.empty(count, np.bool_), np.empty((2, count))
    for i in range(count):
        alive[i] = own.violations[i] == 0.0
    for i in range(count):
        if alive[i]:
            strike_beaten(own.scaled, own.scaled, i, alive, work)
    return alive


@kernel
def _is_crowded(own: Subproblems, objective: int, low: float, width: float) -> bool:
    inside = 0
    for i in range(len(own.points)):
        inside += (own.violations[i] == 0.0) & (0.0 < own.costs[objective, i] - low < width)
    return inside >= 2 + len(own.points) // 16


@kernel
def rescale(own: Subproblems) -> Flags:
    """Fit the scale to the leaders, and return those."""
    leading, objectives = leaders(own), len(own.costs)
    low, high, filled = np.full(objectives, np.inf), np.full(objectives, -np.inf), 0.0
    for j in range(objectives):
        for i in range(len(leading)):
            if leading[i]:
                low[j], high[j] = min(low[j], own.costs[j, i]), max(high[j], own.costs[j, i])
        filled = max(filled, (high[j] - low[j]) / own.frame[SPAN, j])
    lag = min(max(_COMMON_SHRINKAGE / filled, 1.0), _MOST_LAG)
    for j in range(objectives if low[0] < np.inf else 0):
        origin, span = own.frame[ORIGIN, j], own.frame[SPAN, j]
        fitted = _OWN_SHRINKAGE * span if filled else span
        least = max(lag * (high[j] - low[j]), 1e-12 * abs(low[j]), 1e-300)
        while fitted > least and _is_crowded(own, j, low[j], _SLIVER * fitted):
            fitted /= 4.0
        fitted = max(fitted, least)
        if abs(low[j] - origin) + abs(fitted - span) > _LEAST_CHANGE * fitted:
            own.frame[ORIGIN, j], own.frame[SPAN, j] = low[j], fitted
    for i in range(len(leading)):
        _revalue(own, i)
    return leading


@kernel
def _measure(own: Subproblems, costs: Floats, offsets: Floats, leads: Floats) -> float:
    """Returns the sum of the scaled costs.

    For each subproblem, fills in the Chebyshev term and the most by which these costs better its member's.
    """
    total = 0.0
    for i in range(len(offsets)):
        offsets[i] = leads[i] = -np.inf
    for j in range(len(costs)):
        cost = on_scale(costs[j], own.frame, j)
        total += cost
        for i in range(len(offsets)):
            offsets[i] = max(offsets[i], cost - own.anchors[j, i])
            leads[i] = max(leads[i], own.scaled[j, i] - cost)
    return total


@kernel
def _keep(reserve: Reserve, point: Floats, costs: Floats) -> None:
    row = reserve.added[0] % len(reserve.points)
    for j in range(len(point)):
        reserve.points[row, j] = point[j]
    for j in range(len(costs)):
        reserve.costs[row, j] = costs[j]
    reserve.added[0] += 1


@kernel
def offer(own: Subproblems, reserve: Reserve, points: Floats, costs: Floats, violations: Floats) -> Floats:
    """Each child takes over the nearest subproblems that it improves. Returns what each gained.

    Less violation wins; with equal violations, the lower value.
    """
    count, objectives = len(own.points), costs.shape[1]
    gains, offsets, leads = np.zeros(len(points)), np.empty(count), np.empty(count)
    for child, violation in enumerate(violations):
        if violation == np.inf:
            continue
        total, beaten, reach = _measure(own, costs[child], offsets, leads), 0, np.inf
        for i in range(count):
            beaten += (leads[i] <= 0.0) & (own.violations[i] == 0.0)
        if violation == 0.0 and not beaten:
            _keep(reserve, points[child], costs[child])
        for i in range(objectives, count):
            reach = min(reach, offsets[i] + _REACH)
        for _ in range(_TAKEOVERS):
            chosen, nearest, gain = -1, np.inf, 0.0
            for i in range(count):
                if violation < own.violations[i]:
                    change = _LESS_VIOLATION_GAIN
                else:
                    change = own.values[i] - offsets[i] - _augmentation(i, objectives, total)
                    change *= (violation == own.violations[i]) & (offsets[i] <= reach)
                if change > 0.0 and offsets[i] < nearest:
                    chosen, nearest, gain = i, offsets[i], change
            if chosen < 0:
                break
            seat(own, chosen, points[child], costs[child], violation)
            gains[child] += min(gain, 1.0)
            offsets[chosen] = np.inf
    return gains
