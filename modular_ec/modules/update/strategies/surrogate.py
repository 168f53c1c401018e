"""A linear, diagonal or full quadratic model of the latest costs (Hansen 2019).

It is fitted by weighted normal equations in the strategy's whitened coordinates. Between fits, each new
point corrects it by recursive least squares, which costs the square of its terms and not their cube.
"""

import math
from typing import NamedTuple

import numpy as np

from modular_ec.compiled import Floats, kernel, summing_kernel
from modular_ec.evaluator import FAILED
from modular_ec.modules.update.strategies.covariance import Gaussian
from modular_ec.modules.update.strategies.triangular import (
    factorise,
    multiply,
    solve,
    solve_transposed,
)
from modular_ec.modules.update.vectors import dot

LARGEST_FULL_MODEL = 30
"""The most variables for which the model has cross terms."""
TRUSTED_AGREEMENT, FEWEST_COMPARED = 0.85, 15
"""The model may rank points in place of the objective from this `agreement` on, over so many costs."""
REACH = 3.0
"""How far the model's optimum may lie, in lengths of a typical step."""
_KEPT_SHARE = 0.75
_SURPLUS = 1.1
_BEST_WEIGHT = 20.0
_RIDGE = 1e-12
_CHEAP_TERMS, _TERMS_PER_CORRECTION = 24, 14
_BOX_STIFFNESS = 1e8

_COUNTS = [(name, "i8") for name in ("seen", "used", "fitted", "terms")]
_COSTS = [(name, "f8") for name in ("offset", "unit", "best", "good", "worst")]
_STATUS = np.dtype(_COUNTS + _COSTS)


class Surrogate(NamedTuple):
    """`x` and `cost` are a ring. Of the points `seen`, the last fit knew `fitted` and the model has `used`.

    The model maps frame⁻¹((x − centre) / scale) to (cost − offset) / unit. `normal_factor` is the flat
    factor of the normal equations, whose terms were multiplied by `balance`; `gains` are the corrections'.
    """

    x: Floats
    cost: Floats
    best_point: Floats
    centre: Floats
    scale: Floats
    frame: Floats
    coefficients: Floats
    balance: Floats
    normal_factor: Floats
    gains: Floats
    status: np.ndarray


@kernel
def _corrections(terms: int) -> int:
    """How many points may correct a fit before the next. A fresh fit is better, where it is cheap."""
    return max(terms - _CHEAP_TERMS, 0) // _TERMS_PER_CORRECTION


def new_surrogate(n: int, size: int) -> Surrogate:
    terms = (n + 1) * (n + 2) // 2 if n <= LARGEST_FULL_MODEL else 2 * n + 1
    capacity = max(size, 2 * terms)
    return Surrogate(
        x=np.zeros((capacity, n)),
        cost=np.zeros(capacity),
        best_point=np.zeros(n),
        centre=np.zeros(n),
        scale=np.ones(n),
        frame=np.eye(n),
        coefficients=np.zeros(terms),
        balance=np.ones(terms),
        normal_factor=np.zeros(terms * terms),
        gains=np.zeros((_corrections(terms), terms)),
        status=np.zeros(1, _STATUS),
    )


@kernel
def remember(model: Surrogate, x: Floats, cost: Floats) -> None:
    status = model.status[0]
    for i in range(len(x)):
        if cost[i] < FAILED:
            row = status.seen % len(model.cost)
            model.cost[row] = cost[i]
            for j in range(x.shape[1]):
                model.x[row, j] = x[i, j]
            status.seen += 1


@kernel
def refresh(model: Surrogate, gaussian: Gaussian) -> None:
    """Bring the model up to date with the remembered points."""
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
        _fit(model, gaussian, count)
    else:
        for index in range(status.used, status.seen):
            _correct(model, index % len(model.cost), index - status.fitted)
    status.used = status.seen


@summing_kernel
def predict(model: Surrogate, x: Floats) -> Floats:
    """The modelled costs of these points, less the model's offset."""
    status = model.status[0]
    values, features = np.zeros(len(x)), np.empty(status.terms)
    if status.terms:
        for i in range(len(x)):
            _expand(model, x[i], features)
            values[i] = status.unit * dot(features, model.coefficients)
    return values


@kernel
def agreement(model: Surrogate, count: int) -> float:
    """Kendall's τ between the model and the latest `count` costs."""
    seen = model.status[0].seen
    count = min(count, seen, len(model.cost))
    if count < 3:
        return 0.0
    x, cost = np.empty((count, len(model.centre))), np.empty(count)
    for i in range(count):
        row = (seen - 1 - i) % len(model.cost)
        cost[i] = model.cost[row]
        for j in range(x.shape[1]):
            x[i, j] = model.x[row, j]
    values, total = predict(model, x), 0.0
    for i in range(count):
        for k in range(i):
            total += np.sign(cost[i] - cost[k]) * np.sign(values[i] - values[k])
    return total / (count * (count - 1) / 2)


@summing_kernel
def optimum(model: Surrogate, radius: float) -> Floats:
    """The model's least point in the box, or a damped step of at most `radius` if it has none so near."""
    n, terms, coefficients = len(model.centre), model.status[0].terms, model.coefficients
    hessian, descent = np.zeros((n, n)), np.empty(n)
    for i in range(n):
        descent[i] = -coefficients[1 + i]
        if terms > n + 1:
            hessian[i, i] = 2.0 * coefficients[1 + n + i]
        if terms > 2 * n + 1:
            for j in range(i):
                hessian[i, j] = coefficients[1 + 2 * n + i * (i - 1) // 2 + j]
    # The step starts from the best point, which may be later than the fit.
    start = np.empty(n + 1)
    _expand(model, model.best_point, start)
    for i in range(n):
        descent[i] -= hessian[i, i] * start[1 + i]
        for j in range(i):
            descent[i] -= hessian[i, j] * start[1 + j]
            descent[j] -= hessian[i, j] * start[1 + i]
    slope = math.sqrt(dot(descent, descent)) + 1e-100
    stiffness = _BOX_STIFFNESS * (slope + math.sqrt(dot(hessian.ravel(), hessian.ravel())))
    lower, is_held, damping = np.zeros((n, n)), np.zeros(n), 0.0
    for _ in range(40):
        x = descent.copy()
        is_near = factorise(hessian, lower, 1e-200)
        if is_near:
            solve(lower, x)
            solve_transposed(lower, x)
            is_near = dot(x, x) <= radius * radius
        if not is_near:
            extra = max(2.0 * damping, 0.03 * slope / radius)
            damping += extra
            for i in range(n):
                hessian[i, i] += extra
            continue
        multiply(model.frame, x)
        is_inside = True
        for j in range(n):
            free = model.best_point[j] + model.scale[j] * x[j]
            x[j] = min(max(free, 0.0), 1.0)
            if x[j] != free and not is_held[j]:
                # A stiff spring holds this gene on its bound while the others are solved for again.
                is_held[j], is_inside = 1.0, False
                for i in range(j + 1):
                    pull = stiffness * model.frame[j, i]
                    descent[i] += pull * (x[j] - model.best_point[j]) / model.scale[j]
                    for k in range(i + 1):
                        hessian[i, k] += pull * model.frame[j, k]
        if is_inside:
            return x
    return model.best_point.copy()


@summing_kernel
def _expand(model: Surrogate, point: Floats, features: Floats) -> None:
    """The first terms of: 1, the whitened genes, their squares, their products."""
    n = len(point)
    white = features[1 : n + 1]
    features[0] = 1.0
    for j in range(n):
        white[j] = (point[j] - model.centre[j]) / model.scale[j]
    solve(model.frame, white)
    if len(features) > n + 1:
        for j in range(n):
            features[1 + n + j] = white[j] * white[j]
    if len(features) > 2 * n + 1:
        for i in range(n):
            start = 1 + 2 * n + i * (i - 1) // 2
            for j in range(i):
                features[start + j] = white[i] * white[j]


@kernel
def _relevance(model: Surrogate, row: int) -> float:
    """From 1 at the least cost down to 0, so that no outlier sways the fit."""
    status = model.status[0]
    return status.good / (status.good + max(model.cost[row] - status.offset, 0.0))


@summing_kernel
def _fit(model: Surrogate, gaussian: Gaussian, count: int) -> None:
    status, n = model.status[0], len(model.centre)
    terms, order = status.terms, np.argsort(model.cost[:count])
    kept = min(count, max(int(_KEPT_SHARE * count), int(_SURPLUS * terms) + 1))
    # The first diagonal models keep to the axes, where they are exact for a separable quadratic.
    is_rotated = terms > 2 * n + 1 or status.seen > 4 * terms
    for i in range(n):
        model.centre[i] = model.best_point[i] = model.x[order[0], i]
        model.scale[i] = gaussian.search.deviation[i]
        for j in range(i + 1):
            model.frame[i, j] = gaussian.factor[i, j] if is_rotated else 1.0 * (i == j)
    status.offset = status.best = model.cost[order[0]]
    status.worst = model.cost[order[kept - 1]]
    status.unit = status.worst - status.offset if status.worst > status.offset else 1.0
    status.good = model.cost[order[kept // 4]] - status.offset + 1e-9 * status.unit
    design, moments = np.empty((kept, terms)), np.zeros(terms)
    for rank in range(kept):
        _expand(model, model.x[order[rank]], design[rank])
        age = (status.seen - 1 - order[rank]) % len(model.cost)
        weight = _BEST_WEIGHT - (_BEST_WEIGHT - 1.0) * rank / kept
        weight *= math.sqrt(_relevance(model, order[rank]) * (1.0 - age / (count + 1)))
        target = weight * (model.cost[order[rank]] - status.offset) / status.unit
        for k in range(terms):
            design[rank, k] *= weight
            moments[k] += target * design[rank, k]
    gram, balance = np.dot(design.T, design), model.balance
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
        model.coefficients[k] = balance[k] * moments[k]


@summing_kernel
def _correct(model: Surrogate, row: int, earlier: int) -> None:
    """Add one point to the fit, which `earlier` others have already corrected."""
    status, gains = model.status[0], model.gains
    if model.cost[row] < status.best:
        status.best = model.cost[row]
        for j in range(len(model.centre)):
            model.best_point[j] = model.x[row, j]
    terms = status.terms
    features = np.empty(terms)
    _expand(model, model.x[row], features)
    error = (model.cost[row] - status.offset) / status.unit - dot(features, model.coefficients)
    lower = model.normal_factor[: terms * terms].reshape(terms, terms)
    for k in range(terms):
        features[k] *= model.balance[k]
    solve(lower, features)
    gain = features.copy()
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
