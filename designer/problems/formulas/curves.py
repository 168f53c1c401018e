"""Least-squares fits of a sum of curves to data that known parameters made.

Parameters lie in [−5, 5]. The data are equally spaced in time from 0 to 1, so an exponential is a running
product. Parameters left over after the last whole curve are the coefficients of a polynomial baseline.
"""

import math

from designer.problems.formulas.transforms import sine
from modular_ec.compiled import Floats, kernel, summing_kernel

EXPONENTIALS, SIGMOIDS, SINUSOIDS = range(3)


@kernel
def data_count(dimension: int) -> int:
    return 2 * dimension + 8


@kernel
def predict(shape: int, parameters: Floats, prediction: Floats) -> None:
    d = len(parameters)
    count = data_count(d)
    step = 1.0 / (count - 1)
    per_curve = 2 if shape == EXPONENTIALS else 3
    used = d - d % per_curve
    for k in range(count):
        baseline = 0.0
        for i in range(used, d):
            baseline = baseline * k * step + parameters[i]
        prediction[k] = baseline
    for i in range(0, used, per_curve):
        amplitude = 6.0 + parameters[i]
        rate = 3.0 * math.exp(0.45 * parameters[i + 1])  # from 0.3 to 28
        if shape == SINUSOIDS:
            turns_per_step = step * (0.5 + 0.025 * count * (5.0 + parameters[i + 1]))
            phase = 0.1 * parameters[i + 2]
            for k in range(count):
                prediction[k] += amplitude * sine(phase + k * turns_per_step)
        elif shape == SIGMOIDS:
            decay = math.exp(3.0 * rate * (0.5 + 0.1 * parameters[i + 2]))
            ratio = math.exp(-3.0 * rate * step)
            for k in range(count):
                prediction[k] += amplitude / (1.0 + decay)
                decay *= ratio
        else:
            ratio = math.exp(-rate * step)
            for k in range(count):
                prediction[k] += amplitude
                amplitude *= ratio


@summing_kernel
def misfit(z: Floats, constants: Floats, work: Floats) -> float:
    """`constants` holds the true parameters, the data, and last the shape of the curves."""
    d = len(z)
    for i in range(d):
        z[i] += constants[i]
    predict(int(constants[-1]), z, work)
    total = 0.0
    for k in range(data_count(d)):
        total += (work[k] - constants[d + k]) ** 2
    return total
