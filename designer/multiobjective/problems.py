"""Problems with a known front, on the unit box, and the eight that MA-DAC was published on.

DTLZ is by Deb, Thiele, Laumanns and Zitzler (2005), and WFG by Huband, Hingston, Barone and While (2006).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from modular_ec.compiled import Floats, kernel
from modular_ec.multiobjective.variation import clipped
from modular_ec.multiobjective.weights import divisions_for, inner_layer, lattice

BENCHMARKS = ("DTLZ2", "DTLZ4", "WFG4", "WFG5", "WFG6", "WFG7", "WFG8", "WFG9")
DTLZ2, DTLZ4, WFG4, WFG5, WFG6, WFG7, WFG8, WFG9 = range(len(BENCHMARKS))
TRAINING_BENCHMARKS = ("DTLZ2", "WFG4", "WFG6")
MOST_OBJECTIVES = 10

_DISTANCE_VARIABLES = 10
_MOST_REFERENCE_POINTS = 1000
_OPTIMUM = 0.35


@dataclass(frozen=True, eq=False)
class Problem:
    """`evaluate` maps (k, dimension) points of the unit box to (k, objectives) costs.

    `front` samples the true front. Rewards and scores need it; the default algorithm's state does not.
    """

    name: str
    dimension: int
    evaluate: Callable[[Floats], Floats]
    front: Floats

    @property
    def objectives(self) -> int:
        return self.front.shape[1]


@cache
def benchmark(name: str, objectives: int) -> Problem:
    """With `objectives` − 1 position variables and ten distance variables."""
    if name not in BENCHMARKS:
        raise ValueError(f"the problem must be one of {', '.join(BENCHMARKS)}, not {name!r}")
    if not 2 <= objectives <= MOST_OBJECTIVES:
        raise ValueError(f"objectives must be from 2 to {MOST_OBJECTIVES}, not {objectives!r}")
    kind = BENCHMARKS.index(name)
    front = np.maximum(_reference_weights(objectives), 1e-6)
    front /= np.linalg.norm(front, axis=1, keepdims=True)
    if kind >= WFG4:
        front *= 2 * np.arange(1, objectives + 1)
    return Problem(name, objectives - 1 + _DISTANCE_VARIABLES, partial(_evaluate, kind, objectives), front)


def _reference_weights(objectives: int) -> Floats:
    """The finest lattice that fits and, if that has no inner points, the finest inner layer that does."""
    divisions = divisions_for(objectives, _MOST_REFERENCE_POINTS + 1) - 1
    outer = lattice(objectives, divisions)
    inner = divisions_for(objectives, _MOST_REFERENCE_POINTS + 1 - len(outer)) - 1
    if divisions >= objectives or not inner:
        return outer
    return np.vstack([outer, inner_layer(lattice(objectives, inner))])


@kernel
def _evaluate(kind: int, objectives: int, points: Floats) -> Floats:
    costs, work = np.empty((len(points), objectives)), np.empty(points.shape[1])
    for i in range(len(points)):
        evaluate_one(kind, points[i], costs[i], work)
    return costs


@kernel
def evaluate_one(kind: int, x: Floats, f: Floats, y: Floats) -> None:
    """Write the costs into `f`. `y` is working memory as long as `x`."""
    k, g = len(f) - 1, 0.0
    if kind >= WFG4:
        _transform(kind, k, x, y)
    for i in range(k, len(x)):
        g += y[i] if kind >= WFG4 else (x[i] - 0.5) ** 2
    if kind in (WFG6, WFG9):
        for i in range(k, len(x)):
            for j in range(k, i):
                g += 2.0 * abs(y[i] - y[j])
        g /= 55.0
    elif kind >= WFG4:
        g /= len(x) - k
    product = 1.0
    for i in range(k):
        angle = 0.5 * math.pi * (y[i] if kind >= WFG4 else x[i] ** 100 if kind == DTLZ4 else x[i])
        sine, cosine = math.sin(angle), math.cos(angle)
        f[k - i] = product * (cosine if kind >= WFG4 else sine)
        product *= sine if kind >= WFG4 else cosine
    f[0] = product
    for j in range(len(f)):
        f[j] = g + 2.0 * (j + 1) * f[j] if kind >= WFG4 else (1.0 + g) * f[j]


@kernel
def _transform(kind: int, k: int, x: Floats, y: Floats) -> None:
    count, earlier, later = len(x), 0.0, 0.0
    for value in x:
        later += value
    for i in range(count):
        value, is_distance = x[i], i >= k
        later -= value
        if (kind == WFG7 and not is_distance) or (kind == WFG9 and i < count - 1):
            value = _biased(value, clipped(later / (count - 1 - i)))
        elif kind == WFG8 and is_distance:
            value = _biased(value, earlier / i)
        if kind == WFG4 or (kind == WFG9 and is_distance):
            value = _multimodal(value, 10.0 if kind == WFG4 else 95.0)
        elif kind in (WFG5, WFG9):
            value = _deceptive(value)
        elif is_distance:
            value = abs(value - _OPTIMUM) / abs(math.floor(_OPTIMUM - value) + _OPTIMUM)
        y[i] = clipped(value)
        earlier += x[i]


@kernel
def _multimodal(y: float, hill: float) -> float:
    q = abs(y - _OPTIMUM) / (2.0 * (math.floor(_OPTIMUM - y) + _OPTIMUM))
    return (1.0 + math.cos(122.0 * math.pi * (0.5 - q)) + 4.0 * hill * q * q) / (hill + 2.0)


@kernel
def _deceptive(y: float) -> float:
    a, b, c = _OPTIMUM, 0.001, 0.05
    left = math.floor(y - a + b) * (1.0 - c + (a - b) / b) / (a - b)
    right = math.floor(a + b - y) * (1.0 - c + (1.0 - a - b) / b) / (1.0 - a - b)
    return 1.0 + (abs(y - a) - b) * (left + right + 1.0 / b)


@kernel
def _biased(y: float, u: float) -> float:
    c = 0.98 / 49.98
    return y ** (0.02 + 49.98 * (c - (1.0 - 2.0 * u) * abs(math.floor(0.5 - u) + c)))
