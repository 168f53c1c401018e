"""A user's search space, and the translation between their points and rows of numbers.

In a row, a categorical variable is the place of its choice, counted from 0.
"""

import ast
from collections.abc import Mapping, Sequence
from numbers import Number
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from designer.variables import Categorical, Integer, Permutation, Real, Variable
from modular_ec import Space
from modular_ec.compiled import Floats
from modular_ec.space import Orders

MOST_VARIABLES = 10_000


class Domain:
    """`names` is None where points are plain arrays."""

    def __init__(self, bounds: Any, integrality: ArrayLike | None = None) -> None:
        self.names: list[str] | None = None
        self.variables: list[Variable] = []
        if integrality is not None and isinstance(bounds, Mapping | Permutation):
            raise ValueError("integrality is for bounds given as pairs; with names, use designer.Integer")
        if isinstance(bounds, Permutation):
            self.space: Space = Orders(_checked_width(bounds.size))
        elif isinstance(bounds, Mapping):
            self.names = list(bounds)
            self.variables = [_variable(name, value) for name, value in bounds.items()]
            self.space = Space(
                [
                    (0, len(each.choices) - 1) if isinstance(each, Categorical) else (each.low, each.high)
                    for each in self.variables
                ],
                [not isinstance(each, Real) for each in self.variables],
                [isinstance(each, Real) and each.log for each in self.variables],
                self.names,
            )
        elif hasattr(bounds, "lb") and hasattr(bounds, "ub"):
            self.space = Space(np.column_stack(np.broadcast_arrays(bounds.lb, bounds.ub)), integrality)
        else:
            self.space = Space(bounds, integrality)
        self.width = _checked_width(len(self.space.bounds))
        self.is_order = isinstance(bounds, Permutation)
        self._point_type = np.int64 if self.is_order else np.float64

    @property
    def categorical_axes(self) -> list[int]:
        """The axes of the unit box that stand for three or more unordered choices."""
        unordered = {
            column
            for column, each in enumerate(self.variables)
            if isinstance(each, Categorical) and len(each.choices) > 2
        }
        return [axis for axis, column in enumerate(self.space.free) if column in unordered]

    def points(self, rows: Floats) -> Sequence[Any] | Floats:
        """One point for each row, which is the caller's to change: an array, or a dict by name."""
        if self.names is None:
            return rows.astype(self._point_type)
        columns = [_values(each, column) for each, column in zip(self.variables, rows.T, strict=True)]
        return [dict(zip(self.names, values, strict=True)) for values in zip(*columns, strict=True)]

    def table(self, rows: Floats) -> Floats | dict[str, np.ndarray]:
        """All rows at once: this very (n, d) array, or a dict of columns by name."""
        if self.names is None:
            return rows
        return {
            name: np.fromiter(_values(each, column), _COLUMN_TYPES[type(each)], len(rows))
            for name, each, column in zip(self.names, self.variables, rows.T, strict=True)
        }

    def own_table(self, rows: Floats) -> Floats | dict[str, np.ndarray]:
        """A table that is the caller's to change."""
        return self.table(rows.astype(self._point_type))

    def rows(self, points: Any, label: str = "x") -> Floats:
        """The inverse of `points` and of `table`. A choice that a variable does not have becomes NaN."""
        if self.names is None:
            rows = as_numbers(points, label)
            if rows.ndim == 1 and (self.width == 1 or rows.size == 0):
                rows = rows.reshape(-1, self.width)
            if rows.ndim != 2 or rows.shape[1] != self.width:
                parts = "items to order" if self.is_order else "variables"
                raise ValueError(f"{label} has shape {rows.shape}, but bounds has {self.width} {parts}")
            return rows
        columns = [
            as_numbers(
                [each.index(value) for value in column] if isinstance(each, Categorical) else column,
                f"{name!r} in {label}",
            )
            for name, each, column in zip(
                self.names, self.variables, self._columns(points, label), strict=True
            )
        ]
        if len({column.shape for column in columns}) > 1 or columns[0].ndim != 1:
            raise ValueError(f"the columns of {label} must each have one value for each point")
        return np.column_stack(columns)

    def row(self, point: Any, label: str) -> Floats:
        """One point, which must lie in the space."""
        row = self.rows([np.atleast_1d(point) if self.names is None else point], label)
        for column in np.flatnonzero(~self.space.allows(row)[0]).tolist():
            raise ValueError(f"{label} is outside the search space: {self.describe_fault(row[0], column)}")
        return row[0]

    def stored_rows(self, rows: Any) -> Floats:
        """Rows of this space, in the number type that a history keeps them in."""
        return np.array(rows, self.space.dtype).reshape(len(rows), self.width)

    def describe_fault(self, row: Floats, column: int) -> str:
        if self.is_order:
            again = " again" * (row[column] in row[:column])
            return (
                f"place {column} has {row[column]:g}{again}, "
                f"but an order holds each whole number from 0 to {self.width - 1} once"
            )
        name = f"variable {column}" if self.names is None else repr(self.names[column])
        if self.variables and isinstance(variable := self.variables[column], Categorical):
            return f"{name} is not one of {list(variable.choices)!r:.200}"
        low, high = self.space.bounds[column]
        kind = "a whole number" if self.space.integer[column] else "a number"
        return f"{name} is {row[column]}, not {kind} from {low} to {high}"

    def to_dict(self) -> dict[str, Any]:
        """Choices are kept as Python literals, which tell a tuple from a list and 1 from True."""
        if self.is_order:
            return {"permutation": self.width}
        choices = [
            [_literal(name, choice) for choice in each.choices] if isinstance(each, Categorical) else None
            for name, each in zip(self.names or [], self.variables, strict=True)
        ]
        space = self.space
        flags = {"integer": space.integer.tolist(), "log": space.log.tolist()}
        return {"names": self.names, "bounds": space.bounds.tolist(), **flags, "choices": choices}

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> Self:
        if "permutation" in document:
            return cls(Permutation(document["permutation"]))
        if document["names"] is None:
            return cls(document["bounds"], document["integer"])
        variables: dict[str, Variable] = {}
        columns = (document[key] for key in ("names", "bounds", "integer", "log", "choices"))
        for name, (low, high), is_integer, is_log, choices in zip(*columns, strict=True):
            if choices is not None:
                variables[name] = Categorical(map(ast.literal_eval, choices))
            else:
                variables[name] = Integer(low, high) if is_integer else Real(low, high, is_log)
        return cls(variables)

    def _columns(self, points: Any, label: str) -> list[Any]:
        assert self.names is not None
        try:
            if hasattr(points, "keys"):  # A dict of columns, or a data frame.
                return [points[name] for name in self.names]
            if all(isinstance(point, Mapping) for point in points):
                return [[point[name] for point in points] for name in self.names]
        except KeyError as error:
            raise ValueError(f"{label} has no value for the variable {error}") from None
        if any(np.ndim(np.array(point, object)) == 0 or len(point) != self.width for point in points):
            raise ValueError(f"each point of {label} needs a value for each of {', '.join(self.names)}")
        return list(zip(*points, strict=True))


_COLUMN_TYPES: dict[type, type] = {Real: float, Integer: int, Categorical: object}


def as_numbers(values: Any, label: str) -> Floats:
    try:
        return np.array(values, dtype=float, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{label} must be a regular array of numbers: {error}") from None


def _checked_width(width: int) -> int:
    if width > MOST_VARIABLES:
        raise ValueError(f"{width} variables are more than the limit of {MOST_VARIABLES}")
    return width


def _variable(name: object, value: Any) -> Variable:
    if not isinstance(name, str):
        raise ValueError(f"the name of a variable must be a string, not {name!r}")
    if isinstance(value, Variable):
        return value
    if isinstance(value, Permutation):
        raise ValueError(
            f"variable {name!r} is a Permutation, which is a whole space: give it alone as bounds"
        )
    if isinstance(value, Number | str):
        return Categorical([value])
    if isinstance(value, tuple | list) and len(value) == 2 and all(isinstance(end, Number) for end in value):
        return Real(*value)
    raise ValueError(
        f"variable {name!r} must be a Real, Integer or Categorical, a (low, high) pair, "
        f"or a fixed number or string, not {value!r:.100}"
    )


def _values(variable: Variable, column: Floats) -> list[Any]:
    if isinstance(variable, Real):
        return column.tolist()
    whole = column.astype(np.int64).tolist()
    return whole if isinstance(variable, Integer) else [variable.choices[index] for index in whole]


def _literal(name: str, choice: Any) -> str:
    text = repr(choice.item() if isinstance(choice, np.generic) else choice)
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError):
        raise ValueError(
            f"the choice {text:.100} of {name!r} cannot be saved: use strings, numbers, or tuples of them"
        ) from None
    return text
