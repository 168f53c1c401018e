"""The standings for several objectives: the feasible rows that no other dominates."""

import numpy as np

from designer.history import History, Sign
from designer.standings import Standings
from modular_ec.compiled import Flags, Floats, Integers, kernel
from modular_ec.multiobjective.pareto import non_dominated, spread_over

_MOST_COMPARED_SINGLY = 1000

_STALE_SHARE = 0.1
"""Choosing from a large front takes long, so progress chooses anew only when this share of it is new."""


class Front(Standings):
    """Of rows with equal values it holds the first. Until a row is feasible, the least violation leads."""

    def __init__(self, history: History, sign: Sign) -> None:
        super().__init__(history, sign)
        self._rows = self._chosen = np.empty(0, np.int64)
        self._chosen_for: int | None = None
        self._entered_since_choice = 0

    def best_rows(self, most: int | None, *, is_final: bool) -> Integers:
        """In the order of the first objective, from the best."""
        least_violating = super().best_rows(most, is_final=is_final)
        rows = self._rows
        if not len(rows):
            return least_violating
        if most is None or len(rows) <= most:
            return self._history.ranked_rows(self._sign, rows)
        is_stale = max(self._entered_since_choice / len(rows), 1 - len(self._chosen) / most) > _STALE_SHARE
        if most != self._chosen_for or (self._entered_since_choice and (is_final or is_stale)):
            self._chosen = rows[spread_over(self._costs(rows), most)]
            self._chosen_for, self._entered_since_choice = most, 0
        return self._chosen

    def _enter(self, rows: Integers) -> None:
        is_feasible = self._history.worst_violations(rows) == 0
        if not len(self._rows) and not is_feasible.any():
            super()._enter(rows)
        rows = rows[is_feasible]
        if len(rows) > _MOST_COMPARED_SINGLY:
            front = np.union1d(self._rows, rows)
            front = front[non_dominated(self._costs(front))]
            rows = np.intersect1d(front, rows, assume_unique=True)
        else:
            rows = self._unbeaten(rows[non_dominated(self._costs(rows))], self._rows)
            if not len(rows):
                return
            front = np.sort(np.concatenate([self._unbeaten(self._rows, rows), rows]), kind="stable")
        self._rows, self._chosen = front, self._unbeaten(self._chosen, rows)
        self._entered_since_choice += len(rows)

    def _costs(self, rows: Integers) -> Floats:
        return self._sign * self._history.y[rows]

    def _unbeaten(self, rows: Integers, rivals: Integers) -> Integers:
        return rows[~_are_beaten(self._history.y, np.asarray(self._sign), rows, rivals)]


@kernel
def _are_beaten(y: Floats, signs: Floats, rows: Integers, rivals: Integers) -> Flags:
    """Whether a rival dominates each row, or equals it and came no later. Late rivals are the likeliest."""
    beaten = np.zeros(len(rows), np.bool_)
    for i in range(len(rows)):
        row = rows[i]
        for k in range(len(rivals) - 1, -1, -1):
            rival, worse, different = rivals[k], 0, 0
            for j in range(len(signs)):
                worse += signs[j] * y[rival, j] > signs[j] * y[row, j]
                different += y[rival, j] != y[row, j]
            if worse == 0 and (different > 0 or rival <= row):
                beaten[i] = True
                break
    return beaten
