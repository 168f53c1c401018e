"""CMA-ES that evaluates only as much of a generation as its surrogate needs to rank the rest."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from modular_ec.compiled import Floats, Integers, kernel
from modular_ec.evaluator import FAILED
from modular_ec.module_types import ModelStrategy
from modular_ec.modules.update.strategies import surrogate
from modular_ec.modules.update.strategies.cma import CMA_PARAMETERS, tuning_of
from modular_ec.modules.update.strategies.covariance import (
    Gaussian,
    Tuning,
    new_gaussian,
    sample,
    shape_of,
    update,
)
from modular_ec.modules.update.strategies.search import cell_middle, typical_deviation
from modular_ec.modules.update.strategies.surrogate import Surrogate
from modular_ec.modules.update.strategies.triangular import solve
from modular_ec.modules.update.vectors import dot
from modular_ec.parameters import Settings
from modular_ec.randomness import Stream

if TYPE_CHECKING:
    from modular_ec.branch import Branch

_MOST_COMPARED = 100
_FAILURES_PER_REST, _LONGEST_REST = 4, 4

_TALLY = np.dtype([("evaluated", "i8"), ("failures", "i8"), ("rest", "i8")])


class Assisted(NamedTuple):
    """`x` is the generation, inside the box. `queue` lists its rows: first those `evaluated`, in order.

    `failures` counts the generations in a row that the model could not rank; it sits out `rest` more.
    """

    gaussian: Gaussian
    model: Surrogate
    x: Floats
    cost: Floats
    queue: Integers
    tally: np.ndarray


class LinearQuadraticCma(ModelStrategy):
    """Active CMA-ES that lets a quadratic model rank most points, and tries the model's optimum."""

    name = "lq_cma"
    source = "Hansen 2019"
    parameters = CMA_PARAMETERS

    def start(self, branch: Branch) -> Assisted:
        gaussian = new_gaussian(branch, is_full=True, is_active=True, is_mirrored=True)
        size, dimension = gaussian.white.shape
        model = surrogate.new_surrogate(dimension, size)
        worst_first = np.argsort(-branch.cost, kind="stable")
        surrogate.remember(model, branch.x[worst_first], branch.cost[worst_first])
        x, tally = np.zeros((size, dimension)), np.zeros(1, _TALLY)
        return Assisted(gaussian, model, x, np.zeros(size), np.arange(size), tally)

    def vary(self, branch: Branch, state: Assisted, x: Floats, settings: Settings) -> Floats:
        return _next_batch(state, branch.arena.stream, branch.arena.workers)

    def learn(self, branch: Branch, state: Assisted, x: Floats, cost: Floats, settings: Settings) -> None:
        evaluator = branch.arena.evaluator
        branch.converged = _learn(
            state, x, cost, tuning_of(settings), evaluator.best_cost, evaluator.cost_scale
        )

    def step(self, branch: Branch, state: Assisted) -> float:
        return typical_deviation(state.gaussian.search.deviation)

    def shape(self, branch: Branch, state: Assisted) -> Floats:
        return shape_of(state.gaussian)

    def microseconds(self, dimension: int) -> float:
        terms = dimension**2 / 2 if dimension <= surrogate.LARGEST_FULL_MODEL else 2 * dimension
        return 22.0 + 0.015 * dimension**2 + 0.25 * terms + 0.0007 * terms**2


@kernel
def _next_batch(state: Assisted, stream: Stream, workers: int) -> Floats:
    tally, queue = state.tally[0], state.queue
    done, (size, n) = tally.evaluated, state.x.shape
    if done == 0:
        _open_generation(state, stream)
    wanted = size if tally.rest else max((done + 1) // 2, 1 + size // 50)
    batch = np.empty((min((wanted + workers - 1) // workers * workers, size - done), n))
    if not tally.rest:
        values, waiting = surrogate.predict(state.model, state.x), queue[done:].copy()
        promise = np.empty(len(waiting))
        for i in range(len(waiting)):
            promise[i] = values[waiting[i]]
        for i, index in enumerate(np.argsort(promise)):
            queue[done + i] = waiting[index]
    for i in range(len(batch)):
        for j in range(n):
            batch[i, j] = state.x[queue[done + i], j]
    return batch


@kernel
def _open_generation(state: Assisted, stream: Stream) -> None:
    gaussian, grid = state.gaussian, state.gaussian.search.grid
    x = sample(gaussian, stream)
    if not state.tally[0].rest:
        surrogate.refresh(state.model, gaussian)
        if state.model.status[0].seen > len(grid):
            _inject(gaussian, x, surrogate.optimum(state.model, surrogate.REACH * math.sqrt(len(grid))))
    for i in range(len(x)):
        for j in range(len(grid)):
            gene = min(max(x[i, j], 0.0), 1.0)
            state.x[i, j] = cell_middle(gene, grid[j]) if grid[j] > 0.0 else gene


@kernel
def _inject(gaussian: Gaussian, x: Floats, point: Floats) -> None:
    """Make `point` the last of the generation, with a step no longer than a sample's (Hansen 2011)."""
    search, n = gaussian.search, len(point)
    step = np.empty(n)
    for j in range(n):
        step[j] = (point[j] - search.mean[j]) / search.deviation[j]
    white = step.copy()
    solve(gaussian.factor, white)
    length = math.sqrt(dot(white, white))
    if 1e-100 < length < math.inf:
        shrink = min(1.0, (math.sqrt(n) + 2.0 * n / (n + 2.0)) / length)
        for j in range(n):
            x[-1, j], search.steps[-1, j], gaussian.white[-1, j] = (
                point[j],
                shrink * step[j],
                shrink * white[j],
            )


@kernel
def _learn(
    state: Assisted, x: Floats, cost: Floats, tuning: Tuning, best_cost: float, cost_scale: float
) -> bool:
    tally, model, queue, size = state.tally[0], state.model, state.queue, len(state.cost)
    surrogate.remember(model, x, cost)
    for i in range(len(cost)):
        state.cost[queue[tally.evaluated + i]] = cost[i]
    tally.evaluated += len(cost)
    done = tally.evaluated
    if tally.rest:
        tally.rest -= 1
    else:
        surrogate.refresh(model, state.gaussian)
        compared = max(surrogate.FEWEST_COMPARED, min(int(1.2 * done), int(0.75 * size), _MOST_COMPARED))
        least, most = FAILED, -FAILED
        for i in range(done):
            least, most = min(least, state.cost[queue[i]]), max(most, state.cost[queue[i]])
        # The model knows nothing of failing regions, so it may not rank a generation that touches one.
        if most < FAILED and surrogate.agreement(model, compared) >= surrogate.TRUSTED_AGREEMENT:
            tally.failures = 0
            if done < size:
                _impute(state, least)
        elif done < size:
            return False
        else:
            tally.failures += 1
            tally.rest = min(tally.failures // _FAILURES_PER_REST, _LONGEST_REST)
    tally.evaluated = 0
    return update(state.gaussian, state.x, state.cost, tuning, best_cost, cost_scale)


@kernel
def _impute(state: Assisted, least: float) -> None:
    """Replace the generation's costs by the model's, shifted to start at the least true one."""
    values, lowest = surrogate.predict(state.model, state.x), math.inf
    for value in values:
        lowest = min(lowest, value)
    for i in range(len(values)):
        state.cost[i] = least + (values[i] - lowest)
