"""The local search on a compiled evaluator, one core run at a time."""

import numpy as np

from modular_ec.compiled import Floats, Integers
from modular_ec.permutation.evaluators import Evaluator, evaluate_orders
from modular_ec.permutation.loop import OuterLoop
from modular_ec.permutation.moves import list_orders

_LISTED_AT_ONCE = 4096
_EVALUATIONS_PER_CALL = 2**16  # Python sees an interrupt only between kernels.


class CompiledRun:
    """`starts` are the first orders, and `spent` the evaluations that it took to build them."""

    def __init__(self, loop: OuterLoop, evaluator: Evaluator, starts: Integers, spent: int = 0) -> None:
        self.loop, self.spent, self._evaluator = loop, spent, evaluator
        self._listing = loop.listing()
        if self._listing and spent + len(starts) + len(self._listing) > loop.budget:
            self._listing = range(0)
        self._search_end = self._listing.start if self._listing else int(loop.budget)
        self.is_exact = False
        loop.admit(*self._evaluated(starts))

    @property
    def is_over(self) -> bool:
        return self.is_exact or self.spent >= self.loop.budget

    def step(self, arm: int | None = None) -> float:
        """One core run under `arm`, by default the controller's choice. Returns its reward."""
        loop = self.loop
        if loop.begin(loop.choose(self.spent) if arm is None else arm, self.spent):
            loop.start_from(*self._evaluated(loop.perturbed()))
        while (left := min(self._search_end - self.spent, _EVALUATIONS_PER_CALL)) > 0:
            if not (count := loop.core.run(self._evaluator, self.spent, left)):
                break
            self.spent += count
        return loop.end()

    def finish(self) -> None:
        while self.spent < self._search_end:
            self.step()
        for rank in range(0, len(self._listing), _LISTED_AT_ONCE):
            orders = np.zeros((min(_LISTED_AT_ONCE, len(self._listing) - rank), self.loop.size), np.int64)
            list_orders(rank, orders)
            self.loop.admit(*self._evaluated(orders))
        self.is_exact = bool(self._listing)

    def _evaluated(self, orders: Integers) -> tuple[Integers, Floats]:
        orders = orders[: int(self.loop.budget) - self.spent]
        scores = np.zeros((len(orders), self.loop.objectives + 1))
        evaluate_orders(self._evaluator, orders, scores)
        self.spent += len(orders)
        return orders, scores
