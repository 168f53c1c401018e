"""The loop that evaluates an objective for a search, until the budget or another limit ends it."""

import math
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait

import numpy as np

from designer.journal import Journal
from designer.objective import Crashes, Objective, Outcome, WrongCountError, has_values, read_outcome

_PLAIN_NUMBERS = (float, np.integer, np.floating)


class _Stop(BaseException):
    """Carries the reason for an early end."""


class Driver:
    """`report` is called after each batch, or in asynchronous mode each result, and may end the run."""

    def __init__(
        self,
        journal: Journal,
        objective: Objective,
        report: Callable[[], object] | None,
        target: float | None,
        time_limit: float | None,
    ) -> None:
        self._journal, self._objective, self._report, self._target = journal, objective, report, target
        self._dispatcher, self._domain = journal.dispatcher, journal.configuration.domain
        self._deadline = math.inf if time_limit is None else time.monotonic() + time_limit
        history, first = self._dispatcher.history, self._dispatcher.first
        self._earlier_values, self._has_a_new_value = self._count_values(), False
        self.crashes = Crashes(self._earlier_values > 0, self._dispatcher.budget)
        self._unanswered = deque(
            (first + np.flatnonzero(~history.told[first : self._dispatcher.issued])).tolist()
        )

    def run(
        self, executor: Executor | None, concurrency: int, *, vectorized: bool, asynchronous: bool
    ) -> str | None:
        """Why the run ended early; None if the search had no more points."""
        try:
            self._check_target(slice(0, self._dispatcher.issued))
            if executor is not None:
                self._run_on(executor, concurrency, asynchronous)
                return None
            evaluate = self._evaluate_at_once if vectorized else self._choose_serial_loop()
            while self._unanswered:
                row = self._unanswered.popleft()
                evaluate(slice(row, row + 1))
            while (rows := self._journal.ask(None)).start < rows.stop:
                evaluate(rows)
                self._after_batch()
        except _Stop as stop:
            return str(stop)
        except KeyboardInterrupt:
            return "Interrupted."
        except BrokenExecutor as error:
            if not self.crashes.has_returned:
                raise
            return f"The executor takes no more work: {error}"
        return None

    def _choose_serial_loop(self) -> Callable[[slice], None]:
        is_watched = self._target is not None or self._deadline < math.inf or self._journal.path is not None
        return self._evaluate_singly if is_watched or self._objective.constraints else self._evaluate_plainly

    def _evaluate_plainly(self, rows: slice) -> None:
        """The common case, kept quick: values without constraints are gathered and told together."""
        function, args = self._objective.function, self._objective.args
        objectives = self._objective.objectives
        numbers, values = _PLAIN_NUMBERS if objectives == 1 else (), []
        outcome: Outcome | Exception
        try:
            for point in self._domain.points(self._dispatcher.history.x[rows]):
                returned = function(point, *args) if args else function(point)
                if not isinstance(returned, numbers):
                    outcome = read_outcome(returned, None, objectives)
                    if outcome[1] is not None:
                        break
                    returned = outcome[0][0]
                values.append(returned)
            else:
                return
        except Exception as error:
            outcome = error
        finally:
            if values:
                self.crashes.note_return()
                self._journal.tell(slice(rows.start, rows.start + len(values)), np.array(values, float), None)
        row = rows.start + len(values)
        self._record(slice(row, row + 1), lambda: _unless_raised(outcome))
        self._evaluate_singly(slice(row + 1, rows.stop))

    def _evaluate_singly(self, rows: slice) -> None:
        for row, point in enumerate(self._domain.points(self._dispatcher.history.x[rows]), rows.start):
            self._check_clock()
            self._record(slice(row, row + 1), lambda: self._objective(point))  # noqa: B023

    def _evaluate_at_once(self, rows: slice) -> None:
        self._check_clock()
        x = self._dispatcher.history.x[rows]
        points = self._domain.points(x) if self._objective.constraints else x
        self._record(rows, lambda: self._objective.of_batch(self._domain.own_table(x), points))

    def _run_on(self, executor: Executor, concurrency: int, asynchronous: bool) -> None:
        running: dict[Future[Outcome], int] = {}
        try:
            while True:
                self._check_clock()
                if not self._unanswered and (asynchronous or not running):
                    rows = self._journal.ask(concurrency - len(running) if asynchronous else None)
                    self._unanswered.extend(range(rows.start, rows.stop))
                    if not asynchronous and 0 < len(self._unanswered) < concurrency:
                        # The run was created, or saved, with fewer workers than it has now.
                        rows = self._journal.ask(concurrency - len(self._unanswered))
                        self._unanswered.extend(range(rows.start, rows.stop))
                while self._unanswered and len(running) < concurrency:
                    row = self._unanswered.popleft()
                    point = self._domain.points(self._dispatcher.history.x[row : row + 1])[0]
                    running[executor.submit(self._objective, point)] = row
                if not running:
                    return
                self._collect(running)
                if asynchronous or not (running or self._unanswered):
                    self._after_batch()
        except _Stop:
            self._drain(running)
            raise
        except (KeyboardInterrupt, BrokenExecutor):
            self._drain(
                {future: row for future, row in running.items() if future.done() and not future.exception()}
            )
            raise
        finally:
            for future in running:
                future.cancel()

    def _collect(self, running: dict[Future[Outcome], int]) -> None:
        for future in sorted(wait(running, return_when=FIRST_COMPLETED).done, key=running.__getitem__):
            row = running.pop(future)
            self._record(slice(row, row + 1), future.result)

    def _drain(self, running: dict[Future[Outcome], int]) -> None:
        """Evaluations that have begun are paid for, so their results are kept."""
        while running:
            try:
                self._collect(running)
            except _Stop:
                continue

    def _record(self, rows: slice, evaluate: Callable[[], Outcome]) -> None:
        try:
            outcome = evaluate()
            self.crashes.note_return()
        except Exception as error:
            if isinstance(error, WrongCountError) and not self._has_worked():
                raise
            self.crashes.note(error, rows.stop - rows.start)
            outcome = np.full_like(self._dispatcher.history.y[rows], math.nan), None
        self._journal.tell(rows, *outcome)
        if self.crashes.is_broken:
            raise _Stop(f"The objective raised an exception {self.crashes.in_a_row} times in a row.")
        self._check_target(rows)

    def _has_worked(self) -> bool:
        """Whether this objective has given a usable result. Earlier ones may be another's."""
        self._has_a_new_value = self._has_a_new_value or self._count_values() > self._earlier_values
        return self._has_a_new_value

    def _count_values(self) -> int:
        dispatcher = self._dispatcher
        return int(has_values(dispatcher.history.y[dispatcher.first : dispatcher.issued]).sum())

    def _check_target(self, rows: slice) -> None:
        if self._target is not None:
            history, sign = self._dispatcher.history, self._dispatcher.sign
            if (
                (sign * history.y[rows] <= sign * self._target) & (history.worst_violations(rows) == 0)
            ).any():
                raise _Stop("The target is reached.")

    def _check_clock(self) -> None:
        if time.monotonic() >= self._deadline:
            raise _Stop("The time limit is reached.")

    def _after_batch(self) -> None:
        if self._report is not None:
            try:
                if self._report() is True:
                    raise StopIteration
            except StopIteration:
                raise _Stop("The callback stopped the run.") from None


def _unless_raised(outcome: Outcome | Exception) -> Outcome:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
