"""Pieces that several formulas share. BBOB's transforms are those of Hansen, Finck, Ros and Auger (2009)."""

import math

import numpy as np

from modular_ec.compiled import Floats, kernel, summing_kernel

TURN = 2.0 * math.pi
# Taylor's series of sin(2πt) / t in t², highest power first. Its remainder on a quarter turn is 1e-18.
SINE_SERIES = tuple((-1) ** k * TURN ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(10, -1, -1))


@kernel
def sine(turns: float) -> float:
    """sin(2π · turns). It has no branches, so loops over it use vector instructions."""
    rest = turns - np.rint(turns)
    t = math.copysign(min(abs(rest), 0.5 - abs(rest)), rest)
    total = 0.0
    for coefficient in SINE_SERIES:
        total = total * (t * t) + coefficient
    return total * t


@kernel
def versine(turns: float) -> float:
    """1 − cos(2π · turns), accurate near 0."""
    return 2.0 * sine(0.5 * turns) ** 2


@kernel
def following(z: Floats, i: int) -> float:
    """The variable after the i-th; after the last comes the first."""
    return z[i + 1] if i + 1 < len(z) else z[0]


@kernel
def oscillated(x: float) -> float:
    """BBOB's T_osz."""
    if x == 0.0:
        return 0.0
    turns = math.log(abs(x)) / TURN
    c1, c2 = (10.0, 7.9) if x > 0.0 else (5.5, 3.1)
    return x * math.exp(0.049 * (sine(c1 * turns) + sine(c2 * turns)))


@kernel
def oscillate(z: Floats) -> None:
    for i in range(len(z)):
        z[i] = oscillated(z[i])


@kernel
def skew(z: Floats, beta: float) -> None:
    """BBOB's T_asy."""
    for i in range(1, len(z)):
        if z[i] > 0.0:
            z[i] **= 1.0 + beta * i / (len(z) - 1) * math.sqrt(z[i])


@summing_kernel
def multiply(matrix: Floats, z: Floats, product: Floats) -> None:
    """Write matrix @ z to the start of `product`. `matrix` starts with a square matrix, row after row."""
    d = len(z)
    for i in range(d):
        total = 0.0
        for j in range(d):
            total += matrix[np.uint64(i * d + j)] * z[j]  # unsigned: no check for a negative index
        product[i] = total


@summing_kernel
def squared_length(z: Floats) -> float:
    total = 0.0
    for i in range(len(z)):
        total += z[i] * z[i]
    return total
