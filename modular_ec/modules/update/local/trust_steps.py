"""The two kinds of step in a trust region: to the model's minimum, and to where the model knows least.

`matrices[METRIC]` maps the model's coordinates to moves in the box, and `matrices[TO_MODEL]` back. `x` is
the best point, and `centre` the same in those coordinates.
"""

import math

import numpy as np

from modular_ec.compiled import Floats, kernel, lean_kernel
from modular_ec.modules.update.local.interpolation import add_weighted, curve, times
from modular_ec.modules.update.local.machine import boxed
from modular_ec.modules.update.vectors import dot

METRIC, TO_MODEL, HESSIAN = range(3)
_AT_BOUND = 1e-14
_MOST_ITERATIONS = 30
_LEAST_GAIN = 1e-3


@lean_kernel
def _project(vector: Floats, normals: Floats) -> None:
    for i in range(len(normals)):
        overlap = dot(vector, normals[i])
        for j in range(len(vector)):
            vector[j] -= overlap * normals[i, j]


@kernel
def _add_normal(normals: Floats, held: int, row: Floats) -> None:
    normal = row.copy()
    _project(normal, normals[:held])
    size = math.sqrt(dot(normal, normal))
    for j in range(len(row)):
        normals[held, j] = normal[j] / size


@kernel
def model_step(
    matrices: Floats, points: Floats, model: Floats, x: Floats, centre: Floats, radius: float
) -> Floats:
    """Truncated conjugate gradients (Steihaug 1983), which go on along each bound that they meet."""
    d, metric, hessian = len(x), matrices[METRIC], matrices[HESSIAN]
    gradient = curve(hessian, points, model, centre)
    for j in range(d):
        gradient[j] += model[1 + j]
    step, direction, place, normals = np.zeros(d), np.zeros(d), x.copy(), np.empty((d, d))
    is_held = np.zeros(d)
    held = iterations = 0
    for j in range(d):
        if min(x[j], 1.0 - x[j]) < _AT_BOUND:
            slope = 0.0
            for k in range(d):
                slope += matrices[TO_MODEL, k, j] * gradient[k]
            if (slope > 0.0) == (x[j] < 0.5):
                _add_normal(normals, held, metric[j])
                is_held[j], held = 1.0, held + 1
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
            _add_normal(normals, held, metric[blocking])
            is_held[blocking], previous = 1.0, math.inf
            held, iterations = held + 1, 0
        elif length == to_edge or drop < _LEAST_GAIN * gain:
            break
    return step


@kernel
def geometry_step(
    matrices: Floats, points: Floats, lagrange: Floats, x: Floats, centre: Floats, row: int, radius: float
) -> Floats:
    """A step within the box at which the Lagrange function of a point is large.

    It leads towards that point or along the function's gradient, either way.
    """
    d = len(x)
    weights = lagrange[1 + d :]
    gradient, towards = lagrange[1 : 1 + d].copy(), points[row].copy()
    add_weighted(gradient, points, weights, centre)
    for j in range(d):
        towards[j] -= centre[j]
    chosen, largest = np.zeros(d), -1.0
    for candidate in range(4):
        direction = towards if candidate < 2 else gradient
        factor = (-1.0 if candidate % 2 else 1.0) * radius / math.sqrt(dot(direction, direction))
        move = times(matrices[METRIC], direction)
        for j in range(d):
            move[j] = boxed(x[j] + factor * move[j]) - x[j]
        step, bend = times(matrices[TO_MODEL], move), np.zeros(d)
        factor = min(radius / math.sqrt(dot(step, step)), 1.0)
        for j in range(d):
            step[j] *= factor
        add_weighted(bend, points, weights, step)
        size = abs(dot(step, gradient) + 0.5 * dot(step, bend))
        if size > largest:
            chosen, largest = step, size
    return chosen
