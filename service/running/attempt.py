"""What one evaluation came to, and the ways in which a program may say so."""

import json
import math
import re
import signal
from enum import StrEnum
from typing import Any, NamedTuple, Protocol

_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)([ed][+-]?\d+)?|nan|inf|infinity)", re.IGNORECASE | re.ASCII)
_BETWEEN_NUMBERS = re.compile(r"\s*[,;]\s*|\s+")

Value = float | list[float]
"""A list for several objectives. A lone NaN stands for a failure with any number of them."""

_Answer = tuple[list[float], list[float] | None]


class Status(StrEnum):
    OK = "ok"
    NOT_FINITE = "not finite"
    NO_VALUE = "no value"
    CRASHED = "crashed"
    TIMEOUT = "timeout"


class Attempt(NamedTuple):
    """`complaint` tells a person why there is no value. `is_miscounted` if it had too many or too few."""

    status: Status
    value: Value = math.nan
    constraints: list[float] | None = None
    complaint: str = ""
    is_miscounted: bool = False


class Simulator(Protocol):
    """Called from several threads at once."""

    def __call__(self, trial: int, point: Any) -> Attempt: ...


def answered(values: list[float], constraints: list[float] | None) -> Attempt:
    if all(map(math.isfinite, [*values, *(constraints or [])])):
        return Attempt(Status.OK, values if len(values) > 1 else values[0], constraints or None)
    return Attempt(Status.NOT_FINITE, complaint="its value or a constraint is not a finite number")


def miscounted(complaint: str) -> Attempt:
    return Attempt(Status.NO_VALUE, complaint=complaint, is_miscounted=True)


def timed_out(seconds: float) -> Attempt:
    return Attempt(Status.TIMEOUT, complaint=f"it was still running after the time-out of {seconds:g} s")


def crashed(exit_status: int) -> Attempt:
    if exit_status < 0:
        cause = f"it was killed by signal {-exit_status} ({signal.strsignal(-exit_status)})"
    else:
        cause = f"it ended with exit status {exit_status}"
    return Attempt(Status.CRASHED, complaint=cause)


def read_line(line: str, objectives: int = 1) -> Attempt:
    """The whole line must be the answer: a number is never picked from among other text."""
    if not line:
        return Attempt(
            Status.NO_VALUE, complaint=f"it printed nothing; its last line must be {_forms(objectives)}"
        )
    complaint = f"its last line is {line!r:.200}, but must be {_forms(objectives)}"
    if (answer := _numbers_in(line) or _json_answer_in(line)) is None:
        return Attempt(Status.NO_VALUE, complaint=complaint)
    values, constraints = answer
    if len(values) == objectives or (len(values) == 1 and not math.isfinite(values[0])):
        return answered(values, constraints)
    return miscounted(
        f"{complaint}. If it has an objective in each number, give --n-objectives {len(values)}"
    )


def _forms(objectives: int) -> str:
    if objectives == 1:
        return 'one number, or JSON such as {"value": 1.5, "constraints": [-0.2]}'
    return f'{objectives} numbers, or JSON such as {{"value": [1.5, ...], "constraints": [-0.2]}}'


def _numbers_in(line: str) -> _Answer | None:
    words = _BETWEEN_NUMBERS.split(line)
    if not all(map(_NUMBER.fullmatch, words)):
        return None
    # Fortran marks the exponent of a double with D.
    return [float(word.lower().replace("d", "e")) for word in words], None


def _json_answer_in(line: str) -> _Answer | None:
    """Other keys are allowed, but not a misspelt "constraints", which would go unenforced."""
    try:
        document = json.loads(line, parse_int=float)
    except (ValueError, RecursionError):
        return None
    if isinstance(document, list) and len(document) > 1:
        document = {"value": document}
    if not isinstance(document, dict):
        return None
    value, constraints = document.get("value", document.get("values", [])), document.get("constraints", [])
    values = [math.nan if each is None else each for each in (value if isinstance(value, list) else [value])]
    is_answer = (
        values
        and isinstance(constraints, list)
        and all(isinstance(each, float) for each in [*values, *constraints])
        and all(key == "constraints" or not key.lower().startswith("constr") for key in document)
    )
    return (values, constraints) if is_answer else None
