"""What Agent-2 sees of a run. Costs enter only as differences, in units of the first costs' spread."""

from math import log1p, log10

import numpy as np
from numpy.typing import NDArray

from modular_ec import Run
from modular_ec.branch import Branch
from modular_ec.evaluator import FAILED
from modular_ec.modules.sharing import has_offer

RUN_NAMES = (
    "progress",
    "remaining_per_dimension",
    "spent_per_dimension",
    "total_gain",
    "last_gain",
    "recent_gain",
    "latest_nonzero_gain",
    "since_record",
    "since_large_gain",
    "failed_share",
)
BRANCH_NAMES = (
    "started",
    "default_score",
    "has_offer",
    "is_leader",
    "attempt_holds_best",
    "between_attempts",
    "ran_last",
    "gain",
    "gain_trend",
    "record_gain",
    "record_gain_trend",
    "gain_over_run_gain",
    "attempt_lag",
    "catching_up",
    "branch_lag",
    "cost_spread",
    "cost_spread_over_lag",
    "step",
    "distance_to_best",
    "size",
    "spent_share",
    "spent",
    "attempt_spent",
    "since_attempt_gain",
    "since_own_record",
    "waited",
    "restarts",
    "success",
)
OBSERVATION_NAMES = RUN_NAMES + BRANCH_NAMES

_SMALLEST = 1e-17
_RECENT_SLICES = 4
# A gain is large if it is at least this share of the previous large one.
_LARGE_GAIN = 0.1


class Observer:
    """Call once for each decision of one run: it remembers the best cost at the earlier ones."""

    def __init__(self) -> None:
        self._best_costs: list[float] = []
        self._latest_gain = self._large_gain = 0.0
        self._spent_at_record = self._spent_at_large_gain = 0
        self._scale = 1.0

    def observe(self, run: Run, scores: list[float]) -> NDArray[np.float32]:
        """One row of OBSERVATION_NAMES for each branch."""
        self._scale = run.evaluator.cost_scale
        common = self._of_run(run)
        rows = [
            common + self._of_branch(branch, score)
            for branch, score in zip(run.branches, scores, strict=True)
        ]
        return np.array(rows, np.float32)

    def _of_run(self, run: Run) -> list[float]:
        evaluator, dimension, costs = run.evaluator, run.arena.dimension, self._best_costs
        best, spent = evaluator.best_cost, evaluator.spent
        if not costs or costs[-1] >= FAILED:
            costs[:] = [best]
        gain = costs[-1] - best
        if gain > 0:
            self._latest_gain, self._spent_at_record = gain, spent
            if gain >= _LARGE_GAIN * self._large_gain:
                self._large_gain, self._spent_at_large_gain = gain, spent
        features = [
            2 * spent / evaluator.budget - 1,
            min(log10((evaluator.budget - spent) / dimension + 1), 3.7) - 2,
            _effort(spent, dimension) - 1,
            max(self._level(costs[0] - best), 0.5) * 4 - 5,
            self._level(gain),
            self._level(costs[max(len(costs) - _RECENT_SLICES, 0)] - best),
            self._level(self._latest_gain),
            _effort(spent - self._spent_at_record, dimension),
            _effort(spent - self._spent_at_large_gain, dimension),
            2 * (evaluator.failures / max(spent, 1)) ** 0.5,
        ]
        costs.append(best)
        return features

    def _of_branch(self, branch: Branch, score: float) -> list[float]:
        if not len(branch.x):
            return [0.0, score / 2] + [0.0] * (len(BRANCH_NAMES) - 2)
        arena, ledger = branch.arena, branch.ledger
        evaluator, dimension = arena.evaluator, arena.dimension
        lag, spent = ledger.attempt_cost - evaluator.best_cost, max(evaluator.spent, 1)
        costs = branch.cost.tolist()
        least = min(costs)
        offset = branch.x[costs.index(least)] - evaluator.best_point
        cost_spread = sorted(costs)[len(costs) // 2] - least
        return [
            1.0,
            score / 2,
            has_offer(branch),
            arena.leader is branch,
            lag <= 0 and not branch.is_between_attempts,
            branch.is_between_attempts,
            ledger.last_turn == evaluator.spent,
            self._level(ledger.gain),
            self._ratio(ledger.gain, ledger.previous_gain),
            self._level(ledger.record_gain),
            self._ratio(ledger.record_gain, ledger.previous_record_gain),
            self._ratio(ledger.gain, self._latest_gain),
            self._level(lag),
            self._ratio(ledger.gain, lag),
            self._level(ledger.best_cost - evaluator.best_cost),
            self._level(cost_spread),
            self._ratio(cost_spread, lag),
            _length(branch.current_step()),
            _length((float(offset @ offset) / dimension) ** 0.5),
            log10(branch.size) - 1,
            2 * ledger.spent / spent,
            _effort(ledger.spent, dimension),
            _effort(ledger.spent - ledger.spent_at_start, dimension),
            _effort(ledger.spent - ledger.spent_at_attempt_gain, dimension),
            _effort(ledger.spent - ledger.spent_at_record, dimension),
            2 * (1 - ledger.last_turn / spent),
            min(log1p(ledger.restarts) / 1.5, 3.0),
            2 * ledger.success,
        ]

    def _decades(self, difference: float) -> float:
        return log10(min(max(difference / self._scale, _SMALLEST), 1e3))

    def _level(self, difference: float) -> float:
        """−1.4 for no difference, 1.4 for one as large as the first costs' spread."""
        return self._decades(difference) / 6 + 1.4

    def _ratio(self, difference: float, other: float) -> float:
        return min(max((self._decades(difference) - self._decades(other)) / 2, -2.0), 2.0)


def _effort(evaluations: int, dimension: int) -> float:
    return min(log1p(evaluations / dimension) / 3, 3.0)


def _length(distance: float) -> float:
    """1.3 for a tenth of the box, and ever finer steps of the scale below that."""
    return 2.5 - 1.2 * (-log10(min(distance, 1.0))) ** 0.5 if distance > 1e-14 else -2.0
