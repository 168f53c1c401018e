"""Restarts: four that watch a population and redraw it, and five regimes for a converged searcher."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from modular_ec.compiled import Floats, kernel
from modular_ec.module import Role
from modular_ec.module_types import INITIAL_STEP, Launch, Restart
from modular_ec.randomness import normals, uniform

if TYPE_CHECKING:
    from modular_ec.branch import Branch

COST_TOLERANCE = 1e-8
"""In units of the evaluator's `cost_scale`."""
BOX_TOLERANCE = 0.005
STALE_GENERATIONS = 50
LARGEST_GROWTH = 512


class PopulationRestart(Restart):
    role = Role.POPULATION_RESTART
    source = "Guo et al. 2025"

    def relaunch(self, branch: Branch) -> Launch:
        return Launch.unevaluated(branch.arena.uniform_points(branch.size))


class OnStagnation(PopulationRestart):
    """Redraw when the best cost has barely moved for 50 generations."""

    name = "restart_on_stagnation"

    def is_due(self, branch: Branch) -> bool:
        notes, cost = branch.notes, branch.ledger.attempt_cost
        if abs(notes.get("reference_cost", math.inf) - cost) > _cost_tolerance(branch):
            notes["reference_cost"], notes["stale_generations"] = cost, 0
        else:
            notes["stale_generations"] += 1
        if notes["stale_generations"] < STALE_GENERATIONS:
            return False
        del notes["reference_cost"]
        return True


class OnCollapse(PopulationRestart):
    """Redraw when the population's bounding box has shrunk to 0.5% of the search box."""

    name = "restart_on_collapse"

    def is_due(self, branch: Branch) -> bool:
        return _has_collapsed(branch.x)


class OnEqualCosts(PopulationRestart):
    """Redraw when the best quarter of the population has the same cost."""

    name = "restart_on_equal_costs"

    def is_due(self, branch: Branch) -> bool:
        cost = np.sort(branch.cost)
        return bool(cost[max(len(cost) // 4, 2) - 1] - cost[0] < _cost_tolerance(branch))


class OnBoth(PopulationRestart):
    """Redraw when the population has collapsed and all of it has the same cost."""

    name = "restart_on_both"

    def is_due(self, branch: Branch) -> bool:
        return _has_collapsed(branch.x) and bool(np.ptp(branch.cost) < _cost_tolerance(branch))


class IncreasingPopulation(Restart):
    """Once converged, start anywhere with twice the population; a local search picks among more points."""

    name = "ipop"
    source = "Auger and Hansen 2005"

    def relaunch(self, branch: Branch) -> Launch:
        size = _affordable(branch, 2 * branch.launch_size)
        return Launch.unevaluated(branch.arena.uniform_points(size))


class TwoRegimes(Restart):
    """Once converged, take the regime that has spent less: growing populations, or small narrow ones.

    A local search has no population: its regimes start far from known optima, and near the best point.
    """

    name = "bipop"
    source = "Hansen 2009"

    def relaunch(self, branch: Branch) -> Launch:
        notes, ledger, stream = branch.notes, branch.ledger, branch.arena.stream
        # Positive while the large regime has spent more; the first attempt counts as small.
        sign = 1 if notes.get("is_large") else -1
        notes["lead"] = notes.get("lead", 0) + sign * (ledger.spent - ledger.spent_at_start)
        large = notes.get("large_size", branch.initial_size)
        notes["is_large"] = notes["lead"] <= 0
        if branch.is_local:
            return (FarFromOptima if notes["is_large"] else NearBest)().relaunch(branch)
        if notes["is_large"]:
            notes["large_size"] = size = _affordable(branch, 2 * int(large))
            return Launch.unevaluated(branch.arena.uniform_points(size))
        size = int(
            branch.initial_size * max(0.5 * large / branch.initial_size, 1.0) ** (uniform(stream) ** 2)
        )
        step = INITIAL_STEP * 10 ** (-2 * uniform(stream))
        return _around(branch, branch.arena.uniform_points(1)[0], step, size)


class NearBest(Restart):
    """Once converged, start near the best point, at a random scale from 0.5% to 20% of the box."""

    name = "restart_near_best"
    source = "Wales and Doye 1997"

    def relaunch(self, branch: Branch) -> Launch:
        step = INITIAL_STEP * 40 ** -uniform(branch.arena.stream)
        return _around(branch, branch.arena.evaluator.best_point, step, branch.initial_size)


class FarFromOptima(Restart):
    """Once converged, start at whichever of four random points is furthest from the known optima."""

    name = "restart_far_from_optima"
    source = "Rinnooy Kan and Timmer 1987"

    def relaunch(self, branch: Branch) -> Launch:
        candidates = branch.arena.uniform_points(4)
        offsets = candidates[:, None, :] - np.array(branch.arena.optima)
        centre = candidates[np.argmax((offsets**2).sum(axis=2).min(axis=1))]
        if branch.is_local:
            return Launch.unevaluated(centre[None, :])
        return _around(branch, centre, INITIAL_STEP / 2, branch.initial_size)


class Anywhere(Restart):
    """Once converged, start again from uniform points."""

    name = "restart_anywhere"
    source = "Rinnooy Kan and Timmer 1987"


def _cost_tolerance(branch: Branch) -> float:
    return COST_TOLERANCE * branch.arena.evaluator.cost_scale


def _affordable(branch: Branch, size: int) -> int:
    """No larger than leaves the population some dozens of generations within the rest of the budget."""
    evaluator = branch.arena.evaluator
    generations = 30 + 3 * branch.arena.dimension
    largest = min((evaluator.budget - evaluator.spent) // generations, LARGEST_GROWTH * branch.initial_size)
    return max(min(size, largest), branch.initial_size)


def _around(branch: Branch, centre: Floats, step: float, size: int) -> Launch:
    arena = branch.arena
    moves = np.maximum(step, 0.5 * arena.grid) * normals(arena.stream, size, arena.dimension)
    return Launch.unevaluated(np.clip(centre + moves, 0.0, 1.0), step)


@kernel
def _has_collapsed(x: Floats) -> bool:
    squared_diagonal = 0.0
    for j in range(x.shape[1]):
        low = high = x[0, j]
        for i in range(1, len(x)):
            low, high = min(low, x[i, j]), max(high, x[i, j])
        squared_diagonal += (high - low) ** 2
    return squared_diagonal < BOX_TOLERANCE**2 * x.shape[1]
