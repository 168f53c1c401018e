"""The children of the default MOEA/D."""

import numpy as np

from modular_ec.compiled import Floats, Integers, kernel
from modular_ec.multiobjective import variation
from modular_ec.multiobjective.subproblems import Subproblems
from modular_ec.multiobjective.variation import CENTROID, MATES, PARENTS, SBX, SPARSE
from modular_ec.randomness import Stream, below, uniform

# The chances that a child is mutated, and that a mutation draws its coordinate anew.
_MUTATION, _MUTATION_AFTER_SBX, _RESET = 0.25, 0.8, 0.3


@kernel
def breed(
    stream: Stream,
    own: Subproblems,
    grid: Floats,
    first: int,
    count: int,
    chances: Floats,
    neighbours: int,
    scale: float,
) -> tuple[Floats, Integers]:
    """Children for `count` subproblems in turn from the `first`, and the operator drawn for each."""
    size, dimension = own.points.shape
    children, operators = np.empty((count, dimension)), np.empty(count, np.int64)
    parents = np.empty(PARENTS, np.int64)
    for k in range(count):
        child, operator, draw = children[k], 0, uniform(stream)
        while operator < len(chances) - 1 and draw >= chances[operator]:
            draw -= chances[operator]
            operator += 1
        operators[k], parents[0] = operator, (first + k) % size
        rivals = (size + neighbours - 1) // neighbours if uniform(stream) < variation.LOCAL_CHANCE else 1
        _choose_mates(stream, own.scaled, parents, MATES[operator], rivals)
        if operator == SBX:
            for j in range(dimension):
                child[j], other = own.points[parents[0], j], own.points[parents[1], j]
                if uniform(stream) < 0.5:
                    child[j] = variation.crossed(stream, min(child[j], other), max(child[j], other))[0]
        elif operator == SPARSE:
            variation.sparse(stream, own.points, parents, scale, child)
        elif operator == CENTROID:
            variation.centroid(own.points, parents, scale, child)
        else:
            variation.differential(own.points, parents, operator, scale, child)
        is_mutated = uniform(stream) < (_MUTATION_AFTER_SBX if operator == SBX else _MUTATION)
        snap(child, grid)
        if is_mutated or _is_copy(own.points, parents, child):
            _mutate(stream, child, grid)
    return children, operators


@kernel
def _choose_mates(stream: Stream, scaled: Floats, parents: Integers, mates: int, rivals: int) -> None:
    """Each is the nearest of `rivals` random members, so that no neighbourhoods need keeping up to date."""
    objectives, size = scaled.shape
    for mate in range(1, mates + 1):
        parents[mate], nearest = below(stream, size), np.inf
        for _ in range(rivals):
            other, square = below(stream, size), 0.0
            for j in range(objectives):
                square += (scaled[j, other] - scaled[j, parents[0]]) ** 2
            if 0.0 < square < nearest:
                is_new = True
                for earlier in range(1, mate):
                    is_new &= parents[earlier] != other
                if is_new:
                    parents[mate], nearest = other, square


@kernel
def snap(point: Floats, grid: Floats) -> None:
    """Move each integer variable to the middle of its cell."""
    for j in range(len(point)):
        if grid[j] > 0.0:
            point[j] = (np.floor(min(point[j], 1.0 - 0.5 * grid[j]) / grid[j]) + 0.5) * grid[j]


@kernel
def _is_copy(points: Floats, parents: Integers, child: Floats) -> bool:
    like_own = like_mate = True
    for j in range(len(child)):
        like_own &= child[j] == points[parents[0], j]
        like_mate &= child[j] == points[parents[1], j]
    return like_own or like_mate


@kernel
def _mutate(stream: Stream, child: Floats, grid: Floats) -> None:
    """Change one coordinate, mostly by a small step. An integer moves by one at least."""
    j = below(stream, len(child))
    before = child[j]
    child[j] = uniform(stream) if uniform(stream) < _RESET else variation.mutated(stream, before)
    if abs(child[j] - before) <= grid[j]:
        step = (grid[j] or 0.1 * uniform(stream)) * (1.0 if child[j] > before else -1.0)
        child[j] = before + step if 0.0 <= before + step <= 1.0 else before - step
    snap(child, grid)
