"""Unordered choices. Modules see a category as an integer, and so would only try its neighbours."""

from collections.abc import Sequence

import numpy as np

from modular_ec import Run
from modular_ec.branch import Branch
from modular_ec.modules.sharing import HandOver
from modular_ec.run import Batch

_PAUSE = 8
"""After a sweep that found nothing, the branches get this many times its evaluations."""

_LARGEST_SHARE = 0.2


class CategorySweeps:
    """Now and then, tries every other choice of each categorical variable at the best point."""

    def __init__(self, axes: Sequence[int], generator: np.random.Generator) -> None:
        self._axes, self._generator = axes, generator
        self._due_at = 0
        self._swept_cost = np.inf
        self._batch: Batch | None = None

    def ask(self, run: Run) -> Batch | None:
        evaluator, grid = run.evaluator, run.arena.grid
        if (
            self._batch is not None
            or evaluator.spent < self._due_at
            or evaluator.best_cost >= self._swept_cost
        ):
            return None
        best, self._swept_cost = evaluator.best_point, evaluator.best_cost
        changes = [
            (axis, centre)
            for axis in self._axes
            for centre in (np.arange(round(1 / grid[axis])) + 0.5) * grid[axis]
            if abs(centre - best[axis]) >= grid[axis] / 2
        ]
        chosen = self._generator.permutation(len(changes))[: max(int(_LARGEST_SHARE * evaluator.budget), 1)]
        points = np.tile(best, (len(chosen), 1))
        for row, index in enumerate(chosen):
            axis, centre = changes[index]
            points[row, axis] = centre
        self._batch = run.loose_batch(points)
        return self._batch

    def tell(self, batch: Batch, run: Run, former_leader: Branch | None) -> None:
        """Call after the run has been told any batch."""
        if batch is not self._batch:
            return
        self._batch, evaluator = None, run.evaluator
        if evaluator.best_cost >= self._swept_cost:
            self._due_at = evaluator.spent + _PAUSE * len(batch.x)
        elif former_leader is not None and former_leader.is_idle:
            HandOver().share(former_leader, {"take": "point"})
