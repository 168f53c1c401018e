"""The BBOB functions (Hansen, Finck, Ros and Auger, 2009) after their first rotation.

The penalty for leaving the box is left out, since no point leaves it.
"""

import math

import numpy as np

from designer.problems.formulas.classic import SCHWEFEL_OPTIMUM, rastrigin, ripples, schwefel_depth
from designer.problems.formulas.transforms import multiply, oscillate, oscillated, skew, squared_length
from modular_ec.compiled import Floats, kernel, summing_kernel

MOST_PEAKS = 101


@kernel
def bueche_rastrigin(z: Floats, stretch: Floats) -> float:
    """f4."""
    for i in range(len(z)):
        z[i] = oscillated(z[i]) * stretch[i] * (10.0 if z[i] > 0.0 and i % 2 == 0 else 1.0)
    return rastrigin(z)


@kernel
def linear_slope(z: Floats, slopes: Floats) -> float:
    """f5: falls towards z = 0 from below and is flat beyond."""
    total = 0.0
    for i in range(len(z)):
        total += slopes[i] * max(-z[i], 0.0)
    return total


@kernel
def attractive_sector(z: Floats, matrix: Floats, work: Floats) -> float:
    """f6."""
    multiply(matrix, z, work)
    total = 0.0
    for i in range(len(z)):
        total += work[i] ** 2 * (1e4 if work[i] > 0.0 else 1.0)
    return oscillated(total) ** 0.9


@kernel
def step_ellipsoid(z: Floats, constants: Floats, work: Floats) -> float:
    """f7. `constants` holds the stretch before rounding, then the matrix after it."""
    d = len(z)
    floor = abs(z[0]) * 1e-4
    for i in range(d):
        stretched = constants[i] * z[i]
        z[i] = np.floor(0.5 + stretched) if abs(stretched) > 0.5 else np.floor(0.5 + 10.0 * stretched) / 10.0
    multiply(constants[d:], z, work)
    return 0.1 * max(floor, squared_length(work[:d]))


@kernel
def sharp_ridge(z: Floats, matrix: Floats, work: Floats) -> float:
    """f13."""
    multiply(matrix, z, work)
    return work[0] ** 2 + 100.0 * math.sqrt(squared_length(work[1 : len(z)]))


@kernel
def irregular_rastrigin(z: Floats, matrix: Floats, work: Floats) -> float:
    """f15."""
    oscillate(z)
    skew(z, 0.2)
    multiply(matrix, z, work)
    return rastrigin(work[: len(z)])


@kernel
def schwefel(z: Floats, stretch: Floats) -> float:
    """f20."""
    total = previous = 0.0
    for i in range(len(z)):
        x = SCHWEFEL_OPTIMUM + 200.0 * stretch[i] * (z[i] + 0.25 * previous)
        total += 0.01 * (schwefel_depth(x) / len(z) + max(abs(x) - 500.0, 0.0) ** 2)
        previous = z[i]
    return total


@summing_kernel
def gallagher(z: Floats, constants: Floats, work: Floats) -> float:
    """f21 and f22.

    `constants` is a flat table with a column per peak, the highest first. Its rows are the logarithms of the
    heights and then, for each variable, the centres and the curvatures.
    """
    d = len(z)
    peaks = len(constants) // (2 * d + 1)
    highest = constants[0]
    for i in range(d):
        highest -= constants[(2 * i + 2) * peaks] * z[i] * z[i]
    if highest < constants[peaks - 1]:  # otherwise above the summit of the second highest, which comes last
        for k in range(peaks):
            work[k] = constants[k]
        for i in range(d):
            position, centres = z[i], (2 * i + 1) * peaks
            for k in range(peaks):
                distance = position - constants[np.uint64(centres + k)]
                work[k] -= constants[np.uint64(centres + peaks + k)] * distance * distance
        for k in range(1, peaks):
            highest = max(highest, work[k])
    return oscillated(-10.0 * math.expm1(highest - constants[0])) ** 2


@kernel
def lunacek(z: Floats, matrix: Floats, work: Floats) -> float:
    """f24. The published s is negative in one dimension, which therefore takes the s of two."""
    d = len(z)
    s = 1.0 - 1.0 / (2.0 * math.sqrt(max(d, 2) + 20.0) - 8.2)
    separation = 2.5 + math.sqrt((2.5**2 - 1.0) / s)
    far_funnel = float(d)
    for i in range(d):
        z[i] *= 2.0
        far_funnel += s * (z[i] + separation) ** 2
    multiply(matrix, z, work)
    return min(squared_length(z), far_funnel) + 10.0 * ripples(work[:d])
