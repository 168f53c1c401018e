"""Hands a search's points out as rows of its history, and gives batches back once their results are in."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from designer import noise
from designer.history import History, Sign
from designer.search import Search
from designer.standings import Standings
from modular_ec.compiled import Floats, Integers
from modular_ec.run import Batch

_PATIENCE = 6
"""A result is overdue once this many times the most ever outstanding points were handed out after it."""

_TRIES_PER_KNOWN_POINT = 20
_RANDOM_BLOCK = 64


@dataclass(slots=True)
class _OpenBatch:
    batch: Batch
    rows: Integers
    repeats: int
    checked: int = 0


class Dispatcher:
    """Rows before `first` are the user's samples, those before `issued` are handed out, and the rest wait.

    Unless the objective is noisy, a point that was proposed before keeps its row and costs nothing.
    Results reach the search at the next ask, so their order between two asks does not matter.
    """

    def __init__(
        self, search: Search, history: History, standings: Standings, budget: int, *, sign: Sign, noisy: bool
    ) -> None:
        self.search, self.history, self.standings, self.sign = search, history, standings, sign
        self.first = self.issued = history.count
        self.budget = self.outstanding = self.batches = 0
        self.is_exhausted = False
        self.referee: noise.Referee | None = None
        self._noisy, self._is_negated = noisy, bool(np.any(sign < 0))
        self._open: list[_OpenBatch] = []
        self._strays: list[int] = []
        self._most_outstanding = 1
        self._constraint_weights: Floats | None = None
        self.extend(budget)
        if history.count and search.account.space.dimension:
            self._admit(np.arange(history.count))

    def extend(self, evaluations: int) -> None:
        self.budget += evaluations
        self._allot()

    def ask(self, count: int | None) -> slice:
        """`count` rows, or fewer at the end. For None, whole batches: at least one row for each worker."""
        search, history = self.search, self.history
        if count is None:
            wanted = search.workers
        else:
            wanted = min(count, self.budget - (self.issued - self.first))
            if not search.has_begun:
                search.workers = max(search.workers, max(self.outstanding - len(self._strays), 0) + wanted)
        if self._open or self._strays:
            self._settle()
        stale = 0
        while (before := history.count) - self.issued < wanted and self._propose(
            self.issued + wanted - before, stale
        ):
            stale = stale + 1 if history.count == before else 0
        start = self.issued
        self.issued = history.count if count is None else min(start + wanted, history.count)
        self.outstanding += self.issued - start
        if self.outstanding > self._most_outstanding:
            self._most_outstanding = max(self._most_outstanding, self.outstanding - len(self._strays))
        return slice(start, self.issued)

    def tell(self, rows: slice | Integers, values: Floats, constraints: Floats | None) -> None:
        """The rows must be issued and not yet told."""
        self.history.store(rows, values, constraints)
        self.outstanding -= len(values)

    def catch_up(self) -> None:
        """If no result is outstanding, give the search now what the next ask would."""
        if self._open and not self.outstanding:
            self._settle()

    def adopt(self, x: Floats) -> slice:
        """Take over, before the first ask, points that another search handed out."""
        rows = slice(self.issued, self.issued + len(x))
        if rows.stop - self.first > self.budget:
            raise ValueError("it has more trials than its budget allows")
        self._strays += self.history.add(x, merge=False).tolist()
        self.search.account.handed_out = self.search.account.spent = rows.stop - self.first
        self.issued, self.outstanding = rows.stop, self.outstanding + len(x)
        self._allot()
        return rows

    def take_over(self, former: Self, issued: int) -> None:
        """Adopt the budget of a dispatcher of the same run, and its rows before `issued` with any results."""
        self.extend(former.budget - self.budget)
        self.adopt(former.history.x[self.first : issued])
        told = self.first + np.flatnonzero(former.history.told[self.first : issued])
        values, constraints = former.history.y[told], former.history.constraints[told]
        self.history.prepare_for(values, constraints)
        self.tell(told, values, constraints)

    def _allot(self) -> None:
        """The search gets what is left of the budget, less the referee's part."""
        unproposed = self.budget - (self.history.count - self.first)
        account = self.search.account
        account.budget = account.handed_out + unproposed - self._noisy * noise.reserve_for(unproposed)
        self.referee = None

    def _propose(self, wanted: int, stale: int) -> bool:
        """Adds a batch's new points to the history. False if there is nothing more to propose."""
        search, history = self.search, self.history
        if self.is_exhausted:
            return False
        if not search.account.space.dimension:
            batch = search.loose_batch(np.empty((1, 0)))
            self.is_exhausted = True
        elif stale >= search.patience:
            search.note_stagnation()
            batch = search.loose_batch(self._unseen_point())
        elif (asked := search.ask(wanted)) is not None:
            batch = asked
        else:
            return self._noisy and self._propose_again()
        if not len(batch.x):
            return False
        before = history.count
        rows = history.add(batch.x, merge=not self._noisy)
        repeats = len(rows) - (history.count - before)
        search.account.handed_out -= repeats
        self._open.append(_OpenBatch(batch, rows, repeats))
        self.batches += 1
        if repeats == len(rows):
            self._settle()
        return True

    def _propose_again(self) -> bool:
        remaining = self.budget - (self.history.count - self.first)
        if not remaining:
            return False
        account = self.search.account
        if self.referee is None:
            self.referee = noise.Referee(self.history, account.space, float(self.sign), remaining)
        if not self.referee.propose(remaining):
            # With no finite value yet there is nothing to judge, and the search gets the rest.
            account.budget += remaining
            self.referee = None
        return True

    def _unseen_point(self) -> Floats:
        """One random point that the history lacks; none if many tries fail: the space is used up."""
        space = self.search.account.space
        for _ in range(_TRIES_PER_KNOWN_POINT * self.history.count // _RANDOM_BLOCK + 4):
            points = space.random_points(self.search.generator, _RANDOM_BLOCK)
            if (unseen := points[self.history.find(space.decode(points)) < 0]).size:
                return unseen[:1]
        self.is_exhausted = True
        return np.empty((0, space.dimension))

    def _settle(self) -> None:
        told, waiting = self.history.told, []
        is_all_told = not self.outstanding and self.issued == self.history.count
        for each in self._open:
            if is_all_told or self._is_ready(each):
                costs, constraints, violations = self._results(each.rows)
                self.search.tell(each.batch, costs, constraints, violations, each.repeats)
            else:
                waiting.append(each)
        self._open = waiting
        if self._strays and (arrived := [row for row in self._strays if told[row]]):
            self._strays = [row for row in self._strays if not told[row]]
            self._admit(np.array(arrived))

    def _is_ready(self, each: _OpenBatch) -> bool:
        """Overdue results count as failures for now, so that a lost one cannot stall a searcher."""
        told, rows = self.history.told, each.rows
        overdue_before = self.issued - _PATIENCE * self._most_outstanding
        while each.checked < len(rows) and (told[rows[each.checked]] or rows[each.checked] < overdue_before):
            each.checked += 1
        if each.checked < len(rows):
            return False
        self._strays += sorted(set(rows[~told[rows]].tolist()) - set(self._strays))
        return True

    def _admit(self, rows: Integers) -> None:
        costs, _, violations = self._results(rows)
        self.search.admit(self.history.x[rows], costs, violations)

    def _results(self, rows: Integers) -> tuple[Floats, Floats | None, Floats | None]:
        """Costs, constraint values, and the sum of their excesses in units of their first sizes."""
        history = self.history
        costs = self.sign * history.y[rows] if self._is_negated else history.y[rows]
        if not history.constraint_count:
            return costs, None, None
        if self._constraint_weights is None:
            known = history.constraints[: history.count]
            sizes = [np.abs(column[np.isfinite(column) & (column != 0)]) for column in known.T]
            self._constraint_weights = 1 / np.array([np.median(size) if len(size) else 1.0 for size in sizes])
        constraints = history.constraints[rows]
        return costs, constraints, np.maximum(constraints, 0.0) @ self._constraint_weights
