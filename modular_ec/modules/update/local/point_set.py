"""The points that a trust region's model interpolates, and the metric that they are measured in.

`points` holds them in the box and in the model's coordinates. `rows` holds their costs, the model's unknowns
and the base point of the coordinates.
"""

import math

import numpy as np

from modular_ec.compiled import Floats, kernel, lean_kernel
from modular_ec.evaluator import FAILED
from modular_ec.modules.update.local.interpolation import column, exchange, refit, release, times
from modular_ec.modules.update.local.machine import Records, boxed, record_type
from modular_ec.modules.update.local.trust_steps import HESSIAN, METRIC, TO_MODEL
from modular_ec.modules.update.vectors import dot

STATUS = record_type(
    "step radius floor length error curvature", "count best age replaced stale rebuilds has_crashed"
)
"""`radius` never falls below `floor`. `replaced` is the point that a geometry step is out for, else -1."""

BOX, MODEL = range(2)
COSTS, UNKNOWNS, _BASE = range(3)
_METRIC_CLIP = math.log(4.0)
_CLIFF_RATIO = 1e7


@lean_kernel
def squared_distance(first: Floats, second: Floats) -> float:
    total = 0.0
    for j in range(len(first)):
        total += (first[j] - second[j]) ** 2
    return total


@kernel
def _coordinates(matrices: Floats, rows: Floats, x: Floats) -> Floats:
    move = x.copy()
    for j in range(len(x)):
        move[j] -= rows[_BASE, j]
    return times(matrices[TO_MODEL], move)


@kernel
def stencil(s: Records, matrices: Floats, points: Floats, rows: Floats) -> Floats:
    """Forget all but the best point, and ask for two more along each axis of the metric.

    If some axis leaves the box both ways, the metric gives way to the coordinate axes.
    """
    d, metric, x = matrices.shape[1], matrices[METRIC], points[BOX, 0]
    rows[COSTS, 0] = rows[COSTS, s.best]
    for j in range(d):
        x[j] = points[BOX, s.best, j]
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
def take_stencil(s: Records, points: Floats, rows: Floats, batch: Floats, cost: Floats) -> None:
    """Points that failed, or lie far above most others, count as the worst of the rest."""
    costs = rows[COSTS]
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
            points[BOX, i + 1, j] = batch[i, j]
    s.count = len(cost) + 1


@kernel
def take_point(
    s: Records, matrices: Floats, points: Floats, rows: Floats, inverse: Floats, x: Floats, cost: float
) -> float:
    """Bring a point into the model. Returns its gain as a share of the promised one, or NaN on breakdown."""
    d, costs, model, hessian = len(x), rows[COSTS], rows[UNKNOWNS], matrices[HESSIAN]
    cloud, least = points[MODEL, : s.count], costs[s.best]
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
            weight = max(squared_distance(cloud[i], centre) / s.radius**2, 1.0) ** 3
            merit = weight * abs(inverse[slot, slot] * beta + lagrange[slot] ** 2)
            if merit > largest and (i != s.best or cost < least):
                row, largest = i, merit
    if (
        s.count < points.shape[1]
        and beta > 1e-4 * squared_distance(u, cloud[s.best]) ** 2 + 1e-9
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
        points[BOX, row, j], points[MODEL, row, j] = x[j], u[j]
    costs[row] = cost
    if cost < least:
        s.best = row
        model[0] += least - cost
    if not math.isfinite(model[0]):
        return math.nan
    return (cost - least) / predicted if predicted < 0.0 else -1.0


@kernel
def rebase(s: Records, matrices: Floats, points: Floats, rows: Floats, inverse: Floats, rate: float) -> bool:
    """Centre the coordinates on the best point, with the radius as unit, and even out their curvature."""
    d, metric, to_model, hessian = (
        matrices.shape[1],
        matrices[METRIC],
        matrices[TO_MODEL],
        matrices[HESSIAN],
    )
    cloud, model = points[MODEL, : s.count], rows[UNKNOWNS]
    if s.age > 0:
        for i in range(s.count):
            release(hessian, cloud, model, i)
        # Dividing the costs' unit out keeps it out of the logarithms' rounding, which would decide ties.
        unit = 1e-300
        for entry in hessian.flat:
            unit = max(unit, abs(entry))
        try:
            curvatures, axes = np.linalg.eigh(hessian / unit)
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
        s.curvature = unit * math.exp(typical) * s.radius**2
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
            hessian[k, k] = unit * curvatures[k] * length**2
        s.floor, s.length, s.radius = s.floor / s.radius, s.length / s.radius, 1.0
    s.age, squares = 0, 0.0
    for j in range(d):
        rows[_BASE, j] = points[BOX, s.best, j]
        squares += dot(metric[j], metric[j])
    s.step = math.sqrt(squares / d)
    rises = np.empty(s.count)
    for i in range(s.count):
        rises[i] = rows[COSTS, i] - rows[COSTS, s.best]
        u = _coordinates(matrices, rows, points[BOX, i])
        for j in range(d):
            cloud[i, j] = u[j]
    return refit(inverse, hessian, cloud, rises, model)
