"""Calling a user's objective, reading what it returns, and deciding what its exceptions mean.

Each worker process imports this module, so it loads neither numba nor scipy.
"""

from __future__ import annotations

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from designer.constraints import Constraints

if TYPE_CHECKING:
    from modular_ec.compiled import Flags, Floats

Outcome = tuple["Floats", "Floats | None"]
"""Values (n,) or (n, objectives), and constraint values (n, k) or None."""

SEVERAL_OBJECTIVES = "; for several objectives, use designer.pareto or n_objectives"

_SIGNS_OF_A_BUG = (
    TypeError,
    NameError,
    AttributeError,
    ImportError,
    SyntaxError,
    KeyError,
    pickle.PicklingError,
)
_FIRST_FAILURES = 10
_FAILURES_IN_A_ROW = 100


class WrongCountError(TypeError, ValueError):
    """A result does not have one value for each objective."""


@dataclass(frozen=True)
class Objective:
    """Can be sent to another process. `constraints` come after those that `function` returns."""

    function: Callable[..., Any]
    args: tuple
    constraints: Constraints
    objectives: int

    def __call__(self, point: Any) -> Outcome:
        extra = self.constraints(point)[None, :] if self.constraints else None
        return joined(read_outcome(self.function(point, *self.args), None, self.objectives), extra)

    def of_batch(self, table: Any, points: Any) -> Outcome:
        extra = np.array([self.constraints(point) for point in points]) if self.constraints else None
        return joined(read_outcome(self.function(table, *self.args), len(points), self.objectives), extra)


def has_values(y: Floats) -> Flags:
    """For each result, whether all of its objectives are finite."""
    return np.isfinite(y) if y.ndim == 1 else np.asarray(np.isfinite(y).all(axis=1))


def read_outcome(returned: Any, count: int | None, objectives: int) -> Outcome:
    """`returned` is the values, or a pair of them and constraint values; for a batch, `count` of each."""
    if isinstance(returned, tuple) and len(returned) == 2:
        first, second = returned
        if _has_constraints(first, second, count, objectives):
            return checked_outcome(first, second, count, objectives)
    return checked_outcome(returned, None, count, objectives)


def checked_outcome(value: Any, constraints: Any, count: int | None, objectives: int) -> Outcome:
    try:
        values = np.array(value, order="C")
    except ValueError:  # It is ragged.
        raise WrongCountError(_complaint(count, objectives, f"{value!r:.100}")) from None
    if value is None or values.dtype.kind in "SUc":
        raise TypeError(_complaint(count, objectives, f"{value!r:.100}"))
    values = values.astype(float, copy=False)
    if objectives == 1:
        values = _single_values(values, count)
    else:
        are_columns = isinstance(value, tuple) and values.ndim > 1
        values = _rows_of_values(np.column_stack(list(values)) if are_columns else values, count, objectives)
    if constraints is None:
        return values, None
    table = np.array(constraints, float)
    if count is not None and table.shape[:1] != (count,):
        raise TypeError(
            f"constraint values must have one row for each of the {count} points, not shape {table.shape}"
        )
    return values, table.reshape(len(values), -1)


def _has_constraints(first: Any, second: Any, count: int | None, objectives: int) -> bool:
    """For several objectives, two numbers are two objectives, and so are two columns of a batch."""
    if objectives == 1:
        return count != 2 or np.ndim(first) > 0
    if isinstance(first, float) and isinstance(second, float):
        return False
    return np.shape(first) != np.shape(second) or np.size(first) > (count or 1)


def _single_values(values: Floats, count: int | None) -> Floats:
    if values.size != (count or 1):
        hint = SEVERAL_OBJECTIVES * (values.size > (count or 1))
        raise WrongCountError(_complaint(count, 1, f"an array of shape {values.shape}{hint}"))
    return values.ravel()


def _rows_of_values(values: Floats, count: int | None, objectives: int) -> Floats:
    """A lone NaN or infinite value says that all of them failed."""
    shape = (count or 1, objectives)
    if values.shape == shape or (shape[0] == 1 and values.size == objectives):
        return values.reshape(shape)
    if values.size == 1 and not np.isfinite(values).any():
        return np.full(shape, values.item())
    given = str(values.size) if count is None else f"an array of shape {values.shape}"
    raise WrongCountError(_complaint(count, objectives, given))


def _complaint(count: int | None, objectives: int, given: str) -> str:
    if objectives == 1:
        wanted = "one number" if count is None else f"{count} numbers, one for each row"
        return f"the objective must return {wanted}, not {given}"
    table = f"an array of shape ({count}, {objectives}) or a tuple of its columns"
    wanted = f"{objectives} numbers" if count is None else table
    return f"n_objectives is {objectives}, so the objective must return {wanted}, not {given}"


def joined(outcome: Outcome, extra: Floats | None) -> Outcome:
    values, constraints = outcome
    if extra is None:
        return outcome
    # A failure may come without the objective's own constraint values, and then has none at all.
    if constraints is None and not has_values(values).any():
        return outcome
    return values, extra if constraints is None else np.hstack([constraints, extra])


class Crashes:
    """An exception is a failed evaluation, unless the objective has never returned: then it is a bug."""

    def __init__(self, has_returned: bool, budget: int) -> None:
        self.has_returned = has_returned
        self.count = self.in_a_row = 0
        self.first: BaseException | None = None
        self._allowed_at_first = min(_FIRST_FAILURES, budget)

    def note_return(self) -> None:
        self.has_returned, self.in_a_row = True, 0

    def note(self, error: BaseException, evaluations: int = 1) -> None:
        self.count += evaluations
        self.in_a_row += 1
        self.first = self.first or error
        if not self.has_returned and (
            isinstance(error, _SIGNS_OF_A_BUG) or self.count >= self._allowed_at_first
        ):
            error.add_note(
                f"The objective failed in all of its first {self.count} evaluations, so the run stopped."
            )
            raise error

    @property
    def is_broken(self) -> bool:
        return self.in_a_row >= _FAILURES_IN_A_ROW

    def remark(self) -> str:
        return f" {self.count} evaluations raised an exception; the first was {self.first!r:.300}." * bool(
            self.count
        )
