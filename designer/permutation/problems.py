"""The problems that have a compiled evaluator. Every objective is minimised."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from modular_ec.compiled import Floats
from modular_ec.permutation.evaluators import (
    ASSIGNMENT,
    FLOW_SHOP,
    FLOWTIME,
    MAKESPAN,
    TOUR,
    Evaluator,
    evaluate_orders,
    new_evaluator,
)
from modular_ec.permutation.moves import checked_orders

_EXACT_SUMS = 2.0**51  # Whole numbers up to here, and the differences of such, add without rounding.
_MAGNITUDES = 1e-100, 1e100


class _Whole(NamedTuple):
    """Values in a unit that makes them whole, so that equal costs are equal in whatever order they add up."""

    values: Floats
    scale: float
    is_exact: bool


class OrderProblem:
    """`size` items, `objectives` costs, and the `moves` that suit them."""

    moves: tuple[str, ...]

    def __init__(
        self, kind: int, given: Floats, whole: Floats, scales: Floats | None, objectives: int
    ) -> None:
        """`scales` turn costs from `whole` into those from `given`; None if it had to be rounded."""
        self.size, self.objectives = given.shape[1], objectives
        self._kind, self._given, self._whole, self._scales = kind, given, whole, scales

    def evaluator(self) -> Evaluator:
        """For one search. Its costs are in other units."""
        return new_evaluator(self._kind, self._whole)

    def costs(self, orders: ArrayLike) -> Floats:
        """The costs of one order, or a row for each of several."""
        rows = checked_orders(np.atleast_2d(orders), self.size)
        costs = np.empty((len(rows), self.objectives))
        if self._scales is None:
            evaluate_orders(new_evaluator(self._kind, self._given), rows, costs)
        else:
            evaluate_orders(self.evaluator(), rows, costs)
            costs /= self._scales
        return costs[0] if np.ndim(orders) == 1 else costs


class FlowShop(OrderProblem):
    """Jobs pass all machines in one order. `times` is (jobs, machines).

    The costs are the makespan, when the last job ends, and the flowtime, the sum of the jobs' ends.
    `objective` names one of the two, to minimise it alone.
    """

    moves = ("insertion", "exchange", "block")

    def __init__(self, times: ArrayLike, objective: str | None = None) -> None:
        kinds = {None: FLOW_SHOP, "makespan": MAKESPAN, "flowtime": FLOWTIME}
        if objective not in kinds:
            raise ValueError(f"objective must be 'makespan', 'flowtime' or None for both, not {objective!r}")
        self.times = _numbers(times, "times")
        if self.times.ndim != 2:
            raise ValueError(f"times must have a row for each job, not shape {self.times.shape}")
        for job, machine in np.argwhere(self.times < 0)[:1]:
            raise ValueError(f"times[{job}, {machine}] is {self.times[job, machine]:g}: no time is negative")
        jobs, machines = self.times.shape
        whole = _whole(self.times, _EXACT_SUMS / (jobs * (jobs + machines)))
        scales = np.array([whole.scale]) if whole.is_exact else None
        super().__init__(
            kinds[objective], self.times[None], whole.values[None], scales, 1 if objective else 2
        )

    def end_times(self, order: ArrayLike) -> Floats:
        """When each job, by its place in `order`, leaves each machine."""
        times = self.times[checked_orders(np.atleast_2d(order), self.size)[0]]
        ends, before = np.empty_like(times), np.zeros(times.shape[1])
        for place, job in enumerate(times):
            worked = np.cumsum(job)
            ends[place] = before = worked + np.maximum.accumulate(before - (worked - job))
        return ends


class TravellingSalesman(OrderProblem):
    """The length of a closed tour. `distances` is (n, n), or one such table for each objective.

    The way back may have another length than the way there.
    """

    moves = ("reversal", "insertion", "block")

    def __init__(self, distances: ArrayLike) -> None:
        given = _square_tables(distances, "distances")
        wholes = [_whole(table, _EXACT_SUMS / len(table)) for table in given]
        scales = np.array([each.scale for each in wholes]) if all(each.is_exact for each in wholes) else None
        super().__init__(TOUR, given, np.array([each.values for each in wholes]), scales, len(given))


class QuadraticAssignment(OrderProblem):
    """Facility i goes to the location order[i], at a cost of Σ flows[i, j] · distances[order[i], order[j]].

    `flows` is (n, n), or one such table for each objective.
    """

    moves = ("exchange",)

    def __init__(self, flows: ArrayLike, distances: ArrayLike) -> None:
        tables, lengths = _square_tables(flows, "flows"), _square_tables(distances, "distances")
        if lengths.shape != (1, *tables.shape[1:]):
            raise ValueError(f"distances must be one table of shape {tables.shape[1:]}, like the flows")
        given = np.concatenate([tables, lengths])
        largest_product = _EXACT_SUMS / lengths.size
        length = _whole(lengths[0], math.sqrt(largest_product))
        wholes = [
            *(_whole(table, largest_product / max(abs(length.values).max(), 1)) for table in tables),
            length,
        ]
        scales = np.array([each.scale * length.scale for each in wholes[:-1]])
        is_exact = all(each.is_exact for each in wholes)
        whole = np.array([each.values for each in wholes])
        super().__init__(ASSIGNMENT, given, whole, scales if is_exact else None, len(tables))


def _whole(values: Floats, limit: float) -> _Whole:
    """Shift the decimal point until all values are whole, or one would pass `limit`."""
    largest = float(abs(values).max())
    most_digits = math.floor(math.log10(limit / largest)) if largest else 0
    for digits in range(most_digits + 1):
        whole = np.round(values * 10.0**digits)
        if (whole / 10.0**digits == values).all():
            return _Whole(whole, 10.0**digits, True)
    return _Whole(np.round(values * 10.0**most_digits), 10.0**most_digits, False)


def _numbers(values: ArrayLike, name: str) -> Floats:
    try:
        array = np.array(values, float, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a table of numbers, with rows of equal length ({error})") from error
    if array.size == 0:
        raise ValueError(f"{name} is empty")
    for place in np.argwhere(~np.isfinite(array))[:1]:
        raise ValueError(f"{name}{place.tolist()} is {array[tuple(place)]}: every entry must be finite")
    least, most = _MAGNITUDES
    if array.any() and not least <= abs(array).max() <= most:
        raise ValueError(f"the largest of {name} must lie between {least:g} and {most:g}: use another unit")
    return array


def _square_tables(values: ArrayLike, name: str) -> Floats:
    tables = _numbers(values, name)
    if tables.ndim not in (2, 3) or tables.shape[-1] != tables.shape[-2]:
        raise ValueError(f"{name} must have shape (n, n) or (objectives, n, n), not {tables.shape}")
    return tables.reshape(-1, *tables.shape[-2:])
