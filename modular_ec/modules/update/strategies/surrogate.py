"""A linear, diagonal or full quadratic model of the latest costs (Hansen 2019).

It is fitted by weighted normal equations in the strategy's whitened coordinates. Between fits, each new
point corrects it by recursive least squares, which costs the square of its terms and not their cube.
"""

import math
from typing import NamedTuple

import numpy as np

from modular_ec.compiled import Floats, Integers, lean_kernel
from modular_ec.evaluator import FAILED
from modular_ec.modules.update.strategies.triangular import (
    factorise,
    invert,
    solve,
    solve_transposed,
)
from modular_ec.modules.update.vectors import dot, multiply_matrices, sort_rows

LARGEST_FULL_MODEL = 30
"""The most variables for which the model has cross terms."""
TRUSTED_AGREEMENT, FEWEST_COMPARED = 0.85, 15
"""The model may rank points in place of the objective from this `agreement` on, over so many costs."""
_EXACT_AGREEMENT = 0.99
_KEPT_SHARE = 0.75
_SURPLUS = 1.1
_BEST_WEIGHT = 20.0
_RIDGE = 1e-12
_CHEAP_TERMS, _TERMS_PER_CORRECTION = 15, 6

_COUNTS = [(name, "i8") for name in ("seen", "used", "fitted", "terms")]
_COSTS = [(name, "f8") for name in ("offset", "unit", "best", "good", "worst")]
_STATUS = np.dtype(_COUNTS + _COSTS)


class Scratch(NamedTuple):
    """Working space, which holds nothing between calls. The first three are flat: their shapes vary."""

    offsets: Floats
    features: Floats
    gram: Floats
    points: Floats
    values: Floats
    matrices: Floats
    vectors: Floats


class Surrogate(NamedTuple):
    """`x` and `cost` are a ring. Of the points `seen`, the last fit knew `fitted` and the model has `used`.

    `order` lists the ring's rows, from the best to the worst at the last fit.
    The model maps frame⁻¹((x − centre) / scale) to (cost − offset) / unit. `normal_factor` is the flat
    factor of the normal equations, whose terms were multiplied by `balance`; `gains` are the corrections'.
    """

    x: Floats
    cost: Floats
    order: Integers
    best_point: Floats
    centre: Floats
    scale: Floats
    frame: Floats
    inverse_frame: Floats
    coefficients: Floats
    balance: Floats
    normal_factor: Floats
    gains: Floats
    status: np.ndarray
    scratch: Scratch


@lean_kernel
def _corrections(terms: int) -> int:
    """How many points may correct a fit before the next. A fresh fit is better, where it is cheap."""
    return max(terms - _CHEAP_TERMS, 0) // _TERMS_PER_CORRECTION


def new_surrogate(n: int, size: int) -> Surrogate:
    terms = (n + 1) * (n + 2) // 2 if n <= LARGEST_FULL_MODEL else 2 * n + 1
    capacity = max(size, 2 * terms)
    return Surrogate(
        x=np.zeros((capacity, n)),
        cost=np.zeros(capacity),
        order=np.arange(capacity),
        best_point=np.zeros(n),
        centre=np.zeros(n),
        scale=np.ones(n),
        frame=np.eye(n),
        inverse_frame=np.eye(n),
        coefficients=np.zeros(terms),
        balance=np.ones(terms),
        normal_factor=np.zeros(terms * terms),
        gains=np.zeros((_corrections(terms), terms)),
        status=np.zeros(1, _STATUS),
        scratch=Scratch(
            offsets=np.zeros(n * capacity),
            features=np.zeros(terms * capacity),
            gram=np.zeros(terms * terms),
            points=np.zeros((capacity, n)),
            values=np.zeros((2, capacity)),
            matrices=np.zeros((2, n, n)),
            vectors=np.zeros((2, n)),
        ),
    )


@lean_kernel
def remember(model: Surrogate, x: Floats, cost: Floats) -> None:
    status = model.status[0]
    for i in range(len(x)):
        if cost[i] < FAILED:
            row = status.seen % len(model.cost)
            model.cost[row] = cost[i]
            for j in range(x.shape[1]):
                model.x[row, j] = x[i, j]
            status.seen += 1


@lean_kernel
def refresh(model: Surrogate, scale: Floats, factor: Floats) -> None:
    """Bring the model up to date with the remembered points, for a strategy of this scale and factor."""
    status, n = model.status[0], len(model.centre)
    count = min(status.seen, len(model.cost))
    if status.used == status.seen:
        return
    terms = n + 1
    for richer in (2 * n + 1, len(model.coefficients)):
        if count >= _SURPLUS * richer:
            terms = richer
    if terms != status.terms or count <= terms or status.seen - status.fitted > _corrections(terms):
        status.terms, status.fitted = terms, status.seen
        _fit(model, scale, factor, count)
    else:
        for index in range(status.used, status.seen):
            _correct(model, index % len(model.cost), index - status.fitted)
    status.used = status.seen


@lean_kernel
def predict(model: Surrogate, x: Floats, values: Floats) -> None:
    """Set `values` to the modelled costs of these points, less the model's offset."""
    status, count = model.status[0], len(x)
    for i in range(count):
        values[i] = 0.0
    if status.terms:
        features = model.scratch.features[: status.terms * count].reshape(status.terms, count)
        _expand(model, x, features)
        for k in range(status.terms):
            coefficient = status.unit * model.coefficients[k]
            for i in range(count):
                values[i] += coefficient * features[k, i]


@lean_kernel
def impute(model: Surrogate, x: Floats, least: float, cost: Floats) -> None:
    """Set `cost` to the modelled costs of these points, shifted to start at the `least` true one."""
    predict(model, x, cost)
    lowest = math.inf
    for value in cost:
        lowest = min(lowest, value)
    # In one loop the two shifts could be merged, and a huge `lowest` would round `least` away.
    for i in range(len(cost)):
        cost[i] -= lowest
    for i in range(len(cost)):
        cost[i] += least


@lean_kernel
def needed_agreement(model: Surrogate) -> float:
    """Once the gross scales are learned, a model without cross terms misleads unless it is exact."""
    status = model.status[0]
    is_outgrown = status.terms <= 2 * len(model.centre) + 1 and status.seen > 4 * status.terms
    return _EXACT_AGREEMENT if is_outgrown else TRUSTED_AGREEMENT


@lean_kernel
def agreement(model: Surrogate, count: int) -> float:
    """Kendall's τ between the model and the latest `count` costs."""
    seen, scratch = model.status[0].seen, model.scratch
    count = min(count, seen, len(model.cost))
    if count < 3:
        return 0.0
    x, cost, values = scratch.points[:count], scratch.values[0], scratch.values[1]
    for i in range(count):
        row = (seen - 1 - i) % len(model.cost)
        cost[i] = model.cost[row]
        for j in range(x.shape[1]):
            x[i, j] = model.x[row, j]
    predict(model, x, values)
    total = 0
    for i in range(count):
        for k in range(count):
            total += (cost[i] > cost[k]) * (int(values[i] > values[k]) - int(values[i] < values[k]))
    return total / (count * (count - 1) / 2)


@lean_kernel
def _expand(model: Surrogate, x: Floats, features: Floats) -> None:
    """For each point a column with the first terms of: 1, the whitened genes, their squares and products."""
    count, n = x.shape
    offsets, white = model.scratch.offsets[: n * count].reshape(n, count), features[1 : n + 1]
    for point in range(count):
        features[0, point] = 1.0
        for j in range(n):
            offsets[j, point] = (x[point, j] - model.centre[j]) / model.scale[j]
    multiply_matrices(model.inverse_frame, offsets, white)
    for i in range(n if len(features) > n + 1 else 0):
        for point in range(count):
            features[1 + n + i, point] = white[i, point] * white[i, point]
        for j in range(i if len(features) > 2 * n + 1 else 0):
            term = 1 + 2 * n + i * (i - 1) // 2 + j
            for point in range(count):
                features[term, point] = white[i, point] * white[j, point]


@lean_kernel
def _relevance(model: Surrogate, row: int) -> float:
    """From 1 at the least cost down to 0, so that no outlier sways the fit."""
    status = model.status[0]
    return status.good / (status.good + max(model.cost[row] - status.offset, 0.0))


@lean_kernel
def _fit(model: Surrogate, scale: Floats, factor: Floats, count: int) -> None:
    status, n, scratch = model.status[0], len(model.centre), model.scratch
    terms, order = status.terms, model.order[:count]
    sort_rows(order, model.cost)
    kept = min(count, max(int(_KEPT_SHARE * count), int(_SURPLUS * terms) + 1))
    # The first diagonal models keep to the axes, where they are exact for a separable quadratic.
    is_rotated = terms > 2 * n + 1 or status.seen > 4 * terms
    for i in range(n):
        model.centre[i] = model.best_point[i] = model.x[order[0], i]
        model.scale[i] = scale[i]
        for j in range(i + 1):
            model.frame[i, j] = factor[i, j] if is_rotated else 1.0 * (i == j)
    invert(model.frame, model.inverse_frame)
    status.offset = status.best = model.cost[order[0]]
    status.worst = model.cost[order[kept - 1]]
    status.unit = status.worst - status.offset if status.worst > status.offset else 1.0
    status.good = model.cost[order[kept // 4]] - status.offset + 1e-9 * status.unit
    x, weights, targets = scratch.points[:kept], scratch.values[0], scratch.values[1]
    for rank in range(kept):
        row = order[rank]
        age = (status.seen - 1 - row) % len(model.cost)
        weights[rank] = _BEST_WEIGHT - (_BEST_WEIGHT - 1.0) * rank / kept
        weights[rank] *= math.sqrt(_relevance(model, row) * (1.0 - age / (count + 1)))
        targets[rank] = weights[rank] * (model.cost[row] - status.offset) / status.unit
        for j in range(n):
            x[rank, j] = model.x[row, j]
    design, moments = scratch.features[: terms * kept].reshape(terms, kept), model.coefficients
    _expand(model, x, design)
    for k in range(terms):
        for rank in range(kept):
            design[k, rank] *= weights[rank]
        moments[k] = dot(design[k], targets)
    gram, balance = scratch.gram[: terms * terms].reshape(terms, terms), model.balance
    multiply_matrices(design, design.T, gram)
    for i in range(terms):
        balance[i] = 1.0 / math.sqrt(gram[i, i] + 1e-12)
        moments[i] *= balance[i]
        for k in range(i):
            gram[i, k] *= balance[i] * balance[k]
        gram[i, i] = 1.0 + _RIDGE
    lower = model.normal_factor[: terms * terms].reshape(terms, terms)
    factorise(gram, lower, 0.1 * _RIDGE)
    solve(lower, moments)
    solve_transposed(lower, moments)
    for k in range(terms):
        moments[k] *= balance[k]


@lean_kernel
def _correct(model: Surrogate, row: int, earlier: int) -> None:
    """Add one point to the fit, which `earlier` others have already corrected."""
    status, gains = model.status[0], model.gains
    if model.cost[row] < status.best:
        status.best = model.cost[row]
        for j in range(len(model.centre)):
            model.best_point[j] = model.x[row, j]
    terms = status.terms
    features, gain = model.scratch.features[:terms], model.scratch.gram[:terms]
    _expand(model, model.x[row : row + 1], features.reshape(terms, 1))
    error = (model.cost[row] - status.offset) / status.unit - dot(features, model.coefficients)
    lower = model.normal_factor[: terms * terms].reshape(terms, terms)
    for k in range(terms):
        features[k] *= model.balance[k]
    solve(lower, features)
    for k in range(terms):
        gain[k] = features[k]
    for i in range(earlier):
        overlap = dot(features, gains[i])
        for k in range(terms):
            gain[k] -= overlap * gains[i, k]
    # A point that the fit would have dropped as too costly gets no weight.
    precision = _BEST_WEIGHT**2 * _relevance(model, row) * (model.cost[row] <= status.worst)
    variance = 1.0 / precision + abs(dot(features, gain))
    for k in range(terms):
        gains[earlier, k] = gain[k] / math.sqrt(variance)
    solve_transposed(lower, gain)
    for k in range(terms):
        model.coefficients[k] += model.balance[k] * gain[k] * (error / variance)
