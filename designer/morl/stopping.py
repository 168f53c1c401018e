"""When should an optimiser stop? A Modular-EC run as an environment that trades progress for evaluations."""

import math
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from designer.problems import Problem
from designer.problems.classes import TRAINING_CLASSES
from designer.problems.synthetic import Instance
from modular_ec.compiled import Floats
from modular_ec.evaluator import Evaluator
from modular_ec.presets import preset
from modular_ec.run import Run
from modular_ec.space import Space

GO_ON, STOP = 0, 1
_PRECISION = 1e-8
_NO_GAIN = 1e-12
_DIMENSION, _BUDGET, _HALF_WIDTH = 3, 1000, 5
_SINGLE_FUNCTIONS = [each for each in TRAINING_CLASSES if each.kind == "single"]


def synthetic_problem(generator: np.random.Generator) -> Problem:
    problem_class = _SINGLE_FUNCTIONS[generator.integers(len(_SINGLE_FUNCTIONS))]
    return Instance(problem_class, int(generator.integers(2**31)), _DIMENSION, _BUDGET, _HALF_WIDTH).build()


class Stopping(gymnasium.Env):
    """Each episode optimises one of `problems`, whose optimum must be known, a slice of its budget a step.

    The rewards are (progress, −evaluations). Progress is the powers of ten by which the gap to the optimum
    has shrunk since the first batch. It is paid at the end, so that it tells a policy nothing in advance.
    An observation is the share of the budget spent, the slices since the last gain, and the logarithms of the
    last gain and of the one before, over the spread of the first costs.
    """

    def __init__(
        self,
        problems: Callable[[np.random.Generator], Problem] = synthetic_problem,
        optimiser: str = "IPOP-CMA-ES",
        slices: int = 10,
    ) -> None:
        self._problems, self._workflow, self._slices = problems, preset(optimiser), slices
        self.action_space = spaces.Discrete(2)
        self.observation_space = spaces.Box(-np.inf, np.inf, (4,), np.float64)
        self.reward_space = spaces.Box(np.array([0.0, -np.inf]), np.array([np.inf, 0.0]), dtype=np.float64)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        self._problem = problem = self._problems(self.np_random)
        self._evaluator = Evaluator(Space(problem.bounds), problem.budget)
        self._run = Run(self._workflow, self._evaluator, int(self.np_random.integers(2**31)))
        self._spend_until(1)
        self._first_gap, self._paid_for, self._done, self._idle = self._gap(), 0, 0, 0
        self._gains = (0.0, 0.0)
        return self._observation(), {}

    def step(self, action: int) -> tuple[Floats, Any, bool, bool, dict[str, Any]]:
        evaluator = self._evaluator
        if action == GO_ON:
            before, self._done = evaluator.best_cost, self._done + 1
            self._spend_until(evaluator.budget * self._done // self._slices)
            gain = (before - evaluator.best_cost) / evaluator.cost_scale
            self._idle = 0 if gain > _NO_GAIN else self._idle + 1
            self._gains = (math.log10(max(gain, _NO_GAIN)), self._gains[0])
        is_over = action == STOP or self._done == self._slices
        progress = math.log10(self._first_gap / self._gap()) if is_over else 0.0
        reward = np.array([progress, self._paid_for - evaluator.spent])
        self._paid_for = evaluator.spent
        return self._observation(), reward, is_over, False, {}

    def _spend_until(self, evaluations: int) -> None:
        while self._evaluator.spent < evaluations and (batch := self._run.ask()) is not None:
            self._run.tell(batch, self._problem(batch.x))

    def _gap(self) -> float:
        if self._problem.optimum is None:
            raise ValueError(f"progress needs the optimum, which {self._problem.name} does not give")
        return max(self._evaluator.best_value - self._problem.optimum, _PRECISION)

    def _observation(self) -> Floats:
        return np.array([self._done / self._slices, self._idle, *self._gains])
