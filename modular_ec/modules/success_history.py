"""Memories of the scale factors and crossover rates that made children better than their parents."""

import math
from dataclasses import dataclass

import numpy as np

from modular_ec.compiled import Floats, kernel
from modular_ec.evaluator import FAILED
from modular_ec.randomness import Stream, below, normal_pair, uniform

STRATEGY = "strategy"
"""The trait in which a mutation with several strategies says which one made each mutant."""
PRESCRIBED_RATE = "prescribed_rate"
"""The trait in which such a mutation names the crossover rate that goes with a mutant, or NaN."""

LEARNING_PERIOD = 50
"""How many generations SaDE looks back on."""

_CAUCHY_SCALE = 0.1


@dataclass(frozen=True)
class Rule:
    """How a memory learns: each generation, its next slot moves by `rate` towards the successes' mean.

    That mean is Σ w·v^power / Σ w·v^(power − lag), where w is the gain in cost, or 1 if not `weighted`.
    The power goes linearly to `final_power` as the budget is spent. A generation without success sets the
    slot to `after_failure`. `constant` is the value of one more slot, which never learns.
    """

    start: float
    slots: int = 0
    slots_per_dimension: int = 0
    rate: float = 1.0
    power: float = 2.0
    final_power: float | None = None
    lag: float = 1.0
    weighted: bool = True
    after_failure: float | None = None
    constant: float | None = None

    def new_memory(self, dimension: int) -> "Memory":
        means = [self.start] * (self.slots + self.slots_per_dimension * dimension)
        return Memory(np.array(means if self.constant is None else [*means, self.constant]), np.empty(0))

    def update(self, memory: "Memory", parent_cost: Floats, cost: Floats, progress: float) -> None:
        power = self.power
        if self.final_power is not None:
            power += (self.final_power - power) * progress
        mean = _successful_mean(memory.drawn, parent_cost, cost, power, self.lag, self.weighted)
        if not math.isnan(mean):
            memory.means[memory.slot] += self.rate * (mean - memory.means[memory.slot])
            memory.slot = (memory.slot + 1) % (len(memory.means) - (self.constant is not None))
        elif self.after_failure is not None:
            memory.means[memory.slot] = self.after_failure


@dataclass
class Memory:
    """`drawn` holds each member's value before a controller's adjustment, which thus never accumulates."""

    means: Floats
    drawn: Floats
    slot: int = 0


@kernel
def cauchy_draws(stream: Stream, means: Floats, count: int, largest: float) -> Floats:
    """Positive values, each around a random one of the means."""
    values = np.empty(count)
    for i in range(count):
        mean, value = means[below(stream, len(means))], 0.0
        while value <= 0.0:
            # The slope of a uniform point of the half disc is Cauchy, and cheaper than a tangent.
            u, v = 2.0 * uniform(stream) - 1.0, 1.0 - uniform(stream)
            if u * u + v * v <= 1.0:
                value = mean + _CAUCHY_SCALE * u / v
        values[i] = min(value, largest)
    return values


@kernel
def normal_draws(stream: Stream, means: Floats, count: int, deviation: float, least: float) -> Floats:
    """Values clipped to [least, 1], each around a random one of the means."""
    values = np.empty(count + 1)
    for i in range(0, count, 2):
        values[i], values[i + 1] = normal_pair(stream)
    for i in range(count):
        values[i] = min(max(means[below(stream, len(means))] + deviation * values[i], least), 1.0)
    return values[:count]


@kernel
def gains(parent_cost: Floats, cost: Floats) -> Floats:
    """Each child's improvement. Leaving a failed parent counts as much as the largest of the others."""
    gain = np.empty(len(cost))
    largest = 0.0
    for i in range(len(cost)):
        gain[i] = max(parent_cost[i] - cost[i], 0.0)
        if parent_cost[i] < FAILED:
            largest = max(largest, gain[i])
    for i in range(len(cost)):
        gain[i] = min(gain[i] / largest, 1.0) if largest > 0.0 else 1.0 * (gain[i] > 0.0)
    return gain


@kernel
def _successful_mean(
    values: Floats, parent_cost: Floats, cost: Floats, power: float, lag: float, weighted: bool
) -> float:
    gain = gains(parent_cost, cost)
    successes, above, beneath = 0, 0.0, 0.0
    for i in range(len(cost)):
        if gain[i] > 0.0:
            weight = gain[i] if weighted else 1.0
            successes += 1
            above += weight * _raised(values[i], power)
            beneath += weight * _raised(values[i], power - lag)
    if successes == 0:
        return math.nan
    return above / beneath if beneath > 0.0 else 0.0


@kernel
def _raised(value: float, power: float) -> float:
    """The usual powers are far cheaper than a general one."""
    return value * value if power == 2.0 else value if power == 1.0 else value**power
