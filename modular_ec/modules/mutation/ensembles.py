"""Differential mutations in which each member follows one of several formulas."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from modular_ec.compiled import Floats, Integers
from modular_ec.module_types import DifferentialMutation
from modular_ec.modules.mutation import formulas
from modular_ec.modules.mutation.adaptive import SCALE_FACTOR, History, SuccessHistory
from modular_ec.modules.mutation.formulas import CURRENT, ELITE, RANDOM, RANDOM_OR_ARCHIVED, UNRANKED, formula
from modular_ec.modules.success_history import LEARNING_PERIOD, PRESCRIBED_RATE, STRATEGY, Rule, gains
from modular_ec.parameters import Settings
from modular_ec.randomness import Stream, normals, uniforms

if TYPE_CHECKING:
    from modular_ec.branch import Branch

CODE_SCALES = np.array([1.0, 1.0, 0.8])
CODE_RATES = np.array([0.1, 0.9, 0.2])

_CODE_FORMULAS = np.concatenate((formulas.RAND_1, formulas.RAND_2, formulas.CURRENT_TO_RAND_1))
_RAND_1, _CURRENT_TO_RAND = 0, 2
SADE_FORMULAS = np.concatenate(
    (_CODE_FORMULAS, formula(CURRENT, (ELITE, CURRENT), (RANDOM, RANDOM), (RANDOM, RANDOM)))
)
_MADDE_FORMULAS = np.concatenate(
    (SuccessHistory.donors, formula(CURRENT, (RANDOM, RANDOM_OR_ARCHIVED)), formulas.WEIGHTED_RAND_TO_PBEST_1)
)
_WEIGHTED_RAND = 2
_EVEN_THIRDS = np.ones(3)


@dataclass
class Tally:
    """Trials and successes by strategy, in a ring of the latest generations."""

    trials: Floats
    successes: Floats
    generation: int = 0


class Sade(DifferentialMutation):
    """Each member takes rand/1, rand/2, current-to-rand/1 or current-to-best/2, by their success rates.

    The paper deals the strategies by stochastic universal sampling; here each member draws its own.
    """

    name = "sade"
    source = "Qin et al. 2009"
    parameters = (SCALE_FACTOR,)

    def start(self, branch: Branch) -> Tally:
        shape = (LEARNING_PERIOD, len(SADE_FORMULAS))
        return Tally(np.zeros(shape), np.zeros(shape))

    def vary(self, branch: Branch, state: Tally, x: Floats, settings: Settings) -> Floats:
        stream, size = branch.arena.stream, len(x)
        chances = np.ones(len(SADE_FORMULAS))
        if state.generation >= LEARNING_PERIOD:
            chances = state.successes.sum(axis=0) / np.maximum(state.trials.sum(axis=0), 1.0) + 0.01
        strategy = _deal(stream, chances, size)
        scale = settings["F_factor"] * (0.5 + 0.3 * normals(stream, 1, size)[0])
        is_uncrossed = strategy == _CURRENT_TO_RAND
        first_scale = np.where(is_uncrossed, uniforms(stream, 1, size)[0], scale)
        branch.traits[STRATEGY] = strategy.astype(float)
        branch.traits[PRESCRIBED_RATE] = np.where(is_uncrossed, 1.0, np.nan)
        best = np.argmin(branch.cost, keepdims=True)
        return formulas.mutate(
            stream, x, size, 0, UNRANKED, best, SADE_FORMULAS[strategy], first_scale, scale
        )

    def learn(self, branch: Branch, state: Tally, x: Floats, cost: Floats, settings: Settings) -> None:
        strategy, row = branch.traits[STRATEGY].astype(np.int64), state.generation % LEARNING_PERIOD
        state.trials[row] = np.bincount(strategy, minlength=len(SADE_FORMULAS))
        state.successes[row] = np.bincount(strategy, cost < branch.cost, len(SADE_FORMULAS))
        state.generation += 1

    def microseconds(self, dimension: int) -> float:
        return 0.7 + 0.01 * dimension


class Code(DifferentialMutation):
    """Each member takes rand/1, rand/2 or current-to-rand/1, and one of three pairs of F and Cr, at random.

    The paper tries all three formulas on every member and keeps the best; here a member tries one.
    """

    name = "code"
    source = "Wang et al. 2011"
    parameters = (SCALE_FACTOR,)

    def vary(self, branch: Branch, state: None, x: Floats, settings: Settings) -> Floats:
        stream, size = branch.arena.stream, len(x)
        strategy, pair = _deal(stream, _EVEN_THIRDS, 2 * size).reshape(2, size)
        scale = settings["F_factor"] * CODE_SCALES[pair]
        first_scale = np.where(strategy == _RAND_1, scale, uniforms(stream, 1, size)[0])
        branch.traits[PRESCRIBED_RATE] = np.where(strategy == _CURRENT_TO_RAND, 1.0, CODE_RATES[pair])
        donors = _CODE_FORMULAS[strategy]
        return formulas.mutate(stream, x, size, 0, UNRANKED, UNRANKED, donors, first_scale, scale)

    def microseconds(self, dimension: int) -> float:
        return 0.4 + 0.01 * dimension


@dataclass
class MixedHistory(History):
    chances: Floats = field(default_factory=_EVEN_THIRDS.copy)


class Madde(SuccessHistory):
    """Each member takes one of three formulas, by their mean gains, with a memory of successful F.

    Unlike the paper's, gains are not relative to the cost; the weighted formula shrinks towards the
    population's mean, not the origin; and both formulas with a pbest take it from the best 18%.
    """

    name = "madde"
    source = "Biswas et al. 2021"
    rule = Rule(0.2, slots_per_dimension=10, after_failure=0.5)
    archive_ratio = 2.3
    elite_shares = (0.18, 0.18)

    def start(self, branch: Branch) -> MixedHistory:
        return MixedHistory(**vars(super().start(branch)))

    def pool(self, x: Floats, state: History) -> Floats:
        return np.concatenate((x, state.archive[: state.archived], x.mean(axis=0, keepdims=True)))

    def plan(self, branch: Branch, state: History, scale: Floats) -> tuple[Integers, Floats, Floats]:
        assert isinstance(state, MixedHistory)
        strategy = _deal(branch.arena.stream, state.chances, len(scale))
        branch.traits[STRATEGY] = strategy.astype(float)
        attraction = np.where(strategy == _WEIGHTED_RAND, 0.5 + 0.5 * branch.arena.progress, 1.0)
        return _MADDE_FORMULAS[strategy], scale, attraction * scale

    def learn(self, branch: Branch, state: History, x: Floats, cost: Floats, settings: Settings) -> None:
        assert isinstance(state, MixedHistory)
        super().learn(branch, state, x, cost, settings)
        strategy, count = branch.traits[STRATEGY].astype(np.int64), len(_MADDE_FORMULAS)
        trials = np.maximum(np.bincount(strategy, minlength=count), 1)
        mean_gain = np.bincount(strategy, gains(branch.cost, cost), count) / trials
        total = mean_gain.sum()
        state.chances = (mean_gain / total).clip(0.1, 0.9) if total > 0.0 else _EVEN_THIRDS.copy()

    def microseconds(self, dimension: int) -> float:
        return 0.6 + 0.01 * dimension


def _deal(stream: Stream, chances: Floats, count: int) -> Integers:
    """Indices drawn in proportion to `chances`."""
    edges = chances.cumsum()
    return edges.searchsorted(edges[-1] * uniforms(stream, 1, count)[0])
