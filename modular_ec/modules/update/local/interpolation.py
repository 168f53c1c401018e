"""A quadratic model that interpolates its points with the least change of Hessian (Powell 2004).

Coordinates are those of a metric, from a base point, and of order 1. `inverse` inverts the interpolation
system, whose unknowns are a constant, d slopes and one weight for each point. `model` holds those unknowns;
the Hessian is `hessian` plus each point's outer product times its weight.
"""

import numpy as np

from modular_ec.compiled import Floats, lean_kernel, summing_kernel
from modular_ec.modules.update.vectors import dot


@summing_kernel
def times(matrix: Floats, vector: Floats) -> Floats:
    """The product with the square corner of the matrix that fits the vector."""
    product = np.empty(len(vector))
    for i in range(len(vector)):
        total = 0.0
        for j in range(len(vector)):
            total += matrix[i, j] * vector[j]
        product[i] = total
    return product


@lean_kernel
def add_weighted(product: Floats, points: Floats, weights: Floats, vector: Floats) -> None:
    """Add the product of the vector with the Hessian that these weights of the points stand for."""
    for i in range(len(points)):
        factor = 0.0
        for j in range(len(vector)):
            factor += points[i, j] * vector[j]
        factor *= weights[i]
        for j in range(len(vector)):
            product[j] += factor * points[i, j]


@summing_kernel
def curve(hessian: Floats, points: Floats, model: Floats, vector: Floats) -> Floats:
    """The model's Hessian times a vector."""
    product = times(hessian, vector)
    add_weighted(product, points, model[len(vector) + 1 :], vector)
    return product


@lean_kernel
def release(hessian: Floats, points: Floats, model: Floats, row: int) -> None:
    """Move a point's share of the Hessian into the matrix."""
    d = len(hessian)
    for j in range(d):
        factor = model[d + 1 + row] * points[row, j]
        for k in range(d):
            hessian[j, k] += factor * points[row, k]
    model[d + 1 + row] = 0.0


@summing_kernel
def column(points: Floats, u: Floats) -> Floats:
    """What a point at `u` would add to the interpolation system."""
    d = len(u)
    entries = np.empty(1 + d + len(points))
    entries[0] = 1.0
    for j in range(d):
        entries[1 + j] = u[j]
    for i in range(len(points)):
        total = 0.0
        for j in range(d):
            total += points[i, j] * u[j]
        entries[1 + d + i] = 0.5 * total * total
    return entries


@summing_kernel
def exchange(inverse: Floats, lagrange: Floats, beta: float, slot: int) -> None:
    """Put a point in an old slot of the system, or the next one. `lagrange` is inverse × its column."""
    size = len(lagrange)
    if slot == size:
        for i in range(size):
            factor = lagrange[i] / beta
            for j in range(size):
                inverse[i, j] += factor * lagrange[j]
            inverse[i, size] = inverse[size, i] = -factor
        inverse[size, size] = 1.0 / beta
        return
    alpha, tau = inverse[slot, slot], lagrange[slot]
    sigma = alpha * beta + tau * tau
    old = inverse[slot].copy()
    lagrange[slot] -= 1.0
    for i in range(size):
        first = (alpha * lagrange[i] - tau * old[i]) / sigma
        second = (beta * old[i] + tau * lagrange[i]) / sigma
        for j in range(size):
            inverse[i, j] += first * lagrange[j] - second * old[j]


@summing_kernel
def refit(inverse: Floats, hessian: Floats, points: Floats, rises: Floats, model: Floats) -> bool:
    """Invert the system afresh, and fit the model with the least change from `hessian`. False if singular."""
    count, d = points.shape
    size = 1 + d + count
    system, residuals = np.zeros((size, size)), np.zeros(size)
    for i in range(count):
        entries = column(points, points[i])
        for j in range(size):
            system[1 + d + i, j] = system[j, 1 + d + i] = entries[j]
        residuals[1 + d + i] = rises[i] - 0.5 * dot(points[i], times(hessian, points[i]))
    try:
        fresh = np.linalg.inv(system)
    except Exception:  # numba catches nothing narrower
        return False
    for i in range(size):
        for j in range(size):
            inverse[i, j] = 0.5 * (fresh[i, j] + fresh[j, i])
    fitted = times(inverse, residuals)
    for i in range(size):
        model[i] = fitted[i]
    return True
