"""Constrained optima lie on edges, where a penalised cost has a kink that modules approach slowly."""

import numpy as np

from designer import sqp
from modular_ec import Run
from modular_ec.arena import Arena
from modular_ec.compiled import Floats, Integers
from modular_ec.randomness import normals
from modular_ec.run import Batch

MOST_VARIABLES = 200

_PAUSE = 3
"""For each descent in a row that gained nothing, the branches get this many times its evaluations."""

_LAST_ITERATIONS = 20
"""A new best point is descended from at once when the budget is down to about this many gradients."""

_REAL_GAIN = 1e-6
_NEAR_THE_LARGEST = 0.6


class Descents:
    """Now and then, follows the constraints from a point of the branches, moving the continuous `axes`."""

    def __init__(self, axes: Integers) -> None:
        self._axes = axes
        self._steps: sqp.Steps[None] | None = None
        self._anchor = self._wanted = np.empty(0)
        self._batch: Batch | None = None
        self._due_at = self._spent = self._misses = 0
        self._cost_before = self._cost_after = np.inf
        self._may_hurry = True
        # Along a constraint, another integer pays only once the continuous variables have followed it.
        self._moves: list[Floats] = []
        self._move: Floats | None = None

    def ask(self, run: Run) -> Batch | None:
        if self._batch is not None or (self._steps is None and not self._begin(run)):
            return None
        points = np.tile(self._anchor, (len(self._wanted), 1))
        points[:, self._axes] = self._wanted
        self._batch = run.loose_batch(points)
        return self._batch

    def tell(self, batch: Batch, run: Run, values: Floats, constraints: Floats) -> None:
        """Call after the run has been told any batch."""
        if batch is not self._batch or self._steps is None:
            return
        self._batch, evaluator = None, run.evaluator
        self._spent += len(values)
        if len(values) == len(self._wanted):  # Else the budget cut the batch short.
            try:
                self._wanted = self._steps.send(np.column_stack([values, constraints]))
                return
            except StopIteration:
                pass
        self._steps, self._cost_after = None, evaluator.best_cost
        has_gained = self._cost_after < self._cost_before - _REAL_GAIN * evaluator.cost_scale
        self._misses = 0 if has_gained else self._misses + (self._move is None)
        self._due_at = evaluator.spent + self._spent * (1 if self._moves else max(_PAUSE * self._misses, 1))
        if has_gained and self._move is not None:
            self._moves.append(self._move)
            self._due_at = evaluator.spent

    def _begin(self, run: Run) -> bool:
        evaluator = run.evaluator
        start, is_new = evaluator.best_point, evaluator.best_cost < self._cost_after
        if evaluator.spent < self._due_at:
            is_late = evaluator.budget - evaluator.handed_out < _LAST_ITERATIONS * (len(self._axes) + 3)
            if not (is_new and is_late and self._may_hurry):
                return False
            self._may_hurry = False
        self._move = None
        if not is_new and self._moves:
            self._move = self._moves.pop()
            start = (start + self._move).clip(0.0, 1.0)
        elif not is_new:
            # The best point is a known local optimum, so another basin gets its turn.
            branch = max(run.branches, key=lambda each: (len(each.x) > 0, each.ledger.last_turn))
            start = branch.x[branch.cost.argmin()] if len(branch.x) else run.arena.uniform_points(1)[0]
        if self._move is None and run.arena.grid.any():
            move = _integer_move(run.arena)
            self._moves = [move, -move]
        self._anchor, self._spent, self._cost_before = start.copy(), 0, evaluator.best_cost
        self._steps = sqp.descend(start[self._axes], evaluator.cost_scale)
        self._wanted = next(self._steps)
        return True


def _integer_move(arena: Arena) -> Floats:
    """One integer goes to the next value, and a few others may do so too."""
    draws = normals(arena.stream, 1, arena.dimension)[0] * (arena.grid > 0)
    return arena.grid * np.sign(draws) * (np.abs(draws) >= _NEAR_THE_LARGEST * np.abs(draws).max())
