"""The default MOEA/D (after Zhang and Li, 2007): a searcher in batches, for objectives on any scales."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from modular_ec.compiled import Floats, Integers, kernel
from modular_ec.modules.initialisation import latin_hypercube
from modular_ec.multiobjective.adaptation import adapt
from modular_ec.multiobjective.breeding import breed, snap
from modular_ec.multiobjective.controls import ADAPT, DEFAULT, WEIGHTS
from modular_ec.multiobjective.pareto import FRONT_SIZE, well_spread
from modular_ec.multiobjective.screening import CANDIDATES_PER_CHILD, Screen
from modular_ec.multiobjective.subproblems import (
    ORIGIN,
    SPAN,
    Reserve,
    Subproblems,
    offer,
    rescale,
    seat,
)
from modular_ec.multiobjective.variation import CENTROID, OP1, OPERATORS, SBX, SPARSE
from modular_ec.multiobjective.weights import spread_weights
from modular_ec.randomness import generator_from, new_stream
from modular_ec.searcher import Proposal

MIXED = np.array([OP1, SBX, SPARSE, CENTROID])
USES, SUCCESSES, GAINS = range(3)

# The share of each mixed operator at least, and of the operator that an agent names.
_LEAST_SHARE, _NAMED_SHARE = 0.08, 0.6
_RECORD_DECAY = 0.8
# The first anchors reach beyond the simplex, as a concave front does.
_STRETCH = 1.2
_ADAPTATION_PAUSE = 3
_MOVED_SHARE = 0.2
_RESERVE_PER_MEMBER = 6
# The first (this / budget) evaluations are screened: a large budget tells of a cheap objective.
_SCREENING = 2e6


def population_size(objectives: int, budget: int, workers: int = 1) -> int:
    return max(min(max(round(0.9 * math.sqrt(budget)), workers), FRONT_SIZE), 2 * objectives + 6)


class Moead:
    """A `Searcher`. Whenever it `is_due`, call `steer` with the actions for the next generation.

    `record` has a column for each operator and the rows `USES`, `SUCCESSES` and `GAINS`, which fade.
    `leading` flags the feasible members that no other beats.
    """

    def __init__(
        self,
        dimension: int,
        objectives: int,
        budget: int,
        seed: int | np.random.SeedSequence,
        *,
        grid: Floats,
        workers: int,
    ) -> None:
        self.size = size = population_size(objectives, budget, workers)
        self.budget, self._grid, self._stream = budget, grid, new_stream(seed)
        alone = np.where(np.eye(objectives), 0.0, np.inf)
        anchors = _STRETCH * (spread_weights(objectives, size - objectives) - 1 / objectives)
        self.members = Subproblems(
            points=np.full((size, dimension), 0.5),
            costs=np.zeros((objectives, size)),
            violations=np.full(size, np.inf),
            scaled=np.zeros((objectives, size)),
            anchors=np.vstack([alone, anchors]).T.copy(),
            values=np.zeros(size),
            frame=np.ones((2, objectives)),
        )
        spare = _RESERVE_PER_MEMBER * size
        self._reserve = Reserve(np.zeros((spare, dimension)), np.zeros((spare, objectives)), np.zeros(1, int))
        self._screen = Screen(dimension, objectives)
        self._sample: list[tuple[Floats, Floats, Floats]] = []
        self.leading = np.zeros(size, bool)
        self.record = np.zeros((GAINS + 1, len(OPERATORS)))
        self.generation = self._adapted_at = self._turn = self._told = self._sampled = 0
        self._is_started = self._has_result = False
        self._take(DEFAULT.resting)

    @property
    def is_due(self) -> bool:
        return self._is_started and self._told >= self.size

    @property
    def is_screening(self) -> bool:
        return (self.generation + 1) * self.size * self.budget <= _SCREENING

    def steer(self, actions: Sequence[int]) -> None:
        """`actions` index `controls.DEFAULT`. Adapting waits for a few generations since the last time."""
        if actions[WEIGHTS] == ADAPT and self.generation - self._adapted_at >= _ADAPTATION_PAUSE:
            adapt(self.members, self._reserve, math.ceil(_MOVED_SHARE * self.size))
            self._adapted_at = self.generation
        self._take(actions)
        self.record *= _RECORD_DECAY
        self.generation += 1
        self._told = 0

    def ask(self, wanted: int, progress: float) -> Proposal:
        if not self._is_started:
            points = latin_hypercube(
                generator_from(self._stream), max(wanted, self.size - self._sampled, 1), len(self._grid)
            )
            for point in points if self._grid.any() else ():
                snap(point, self._grid)
            self._sampled += len(points)
            return Proposal(points, None)
        count = max(wanted, self.size)
        bred = max(count, CANDIDATES_PER_CHILD * self.size) if self.is_screening else count
        children, operators = breed(self._stream, self.members, self._grid, self._turn, bred, *self._settings)
        self._turn = (self._turn + count + 1) % self.size
        if bred == count:
            return Proposal(children, operators)
        rows = self._screen.choose(self.members, children, count)
        return Proposal(children[rows], operators[rows])

    def tell(self, proposal: Proposal, costs: Floats, violations: Floats | None) -> None:
        self._learn(proposal.points[: len(costs)], costs, violations, proposal.ticket)

    def admit(self, points: Floats, costs: Floats, violations: Floats | None) -> None:
        self._sampled += len(points)
        self._learn(np.ascontiguousarray(points, float), costs, violations, None)

    def _take(self, actions: Sequence[int]) -> None:
        _, neighbourhood, operator, scale = actions
        self.mixture = _mixture(self.record)
        chances = self.mixture
        if operator < len(OPERATORS):
            chances = (1 - _NAMED_SHARE) * chances
            chances[operator] += _NAMED_SHARE
        self._settings = chances, DEFAULT.neighbourhood[neighbourhood], DEFAULT.scale[scale]

    def _learn(
        self, points: Floats, costs: Floats, violations: Floats | None, operators: Integers | None
    ) -> None:
        violations = np.zeros(len(costs)) if violations is None else np.ascontiguousarray(violations, float)
        costs, violations = _cleaned(np.ascontiguousarray(costs, float), violations)
        if self.is_screening:
            self._screen.remember(points, costs, violations)
        was_due = self.is_due
        self._told += len(costs)
        if self._is_started:
            gains = offer(self.members, self._reserve, points, costs, violations)
            if operators is not None:
                _credit(self.record, operators, gains)
        else:
            self._sample.append((points.copy(), costs, violations))
            self._has_result |= bool((violations < np.inf).any())
            if self._told >= self.size and self._has_result:
                self._start(*map(np.concatenate, zip(*self._sample, strict=True)))
        if self.is_due and not was_due:
            self.leading = rescale(self.members)

    def _start(self, points: Floats, costs: Floats, violations: Floats) -> None:
        """Seat the best of the sample, each on the subproblem that suits it, and offer the rest."""
        own, usable = self.members, costs[violations < np.inf]
        low = usable.min(axis=0)
        spans = np.median(usable, axis=0) - low, np.ptp(usable, axis=0), np.abs(low)
        own.frame[ORIGIN], own.frame[SPAN] = low, np.select([span > 0 for span in spans], spans, 1.0)
        with np.errstate(over="ignore"):
            scaled = ((costs - low) / own.frame[SPAN]).clip(0, 1e6)
        is_behind = np.ones(len(costs), bool)
        if len(costs) > self.size:
            is_behind[well_spread(np.where(violations[:, None] == 0, costs, np.nan), self.size)] = False
        best, rest = np.split(np.lexsort((scaled.sum(axis=1), violations, is_behind)), [self.size])
        rows, places = linear_sum_assignment((scaled[best, :, None] - own.anchors).max(axis=1))
        for row, place in zip(best[rows], places.tolist(), strict=True):
            seat(own, place, points[row], costs[row], violations[row])
        offer(own, self._reserve, points[rest], costs[rest], violations[rest])
        self._is_started, self._sample = True, []


@kernel
def _cleaned(costs: Floats, violations: Floats) -> tuple[Floats, Floats]:
    """A failure gets costs of zero and an infinite violation. Costs are cut so that no range overflows."""
    clean, excess = np.zeros(costs.shape), np.empty(len(costs))
    for i in range(len(costs)):
        is_usable = violations[i] < np.inf
        for j in range(costs.shape[1]):
            is_usable &= abs(costs[i, j]) < np.inf
        excess[i] = violations[i] if is_usable else np.inf
        for j in range(costs.shape[1] if is_usable else 0):
            clean[i, j] = min(max(costs[i, j], -1e306), 1e306)
    return clean, excess


@kernel
def _credit(record: Floats, operators: Integers, gains: Floats) -> None:
    for k in range(len(gains)):
        record[USES, operators[k]] += 1.0
        record[SUCCESSES, operators[k]] += gains[k] > 0.0
        record[GAINS, operators[k]] += gains[k]


@kernel
def _mixture(record: Floats) -> Floats:
    """Probability matching: the chance of each operator follows its gain for each use."""
    chances, total = np.zeros(record.shape[1]), 0.0
    for operator in MIXED:
        chances[operator] = record[GAINS, operator] / (record[USES, operator] + 1e-9) + 1e-300
        total += float(chances[operator])
    for operator in MIXED:
        chances[operator] = _LEAST_SHARE + (1.0 - _LEAST_SHARE * len(MIXED)) * chances[operator] / total
    return chances
