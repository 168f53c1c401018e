"""Strategies for hundreds of variables, which keep a few evolution paths in place of a covariance."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from modular_ec.compiled import Floats, Integers, kernel, lean_kernel, summing_kernel
from modular_ec.held import Held, hold
from modular_ec.module_types import Strategy
from modular_ec.modules.update.strategies.search import (
    PATH_RATE,
    STEP_BIAS,
    STEP_RATE,
    Search,
    accumulate,
    close_generation,
    move_mean,
    new_search,
    place_points,
    rank_generation,
    recombine,
    typical_deviation,
)
from modular_ec.modules.update.vectors import dot
from modular_ec.parameters import Settings
from modular_ec.randomness import Stream, fill_normals, normal, uniform

if TYPE_CHECKING:
    from modular_ec.branch import Branch

Tuning = tuple[float, float, float]
"""The step rate, step bias and path rate."""

_MIXED_PATHS = 4
_SUCCESS_RATE = 0.3
_SIGNIFICANCE = 0.05


class Mixture(NamedTuple):
    """`by_age` lists the rows of `paths`, oldest first, and `stored_at` holds each row's generation.

    `success` is the one smoothed statistic of the test against `previous_costs`, which are sorted.
    """

    search: Search
    path: Floats
    paths: Floats
    by_age: Integers
    stored_at: Integers
    previous_costs: Floats
    success: Floats


class Directions(NamedTuple):
    """Each row of `paths` remembers four times as long as the one before. `white` holds the raw draws."""

    search: Search
    white: Floats
    white_step: Floats
    paths: Floats


class PathStrategy(Strategy):
    parameters = (STEP_RATE, STEP_BIAS, PATH_RATE)

    def step(self, branch: Branch, state: Held[Mixture] | Held[Directions]) -> float:
        return typical_deviation(state.contents.search.deviation)

    @staticmethod
    def _arguments(branch: Branch, settings: Settings) -> tuple[Tuning, float, float]:
        evaluator = branch.arena.evaluator
        rates = settings["step_rate"], settings["step_bias"], settings["path_rate"]
        return rates, evaluator.best_cost, evaluator.cost_scale


class MixtureModel(PathStrategy):
    """Samples mirrored pairs from a mixture of a few stored paths, at a cost linear in d."""

    name = "mmes"
    source = "He, Zheng and Zhou 2021"

    def start(self, branch: Branch) -> Held[Mixture]:
        search = new_search(branch)
        size, n = search.steps.shape
        count = 2 * math.ceil(math.sqrt(n))
        paths, stored_at = np.zeros((count, n)), np.zeros(count, np.int64)
        return hold(
            Mixture(search, np.zeros(n), paths, np.arange(count), stored_at, np.zeros(size), np.zeros(1))
        )

    def vary(self, branch: Branch, state: Held[Mixture], x: Floats, settings: Settings) -> Floats:
        return _sample_mixture(state, branch.arena.stream)

    def learn(
        self, branch: Branch, state: Held[Mixture], x: Floats, cost: Floats, settings: Settings
    ) -> None:
        branch.converged = _update_mixture(state, x, cost, *self._arguments(branch, settings))

    def microseconds(self, dimension: int) -> float:
        return 1.2 + 0.0065 * dimension


class LimitedMemory(PathStrategy):
    """Stretches its samples along paths of ever longer memory, at a cost of d log d."""

    name = "lm_ma"
    source = "Loshchilov, Glasmachers and Beyer 2019"

    def start(self, branch: Branch) -> Held[Directions]:
        search = new_search(branch)
        n = len(search.mean)
        paths = np.zeros((4 + int(3 * math.log(n)), n))
        return hold(Directions(search, np.zeros_like(search.steps), np.zeros(n), paths))

    def vary(self, branch: Branch, state: Held[Directions], x: Floats, settings: Settings) -> Floats:
        return _sample_directions(state, branch.arena.stream)

    def learn(
        self, branch: Branch, state: Held[Directions], x: Floats, cost: Floats, settings: Settings
    ) -> None:
        branch.converged = _update_directions(state, x, cost, *self._arguments(branch, settings))

    def microseconds(self, dimension: int) -> float:
        return 1.2 + 0.012 * dimension


@summing_kernel
def _sample_mixture(held: Held[Mixture], stream: Stream) -> Floats:
    state = held.contents
    steps, count = state.search.steps, len(state.paths)
    size, n = steps.shape
    ca = 3.8 / max(n, 10)
    gamma = 1.0 - (1.0 - ca) ** count
    half = (size + 1) // 2
    fill_normals(stream, steps[:half])
    isotropic = math.sqrt(1.0 - gamma)
    for i in range(half):
        for j in range(n):
            steps[i, j] *= isotropic
        for _ in range(_MIXED_PATHS):
            age = int(math.log(1.0 - uniform(stream)) / math.log(1.0 - ca)) % count
            row, weight = state.by_age[count - 1 - age], math.sqrt(gamma / _MIXED_PATHS) * normal(stream)
            for j in range(n):
                steps[i, j] += weight * state.paths[row, j]
    for i in range(half, size):
        for j in range(n):
            steps[i, j] = -steps[i - half, j]
    x = np.empty((size, n))
    place_points(state.search, x)
    return x


@kernel
def _update_mixture(
    held: Held[Mixture], x: Floats, cost: Floats, tuning: Tuning, best: float, scale: float
) -> bool:
    rate, bias, path_rate = tuning
    state = held.contents
    search, order = state.search, state.search.order
    least, median = rank_generation(search, cost)
    generation = search.progress.records[0].generations
    cc = 0.4 / math.sqrt(len(state.path))
    move_mean(search, x)
    accumulate(state.path, search.mean_step, cc * 2.0**path_rate, search.mass)
    _store_path(state, generation, math.ceil(1.0 / cc))
    improved = 0.0
    for rank in range(len(order) // 2):
        improved += search.weights[rank] * (cost[order[rank]] < state.previous_costs[rank])
        state.previous_costs[rank] = cost[order[rank]]
    change = 0.0
    if generation > 0:
        gain = math.sqrt(_SUCCESS_RATE * (2.0 - _SUCCESS_RATE) * search.mass)
        state.success[0] = (1.0 - _SUCCESS_RATE) * state.success[0] + gain * (2.0 * improved - 1.0)
        confidence = 0.5 * math.erfc(-state.success[0] / math.sqrt(2.0))
        change = 2.0**rate * (confidence - 1.0 + _SIGNIFICANCE * 2.0**bias)
    return close_generation(search, change, least, median, best, scale)


@lean_kernel
def _store_path(state: Mixture, generation: int, spacing: int) -> None:
    """Overwrite the path that follows its elder most closely, or the oldest if all are far enough apart."""
    by_age, stored_at = state.by_age, state.stored_at
    dropped, closest = 0, spacing
    if generation >= len(by_age):
        for k in range(1, len(by_age)):
            gap = stored_at[by_age[k]] - stored_at[by_age[k - 1]]
            if gap < closest:
                dropped, closest = k, gap
    row = by_age[dropped]
    for k in range(dropped, len(by_age) - 1):
        by_age[k] = by_age[k + 1]
    by_age[-1], stored_at[row] = row, generation
    for j in range(len(state.path)):
        state.paths[row, j] = state.path[j]


@summing_kernel
def _sample_directions(held: Held[Directions], stream: Stream) -> Floats:
    state = held.contents
    steps, paths = state.search.steps, state.paths
    size, n = steps.shape
    fill_normals(stream, state.white)
    for i in range(size):
        for j in range(n):
            steps[i, j] = state.white[i, j]
    for k in range(min(state.search.progress.records[0].generations, len(paths))):
        cd = 1.0 / (1.5**k * max(n, 10))
        for i in range(size):
            along = cd * dot(paths[k], steps[i])
            for j in range(n):
                steps[i, j] = (1.0 - cd) * steps[i, j] + along * paths[k, j]
    x = np.empty((size, n))
    place_points(state.search, x)
    return x


@kernel
def _update_directions(
    held: Held[Directions], x: Floats, cost: Floats, tuning: Tuning, best: float, scale: float
) -> bool:
    rate, bias, path_rate = tuning
    state = held.contents
    search, white_step = state.search, state.white_step
    least, median = rank_generation(search, cost)
    size, n = search.steps.shape
    move_mean(search, x)
    recombine(search, state.white, white_step)
    for k in range(len(state.paths)):
        cc = min(2.0**path_rate * min(size / n, 0.5) / 4.0**k, 1.0)
        accumulate(state.paths[k], white_step, cc, search.mass)
    cs = min(2.0 * size / n, 0.5)
    accumulate(search.step_path, white_step, cs, search.mass)
    excess = dot(search.step_path, search.step_path) / n - 1.0 + 0.5 * bias / math.sqrt(n + 10.0)
    change = min(2.0**rate * cs / 2.0 * excess, 1.0)
    return close_generation(search, change, least, median, best, scale)
