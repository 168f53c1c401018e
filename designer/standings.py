"""The best rows of a history, kept up to date at a cost that does not grow with it."""

import numpy as np

from designer.history import History, Sign
from modular_ec.compiled import Integers

FRONT_SIZE = 210


class Standings:
    """The best row is the one that violates the constraints least, and then has the least cost."""

    def __init__(self, history: History, sign: Sign) -> None:
        self._history, self._sign = history, sign
        self._best = self._untold = np.empty(0, np.int64)
        self._seen_until = 0

    def best_rows(self, most: int | None, *, is_final: bool) -> Integers:
        """Up to `most`; none without a usable result. Only a final choice may take long."""
        history = self._history
        rows = np.concatenate([self._untold, np.arange(self._seen_until, history.count)])
        is_told = history.told[rows]
        self._enter(rows[is_told])
        self._untold, self._seen_until = rows[~is_told], history.count
        return self._best

    def _enter(self, rows: Integers) -> None:
        self._best = self._history.ranked_rows(self._sign, np.concatenate([self._best, rows]))[:1]
