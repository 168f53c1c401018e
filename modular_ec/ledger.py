"""A branch's account: what it spent, and what that bought."""

from dataclasses import dataclass

from modular_ec.evaluator import FAILED

_MEMORY = 0.6


@dataclass(slots=True)
class Ledger:
    """An attempt lasts from one start or restart to the next. A slice lasts from one decision to the next."""

    spent: int = 0
    best_cost: float = FAILED
    restarts: int = 0
    spent_at_start: int = 0
    attempt_cost: float = FAILED
    spent_at_attempt_gain: int = 0
    spent_at_record: int = 0
    last_turn: int = 0

    # Drops in the attempt's best cost and in the run's: so far in this slice, then in the last two slices
    # in which the branch ran.
    open_gain: float = 0.0
    open_record_gain: float = 0.0
    spent_at_slice: int = 0
    gain: float = 0.0
    previous_gain: float = 0.0
    record_gain: float = 0.0
    previous_record_gain: float = 0.0
    slice_length: int = 0
    success: float = 0.0
    """A moving share of its slices in which the branch improved the run's best cost."""

    def begin_attempt(self, cost: float) -> None:
        self.attempt_cost = cost
        self.best_cost = min(self.best_cost, cost)
        self.spent_at_start = self.spent_at_attempt_gain = self.spent
        self.open_gain = self.gain = self.previous_gain = 0.0

    def note_gain(self, cost: float) -> None:
        if self.attempt_cost < FAILED:
            self.open_gain += self.attempt_cost - cost
        self.attempt_cost = cost
        self.spent_at_attempt_gain = self.spent
        if cost < self.best_cost:
            self.best_cost = cost

    def note_record(self, old_cost: float, cost: float) -> None:
        if old_cost < FAILED:
            self.open_record_gain += old_cost - cost
        self.spent_at_record = self.spent

    def close_slice(self, run_spent: int) -> None:
        if self.spent == self.spent_at_slice:
            return
        self.previous_gain, self.gain = self.gain, self.open_gain
        self.previous_record_gain, self.record_gain = self.record_gain, self.open_record_gain
        self.success = _MEMORY * self.success + (1 - _MEMORY) * (self.open_record_gain > 0)
        self.slice_length = self.spent - self.spent_at_slice
        self.spent_at_slice, self.last_turn = self.spent, run_spent
        self.open_gain = self.open_record_gain = 0.0
