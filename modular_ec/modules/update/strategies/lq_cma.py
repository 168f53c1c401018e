"""CMA-ES that evaluates only as much of a generation as its surrogate needs to rank the rest."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from modular_ec.compiled import Floats, Integers, kernel, lean_kernel
from modular_ec.evaluator import FAILED
from modular_ec.held import Held, hold
from modular_ec.module_types import ModelStrategy
from modular_ec.modules.update.strategies import surrogate
from modular_ec.modules.update.strategies.cma import CMA_PARAMETERS, tuning_of
from modular_ec.modules.update.strategies.covariance import (
    Gaussian,
    Tuning,
    inject,
    new_gaussian,
    sample,
    shape_of,
    update,
)
from modular_ec.modules.update.strategies.model_optimum import REACH, optimum
from modular_ec.modules.update.strategies.search import cell_middle, typical_deviation
from modular_ec.modules.update.strategies.surrogate import Surrogate
from modular_ec.modules.update.vectors import sort_rows
from modular_ec.parameters import Settings
from modular_ec.randomness import Stream

if TYPE_CHECKING:
    from modular_ec.branch import Branch

_MOST_COMPARED = 100
_FAILURES_PER_REST, _LONGEST_REST = 4, 8
_PATIENT_RINGS = 3
"""Until it has filled its memory so often, the model improves with each point, and batches stay small."""
_SHORTFALL_SHARE, _CARRIED_SHARE = 0.6, 0.4
"""Later, batches skip tests that would fail: by how far the last one fell short, or what it took to pass."""

_TALLY = np.dtype([(name, "i8") for name in ("evaluated", "wanted", "failures", "rest")])


class Assisted(NamedTuple):
    """`x` is the generation, inside the box. `queue` lists its rows: first those `evaluated`, in order.

    `modelled` holds the model's costs of the rows. The next batch has at least `wanted` of them.
    `failures` counts the generations in a row that the model could not rank; it sits out `rest` more.
    """

    gaussian: Gaussian
    model: Surrogate
    x: Floats
    cost: Floats
    modelled: Floats
    queue: Integers
    tally: np.ndarray


class LinearQuadraticCma(ModelStrategy):
    """Active CMA-ES that lets a quadratic model rank most points, and tries the model's optimum."""

    name = "lq_cma"
    source = "Hansen 2019"
    parameters = CMA_PARAMETERS

    def start(self, branch: Branch) -> Held[Assisted]:
        gaussian = new_gaussian(branch, is_full=True, is_active=True, is_mirrored=True)
        size, dimension = gaussian.white.shape
        model = surrogate.new_surrogate(dimension, size)
        worst_first = np.argsort(-branch.cost, kind="stable")
        surrogate.remember(model, branch.x[worst_first], branch.cost[worst_first])
        x, tally = np.zeros((size, dimension)), np.zeros(1, _TALLY)
        return hold(Assisted(gaussian, model, x, np.zeros(size), np.zeros(size), np.arange(size), tally))

    def vary(self, branch: Branch, state: Held[Assisted], x: Floats, settings: Settings) -> Floats:
        return _next_batch(state, branch.arena.stream, branch.arena.workers)

    def learn(
        self, branch: Branch, state: Held[Assisted], x: Floats, cost: Floats, settings: Settings
    ) -> None:
        evaluator = branch.arena.evaluator
        branch.converged = _learn(
            state, x, cost, tuning_of(settings), evaluator.best_cost, evaluator.cost_scale
        )

    def step(self, branch: Branch, state: Held[Assisted]) -> float:
        return typical_deviation(state.contents.gaussian.search.deviation)

    def shape(self, branch: Branch, state: Held[Assisted]) -> Floats:
        return shape_of(state.contents.gaussian)

    def microseconds(self, dimension: int) -> float:
        terms = dimension**2 / 2 if dimension <= surrogate.LARGEST_FULL_MODEL else 2 * dimension
        return 10.0 + 0.002 * dimension**2 + 0.1 * terms + 0.0004 * terms**2


@kernel
def _next_batch(held: Held[Assisted], stream: Stream, workers: int) -> Floats:
    state = held.contents
    tally, queue, x = state.tally[0], state.queue, state.x
    done, (size, n) = tally.evaluated, x.shape
    if done == 0:
        _open_generation(state, stream)
    wanted = size if tally.rest else max(tally.wanted, (done + 1) // 2, 1 + size // 50)
    batch = np.empty((min((wanted + workers - 1) // workers * workers, size - done), n))
    if done + len(batch) < size:
        surrogate.predict(state.model, x, state.modelled)
        sort_rows(queue[done:], state.modelled)
    for i in range(len(batch)):
        for j in range(n):
            batch[i, j] = x[queue[done + i], j]
    return batch


@lean_kernel
def _open_generation(state: Assisted, stream: Stream) -> None:
    gaussian, model, x, grid = state.gaussian, state.model, state.x, state.gaussian.search.grid
    sample(gaussian, stream, x)
    if not state.tally[0].rest:
        surrogate.refresh(model, gaussian.search.deviation, gaussian.factor)
        if model.status[0].seen > len(grid):
            optimum(model, REACH * math.sqrt(len(grid)), x[-1])
            inject(gaussian, x[-1:])
    for i in range(len(x)):
        for j in range(len(grid)):
            gene = min(max(x[i, j], 0.0), 1.0)
            x[i, j] = cell_middle(gene, grid[j]) if grid[j] > 0.0 else gene


@kernel
def _learn(held: Held[Assisted], x: Floats, cost: Floats, tuning: Tuning, best: float, scale: float) -> bool:
    state = held.contents
    return _is_ranked(state, x, cost) and update(state.gaussian, state.x, state.cost, tuning, best, scale)


@lean_kernel
def _is_ranked(state: Assisted, x: Floats, cost: Floats) -> bool:
    """Take a batch's costs. Whether the whole generation now has costs, true ones or the model's."""
    tally, model, queue, size = state.tally[0], state.model, state.queue, len(state.cost)
    surrogate.remember(model, x, cost)
    for i in range(len(cost)):
        state.cost[queue[tally.evaluated + i]] = cost[i]
    done, tally.evaluated = tally.evaluated + len(cost), 0
    if tally.rest:
        tally.rest -= 1
        return True
    surrogate.refresh(model, state.gaussian.search.deviation, state.gaussian.factor)
    compared = max(surrogate.FEWEST_COMPARED, min(int(1.2 * done), int(0.75 * size), _MOST_COMPARED))
    least, most = FAILED, -FAILED
    for i in range(done):
        least, most = min(least, state.cost[queue[i]]), max(most, state.cost[queue[i]])
    # The model knows nothing of failing regions, so it may not rank a generation that touches one.
    shortfall = (
        surrogate.needed_agreement(model) - surrogate.agreement(model, compared) if most < FAILED else 1.0
    )
    is_mature = model.status[0].seen > _PATIENT_RINGS * len(model.cost)
    if shortfall > 0.0 and done < size:
        tally.evaluated, tally.wanted = done, is_mature * int(_SHORTFALL_SHARE * shortfall * compared)
        return False
    tally.wanted = is_mature * int(_CARRIED_SHARE * done - 1.0)
    tally.failures = tally.failures + 1 if shortfall > 0.0 else 0
    tally.rest = min(tally.failures // _FAILURES_PER_REST, _LONGEST_REST)
    if done < size:
        surrogate.impute(model, state.x, least, state.cost)
    return True
