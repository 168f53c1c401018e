"""The search for policies as a training job, whose model is a `PolicySet`."""

from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import numpy as np

from designer.morl.policy_set import TARGET, PolicySet
from designer.morl.recipe import MorlRecipe
from designer.morl.solver import Solver
from designer.training.checkpoint import Snapshot
from designer.training.stage import Row, Stage
from modular_ec.multiobjective.indicators import hypervolume


class MorlTrainer(Stage[MorlRecipe]):
    """The score is the hypervolume of the validation returns, in ranges of random episodes' returns.

    Its reference point lies one such range below the worst of them. A stage that starts from a model has that
    model's policies among its candidates.
    """

    target = TARGET

    def default_score(self, pool: Executor) -> None:
        return None

    def _start(self, start_from: Path | None) -> None:
        self.solver = Solver(self.recipe.environment, self.recipe)
        if start_from is not None:
            earlier = PolicySet.load(start_from)
            earlier.check_fits(self.solver.task)
            for policy in earlier.policies:
                self.solver.candidates.offer(policy)

    def _restore(self, snapshot: Snapshot) -> None:
        self._start(None)
        self.solver.task.steps = snapshot.facts["steps"]
        self.solver.candidates.restore(snapshot.arrays["candidates"])
        for number, search in enumerate(self.solver.searches):
            search.restore(snapshot.arrays[f"search {number}"])

    def _snapshot(self) -> Snapshot:
        searches = {f"search {number}": each.snapshot() for number, each in enumerate(self.solver.searches)}
        candidates = {"candidates": self.solver.candidates.snapshot()}
        return Snapshot(searches | candidates, {"steps": self.solver.task.steps})

    def _iterate(self, pool: Executor) -> Row:
        self.solver.advance(self.iteration)
        points = self.solver.candidates.points
        return {"mean_return": float(points.mean()), "policies": len(points), "steps": self.solver.task.steps}

    def _validate(self, pool: Executor) -> float:
        chance = self.solver.profile.returns
        spread = np.ptp(chance, axis=0)
        unit = np.where(spread > 0, spread, 1.0)
        return hypervolume((chance.min(axis=0) - self.solver.candidates.points) / unit, 1.0)

    def _model_files(self, stages: list[dict[str, Any]]) -> dict[str, bytes]:
        return self.solver.result().files(stages=stages)
