"""Counts a solver's evaluations from outside, and records its progress."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from designer.problems.problem import Problem
from modular_ec.compiled import Floats

# The points of a stored curve, in thousandths of the budget. Changing them changes the stored format.
CHECKPOINTS = (5, 10, 20, 30, 50, 75, 100, 150, 200, 250, 300, 350, 400, 450, 500, 600, 700, 800, 900, 1000)
PRECISION = 1e-8  # the last target: no score sees progress beyond it


class RunOver(BaseException):
    """Ends a solver's run. Not an `Exception`, which a solver might take for a failed evaluation."""


class Meter:
    """The objective as a solver sees it: (n, d) to (n,), until the budget is spent or the optimum is met.

    A point outside the box is charged, and evaluated at the nearest point inside. With `noise`, the solver
    sees the gap to the optimum times 1 + noise * N(0, 1), while the record keeps the true value.
    """

    def __init__(self, problem: Problem, noise: float, generator: np.random.Generator) -> None:
        self.bounds = problem.bounds
        self.budget = problem.budget
        self.spent = 0
        self.over = False
        self._problem = problem
        self._low, self._high = np.ascontiguousarray(problem.bounds.T)
        self._noise = noise
        self._generator = generator
        self._optimum = -np.inf if problem.optimum is None else problem.optimum
        self._values = np.full(problem.budget, np.inf)

    @property
    def remaining(self) -> int:
        return self.budget - self.spent

    def __call__(self, points: ArrayLike) -> Floats:
        batch = np.asarray(points, dtype=np.float64)[: self.remaining]
        values = self._problem(np.fmin(np.fmax(batch, self._low), self._high))
        self._values[self.spent : self.spent + len(values)] = values
        self.spent += len(values)
        self.over = self.spent == self.budget or bool((values < self._optimum + PRECISION / 2).any())
        if self.over:
            raise RunOver
        if self._noise:
            return values + self._noise * (values - self._optimum) * self._generator.normal(size=len(values))
        return values

    def curve(self) -> Floats:
        """The best true value at each checkpoint."""
        counts = np.maximum(np.array(CHECKPOINTS) * self.budget // 1000, 1)
        usable = np.where(np.isfinite(self._values), self._values, np.inf)
        return np.minimum.accumulate(usable)[counts - 1]


Solve = Callable[[Meter, int], object]  # (objective, seed): one start of a solver


def measure(solve: Solve, problem: Problem, seed: int, noise: float = 0.0) -> Floats:
    """The curve of one run. A solver that stops early starts again with a new seed."""
    starts, disturbances = np.random.default_rng(seed).spawn(2)
    meter = Meter(problem, noise, disturbances)
    try:
        while True:
            spent_before = meter.spent
            solve(meter, int(starts.integers(1, 2**30)))  # pycma reads seed 0 as "use the clock"
            if meter.spent == spent_before:
                raise RuntimeError(f"The solver stopped without evaluating {problem.name}")
    except (RunOver, RuntimeError):  # minionpy's C++ core turns what the objective raises into the latter
        if not meter.over:
            raise
        return meter.curve()
