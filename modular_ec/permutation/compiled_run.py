"""The local search on a compiled evaluator, one core run at a time."""

import numpy as np

from modular_ec.compiled import Floats, Integers
from modular_ec.permutation.evaluators import (
    FLOW_SHOP,
    FLOWTIME,
    MAKESPAN,
    Evaluator,
    evaluate_orders,
    insert_jobs,
)
from modular_ec.permutation.loop import OuterLoop
from modular_ec.permutation.moves import list_orders

_LISTED_AT_ONCE = 4096
_EVALUATIONS_PER_CALL = 2**16  # Python sees an interrupt only between kernels.
_NEH_GOALS = {FLOW_SHOP: (MAKESPAN, FLOWTIME), MAKESPAN: (MAKESPAN,), FLOWTIME: (FLOWTIME,)}


class CompiledRun:
    """A flow shop starts from one NEH schedule for each objective, the others from a random order.

    `spent` counts every evaluation, NEH's partial schedules included, and never passes the budget.
    """

    def __init__(self, loop: OuterLoop, evaluator: Evaluator) -> None:
        self.loop, self.spent, self._evaluator = loop, 0, evaluator
        self.listing = loop.listing()
        self._search_end = self.listing.start if self.listing else int(loop.budget)
        starts = self._neh_schedules() if evaluator.kind in _NEH_GOALS else loop.random_orders(1)
        loop.admit(*self._evaluated(starts[: self.left]))
        loop.fix_box()

    @property
    def left(self) -> int:
        """Evaluations for the search, without those that will list every order."""
        return self._search_end - self.spent

    def step(self, arm: int) -> float:
        """Make one core run. Returns its reward."""
        loop = self.loop
        if loop.begin(arm, self.spent):
            loop.start_from(*self._evaluated(loop.perturbed()[: self.left]))
        while count := loop.core.run(self._evaluator, self.spent, min(self.left, _EVALUATIONS_PER_CALL)):
            self.spent += count
        return loop.end()

    def finish(self) -> None:
        while self.left > 0:
            self.step(self.loop.choose(self.spent))
        for rank in range(0, len(self.listing), _LISTED_AT_ONCE):
            orders = np.zeros((min(_LISTED_AT_ONCE, len(self.listing) - rank), self.loop.size), np.int64)
            list_orders(rank, orders)
            self.loop.admit(*self._evaluated(orders))

    def _neh_schedules(self) -> Integers:
        """Nawaz, Enscore and Ham (1983). On a short budget, each job tries fewer places."""
        goals, size = _NEH_GOALS[self._evaluator.kind], self.loop.size
        totals = self._evaluator.data[0].sum(axis=1)
        orders = np.array(
            [np.argsort(-totals if goal == MAKESPAN else totals, kind="stable") for goal in goals]
        )
        # When a job may try one more place, so may every job that comes later.
        needed = np.cumsum(np.minimum(np.arange(size, 0, -1), size - 1))
        places = int(np.searchsorted(needed, self.left // len(goals) - 1, side="right"))
        if places > 1:
            for goal, order in zip(goals, orders, strict=True):
                self.spent += insert_jobs(self._evaluator, order, goal, places)
        return orders

    def _evaluated(self, orders: Integers) -> tuple[Integers, Floats]:
        scores = np.zeros((len(orders), self.loop.objectives + 1))
        evaluate_orders(self._evaluator, orders, scores)
        self.spent += len(orders)
        return orders, scores
