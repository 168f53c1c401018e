"""The Nelder–Mead simplex search.

The simplex is unbounded, and folded smoothly into the box: clipping would flatten it against a face.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from modular_ec.compiled import Floats, kernel
from modular_ec.convergence import spread
from modular_ec.modules.update.local.machine import (
    Machine,
    Origin,
    Records,
    boxed,
    is_finished,
    new_record,
    record_type,
)
from modular_ec.parameters import Range, Settings

if TYPE_CHECKING:
    from modular_ec.branch import Branch

_STATUS = record_type("step reflected_cost", "phase moves stale")
_BUILD, _REFLECT, _EXPAND, _CONTRACT = range(4)
_TOTAL, _REFLECTED, _TRIAL = range(3)
_BEND = 0.02
_STALE_MOVES = 30
"""For each vertex: so many moves without a new best point end the search."""


class NelderMead(Machine):
    """A simplex that reflects, expands and contracts within the box, by factors that suit the dimension.

    `expansion` and `contraction` are log2 multipliers of how much these two moves change its size.
    """

    name = "nelder_mead"
    source = "Nelder and Mead 1965; Gao and Han 2012"
    parameters = (Range("expansion", -1.0, 1.0, 0.0), Range("contraction", -0.5, 0.5, 0.0))

    def prepare(self, branch: Branch, origin: Origin) -> tuple[Any, ...]:
        d, edges = len(origin.x), origin.step * origin.axes()
        edges[(edges * (origin.x - 0.5)).sum(axis=1) > 0] *= -1
        inside = np.minimum(origin.x, 1.0 - origin.x)
        inside = np.where(inside < _BEND, 2.0 * np.sqrt(_BEND * inside) - _BEND, inside)
        first = np.where(origin.x < 0.5, inside, 1.0 - inside)
        simplex = np.vstack([first, first + edges])
        return new_record(_STATUS, step=origin.step), simplex, np.full(d + 1, origin.cost), np.zeros((3, d))

    def advance(self, branch: Branch, arrays: Any, x: Floats, cost: Floats, settings: Settings) -> Floats:
        status, simplex, heights, vectors = arrays
        if not len(cost):
            return _folded(simplex[1:])
        evaluator, d = branch.arena.evaluator, max(x.shape[1], 2)
        expansion = 1.0 + 2.0 ** settings["expansion"] * 2.0 / d
        contraction = 1.0 - 2.0 ** settings["contraction"] * (0.25 + 0.5 / d)
        best_cost, scale = evaluator.best_cost, evaluator.cost_scale
        return _advance(status, simplex, heights, vectors, cost, best_cost, scale, expansion, contraction)

    def microseconds(self, dimension: int) -> float:
        return 9.5 + 0.007 * dimension


@kernel
def _advance(
    status: Records,
    simplex: Floats,
    heights: Floats,
    vectors: Floats,
    cost: Floats,
    best_cost: float,
    cost_scale: float,
    expansion: float,
    contraction: float,
) -> Floats:
    s, d = status[0], simplex.shape[1]
    best, second_worst, worst = _ranks(heights)
    point, height = vectors[_TRIAL], cost[0]
    if s.phase == _BUILD:
        for i in range(d):
            heights[i + 1] = cost[i]
    else:
        if s.phase == _REFLECT and not heights[best] <= height < heights[second_worst]:
            s.reflected_cost = height
            for j in range(d):
                vectors[_REFLECTED, j] = point[j]
            if height < heights[best]:
                s.phase, factor = _EXPAND, expansion
            else:
                s.phase, factor = _CONTRACT, contraction if height < heights[worst] else -contraction
            return _beyond(simplex[worst], vectors, factor)
        if s.phase == _EXPAND and height >= s.reflected_cost:
            point, height = vectors[_REFLECTED], s.reflected_cost
        if s.phase == _CONTRACT and (height > s.reflected_cost or height >= heights[worst]):
            s.stale += d
            return _shrink(s, simplex, heights, best)
        s.stale = 0 if height < heights[best] else s.stale + 1
        heights[worst] = height
        for j in range(d):
            vectors[_TOTAL, j] += point[j] - simplex[worst, j]
            simplex[worst, j] = point[j]
    s.moves += 1
    best, second_worst, worst = _ranks(heights)
    if s.phase == _BUILD or s.moves % d == 0:
        for j in range(d):
            vectors[_TOTAL, j] = 0.0
            for i in range(d + 1):
                vectors[_TOTAL, j] += simplex[i, j]
        s.step = spread(simplex) * math.sqrt(d + 1.0)
        change = 10.0 * (heights[worst] - heights[best])
        if s.stale > _STALE_MOVES * (d + 1) or is_finished(
            change, s.step, heights[best], best_cost, cost_scale
        ):
            return np.empty((0, d))
    s.phase = _REFLECT
    return _beyond(simplex[worst], vectors, 1.0)


@kernel
def _ranks(heights: Floats) -> tuple[int, int, int]:
    """The best vertex, the second worst and the worst."""
    best = worst = 0
    for i in range(len(heights)):
        if heights[i] < heights[best]:
            best = i
        if heights[i] >= heights[worst]:
            worst = i
    second_worst = best
    for i in range(len(heights)):
        if i != worst and heights[i] > heights[second_worst]:
            second_worst = i
    return best, second_worst, worst


@kernel
def _beyond(vertex: Floats, vectors: Floats, factor: float) -> Floats:
    """The point `factor` times as far beyond the centre of the other vertices as this one is before it."""
    for j in range(len(vertex)):
        centre = (vectors[_TOTAL, j] - vertex[j]) / len(vertex)
        vectors[_TRIAL, j] = centre + factor * (centre - vertex[j])
    return _folded(vectors[_TRIAL:])


@kernel
def _folded(points: Floats) -> Floats:
    """Mirror the points into the box, along parabolas that touch each bound `_BEND` beyond it."""
    batch = np.empty(points.shape)
    width = 1.0 + 2.0 * _BEND
    for i in range(len(points)):
        for j in range(points.shape[1]):
            place = points[i, j]
            if not _BEND <= place <= 1.0 - _BEND:
                along = width - abs((place + _BEND) % (2.0 * width) - width)
                inside = min(along, width - along)
                inside = inside**2 / (4.0 * _BEND) if inside < 2.0 * _BEND else inside - _BEND
                place = inside if along < 0.5 * width else 1.0 - inside
            batch[i, j] = boxed(place)
    return batch


@kernel
def _shrink(s: Records, simplex: Floats, heights: Floats, best: int) -> Floats:
    """Make the best vertex the first, and draw the others towards it."""
    d = simplex.shape[1]
    s.phase, heights[0] = _BUILD, heights[best]
    for j in range(d):
        simplex[0, j], simplex[best, j] = simplex[best, j], simplex[0, j]
        for i in range(d):
            simplex[i + 1, j] += (simplex[0, j] - simplex[i + 1, j]) / max(d, 2)
    return _folded(simplex[1:])
