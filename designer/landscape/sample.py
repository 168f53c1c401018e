"""Turn any sample into a tidy one: finite, distinct points, best first, of bounded size, free of units."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from modular_ec.compiled import Floats, Integers

FEWEST_POINTS = 4
MOST_POINTS = 1000
BEST_POINTS_KEPT = 10
# Coordinates are rounded to 2^-40, so that a change of units cannot decide between equally near points.
COORDINATE_STEPS = 2.0**40
# Values that differ by less than this share of their size differ by rounding alone.
ROUNDING = 8 * float(np.finfo(np.float64).eps)
# A value stands for "failed" when it is this large, and this many times farther from the best than the rest.
PENALTY = 1e100
# Keeps every difference of two values finite.
HALF = 0.5


@dataclass(frozen=True)
class TidySample:
    x: Floats  # (m, d), distinct rows
    y: Floats  # (m,), finite and ascending, in the caller's units
    given: int
    failed: int
    repeated: int
    distinct: int  # before thinning to m


def checked_arrays(x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    points, values = np.asarray(x, np.float64), np.asarray(y, np.float64)
    if points.ndim != 2 or points.shape[1] == 0 or values.shape != points.shape[:1]:
        raise ValueError(
            f"x must have shape (n, d) and y shape (n,), but they have {points.shape} and {values.shape}."
        )
    if not np.isfinite(points).all():
        row, column = np.argwhere(~np.isfinite(points))[0]
        raise ValueError(f"x[{row}, {column}] is {points[row, column]}, but coordinates must be finite.")
    return points, np.array(values)  # A writable, contiguous copy: kernels are compiled for one layout.


def tidy(unit_x: Floats, y: Floats) -> TidySample:
    """The result does not depend on the order of the rows."""
    x = unit_x * COORDINATE_STEPS
    np.rint(x, out=x)
    x /= COORDINATE_STEPS
    keys = _scrambling_keys(x)
    succeeded = (y < _failure_threshold(y)) & (y > -np.inf)
    rows = np.lexsort((y, keys))
    rows = rows[succeeded[rows]]

    distinct, values = _merge_repeats(x, y, keys, rows)
    order = np.argsort(values)
    values[order] = _without_rounding_differences(values[order])
    order = _thinned(np.argsort(values, kind="stable"))
    return TidySample(
        x=x[distinct[order]],
        y=values[order],
        given=len(y),
        failed=len(y) - len(rows),
        repeated=len(rows) - len(distinct),
        distinct=len(distinct),
    )


def normalised(ascending: Floats) -> Floats:
    """Map values that are not all equal onto [0, 1], whatever their size."""
    _, exponent = np.frexp(max(-ascending[0], ascending[-1]))
    scaled = np.ldexp(ascending, -exponent)
    return (scaled - scaled[0]) / (scaled[-1] - scaled[0])


def _scrambling_keys(x: Floats) -> Floats:
    """A number per point, equal for equal points, whose order favours no part of the box."""
    weights = 1000 * np.cos(np.arange(1.0, x.shape[1] + 1))
    return np.einsum("ij,j->i", x, weights) % 1


def _failure_threshold(y: Floats) -> float:
    """The smallest penalty such as 1e300, or infinity if there is none."""
    if not (y >= PENALTY).any():
        return np.inf
    ordered = np.sort(y[np.isfinite(y)])
    gaps = HALF * ordered - HALF * ordered[:1]
    cliffs = (gaps[1:] / PENALTY > gaps[:-1]) & (gaps[:-1] > 0) & (ordered[1:] >= PENALTY)
    return ordered[1:][cliffs].min(initial=np.inf)


def _merge_repeats(x: Floats, y: Floats, keys: Floats, rows: Integers) -> tuple[Integers, Floats]:
    """One row per point, with its median value. `rows` is sorted by key, then by value."""
    ordered_keys = keys[rows]
    suspects = (ordered_keys[1:] == ordered_keys[:-1]).nonzero()[0]
    if len(suspects) == 0:
        return rows, y[rows]
    is_first = np.ones(len(rows), bool)
    is_first[suspects + 1] = (x[rows[suspects]] != x[rows[suspects + 1]]).any(axis=1)
    firsts = is_first.nonzero()[0]
    counts = np.diff(firsts, append=len(rows))
    lower, upper = y[rows[firsts + (counts - 1) // 2]], y[rows[firsts + counts // 2]]
    return rows[firsts], HALF * lower + HALF * upper


def _without_rounding_differences(ascending: Floats) -> Floats:
    is_new = np.ones(len(ascending), bool)
    is_new[1:] = ascending[1:] - ascending[:-1] > ROUNDING * np.abs(ascending[1:])
    return ascending[is_new][is_new.cumsum() - 1]


def _thinned(best_first: Integers) -> Integers:
    """The very best, then evenly spaced ranks down to the worst, which keeps the distribution of values."""
    if len(best_first) <= MOST_POINTS:
        return best_first
    spaced = np.linspace(BEST_POINTS_KEPT, len(best_first) - 1, MOST_POINTS - BEST_POINTS_KEPT)
    return best_first[np.concatenate([np.arange(BEST_POINTS_KEPT), spaced.round().astype(np.int64)])]
