"""When searching on in one place is a waste. The test has no unit of x or y in it."""

import math

from modular_ec.compiled import Floats, kernel

RESOLUTION = 1e-15
NEGLIGIBLE_CHANGE = 1e-12
SMALL_STEP = 1e-6
CATCH_UP = 1e-3


@kernel
def has_settled(change: float, step: float, cost: float, best_cost: float, cost_scale: float) -> bool:
    """Whether a search at `cost`, whose costs now differ by `change` over moves of `step`, should end.

    It ends at the resolution of floats; when both change and step are negligible; or when it trails the
    run's best cost by far more than it still changes, since it then polishes an inferior optimum.
    """
    if change <= RESOLUTION * abs(cost) or step <= RESOLUTION:
        return True
    if change <= NEGLIGIBLE_CHANGE * cost_scale and step <= SMALL_STEP:
        return True
    return change <= CATCH_UP * (cost - best_cost)


@kernel
def spread(x: Floats) -> float:
    """The root-mean-square deviation of the rows from their mean, per coordinate."""
    count, dimension = x.shape
    total = 0.0
    for j in range(dimension):
        mean = 0.0
        for i in range(count):
            mean += x[i, j]
        mean /= count
        for i in range(count):
            total += (x[i, j] - mean) ** 2
    return math.sqrt(total / (count * dimension))


@kernel
def population_has_settled(x: Floats, cost: Floats, best_cost: float, cost_scale: float) -> bool:
    least = most = cost[0]
    for value in cost:
        least, most = min(least, value), max(most, value)
    return has_settled(most - least, spread(x), least, best_cost, cost_scale)
