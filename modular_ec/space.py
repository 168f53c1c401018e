"""The box that a user searches, and its map to the unit box that modules search; and the space of orders."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from modular_ec.compiled import Flags, Floats, kernel

_AXIS = np.dtype(
    [
        ("column", np.int64),
        ("low", float),
        ("high", float),
        ("origin", float),
        ("width", float),
        ("is_integer", bool),
        ("is_log", bool),
    ],
    align=True,
)
_LARGEST_INTEGER = 2**53


class Space:
    """Variables with finite bounds. One whose bounds are equal is fixed, and modules never see it.

    `integer` and `log` flag the variables that are whole numbers, or searched on a logarithmic scale.
    `free` lists the variables that are not fixed, and `grid` holds for each of them the width of one
    integer in the unit box (0 if continuous). `names` serve only in messages.
    """

    dtype: type[np.number] = np.float64
    """Of the points that `decode` gives."""

    def __init__(
        self,
        bounds: ArrayLike,
        integer: ArrayLike | None = None,
        log: ArrayLike | None = None,
        names: Sequence[str] | None = None,
    ) -> None:
        self.bounds = _pairs(bounds)
        self.integer, self.log = (_flags(flags, len(self.bounds)) for flags in (integer, log))
        for index, (low, high) in enumerate(self.bounds.tolist()):
            if fault := _fault(low, high, self.integer[index], self.log[index]):
                label = index if names is None else repr(names[index])
                raise ValueError(f"the bounds ({low}, {high}) of variable {label} {fault}")
        low = np.where(self.integer, np.ceil(self.bounds[:, 0]), self.bounds[:, 0])
        high = np.where(self.integer, np.floor(self.bounds[:, 1]), self.bounds[:, 1])
        self._fixed_point = low
        self.free = np.flatnonzero(low < high)
        self.dimension = len(self.free)
        self._axes = axes = np.zeros(self.dimension, _AXIS)
        axes["column"], axes["low"], axes["high"] = self.free, low[self.free], high[self.free]
        axes["is_integer"], axes["is_log"] = self.integer[self.free], self.log[self.free]
        axes["origin"] = self._on_scale(axes["low"])
        axes["width"] = self._on_scale(axes["high"]) - axes["origin"] + axes["is_integer"]
        self.grid: Floats = axes["is_integer"] / axes["width"]

    def decode(self, unit: Floats) -> Floats:
        """The user's points for these unit points: a new array, always within the bounds."""
        return _decode(unit, self._fixed_point, self._axes)

    def encode(self, x: Floats) -> Floats:
        axes = self._axes
        unit = (self._on_scale(x[:, self.free]) - axes["origin"] + 0.5 * axes["is_integer"]) / axes["width"]
        return np.ascontiguousarray(unit.clip(0.0, 1.0))

    def allows(self, x: Floats) -> Flags:
        """For each entry, whether it is within its bounds, and whole if it has to be."""
        inside = (x >= self.bounds[:, 0]) & (x <= self.bounds[:, 1])
        return inside & (~self.integer | (x == np.floor(x))) if self.integer.any() else inside

    def random_points(self, generator: np.random.Generator, count: int) -> Floats:
        """In the form that `decode` takes."""
        return generator.random((count, self.dimension))

    def _on_scale(self, x: Floats) -> Floats:
        return np.log(x, out=x.copy(), where=self._axes["is_log"])


class Orders(Space):
    """The points of {0 … size − 1}^size that hold no number twice. Searchers see them as they are."""

    dtype = np.int16

    def __init__(self, size: int) -> None:
        super().__init__([(0, size - 1)] * size, np.ones(size, bool))

    def decode(self, unit: Floats) -> Floats:
        orders = unit if self.dimension else np.zeros((len(unit), 1))
        return orders.astype(self.dtype, order="C")

    def encode(self, x: Floats) -> Floats:
        return x.astype(float)

    def allows(self, x: Floats) -> Flags:
        """A number is allowed only at the first place that it has in its row."""
        places = np.argsort(x, axis=1, kind="stable")
        is_first = np.empty(x.shape, bool)
        with np.errstate(invalid="ignore"):
            steps = np.diff(np.take_along_axis(x, places, axis=1), axis=1, prepend=-1)
        np.put_along_axis(is_first, places, steps != 0, axis=1)
        return super().allows(x) & is_first

    def random_points(self, generator: np.random.Generator, count: int) -> Floats:
        return super().random_points(generator, count).argsort(axis=1).astype(float)


def _pairs(bounds: ArrayLike) -> Floats:
    try:
        box = np.array(bounds, dtype=float)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"bounds must be (low, high) pairs of numbers: {error}") from None
    if box.size == 0:
        raise ValueError("bounds is empty: give one (low, high) pair for each variable")
    if box.ndim != 2 or box.shape[1] != 2:
        raise ValueError(f"bounds must be one (low, high) pair for each variable, not of shape {box.shape}")
    return box


def _flags(flags: ArrayLike | None, count: int) -> Flags:
    checked = np.zeros(count, bool) if flags is None else np.array(flags, bool)
    if checked.shape != (count,):
        raise ValueError(f"expected one flag for each of the {count} variables, not shape {checked.shape}")
    return checked


def _fault(low: float, high: float, is_integer: bool, is_log: bool) -> str | None:
    if not math.isfinite(high - low):
        return "must be finite, and so must their difference"
    if low > high:
        return "are inverted: low is above high"
    if is_integer and math.ceil(low) > math.floor(high):
        return "hold no integer"
    if is_integer and max(-low, high) > _LARGEST_INTEGER:
        return "go beyond 2^53, where floats skip integers"
    if is_log and (low <= 0 or is_integer):
        return "must be above 0, and the variable continuous, for a logarithmic scale"
    return None


@kernel
def _decode(unit: Floats, fixed_point: Floats, axes: np.ndarray) -> Floats:
    x = np.empty((len(unit), len(fixed_point)))
    for i in range(len(unit)):
        for j in range(len(fixed_point)):
            x[i, j] = fixed_point[j]
        for j in range(len(axes)):
            axis = axes[j]
            if unit[i, j] >= 1.0:
                x[i, axis.column] = axis.high
            elif unit[i, j] > 0.0:
                offset = unit[i, j] * axis.width
                value = axis.origin + (np.floor(offset) if axis.is_integer else offset)
                x[i, axis.column] = min(max(math.exp(value) if axis.is_log else value, axis.low), axis.high)
    return x
