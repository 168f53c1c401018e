"""Rewards from the population's IGD: the first, the best before this step, the previous, and the present."""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

RewardName = Literal["triangle", "drop", "graded", "relative", "logarithmic"]
# Distances below this are alike to the logarithmic reward.
_PRECISION = 1e-3


class Course(NamedTuple):
    first: float
    best: float
    previous: float
    present: float


def _triangle(igd: Course) -> float:
    """MA-DAC's: a new best pays the more, the more has been gained already."""
    if not igd.present < igd.best:
        return 0.0
    return 100 * ((1 - igd.present / igd.first) ** 2 - (1 - igd.best / igd.first) ** 2)


def _drop(igd: Course) -> float:
    return max(igd.previous - igd.present, 0.0)


def _graded(igd: Course) -> float:
    return 10.0 if igd.present < igd.best else float(igd.present < igd.previous)


def _relative(igd: Course) -> float:
    return _drop(igd) / max(igd.present, 1e-12)


def _logarithmic(igd: Course) -> float:
    """The shipped policy's. Its sum depends on the final IGD alone, and it sees late progress."""
    return math.log((igd.previous + _PRECISION) / (igd.present + _PRECISION))


REWARDS: dict[str, Callable[[Course], float]] = {
    "triangle": _triangle,
    "drop": _drop,
    "graded": _graded,
    "relative": _relative,
    "logarithmic": _logarithmic,
}
