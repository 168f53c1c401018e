"""Work for idle workers: a CMA-ES that never waits, since it learns from results in the order they arrive.

Points of earlier generations count as injected ones (Hansen 2011). While a quadratic model ranks the
results well, a fresh generation ranked by the model takes their place, and their age does no harm.
"""

import math

import numpy as np

from modular_ec import Run, preset
from modular_ec.branch import Branch
from modular_ec.compiled import Floats
from modular_ec.evaluator import FAILED
from modular_ec.modules.update.strategies import covariance, surrogate
from modular_ec.modules.update.strategies.model_optimum import REACH, optimum
from modular_ec.run import Batch

MOST_VARIABLES = 100

_TUNING: covariance.Tuning = (0.0, 0.7, 0.0, -0.5)
"""Old points pull the step size down and blur the shape, so steps lean up and the shape learns slowly."""


class SteadyState:
    """Each point is a batch of its own, so that no result waits for another."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._ready: list[Floats] = []
        # Never run: it only carries the size, step and start that a strategy is built from.
        self._template = Branch(preset("lq-CMA-ES").branches[0], run.arena)
        self._begin(
            run.evaluator.best_point, max(run.arena.workers // 2, 4 + int(3 * math.log(run.arena.dimension)))
        )

    def ask(self) -> Batch:
        if not self._ready:
            self._ready = list(self._generation())
        batch = self._run.loose_batch(self._ready.pop()[None, :])
        self._out[id(batch)] = batch
        return batch

    def tell(self, batch: Batch, values: Floats, violations: Floats | None) -> None:
        """Call after the run has been told any batch."""
        if self._out.pop(id(batch), None) is None:
            return
        self._x.append(batch.points[0])
        self._cost.append(self._run.evaluator.costs(values, violations)[0])
        if len(self._x) < self._template.size:
            return
        x, cost = np.array(self._x), np.array(self._cost)
        self._x.clear()
        self._cost.clear()
        surrogate.remember(self._model, x, cost)
        surrogate.refresh(self._model, self._gaussian.search.deviation, self._gaussian.factor)
        if self._is_trusted(cost):
            x = self._generation()
            surrogate.impute(self._model, x, cost.min(), cost)
        if self._learn(x, cost):
            self._begin(0.1 + 0.8 * self._run.arena.uniform_points(1)[0], 2 * len(cost))
        else:
            self._ready = list(self._generation())

    def _begin(self, point: Floats, size: int) -> None:
        """Points that are still out belong to the last attempt, and are forgotten."""
        template = self._template
        template.x, template.cost, template.size = point[None, :], np.zeros(1), size
        self._gaussian = covariance.new_gaussian(template, is_full=True, is_active=True, is_mirrored=False)
        self._model = surrogate.new_surrogate(len(point), size)
        self._out: dict[int, Batch] = {}
        self._ready = []
        self._x: list[Floats] = []
        self._cost: list[float] = []

    def _generation(self) -> Floats:
        """Its last point, which is handed out first, is the model's optimum."""
        x = np.empty_like(self._gaussian.white)
        covariance.sample(self._gaussian, self._run.arena.stream, x)
        if self._model.status[0]["seen"] > x.shape[1]:
            optimum(self._model, REACH * math.sqrt(x.shape[1]), x[-1])
        return x.clip(0.0, 1.0)

    def _is_trusted(self, cost: Floats) -> bool:
        return bool(
            cost.max() < FAILED
            and self._model.status[0]["terms"] == len(self._model.coefficients)
            and surrogate.agreement(self._model, max(surrogate.FEWEST_COMPARED, len(cost)))
            >= surrogate.TRUSTED_AGREEMENT
        )

    def _learn(self, x: Floats, cost: Floats) -> bool:
        """Whether the attempt is over."""
        gaussian, evaluator = self._gaussian, self._run.evaluator
        covariance.inject(gaussian, x)
        return covariance.update(gaussian, x, cost, _TUNING, evaluator.best_cost, evaluator.cost_scale)
