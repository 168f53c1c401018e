"""Users' arguments as checked arrays. Every error here comes before any evaluation."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from modular_ec import Space
from modular_ec.compiled import Floats

MOST_VARIABLES = 10_000


def space_of(bounds: Any) -> Space:
    """`bounds` is a sequence of (low, high) pairs, or a `scipy.optimize.Bounds`."""
    if hasattr(bounds, "lb") and hasattr(bounds, "ub"):
        bounds = np.column_stack(np.broadcast_arrays(bounds.lb, bounds.ub))
    space = Space(bounds)
    if len(space.bounds) > MOST_VARIABLES:
        raise ValueError(f"{len(space.bounds)} variables are more than the limit of {MOST_VARIABLES}")
    return space


def checked_seed(seed: object) -> int:
    """The seed, or for None a fresh one, which the result then reports."""
    if seed is None:
        return int(np.random.default_rng().integers(2**53))
    if isinstance(seed, bool) or not isinstance(seed, Integral) or int(seed) < 0:
        raise ValueError(f"seed must be a whole number of at least 0, or None, not {seed!r}")
    return int(seed)


def checked_start(x0: ArrayLike | None, space: Space) -> Floats | None:
    if x0 is None:
        return None
    start = np.atleast_1d(_numbers(x0, "x0"))
    if start.shape != (len(space.bounds),):
        raise ValueError(f"x0 has shape {start.shape}, but bounds has {len(space.bounds)} variables")
    for index, (value, (low, high)) in enumerate(zip(start, space.bounds, strict=True)):
        if not low <= value <= high:
            raise ValueError(f"x0[{index}] is {value}, outside its bounds ({low}, {high})")
    return start


def checked_samples(x: ArrayLike, y: ArrayLike, space: Space) -> tuple[Floats, Floats, list[str]]:
    """The rows inside the box, their values, and a note on any that were left out."""
    points, values, dimension = _numbers(x, "x"), _numbers(y, "y"), len(space.bounds)
    if points.ndim == 1 and (dimension == 1 or points.size == 0):
        points = points.reshape(-1, dimension)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if points.ndim != 2 or points.shape[1] != dimension:
        raise ValueError(
            f"x has shape {points.shape}, but needs one row a sample and {dimension} columns, as bounds has"
        )
    if values.shape != (len(points),):
        raise ValueError(
            f"y has shape {values.shape}, but needs one value for each of the {len(points)} rows of x"
        )
    inside = space.contains(points)
    if inside.all():
        return points, np.ascontiguousarray(values), []
    first = int(np.argmin(inside))
    if not inside.any():
        raise ValueError(f"no row of x lies within the bounds; the first is {points[first].tolist()!s:.200}")
    note = f"{np.count_nonzero(~inside)} of {len(points)} rows lie outside the bounds and were left out (first: row {first})."
    return points[inside], values[inside], [note]


def _numbers(values: ArrayLike, name: str) -> Floats:
    try:
        return np.array(values, dtype=float, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be a regular array of numbers: {error}") from None
