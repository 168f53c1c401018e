"""The box that a user searches, and its map to the unit box that modules search."""

import numpy as np
from numpy.typing import ArrayLike

from modular_ec.compiled import Flags, Floats, Integers, kernel


class Space:
    """Variables with finite bounds. One whose bounds are equal is fixed, and modules never see it.

    `grid` holds, for each free variable, the width of one integer in the unit box (0 if continuous).
    """

    def __init__(self, bounds: ArrayLike, integer: ArrayLike | None = None) -> None:
        self.bounds = _checked_bounds(bounds)
        is_integer = np.zeros(len(self.bounds), bool) if integer is None else np.asarray(integer, bool)
        low = np.where(is_integer, np.ceil(self.bounds[:, 0]), self.bounds[:, 0])
        high = np.where(is_integer, np.floor(self.bounds[:, 1]), self.bounds[:, 1])
        if (low > high).any():
            raise ValueError(f"the bounds of variable {np.argmax(low > high)} hold no integer")
        self._fixed_point = low
        self._free = np.flatnonzero(low < high)
        self._low, self._high, self._integer = low[self._free], high[self._free], is_integer[self._free]
        self._width = self._high - self._low + self._integer
        self.dimension = len(self._free)
        self.grid: Floats = self._integer / self._width

    def decode(self, unit: Floats) -> Floats:
        """The user's points for these unit points: a new array, always within the bounds."""
        return _decode(unit, self._fixed_point, self._free, self._high, self._width, self._integer)

    def encode(self, x: Floats) -> Floats:
        return np.ascontiguousarray((x[:, self._free] - self._low + 0.5 * self._integer) / self._width)

    def contains(self, x: Floats) -> Flags:
        return np.asarray(((x >= self.bounds[:, 0]) & (x <= self.bounds[:, 1])).all(axis=1))


def _checked_bounds(bounds: ArrayLike) -> Floats:
    try:
        box = np.array(bounds, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"bounds must be (low, high) pairs of numbers: {error}") from None
    if box.size == 0:
        raise ValueError("bounds is empty: give one (low, high) pair for each variable")
    if box.ndim != 2 or box.shape[1] != 2:
        raise ValueError(f"bounds must be one (low, high) pair for each variable, not of shape {box.shape}")
    for index, (low, high) in enumerate(box.tolist()):
        if not np.isfinite(high - low):
            raise ValueError(
                f"the bounds of variable {index}, and their width, must be finite: ({low}, {high})"
            )
        if low > high:
            raise ValueError(f"the bounds of variable {index} are inverted: low {low} is above high {high}")
    return box


@kernel
def _decode(unit: Floats, low: Floats, free: Integers, high: Floats, width: Floats, integer: Flags) -> Floats:
    x = np.empty((len(unit), len(low)))
    for i in range(len(unit)):
        for j in range(len(low)):
            x[i, j] = low[j]
        for j in range(len(free)):
            offset = unit[i, j] * width[j] if unit[i, j] > 0.0 else 0.0
            x[i, free[j]] = min(low[free[j]] + (np.floor(offset) if integer[j] else offset), high[j])
    return x
