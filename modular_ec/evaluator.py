"""The one place that counts evaluations, keeps the best point and turns values into costs."""

import math
from numbers import Integral

import numpy as np

from modular_ec.compiled import Floats, kernel
from modular_ec.space import Orders, Space

HUGE = 1e100
"""Beyond this size values are compressed logarithmically, so that modules may square any cost."""

FAILED = 1e103
"""The cost of a NaN or infinite value: above that of every finite one."""

PENALTY = 30.0
"""What a typical violation of the constraints costs, in units of `cost_scale`."""

_VALUES_FOR_SCALE = 8
_REVIEW_EVERY = 20
_NEGLIGIBLE_PENALTY, _LARGEST_PENALTY = 1e-7, 1e6


class Account:
    """How much of a search's budget is handed out, and how much of that has its result."""

    def __init__(self, space: Space, budget: int) -> None:
        self.space = space
        self.budget = checked_count(budget, "budget")
        self.handed_out = 0
        self.spent = 0

    def reserve(self, wanted: int) -> int:
        """Charge up to `wanted` evaluations to the budget, and say how many it could pay for."""
        left = self.budget - self.handed_out
        granted = wanted if wanted < left else left
        self.handed_out += granted
        return granted


class Evaluator(Account):
    """`best_x` and `best_value` are the user's answer: the least violation first, then the least value.

    Modules steer by `best_point` and `best_cost`, which are in the unit box and include the penalty.
    `cost_scale` is the spread of the first costs; tolerances use it in place of any absolute unit.
    """

    def __init__(self, space: Space, budget: int) -> None:
        if isinstance(space, Orders):
            raise ValueError("a design is for numbers and choices: an order is searched without one")
        super().__init__(space, budget)
        self.failures = 0
        self.is_constrained = False
        self.best_value = math.inf
        self.best_violation = math.inf
        self.best_point = np.full(space.dimension, 0.5)
        self.best_cost = FAILED
        self.cost_scale = 1.0
        self._early_costs: Floats | None = np.empty(0)
        self._answer: Floats | None = None
        self._penalty_weight = self._steering_violation = self._reviewed_violation = 0.0
        self._next_review = 0

    @property
    def best_x(self) -> Floats | None:
        return None if self._answer is None else self.space.decode(self._answer)[0]

    def record(
        self, points: Floats, values: Floats, violations: Floats | None = None, repeats: int = 0
    ) -> tuple[Floats, int]:
        """Take the results of reserved points. Returns their costs and the row of the least.

        `repeats` of them were known already, and so were not evaluated.
        """
        self.spent += len(values) - repeats
        cost, least, failures = self._rank(points, values, violations)
        if failures:
            self.failures = min(self.failures + failures, self.spent)
        return cost, least

    def admit(self, x: Floats, values: Floats, violations: Floats | None = None) -> tuple[Floats, Floats]:
        """Take results that are not charged to the budget. Returns their unit points and costs."""
        points = self.space.encode(x)
        return points, self._rank(points, values, violations)[0]

    def costs(self, values: Floats, violations: Floats | None) -> Floats:
        """What these results cost at the present penalty. Nothing is recorded."""
        cost = _costs(values)[0]
        return cost if violations is None else _add_penalty(cost, violations, self._penalty_weight)[0]

    def _rank(self, points: Floats, values: Floats, violations: Floats | None) -> tuple[Floats, int, int]:
        cost, least, failures = _costs(values)
        if self._early_costs is not None:
            self._measure_scale(np.concatenate([self._early_costs, cost[cost < FAILED]]))
        if violations is None:
            row, violation = least, 0.0
        else:
            self.is_constrained = True
            self._weigh_penalty(violations)
            cost, least, row, violation = _add_penalty(cost, violations, self._penalty_weight)
        if (least_cost := cost.item(least)) < self.best_cost:
            self.best_cost = least_cost
            self.best_point = points[least].copy()
            self._steering_violation = 0.0 if violations is None else float(violations[least])
        value = values.item(row)
        if (violation, value) < (self.best_violation, self.best_value) and cost.item(row) < FAILED:
            self.best_violation, self.best_value = violation, value
            self._answer = points[row : row + 1].copy()
        return cost, least, failures

    def _measure_scale(self, costs: Floats) -> None:
        levels = np.unique(costs)
        if len(levels) > 1:
            self.cost_scale = float(levels[len(levels) // 2] - levels[0])
        settled = len(levels) > 1 and len(costs) >= _VALUES_FOR_SCALE
        self._early_costs = None if settled else costs[-_VALUES_FOR_SCALE:]

    def _weigh_penalty(self, violations: Floats) -> None:
        """The weight changes rarely, since elitist modules compare new costs with old ones.

        It rises tenfold when the least cost belongs to a point that stays well outside the feasible region.
        """
        if self._penalty_weight == 0.0:
            if (violated := violations[(violations > 0) & (violations < HUGE)]).size:
                self._penalty_weight = PENALTY * self.cost_scale / float(np.median(violated))
        elif self.spent >= self._next_review:
            self._next_review = self.spent + _REVIEW_EVERY * (self.space.dimension + 2)
            violation, earlier = self._steering_violation, self._reviewed_violation
            is_stuck = violation > max(0.7 * earlier, self.best_violation) and earlier > 0
            penalty = self._penalty_weight * violation
            if is_stuck and _NEGLIGIBLE_PENALTY < penalty / self.cost_scale < _LARGEST_PENALTY:
                self.best_cost += 9 * penalty
                self._penalty_weight *= 10
            self._reviewed_violation = violation


def checked_count(value: object, name: str) -> int:
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not is_whole or (count := int(value)) < 1:  # type: ignore[call-overload]
        raise ValueError(f"{name} must be a whole number of at least 1, not {value!r}")
    return count


@kernel
def _cost(value: float) -> float:
    if abs(value) <= HUGE:
        return value
    return (
        math.copysign(HUGE * (1.0 + math.log(abs(value) / HUGE)), value) if math.isfinite(value) else FAILED
    )


@kernel
def _costs(values: Floats) -> tuple[Floats, int, int]:
    cost = np.empty(len(values))
    least = failures = 0
    for i in range(len(values)):
        cost[i] = _cost(values[i])
        failures += cost[i] == FAILED
        if cost[i] < cost[least]:
            least = i
    return cost, least, failures


@kernel
def _add_penalty(cost: Floats, violations: Floats, weight: float) -> tuple[Floats, int, int, float]:
    """Penalised costs, the row of the least, and the row and violation of the best answer."""
    penalised = np.full(len(cost), FAILED)
    least = answer = 0
    least_violation = math.inf
    for i in range(len(cost)):
        if cost[i] == FAILED or not math.isfinite(violations[i]):
            continue
        penalised[i] = _cost(cost[i] + weight * violations[i])
        if penalised[i] < penalised[least]:
            least = i
        if violations[i] < least_violation or (violations[i] == least_violation and cost[i] < cost[answer]):
            answer, least_violation = i, violations[i]
    return penalised, least, answer, least_violation
