"""The local search for a user's own objective, by ask and tell."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from modular_ec.compiled import Floats, Integers, kernel
from modular_ec.permutation.loop import OuterLoop
from modular_ec.permutation.moves import checked_orders, list_orders
from modular_ec.permutation.settings import Settings, settings_from
from modular_ec.searcher import Proposal


class _Ticket(NamedTuple):
    core_run: int
    orders: Integers
    notes: Floats | None  # The core's own tickets; None for orders that it starts from.


class LocalSearch:
    """A `Searcher` over the orders of `size` items. It may propose an order again.

    `settings` is a `Settings`, or the name of an approach. The caller keeps the answer, so an archive
    that the settings leave unbounded is bounded here.
    """

    def __init__(
        self,
        size: int,
        objectives: int,
        budget: int,
        seed: int | np.random.SeedSequence,
        *,
        workers: int = 1,
        settings: Settings | str = "default",
    ) -> None:
        settings = settings_from(settings)
        if settings.bound == "unbounded":
            settings = replace(settings, bound="rand")
        self._loop = OuterLoop(size, objectives, budget, seed, settings, workers)
        self._listing, self._listed = self._loop.listing(), 0
        self._proposed, self._progress = 0, 0.0
        self._is_running = self._needs_starts = False

    def ask(self, wanted: int, progress: float) -> Proposal:
        loop, wanted = self._loop, max(wanted, 1)
        if 0 < progress < self._progress:  # The budget was raised.
            loop.budget *= self._progress / progress
            self._end_core_run()
        self._progress = progress
        notes = None
        if self._proposed >= self._listing.start and self._listed < len(self._listing):
            orders = np.zeros((min(wanted, len(self._listing) - self._listed), loop.size), np.int64)
            list_orders(self._listed, orders)
            self._listed += len(orders)
        elif loop.size == 1 or not len(loop.front):
            orders = loop.random_orders(wanted)
        else:
            orders, notes = self._from_core(wanted, progress * loop.budget)
        self._proposed += len(orders)
        return Proposal(orders.astype(float), _Ticket(loop.core_runs, orders, notes))

    def tell(self, proposal: Proposal, costs: Floats, violations: Floats | None) -> None:
        loop, (core_run, orders, notes) = self._loop, proposal.ticket
        orders = orders[: len(costs)]
        scores = self._scores(costs, violations, len(orders))
        if core_run != loop.core_runs or not self._is_running:
            loop.admit(orders, scores)
        elif notes is not None:
            loop.core.take(orders, scores, notes)
        elif len(orders):
            loop.start_from(orders, scores)
            self._needs_starts = False

    def admit(self, points: Floats, costs: Floats, violations: Floats | None) -> None:
        orders = checked_orders(points, self._loop.size)
        self._loop.admit(orders, self._scores(costs, violations, len(orders)))

    def _from_core(self, wanted: int, spent: float) -> tuple[Integers, Floats | None]:
        loop = self._loop
        while True:
            if not self._is_running:
                self._is_running, self._needs_starts = True, loop.begin(loop.choose(spent), spent)
            if self._needs_starts:
                return loop.perturbed(), None
            orders, notes = loop.core.propose(wanted, spent)
            if len(orders):
                return orders, notes
            self._end_core_run()

    def _end_core_run(self) -> None:
        if self._is_running:
            self._loop.end()
        self._is_running = False

    def _scores(self, costs: Floats, violations: Floats | None, count: int) -> Floats:
        violations = np.zeros(count) if violations is None else violations
        if costs.shape != (count, self._loop.objectives) or violations.shape != (count,):
            raise ValueError(
                f"expected {self._loop.objectives} objectives and a violation for each of {count} orders, "
                f"not shapes {costs.shape} and {violations.shape}"
            )
        return _joined(costs, violations)


@kernel
def _joined(costs: Floats, violations: Floats) -> Floats:
    scores = np.empty((len(costs), costs.shape[1] + 1))
    for row in range(len(costs)):
        has_failed = not np.isfinite(violations[row])
        for k in range(costs.shape[1]):
            has_failed |= not np.isfinite(costs[row, k])
        for k in range(costs.shape[1]):
            scores[row, k] = np.inf if has_failed else costs[row, k]
        scores[row, -1] = np.inf if has_failed else violations[row]
    return scores
