"""Distances between the points of a sample, and searches for the nearest point of some kind.

Among equally near points the lowest index wins.
"""

import numpy as np

from modular_ec.compiled import Floats, Integers, kernel

NO_POINT = -1
AXES_PER_PASS = 4
FARTHEST = np.iinfo(np.int64).max


def distance_matrix(x: Floats) -> Floats:
    """Euclidean distances, (n, n). Made from differences, so that close points keep their precision."""
    count, dimension = x.shape
    coordinates = np.zeros((dimension + -dimension % AXES_PER_PASS, count))
    coordinates[:dimension] = x.T
    distances = np.empty((count, count))
    _fill_distances(coordinates, distances)
    return distances


def nearest_neighbours(distances: Floats) -> Integers:
    """The index of each point's nearest other point."""
    np.fill_diagonal(distances, np.inf)
    nearest = distances.argmin(axis=1)
    np.fill_diagonal(distances, 0.0)
    return nearest


def nearest_better(distances: Floats, y: Floats) -> Integers:
    """The index of each point's nearest point with a strictly lower value, or NO_POINT."""
    better = np.empty(len(y), np.int64)
    _fill_nearest_better(distances.view(np.int64), y, better)
    return better


def greedy_tour(distances: Floats, start: int) -> Integers:
    """The order of the points when each step goes to the nearest one not yet visited."""
    tour = np.full(len(distances), start)
    _fill_tour(distances.view(np.int64), np.zeros(len(distances)), tour)
    return tour


@kernel
def _fill_distances(coordinates: Floats, distances: Floats) -> None:
    dimension, count = coordinates.shape
    for point in range(count):
        row = distances[point]
        for other in range(count):
            row[other] = 0.0
        for first in range(0, dimension, AXES_PER_PASS):
            a, b, c, d = (
                coordinates[first],
                coordinates[first + 1],
                coordinates[first + 2],
                coordinates[first + 3],
            )
            a0, b0, c0, d0 = a[point], b[point], c[point], d[point]
            for k in range(count):
                row[k] += ((a[k] - a0) ** 2 + (b[k] - b0) ** 2) + ((c[k] - c0) ** 2 + (d[k] - d0) ** 2)
        for other in range(count):
            row[other] = np.sqrt(row[other])


@kernel
def _nearest_below(row_bits: Integers, levels: Floats, limit: float) -> int:
    """The nearest point whose level is below the limit.

    Non-negative floats order as their bits do, and the compiler vectorises a minimum only over integers.
    """
    shortest = FARTHEST
    for other in range(len(levels)):
        shortest = min(shortest, row_bits[other] | (FARTHEST * (levels[other] >= limit)))
    for other in range(len(levels)):
        if row_bits[other] == shortest and levels[other] < limit:
            return other
    return NO_POINT


@kernel
def _fill_nearest_better(distance_bits: Integers, y: Floats, better: Integers) -> None:
    for point in range(len(y)):
        better[point] = _nearest_below(distance_bits[point], y, y[point])


@kernel
def _fill_tour(distance_bits: Integers, visits: Floats, tour: Integers) -> None:
    for position in range(len(tour) - 1):
        visits[tour[position]] = 1.0
        tour[position + 1] = _nearest_below(distance_bits[tour[position]], visits, 1.0)
