"""Sequential quadratic programming in the unit box, on finite differences (Powell 1978).

A reading is a row of numbers: a point's cost, then its constraint values, which are met where at most 0.
"""

from collections.abc import Generator
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import nnls

from modular_ec.compiled import Floats

Result = TypeVar("Result")
Steps = Generator[Floats, Floats, Result]
"""Yields (n, d) points and is sent their (n, 1 + m) readings."""

# (step, is central). Each takes over when the one before finds no descent; the last sees past rounded values.
_DIFFERENCES = ((1.5e-8, False), (1e-5, True), (1e-2, True))
_FIRST_STEP = 0.2
_SHORTEST_STEP = 1e-12
_MARGIN = 1e-14
"""How far inside the constraints a step aims, so that rounding does not leave it outside."""
_RELAXATIONS = (1.0, 0.5, 0.1, 0.01, 0.0)
_BACKTRACKS = 6
_CORRECTIONS = 4
_NEGLIGIBLE_GAIN = 1e-13


class _Point(NamedTuple):
    x: Floats
    reading: Floats

    def merit(self, weights: Floats) -> float:
        merit = self.reading[0] + weights @ np.maximum(self.reading[1:], 0.0)
        return float(merit) if np.isfinite(self.reading).all() else np.inf


def descend(start: Floats, cost_scale: float) -> Steps[None]:
    """Follows the constraints from `start` to a local optimum, or until it makes no progress."""
    point = yield from _read(start)
    dimension = len(start)
    weights, hessian = np.zeros(len(point.reading) - 1), None
    for difference in _DIFFERENCES:
        slopes = yield from _slopes(point, *difference)
        for _ in range(20 + 10 * dimension):
            if not np.isfinite(slopes).all():
                return
            if hessian is None:
                hessian = np.eye(dimension) * (np.linalg.norm(slopes[:, 0]) or cost_scale) / _FIRST_STEP
            if (planned := _plan(point, slopes, hessian)) is None:
                hessian = None
                break
            step, multipliers = planned
            weights = np.maximum(2 * multipliers, weights / 2 + multipliers)
            moved = yield from _search_line(point, step, slopes, weights)
            gain = point.merit(weights) - moved.merit(weights)
            former, point = point, moved
            if gain <= _NEGLIGIBLE_GAIN * min(cost_scale, abs(point.reading[0])):
                break
            former_slopes, slopes = slopes, (yield from _slopes(point, *difference))
            change = (slopes - former_slopes) @ np.append(1.0, multipliers)
            hessian = _updated(hessian, point.x - former.x, change)
        else:
            return


def _read(x: Floats) -> Steps[_Point]:
    x = x.clip(0.0, 1.0)
    return _Point(x, (yield x[None, :])[0])


def _slopes(point: _Point, step: float, is_central: bool) -> Steps[Floats]:
    """(d, 1 + m): the derivatives of a reading."""
    x = point.x
    if not is_central:
        steps = np.where(x + step > 1.0, -step, step)
        return ((yield x + np.diag(steps)) - point.reading) / steps[:, None]
    up, down = np.minimum(step, 1.0 - x), np.minimum(step, x)
    readings = yield np.vstack([x + np.diag(up), x - np.diag(down)])
    return (readings[: len(x)] - readings[len(x) :]) / (up + down)[:, None]


def _plan(point: _Point, slopes: Floats, hessian: Floats) -> tuple[Floats, Floats] | None:
    """The model's best step and its multipliers. Violations that no step can mend are mended in part."""
    excess = point.reading[1:]
    for share in _RELAXATIONS:
        room = -np.where(excess > 0, share * excess, excess)
        if (solved := _solve(point.x, slopes[:, 0], hessian, slopes[:, 1:].T, room)) is not None:
            return solved
    return None


def _search_line(point: _Point, step: Floats, slopes: Floats, weights: Floats) -> Steps[_Point]:
    """A point of lower merit along the step, bent back to the constraints; else `point` itself."""
    merit, length = point.merit(weights), 1.0
    promised = merit - _Point(point.x, point.reading + step @ slopes).merit(weights)
    for _ in range(_BACKTRACKS):
        if length * np.abs(step).max() < _SHORTEST_STEP:
            break
        trial = yield from _read(point.x + length * step)
        if trial.reading[0] < merit:
            trial = yield from _correct(trial, slopes, weights)
        if trial.merit(weights) < merit:
            return trial
        # The least of the parabola through what is known, within safe limits.
        vertex = 0.5 * promised * length / (trial.merit(weights) - merit + promised * length + 1e-300)
        length *= min(max(vertex, 0.1), 0.5)
    return (yield from _correct(point, slopes, weights))


def _correct(point: _Point, slopes: Floats, weights: Floats) -> Steps[_Point]:
    """Shortest steps back to the constraints while they pay. Returns the point of least merit."""
    best, dimension = point, len(point.x)
    for _ in range(_CORRECTIONS):
        excess = point.reading[1:]
        if not (np.isfinite(point.reading).all() and (excess > 0).any()):
            break
        # Aiming a little too far ends inside sooner, but an equality leaves no room for that.
        rooms = (-excess - overshoot * np.maximum(excess, 0.0) for overshoot in (0.1, 0.0))
        solutions = (
            _solve(point.x, np.zeros(dimension), np.eye(dimension), slopes[:, 1:].T, room) for room in rooms
        )
        if (solved := next(filter(None, solutions), None)) is None:
            break
        point = yield from _read(point.x + solved[0])
        if point.merit(weights) <= best.merit(weights):
            best = point
        if not point.reading[1:].max() < 0.5 * excess.max():
            break
    return best


def _solve(
    x: Floats, gradient: Floats, hessian: Floats, normals: Floats, room: Floats
) -> tuple[Floats, Floats] | None:
    """The step p within the box that minimises gradient·p + p·hessian·p / 2 where normals·p ≤ room.

    It is a least-distance problem, and that a non-negative least-squares one (Lawson and Hanson 1974).
    Returns the step and the multipliers of `normals`; None if there is no such step.
    """
    identity, count = np.eye(len(x)), len(room)
    sizes = np.linalg.norm(normals, axis=1)
    # A constraint without a slope gives no direction, so it is left out.
    limits = np.concatenate([np.where(sizes > 0, room - _MARGIN * sizes, 0.0), 1.0 - x, x])
    try:
        factor = np.linalg.cholesky(hessian)
        rows = solve_triangular(factor, np.vstack([normals, identity, -identity]).T, lower=True)
        pull = solve_triangular(factor, gradient, lower=True)
        lengths = np.linalg.norm(rows, axis=0)
        lengths[lengths == 0] = 1.0
        rows, limits = rows / lengths, (limits + pull @ rows) / lengths
        scale = max(-limits.min(), 0.0) or 1.0
        duals, residual = nnls(np.vstack([rows, -limits / scale]), np.append(np.zeros(len(x)), 1.0))
    except (ValueError, RuntimeError):  # Not positive definite, not finite, or too many iterations.
        return None
    if residual < 1e-6:
        return None
    duals *= scale / residual**2
    return solve_triangular(factor.T, -pull - rows @ duals), (duals / lengths)[:count]


def _updated(hessian: Floats, step: Floats, change: Floats) -> Floats:
    """The BFGS update, damped so that the matrix stays positive definite."""
    image = hessian @ step
    expected, found = step @ image, step @ change
    if found < 0.2 * expected:
        share = 0.8 * expected / (expected - found)
        change, found = share * change + (1 - share) * image, 0.2 * expected
    return hessian + np.outer(change, change) / found - np.outer(image, image) / expected
