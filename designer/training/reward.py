"""What a run earns: decades of the gap to the optimum, worth more when won early, less a CPU cost.

The optimum is used here, and in the critic's hints, and never reaches an agent's inputs.
"""

import numpy as np

from modular_ec.compiled import Floats

SOLVED = 1e-9
WORST_GAP = 1e10
LATE_DISCOUNT = 0.5
"""A decade won with the last evaluation is worth this much less than one won with the first."""

MOST_MICROSECONDS = 6e5
"""An episode ends, and forfeits the rest of its budget, once its modelled CPU time passes this."""

_CPU_WEIGHT = 0.12
_CHEAP_BUDGET = 2000


def log_gaps(gaps: Floats) -> Floats:
    return np.log10(np.clip(gaps, SOLVED, WORST_GAP))


def progress_rewards(gaps: Floats, progress: Floats) -> Floats:
    """One reward for each interval between the marks, which give the gap and the share of budget spent."""
    return -np.diff(log_gaps(gaps)) * (1 - LATE_DISCOUNT * (progress[:-1] + progress[1:]) / 2)


def cpu_costs(microseconds: Floats, dimension: int, budget: int) -> Floats:
    """The price of modelled CPU time. Who can afford many evaluations has cheap ones, and minds overhead."""
    allowance = 4.0 * max(dimension / 10, 1.0) ** 1.3
    weight = _CPU_WEIGHT * min(budget / dimension / _CHEAP_BUDGET, 1.5) ** 1.25
    return weight * microseconds / (allowance * budget)
