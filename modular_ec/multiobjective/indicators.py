"""How good a set of costs is, as one number."""

import moocore
import numpy as np
from numpy.typing import ArrayLike

from modular_ec.compiled import Floats, kernel
from modular_ec.multiobjective.distances import square_distances, transposed

# Exact hypervolume takes time exponential in the number of objectives.
MOST_EXACT_OBJECTIVES = 6


def hypervolume(costs: Floats, reference: ArrayLike) -> float:
    """The volume that the costs dominate, up to the `reference` point. Higher is better.

    Rows that are not finite add nothing. Beyond `MOST_EXACT_OBJECTIVES` it is a deterministic estimate.
    """
    corner = np.broadcast_to(np.asarray(reference, float), costs.shape[1:])
    inside = costs[(np.isfinite(costs) & (costs < corner)).all(axis=1)]
    if not len(inside):
        return 0.0
    if costs.shape[1] <= MOST_EXACT_OBJECTIVES:
        return float(moocore.hypervolume(inside, ref=corner))
    return float(moocore.hv_approx(inside, ref=corner))


def igd(costs: Floats, front: Floats) -> float:
    """Inverted generational distance: the mean, over `front`, of the way to the nearest of `costs`."""
    if costs.shape[1] != front.shape[1]:
        raise ValueError(f"the costs have {costs.shape[1]} objectives and the front has {front.shape[1]}")
    return _igd(np.ascontiguousarray(costs, float), np.ascontiguousarray(front, float))


def normalised_igd(costs: Floats, front: Floats) -> float:
    """IGD in units of the front's range in each objective."""
    span = np.ptp(front, axis=0)
    span = np.where(span > 0, span, 1.0)
    return igd(costs / span, front / span)


@kernel
def _igd(costs: Floats, front: Floats) -> float:
    """Training takes it at every generation, and moocore's loop is not vectorised."""
    columns, squares, nearest = transposed(front), np.empty(len(front)), np.full(len(front), np.inf)
    for row in range(len(costs)):
        square_distances(columns, costs[row], squares)
        for i in range(len(front)):
            nearest[i] = squares[i] if squares[i] < nearest[i] else nearest[i]
    total = 0.0
    for square in nearest:
        total += np.sqrt(square)
    return total / len(front)
