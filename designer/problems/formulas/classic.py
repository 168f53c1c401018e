"""The functions of the CEC competitions (2005 to 2017)."""

import math

import numpy as np

from designer.problems.formulas.transforms import TURN, following, sine, squared_length, versine
from modular_ec.compiled import Floats, kernel, summing_kernel

# x sin(√|x|) is highest on [−500, 500] at SCHWEFEL_OPTIMUM, where it is SCHWEFEL_HEIGHT.
SCHWEFEL_OPTIMUM = 420.9687463599821
SCHWEFEL_HEIGHT = 418.9828872724338
WEIERSTRASS_OCTAVES = 21
KATSUURA_POWERS = 2.0 ** np.arange(1, 33)
KATSUURA_STEPS = 1.0 / KATSUURA_POWERS


@summing_kernel
def weighted_squares(z: Floats, weights: Floats) -> float:
    total = 0.0
    for i in range(len(z)):
        total += weights[i] * z[i] * z[i]
    return total


@kernel
def schwefel_1_2(z: Floats) -> float:
    total = running = 0.0
    for i in range(len(z)):
        running += z[i]
        total += running * running
    return total


@kernel
def different_powers(z: Floats) -> float:
    total = 0.0
    for i in range(len(z)):
        total += abs(z[i]) ** (2.0 + 4.0 * i / max(len(z) - 1, 1))
    return math.sqrt(total)


@summing_kernel
def ripples(z: Floats) -> float:
    """Σ 1 − cos(2πz)."""
    total = 0.0
    for i in range(len(z)):
        total += versine(z[i])
    return total


@kernel
def ackley(z: Floats) -> float:
    radius = math.sqrt(squared_length(z) / len(z))
    return -20.0 * math.expm1(-0.2 * radius) - math.e * math.expm1(-ripples(z) / len(z))


@kernel
def schaffer_f6(z: Floats) -> float:
    total = 0.0
    for i in range(len(z)):
        square = z[i] ** 2 + following(z, i) ** 2
        total += 0.5 + (sine(math.sqrt(square) / TURN) ** 2 - 0.5) / (1.0 + 0.001 * square) ** 2
    return total


@kernel
def schaffer_f7(z: Floats) -> float:
    pairs = max(len(z) - 1, 1)
    total = 0.0
    for i in range(pairs):
        s = math.sqrt(z[i] ** 2 + following(z, i) ** 2)
        total += math.sqrt(s) * (1.0 + sine(50.0 / TURN * s**0.2) ** 2)
    return (total / pairs) ** 2


@kernel
def zakharov(z: Floats) -> float:
    s = 0.0
    for i in range(len(z)):
        s += 0.5 * (i + 1) * z[i]
    return squared_length(z) + s**2 + s**4


@summing_kernel
def levy(z: Floats) -> float:
    """The paper's w is 1 + z / 4."""
    total = sine(z[0] / 8.0) ** 2 + (z[-1] / 4.0) ** 2 * (1.0 + sine(z[-1] / 4.0) ** 2)
    for i in range(len(z) - 1):
        total += (z[i] / 4.0) ** 2 * (1.0 + 10.0 * sine(z[i] / 8.0 + 1.0 / TURN) ** 2)
    return total


@kernel
def valley(z: float, next_z: float) -> float:
    """One term of Rosenbrock's function at x = z + 1."""
    return 100.0 * (z * (z + 2.0) - next_z) ** 2 + z * z


@kernel
def rosenbrock(z: Floats) -> float:
    total = 0.0
    for i in range(max(len(z) - 1, 1)):
        total += valley(z[i], following(z, i))
    return total


@kernel
def griewank_rosenbrock(z: Floats) -> float:
    total = 0.0
    for i in range(len(z)):
        height = valley(z[i], following(z, i))
        total += height * height / 4000.0 + versine(height / TURN)
    return total


@summing_kernel
def weierstrass(z: Floats) -> float:
    """Σ Σ 2 · 0.5^k sin²(3^k πz), each sine from the one before by sin 3a = 3 sin a − 4 sin³ a."""
    for i in range(len(z)):
        z[i] = sine(0.5 * z[i])
    total = 0.0
    amplitude = 2.0
    for _ in range(WEIERSTRASS_OCTAVES):
        octave = 0.0
        for i in range(len(z)):
            square = min(z[i] * z[i], 1.0)  # rounded above 1, the recurrence would diverge
            octave += square
            z[i] *= 3.0 - 4.0 * square
        total += amplitude * octave
        amplitude *= 0.5
    return total


@summing_kernel
def griewank(z: Floats) -> float:
    product = 1.0
    for i in range(len(z)):
        product *= 1.0 - versine(z[i] / (TURN * math.sqrt(i + 1.0)))
    return squared_length(z) / 4000.0 + (1.0 - product)


@kernel
def rastrigin(z: Floats) -> float:
    return squared_length(z) + 10.0 * ripples(z)


@kernel
def step_rastrigin(z: Floats) -> float:
    for i in range(len(z)):
        if abs(z[i]) > 0.5:
            z[i] = 0.5 * np.rint(2.0 * z[i])
    return rastrigin(z)


@kernel
def schwefel_depth(x: float) -> float:
    return SCHWEFEL_HEIGHT - x * sine(math.sqrt(abs(x)) / TURN)


@kernel
def modified_schwefel(z: Floats) -> float:
    total = 0.0
    for i in range(len(z)):
        x = z[i] + SCHWEFEL_OPTIMUM
        if abs(x) > 500.0:
            total += (abs(x) - 500.0) ** 2 / (10_000.0 * len(z))
            x = math.copysign(500.0 - (abs(x) - 500.0 * np.floor(abs(x) / 500.0)), x)
        total += schwefel_depth(x)
    return total


@summing_kernel
def katsuura(z: Floats) -> float:
    d = len(z)
    log_product = 0.0
    for i in range(d):
        roughness = 0.0
        for j in range(len(KATSUURA_POWERS)):
            stretched = KATSUURA_POWERS[j] * z[i]
            roughness += abs(stretched - np.rint(stretched)) * KATSUURA_STEPS[j]
        log_product += math.log1p((i + 1) * roughness)
    return 10.0 / d**2 * math.expm1(10.0 / d**1.2 * log_product)


@kernel
def happy_cat(z: Floats) -> float:
    """At x = z − 1."""
    square = squared_length(z)
    return math.sqrt(math.sqrt(abs(square - 2.0 * z.sum()))) + 0.5 * square / len(z)


@kernel
def hgbat(z: Floats) -> float:
    """At x = z − 1."""
    square, total = squared_length(z), z.sum()
    return math.sqrt(abs((square - total) * (square - 3.0 * total + 2.0 * len(z)))) + 0.5 * square / len(z)
