"""What a learned policy sees of a search, and what it may decide.

A decision names one list, or a few to alternate among, and holds for a stretch of steps. A stretch lasts a
quarter of the time since the last progress, so that long plateaus take few decisions.
"""

import numpy as np

from designer.planning.arrays import INFINITE
from designer.planning.heuristics import ADD, CEA, CG, FF, HEURISTICS, LISTS
from designer.planning.open_lists import STATISTICS
from designer.planning.search import Search
from modular_ec.compiled import Floats, Integers

CHOICES = ((FF,), (CG,), (CEA,), (ADD,), (FF, CG), (FF, CEA), (FF, ADD), (FF, CG, CEA, ADD))
INPUTS = (
    *(f"{name}_{statistic}_change" for name in HEURISTICS for statistic in STATISTICS),
    *(f"{name}_{what}" for what in ("remaining", "setback", "stall", "effort") for name in HEURISTICS),
    "steps",
)
LOG_SCALE = 0.1
"""Inputs that can be large are signed logarithms, times this."""

_SHORTEST_STRETCH, _LONGEST_STRETCH = 8, 256
_STRETCH_SHARE = 0.25
_MINIMUM = STATISTICS.index("minimum")


class Steering:
    """Follows a search that has started. A heuristic makes progress when its best value falls."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._first = self._best = search.best_values()
        self._statistics = search.statistics()
        self._progress_step = np.full(LISTS, search.steps)
        self._effort = np.zeros(LISTS)
        self._schedule = np.empty(0, np.int64)
        self.has_progressed = np.zeros(LISTS, bool)

    def remaining(self) -> Floats:
        """Each heuristic's best value as a share of its first."""
        return np.where(self._first == INFINITE, 1.0, self._best / np.maximum(self._first, 1))

    def observe(self) -> Floats:
        """The INPUTS. Call it once before each decision.

        A list's setback is its least value less its best, its stall the steps since its progress, and its
        effort the steps that it got since any list's progress.
        """
        best, statistics, steps = self._search.best_values(), self._search.statistics(), self._search.steps
        change = statistics - self._statistics
        self.has_progressed, self._best, self._statistics = best < self._best, best, statistics
        self._first = np.where(self._first == INFINITE, best, self._first)
        self._progress_step[self.has_progressed] = steps
        self._effort += np.bincount(self._schedule, minlength=LISTS)
        self._effort *= not self.has_progressed.any()
        setback = np.maximum(statistics[:, _MINIMUM] - best, 0)
        counts = np.concatenate((setback, steps - self._progress_step, self._effort, [steps]))
        return np.concatenate((_signed_log(change.ravel()), self.remaining(), _signed_log(counts)))

    def schedule(self, choice: int) -> Integers:
        """The list for each step of the next stretch."""
        stall = self._search.steps - self._progress_step.max()
        steps = int(min(max(_STRETCH_SHARE * stall, _SHORTEST_STRETCH), _LONGEST_STRETCH))
        self._schedule = np.array(CHOICES[choice] * (steps // len(CHOICES[choice])))
        return self._schedule


def _signed_log(values: Floats) -> Floats:
    return LOG_SCALE * np.sign(values) * np.log1p(np.abs(values))
