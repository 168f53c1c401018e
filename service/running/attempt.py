"""What one evaluation came to, and the ways in which a program may say so."""

import json
import math
import re
import signal
from enum import StrEnum
from typing import Any, NamedTuple, Protocol

_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)([ed][+-]?\d+)?|nan|inf|infinity)", re.IGNORECASE | re.ASCII)
_FORMS = 'one number, or JSON such as {"value": 1.5, "constraints": [-0.2]}'


class Status(StrEnum):
    OK = "ok"
    NOT_FINITE = "not finite"
    NO_VALUE = "no value"
    CRASHED = "crashed"
    TIMEOUT = "timeout"


class Attempt(NamedTuple):
    """`complaint` tells a person why there is no value."""

    status: Status
    value: float = math.nan
    constraints: list[float] | None = None
    complaint: str = ""


class Simulator(Protocol):
    """Called from several threads at once."""

    def __call__(self, trial: int, point: dict[str, Any]) -> Attempt: ...


def answered(value: float, constraints: list[float] | None) -> Attempt:
    if all(map(math.isfinite, [value, *(constraints or [])])):
        return Attempt(Status.OK, value, constraints or None)
    return Attempt(Status.NOT_FINITE, complaint="its value or a constraint is not a finite number")


def timed_out(seconds: float) -> Attempt:
    return Attempt(Status.TIMEOUT, complaint=f"it was still running after the time-out of {seconds:g} s")


def crashed(exit_status: int) -> Attempt:
    if exit_status < 0:
        cause = f"it was killed by signal {-exit_status} ({signal.strsignal(-exit_status)})"
    else:
        cause = f"it ended with exit status {exit_status}"
    return Attempt(Status.CRASHED, complaint=cause)


def read_line(line: str) -> Attempt:
    """The whole line must be the answer: a number is never picked from among other text."""
    if not line:
        return Attempt(Status.NO_VALUE, complaint=f"it printed nothing; its last line must be {_FORMS}")
    if _NUMBER.fullmatch(line):
        # Fortran marks the exponent of a double with D.
        return answered(float(line.lower().replace("d", "e")), None)
    try:
        document = json.loads(line, parse_int=float)
    except (ValueError, RecursionError):
        document = None
    if not _is_answer(document):
        return Attempt(Status.NO_VALUE, complaint=f"its last line is {line!r:.200}, but must be {_FORMS}")
    return answered(math.nan if document["value"] is None else document["value"], document.get("constraints"))


def _is_answer(document: Any) -> bool:
    """Other keys are allowed, but not a misspelt "constraints", which would go unenforced."""
    if not isinstance(document, dict) or not isinstance(document.get("value", ""), float | None):
        return False
    constraints = document.get("constraints", [])
    return (
        isinstance(constraints, list)
        and all(isinstance(each, float) for each in constraints)
        and all(key == "constraints" or not key.lower().startswith("constr") for key in document)
    )
