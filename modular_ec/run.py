"""A workflow at work: ask for a batch of points, tell their values, until the budget is spent."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from modular_ec import schedule
from modular_ec.archive import Archive
from modular_ec.arena import Arena, Sample
from modular_ec.branch import Branch
from modular_ec.compiled import Floats
from modular_ec.evaluator import Evaluator
from modular_ec.module_types import Launch, Partition, Portfolio
from modular_ec.randomness import new_stream, normals
from modular_ec.workflow import Workflow

_SHAPE_FLOOR = 1e-10


class Batch(NamedTuple):
    """`x` is the caller's to evaluate, and to change; `points` are the same in the unit box."""

    x: Floats
    points: Floats
    branch: Branch | None


class Decision(NamedTuple):
    """How one slice of the budget began. `settings` has each funded branch's, by its index and module."""

    spent: int
    best_value: float
    shares: list[float]
    settings: dict[int, dict[str, dict[str, Any]]]


Controller = Callable[["Run"], None]
"""Called before each slice of the budget. It may change `run.shares` and any branch's `settings`."""


class Run:
    """Each branch has at most one batch out at a time. The seed and the order of calls decide everything.

    `sample` holds points that the evaluator has already seen; `workers` is how many are evaluated at once.
    """

    def __init__(
        self,
        workflow: Workflow,
        evaluator: Evaluator,
        seed: int | np.random.SeedSequence,
        *,
        sample: Sample | None = None,
        controller: Controller | None = None,
        workers: int = 1,
    ) -> None:
        if evaluator.space.dimension == 0:
            raise ValueError("every variable is fixed, so there is nothing to search")
        self.workflow = workflow
        self.evaluator = evaluator
        self.arena = arena = Arena(evaluator, new_stream(seed), sample, workers)
        self.branches = arena.branches = [Branch(modules, arena) for modules in workflow.branches]
        self.is_portfolio = isinstance(workflow.niching, Portfolio)
        self.shares = [float(branch.size) for branch in self.branches]
        self.decisions: list[Decision] = []
        self._controller = controller
        self._slice_start = self._slice_end = 0
        self._only: Branch | None = None
        self._common_start: Launch | None = None
        self._common_batch: Batch | None = None
        total_size = sum(branch.size for branch in self.branches)
        if any(module.uses_archive for module in workflow.modules):
            arena.archive = Archive(2 * total_size, arena.dimension)
        if isinstance(workflow.niching, Partition):
            self._common_start = workflow.initialisation.draw(arena, total_size)
            self._split_if_known(self._common_start)

    def ask(self) -> Batch | None:
        """The next batch, or None if the budget is handed out or the branches with a share are waiting."""
        evaluator = self.evaluator
        if evaluator.handed_out >= evaluator.budget or self._common_batch is not None:
            return None
        if self._common_start is not None:
            self._common_batch = self.loose_batch(self._common_start.x[np.isnan(self._common_start.cost)])
            return self._common_batch
        if evaluator.spent >= self._slice_end:
            self._decide()
        branch = self._only or self._most_behind()
        return None if branch is None or branch.waiting else self._ask_branch(branch)

    def ask_surplus(self, count: int) -> Batch:
        """Work for idle workers while `ask` has none: another branch's batch, else `count` loose points.

        Loose points are drawn around the best one, with the step and shape of the busiest branch.
        """
        if self._common_start is not None:
            return self.loose_batch(self.arena.uniform_points(count))
        idle = [branch for branch in self.branches if not branch.waiting]
        if idle:
            return self._ask_branch(min(idle, key=lambda branch: branch.is_local))
        step, shape = self.branches[self.shares.index(max(self.shares))].metric_at_best()
        moves = normals(self.arena.stream, count, self.arena.dimension)
        if shape is not None:
            moves = moves @ np.linalg.cholesky(shape + _SHAPE_FLOOR * np.eye(len(shape))).T
        moves *= np.maximum(step, 0.3 * self.arena.grid)
        return self.loose_batch(np.clip(self.evaluator.best_point + moves, 0.0, 1.0))

    def loose_batch(self, points: Floats) -> Batch:
        """These unit points as a batch of no branch. Only a hand-over brings a better one to a branch."""
        return self._batch(points, None)

    def ask_round(self) -> list[Batch]:
        """Batches that give every worker a point, as far as the budget allows."""
        batches: list[Batch] = []
        idle = self.arena.workers
        while idle > 0 and self.evaluator.handed_out < self.evaluator.budget:
            batches.append(self.ask() or self.ask_surplus(idle))
            idle -= len(batches[-1].x)
        return batches

    def tell(self, batch: Batch, values: Floats, violations: Floats | None = None, repeats: int = 0) -> None:
        """`values` is a float64 array with one entry for each row of `batch.x`. See `Evaluator.record`."""
        evaluator, branch = self.evaluator, batch.branch
        old_cost = evaluator.best_cost
        cost, least = evaluator.record(batch.points, values, violations, repeats)
        if branch is None:
            self._tell_unowned(batch, cost, old_cost)
            return
        ledger = branch.ledger
        ledger.spent += len(cost) - repeats
        if evaluator.best_cost < old_cost:
            self.arena.leader = branch
            ledger.note_record(old_cost, evaluator.best_cost)
        restarts = ledger.restarts
        branch.tell(cost, least)
        if ledger.restarts != restarts:
            self._slice_end = min(self._slice_end, self._slice_start + schedule.slice_length(self.arena) // 3)

    def finish(self, objective: Callable[[Floats], Floats]) -> None:
        """Spend the rest of the budget on an objective that maps (n, d) points to (n,) values."""
        while (batch := self.ask()) is not None:
            self.tell(batch, np.ascontiguousarray(objective(batch.x), dtype=float))

    def give_slice_to(self, index: int) -> None:
        self.shares = [float(other == index) for other in range(len(self.branches))]

    def _decide(self) -> None:
        self._slice_start = self.evaluator.spent
        self._slice_end = self._slice_start + schedule.slice_length(self.arena)
        for branch in self.branches:
            branch.ledger.close_slice(self._slice_start)
        if self.is_portfolio:
            scores = schedule.default_scores(self.arena)
            self.give_slice_to(scores.index(max(scores)))
        if self._controller is not None:
            self._controller(self)
        funded = [index for index, share in enumerate(self.shares) if share > 0]
        self._only = self.branches[funded[0]] if len(funded) == 1 else None
        settings = {
            index: {module.name: dict(values) for module, values in self.branches[index].settings.items()}
            for index in funded
        }
        self.decisions.append(Decision(self._slice_start, self.evaluator.best_value, self.shares, settings))

    def _most_behind(self) -> Branch | None:
        """The free branch furthest behind its share: of this slice in a portfolio, else of the run."""
        debts = {
            branch: (branch.ledger.spent - self.is_portfolio * branch.ledger.spent_at_slice) / share
            for branch, share in zip(self.branches, self.shares, strict=True)
            if share > 0 and not branch.waiting
        }
        return min(debts, key=debts.__getitem__, default=None)

    def _ask_branch(self, branch: Branch) -> Batch:
        if not branch.started:
            branch.launch(self.workflow.initialisation.draw(self.arena, branch.size))
        return self._batch(branch.ask(), branch)

    def _batch(self, points: Floats, branch: Branch | None) -> Batch:
        granted = self.evaluator.reserve(len(points))
        if granted < len(points):
            points = points[:granted]
        return Batch(self.evaluator.space.decode(points), points, branch)

    def _tell_unowned(self, batch: Batch, cost: Floats, old_cost: float) -> None:
        if self.evaluator.best_cost < old_cost:
            self.arena.leader = None
        if batch is self._common_batch and (start := self._common_start) is not None:
            start.cost[np.flatnonzero(np.isnan(start.cost))[: len(cost)]] = cost
            self._common_batch = None
            self._split_if_known(start)

    def _split_if_known(self, start: Launch) -> None:
        if np.isnan(start.cost).any():
            return
        niching = self.workflow.niching
        assert isinstance(niching, Partition)
        groups = niching.split(self.arena, start.x, start.cost, [branch.size for branch in self.branches])
        for branch, rows in zip(self.branches, groups, strict=True):
            branch.launch(Launch(start.x[rows], start.cost[rows], start.step))
        self._common_start = None
