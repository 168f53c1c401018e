"""The columns of a run's history: `trial`, the variables, the values, `status`, `seconds`, constraints."""

import re
from collections.abc import Sequence

_FIRST, _AFTER_VALUES = "trial", ["status", "seconds"]
_OWN_COLUMN = re.compile(r"trial|value(_\d+)?|status|seconds|constraint_\d+", re.IGNORECASE)


def header(variables: Sequence[str], objectives: int, constraint_count: int) -> list[str]:
    constraints = map(constraint_name, range(1, constraint_count + 1))
    return [_FIRST, *map(column_name, variables), *value_names(objectives), *_AFTER_VALUES, *constraints]


def column_name(variable: str) -> str:
    return f"variable_{variable}" if _OWN_COLUMN.fullmatch(variable) else variable


def value_names(objectives: int) -> list[str]:
    return ["value"] if objectives == 1 else [f"value_{number}" for number in range(1, objectives + 1)]


def constraint_name(number: int) -> str:
    return f"constraint_{number}"


def value_columns(names: list[str]) -> range | None:
    """If these names, in lower case, are those of a history, the indices of its values."""
    ends = [end for end in range(len(names)) if names[end : end + len(_AFTER_VALUES)] == _AFTER_VALUES]
    if not ends or names[0] != _FIRST:
        return None
    end = ends[-1]
    starts = [start for start in range(2, end) if names[start] in ("value", "value_1")]
    if not starts or names[starts[-1] : end] != value_names(end - starts[-1]):
        return None
    return range(starts[-1], end)
