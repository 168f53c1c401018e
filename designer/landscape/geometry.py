"""Distances between the points of a sample."""

import numpy as np

from modular_ec.compiled import Floats, Integers, kernel


def distance_matrix(x: Floats) -> Floats:
    """Euclidean distances, (n, n). Made from differences, so that close points keep their precision."""
    distances = np.empty((len(x), len(x)))
    _fill_distances(np.ascontiguousarray(x.T), distances)
    return distances


@kernel
def _fill_distances(coordinates: Floats, distances: Floats) -> None:
    dimension, count = coordinates.shape
    for point in range(count):
        row = distances[point]
        for other in range(count):
            row[other] = 0.0
        for axis in range(dimension):
            along_axis = coordinates[axis]
            own = along_axis[point]
            for other in range(count):
                step = along_axis[other] - own
                row[other] += step * step
        for other in range(count):
            row[other] = np.sqrt(row[other])


def nearest_neighbours(distances: Floats) -> Integers:
    """The index of each point's nearest other point; the lowest index among equally near ones."""
    np.fill_diagonal(distances, np.inf)
    nearest = distances.argmin(axis=1)
    np.fill_diagonal(distances, 0.0)
    return nearest
