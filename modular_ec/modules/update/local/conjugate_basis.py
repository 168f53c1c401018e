"""An inverse Hessian kept as conjugate directions (Brodlie, Gourlay and Greenstadt 1973; Powell 1987).

A basis has one row per direction: its d components, and then its entry of each of four vectors that are
written in this basis, in which the model's Hessian is the identity. Rotating rows changes none of them.
"""

import math

import numpy as np

from modular_ec.compiled import Floats, kernel, summing_kernel

VECTORS = 4
GRADIENT, PLAN, TAKEN, CHANGE = range(-VECTORS, 0)
_LEAST_CURVATURE = 0.3


@kernel
def hold(basis: Floats, free: int, variable: int) -> None:
    """Rotate the first `free` rows so that only the last of them moves this variable."""
    last = basis[free - 1]
    for k in range(free - 1):
        row = basis[k]
        if row[variable] != 0.0:
            length = math.hypot(row[variable], last[variable])
            cosine, sine = last[variable] / length, row[variable] / length
            for j in range(len(row)):
                row[j], last[j] = cosine * row[j] - sine * last[j], sine * row[j] + cosine * last[j]
            row[variable] = 0.0


@summing_kernel
def combine(basis: Floats, rows: int, vector: int) -> Floats:
    """What the first `rows` entries of a vector come to in the box."""
    total = np.zeros(len(basis))
    for k in range(rows):
        weight = basis[k, vector]
        for j in range(len(total)):
            total[j] += weight * basis[k, j]
    return total


@kernel
def inner(basis: Floats, first: int, second: int) -> float:
    total = 0.0
    for k in range(len(basis)):
        total += basis[k, first] * basis[k, second]
    return total


@kernel
def plan_step(basis: Floats, x: Floats, free: int, length: float) -> Floats:
    """Go `length` Newton steps along the first `free` rows, sliding along each bound that is in the way.

    Returns the move, and leaves it in `PLAN` too.
    """
    d = len(x)
    move = np.zeros(d)
    for k in range(d):
        basis[k, PLAN] = 0.0
    while free > 0:
        descent = combine(basis, free, GRADIENT)
        reach, blocking = length, -1
        for j in range(d):
            if descent[j] != 0.0:
                room = max((x[j] + move[j] - (descent[j] < 0.0)) / descent[j], 0.0)
                if room < reach:
                    reach, blocking = room, j
        for j in range(d):
            move[j] -= reach * descent[j]
        for k in range(free):
            basis[k, PLAN] -= reach * basis[k, GRADIENT]
        if blocking < 0:
            break
        move[blocking] = (descent[blocking] < 0.0) - x[blocking]
        hold(basis, free, blocking)
        free -= 1
        length -= reach
    return move


@kernel
def update(basis: Floats) -> None:
    """BFGS, for the step `TAKEN` over which the gradient changed by `CHANGE` to `GRADIENT`.

    If the step met less curvature than the model had, the other directions grow by a power of that ratio.
    """
    d = len(basis)
    ss, sy, sg = inner(basis, TAKEN, TAKEN), inner(basis, TAKEN, CHANGE), inner(basis, TAKEN, GRADIENT)
    damping = max(_LEAST_CURVATURE * abs(sg - sy) - sy, 0.0)
    sy += damping
    if not (sy > 0.0 and ss > 0.0):
        return
    stretch = min(max(ss / sy, 1.0), 100.0) ** 0.25
    step = combine(basis, d, TAKEN)
    for k in range(d):
        s = basis[k, TAKEN]
        y = basis[k, CHANGE] + damping * s / ss
        weight = s / (math.sqrt(sy) * math.sqrt(ss)) - stretch * y / sy
        for j in range(d):
            basis[k, j] = stretch * basis[k, j] + weight * step[j]
        basis[k, GRADIENT] = stretch * basis[k, GRADIENT] + weight * sg
