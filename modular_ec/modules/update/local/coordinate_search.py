"""Global line searches along all coordinates at once."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from modular_ec.compiled import Floats, kernel
from modular_ec.evaluator import FAILED
from modular_ec.modules.update.local.machine import (
    ROUNDING,
    Machine,
    Origin,
    Records,
    is_finished,
    new_record,
    record_type,
)
from modular_ec.modules.update.local.slices import CAPACITY, PLACE, RISE, SLICE, insert, next_place
from modular_ec.parameters import Range, Settings

if TYPE_CHECKING:
    from modular_ec.branch import Branch

_STATUS = record_type(
    "step first_step cost least opening_cost promise last_gain", "has_joint strikes is_coupled"
)
"""`cost` is that of the base, which all slices run through. `promise` is the sum of their gains."""

_BASE, _BEST, _GRID = range(3)
_ADDITIVE = 1e-7
_STRIKES = 3


class CoordinateSearch(Machine):
    """Brent–STEP along every coordinate: solves separable functions, with many wells too.

    Each batch probes every unfinished coordinate, and also tries all their best places together. That
    point shows whether the gains add up; if they conflict, the search ends. `patience` is a log2 multiplier
    of how long it looks for better wells, `breadth` a log10 multiplier of the gain it looks for.
    """

    name = "coordinate_search"
    source = "Baudiš and Pošík 2015"
    parameters = (Range("patience", -1.0, 1.0, 0.0), Range("breadth", -1.0, 1.0, 0.0))
    moves_integers = True

    def prepare(self, branch: Branch, origin: Origin) -> tuple[Any, ...]:
        d, cost = len(origin.x), origin.cost
        status = new_record(_STATUS, step=origin.step, first_step=origin.step, least=cost, last_gain=math.inf)
        vectors = np.array([origin.x, origin.x, branch.arena.grid])
        return status, np.zeros(d, SLICE), np.empty((d, CAPACITY, 2)), vectors

    def advance(self, branch: Branch, arrays: Any, x: Floats, cost: Floats, settings: Settings) -> Floats:
        evaluator = branch.arena.evaluator
        status, slices, samples, vectors = arrays
        patience, breadth = 2.0 ** settings["patience"], 10.0 ** settings["breadth"]
        best_cost, scale = evaluator.best_cost, evaluator.cost_scale
        return _advance(status, slices, samples, vectors, x, cost, best_cost, scale, patience, breadth)

    def microseconds(self, dimension: int) -> float:
        return 8.0 / dimension + 0.8 + 0.005 * dimension


@kernel
def _advance(
    status: Records,
    slices: Records,
    samples: Floats,
    vectors: Floats,
    batch: Floats,
    cost: Floats,
    best_cost: float,
    cost_scale: float,
    patience: float,
    breadth: float,
) -> Floats:
    s, d = status[0], len(slices)
    if len(cost):
        _learn(s, slices, samples, vectors, batch, cost)
        if s.strikes < _STRIKES:
            batch = _probes(s, slices, samples, vectors, patience, breadth)
            if len(batch):
                return batch
        # Coupled variables get another pass, from the best point, for as long as each gains far less.
        gain = s.opening_cost - s.least
        if not s.is_coupled or s.strikes >= _STRIKES or gain > 0.3 * s.last_gain:
            return np.empty((0, d))
        if is_finished(gain, s.step, s.least, best_cost, cost_scale):
            return np.empty((0, d))
        s.last_gain, s.first_step = gain, s.step
    s.cost = s.opening_cost = s.least
    s.strikes = s.is_coupled = 0
    s.promise = 0.0
    for j in range(d):
        line = slices[j]
        line.count, line.best, line.gaps, line.is_done = 1, 0, 0, False
        samples[j, 0, PLACE] = vectors[_BASE, j] = vectors[_BEST, j]
        samples[j, 0, RISE] = 0.0
    return _probes(s, slices, samples, vectors, patience, breadth)


@kernel
def _probes(
    s: Records, slices: Records, samples: Floats, vectors: Floats, patience: float, breadth: float
) -> Floats:
    """A point for each unfinished slice; then, if it is new, the joint point of all their best places."""
    d, base = len(slices), vectors[_BASE]
    batch = np.empty((d + 1, d))
    count = gainers = 0
    promise, noise = 0.0, 2.0 * ROUNDING * abs(s.cost)
    for j in range(d):
        line = slices[j]
        line.joint_place, line.joint_rise = samples[j, line.best, PLACE], samples[j, line.best, RISE]
        promise -= line.joint_rise
        gainers += line.joint_rise < 0.0
        if not line.is_done:
            place = next_place(line, samples[j], vectors[_GRID, j], s.first_step, noise, patience, breadth)
            line.is_done = not 0.0 <= place <= 1.0
            if not line.is_done:
                for other in range(d):
                    batch[count, other] = base[other]
                batch[count, j] = place
                count += 1
    s.has_joint = promise != s.promise and (gainers > 1 or s.cost - promise < s.least - noise)
    s.promise = promise
    if s.has_joint:
        for j in range(d):
            batch[count, j] = slices[j].joint_place
    return batch[: count + s.has_joint]


@kernel
def _learn(
    s: Records, slices: Records, samples: Floats, vectors: Floats, batch: Floats, cost: Floats
) -> None:
    d, row, least = len(slices), 0, s.least
    for j in range(d):
        if not slices[j].is_done:
            insert(slices[j], samples[j], batch[row, j], cost[row] - s.cost if cost[row] < FAILED else FAILED)
            row += 1
    for i in range(len(cost)):
        if cost[i] < s.least:
            s.least, squares = cost[i], 0.0
            for j in range(d):
                squares += (batch[i, j] - vectors[_BEST, j]) ** 2
                vectors[_BEST, j] = batch[i, j]
            s.step = math.sqrt(squares / d)
    if not s.has_joint:
        return
    if abs(s.cost - s.promise - cost[row]) > _ADDITIVE * s.promise + 8.0 * d * ROUNDING * abs(s.cost):
        s.is_coupled = True
        s.strikes += cost[row] > least
    elif not s.is_coupled:
        # The gains add up, so the slices hold through the joint point too, where costs are more exact.
        s.cost, s.promise = cost[row], 0.0
        for j in range(d):
            vectors[_BASE, j] = slices[j].joint_place
            for i in range(slices[j].count):
                samples[j, i, RISE] -= slices[j].joint_rise
