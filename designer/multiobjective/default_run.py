"""A run of the default MOEA/D on a problem, a decision at a time, as `MoeadSearch` would make it."""

from collections.abc import Sequence

import numpy as np

from designer.multiobjective.problems import Problem
from designer.multiobjective.search import slice_of
from designer.multiobjective.state import DefaultState
from modular_ec.compiled import Floats
from modular_ec.multiobjective.moead import Moead


class DefaultRun:
    may_adapt = True

    def __init__(self, problem: Problem, budget: int, seed: int) -> None:
        grid = np.zeros(problem.dimension)
        self._search = Moead(problem.dimension, problem.objectives, budget, seed, grid=grid, workers=1)
        self._problem, self._state, self._spent = problem, DefaultState(self._search), 0
        self.evaluated: list[Floats] = []
        self._finish_generation()
        if self.progress >= 1:
            raise ValueError(f"a budget of {budget} was spent before there was a population to steer")

    @property
    def costs(self) -> Floats:
        own = self._search.members
        return own.costs.T[own.violations == 0]

    @property
    def progress(self) -> float:
        return self._spent / self._search.budget

    def observe(self, has_improved: bool) -> Floats:
        """`has_improved` comes from the true front, and is not read."""
        return self._state.observe(self._search, self.progress)

    def play(self, actions: Sequence[int]) -> None:
        present = slice_of(self.progress)
        while slice_of(self.progress) == present:
            self._search.steer(actions)
            self._finish_generation()

    def _finish_generation(self) -> None:
        search = self._search
        while self.progress < 1 and not search.is_due:
            proposal = search.ask(1, self.progress)
            points = proposal.points[: search.budget - self._spent]
            costs = np.asarray(self._problem.evaluate(points), float)
            if costs.shape != (wanted := (len(points), self._problem.objectives)):
                raise ValueError(f"{self._problem.name} returned costs of shape {costs.shape}, not {wanted}")
            search.tell(proposal, costs, None)
            self._spent += len(costs)
            self.evaluated.append(costs)
