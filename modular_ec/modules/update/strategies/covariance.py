"""Covariance matrix adaptation with diagonal decoding (Akimoto and Hansen 2020), on a Cholesky factor.

The covariance is D·C·D: the search's deviations D learn fast while the correlations C are weak.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from modular_ec.compiled import Floats, Integers, kernel, summing_kernel
from modular_ec.modules.update.strategies.search import (
    Search,
    accumulate,
    adapt_step,
    close_generation,
    effective_number,
    move_mean,
    new_search,
    points,
    ranking,
    recombine,
)
from modular_ec.modules.update.strategies.triangular import factorise, solve, solve_transposed
from modular_ec.modules.update.vectors import dot
from modular_ec.randomness import Stream, normals

if TYPE_CHECKING:
    from modular_ec.branch import Branch

Tuning = tuple[float, float, float, float]
"""The step rate, step bias, path rate and covariance rate."""

_LEAST_PIVOT = 1e-15
_SHAPE_RIDGE = 1e-11
_LARGEST_DAMPING = 30.0


class Rates(NamedTuple):
    """c₁, c_μ and c_c, and the factor on the negative weights."""

    rank_one: float
    rank_mu: float
    path: float
    negative: float


class Gaussian(NamedTuple):
    """`white` holds the steps before `factor` correlates them. Both matrices are empty if C = I for good.

    `axes` tracks the longest and shortest axis of C by power iteration, and `condition` holds their ratio.
    `step_mass` makes the mean's step standard normal under random selection.
    """

    search: Search
    white: Floats
    correlation: Floats
    factor: Floats
    path: Floats
    diagonal_path: Floats
    axes: Floats
    condition: Floats
    rates: Rates
    diagonal_rates: Rates
    step_mass: float
    is_mirrored: bool


def split_shape(shape: Floats | None, n: int, is_full: bool) -> tuple[Floats, Floats]:
    """The scales of a handed-over shape, and the factor of its correlations if they are definite."""
    identity = np.eye(n if is_full else 0)
    if shape is None:
        return np.ones(n), identity
    scales, factor = np.sqrt(np.maximum(np.diag(shape), _LEAST_PIVOT)), identity.copy()
    if is_full:
        correlation = shape / np.outer(scales, scales)
        np.fill_diagonal(correlation, 1.0 + _SHAPE_RIDGE)
        if factorise(correlation, factor, _LEAST_PIVOT):
            return scales, factor
    return scales, identity


def new_gaussian(branch: Branch, *, is_full: bool, is_active: bool, is_mirrored: bool) -> Gaussian:
    n = branch.arena.dimension
    scales, factor = split_shape(branch.shape, n, is_full)
    search = new_search(branch, scales)
    # Mirrored steps cancel in part when both are selected.
    cancelled = is_mirrored * (1.0 - 1.0 / search.mass) / (len(search.weights) - 1)
    return Gaussian(
        search=search,
        white=np.zeros_like(search.steps),
        correlation=factor @ factor.T,
        factor=factor,
        path=np.zeros(n),
        diagonal_path=np.zeros(n),
        axes=normals(branch.arena.stream, 2, n) / math.sqrt(n),
        condition=np.array([np.diag(factor).min(initial=1.0) ** -2]),
        rates=_rates(search, n * (n + 1) / 2, is_active),
        diagonal_rates=_rates(search, n, is_active),
        step_mass=1.0 / (1.0 / search.mass - cancelled),
        is_mirrored=is_mirrored,
    )


def shape_of(gaussian: Gaussian) -> Floats:
    deviation = gaussian.search.deviation
    root = deviation[:, None] * gaussian.factor
    covariance = root @ root.T
    return covariance * (len(deviation) / np.trace(covariance))


def _rates(search: Search, freedom: float, is_active: bool) -> Rates:
    (size, n), mass = search.steps.shape, search.mass
    c1 = 1.0 / (2.0 * (freedom / n + 1.0) * (n + 1.0) ** 0.75 + mass / 2.0)
    cmu = min((mass + 1.0 / mass - 2.0 + size / (2.0 * (size + 5.0))) * c1, 1.0 - c1)
    worse = search.weights[size // 2 :]
    total = min(1.0 + c1 / cmu, 1.0 + 2.0 * effective_number(worse) / (mass + 2.0))
    return Rates(c1, cmu, math.sqrt(mass * c1) / 2.0, is_active * total / -float(worse.sum()))


@summing_kernel
def sample(gaussian: Gaussian, stream: Stream) -> Floats:
    """Draw a generation, orthogonal in blocks of d directions (Wang, Emmerich and Bäck 2014)."""
    white, steps = gaussian.white, gaussian.search.steps
    size, n = white.shape
    count = (size + 1) // 2 if gaussian.is_mirrored else size
    draws, squares = normals(stream, count, n), np.empty(count)
    for i in range(count):
        square = dot(draws[i], draws[i])
        for k in range(i - i % n, i):
            overlap = 0.0
            for j in range(n):
                overlap += draws[i, j] * white[k, j]
            overlap /= squares[k]
            for j in range(n):
                draws[i, j] -= overlap * white[k, j]
        squares[i] = square
        stretch = math.sqrt(square / dot(draws[i], draws[i]))
        for j in range(n):
            white[i, j] = stretch * draws[i, j]
    for i in range(count, size):
        for j in range(n):
            white[i, j] = -white[i - count, j]
    if len(gaussian.factor):
        np.dot(white, gaussian.factor.T, steps)
    else:
        for i in range(size):
            for j in range(n):
                steps[i, j] = white[i, j]
    return points(gaussian.search)


@kernel
def update(
    gaussian: Gaussian, x: Floats, cost: Floats, tuning: Tuning, best_cost: float, cost_scale: float
) -> bool:
    """Learn from a generation. Whether the search is over."""
    step_rate, step_bias, path_rate, covariance_rate = tuning
    search = gaussian.search
    order, least, median = ranking(search, cost)
    step = move_mean(search, order, x[order[0]])
    white_step = recombine(search.weights, gaussian.white, order)
    change, is_steady = adapt_step(search, white_step, gaussian.step_mass, step_rate, step_bias)
    mass, speed = gaussian.step_mass * is_steady, 2.0**path_rate
    accumulate(gaussian.path, step, min(speed * gaussian.rates.path, 1.0), mass)
    accumulate(gaussian.diagonal_path, step, min(speed * gaussian.diagonal_rates.path, 1.0), mass)
    is_definite = True
    if least < cost[order[-1]]:
        _adapt_deviations(gaussian, order, 2.0**covariance_rate)
        if len(gaussian.factor):
            _adapt_correlation(gaussian, order, 2.0**covariance_rate)
            gap = 1 + int(0.2 / (len(step) * (gaussian.rates.rank_one + gaussian.rates.rank_mu)))
            if search.progress.records[0].generations % gap == 0:
                is_definite = _refactorise(gaussian)
    return close_generation(search, change, least, median, best_cost, cost_scale) or not is_definite


@summing_kernel
def _adapt_deviations(gaussian: Gaussian, order: Integers, speed: float) -> None:
    """Follow the likelihood's gradient in log D, which is y ∘ C⁻¹y − 1 for a step y."""
    damping = max(1.0, math.sqrt(gaussian.condition[0]) - 1.0)
    if damping > _LARGEST_DAMPING:
        return
    search, rates, path = gaussian.search, gaussian.diagonal_rates, gaussian.diagonal_path
    n = len(path)
    dual, gradient = path.copy(), np.empty(n)
    solve(gaussian.factor, dual)
    solve_transposed(gaussian.factor, dual)
    for j in range(n):
        gradient[j] = rates.rank_one * (path[j] * dual[j] - 1.0)
    for rank in range(len(order)):
        row, weight, stretch = order[rank], rates.rank_mu * search.weights[rank], 1.0
        for j in range(n):
            dual[j] = gaussian.white[row, j]
        if weight < 0.0:
            weight, stretch = weight * rates.negative, n / dot(dual, dual)
        solve_transposed(gaussian.factor, dual)
        for j in range(n):
            gradient[j] += weight * (stretch * search.steps[row, j] * dual[j] - 1.0)
    for j in range(n):
        factor = math.exp(min(max(0.5 * speed * gradient[j] / damping, -0.5), 0.5))
        search.deviation[j] *= factor
        gaussian.path[j] /= factor
        path[j] /= factor


@summing_kernel
def _adapt_correlation(gaussian: Gaussian, order: Integers, speed: float) -> None:
    search, rates, path = gaussian.search, gaussian.rates, gaussian.path
    size, n = search.steps.shape
    speed = min(speed, 0.9 / (rates.rank_one + rates.rank_mu))
    c1, cmu = speed * rates.rank_one, speed * rates.rank_mu
    worse = 0.0
    for rank in range(size // 2, size):
        worse -= search.weights[rank]
    # The bound keeps C positive definite (Hansen 2016, equation 52).
    negative = min(rates.negative, (1.0 - c1 - cmu) / (n * cmu * worse))
    weighted = np.empty((size, n))
    for rank in range(size):
        row, weight = order[rank], cmu * search.weights[rank]
        if weight < 0.0:
            weight *= negative * n / dot(gaussian.white[row], gaussian.white[row])
        for j in range(n):
            weighted[row, j] = weight * search.steps[row, j]
    scatter = np.dot(weighted.T, search.steps)
    kept, correlation = 1.0 - c1 - cmu * (1.0 - negative * worse), gaussian.correlation
    for i in range(n):
        along = c1 * path[i]
        for j in range(n):
            correlation[i, j] = kept * correlation[i, j] + scatter[i, j] + along * path[j]


@summing_kernel
def _refactorise(gaussian: Gaussian) -> bool:
    """Move C's diagonal into the deviations, and renew its factor. Whether C is still definite."""
    correlation, n = gaussian.correlation, len(gaussian.path)
    shrink = np.empty(n)
    for j in range(n):
        shrink[j] = 1.0 / math.sqrt(max(correlation[j, j], _LEAST_PIVOT))
        gaussian.search.deviation[j] /= shrink[j]
        gaussian.path[j] *= shrink[j]
        gaussian.diagonal_path[j] *= shrink[j]
    longest, shortest, image = gaussian.axes[0], gaussian.axes[1], np.empty(n)
    for i in range(n):
        total = 0.0
        for j in range(n):
            correlation[i, j] *= shrink[i] * shrink[j]
            total += correlation[i, j] * longest[j]
        image[i] = total
    if not factorise(correlation, gaussian.factor, _LEAST_PIVOT):
        return False
    solve(gaussian.factor, shortest)
    solve_transposed(gaussian.factor, shortest)
    largest, inverse_least = math.sqrt(dot(image, image)), math.sqrt(dot(shortest, shortest))
    for j in range(n):
        longest[j], shortest[j] = image[j] / largest, shortest[j] / inverse_least
    gaussian.condition[0] = largest * inverse_least
    return True
