"""What the local searches share: the ask/tell shell, integer variables, failed starts and the last test."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from modular_ec.compiled import Floats, Integers, kernel
from modular_ec.convergence import has_settled
from modular_ec.evaluator import FAILED
from modular_ec.module_types import LocalSearch
from modular_ec.parameters import Settings
from modular_ec.randomness import normals

if TYPE_CHECKING:
    from modular_ec.branch import Branch

Records = Any
"""A numpy record array. Inside a kernel its fields are attributes."""

ROUNDING = 2.0**-52
_LEAST_VARIANCE = 1e-14
_RESCUE_POINTS = 4
_STEP_MARGIN = 1e3
_CHECK_INTERVAL = 8
_SAME_OPTIMUM = 0.03


class Origin(NamedTuple):
    """Where a search begins, in the variables that it moves. The cost is never `FAILED`."""

    x: Floats
    cost: float
    step: float
    shape: Floats | None

    def axes(self) -> Floats:
        """Rows that are conjugate under the shape, and have a root-mean-square length of 1."""
        if self.shape is None:
            return np.eye(len(self.x))
        variances, vectors = np.linalg.eigh(self.shape)
        variances = np.maximum(variances, _LEAST_VARIANCE)
        return np.ascontiguousarray((vectors * np.sqrt(variances / variances.mean())).T)


@dataclass(slots=True)
class Search:
    """`arrays` is the kernel's state, and empty while `batch` is a poll of the points around the best.

    `moved` lists the variables that the kernel sees, or is None for all; `anchor` holds the others.
    """

    anchor: Floats
    batch: Floats
    moved: Integers | None
    arrays: tuple[Any, ...] = ()
    next_check: int = 0
    has_gained: bool = False


class Machine(LocalSearch):
    """A search whose kernel takes the costs of one batch and returns the next: an empty one at its end.

    A kernel that cannot move integers sees only the other variables. Whenever it ends, the integers are
    polled for as long as that gains, and then it starts again.
    """

    moves_integers: ClassVar[bool] = False

    @abstractmethod
    def prepare(self, branch: Branch, origin: Origin) -> tuple[Any, ...]:
        """The kernel's arrays. The first is one record, with a field `step`."""

    @abstractmethod
    def advance(self, branch: Branch, arrays: Any, x: Floats, cost: Floats, settings: Settings) -> Floats:
        """The next batch. The first call gets an empty one."""

    def axes(self, arrays: Any) -> Floats | None:
        """Rows that are conjugate under the learned curvature, if there is any."""
        return None

    def start(self, branch: Branch) -> Search:
        arena, best = branch.arena, np.argmin(branch.cost)
        moved = None if self.moves_integers or not arena.grid.any() else np.flatnonzero(arena.grid == 0)
        search = Search(branch.x[best].copy(), branch.x[:0], moved)
        if branch.cost[best] < FAILED:
            self._open(branch, search, float(branch.cost[best]))
        if not len(search.batch):
            search.arrays = ()
            if branch.cost[best] < FAILED and arena.grid.any():
                search.batch = _neighbours(search.anchor, arena.grid, branch.step)
            else:
                moves = normals(arena.stream, max(_RESCUE_POINTS, arena.workers), arena.dimension)
                search.batch = np.clip(search.anchor + np.maximum(branch.step, arena.grid) * moves, 0.0, 1.0)
        return search

    def vary(self, branch: Branch, state: Search, x: Floats, settings: Settings) -> Floats:
        if state.moved is None or not state.arrays:
            return state.batch
        points = np.tile(state.anchor, (len(state.batch), 1))
        points[:, state.moved] = state.batch
        return points

    def learn(self, branch: Branch, state: Search, x: Floats, cost: Floats, settings: Settings) -> None:
        if not state.arrays:
            self._learn_poll(branch, state, x, cost)
            return
        state.batch = self.advance(branch, state.arrays, state.batch, cost, settings)
        if len(state.batch):
            if branch.ledger.spent >= state.next_check:
                state.next_check = branch.ledger.spent + _CHECK_INTERVAL + 2 * branch.arena.dimension
                branch.converged = _is_retracing(branch, state.anchor)
        elif state.moved is None:
            branch.converged = True
        else:
            best = x[np.argmin(cost)] if cost.min() < branch.cost[0] else branch.x[0]
            state.anchor, state.arrays = best.copy(), ()
            state.batch = _neighbours(best, branch.arena.grid, branch.step)

    def step(self, branch: Branch, state: Search) -> float:
        return float(state.arrays[0]["step"][0]) if state.arrays else branch.step

    def shape(self, branch: Branch, state: Search) -> Floats | None:
        axes = self.axes(state.arrays) if state.arrays and state.moved is None else None
        if axes is None or not 0 < (longest := np.abs(axes).max()) < np.inf:
            return None
        axes = axes / longest
        covariance = axes.T @ axes
        return covariance * (len(axes) / np.trace(covariance))

    def _open(self, branch: Branch, search: Search, cost: float) -> None:
        x, shape, moved = search.anchor, branch.shape, search.moved
        if moved is not None:
            x, shape = x[moved], None if shape is None else shape[np.ix_(moved, moved)]
        search.batch = np.empty((0, len(x)))
        if len(x):
            search.arrays = self.prepare(branch, Origin(x, cost, branch.step, shape))
            settings = branch.settings[self]
            search.batch = self.advance(branch, search.arrays, search.batch, np.empty(0), settings)

    def _learn_poll(self, branch: Branch, search: Search, x: Floats, cost: Floats) -> None:
        best, grid = np.argmin(cost), branch.arena.grid
        if cost[best] < branch.cost[0]:
            search.anchor = x[best].copy()
            if search.moved is not None:
                search.batch = _neighbours(search.anchor, grid, float(np.abs(x[best] - branch.x[0]).max()))
                search.has_gained = True
                return
        elif not search.has_gained:
            branch.converged = True
            return
        search.has_gained = False
        self._open(branch, search, float(min(cost[best], branch.cost[0])))
        branch.converged = not len(search.batch)


def _is_retracing(branch: Branch, start: Floats) -> bool:
    """Whether the search has all but arrived where an earlier one ended, with the run's best cost."""
    arena, evaluator = branch.arena, branch.arena.evaluator
    if not arena.optima or branch.ledger.attempt_cost <= evaluator.best_cost:
        return False
    remaining, covered = branch.x[0] - evaluator.best_point, branch.x[0] - start
    if remaining @ remaining >= _SAME_OPTIMUM**2 * (covered @ covered):
        return False
    return bool((np.array(arena.optima) == evaluator.best_point).all(axis=1).any())


def _neighbours(x: Floats, grid: Floats, step: float) -> Floats:
    """The points that differ from `x` in one integer: by one cell, and by powers of 4 up to the step."""
    points = []
    for j in np.flatnonzero(grid):
        strides = grid[j] * 4.0 ** np.arange(1 + int(np.log(max(2 * step / grid[j], 1.0)) / np.log(4.0)))
        places = cell_centre(x[j], grid[j]) + np.concatenate([strides, -strides])
        for place in places[(places > 0) & (places < 1)]:
            points.append(x.copy())
            points[-1][j] = place
    return np.array(points)


@kernel
def cell_centre(place: float, width: float) -> float:
    return (np.floor(min(place, 1.0 - 0.5 * width) / width) + 0.5) * width


@kernel
def boxed(place: float) -> float:
    """The nearest place in [0, 1]; 0 for NaN."""
    return min(place, 1.0) if place > 0.0 else 0.0


@kernel
def is_finished(change: float, step: float, cost: float, best_cost: float, cost_scale: float) -> bool:
    """`has_settled`, at a finer step: these searches take short steps across valleys long before the end."""
    return has_settled(change, _STEP_MARGIN * step, cost, best_cost, cost_scale)


@kernel
def parabola(a: float, fa: float, b: float, fb: float, c: float, fc: float) -> tuple[float, float]:
    """The vertex of the parabola through three points, and its depth below `fb`: negative if concave."""
    left, right = (fb - fa) / (b - a), (fc - fb) / (c - b)
    curvature = (right - left) / (c - a)
    if not curvature > 0.0:
        return b, -1.0
    shift = -0.5 * (left + curvature * (b - a)) / curvature
    return b + shift, curvature * shift * shift


def new_record(fields: np.dtype, **values: float) -> Records:
    record = np.zeros(1, fields)
    for name, value in values.items():
        record[name] = value
    return record


def record_type(floats: str, integers: str) -> np.dtype:
    return np.dtype([(name, "f8") for name in floats.split()] + [(name, "i8") for name in integers.split()])
