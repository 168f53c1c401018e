"""Finite differences along conjugate directions, where one step length suits every curvature."""

import math

import numpy as np

from modular_ec.compiled import Floats, kernel
from modular_ec.evaluator import FAILED
from modular_ec.modules.update.local.conjugate_basis import CHANGE, GRADIENT, hold
from modular_ec.modules.update.local.machine import Records, boxed, record_type

SHORTEST_MOVE = 2e-14
LONGEST_MOVE = 1e-3
_MOST_RESCALING = 30.0
_FIRST_SHARE = 0.8
_CHANCE_VARIANCE = 1.5
"""A little above that of the log of a normal draw's size, which a rotated discus shows along the axes."""

PROBE = record_type("spacing length multiplier", "variable")
"""One for each row of the basis. The rows from `free` on each probe one `variable` that is near a bound."""


@kernel
def place_probes(
    basis: Floats, probes: Records, x: Floats, spacing: float, is_central: bool
) -> tuple[Floats, int]:
    """One point for each row of the basis, then any mirror images. Also returns the count of free rows."""
    d = free = len(x)
    reach = np.zeros(d)
    for k in range(d):
        for j in range(d):
            reach[j] += basis[k, j] ** 2
    for j in range(d):
        reach[j] = min(spacing * math.sqrt(reach[j]) + SHORTEST_MOVE, LONGEST_MOVE)
        if min(x[j], 1.0 - x[j]) < reach[j]:
            hold(basis, free, j)
            free -= 1
            probes[free].variable = j
    batch = np.empty((d + free * is_central, d))
    for k in range(d):
        move, probe = batch[k], probes[k]
        for j in range(d):
            move[j] = basis[k, j]
        # A row that leaves one bound must keep still at the others.
        for other in range(free, k):
            variable = probes[other].variable
            weight = move[variable] / batch[other, variable]
            if weight != 0.0:
                for j in range(d):
                    move[j] -= weight * batch[other, j]
                move[variable] = 0.0
        squares = 0.0
        for j in range(d):
            squares += move[j] ** 2
        probe.length = math.sqrt(squares)
        probe.spacing = min(max(spacing * probe.length, SHORTEST_MOVE), LONGEST_MOVE) / probe.length
        if k >= free:
            for j in range(d):
                probe.spacing = min(probe.spacing, reach[j] / abs(move[j]))
            if (move[probe.variable] > 0.0) == (x[probe.variable] > 0.5):
                probe.spacing = -probe.spacing
    for k in range(d):
        for j in range(d):
            shift = probes[k].spacing * batch[k, j]
            batch[k, j] = boxed(x[j] + shift)
            if is_central and k < free:
                batch[d + k, j] = boxed(x[j] - shift)
    return batch, free


@kernel
def read_gradient(
    basis: Floats, probes: Records, x: Floats, centre: float, free: int, batch: Floats, cost: Floats
) -> float:
    """Set `GRADIENT` and its `CHANGE`. Returns the steepest slope seen, per unit of the box."""
    d = len(x)
    steepest = 0.0
    for k in range(d):
        probe = probes[k]
        rise = cost[k] - centre if cost[k] < FAILED else 0.0
        if k < free and len(cost) > d and cost[d + k] < FAILED:
            fall = centre - cost[d + k]
            rise = 0.5 * (rise + fall) if cost[k] < FAILED else fall
        slope = rise / probe.spacing
        if k < free:
            steepest = max(steepest, abs(slope) / probe.length)
        else:
            moved = batch[k, probe.variable] - x[probe.variable]
            probe.multiplier = rise / moved if moved != 0.0 else 0.0
            slope = 0.0
            for other in range(free, k + 1):
                slope += basis[k, probes[other].variable] * probes[other].multiplier
        basis[k, CHANGE] = slope - basis[k, GRADIENT]
        basis[k, GRADIENT] = slope
    return steepest


@kernel
def rescale(
    basis: Floats, probes: Records, centre: float, free: int, cost: Floats, noise: float, is_first: bool
) -> None:
    """Give each free row unit curvature, as far as central differences show it (Coope 1989).

    The first rows are not conjugate yet, so they go part of the way to equal curvatures, and only if these
    differ by more than a rotation explains.
    """
    d = len(basis)
    logarithms, total, squares, count = np.full(free, np.nan), 0.0, 0.0, 0.0
    for k in range(free):
        bend = max(abs(cost[k] - centre + cost[d + k] - centre), noise)
        if max(cost[k], cost[d + k]) < FAILED and bend > 0.0:
            logarithms[k] = math.log(probes[k].spacing / math.sqrt(bend))
            total += logarithms[k]
            squares += logarithms[k] ** 2
            count += 1.0
    mean = total / count
    share = _FIRST_SHARE * (1.0 - _CHANCE_VARIANCE / max(squares / count - mean**2, _CHANCE_VARIANCE))
    for k in range(free):
        if not math.isnan(logarithms[k]):
            wanted = share * (logarithms[k] - mean) if is_first else logarithms[k]
            factor = min(max(math.exp(wanted), 1.0 / _MOST_RESCALING), _MOST_RESCALING)
            for j in range(basis.shape[1]):
                basis[k, j] *= factor
