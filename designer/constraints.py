"""Constraints in scipy's forms and in ours, as one function whose values are at most 0 where feasible."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from modular_ec.compiled import Floats

EQUALITY_TOLERANCE = 1e-6


@dataclass(frozen=True)
class _Bounded:
    """low ≤ function(x, *args) ≤ high"""

    function: Callable[..., Any]
    low: Any
    high: Any
    args: tuple = ()

    def __call__(self, point: Any) -> Floats:
        returned = self.function(copy.copy(point), *self.args)
        if returned is None or np.asarray(returned).dtype == bool:
            raise TypeError(
                f"a constraint must return numbers that say by how much it is met, not {returned!r}"
            )
        values, low, high = np.broadcast_arrays(np.asarray(returned, float).ravel(), self.low, self.high)
        slack = EQUALITY_TOLERANCE * (low == high)
        has_low, has_high = np.isfinite(low), np.isfinite(high)
        return np.concatenate(
            [(low - slack)[has_low] - values[has_low], values[has_high] - (high + slack)[has_high]]
        )


@dataclass(frozen=True)
class _Product:
    matrix: Any

    def __call__(self, point: Any) -> Floats:
        return self.matrix @ (np.array(list(point.values()), float) if isinstance(point, Mapping) else point)


class Constraints:
    """One or a sequence of: scipy dicts, `LinearConstraint`, `NonlinearConstraint`, plain functions."""

    def __init__(self, constraints: Any) -> None:
        listed = constraints if isinstance(constraints, list | tuple) else [constraints]
        self._parts = [_part(each) for each in listed if each is not None]

    def __bool__(self) -> bool:
        return bool(self._parts)

    def __call__(self, point: Any) -> Floats:
        return np.concatenate([part(point) for part in self._parts])


def arguments_of(args: Any) -> tuple:
    """As in scipy, an array or any other single value is one argument."""
    return tuple(args) if isinstance(args, tuple | list) else (args,)


def _part(constraint: Any) -> _Bounded:
    # Worker processes import this module, and need no scipy.
    from scipy.optimize import LinearConstraint, NonlinearConstraint

    if isinstance(constraint, LinearConstraint):
        return _Bounded(_Product(constraint.A), constraint.lb, constraint.ub)
    if isinstance(constraint, NonlinearConstraint):
        return _Bounded(constraint.fun, constraint.lb, constraint.ub)
    if isinstance(constraint, Mapping):
        kind = str(constraint.get("type")).lower()
        if kind not in ("ineq", "eq") or not callable(constraint.get("fun")):
            raise ValueError('a constraint dict needs "type" ("ineq" or "eq") and a callable "fun"')
        return _Bounded(
            constraint["fun"],
            0.0,
            np.inf if kind == "ineq" else 0.0,
            arguments_of(constraint.get("args", ())),
        )
    if callable(constraint):
        return _Bounded(constraint, -np.inf, 0.0)
    raise ValueError(
        f"a constraint must be a function, a scipy dict or a scipy constraint, not {constraint!r:.100}"
    )
