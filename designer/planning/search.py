"""A search in progress: it runs the kernels in short slices, within limits, and makes room for them."""

import time

import numpy as np

from designer.planning.arrays import NONE
from designer.planning.context_enhanced import context_enhanced
from designer.planning.expansion import (
    CEA_FULL,
    DONE,
    EXHAUSTED,
    PAUSED,
    SOLVED,
    STORE_FULL,
    advance,
    new_space,
)
from designer.planning.heuristics import ADD, FF, HEURISTICS, LISTS, Heuristics, prepare
from designer.planning.limits import Limits
from designer.planning.memo import Memo, empty_memo
from designer.planning.open_lists import STATISTICS, doubled_lists, write_statistics
from designer.planning.states import doubled
from designer.planning.task import Operator, Task
from modular_ec.compiled import Floats, Integers
from modular_ec.randomness import new_stream

_SLICE_SECONDS = 0.02
_FIRST_ALLOWANCE = 4


class Search:
    """Greedy best-first search with an open list for each heuristic. `start` evaluates the initial state.

    Searches of one task may share `heuristics`, which are all four by default.
    `seed` picks the list that stands in for an empty one. A `memo` saves time and changes no result.
    """

    def __init__(
        self,
        task: Task,
        heuristics: Heuristics | None = None,
        *,
        limits: Limits | None = None,
        seed: int = 0,
        memo: Memo | None = None,
    ) -> None:
        self.task, self._limits, self._stream = task, limits or Limits(), new_stream(seed)
        heuristics = heuristics or prepare(task, HEURISTICS, self._limits)
        self.space = new_space(task, heuristics, memo or empty_memo(0))
        self._counts, self._status, self._allowance = self.space.counts[0], DONE, _FIRST_ALLOWANCE

    @property
    def steps(self) -> int:
        """Entries popped, including those of states that were closed already."""
        return int(self._counts["steps"])

    @property
    def expansions(self) -> int:
        return int(self._counts["expansions"])

    @property
    def states(self) -> int:
        return int(self._counts["states"])

    @property
    def is_solved(self) -> bool:
        return self._status == SOLVED

    @property
    def is_over(self) -> bool:
        return self._status in (SOLVED, EXHAUSTED)

    @property
    def is_proved_unsolvable(self) -> bool:
        """Only ff and add are right about every dead end."""
        is_trusted = self.space.heuristics.in_use[[FF, ADD]].any() or not self._counts["dead_ends"]
        return self._status == EXHAUSTED and bool(is_trusted)

    def best_values(self) -> Integers:
        """The lowest value yet of each heuristic, or INFINITE."""
        return self.space.lists.totals["best"].copy()

    def statistics(self) -> Floats:
        """For each list, the STATISTICS of the values that it holds."""
        statistics = np.empty((LISTS, len(STATISTICS)))
        write_statistics(self.space.lists, statistics)
        return statistics

    def start(self) -> None:
        self.advance(np.empty(0, np.int64))

    def advance(self, schedule: Integers) -> None:
        """Take a step with each list that `schedule` names, until the search is over."""
        if len(schedule) and not 0 <= schedule.min() <= schedule.max() < LISTS:
            raise ValueError(f"the lists are numbered 0 to {LISTS - 1}")
        first_step = self.steps
        while not self.is_over:
            self._limits.check()
            self._counts["allowance"], began = self._allowance, time.monotonic()
            self._status = advance(self.space, schedule, first_step, self._stream)
            if self._status == DONE:
                return
            if self._status == PAUSED:
                is_quick = time.monotonic() - began < _SLICE_SECONDS
                self._allowance = 2 * self._allowance if is_quick else (self._allowance + 1) // 2
            elif self._status == STORE_FULL:
                self._grow_store()
            elif self._status == CEA_FULL:
                self._grow_cea()

    def plan(self) -> list[Operator]:
        """The way to the goal, replayed against the task."""
        plan, node = [], self.space.states.nodes[self._counts["current"]]
        while node["parent"] != NONE:
            plan.append(self.task.operators[node["operator"]])
            node = self.space.states.nodes[node["parent"]]
        plan.reverse()
        if not self.task.is_solved_by(plan):
            raise RuntimeError("the search has no valid plan")
        return plan

    def _grow_store(self) -> None:
        # Spare capacity takes no memory until it is written to, but all of the new table does.
        states, lists = self.space.states, self.space.lists
        self._limits.check(states.packed.nbytes + states.nodes.nbytes + 2 * states.table.nbytes)
        self.space = self.space._replace(states=doubled(states))
        del states
        self._limits.check(lists.heaps.nbytes)
        self.space = self.space._replace(lists=doubled_lists(lists))

    def _grow_cea(self) -> None:
        heuristics, model = self.space.heuristics, self.space.heuristics.context_enhanced
        self._limits.check(model.nodes.nbytes + model.waits.nbytes + model.contexts.nbytes)
        larger = context_enhanced(model.graphs, 2 * len(model.nodes))
        self.space = self.space._replace(heuristics=heuristics._replace(context_enhanced=larger))
