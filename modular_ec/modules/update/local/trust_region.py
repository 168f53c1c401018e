"""A trust region on a quadratic model, in a metric that it learns from the model's curvature."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from modular_ec.compiled import Floats, kernel
from modular_ec.evaluator import FAILED
from modular_ec.modules.update.local.interpolation import column, dot, exchange, refit, release, times
from modular_ec.modules.update.local.machine import (
    Machine,
    Origin,
    Records,
    boxed,
    is_finished,
    new_record,
    record_type,
)
from modular_ec.modules.update.local.trust_steps import HESSIAN, METRIC, TO_MODEL, geometry_step, model_step
from modular_ec.parameters import Range, Settings

if TYPE_CHECKING:
    from modular_ec.branch import Branch

_STATUS = record_type(
    "step radius floor length error curvature", "count best age replaced stale rebuilds has_crashed"
)
"""`radius` never falls below `floor`. `replaced` is the point that a geometry step is out for, else -1."""

_BOX, _MODEL = range(2)
_COSTS, _UNKNOWNS, _BASE = range(3)
_AFFORDABLE_POINTS = 120
_METRIC_RATE = 0.28
_METRIC_CLIP = math.log(4.0)
_FAR = 2.2
"""In radii: a point further away than this is replaced before the resolution is refined."""
_REFINEMENT = 0.45
_POOR_RATIO, _GOOD_RATIO = 0.1, 0.7
_ACCURATE = 0.05
"""A model whose errors are below this share of its curvature over a step needs no better points."""
_CLIFF_RATIO = 1e7


class TrustRegion(Machine):
    """Minimises a quadratic model of the points seen, within a radius and a metric that adapt.

    `shrinking` is a log2 multiplier of how fast the resolution is refined, and `metric_rate` one of how fast
    the metric follows the model's curvature.
    """

    name = "trust_region"
    source = "Powell 2006, 2009"
    parameters = (Range("shrinking", -1.0, 1.0, 0.0), Range("metric_rate", -1.0, 1.0, 0.0))

    def prepare(self, branch: Branch, origin: Origin) -> tuple[Any, ...]:
        d = len(origin.x)
        capacity = _capacity(d)
        size = 1 + d + capacity
        matrices, points, rows = np.zeros((3, d, d)), np.zeros((2, capacity, d)), np.zeros((3, size))
        matrices[METRIC] = origin.step * origin.axes().T
        matrices[TO_MODEL] = np.linalg.inv(matrices[METRIC])
        points[_BOX, 0], rows[_COSTS, 0] = origin.x, origin.cost
        return new_record(_STATUS, step=origin.step), matrices, points, rows, np.zeros((size, size))

    def advance(self, branch: Branch, arrays: Any, x: Floats, cost: Floats, settings: Settings) -> Floats:
        evaluator = branch.arena.evaluator
        status, matrices, points, rows, inverse = arrays
        shrinking, rate = 2.0 ** settings["shrinking"], 2.0 ** settings["metric_rate"]
        best_cost, scale = evaluator.best_cost, evaluator.cost_scale
        return _advance(status, matrices, points, rows, inverse, x, cost, best_cost, scale, shrinking, rate)

    def axes(self, arrays: Any) -> Floats | None:
        return arrays[1][METRIC].T

    def microseconds(self, dimension: int) -> float:
        return 11.0 + 0.0012 * (dimension + _capacity(dimension)) ** 2


def _capacity(dimension: int) -> int:
    """The points of a full quadratic, or as many of six for each variable as are cheap; two at least."""
    wanted = max(2 * dimension, min(6 * dimension, _AFFORDABLE_POINTS)) + 1
    return min((dimension + 1) * (dimension + 2) // 2, wanted)


@kernel
def _advance(
    status: Records,
    matrices: Floats,
    points: Floats,
    rows: Floats,
    inverse: Floats,
    batch: Floats,
    cost: Floats,
    best_cost: float,
    cost_scale: float,
    shrinking: float,
    rate: float,
) -> Floats:
    s, d = status[0], matrices.shape[1]
    if not len(cost):
        return _stencil(s, matrices, points, rows)
    has_failed = False
    if s.count == 1:
        _take_stencil(s, points, rows, batch, cost)
        is_sound = _rebase(s, matrices, points, rows, inverse, 0.0)
    else:
        ratio = _take_point(s, matrices, points, rows, inverse, batch[0], cost[0])
        is_sound = not math.isnan(ratio)
        if s.replaced < 0 or s.has_crashed:
            has_failed = ratio < _POOR_RATIO
            if has_failed:
                s.radius = min(0.6 * s.radius, s.length)
            else:
                s.radius = max(0.5 * s.radius, s.length if ratio < _GOOD_RATIO else 1.5 * s.length)
            s.radius = s.floor if s.radius < 1.5 * s.floor else s.radius
        s.age += 1
        if s.age >= max(d, 3) or not is_sound or not 0.1 < s.radius < 10.0:
            trust = math.sqrt(2.0 * s.count / ((d + 1) * (d + 2))) * s.age / d
            is_sound = _rebase(s, matrices, points, rows, inverse, min(rate * _METRIC_RATE * trust, 1.0))
    costs, model = rows[_COSTS], rows[_UNKNOWNS]
    for _ in range(40):
        if not is_sound or s.stale > 20 * (d + 5):
            break
        x, cloud = points[_BOX, s.best], points[_MODEL, : s.count]
        centre, is_short = cloud[s.best], False
        if not has_failed:
            step = model_step(matrices, cloud, model, x, centre, s.radius)
            s.length, s.replaced = math.sqrt(dot(step, step)), -1
            if s.length >= 0.5 * s.floor or (s.length > 0.01 * s.floor and s.stale == 0):
                return _point(x, matrices[METRIC], step)
            s.radius, is_short = max(0.1 * s.radius, s.floor), True
        furthest, distance, change = 0, 0.0, 0.0
        for i in range(s.count):
            squares = _squared_distance(cloud[i], centre)
            change += (costs[i] - costs[s.best]) / s.count
            if squares > distance:
                furthest, distance = i, squares
        if is_finished(change, s.step, costs[s.best], best_cost, cost_scale):
            break
        is_accurate = is_short and s.error < _ACCURATE * s.curvature * s.floor**2
        if not is_accurate and distance > (_FAR * s.radius) ** 2 and not (has_failed and s.has_crashed):
            s.replaced = furthest
            s.length = max(min(0.1 * math.sqrt(distance), 0.5 * s.radius), s.floor)
            step = geometry_step(matrices, cloud, inverse[1 + d + furthest], x, centre, furthest, s.length)
            return _point(x, matrices[METRIC], step)
        if is_short or s.length <= 1.01 * s.floor:
            s.radius = 0.5 * s.floor
            s.floor *= _REFINEMENT**shrinking
            s.radius = max(s.radius, s.floor)
        has_failed = False
    if not is_sound and s.rebuilds < 3:
        s.rebuilds += 1
        return _stencil(s, matrices, points, rows)
    return np.empty((0, d))


@kernel
def _squared_distance(first: Floats, second: Floats) -> float:
    total = 0.0
    for j in range(len(first)):
        total += (first[j] - second[j]) ** 2
    return total


@kernel
def _point(x: Floats, metric: Floats, step: Floats) -> Floats:
    move, batch = times(metric, step), np.empty((1, len(x)))
    for j in range(len(x)):
        batch[0, j] = boxed(x[j] + move[j])
    return batch


@kernel
def _coordinates(matrices: Floats, rows: Floats, x: Floats) -> Floats:
    move = x.copy()
    for j in range(len(x)):
        move[j] -= rows[_BASE, j]
    return times(matrices[TO_MODEL], move)


@kernel
def _stencil(s: Records, matrices: Floats, points: Floats, rows: Floats) -> Floats:
    """Forget all but the best point, and ask for two more along each axis of the metric.

    If some axis leaves the box both ways, the metric gives way to the coordinate axes.
    """
    d, metric, x = matrices.shape[1], matrices[METRIC], points[_BOX, 0]
    rows[_COSTS, 0] = rows[_COSTS, s.best]
    for j in range(d):
        x[j] = points[_BOX, s.best, j]
    s.count, s.best, s.age, s.radius, s.floor = 1, 0, 0, 1.0, 1.0
    batch = np.empty((2 * d, d))
    k = 0
    while k < d:
        ahead = behind = 2.0
        for j in range(d):
            matrices[HESSIAN, k, j] = 0.0
            if metric[j, k] != 0.0:
                ahead = min(ahead, ((metric[j, k] > 0.0) - x[j]) / metric[j, k])
                behind = min(behind, (x[j] - (metric[j, k] < 0.0)) / metric[j, k])
        sign = 1.0 if ahead >= behind else -1.0
        ahead, behind = max(ahead, behind), min(ahead, behind)
        if not ahead > 0.05:
            step = min(s.step, 0.2) if s.step > 1e-15 else 1e-15
            for i in range(d):
                for j in range(d):
                    metric[i, j], matrices[TO_MODEL, i, j] = (i == j) * step, (i == j) / step
            k = 0
            continue
        first, second = (min(ahead, 1.0), -min(behind, 1.0)) if behind > 0.2 else (0.5 * ahead, ahead)
        for j in range(d):
            batch[2 * k, j] = boxed(x[j] + sign * first * metric[j, k])
            batch[2 * k + 1, j] = boxed(x[j] + sign * second * metric[j, k])
        k += 1
    return batch


@kernel
def _take_stencil(s: Records, points: Floats, rows: Floats, batch: Floats, cost: Floats) -> None:
    """Points that failed, or lie far above most others, count as the worst of the rest."""
    costs = rows[_COSTS]
    worst = costs[0]
    for value in cost:
        dwarfed = 0
        for other in cost:
            dwarfed += 0.0 < _CLIFF_RATIO * abs(other - costs[0]) < value - costs[0]
        if value < FAILED and 2 * dwarfed < len(cost):
            worst = max(worst, value)
    for i in range(len(cost)):
        costs[i + 1] = min(cost[i], worst)
        s.best = i + 1 if cost[i] < costs[s.best] else s.best
        for j in range(batch.shape[1]):
            points[_BOX, i + 1, j] = batch[i, j]
    s.count = len(cost) + 1


@kernel
def _take_point(
    s: Records, matrices: Floats, points: Floats, rows: Floats, inverse: Floats, x: Floats, cost: float
) -> float:
    """Bring a point into the model. Returns its gain as a share of the promised one, or NaN on breakdown."""
    d, costs, model, hessian = len(x), rows[_COSTS], rows[_UNKNOWNS], matrices[HESSIAN]
    cloud, least = points[_MODEL, : s.count], costs[s.best]
    s.stale = 0 if cost < least else s.stale + 1
    height = 0.0
    for i in range(s.count):
        height = max(height, costs[i] - least)
    s.has_crashed = cost == FAILED or cost - least > _CLIFF_RATIO * height > 0.0
    if s.has_crashed:
        return -1.0
    u = _coordinates(matrices, rows, x)
    entries = column(cloud, u)
    predicted = dot(entries, model) + 0.5 * dot(u, times(hessian, u))
    s.error = max(0.5 * s.error, abs(cost - least - predicted))
    lagrange = times(inverse, entries)
    beta = 0.5 * dot(u, u) ** 2 - dot(entries, lagrange)
    row, largest = s.replaced, 0.0
    centre = u if cost < least else cloud[s.best]
    if row < 0:
        for i in range(s.count):
            slot = 1 + d + i
            weight = max(_squared_distance(cloud[i], centre) / s.radius**2, 1.0) ** 3
            merit = weight * abs(inverse[slot, slot] * beta + lagrange[slot] ** 2)
            if merit > largest and (i != s.best or cost < least):
                row, largest = i, merit
    if (
        s.count < points.shape[1]
        and beta > 1e-4 * _squared_distance(u, cloud[s.best]) ** 2 + 1e-9
        and s.replaced < 0
    ):
        row = s.count
        model[1 + d + row] = 0.0
        s.count += 1
    elif row < 0:
        return math.nan
    else:
        release(hessian, cloud, model, row)
    exchange(inverse, lagrange, beta, 1 + d + row)
    for i in range(1 + d + s.count):
        model[i] += (cost - least - predicted) * inverse[1 + d + row, i]
    for j in range(d):
        points[_BOX, row, j], points[_MODEL, row, j] = x[j], u[j]
    costs[row] = cost
    if cost < least:
        s.best = row
        model[0] += least - cost
    if not math.isfinite(model[0]):
        return math.nan
    return (cost - least) / predicted if predicted < 0.0 else -1.0


@kernel
def _rebase(s: Records, matrices: Floats, points: Floats, rows: Floats, inverse: Floats, rate: float) -> bool:
    """Centre the coordinates on the best point, with the radius as unit, and even out their curvature."""
    d, metric, to_model, hessian = (
        matrices.shape[1],
        matrices[METRIC],
        matrices[TO_MODEL],
        matrices[HESSIAN],
    )
    cloud, model = points[_MODEL, : s.count], rows[_UNKNOWNS]
    if s.age > 0:
        for i in range(s.count):
            release(hessian, cloud, model, i)
        try:
            curvatures, axes = np.linalg.eigh(hessian)
        except Exception:  # numba catches nothing narrower
            return False
        typical = 0.0
        for k in range(d):
            typical += math.log(abs(curvatures[k]) + 1e-300) / d
        lengths, mean = np.empty(d), 0.0
        for k in range(d):
            excess = math.log(abs(curvatures[k]) + 1e-300) - typical
            lengths[k] = -0.5 * rate * min(max(excess, -_METRIC_CLIP), _METRIC_CLIP)
            mean += lengths[k] / d
        s.curvature = math.exp(typical) * s.radius**2
        old_metric, old_inverse = metric.copy(), to_model.copy()
        for k in range(d):
            length = s.radius * math.exp(lengths[k] - mean)
            axis = axes[:, k].copy()
            turned = times(old_metric, axis)
            for j in range(d):
                metric[j, k], to_model[k, j], hessian[k, j] = length * turned[j], 0.0, 0.0
            for i in range(d):
                for j in range(d):
                    to_model[k, j] += axis[i] / length * old_inverse[i, j]
            hessian[k, k] = curvatures[k] * length**2
        s.floor, s.length, s.radius = s.floor / s.radius, s.length / s.radius, 1.0
    s.age, squares = 0, 0.0
    for j in range(d):
        rows[_BASE, j] = points[_BOX, s.best, j]
        squares += dot(metric[j], metric[j])
    s.step = math.sqrt(squares / d)
    rises = np.empty(s.count)
    for i in range(s.count):
        rises[i] = rows[_COSTS, i] - rows[_COSTS, s.best]
        u = _coordinates(matrices, rows, points[_BOX, i])
        for j in range(d):
            cloud[i, j] = u[j]
    return refit(inverse, hessian, cloud, rises, model)
