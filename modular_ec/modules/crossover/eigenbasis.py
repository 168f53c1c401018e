"""Crossover along the principal axes of the population, which a rotation of the problem does not upset."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from modular_ec.compiled import Flags, Floats
from modular_ec.module_types import DifferentialCrossover
from modular_ec.modules.crossover.adaptive import RATE_DEVIATION, RATE_OFFSET
from modular_ec.modules.crossover.differential import binomial
from modular_ec.modules.ranks import elite_rows
from modular_ec.modules.success_history import Memory, Rule, normal_draws
from modular_ec.parameters import Range, Settings
from modular_ec.randomness import uniforms

if TYPE_CHECKING:
    from modular_ec.branch import Branch

_RULE = Rule(0.5, slots=6)
_ELITE_SHARE = 0.5
_REFRESH = 10
"""Evaluations between two decompositions, per dimension."""
_HORIZON = 6
"""Points that the covariance remembers, per dimension."""
_FADING = 0.9
_PRIOR_TRIALS = 0.2
"""Imagined trials, half of them successes, which keep a success rate above zero."""
_LEAST_SHARE = 0.1


@dataclass
class Frames:
    """`successes` and `trials` are fading counts: along the coordinates, then along the `axes` (columns)."""

    covariance: Floats
    axes: Floats
    memory: Memory
    successes: Floats
    trials: Floats
    is_turned: Flags
    age: int = 0


class EigenBinomial(DifferentialCrossover):
    """Binomial crossover along the population's principal axes, with a memory of successful Cr.

    Unlike the paper's, the covariance is that of the better half, averaged over generations, and the share
    of members that use its axes, not the coordinates, follows their success, plus `share_offset`.
    """

    name = "eigen_binomial"
    source = "Guo and Yang 2015"
    parameters = (RATE_OFFSET, Range("share_offset", -0.5, 0.5, 0.0))

    def start(self, branch: Branch) -> Frames:
        dimension = branch.arena.dimension
        identity, memory = np.eye(dimension), _RULE.new_memory(dimension)
        return Frames(identity / dimension, identity, memory, np.ones(2), np.full(2, 2.0), np.empty(0, bool))

    def vary(self, branch: Branch, state: Frames, x: Floats, settings: Settings) -> Floats:
        stream, size = branch.arena.stream, len(x)
        if state.age >= _REFRESH * branch.arena.dimension:
            _refresh_axes(state, branch.x[elite_rows(branch.cost, _ELITE_SHARE)])
        state.age += size
        state.memory.drawn = normal_draws(stream, state.memory.means, size, RATE_DEVIATION, 0.0)
        plain, turned = ((state.successes + _PRIOR_TRIALS / 2) / (state.trials + _PRIOR_TRIALS)) ** 2
        share = min(max(turned / (plain + turned), _LEAST_SHARE), 1.0 - _LEAST_SHARE)
        state.is_turned = uniforms(stream, 1, size)[0] < share + settings["share_offset"]
        rows = np.flatnonzero(state.is_turned)
        moves = x - branch.x
        moves[rows] = moves[rows] @ state.axes
        moves = binomial(stream, moves, np.zeros(x.shape), state.memory.drawn + settings["Cr_offset"])
        moves[rows] = moves[rows] @ state.axes.T
        return branch.x + moves

    def learn(self, branch: Branch, state: Frames, x: Floats, cost: Floats, settings: Settings) -> None:
        _RULE.update(state.memory, branch.cost, cost, branch.arena.progress)
        state.successes = _FADING * state.successes + np.bincount(state.is_turned, cost < branch.cost, 2)
        state.trials = _FADING * state.trials + np.bincount(state.is_turned, minlength=2)

    def microseconds(self, dimension: int) -> float:
        return 0.6 + 0.04 * dimension


def _refresh_axes(state: Frames, x: Floats) -> None:
    deviations = x - x.mean(axis=0)
    scatter = deviations.T @ deviations
    if (total := scatter.trace()) > 0.0:
        rate = min(len(x) / (_HORIZON * x.shape[1]), 1.0)
        state.covariance += rate * (scatter / total - state.covariance)
        state.axes = np.linalg.eigh(state.covariance).eigenvectors
    state.age = 0
