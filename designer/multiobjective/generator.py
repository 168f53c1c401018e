"""Training problems: fronts of many shapes behind landscapes of many kinds, each from its seed.

No formula here is that of a published suite, so those remain fair tests.
"""

import math
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from designer.multiobjective.problems import Problem
from modular_ec.compiled import Floats, kernel
from modular_ec.multiobjective.distances import farthest_first
from modular_ec.multiobjective.pareto import non_dominated

_OBJECTIVES = (2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 5, 5, 6, 7, 8, 10)
_MOST_DISTANCE_VARIABLES = 80
_FRONT_SAMPLE, _FRONT_POINTS = 1500, 300
_LANDSCAPES = ("bowl", "cone", "rugged", "cusp")
_BOWL, _CONE, _RUGGED, _CUSP = range(len(_LANDSCAPES))


class _Shape(NamedTuple):
    """The front is a simplex with its coordinates raised to `power`: concave below 1, convex above.

    `spread` (positions + 1, objectives) maps the simplex to the objectives: a narrow one makes the front
    degenerate. `waves` cut gaps into it, and a `bias` above 1 crowds random points at one side.
    """

    spread: Floats
    power: Floats
    is_inverted: bool
    waves: float
    bias: float
    units: Floats


class _Landscape(NamedTuple):
    """The best distance variables are `optimum`, bent by `linkage` as the first position changes.

    Each objective suffers from the share of each (mixed) distance variable that `burden` gives it.
    """

    kind: int
    optimum: Floats
    linkage: Floats
    mixing: Floats
    burden: Floats
    is_factor: bool


@lru_cache(maxsize=256)
def generated(seed: int) -> Problem:
    generator = np.random.default_rng([seed, 0x6D6F])
    objectives = int(generator.choice(_OBJECTIVES))
    distances = round(math.exp(generator.triangular(0, 2, math.log(_MOST_DISTANCE_VARIABLES))))
    if generator.random() < 0.2:
        return _bowls(generator, objectives, distances + 1)
    shape, landscape = _shape(generator, objectives), _landscape(generator, objectives, distances)
    positions = generator.uniform(-0.1, 1.1, (_FRONT_SAMPLE, len(shape.spread) - 1)).clip(0, 1)
    front = _thinned(_on_front(shape._replace(bias=1.0), positions)) * shape.units
    name = f"{_LANDSCAPES[landscape.kind]}-{seed}"
    return Problem(name, positions.shape[1] + distances, partial(_evaluate, shape, landscape), front)


def _shape(generator: np.random.Generator, objectives: int) -> _Shape:
    spread = np.eye(objectives)
    if objectives > 2 and generator.random() < 0.25:
        corners = int(generator.integers(2, objectives))
        blends = generator.dirichlet(np.full(corners, 0.5), objectives - corners).T
        spread = np.hstack([np.eye(corners), blends])
    return _Shape(
        spread=spread,
        power=generator.choice([0.35, 0.5, 0.5, 1, 1.5, 2]) * generator.lognormal(0, 0.15, objectives),
        is_inverted=bool(generator.random() < 0.25),
        waves=float(generator.integers(2, 6) * (generator.random() < 0.25)),
        bias=float(generator.choice([1, 1, 1, 1, 3, 10, 40])),
        units=10 ** generator.uniform(-3, 3, objectives),
    )


def _landscape(generator: np.random.Generator, objectives: int, count: int) -> _Landscape:
    optimum = generator.uniform(0.15, 0.85, count)
    linkage = generator.uniform(-0.15, 0.15, count) * generator.choice([0, 0, 1, 2])
    optimum = optimum.clip(abs(linkage), 1 - abs(linkage))
    if generator.random() < 0.2:
        on_bound = generator.random(count) < generator.uniform(0.3, 1.3)
        optimum[on_bound], linkage[on_bound] = optimum[on_bound].round(), 0.0
    burden = np.ones((objectives, count))
    if generator.random() < 0.3:
        burden = generator.dirichlet(np.full(objectives, 0.3), count).T.copy() * objectives
    return _Landscape(
        kind=int(generator.choice([_BOWL, _BOWL, _CONE, _CONE, _RUGGED, _RUGGED, _CUSP])),
        optimum=optimum,
        linkage=linkage,
        mixing=_mixing(generator, count) if generator.random() < 0.35 else np.empty((0, count)),
        burden=burden * 10 ** generator.uniform(0, 1.7) / count,
        is_factor=bool(generator.random() < 0.5),
    )


def _mixing(generator: np.random.Generator, count: int) -> Floats:
    rotation = np.linalg.qr(generator.normal(size=(count, count)))[0]
    return np.ascontiguousarray(rotation * 10 ** generator.uniform(-0.6, 0.3, (count, 1)))


def _bowls(generator: np.random.Generator, objectives: int, dimension: int) -> Problem:
    """Each objective is a power of the distance to its own centre, so the best points lie between these."""
    mixing, power = _mixing(generator, dimension), generator.choice([1, 2, 2, 3], objectives)
    centres = 0.5 + generator.uniform(-0.4, 0.4, (objectives, dimension)) * generator.choice([0.3, 1])

    def evaluate(points: Floats) -> Floats:
        return np.linalg.norm((points @ mixing.T)[:, None] - centres @ mixing.T, axis=2) ** power

    blends = np.vstack([np.eye(objectives), generator.dirichlet(np.full(objectives, 0.5), _FRONT_SAMPLE)])
    return Problem("bowls", dimension, evaluate, _thinned(evaluate(blends @ centres)))


def _thinned(costs: Floats) -> Floats:
    front = costs[non_dominated(costs)]
    scaled = front / np.ptp(costs, axis=0)
    return front[farthest_first(scaled, np.zeros(1, np.int64), min(_FRONT_POINTS, len(front)))[0]]


@kernel
def _on_front(shape: _Shape, points: Floats) -> Floats:
    corners, objectives = shape.spread.shape
    costs = np.zeros((len(points), objectives))
    for i in range(len(points)):
        left = 1.0
        for k in range(corners):
            share = left
            if k < corners - 1:
                share *= math.sin(0.5 * math.pi * points[i, k] ** shape.bias) ** 2
            left -= share
            for j in range(objectives):
                costs[i, j] += share * shape.spread[k, j]
        gap = 0.3 * max(math.sin(2.0 * math.pi * shape.waves * costs[i, 0]), 0.0) ** 2
        for j in range(objectives):
            cost = costs[i, j] ** shape.power[j]
            costs[i, j] = gap + (1.0 - cost if shape.is_inverted else cost)
    return costs


@kernel
def _evaluate(shape: _Shape, landscape: _Landscape, points: Floats) -> Floats:
    costs, count = _on_front(shape, points), len(landscape.optimum)
    first, errors, losses = points.shape[1] - count, np.empty(count), np.empty(count)
    for i in range(len(points)):
        bend = math.sin(5.0 * points[i, 0])
        for k in range(count):
            errors[k] = points[i, first + k] - landscape.optimum[k] - bend * landscape.linkage[k]
        for k in range(count):
            error = 0.0 if len(landscape.mixing) else errors[k]
            for other in range(len(landscape.mixing)):
                error += landscape.mixing[k, other] * errors[other]
            losses[k] = _loss(landscape.kind, abs(error))
        for j in range(costs.shape[1]):
            distance = 0.0
            for k in range(count):
                distance += landscape.burden[j, k] * losses[k]
            growth = costs[i, j] if landscape.is_factor else 1.0
            costs[i, j] = (costs[i, j] + growth * distance) * shape.units[j]
    return costs


@kernel
def _loss(kind: int, error: float) -> float:
    if kind == _BOWL:
        return 3.0 * error**2
    if kind == _RUGGED:
        return 2.0 * error**2 + 0.3 * math.sin(23.0 * error) ** 2
    return error if kind == _CONE else 0.5 * math.sqrt(error)
