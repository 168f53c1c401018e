"""Calling a user's objective, reading what it returns, and deciding what its exceptions mean."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from designer.constraints import Constraints
from modular_ec.compiled import Floats

Outcome = tuple[Floats, Floats | None]
"""Values (n,), and constraint values (n, m) or None."""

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


@dataclass(frozen=True)
class Objective:
    """Can be sent to another process. `constraints` come after those that `function` returns."""

    function: Callable[..., Any]
    args: tuple
    constraints: Constraints

    def __call__(self, point: Any) -> Outcome:
        extra = self.constraints(point)[None, :] if self.constraints else None
        return joined(read_outcome(self.function(point, *self.args), None), extra)

    def of_batch(self, table: Any, points: Any) -> Outcome:
        extra = np.array([self.constraints(point) for point in points]) if self.constraints else None
        return joined(read_outcome(self.function(table, *self.args), len(points)), extra)


def read_outcome(returned: Any, count: int | None) -> Outcome:
    """`returned` is a value, or a pair of a value and its constraint values; for a batch, `count` of each."""
    value, constraints = returned if isinstance(returned, tuple) and len(returned) == 2 else (returned, None)
    if count == 2 and np.ndim(value) == 0:
        value, constraints = returned, None
    wanted = "one number" if count is None else f"{count} numbers, one for each row"
    if value is None or isinstance(value, str | bytes) or np.iscomplexobj(value):
        raise TypeError(f"the objective must return {wanted}, not {value!r:.100}")
    values = np.array(value, float).ravel()
    if len(values) != (count or 1):
        raise TypeError(f"the objective must return {wanted}, not an array of shape {np.shape(value)}")
    if constraints is None:
        return values, None
    table = np.array(constraints, float)
    if count is not None and table.shape[:1] != (count,):
        raise TypeError(
            f"constraint values must have one row for each of the {count} points, not shape {table.shape}"
        )
    return values, table.reshape(len(values), -1)


def joined(outcome: Outcome, extra: Floats | None) -> Outcome:
    values, constraints = outcome
    if extra is None:
        return outcome
    # A failure may come without the objective's own constraint values, and then has none at all.
    if constraints is None and not np.isfinite(values).any():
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
