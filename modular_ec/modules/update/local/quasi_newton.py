"""Bounded BFGS on finite differences."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from modular_ec.compiled import Floats, kernel
from modular_ec.evaluator import FAILED
from modular_ec.modules.update.local import conjugate_basis, differences
from modular_ec.modules.update.local.conjugate_basis import GRADIENT, PLAN, TAKEN, inner, plan_step
from modular_ec.modules.update.local.machine import (
    ROUNDING,
    Machine,
    Origin,
    Records,
    boxed,
    is_finished,
    new_record,
    parabola,
    record_type,
)
from modular_ec.parameters import Range, Settings

if TYPE_CHECKING:
    from modular_ec.branch import Branch

_STATUS = record_type(
    "step cost spacing noise steepest length slope gain change boost",
    "workers free unheld trials rounds best stalls iterations has_step",
)
"""`trials` is 0 while a gradient is out. `length` is the planned move in Newton steps, `slope` along it."""

_POINT, _MOVE, _BEST = range(3)
_PLACE, _COST = range(2)
_BRACKETED_ROUNDS, _BACKTRACKING_ROUNDS, _MOST_ROUNDS = 5, 9, 12
_MOST_WORKERS = 8
_FIRST_SPACING = 1e-3
"""In steps."""
_LONGEST_MOVE = 0.2
_FIRST_FLATNESS = 30.0
_LINE_TOLERANCE = 0.5
_MOST_STALLS = 2


class QuasiNewton(Machine):
    """BFGS within the bounds, on finite differences along its own conjugate directions.

    `difference_step` and `line_tolerance` are log10 multipliers: of the spacing of the differences, and of
    the share of a line's gain that may be left behind.
    """

    name = "quasi_newton"
    source = "Broyden, Fletcher, Goldfarb and Shanno 1970; Coope 1989"
    parameters = (Range("difference_step", -1.0, 1.0, 0.0), Range("line_tolerance", -1.0, 1.0, 0.0))

    def prepare(self, branch: Branch, origin: Origin) -> tuple[Any, ...]:
        d, workers = len(origin.x), min(branch.arena.workers, _MOST_WORKERS)
        status = new_record(
            _STATUS,
            step=origin.step,
            cost=origin.cost,
            spacing=max(_FIRST_SPACING * origin.step, min(0.1 * origin.step, 1e-8)),
            boost=_FIRST_FLATNESS if origin.shape is None else 1.0,
            workers=workers,
        )
        basis = np.zeros((d, d + conjugate_basis.VECTORS))
        basis[:, :d] = origin.axes()
        line = np.zeros((1 + _MOST_ROUNDS * workers, 2))
        return status, basis, np.zeros(d, differences.PROBE), np.tile(origin.x, (3, 1)), line

    def advance(self, branch: Branch, arrays: Any, x: Floats, cost: Floats, settings: Settings) -> Floats:
        evaluator = branch.arena.evaluator
        status, basis, probes, vectors, line = arrays
        widening, tolerance = 10.0 ** settings["difference_step"], 10.0 ** settings["line_tolerance"]
        best_cost, scale = evaluator.best_cost, evaluator.cost_scale
        return _advance(status, basis, probes, vectors, line, x, cost, best_cost, scale, widening, tolerance)

    def axes(self, arrays: Any) -> Floats | None:
        status, basis = arrays[:2]
        return basis[:, : len(basis)] if status["iterations"][0] > 1 else None

    def microseconds(self, dimension: int) -> float:
        return 45.0 / (dimension + 7) + 0.3 + 0.008 * dimension


@kernel
def _advance(
    status: Records,
    basis: Floats,
    probes: Records,
    vectors: Floats,
    line: Floats,
    batch: Floats,
    cost: Floats,
    best_cost: float,
    cost_scale: float,
    widening: float,
    tolerance: float,
) -> Floats:
    s, x, d = status[0], vectors[_POINT], len(basis)
    if len(cost):
        if s.trials == 0:
            place = _open_line(s, basis, probes, vectors, line, batch, cost)
        else:
            _note_trials(s, basis, vectors, line, batch, cost)
            place = _next_place(s, line, tolerance * _LINE_TOLERANCE / d)
        if place > 0.0:
            trials = _trials(s, basis, vectors, line, place)
            if len(trials):
                return trials
        _close_line(s, vectors, line)
        if s.stalls >= _MOST_STALLS or (
            s.has_step and is_finished(s.change, s.step, s.cost, best_cost, cost_scale)
        ):
            return np.empty((0, d))
    is_central = s.stalls > 0 or s.iterations == 0
    batch, s.free = differences.place_probes(basis, probes, x, widening * s.spacing, is_central)
    return batch


@kernel
def _open_line(
    s: Records, basis: Floats, probes: Records, vectors: Floats, line: Floats, batch: Floats, cost: Floats
) -> float:
    """Learn from a gradient and plan a move. Returns the first place to try along it, or 0 for none."""
    x, d = vectors[_POINT], len(basis)
    s.steepest = differences.read_gradient(basis, probes, x, s.cost, s.free, batch, cost)
    s.noise = ROUNDING * (abs(s.cost) + s.steepest)
    s.trials, s.rounds, s.best = 1, 0, 0
    line[0, _PLACE], line[0, _COST] = 0.0, s.cost
    if s.has_step:
        conjugate_basis.update(basis)
    elif len(cost) > d:
        differences.rescale(basis, probes, s.cost, s.free, cost, s.noise, s.iterations == 0)
    s.unheld = d
    for k in range(d - 1, s.free - 1, -1):
        j = probes[k].variable
        if (x[j] == 0.0 and probes[k].multiplier >= 0.0) or (x[j] == 1.0 and probes[k].multiplier <= 0.0):
            conjugate_basis.hold(basis, s.unheld, j)
            s.unheld -= 1
    descent = conjugate_basis.combine(basis, s.unheld, GRADIENT)
    squares = promise = 0.0
    for j in range(d):
        squares += descent[j] ** 2
    for k in range(s.unheld):
        promise += basis[k, GRADIENT] ** 2
    if not 0.0 < squares < math.inf:
        return 0.0
    newton_step = math.sqrt(squares / d)
    if s.iterations == 0:
        # The first move has the length asked for; the model starts flatter, which BFGS mends soonest.
        factor = math.sqrt(s.boost * s.step / newton_step)
        for k in range(d):
            for j in range(d + 1):
                basis[k, j] *= factor
        s.length, s.spacing = 1.0 / s.boost, s.spacing / factor
    else:
        s.length = min(1.0, _LONGEST_MOVE / newton_step, 2.0 * s.change / promise)
    move = plan_step(basis, x, s.unheld, s.length)
    for j in range(d):
        vectors[_MOVE, j] = move[j]
    s.slope = inner(basis, PLAN, GRADIENT)
    return 1.0 if s.slope < 0.0 else 0.0


@kernel
def _trials(s: Records, basis: Floats, vectors: Floats, line: Floats, place: float) -> Floats:
    """The point at this multiple of the planned move, and nearer ones for idle workers."""
    x, move, d = vectors[_POINT], vectors[_MOVE], len(basis)
    is_outside = False
    for j in range(d):
        is_outside |= abs(x[j] + place * move[j] - 0.5) > 0.5 + ROUNDING
    if is_outside:
        # Bend the line along the bounds. Earlier trials keep their places on it.
        bent = plan_step(basis, x, s.unheld, s.length * place)
        distance = 0.0
        for j in range(d):
            move[j] = bent[j] / place
            basis[j, PLAN] /= place
            distance = max(distance, abs(x[j] + bent[j] - vectors[_BEST, j]))
        if not distance > differences.SHORTEST_MOVE:
            return np.empty((0, d))
    batch = np.empty((s.workers, d))
    for i in range(s.workers):
        line[s.trials + i, _PLACE] = place
        for j in range(d):
            value = x[j] + place * move[j]
            batch[i, j] = boxed(value) if abs(value - 0.5) < 0.5 - ROUNDING else np.rint(boxed(value))
        place *= 0.43
    return batch


@kernel
def _note_trials(
    s: Records, basis: Floats, vectors: Floats, line: Floats, batch: Floats, cost: Floats
) -> None:
    for i in range(len(cost)):
        line[s.trials, _COST] = cost[i]
        if cost[i] < line[s.best, _COST]:
            s.best = s.trials
            for j in range(len(basis)):
                vectors[_BEST, j] = batch[i, j]
                basis[j, TAKEN] = line[s.best, _PLACE] * basis[j, PLAN]
        s.trials += 1
    s.rounds += 1


@kernel
def _neighbour(line: Floats, count: int, row: int, side: float) -> int:
    """The row of the nearest trial on this side of another, or -1."""
    nearest, least = -1, math.inf
    for i in range(count):
        distance = side * (line[i, _PLACE] - line[row, _PLACE])
        if 0.0 < distance < least:
            nearest, least = i, distance
    return nearest


@kernel
def _next_place(s: Records, line: Floats, tolerance: float) -> float:
    """Where interpolation puts the minimum of the line, or 0 if that is not worth an evaluation."""
    if s.rounds == _MOST_ROUNDS:
        return 0.0
    below, above = _neighbour(line, s.trials, s.best, -1.0), _neighbour(line, s.trials, s.best, 1.0)
    place, least = line[s.best, _PLACE], line[s.best, _COST]
    if s.best == 0:
        far, rise = line[above, _PLACE], line[above, _COST] - least
        if -s.slope * far < 4.0 * s.noise or s.rounds >= _BACKTRACKING_ROUNDS:
            return 0.0
        share = 0.5 * s.slope * far / (s.slope * far - rise)
        return far * (max(share, 0.1) if line[above, _COST] < FAILED else 0.25)
    if s.rounds >= _BRACKETED_ROUNDS and above >= 0:
        return 0.0
    low, gain = line[below, _PLACE], s.cost - least
    if gain < 4.0 * s.noise or (above >= 0 and line[above, _COST] == FAILED):
        return 0.0
    is_bracketed = above >= 0 and (below > 0 or line[above, _PLACE] < 4.0 * place)
    if below > 0 or is_bracketed:
        third = above if is_bracketed else _neighbour(line, s.trials, below, -1.0)
        vertex, depth = parabola(
            low, line[below, _COST], place, least, line[third, _PLACE], line[third, _COST]
        )
    else:
        curvature = (-gain / place - s.slope) / place
        vertex = -0.5 * s.slope / curvature
        depth = curvature * (vertex - place) ** 2 if curvature > 0.0 else -1.0
    if 0.0 <= depth < tolerance * gain:
        return 0.0
    furthest = 10.0 * place if above < 0 else place + 0.5 * (line[above, _PLACE] - place)
    return furthest if depth < 0.0 else min(max(vertex, low + 0.1 * (place - low)), furthest)


@kernel
def _close_line(s: Records, vectors: Floats, line: Floats) -> None:
    """Move to the best trial, and choose the spacing of the next differences."""
    s.trials, s.has_step = 0, s.best > 0
    s.gain = s.cost - line[s.best, _COST]
    if s.has_step:
        squares = 0.0
        for j in range(vectors.shape[1]):
            squares += (vectors[_BEST, j] - vectors[_POINT, j]) ** 2
            vectors[_POINT, j] = vectors[_BEST, j]
        s.step = math.sqrt(squares / vectors.shape[1])
        s.cost = line[s.best, _COST]
        s.change = s.gain + 0.1 * s.change
        s.iterations += 1
    if s.gain > 10.0 * s.noise:
        s.stalls = 0
        s.spacing = 2.0 * math.sqrt(ROUNDING * (abs(s.cost) + s.steepest))
    elif s.iterations == 0 and s.slope < 0.0:
        # The landscape is finer than the step that was asked for.
        s.stalls, s.step, s.spacing = s.stalls + 1, 1e-4 * s.step, 1e-4 * s.spacing
    else:
        s.stalls += 1
        s.spacing *= 30.0
