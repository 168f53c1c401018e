"""Textbook functions that only the held-out classes use."""

import math

from designer.problems.formulas.transforms import TURN, following, sine, squared_length, versine
from modular_ec.compiled import Floats, kernel

STYBLINSKI_TANG_OPTIMUM = -2.903534027771177  # the lowest root of 4x³ − 32x + 5


@kernel
def styblinski_tang(z: Floats) -> float:
    """½ Σ x⁴ − 16x² + 5x, expanded about its optimum."""
    x = STYBLINSKI_TANG_OPTIMUM
    total = 0.0
    for i in range(len(z)):
        total += 0.5 * z[i] ** 2 * (z[i] ** 2 + 4.0 * x * z[i] + 6.0 * x * x - 16.0)
    return total


@kernel
def dixon_price(z: Floats, optimum: Floats) -> float:
    total = z[0] ** 2
    for i in range(1, len(z)):
        total += (i + 1) * (2.0 * z[i] * (z[i] + 2.0 * optimum[i]) - z[i - 1]) ** 2
    return total


@kernel
def salomon(z: Floats) -> float:
    radius = math.sqrt(squared_length(z))
    return versine(radius) + 0.1 * radius


@kernel
def alpine(z: Floats) -> float:
    total = 0.0
    for i in range(len(z)):
        total += abs(z[i] * (sine(z[i] / TURN) + 0.1))
    return total


@kernel
def schwefel_2_21(z: Floats) -> float:
    largest = 0.0
    for i in range(len(z)):
        largest = max(largest, abs(z[i]))
    return largest


@kernel
def bohachevsky(z: Floats) -> float:
    total = 0.0
    for i in range(max(len(z) - 1, 1)):
        next_z = following(z, i)
        total += z[i] ** 2 + 2.0 * next_z**2 + 0.3 * versine(1.5 * z[i]) + 0.4 * versine(2.0 * next_z)
    return total
