"""Covariance matrix adaptation with diagonal decoding (Akimoto and Hansen 2020), on a Cholesky factor.

The covariance is D·C·D: the search's deviations D learn fast while the correlations C are weak.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from modular_ec.compiled import Floats, lean_kernel
from modular_ec.modules.update.strategies.search import (
    Search,
    accumulate,
    adapt_step,
    close_generation,
    effective_number,
    move_mean,
    new_search,
    place_points,
    rank_generation,
    recombine,
)
from modular_ec.modules.update.strategies.triangular import (
    factorise,
    solve,
    solve_columns_transposed,
    solve_transposed,
)
from modular_ec.modules.update.vectors import dot, multiply_matrices
from modular_ec.randomness import Stream, fill_normals, normals

if TYPE_CHECKING:
    from modular_ec.branch import Branch

Tuning = tuple[float, float, float, float]
"""The step rate, step bias, path rate and covariance rate."""

_LEAST_PIVOT = 1e-15
_SHAPE_RIDGE = 1e-11
_LARGEST_DAMPING = 30.0
_LEAST_STEP = 1e-30
"""The active update divides by a step's length."""


class Rates(NamedTuple):
    """c₁, c_μ and c_c, and the factor on the negative weights."""

    rank_one: float
    rank_mu: float
    path: float
    negative: float


class Scratch(NamedTuple):
    """Working space, which holds nothing between calls. `columns` has one column for each step."""

    vectors: Floats
    numbers: Floats
    steps: Floats
    columns: Floats
    matrix: Floats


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
    scratch: Scratch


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
    size = len(search.steps)
    # Mirrored steps cancel in part when both are selected.
    cancelled = is_mirrored * (1.0 - 1.0 / search.mass) / (size - 1)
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
        scratch=Scratch(*map(np.zeros, [(2, n), (size,), (size, n), (n, size), factor.shape])),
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


@lean_kernel
def sample(gaussian: Gaussian, stream: Stream, x: Floats) -> None:
    """Draw a generation into `x`, orthogonal in blocks of d directions (Wang, Emmerich and Bäck 2014)."""
    white, steps, squares = gaussian.white, gaussian.search.steps, gaussian.scratch.numbers
    size, n = white.shape
    count = (size + 1) // 2 if gaussian.is_mirrored else size
    fill_normals(stream, white[:count])
    for i in range(count):
        squares[i] = dot(white[i], white[i])
    for i in range(count):
        stretch = math.sqrt(squares[i] / dot(white[i], white[i]))
        for j in range(n):
            white[i, j] *= stretch
        for later in range(i + 1, min(i - i % n + n, count)):
            overlap = dot(white[later], white[i]) / squares[i]
            for j in range(n):
                white[later, j] -= overlap * white[i, j]
    for i in range(count, size):
        for j in range(n):
            white[i, j] = -white[i - count, j]
    if len(gaussian.factor):
        multiply_matrices(white, gaussian.factor.T, steps)
    else:
        for i in range(size):
            for j in range(n):
                steps[i, j] = white[i, j]
    place_points(gaussian.search, x)


@lean_kernel
def inject(gaussian: Gaussian, x: Floats) -> None:
    """Learn from these points in place of the last samples, by steps no longer than theirs (Hansen 2011)."""
    search, (size, n) = gaussian.search, gaussian.white.shape
    for i in range(len(x)):
        step, white = search.steps[size - len(x) + i], gaussian.white[size - len(x) + i]
        for j in range(n):
            step[j] = white[j] = (x[i, j] - search.mean[j]) / search.deviation[j] + _LEAST_STEP
        solve(gaussian.factor, white)
        shrink = min(1.0, (math.sqrt(n) + 2.0 * n / (n + 2.0)) / math.sqrt(dot(white, white)))
        for j in range(n):
            step[j] *= shrink
            white[j] *= shrink


@lean_kernel
def update(
    gaussian: Gaussian, x: Floats, cost: Floats, tuning: Tuning, best_cost: float, cost_scale: float
) -> bool:
    """Learn from a generation. Whether the search is over."""
    step_rate, step_bias, path_rate, covariance_rate = tuning
    search, step, white_step = gaussian.search, gaussian.search.mean_step, gaussian.scratch.vectors[0]
    least, median = rank_generation(search, cost)
    move_mean(search, x)
    recombine(search, gaussian.white, white_step)
    change, is_steady = adapt_step(search, white_step, gaussian.step_mass, step_rate, step_bias)
    mass, speed = gaussian.step_mass * is_steady, 2.0**path_rate
    accumulate(gaussian.path, step, min(speed * gaussian.rates.path, 1.0), mass)
    accumulate(gaussian.diagonal_path, step, min(speed * gaussian.diagonal_rates.path, 1.0), mass)
    is_definite = True
    if least < cost[search.order[-1]]:
        _adapt_deviations(gaussian, 2.0**covariance_rate)
        if len(gaussian.factor):
            _adapt_correlation(gaussian, 2.0**covariance_rate)
            gap = 1 + int(0.2 / (len(step) * (gaussian.rates.rank_one + gaussian.rates.rank_mu)))
            if search.progress.records[0].generations % gap == 0:
                is_definite = _refactorise(gaussian)
    return close_generation(search, change, least, median, best_cost, cost_scale) or not is_definite


@lean_kernel
def _adapt_deviations(gaussian: Gaussian, speed: float) -> None:
    """Follow the likelihood's gradient in log D, which is y ∘ C⁻¹y − 1 for a step y."""
    damping = max(1.0, math.sqrt(gaussian.condition[0]) - 1.0)
    if damping > _LARGEST_DAMPING:
        return
    search, rates, path = gaussian.search, gaussian.diagonal_rates, gaussian.diagonal_path
    (size, n), scratch = search.steps.shape, gaussian.scratch
    dual_path, duals, weights, total = scratch.vectors[0], scratch.columns, scratch.numbers, rates.rank_one
    for j in range(n):
        dual_path[j] = path[j]
    solve(gaussian.factor, dual_path)
    solve_transposed(gaussian.factor, dual_path)
    for rank in range(size):
        row, weight, stretch = search.order[rank], rates.rank_mu * search.weights[rank], 1.0
        if weight < 0.0:
            weight, stretch = weight * rates.negative, n / dot(gaussian.white[row], gaussian.white[row])
        weights[row] = weight * stretch
        total += weight
        for j in range(n):
            duals[j, row] = gaussian.white[row, j]
    solve_columns_transposed(gaussian.factor, duals)
    for j in range(n):
        gradient = rates.rank_one * path[j] * dual_path[j] - total
        for row in range(size):
            gradient += weights[row] * search.steps[row, j] * duals[j, row]
        factor = math.exp(min(max(0.5 * speed * gradient / damping, -0.5), 0.5))
        search.deviation[j] *= factor
        gaussian.path[j] /= factor
        path[j] /= factor


@lean_kernel
def _adapt_correlation(gaussian: Gaussian, speed: float) -> None:
    search, rates, path = gaussian.search, gaussian.rates, gaussian.path
    size, n = search.steps.shape
    speed = min(speed, 0.9 / (rates.rank_one + rates.rank_mu))
    c1, cmu = speed * rates.rank_one, speed * rates.rank_mu
    worse = 0.0
    for rank in range(size // 2, size):
        worse -= search.weights[rank]
    # The bound keeps C positive definite (Hansen 2016, equation 52).
    negative = min(rates.negative, (1.0 - c1 - cmu) / (n * cmu * worse))
    weighted, scatter = gaussian.scratch.steps, gaussian.scratch.matrix
    for rank in range(size):
        row, weight = search.order[rank], cmu * search.weights[rank]
        if weight < 0.0:
            weight *= negative * n / dot(gaussian.white[row], gaussian.white[row])
        for j in range(n):
            weighted[row, j] = weight * search.steps[row, j]
    multiply_matrices(weighted.T, search.steps, scatter)
    kept, correlation = 1.0 - c1 - cmu * (1.0 - negative * worse), gaussian.correlation
    for i in range(n):
        along = c1 * path[i]
        for j in range(n):
            correlation[i, j] = kept * correlation[i, j] + scatter[i, j] + along * path[j]


@lean_kernel
def _refactorise(gaussian: Gaussian) -> bool:
    """Move C's diagonal into the deviations, and renew its factor. Whether C is still definite."""
    correlation, n = gaussian.correlation, len(gaussian.path)
    shrink, image = gaussian.scratch.vectors[0], gaussian.scratch.vectors[1]
    for j in range(n):
        shrink[j] = 1.0 / math.sqrt(max(correlation[j, j], _LEAST_PIVOT))
        gaussian.search.deviation[j] /= shrink[j]
        gaussian.path[j] *= shrink[j]
        gaussian.diagonal_path[j] *= shrink[j]
    longest, shortest = gaussian.axes[0], gaussian.axes[1]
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
