"""Every point of a search with its result, in order, and the index that finds a point again."""

import numpy as np

from designer.inputs import value_shape
from designer.objective import has_values
from modular_ec.compiled import Flags, Floats, Integers, kernel
from modular_ec.space import Space

_FIRST_CAPACITY = 256
_EMPTY = -1

Sign = float | Floats
"""Turns values into costs: −1 for an objective that is maximised, else 1."""


class History:
    """The first `count` rows are in use. A row's `y` and `constraints` mean something once it is `told`.

    `y` is (n,), or (n, objectives) for several. Constraints are met where their values are at most 0.
    Their number is None until a result shows it.
    """

    def __init__(self, space: Space, objectives: int) -> None:
        self.count = 0
        self.constraint_count: int | None = None
        self.x: Floats = np.empty((0, len(space.bounds)), space.dtype)
        self.y = np.empty((0, *value_shape(objectives)))
        self.constraints = np.empty((0, 0))
        self.told: Flags = np.empty(0, bool)
        self._slots = np.empty(0, np.int64)
        self._grow(_FIRST_CAPACITY)

    def add(self, x: Floats, *, merge: bool) -> Integers:
        """The row of each point. With `merge`, a point that is here already keeps its row."""
        if self.count + len(x) > len(self.y):
            self._grow(max(2 * len(self.y), self.count + len(x)))
        rows = np.empty(len(x), np.int64)
        self.count = _insert(self.x, self.count, self._slots, x, merge, rows)
        return rows

    def find(self, x: Floats) -> Integers:
        """The first row that holds each point, or −1."""
        return _find(self.x, self._slots, x)

    def prepare_for(self, y: Floats, constraints: Floats | None) -> None:
        """Call before `store`. A failed evaluation may come without constraint values."""
        count = 0 if constraints is None else constraints.shape[1]
        if count != self.constraint_count and (count or has_values(y).any()):
            if self.constraint_count is not None:
                raise ValueError(
                    f"this result has {count} constraint values, but earlier results or the samples "
                    f"have {self.constraint_count}"
                )
            self.constraints, self.constraint_count = np.full((len(self.y), count), np.nan), count

    def store(self, rows: slice | Integers, y: Floats, constraints: Floats | None) -> None:
        if constraints is not None and constraints.size:
            self.constraints[rows] = constraints
        self.y[rows], self.told[rows] = y, True

    def worst_violations(self, rows: slice | Integers) -> Floats:
        """NaN also for a row that is not told."""
        return worst_violations(self.y[rows], self.constraints[rows])

    def ranked_rows(self, sign: Sign, rows: Integers | None = None) -> Integers:
        """The usable ones among `rows` (all by default): least violation first, then least `sign` × value."""
        rows = np.arange(self.count) if rows is None else rows
        violations = self.worst_violations(rows)
        rows, violations = rows[~np.isnan(violations)], violations[~np.isnan(violations)]
        return rows[np.lexsort((*np.atleast_2d((sign * self.y[rows]).T)[::-1], violations))]

    def _grow(self, capacity: int) -> None:
        def grown(array: np.ndarray, filling: float | None) -> np.ndarray:
            larger = np.empty((capacity, *array.shape[1:]), array.dtype)
            larger[: self.count] = array[: self.count]
            if filling is not None:
                larger[self.count :] = filling
            return larger

        self.x, self.y = grown(self.x, None), grown(self.y, np.nan)
        self.constraints, self.told = grown(self.constraints, np.nan), grown(self.told, False)
        self._slots = np.full(1 << (2 * capacity - 1).bit_length(), _EMPTY)
        _insert(self.x, 0, self._slots, self.x[: self.count], False, np.empty(self.count, np.int64))


def worst_violations(y: Floats, constraints: Floats) -> Floats:
    """For each result, the largest constraint value or 0; NaN where the evaluation failed."""
    worst = constraints.max(axis=1, initial=0.0)
    return np.where(has_values(y) & np.isfinite(worst), worst, np.nan)


@kernel
def _slot_of(known: Floats, slots: Integers, x: Floats, i: int) -> np.int64:
    """Open addressing: the slot that holds row i of x, or the empty one where it belongs."""
    digest = np.uint64(0)
    for j in range(x.shape[1]):
        bits = np.float64(x[i, j] + 0.0).view(np.uint64)  # Adding 0 turns −0 into 0.
        digest = (digest ^ bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        digest ^= digest >> np.uint64(29)
    slot = np.int64(digest & np.uint64(len(slots) - 1))
    while slots[slot] != _EMPTY:
        j = 0
        while j < x.shape[1] and known[slots[slot], j] == x[i, j]:
            j += 1
        if j == x.shape[1]:
            break
        slot = (slot + 1) % len(slots)
    return slot


@kernel
def _insert(known: Floats, count: int, slots: Integers, x: Floats, merge: bool, rows: Integers) -> int:
    for i in range(len(x)):
        slot = _slot_of(known, slots, x, i)
        if merge and slots[slot] != _EMPTY:
            rows[i] = slots[slot]
            continue
        if slots[slot] == _EMPTY:
            slots[slot] = count
        for j in range(x.shape[1]):
            known[count, j] = x[i, j]
        rows[i] = count
        count += 1
    return count


@kernel
def _find(known: Floats, slots: Integers, x: Floats) -> Integers:
    rows = np.empty(len(x), np.int64)
    for i in range(len(x)):
        rows[i] = slots[_slot_of(known, slots, x, i)]
    return rows
