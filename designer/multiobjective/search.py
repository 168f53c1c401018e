"""The searcher behind `designer.pareto`."""

import numpy as np

from designer.multiobjective.state import DefaultState
from designer.multiobjective.team import PolicySource, Team
from modular_ec.compiled import Floats
from modular_ec.multiobjective.moead import Moead
from modular_ec.searcher import Proposal

DECISIONS = 30


def slice_of(progress: float) -> int:
    """A decision holds for a slice of the budget, so long runs look to the agents as short ones do."""
    return int(progress * DECISIONS)


class MoeadSearch(Moead):
    """MOEA/D, steered by `policy`: a model folder, a loaded policy, or None for the shipped one."""

    def __init__(
        self,
        dimension: int,
        objectives: int,
        budget: int,
        seed: int | np.random.SeedSequence,
        *,
        grid: Floats,
        workers: int,
        policy: PolicySource = None,
    ) -> None:
        super().__init__(dimension, objectives, budget, seed, grid=grid, workers=workers)
        self._team, self._state = Team(policy), DefaultState(self)
        self._actions: list[int] = []
        self._slice = -1

    def ask(self, wanted: int, progress: float) -> Proposal:
        if self.is_due:
            if slice_of(progress) != self._slice:
                self._actions = self._team.act(self._state.observe(self, progress)).tolist()
                self._slice = slice_of(progress)
            self.steer(self._actions)
        return super().ask(wanted, progress)
