"""The CMA-ES family: full or diagonal, with or without negative weights and mirrored pairs."""

from __future__ import annotations

from operator import itemgetter
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from modular_ec.compiled import Floats, kernel
from modular_ec.held import Held, hold
from modular_ec.module_types import Strategy
from modular_ec.modules.update.strategies.covariance import (
    Gaussian,
    Tuning,
    new_gaussian,
    sample,
    shape_of,
    update,
)
from modular_ec.modules.update.strategies.search import (
    COVARIANCE_RATE,
    PATH_RATE,
    STEP_BIAS,
    STEP_RATE,
    typical_deviation,
)
from modular_ec.parameters import Settings
from modular_ec.randomness import Stream

if TYPE_CHECKING:
    from modular_ec.branch import Branch

CMA_PARAMETERS = (STEP_RATE, STEP_BIAS, PATH_RATE, COVARIANCE_RATE)
tuning_of = itemgetter(*(parameter.name for parameter in CMA_PARAMETERS))


class CovarianceStrategy(Strategy):
    parameters = CMA_PARAMETERS
    is_full: ClassVar[bool] = True
    is_active: ClassVar[bool] = True
    is_mirrored: ClassVar[bool] = False

    def start(self, branch: Branch) -> Held[Gaussian]:
        return hold(
            new_gaussian(branch, is_full=self.is_full, is_active=self.is_active, is_mirrored=self.is_mirrored)
        )

    def vary(self, branch: Branch, state: Held[Gaussian], x: Floats, settings: Settings) -> Floats:
        return _sample(state, branch.arena.stream)

    def learn(
        self, branch: Branch, state: Held[Gaussian], x: Floats, cost: Floats, settings: Settings
    ) -> None:
        evaluator = branch.arena.evaluator
        branch.converged = _update(
            state, x, cost, tuning_of(settings), evaluator.best_cost, evaluator.cost_scale
        )

    def step(self, branch: Branch, state: Held[Gaussian]) -> float:
        return typical_deviation(state.contents.search.deviation)

    def shape(self, branch: Branch, state: Held[Gaussian]) -> Floats:
        return shape_of(state.contents)

    def microseconds(self, dimension: int) -> float:
        return 1.4 + 0.008 * dimension + 0.0003 * dimension**2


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

    def shape(self, branch: Branch, state: Held[Gaussian]) -> Floats:
        return np.diag((state.contents.search.deviation / self.step(branch, state)) ** 2)

    def microseconds(self, dimension: int) -> float:
        return 1.2 + 0.014 * dimension


@kernel
def _sample(held: Held[Gaussian], stream: Stream) -> Floats:
    gaussian = held.contents
    x = np.empty(gaussian.white.shape)
    sample(gaussian, stream, x)
    return x


@kernel
def _update(held: Held[Gaussian], x: Floats, cost: Floats, tuning: Tuning, best: float, scale: float) -> bool:
    return update(held.contents, x, cost, tuning, best, scale)
