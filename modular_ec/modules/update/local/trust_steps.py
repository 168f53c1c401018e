"""The two kinds of step in a trust region: to the model's minimum, and to where the model knows least.

`metric` maps the model's coordinates to moves in the box; `x` is the best point, and `centre` the same in
those coordinates.
"""

import math

import numpy as np

from modular_ec.compiled import Floats, kernel
from modular_ec.modules.update.local.interpolation import add_weighted, curve, dot, times

_MOST_ITERATIONS = 30
_LEAST_GAIN = 1e-3


@kernel
def _project(vector: Floats, normals: Floats) -> None:
    for i in range(len(normals)):
        overlap = dot(vector, normals[i])
        for j in range(len(vector)):
            vector[j] -= overlap * normals[i, j]


@kernel
def model_step(
    hessian: Floats, points: Floats, model: Floats, metric: Floats, x: Floats, centre: Floats, radius: float
) -> Floats:
    """Truncated conjugate gradients (Steihaug 1983), which go on along each bound that they meet."""
    d = len(x)
    gradient = curve(hessian, points, model, centre)
    for j in range(d):
        gradient[j] += model[1 + j]
    step, direction, place, normals = np.zeros(d), np.zeros(d), x.copy(), np.empty((d, d))
    is_held = np.zeros(d)
    held = iterations = 0
    previous, gain, first = math.inf, 0.0, dot(gradient, gradient)
    while iterations < min(d - held + 2, _MOST_ITERATIONS):
        _project(gradient, normals[:held])
        squares = dot(gradient, gradient)
        if not squares > 1e-24 * first:
            break
        for j in range(d):
            direction[j] = squares / previous * direction[j] - gradient[j] / math.sqrt(first)
        previous = squares
        pp, sp = dot(direction, direction), dot(step, direction)
        to_edge = (math.sqrt(sp * sp + pp * max(radius * radius - dot(step, step), 0.0)) - sp) / pp
        bend = curve(hessian, points, model, direction)
        curvature, slope = dot(direction, bend), dot(direction, gradient)
        length = min(to_edge, -slope / curvature) if curvature > 0.0 else to_edge
        move, blocking = times(metric, direction), -1
        for j in range(d):
            if move[j] != 0.0 and not is_held[j]:
                room = max(((move[j] > 0.0) - place[j]) / move[j], 0.0)
                if room < length:
                    length, blocking = room, j
        for j in range(d):
            step[j] += length * direction[j]
            place[j] += length * move[j]
            gradient[j] += length * bend[j]
        drop = -length * (slope + 0.5 * length * curvature)
        gain += drop
        iterations += 1
        if blocking >= 0:
            normal = metric[blocking].copy()
            _project(normal, normals[:held])
            size = math.sqrt(dot(normal, normal))
            for j in range(d):
                normals[held, j] = normal[j] / size
            is_held[blocking], previous = 1.0, math.inf
            held, iterations = held + 1, 0
        elif length == to_edge or drop < _LEAST_GAIN * gain:
            break
    return step


@kernel
def geometry_step(points: Floats, lagrange: Floats, centre: Floats, row: int, radius: float) -> Floats:
    """A step, to be taken either way, along which the Lagrange function of a point is large."""
    d = len(centre)
    weights = lagrange[1 + d :]
    gradient, towards = lagrange[1 : 1 + d].copy(), points[row].copy()
    add_weighted(gradient, points, weights, centre)
    for j in range(d):
        towards[j] -= centre[j]
    chosen, largest = towards, -1.0
    bend = np.zeros(d)
    for candidate in range(3):
        step = (towards if candidate == 0 else bend if candidate == 1 else gradient).copy()
        factor = radius / math.sqrt(dot(step, step))
        for j in range(d):
            step[j] *= factor
            bend[j] = 0.0
        add_weighted(bend, points, weights, step)
        size = abs(dot(step, gradient)) + 0.5 * abs(dot(step, bend))
        if size > largest:
            chosen, largest = step, size
    return chosen
