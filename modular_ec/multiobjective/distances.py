"""Distances among points, and subsets that cover them evenly.

`columns` is a set of points transposed, (coordinates, points), so that loops over points use vector
instructions.
"""

import numpy as np

from modular_ec.compiled import Floats, Integers, kernel

_RELAXATIONS = 8


@kernel
def transposed(points: Floats) -> Floats:
    columns = np.empty((points.shape[1], len(points)))
    for i in range(len(points)):
        for j in range(points.shape[1]):
            columns[j, i] = points[i, j]
    return columns


@kernel
def square_distances(columns: Floats, point: Floats, squares: Floats) -> None:
    """Fill `squares` with those from `point` to each column."""
    for i in range(len(squares)):
        squares[i] = 0.0
    for j in range(len(columns)):
        centre = point[j]
        for i in range(len(squares)):
            squares[i] += (columns[j, i] - centre) ** 2


@kernel
def farthest_first(points: Floats, start: Integers, count: int) -> tuple[Integers, float]:
    """`count` distinct rows: those of `start`, then each time the farthest from all before it.

    Also the distance at which the last one was found.
    """
    columns, squares = transposed(points), np.empty(len(points))
    nearest = np.full(len(points), np.inf)
    rows, reach = np.empty(count, np.int64), np.inf
    for k in range(count):
        rows[k] = start[k] if k < len(start) else np.argmax(nearest)
        reach = nearest[rows[k]]
        square_distances(columns, points[rows[k]], squares)
        for i in range(len(points)):
            nearest[i] = min(nearest[i], squares[i])
        nearest[rows[k]] = -1.0
    return rows, np.sqrt(reach)


@kernel
def _relax(points: Floats, handicaps: Floats, rows: Integers, fixed: int) -> None:
    """Lloyd's step: move each row after the first `fixed` to the point nearest the middle of its cell."""
    count, width = points.shape
    columns, squares = transposed(points), np.empty(count)
    nearest, cell = np.full(count, np.inf), np.zeros(count, np.int64)
    for k in range(len(rows)):
        square_distances(columns, points[rows[k]], squares)
        for i in range(count):
            cell[i] = k if squares[i] < nearest[i] else cell[i]
            nearest[i] = min(nearest[i], squares[i])
    for k in range(len(rows)):
        cell[rows[k]] = k
    sums, sizes = np.zeros((len(rows), width)), np.zeros(len(rows))
    for i in range(count):
        sizes[cell[i]] += 1.0
        for j in range(width):
            sums[cell[i], j] += points[i, j]
    least = np.full(len(rows), np.inf)
    for i in range(count):
        k, square = cell[i], handicaps[i]
        for j in range(width):
            square += (points[i, j] - sums[k, j] / sizes[k]) ** 2
        if k >= fixed and square < least[k]:
            least[k], rows[k] = square, i


def covering(points: Floats, handicaps: Floats, kept: Integers, count: int) -> Integers:
    """`count` distinct rows, beginning with `kept`, such that every point has one of them nearby.

    A point's handicap adds to its square distance from the middle of the place that it would stand for.
    """
    rows, _ = farthest_first(points, kept, count)
    for _ in range(_RELAXATIONS):
        _relax(points, handicaps, rows, len(kept))
    return rows
