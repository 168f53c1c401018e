"""A trust region on a quadratic model, in a metric that it learns from the model's curvature."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from modular_ec.compiled import Floats, kernel
from modular_ec.modules.update.local.interpolation import times
from modular_ec.modules.update.local.machine import (
    Machine,
    Origin,
    Records,
    boxed,
    is_finished,
    new_record,
)
from modular_ec.modules.update.local.point_set import (
    BOX,
    COSTS,
    MODEL,
    STATUS,
    UNKNOWNS,
    rebase,
    squared_distance,
    stencil,
    take_point,
    take_stencil,
)
from modular_ec.modules.update.local.trust_steps import METRIC, TO_MODEL, geometry_step, model_step
from modular_ec.modules.update.vectors import dot
from modular_ec.parameters import Range, Settings

if TYPE_CHECKING:
    from modular_ec.branch import Branch

_AFFORDABLE_POINTS = 120
_METRIC_RATE = 0.28
_FAR = 2.2
"""In radii: a point further away than this is replaced before the resolution is refined."""
_REFINEMENT = 0.45
_POOR_RATIO, _GOOD_RATIO = 0.1, 0.7
_ACCURATE = 0.05
"""A model whose errors are below this share of its curvature over a step needs no better points."""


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
        points[BOX, 0], rows[COSTS, 0] = origin.x, origin.cost
        return new_record(STATUS, step=origin.step), matrices, points, rows, np.zeros((size, size))

    def advance(self, branch: Branch, arrays: Any, x: Floats, cost: Floats, settings: Settings) -> Floats:
        evaluator = branch.arena.evaluator
        status, matrices, points, rows, inverse = arrays
        shrinking, rate = 2.0 ** settings["shrinking"], 2.0 ** settings["metric_rate"]
        best_cost, scale = evaluator.best_cost, evaluator.cost_scale
        return _advance(status, matrices, points, rows, inverse, x, cost, best_cost, scale, shrinking, rate)

    def axes(self, arrays: Any) -> Floats | None:
        return arrays[1][METRIC].T

    def microseconds(self, dimension: int) -> float:
        unknowns = dimension + _capacity(dimension)
        return 7.0 + 0.15 * unknowns + 0.0006 * unknowns**2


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
        return stencil(s, matrices, points, rows)
    has_failed = False
    if s.count == 1:
        take_stencil(s, points, rows, batch, cost)
        is_sound = rebase(s, matrices, points, rows, inverse, 0.0)
    else:
        ratio = take_point(s, matrices, points, rows, inverse, batch[0], cost[0])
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
            is_sound = rebase(s, matrices, points, rows, inverse, min(rate * _METRIC_RATE * trust, 1.0))
    costs, model = rows[COSTS], rows[UNKNOWNS]
    for _ in range(40):
        if not is_sound or s.stale > 20 * (d + 5):
            break
        x, cloud = points[BOX, s.best], points[MODEL, : s.count]
        centre, is_short = cloud[s.best], False
        if not has_failed:
            step = model_step(matrices, cloud, model, x, centre, s.radius)
            s.length, s.replaced = math.sqrt(dot(step, step)), -1
            if s.length >= 0.5 * s.floor or (s.length > 0.01 * s.floor and s.stale == 0):
                return _point(x, matrices[METRIC], step)
            s.radius, is_short = max(0.1 * s.radius, s.floor), True
        furthest, distance, change = 0, 0.0, 0.0
        for i in range(s.count):
            squares = squared_distance(cloud[i], centre)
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
        return stencil(s, matrices, points, rows)
    return np.empty((0, d))


@kernel
def _point(x: Floats, metric: Floats, step: Floats) -> Floats:
    move, batch = times(metric, step), np.empty((1, len(x)))
    for j in range(len(x)):
        batch[0, j] = boxed(x[j] + move[j])
    return batch
