"""Weight vectors: rows that are not negative and sum to 1."""

import itertools
import math

import numpy as np
from scipy.spatial.distance import cdist

from modular_ec.compiled import Floats, Integers
from modular_ec.multiobjective.distances import farthest_first

_CANDIDATES_PER_WEIGHT = 8


def lattice(objectives: int, divisions: int) -> Floats:
    """Every weight vector whose entries are multiples of 1 / divisions (Das and Dennis, 1998)."""
    slots = divisions + objectives - 1
    bars = np.array(list(itertools.combinations(range(slots), objectives - 1)))
    return (np.diff(bars, axis=1, prepend=-1, append=slots) - 1) / divisions


def inner_layer(weights: Floats) -> Floats:
    """The weights moved halfway to the centre: a coarse lattice has points on the boundary only."""
    return (weights + 1 / weights.shape[1]) / 2


def divisions_for(objectives: int, count: int) -> int:
    """Those of the coarsest lattice that has at least `count` points."""
    return next(h for h in itertools.count(1) if math.comb(h + objectives - 1, h) >= count)


def spread_weights(objectives: int, count: int) -> Floats:
    """`count` evenly spread weights, with every corner if there is room. One alone is the centre."""
    if objectives < 2 or count < 1:
        raise ValueError(f"weights need 2 or more objectives and a count above 0, not {objectives}, {count}")
    centre = np.full((1, objectives), 1 / objectives)
    if count == 1:
        return centre
    divisions = divisions_for(objectives, count)
    if len(exact := lattice(objectives, divisions)) == count:
        return exact
    fine = lattice(objectives, divisions_for(objectives, _CANDIDATES_PER_WEIGHT * count))
    candidates = np.vstack([np.eye(objectives), centre, fine, inner_layer(exact)])
    rows, _ = farthest_first(candidates, np.arange(objectives + 1), count)
    return candidates[rows]


def neighbourhoods(weights: Floats, size: int) -> Integers:
    """For each weight the rows of the `size` nearest, nearest first and itself among them."""
    # Rounded, so that a lattice's ties fall the same way on every machine.
    squares = cdist(weights, weights, "sqeuclidean").round(12)
    np.fill_diagonal(squares, -1.0)
    return np.ascontiguousarray(np.argsort(squares, axis=1, kind="stable")[:, :size])
