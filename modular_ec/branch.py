"""One searcher of a run: it emits a batch of points and is told their costs."""

from typing import Any

import numpy as np

from modular_ec import convergence
from modular_ec.arena import Arena
from modular_ec.compiled import Floats, Integers
from modular_ec.ledger import Ledger
from modular_ec.module import Module, Role
from modular_ec.module_types import (
    INITIAL_STEP,
    Boundary,
    FinalSize,
    Launch,
    Operator,
    Reduction,
    Restart,
    Selection,
    Sharing,
    Size,
)
from modular_ec.workflow import first_of

_SELF_ADAPTING = (Role.STRATEGY, Role.MODEL_STRATEGY, Role.LOCAL_SEARCH)


class Branch:
    """`x` and `cost` are the population; without a selection module, the best point of this attempt.

    `traits` holds arrays with one row per member (velocities, say), which shrink with the population.
    `settings` holds each module's current parameter values. `waiting` is true between ask and tell.
    """

    def __init__(self, modules: tuple[Module, ...], arena: Arena) -> None:
        self.modules = modules
        self.arena = arena
        self.settings = {module: module.default_settings() for module in modules if module.parameters}
        self.operators = [module for module in modules if isinstance(module, Operator)]
        self.boundary = first_of(modules, Boundary)
        self.selection = first_of(modules, Selection)
        self.sharing = first_of(modules, Sharing)
        self.reduction = first_of(modules, Reduction)
        self.final_size = first_of(modules, FinalSize)
        self.restart = first_of(modules, Restart)
        self.microseconds = sum(operator.microseconds(arena.dimension) for operator in self.operators)
        self.is_local = self.operators[0].role is Role.LOCAL_SEARCH
        self.is_population = self.operators[0].role not in _SELF_ADAPTING

        size = first_of(modules, Size)
        # A whole number of rounds of the workers, so that none of them idles.
        self.initial_size = -(-size.count(arena.dimension) // arena.workers) * arena.workers if size else 1
        self.size = self.launch_size = self.initial_size
        self.step = INITIAL_STEP
        self.shape: Floats | None = None
        self.x = np.empty((0, arena.dimension))
        self.cost = np.empty(0)
        self.traits: dict[str, Floats] = {}
        self.notes: dict[str, float] = {}
        self.ledger = Ledger()
        self.started = self.converged = self.waiting = False
        self._launch: Launch | None = None
        self._asked = self.x
        self._first_costs: Floats | None = None
        self._best_metric: tuple[float, Floats | None] | None = None
        self._best_metric_cost = 0.0
        self._stages: list[tuple[Operator, Any, dict[str, Any]]] = []

    def launch(self, launch: Launch) -> None:
        """Start from this population, as soon as its unknown costs are known."""
        self.size = self.launch_size = len(launch.x)
        self.started, self._launch = True, launch
        if not np.isnan(launch.cost).any():
            self.begin(*launch)

    def begin(self, x: Floats, cost: Floats, step: float, shape: Floats | None = None) -> None:
        """Open a new attempt from evaluated points."""
        self.x, self.cost, self.step, self.shape = x, cost, step, shape
        self.traits = {}
        self.converged, self._launch = False, None
        self.ledger.begin_attempt(float(cost.min()))
        self._stages = [(each, each.start(self), self.settings.get(each, {})) for each in self.operators]
        if self.selection is None:
            self.keep(np.argmin(cost, keepdims=True))

    def ask(self) -> Floats:
        """New points; or the rest of the last ones, if the budget cut them short."""
        self.waiting = True
        if self._first_costs is not None:
            return self._asked[len(self._first_costs) :]
        if self.sharing is not None:
            self.sharing.share(self, self.settings.get(self.sharing, {}))
        if self._launch is not None:
            x = self._launch.x[np.isnan(self._launch.cost)]
        else:
            x = self.x
            for operator, state, settings in self._stages:
                x = operator.vary(self, state, x, settings)
            if self.boundary is not None:
                self.boundary.repair(self, x, self.settings.get(self.boundary, {}))
        self._asked = x
        return x

    def tell(self, cost: Floats, least: int) -> None:
        """The costs of the asked points, or of their first rows. `least` is the row of the least."""
        self.waiting, x = False, self._asked
        if self._first_costs is not None:
            cost, self._first_costs = np.concatenate([self._first_costs, cost]), None
            least = int(cost.argmin())
        if len(cost) < len(x):
            self._first_costs = cost
            return
        if self._launch is not None:
            self._launch.cost[np.isnan(self._launch.cost)] = cost
            self.begin(*self._launch)
            return
        for operator, state, settings in self._stages:
            operator.learn(self, state, x, cost, settings)
        ledger = self.ledger
        if cost[least] < ledger.attempt_cost:
            ledger.note_gain(float(cost[least]))
            if self.selection is None:
                self.x, self.cost = x[least : least + 1], cost[least : least + 1]
        if self.selection is not None:
            self.selection.select(self, x, cost)
        if self.reduction is not None:
            self._reduce(self.reduction)
        if self.converged or (self.restart is not None and self.restart.is_due(self)):
            self._start_again()

    @property
    def is_idle(self) -> bool:
        """Whether every point that the branch has made so far has its cost."""
        return not self.waiting and self._first_costs is None

    @property
    def is_between_attempts(self) -> bool:
        return self._launch is not None

    def has_converged(self) -> bool:
        if not self.is_population:
            return self.converged
        evaluator = self.arena.evaluator
        return convergence.population_has_settled(
            self.x, self.cost, evaluator.best_cost, evaluator.cost_scale
        )

    def spread(self) -> float:
        return convergence.spread(self.x)

    def current_step(self) -> float:
        if self._launch is not None or not self._stages:
            return self.step if self._launch is None else self._launch.step
        operator, state, _ = self._stages[0]
        return operator.step(self, state)

    def current_shape(self) -> Floats | None:
        """The learned curvature. After a restart is decided and until it begins, the last attempt's."""
        if not self._stages:
            return None
        operator, state, _ = self._stages[0]
        return operator.shape(self, state)

    def metric_at_best(self) -> tuple[float, Floats | None]:
        """The step and shape of the attempt that found this branch's best point."""
        if self._best_metric is not None and self._best_metric_cost <= self.ledger.best_cost:
            return self._best_metric
        return self.current_step(), self.current_shape()

    def keep(self, rows: Integers) -> None:
        self.x, self.cost = self.x[rows], self.cost[rows]
        self.traits = {name: values[rows] for name, values in self.traits.items()}

    def replace_worst(self, point: Floats, cost: float) -> None:
        worst = np.argmax(self.cost)
        if cost < self.cost.min():
            self.x[worst], self.cost[worst] = point, cost
            self.ledger.attempt_cost = min(self.ledger.attempt_cost, cost)

    def _reduce(self, reduction: Reduction) -> None:
        assert self.final_size is not None
        final = max(self.final_size.count, self.arena.workers)
        size = round(self.launch_size + (final - self.launch_size) * reduction.completed(self.arena.progress))
        if size < self.size:
            self.size = size
            self.keep(np.argsort(self.cost, kind="stable")[:size])

    def _start_again(self) -> None:
        self.arena.optima.append(self.x[np.argmin(self.cost)].copy())
        if self.arena.leader is self and self.ledger.attempt_cost <= self.ledger.best_cost:
            self._best_metric = self.current_step(), self.current_shape()
            self._best_metric_cost = self.ledger.best_cost
        self.ledger.restarts += 1
        # A searcher that cannot go on starts again even without a restart module: the budget is exact.
        self.launch((self.restart or Restart()).relaunch(self))
