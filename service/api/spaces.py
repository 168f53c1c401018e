"""Search spaces and samples as requests carry them."""

from contextlib import suppress
from typing import Annotated, Any

import numpy as np
from pydantic import Field, FiniteFloat, TypeAdapter, ValidationError, WithJsonSchema

from designer.domain import Domain
from designer.inputs import MOST_WORKERS
from designer.variables import Categorical
from service.api.bodies import FIRST_FAULT, MOST_VARIABLES, WHOLE, RequestModel, refusing_faults
from service.api.problems import ProblemError, invalid
from service.design_record import MOST_EVALUATIONS
from service.json_text import utf8_json
from service.space_file import VERSION_KEY
from service.studies.definition import SearchSpace

MOST_SPACE_KIB = 256
SPACE_LIMITS = f"{MOST_VARIABLES:,} variables or a space of {MOST_SPACE_KIB} KiB"

_NUMBER, _SCALAR = {"type": "number"}, {"type": ["number", "string", "boolean"]}
_PAIR = {"type": "array", "items": _NUMBER, "minItems": 2, "maxItems": 2}
_RANGE = {"type": {"enum": ["real", "integer"]}, "low": _NUMBER, "high": _NUMBER, "log": {"type": "boolean"}}
_CHOICES = {"type": {"const": "categorical"}, "choices": {"type": "array", "items": _SCALAR, "minItems": 1}}
_VARIABLE = [
    _PAIR,
    {"type": "object", "properties": _RANGE, "required": ["low", "high"], "additionalProperties": False},
    {"type": "object", "properties": _CHOICES, "required": ["choices"], "additionalProperties": False},
    _SCALAR,
]
_POINT = [{"type": "array", "items": _SCALAR}, {"type": "object", "additionalProperties": _SCALAR}]

Count = Annotated[int, Field(ge=1, le=MOST_EVALUATIONS), WHOLE]
Workers = Annotated[int, Field(ge=1, le=MOST_WORKERS), WHOLE]
Numbers = Annotated[list[FiniteFloat], FIRST_FAULT]
Pair = Annotated[Numbers, Field(min_length=2, max_length=2)]
# The next two are checked by the code that reads space files, and against the space.
NamedSpace = Annotated[
    dict[str, Any], WithJsonSchema({"type": "object", "additionalProperties": {"anyOf": _VARIABLE}})
]
Point = Annotated[Any, WithJsonSchema({"anyOf": _POINT})]

_NUMBERS = TypeAdapter(Numbers)
_ROWS = TypeAdapter(Annotated[list[Numbers], FIRST_FAULT])
_ROWS_AT_ONCE = 500  # Other threads run only between two blocks.


class SpaceFields(RequestModel):
    bounds: Annotated[list[Pair], FIRST_FAULT] | None = Field(
        None, description="[low, high] for each variable."
    )
    integrality: Annotated[list[bool], FIRST_FAULT] | None = Field(
        None, description="With `bounds`: flags the integers."
    )
    space: NamedSpace | None = Field(None, description="In place of `bounds`: the variables by name.")


def search_space_of(asked: SpaceFields, permutation: int | None = None) -> SearchSpace:
    if sum(each is not None for each in (asked.bounds, asked.space, permutation)) != 1:
        raise ProblemError(422, "Give the search space once: as bounds, or by name as space.")
    if asked.integrality is not None and len(asked.integrality) != len(asked.bounds or ()):
        counts = f"{len(asked.integrality)} flags, but bounds has {len(asked.bounds or ())} variables"
        raise invalid(f"integrality has {counts}", "integrality")
    check_size(asked.bounds or asked.space or {})
    return SearchSpace(asked.bounds, asked.integrality, asked.space, permutation)


def check_size(variables: list[list[float]] | dict[str, Any]) -> None:
    count = len(variables) - (VERSION_KEY in variables)
    if count > MOST_VARIABLES or len(utf8_json(variables)) > MOST_SPACE_KIB * 1024:
        raise ProblemError(413, f"The search space exceeds the limit of {SPACE_LIMITS}.")


def points_of(rows: list[Any], domain: Domain, *place: str) -> Any:
    """The rows at `place` in the body, in a form that the library takes."""
    if domain.names:
        return [point_of(row, domain, *place, index) for index, row in enumerate(rows)]
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        if not _are_rows_of_numbers(block := rows[start : start + _ROWS_AT_ONCE], domain.width):
            for index, row in enumerate(block, start):
                point_of(row, domain, *place, index)  # It names the fault.
    return np.array(rows, float).reshape(len(rows), domain.width)


def _are_rows_of_numbers(rows: list[Any], width: int) -> bool:
    with suppress(ValidationError):
        return set(map(len, _ROWS.validate_python(rows, strict=True))) == {width}
    return False


def point_of(point: Any, domain: Domain, *place: str | int) -> list[Any]:
    """The values in the order of the variables. The library itself would take "1" or true for a number."""
    label = f"row {place[-1]} of x" if isinstance(place[-1], int) else place[-1]
    if isinstance(point, dict) and domain.names:
        try:
            point = [point[name] for name in domain.names]
        except KeyError as error:
            raise invalid(f"{label} has no value for the variable {error}", *place) from None
    if not isinstance(point, list) or len(point) != domain.width:
        found = f"has {len(point)} values" if isinstance(point, list) else "is not a list"
        raise invalid(f"{label} {found}, but there are {domain.width} variables", *place)
    numbers = point
    if domain.names:
        pairs = zip(point, domain.variables, strict=True)
        numbers = [
            0 if isinstance(each, Categorical) and isinstance(value, str | bool) else value
            for value, each in pairs
        ]
    with refusing_faults(*place):
        _NUMBERS.validate_python(numbers, strict=True)
    return point
