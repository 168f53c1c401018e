"""When a strategy should give way to a restart, judged by its recent generations."""

from typing import NamedTuple

import numpy as np

from modular_ec.compiled import Floats, lean_kernel
from modular_ec.convergence import has_settled

_CAUTION = 300.0
"""Steps count as this much longer, for they are set by the steepest direction of a narrow valley."""
_CONFIRMING_SHRINKAGE = 4.0

_COUNTS = [(name, "i8") for name in ("generations", "stale", "settled", "patience")]
_RECORDS = np.dtype([*_COUNTS, ("least", "f8"), ("typical", "f8"), ("settled_step", "f8")])


class Progress(NamedTuple):
    """`recent` is a ring of the generations' least costs.

    `records` holds the lowest least and median cost so far, for how many generations both are `stale`,
    for how many the search has seemed `settled`, and its step when that began.
    """

    recent: Floats
    records: np.ndarray


def new_progress(dimension: int, size: int) -> Progress:
    records = np.zeros(1, _RECORDS)
    records["least"] = records["typical"] = np.inf
    records["patience"] = 50 + 70 * dimension // size
    return Progress(np.zeros(6 + 10 * dimension // size), records)


@lean_kernel
def is_over(
    progress: Progress, least: float, typical: float, step: float, best_cost: float, cost_scale: float
) -> bool:
    """Note a generation's least and median cost. Whether the search has settled or stagnates."""
    recent, records = progress.recent, progress.records[0]
    recent[records.generations % len(recent)] = least
    records.generations += 1
    records.stale = 0 if least < records.least or typical < records.typical else records.stale + 1
    records.least, records.typical = min(records.least, least), min(records.typical, typical)
    if records.generations < len(recent):
        return False
    low, high = least, typical
    for cost in recent:
        low, high = min(low, cost), max(high, cost)
    is_at_resolution = has_settled(high - low, step, low, low, 0.0)
    if is_at_resolution or records.stale > records.patience:
        return True
    if not has_settled(high - low, _CAUTION * step, low, best_cost, cost_scale):
        records.settled = 0
        return False
    # On the floor of a valley whose direction is yet to be learned, costs stall too, but steps hold.
    if records.settled == 0:
        records.settled_step = step
    records.settled += 1
    return _CONFIRMING_SHRINKAGE * step < records.settled_step or records.settled > records.patience
