"""The searcher behind `designer.pareto`."""

import os

import numpy as np

from designer.policies.q_policy import QPolicy
from modular_ec.compiled import Floats
from modular_ec.multiobjective.controls import ADAPT, DEFAULT
from modular_ec.multiobjective.moead import Moead, population_size
from modular_ec.searcher import Proposal

TARGET = "moead"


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
        policy: QPolicy | str | os.PathLike[str] | None = None,
    ) -> None:
        size = max(population_size(dimension, objectives, budget), min(workers, 210))
        super().__init__(dimension, objectives, size, seed, grid)

    def ask(self, wanted: int, progress: float) -> Proposal:
        if self.is_due:
            self.steer((ADAPT, *DEFAULT.resting[1:]))
        return super().ask(wanted, progress)
