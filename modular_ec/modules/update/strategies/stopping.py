"""When a strategy should give way to a restart, judged by its recent generations."""

from typing import NamedTuple

import numpy as np

from modular_ec.compiled import Floats, kernel
from modular_ec.convergence import has_settled

_CAUTION = 50.0
"""Steps count as this much longer: they dip while a strategy has yet to find a narrow valley's direction."""

_RECORDS = np.dtype(
    [("generations", "i8"), ("stale", "i8"), ("patience", "i8"), ("least", "f8"), ("typical", "f8")]
)


class Progress(NamedTuple):
    """`recent` is a ring of the generations' least costs; `records` holds the lowest costs so far."""

    recent: Floats
    records: np.ndarray


def new_progress(dimension: int, size: int) -> Progress:
    records = np.zeros(1, _RECORDS)
    records["least"] = records["typical"] = np.inf
    records["patience"] = 50 + 70 * dimension // size
    return Progress(np.zeros(8 + 15 * dimension // size), records)


@kernel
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
    return records.stale > records.patience or has_settled(
        high - low, _CAUTION * step, low, best_cost, cost_scale
    )
