"""MOEA/D as MA-DAC was published on it (Xue et al., 2022): raw objectives, and one child at a time.

The caller evaluates each child between `conceive` and `replace`, so its loop can be compiled too.
"""

from typing import NamedTuple

import numpy as np

from modular_ec.compiled import Floats, Integers, kernel
from modular_ec.multiobjective import variation
from modular_ec.multiobjective.distances import square_distances, transposed
from modular_ec.multiobjective.pareto import non_dominated
from modular_ec.multiobjective.scalarisers import LEAST_WEIGHT
from modular_ec.multiobjective.variation import MATES, SBX
from modular_ec.randomness import Stream, below, uniform

POPULATION = 210
_ELITE = 315
_MOVED = 10
_MOST_REPLACED = 2


class Population(NamedTuple):
    """Row i is subproblem i with its member. `nearest` lists its neighbours, nearest first."""

    points: Floats
    costs: Floats
    weights: Floats
    nearest: Integers
    ideal: Floats


@kernel
def fill_pool(stream: Stream, nearest: Integers, i: int, size: int, with_own: bool, pool: Integers) -> int:
    """Write whom subproblem `i` mates with and may replace into `pool`, and return how many they are."""
    is_local, count = uniform(stream) < variation.LOCAL_CHANCE, 0
    for k in range(size if is_local else len(nearest)):
        pool[count] = nearest[i, k] if is_local else k
        count += with_own or pool[count] != i
    return count


@kernel
def _draw(stream: Stream, pool: Integers, k: int) -> int:
    """Step `k` of shuffling the pool."""
    other = k + below(stream, len(pool) - k)
    pool[k], pool[other] = pool[other], pool[k]
    return pool[k]


@kernel
def conceive(
    stream: Stream,
    points: Floats,
    parents: Integers,
    pool: Integers,
    operator: int,
    scale: float,
    brood: Floats,
) -> None:
    """Breed from the member `parents[0]`: two rows of `brood` by SBX, or one by another operator."""
    dimension = points.shape[1]
    for k in range(MATES[operator]):
        parents[k + 1] = _draw(stream, pool, k)
    if operator == SBX:
        for j in range(dimension):
            first, second = points[parents[0], j], points[parents[1], j]
            # As in the authors' code, a coordinate in which the second parent is the lower is not crossed.
            if uniform(stream) < 0.5 and second > first:
                first, second = variation.crossed(stream, first, second)
            brood[0, j], brood[1, j] = first, second
    else:
        variation.differential(points, parents, operator, scale, brood[0])
    for k in range(len(brood)):
        for j in range(dimension):
            if uniform(stream) * dimension < 1.0:
                brood[k, j] = variation.mutated(stream, brood[k, j])


@kernel
def replace(stream: Stream, own: Population, pool: Integers, point: Floats, costs: Floats) -> float:
    """Overwrite members of the pool that the child beats. Returns the sum of the relative improvements."""
    for j in range(len(costs)):
        own.ideal[j] = min(own.ideal[j], costs[j])
    replaced, improvement = 0, 0.0
    for k in range(len(pool)):
        i, old, new = _draw(stream, pool, k), 0.0, 0.0
        for j in range(len(costs)):
            weight = max(own.weights[i, j], LEAST_WEIGHT)
            old = max(old, weight * (own.costs[i, j] - own.ideal[j]))
            new = max(new, weight * (costs[j] - own.ideal[j]))
        if new < old:
            for j in range(len(point)):
                own.points[i, j] = point[j]
            for j in range(len(costs)):
                own.costs[i, j] = costs[j]
            replaced, improvement = replaced + 1, improvement + 1.0 - new / old
            if replaced == _MOST_REPLACED:
                break
    return improvement


@kernel
def sparsity(costs: Floats, among: Floats, skipped: int) -> Floats:
    """For each row, the product of its distances to the m nearest of `among`, after `skipped` nearer ones."""
    columns, squares = transposed(costs), np.empty(len(costs))
    least = np.full((costs.shape[1] + skipped, len(costs)), np.inf)
    for other in among:
        square_distances(columns, other, squares)
        for rank in range(len(least)):
            for i in range(len(costs)):
                held, square = least[rank, i], squares[i]
                least[rank, i], squares[i] = min(held, square), max(held, square)
    products = np.ones(len(costs))
    for rank in range(skipped, len(least)):
        for i in range(len(costs)):
            products[i] *= np.sqrt(least[rank, i])
    return products


def elite_rows(costs: Floats) -> Integers:
    """The non-dominated rows, or the sparsest of them if they are too many."""
    rows = non_dominated(costs)
    if len(rows) <= _ELITE:
        return rows
    return rows[np.argsort(-sparsity(costs[rows], costs[rows], 1), kind="stable")[:_ELITE]]


def adapt_weights(own: Population, elite_points: Floats, elite_costs: Floats) -> None:
    """Swap the most crowded members for the elite's sparsest points, each with a weight aimed at it.

    The caller rebuilds the neighbourhoods.
    """
    count = min(_MOVED, len(elite_costs))
    crowded, kept = np.split(np.argsort(sparsity(own.costs, own.costs, 1), kind="stable"), [count])
    added = np.argsort(-sparsity(elite_costs, own.costs[kept], 0), kind="stable")[:count]
    gaps = elite_costs[added] - own.ideal
    inverse = 1 / np.where(gaps < np.finfo(float).eps, 1.0, gaps)
    own.points[crowded], own.costs[crowded] = elite_points[added], elite_costs[added]
    own.weights[crowded] = inverse / inverse.sum(axis=1, keepdims=True)
