"""`Optimizer`: ask for trials, tell their results in any order, save, load and go on."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from designer import inputs
from designer.configuration import Configuration
from designer.constraints import Constraints, arguments_of
from designer.designs import DesignChoice, resolve_design
from designer.dispatch import Dispatcher
from designer.domain import Domain
from designer.driver import Driver
from designer.history import History
from designer.journal import WARM_RESTART, Event, Journal
from designer.objective import SEVERAL_OBJECTIVES, Objective, checked_outcome
from designer.policies.model import ModelChoice
from designer.results import Result, progress_of, result_of
from designer.standings import FRONT_SIZE
from designer.workers import Workers, concurrency_of, executor_of
from modular_ec.evaluator import checked_count

FilePath = str | os.PathLike[str]


class Trial(NamedTuple):
    """`x` is an array, or a dict for named variables. Ids count from 0 in the order of asking."""

    id: int
    x: Any


class ConflictingResultError(ValueError):
    """A trial was told a result other than the one that it has."""


class Optimizer:
    """The arguments are those of `designer.minimize`, or with `n_objectives` above 1 of `designer.pareto`.

    But `workers` is a count: how many trials run at once. It is taken from the first asks where they are
    larger. Threads that share an optimiser need a lock.
    """

    def __init__(
        self,
        bounds: Any,
        *,
        budget: int,
        n_objectives: int = 1,
        seed: int | None = None,
        x0: Any = None,
        samples: Sequence[Any] | None = None,
        design: DesignChoice = None,
        integrality: ArrayLike | None = None,
        maximize: bool | Sequence[bool] = False,
        noisy: bool = False,
        workers: int = 1,
        model: ModelChoice = None,
    ) -> None:
        domain, objectives = Domain(bounds, integrality), inputs.checked_objectives(n_objectives)
        configuration = Configuration(
            domain=domain,
            objectives=objectives,
            budget=checked_count(budget, "budget"),
            seed=inputs.checked_seed(seed),
            design=resolve_design(design),
            samples=inputs.checked_samples(samples, domain, objectives),
            x0=None if x0 is None else domain.row(x0, "x0"),
            workers=inputs.checked_workers(workers),
            maximize=inputs.checked_maximize(maximize, objectives),
            noisy=bool(noisy),
        )
        self._journal = Journal(configuration, model)

    @property
    def _dispatcher(self) -> Dispatcher:
        return self._journal.dispatcher

    @property
    def _history(self) -> History:
        return self._journal.dispatcher.history

    @property
    def _domain(self) -> Domain:
        return self._journal.configuration.domain

    def _mend(self) -> None:
        """Ctrl-C may have stopped the search in mid-step. It is rebuilt only if the run goes on."""
        if self._journal.is_torn:
            self._journal = self._journal.rebuilt()

    @property
    def configuration(self) -> Configuration:
        return self._journal.configuration

    @property
    def budget(self) -> int:
        return self._dispatcher.budget

    @property
    def pending(self) -> list[Trial]:
        """The trials that were asked for and have no result yet."""
        self._mend()
        first, issued = self._dispatcher.first, self._dispatcher.issued
        return self._trials(first + np.flatnonzero(~self._history.told[first:issued]))

    def ask(self, count: int = 1) -> list[Trial]:
        """`count` trials, however many are pending; fewer, then none, as the budget or the space runs out."""
        self._mend()
        rows = self._journal.ask(checked_count(count, "count"))
        return self._trials(np.arange(rows.start, rows.stop))

    def tell(self, trial: int | Trial, value: ArrayLike | None, constraints: ArrayLike | None = None) -> None:
        """`value` has a number for each objective. None, NaN or an infinite value marks a failure.

        Constraint values of at most 0 are met. A result that is refused leaves its trial pending.
        Telling the same result again changes nothing; telling another raises ConflictingResultError.
        """
        self._mend()
        number, first = trial.id if isinstance(trial, Trial) else trial, self._dispatcher.first
        if not isinstance(number, Integral) or not 0 <= int(number) < self._dispatcher.issued - first:
            raise ValueError(f"no trial has the id {number!r}")
        rows = slice(first + int(number), first + int(number) + 1)
        values, table = checked_outcome(
            math.nan if value is None else value, constraints, None, self.configuration.objectives
        )
        if not self._history.told[rows.start]:
            self._journal.tell(rows, values, table)
            return
        stored = self._history.y[rows], self._history.constraints[rows]
        if not np.array_equal(stored[0], values, equal_nan=True) or (
            table is not None and not np.array_equal(stored[1], table, equal_nan=True)
        ):
            raise ConflictingResultError(
                f"trial {number} already has another result, with value {stored[0][0]}"
            )

    def extend(self, evaluations: int) -> None:
        """Add to the budget, also after the end. Searchers go on where they were."""
        self._mend()
        self._journal.extend(checked_count(evaluations, "evaluations"))

    def progress(self, *, front_size: int | None = FRONT_SIZE) -> Result:
        """Only `x`, `fun`, `maxcv` and `nfev` of the best observations: cheap enough for after each tell."""
        return progress_of(self._dispatcher, self.configuration, inputs.checked_front_size(front_size))

    def result(self, reason: str | None = None, *, front_size: int | None = FRONT_SIZE) -> Result:
        """The best so far, at any time. `reason` opens the message, if you ended the run yourself.

        For several objectives, `x` and `fun` hold up to `front_size` non-dominated points; for None, all.
        """
        self._journal.catch_up()
        dispatcher, configuration = self._dispatcher, self.configuration
        if reason is None and not dispatcher.outstanding:
            if dispatcher.issued - dispatcher.first >= dispatcher.budget:
                reason = "The budget is spent."
            elif dispatcher.is_exhausted and dispatcher.issued == self._history.count:
                reason = "The search space is exhausted: every point has been evaluated."
        notes = configuration.samples.notes + [WARM_RESTART] * self.is_warm_restart
        most = inputs.checked_front_size(front_size)
        return result_of(dispatcher, configuration, most, reason or "The run is not finished.", notes)

    def minimize(
        self,
        fun: Callable[..., Any],
        *,
        args: Sequence[Any] = (),
        constraints: Any = None,
        vectorized: bool = False,
        workers: Workers = 1,
        concurrency: int | None = None,
        asynchronous: bool = False,
        target: float | None = None,
        time_limit: float | None = None,
        callback: Callable[[Result], object] | None = None,
        front_size: int | None = FRONT_SIZE,
    ) -> Result:
        """Evaluate `fun` on the pending trials and then on new ones, as `designer.minimize` describes."""
        if not callable(fun) or not (callback is None or callable(callback)):
            raise TypeError("fun and callback must be callable")
        for name, limit in (("target", target), ("time_limit", time_limit)):
            if limit is not None and (not isinstance(limit, Real) or math.isnan(limit)):
                raise ValueError(f"{name} must be a number, not {limit!r}")
        objectives, front_size = self.configuration.objectives, inputs.checked_front_size(front_size)
        if target is not None and objectives > 1:
            raise ValueError("target is for one objective; with several, let a callback end the run")
        if vectorized and workers != 1:
            raise ValueError("a vectorized objective gets each batch whole, so workers must be 1")
        objective = Objective(fun, arguments_of(args), Constraints(constraints), objectives)
        report = None if callback is None else lambda: callback(self.progress(front_size=front_size))
        self._mend()
        driver = Driver(self._journal, objective, report, target, time_limit)
        with executor_of(workers) as executor:
            at_once = concurrency_of(workers, concurrency)
            reason = driver.run(executor, at_once, vectorized=vectorized, asynchronous=asynchronous)
        result = self.result(reason, front_size=front_size)
        result.message += driver.crashes.remark()
        if (
            result.maxcv > 0
            and objectives == self._history.constraint_count == 1
            and not objective.constraints
        ):
            result.message += f" The objective's second value was taken as a constraint{SEVERAL_OBJECTIVES}."
        return result

    def save(self, path: FilePath, *, keep_updated: bool = False) -> None:
        """Write the run to a file, atomically. With `keep_updated`, every later call is appended to it."""
        self._journal.save(Path(path))
        if keep_updated:
            self._journal.path = Path(path).resolve()

    @classmethod
    def load(cls, path: FilePath, *, model: ModelChoice = None) -> Self:
        """Pending trials keep their ids. Pass `model` again if the run had one."""
        optimizer = cls.__new__(cls)
        optimizer._journal = Journal.load(Path(path), model)
        return optimizer

    @classmethod
    def from_configuration(cls, configuration: Configuration, *, model: ModelChoice = None) -> Self:
        """An optimiser before its first call. With `events` and `replay`, it keeps a run in any store."""
        optimizer = cls.__new__(cls)
        optimizer._journal = Journal(configuration, model)
        return optimizer

    @property
    def event_count(self) -> int:
        return self._journal.event_count

    def events(self, start: int = 0) -> Iterator[Event]:
        """Strict JSON data for each ask, new result and extension, from number `start` on.

        Events never change, so a store only appends `events(the number that it has)`.
        """
        return self._journal.events(start)

    def replay(self, events: Iterable[Event]) -> None:
        """Catch up on the events that follow this optimiser's own. If this raises, drop the optimiser.

        If the search would now ask for other points, it starts afresh from the results, which adds an event.
        """
        self._mend()
        self._journal.replay(events)

    @property
    def is_warm_restart(self) -> bool:
        return self._journal.is_warm_restart

    def _trials(self, rows: np.ndarray) -> list[Trial]:
        ids = (rows - self._dispatcher.first).tolist()
        return list(map(Trial, ids, self._domain.points(self._history.x[rows])))
