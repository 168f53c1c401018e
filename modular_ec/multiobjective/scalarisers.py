"""One cost from several. Each takes `gaps`, the costs less the ideal point, and `weights`.

Objectives lie along the last axis, and the other axes broadcast.
"""

from collections.abc import Callable

import numpy as np

from modular_ec.compiled import Floats

# With a weight of zero, an objective could be as bad as it likes.
LEAST_WEIGHT = 1e-4
PBI_PENALTY = 5.0


def linear(gaps: Floats, weights: Floats) -> Floats:
    return np.sum(gaps * weights, axis=-1)


def chebyshev(gaps: Floats, weights: Floats) -> Floats:
    return np.max(gaps * np.maximum(weights, LEAST_WEIGHT), axis=-1)


def pbi(gaps: Floats, weights: Floats, penalty: float = PBI_PENALTY) -> Floats:
    """Penalty-based boundary intersection (Zhang and Li, 2007): the way along the ray, and off it."""
    ray = weights / np.linalg.norm(weights, axis=-1, keepdims=True)
    along = np.sum(gaps * ray, axis=-1, keepdims=True)
    return along[..., 0] + penalty * np.linalg.norm(gaps - along * ray, axis=-1)


SCALARISERS: dict[str, Callable[[Floats, Floats], Floats]] = {
    "linear": linear,
    "chebyshev": chebyshev,
    "pbi": pbi,
}
