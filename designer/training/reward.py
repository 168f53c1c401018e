"""What a run earns: decades of the gap to the optimum, worth more when won early, less a CPU cost.

The optimum is used here, and in the critic's hints, and never reaches an agent's inputs.
"""

import numpy as np
from scipy.special import expit

from modular_ec.compiled import Floats
from modular_ec.schedule import price_of_microsecond

SOLVED = 1e-9
WORST_GAP = 1e10
LATE_DISCOUNT = 0.5
"""A decade won with the last evaluation is worth this much less than one won with the first."""

MOST_MICROSECONDS = 6e5
"""An episode ends, and forfeits the rest of its budget, once its modelled CPU time passes this."""

STANDING = 1.5
"""What it is worth, in decades, to end ahead of all other runs on the problem rather than behind them."""

_CLEAR_LEAD = 0.03
_CPU_WEIGHT = 0.12
_STAND_IN_RESOLUTION = 1e-3


def log_gaps(gaps: Floats) -> Floats:
    return np.log10(np.clip(gaps, SOLVED, WORST_GAP))


def stand_in_gaps(costs: Floats, best: float) -> Floats:
    """Gaps from falling costs, where `best` is only the least that was found.

    They are in proportion to the excess over `best`, down to a thousandth of the first excess. From there on
    they shrink smoothly, also below `best`, so that reaching it exactly earns no windfall.
    """
    is_found = np.isfinite(costs)
    if not is_found.any():
        return np.full(len(costs), WORST_GAP)
    first = costs[is_found][0]
    best = min(best, first)
    unit = _STAND_IN_RESOLUTION * (first - best or first - costs[-1] or 1.0)
    return np.exp(np.arcsinh((costs - best) / unit))


def progress_rewards(gaps: Floats, progress: Floats) -> Floats:
    """One reward for each interval between the marks, which give the gap and the share of budget spent."""
    return -np.diff(log_gaps(gaps)) * (1 - LATE_DISCOUNT * (progress[:-1] + progress[1:]) / 2)


def standing(gaps: Floats, rivals: Floats, clear_lead: float = _CLEAR_LEAD) -> Floats:
    """The share of the `rivals`' final gaps that each gap beats. A lead of a few percent counts in part.

    Rugged problems yield few decades, so by decades alone they would teach the agents little.
    """
    return expit((log_gaps(rivals) - log_gaps(gaps)[:, None]) / clear_lead).mean(axis=1)


def cpu_costs(microseconds: Floats, dimension: int, budget: int) -> Floats:
    """Modelled CPU time, in the reward's decades."""
    return _CPU_WEIGHT * price_of_microsecond(dimension, budget) * microseconds / budget
