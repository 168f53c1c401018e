"""Keeping every worker busy until the budget, a limit or a signal ends the run."""

import queue
import signal
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager

from designer.objective import Crashes, has_values
from designer.optimizer import Trial
from service.running.attempt import Attempt, Simulator, Status
from service.running.children import Children
from service.running.folder import Folder

_Finished = Future[tuple[Trial, Attempt, float] | None]


class NeverWorkedError(Exception):
    """Every evaluation failed, so the fault is the command's and not the points'."""


class Campaign:
    """Unlike `minimize`, this knows which trial each evaluation is, and a signal never cuts a write short."""

    def __init__(self, folder: Folder, simulator: Simulator, children: Children) -> None:
        self._folder, self._optimizer = folder, folder.optimizer
        self._simulator, self._children = simulator, children
        values = self._optimizer.result().history.y
        self._crashes = Crashes(bool(has_values(values).any()), self._optimizer.budget)
        self._has_a_value = self._crashes.has_returned
        # None wakes the loop for a signal. Only this kind of queue may be used in a signal handler.
        self._finished: queue.SimpleQueue[_Finished | None] = queue.SimpleQueue()
        self._suspicion: str | None = None
        self.signal: int | None = None

    @property
    def is_broken(self) -> bool:
        return self._crashes.is_broken

    def run(
        self, workers: int, target: float | None, time_limit: float, watch: Callable[[Trial, Attempt], None]
    ) -> str | None:
        """Why the run ended early; None if the search had no more points."""
        deadline, waiting, running = time.monotonic() + time_limit, deque(self._optimizer.pending), 0
        reason = None
        with self._catching_signals(), ThreadPoolExecutor(workers) as threads, closing(self._children):
            while self.signal is None:
                if self._finished.empty() and not (reason := self._limit(target, deadline)):
                    if (wanted := workers - running - len(waiting)) > 0:
                        waiting.extend(self._optimizer.ask(wanted))
                    while waiting and running < workers and self.signal is None:
                        threads.submit(self._evaluate, waiting.popleft()).add_done_callback(
                            self._finished.put
                        )
                        running += 1
                if not running:
                    break
                if (future := self._finished.get()) is not None:
                    running -= 1
                    self._take(future, watch)
            while not self._finished.empty():
                if (future := self._finished.get()) is not None:
                    self._take(future, watch)
        if self.signal is not None:
            return "Interrupted. Repeat the command to resume."
        if self._suspicion is not None:
            # Nothing is kept, so that the mended command starts with its whole budget.
            self._folder.discard()
            raise NeverWorkedError(f"no evaluation gave a value. In the last, {self._suspicion}")
        return reason

    def _evaluate(self, trial: Trial) -> tuple[Trial, Attempt, float] | None:
        if trial.id in self._folder.untold:
            return trial, *self._folder.untold[trial.id]
        start = time.monotonic()
        attempt = self._simulator(trial.id, trial.x)
        seconds = round(time.monotonic() - start, 4)
        # Whatever a program does once it is told to end is no result, so its trial stays open.
        if self.signal is not None or self._children.is_closed:
            return None
        self._folder.note(trial, attempt, seconds)
        return trial, attempt, seconds

    def _take(self, future: _Finished, watch: Callable[[Trial, Attempt], None]) -> None:
        if (finished := future.result()) is None:
            return
        trial, attempt, seconds = finished
        if (checked := self._with_constraints_checked(attempt)) is not attempt:
            self._folder.note(trial, attempt := checked, seconds)
        self._folder.record(trial, attempt, seconds)
        watch(trial, attempt)
        if attempt.status in (Status.OK, Status.NOT_FINITE):
            self._crashes.note_return()
            self._suspicion = None
            return
        try:
            self._crashes.note(ChildProcessError(attempt.complaint))
        except ChildProcessError as error:
            self._suspicion = str(error)
        if attempt.is_miscounted and not self._has_a_value:
            self._suspicion = attempt.complaint

    def _with_constraints_checked(self, attempt: Attempt) -> Attempt:
        if attempt.status is not Status.OK:
            return attempt
        count, expected = len(attempt.constraints or []), self._folder.history.constraint_count
        if (self._has_a_value or len(self._optimizer.configuration.samples.y)) and count != expected:
            complaint = (
                f"it gave {count} constraint values, but earlier results or the samples have {expected}"
            )
            return Attempt(Status.NO_VALUE, complaint=complaint)
        self._has_a_value = True
        return attempt

    def _limit(self, target: float | None, deadline: float) -> str | None:
        # Failures tend to come back sooner than values, so the evaluations still running get their say.
        if self.is_broken or self._suspicion is not None:
            return f"{self._crashes.in_a_row} evaluations in a row failed."
        if target is not None:
            best, sign = self._optimizer.progress(), self._optimizer.configuration.sign
            if best.maxcv == 0 and sign * best.fun <= sign * target:
                return "The target is reached."
        return "The time limit is reached." if time.monotonic() >= deadline else None

    @contextmanager
    def _catching_signals(self) -> Iterator[None]:
        def note(number: int, _: object) -> None:
            self.signal = number
            self._finished.put(None)

        earlier = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)
