"""The elitist (1+1)-CMA-ES, with active updates of a covariance factor and its inverse."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from modular_ec.compiled import Floats, kernel, lean_kernel, summing_kernel
from modular_ec.held import Held, hold
from modular_ec.module_types import LocalSearch
from modular_ec.modules.update.strategies.cma import CMA_PARAMETERS, tuning_of
from modular_ec.modules.update.strategies.covariance import Tuning, split_shape
from modular_ec.modules.update.strategies.search import (
    COARSE_DEVIATION,
    LARGEST_DEVIATION,
    LARGEST_OVERHANG,
    SMALLEST_DEVIATION,
    accumulate,
)
from modular_ec.modules.update.strategies.stopping import Progress, is_over, new_progress
from modular_ec.modules.update.vectors import dot
from modular_ec.parameters import Settings
from modular_ec.randomness import Stream, fill_normals, normal, uniform

if TYPE_CHECKING:
    from modular_ec.branch import Branch

_TARGET_SUCCESS = 2.0 / 11.0
_EASY_SUCCESS = 0.44
_SUCCESS_RATE = 1.0 / 12.0
_ANCESTORS = 5
_INTEGER_MOVES = 0.2
"""The share of trials in which an integer is changed, however small its deviation."""

_STATUS = np.dtype([("sigma", "f8"), ("success", "f8"), ("spread", "f8"), ("is_forced", "?")])


class Elitist(NamedTuple):
    """A trial is parent + sigma × step, with step = factor · white. Both may lie outside the box.

    `lineage` holds the costs of the parent and its ancestors; `spread` is a typical entry of a step.
    """

    parent: Floats
    trial: Floats
    white: Floats
    step: Floats
    dual: Floats
    factor: Floats
    inverse: Floats
    path: Floats
    lineage: Floats
    grid: Floats
    status: np.ndarray
    progress: Progress


class OnePlusOneCma(LocalSearch):
    """One trial at a time from the best point, learning a covariance from successes and bad failures."""

    name = "one_plus_one_cma"
    source = "Arnold and Hansen 2010"
    parameters = CMA_PARAMETERS

    def start(self, branch: Branch) -> Held[Elitist]:
        n, best = branch.arena.dimension, np.argmin(branch.cost)
        scales, correlating = split_shape(branch.shape, n, is_full=True)
        factor = np.clip(branch.step * scales, SMALLEST_DEVIATION, LARGEST_DEVIATION)[:, None] * correlating
        lineage = np.full(_ANCESTORS, np.inf)
        lineage[0] = branch.cost[best]
        elitist = Elitist(
            parent=branch.x[best].copy(),
            trial=np.zeros(n),
            white=np.zeros(n),
            step=np.zeros(n),
            dual=np.zeros(n),
            factor=factor,
            inverse=np.ascontiguousarray(np.linalg.inv(factor)),
            path=np.zeros(n),
            lineage=lineage,
            grid=branch.arena.grid,
            status=np.array([(1.0, _TARGET_SUCCESS, np.linalg.norm(factor) / math.sqrt(n), False)], _STATUS),
            progress=new_progress(n + 2, 1),
        )
        return hold(elitist)

    def vary(self, branch: Branch, state: Held[Elitist], x: Floats, settings: Settings) -> Floats:
        return _propose(state, branch.arena.stream)

    def learn(
        self, branch: Branch, state: Held[Elitist], x: Floats, cost: Floats, settings: Settings
    ) -> None:
        evaluator = branch.arena.evaluator
        branch.converged = _update(
            state, cost, tuning_of(settings), evaluator.best_cost, evaluator.cost_scale
        )

    def step(self, branch: Branch, state: Held[Elitist]) -> float:
        status = state.contents.status[0]
        return float(status["sigma"] * status["spread"])

    def shape(self, branch: Branch, state: Held[Elitist]) -> Floats:
        covariance = state.contents.factor @ state.contents.factor.T
        return covariance * (len(covariance) / np.trace(covariance))

    def microseconds(self, dimension: int) -> float:
        return 10.0 + 0.03 * dimension + 0.0003 * dimension**2


@summing_kernel
def _propose(held: Held[Elitist], stream: Stream) -> Floats:
    state = held.contents
    status, grid, n = state.status[0], state.grid, len(state.parent)
    x = np.empty((1, n))
    fill_normals(stream, state.white)
    integers = 0
    for j in range(n):
        integers += grid[j] > 0.0
    status.is_forced = False
    for j in range(n):
        bound = min(max(state.parent[j], 0.0), 1.0)
        if state.parent[j] != bound:
            deviation = status.sigma * math.sqrt(dot(state.factor[j], state.factor[j]))
            reach = LARGEST_OVERHANG * deviation * max(1.0 - deviation / COARSE_DEVIATION, 0.0)
            state.parent[j] = min(max(state.parent[j], bound - reach), bound + reach)
        state.step[j] = dot(state.factor[j], state.white)
        state.trial[j] = state.parent[j] + status.sigma * state.step[j]
        if grid[j] > 0.0 and uniform(stream) * integers < _INTEGER_MOVES:
            state.trial[j] += math.copysign(grid[j], normal(stream))
            status.is_forced = True
        x[0, j] = min(max(state.trial[j], 0.0), 1.0)
    return x


@kernel
def _update(held: Held[Elitist], costs: Floats, tuning: Tuning, best_cost: float, cost_scale: float) -> bool:
    state = held.contents
    status, lineage, cost = state.status[0], state.lineage, costs[0]
    is_success = cost <= lineage[0]
    # A forced integer move says nothing about the distribution.
    if not status.is_forced:
        _adapt(state, is_success, cost > lineage[-1], tuning)
    if is_success:
        for k in range(_ANCESTORS - 1, 0, -1):
            lineage[k] = lineage[k - 1]
        lineage[0] = cost
        for j in range(len(state.parent)):
            state.parent[j] = state.trial[j]
    if status.is_forced:
        return False
    return is_over(state.progress, cost, cost, status.sigma * status.spread, best_cost, cost_scale)


@lean_kernel
def _adapt(state: Elitist, is_success: bool, is_bad: bool, tuning: Tuning) -> None:
    step_rate, step_bias, path_rate, covariance_rate = tuning
    status, n, speed = state.status[0], len(state.parent), 2.0**covariance_rate
    status.success += _SUCCESS_RATE * (is_success - status.success)
    if is_success:
        cc, ccov = min(2.0**path_rate * 2.0 / (n + 2.0), 1.0), speed * 2.0 / (n * n + 6.0)
        is_steady = status.success < _EASY_SUCCESS
        accumulate(state.path, state.step, cc, 1.0 * is_steady)
        for j in range(n):
            state.white[j] = dot(state.inverse[j], state.path)
        _add_rank_one(state, state.path, 1.0 - ccov + (0.0 if is_steady else ccov * cc * (2.0 - cc)), ccov)
    elif is_bad:
        excess = max(2.0 * dot(state.white, state.white) - 1.0, 1.0)
        ccov = min(speed * 0.4 / (n**1.6 + 1.0), 1.0 / excess)
        _add_rank_one(state, state.step, 1.0 + ccov, -ccov)
    target = _TARGET_SUCCESS * 2.0 ** (-0.5 * step_bias)
    change = 2.0**step_rate * (status.success - target) / ((1.0 - target) * (1.0 + n / 2.0))
    status.sigma = min(status.sigma * math.exp(change), LARGEST_DEVIATION / status.spread)


@lean_kernel
def _add_rank_one(state: Elitist, vector: Floats, alpha: float, beta: float) -> None:
    """C ← α·C + β·v·vᵀ, where `state.white` is factor⁻¹ v (Suttorp, Hansen and Igel 2009)."""
    factor, inverse, white, n = state.factor, state.inverse, state.white, len(vector)
    a, root = math.sqrt(alpha), math.sqrt(1.0 + beta / alpha * dot(white, white))
    b = beta / alpha / (root + 1.0)
    dual, square = state.dual, 0.0
    for j in range(n):
        dual[j] = 0.0
    for i in range(n):
        for j in range(n):
            dual[j] += white[i] * inverse[i, j]
    for i in range(n):
        forward, backward = b * vector[i], b / root * white[i]
        for j in range(n):
            factor[i, j] = a * (factor[i, j] + forward * white[j])
            square += factor[i, j] * factor[i, j]
        for j in range(n):
            inverse[i, j] = (inverse[i, j] - backward * dual[j]) * (1.0 / a)
    state.status[0].spread = math.sqrt(square / n)
