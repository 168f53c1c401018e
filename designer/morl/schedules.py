"""How MORL/D's weights move between rounds. Points are returns in units of each objective's span."""

import numpy as np

from modular_ec.compiled import Floats

_ADAPTATION = 1.1
_SAME_POINT = 1e-6
_LEAST_MOVABLE_WEIGHT = 0.01
_CORNERS_RATED_PER_WEIGHT = 3


def adapted_weights(weights: Floats, points: Floats, front: Floats) -> Floats:
    """Pareto simulated annealing (Czyżak and Jaszkiewicz, 1998): away from the nearest other point.

    `points` has a row for each weight: what its policy achieves.
    """
    moved = np.maximum(weights, _LEAST_MOVABLE_WEIGHT)
    for row, point in enumerate(points):
        squares = np.square(front - point).sum(axis=1)
        if (is_other := squares > _SAME_POINT).any():
            nearest = front[is_other][squares[is_other].argmin()]
            moved[row] *= np.where(point >= nearest, _ADAPTATION, 1 / _ADAPTATION)
    return moved / moved.sum(axis=1, keepdims=True)


def corner_weights(front: Floats) -> Floats:
    """The vertices of the surface max over v of w·v: the weights at which the best point changes."""
    from scipy.spatial import HalfspaceIntersection

    front = front - front.max(axis=0)
    free = front.shape[1] - 1
    # The unknowns are all weights but the last, and the height. A row (a, b) says a·x + b ≤ 0.
    above_points = np.column_stack([front[:, :-1] - front[:, -1:], -np.ones(len(front)), front[:, -1]])
    not_negative = -np.eye(free, free + 2)
    sum_and_lid = [[*np.ones(free), 0.0, -1.0], [*np.zeros(free), 1.0, -2.0]]
    inside = np.append(np.full(free, 1 / (free + 1)), 1.0)
    vertices = HalfspaceIntersection(
        np.vstack([above_points, not_negative, sum_and_lid]), inside
    ).intersections
    weights = vertices[vertices[:, -1] < 1.0, :-1]
    weights = np.maximum(np.column_stack([weights, 1 - weights.sum(axis=1)]), 0.0)
    return np.unique(weights.round(9), axis=0)


def supporting_weights(
    weights: Floats, tried: Floats, front: Floats, generator: np.random.Generator
) -> Floats:
    """Optimistic linear support (Roijers et al., 2015): the corners that may hide the greatest gain.

    The bound takes the front to be optimal at the `tried` weights. Each corner replaces the nearest weight,
    so that a learner keeps to its region.
    """
    from scipy.optimize import linprog

    corners = generator.permutation(corner_weights(front))[: _CORNERS_RATED_PER_WEIGHT * len(weights)]
    if len(corners) > len(weights):
        known, bounds = (tried @ front.T).max(axis=1), [(None, best + 1.0) for best in front.max(axis=0)]
        hopes = -np.array([linprog(-corner, tried, known, bounds=bounds).fun for corner in corners])
        gains = (hopes - (corners @ front.T).max(axis=1)).round(9)
        corners = corners[np.argsort(-gains, kind="stable")[: len(weights)]]
    moved, free = weights.copy(), list(range(len(weights)))
    for corner in corners:
        moved[free.pop(int(np.square(weights[free] - corner).sum(axis=1).argmin()))] = corner
    return moved
