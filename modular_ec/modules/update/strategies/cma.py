"""The CMA-ES family: full or diagonal, with or without negative weights and mirrored pairs."""

from __future__ import annotations

from operator import itemgetter
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from modular_ec.compiled import Floats
from modular_ec.module_types import Strategy
from modular_ec.modules.update.strategies.covariance import Gaussian, new_gaussian, sample, shape_of, update
from modular_ec.modules.update.strategies.search import (
    COVARIANCE_RATE,
    PATH_RATE,
    STEP_BIAS,
    STEP_RATE,
    typical_deviation,
)
from modular_ec.parameters import Settings

if TYPE_CHECKING:
    from modular_ec.branch import Branch

CMA_PARAMETERS = (STEP_RATE, STEP_BIAS, PATH_RATE, COVARIANCE_RATE)
tuning_of = itemgetter(*(parameter.name for parameter in CMA_PARAMETERS))


class CovarianceStrategy(Strategy):
    parameters = CMA_PARAMETERS
    is_full: ClassVar[bool] = True
    is_active: ClassVar[bool] = True
    is_mirrored: ClassVar[bool] = False

    def start(self, branch: Branch) -> Gaussian:
        return new_gaussian(
            branch, is_full=self.is_full, is_active=self.is_active, is_mirrored=self.is_mirrored
        )

    def vary(self, branch: Branch, state: Gaussian, x: Floats, settings: Settings) -> Floats:
        return sample(state, branch.arena.stream)

    def learn(self, branch: Branch, state: Gaussian, x: Floats, cost: Floats, settings: Settings) -> None:
        evaluator = branch.arena.evaluator
        branch.converged = update(
            state, x, cost, tuning_of(settings), evaluator.best_cost, evaluator.cost_scale
        )

    def step(self, branch: Branch, state: Gaussian) -> float:
        return typical_deviation(state.search.deviation)

    def shape(self, branch: Branch, state: Gaussian) -> Floats:
        return shape_of(state)

    def microseconds(self, dimension: int) -> float:
        return 1.4 + 0.015 * dimension + 0.0002 * dimension**2


class ActiveCma(CovarianceStrategy):
    """CMA-ES that also learns from its worst points, and learns each variable's scale fast."""

    name = "active_cma"
    source = "Jastrebski and Arnold 2006; Akimoto and Hansen 2020"


class MirroredCma(CovarianceStrategy):
    """Active CMA-ES that samples in opposite pairs: faster on smooth slopes, less explorative."""

    name = "mirrored_cma"
    source = "Wang, Emmerich and Bäck 2014"
    is_mirrored = True


class Cma(CovarianceStrategy):
    """CMA-ES that learns from its better half only."""

    name = "cma"
    source = "Hansen and Ostermeier 2001"
    is_active = False


class SeparableCma(CovarianceStrategy):
    """CMA-ES that learns one scale for each variable and no correlations, at a cost linear in d."""

    name = "sep_cma"
    source = "Ros and Hansen 2008"
    is_full = False

    def shape(self, branch: Branch, state: Gaussian) -> Floats:
        return np.diag((state.search.deviation / self.step(branch, state)) ** 2)

    def microseconds(self, dimension: int) -> float:
        return 1.2 + 0.014 * dimension
