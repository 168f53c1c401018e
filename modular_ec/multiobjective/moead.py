"""The default MOEA/D (after Zhang and Li, 2007): a searcher in batches, for objectives on any scales."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from modular_ec.compiled import Floats, Integers, kernel
from modular_ec.modules.initialisation import latin_hypercube
from modular_ec.multiobjective.adaptation import adapt
from modular_ec.multiobjective.breeding import breed, snap
from modular_ec.multiobjective.controls import ADAPT, DEFAULT
from modular_ec.multiobjective.pareto import FRONT_SIZE, well_spread
from modular_ec.multiobjective.subproblems import ORIGIN, SPAN, Reserve, Subproblems, offer, rescale, seat
from modular_ec.multiobjective.variation import CENTROID, OP1, OPERATORS, SBX, SPARSE
from modular_ec.multiobjective.weights import spread_weights
from modular_ec.randomness import generator_from, new_stream
from modular_ec.searcher import Proposal

K = dict(
    rho=0.03,
    trade=0.01,
    shrink=0.5,
    hyst=0.05,
    takeovers=2,
    atrade=0.03,
    wider=1.3,
    local=0.8,
    rate=0.1,
    cscale=1.0,
    msbx=0.5,
    mde=0.1,
    reset=0.2,
    unused=0,
    sscale=1.0,
    stretch=1.2,
    batches=2,
    reserve=6,
    moves=0.2,
    wait=3,
    memory=0.8,
    floor=0.08,
    pop=0.84,
    lead=0.6,
    power=1.0,
    start=0.0,
)
MIXED = [OP1, SBX, SPARSE, CENTROID]
USES, SUCCESSES, GAINS = range(3)


def population_size(dimension: int, objectives: int, budget: int) -> int:
    return max(min(round(K["pop"] * math.sqrt(budget)), FRONT_SIZE), 2 * objectives + 4)


class Moead:
    """A `Searcher`. Whenever it `is_due`, `steer` it with the actions for the next generation."""

    def __init__(
        self, dimension: int, objectives: int, size: int, seed: int | np.random.SeedSequence, grid: Floats
    ) -> None:
        self.size, self.grid, self.stream = size, grid, new_stream(seed)
        weights = spread_weights(objectives, size - objectives)
        alone = np.where(np.eye(objectives), 0.0, np.inf)
        anchors = np.vstack([alone, K["stretch"] * (weights - 1 / objectives)]).T.copy()
        self.members = Subproblems(
            points=np.zeros((size, dimension)),
            costs=np.zeros((objectives, size)),
            violations=np.full(size, np.inf),
            scaled=np.zeros((objectives, size)),
            anchors=anchors,
            values=np.zeros(size),
            frame=np.ones((2, objectives)),
            knobs=np.array(list(K.values()), float),
        )
        spare = int(K["reserve"] * size)
        self.reserve = Reserve(np.zeros((spare, dimension)), np.zeros((spare, objectives)), np.zeros(1, int))
        self.leading = np.zeros(size, bool)
        self.generation = self.adapted_at = self.moved = 0
        self.record = np.zeros((3, len(OPERATORS)))
        self.mixture = np.zeros(len(OPERATORS))
        self.is_started = False
        self._sample: list[tuple[Floats, Floats, Floats]] = []
        self._turn = self._told = 0
        self._take(DEFAULT.resting)

    @property
    def is_due(self) -> bool:
        return self.is_started and self._told >= self.size

    @property
    def may_adapt(self) -> bool:
        return self.generation - self.adapted_at >= K["wait"]

    def steer(self, actions: Sequence[int]) -> None:
        if actions[0] == ADAPT and self.may_adapt:
            self.moved = adapt(self.members, self.reserve, math.ceil(K["moves"] * self.size))
            self.adapted_at = self.generation
        self._take(actions)
        self.record *= K["memory"]
        self.generation += 1
        self._told = 0

    def ask(self, wanted: int, progress: float) -> Proposal:
        if not self.is_started:
            count = max(wanted, self.size)
            points = latin_hypercube(generator_from(self.stream), count, len(self.grid))
            for point in points if self.grid.any() else ():
                snap(point, self.grid)
            return Proposal(points, None)
        count = max(wanted, math.ceil(self.size / K["batches"]))
        children, operators = breed(
            self.stream,
            self.members,
            self.grid,
            self._turn,
            count,
            self._chances,
            self._neighbours,
            self._scale,
        )
        self._turn = (self._turn + count) % self.size
        return Proposal(children, operators)

    def tell(self, proposal: Proposal, costs: Floats, violations: Floats | None) -> None:
        self._learn(proposal.points[: len(costs)], costs, violations, proposal.ticket)

    def admit(self, points: Floats, costs: Floats, violations: Floats | None) -> None:
        self._learn(np.ascontiguousarray(points, float), costs, violations, None)

    def _take(self, actions: Sequence[int]) -> None:
        _, neighbourhood, operator, scale = actions
        self._neighbours, self._scale = DEFAULT.neighbourhood[neighbourhood], DEFAULT.scale[scale]
        yields = (self.record[GAINS, MIXED] / (self.record[USES, MIXED] + 1e-9)) ** K["power"] + 1e-300
        self.mixture[MIXED] = K["floor"] + (1 - K["floor"] * len(MIXED)) * yields / yields.sum()
        self._chances = self.mixture.copy()
        if operator < len(OPERATORS):
            self._chances *= 1 - K["lead"]
            self._chances[operator] += K["lead"]

    def _learn(
        self, points: Floats, costs: Floats, violations: Floats | None, operators: Integers | None
    ) -> None:
        costs, violations = _cleaned(costs, np.zeros(len(costs)) if violations is None else violations)
        was_due = self.is_due
        self._told += len(costs)
        if self.is_started:
            gains = offer(self.members, self.reserve, points, costs, violations)
            if operators is not None:
                _credit(self.record, operators, gains)
        elif (violations < np.inf).any() or self._sample:
            self._sample.append((points.copy(), costs, violations))
            if self._told >= self.size:
                self._start(*map(np.concatenate, zip(*self._sample, strict=True)))
        if self.is_due and not was_due:
            self.leading = rescale(self.members)

    def _start(self, points: Floats, costs: Floats, violations: Floats) -> None:
        """Seat the best of the sample, each on the subproblem that suits it, and offer the rest."""
        own, is_usable = self.members, violations < np.inf
        low = costs[is_usable].min(axis=0)
        spans = np.median(costs[is_usable], axis=0) - low, np.ptp(costs[is_usable], axis=0), np.abs(low)
        own.frame[ORIGIN], own.frame[SPAN] = low, np.select([span > 0 for span in spans], spans, 1.0)
        scaled = (costs - low).clip(0, 1e6 * own.frame[SPAN]) / own.frame[SPAN]
        is_behind = np.ones(len(costs), bool)
        if len(costs) > self.size:
            is_behind[well_spread(np.where(violations[:, None] == 0, costs, np.nan), self.size)] = False
        best, rest = np.split(np.lexsort((scaled.sum(axis=1), violations, is_behind)), [self.size])
        own.points[:] = latin_hypercube(generator_from(self.stream), *own.points.shape)
        rows, places = linear_sum_assignment((scaled[best, :, None] - own.anchors).max(axis=1))
        for row, place in zip(best[rows], places, strict=True):
            seat(own, place, points[row], costs[row], violations[row])
        offer(own, self.reserve, points[rest], costs[rest], violations[rest])
        self.is_started, self._sample = True, []


@kernel
def _cleaned(costs: Floats, violations: Floats) -> tuple[Floats, Floats]:
    """A failure gets costs of zero and an infinite violation. Costs shrink so that no range overflows."""
    clean, excess = np.zeros(costs.shape), np.empty(len(costs))
    for i in range(len(costs)):
        is_usable = violations[i] < np.inf
        for j in range(costs.shape[1]):
            is_usable &= abs(costs[i, j]) < np.inf
        excess[i] = violations[i] if is_usable else np.inf
        for j in range(costs.shape[1] if is_usable else 0):
            clean[i, j] = min(max(costs[i, j], -1e300), 1e300)
    return clean, excess


@kernel
def _credit(record: Floats, operators: Integers, gains: Floats) -> None:
    for k in range(len(gains)):
        record[USES, operators[k]] += 1.0
        record[SUCCESSES, operators[k]] += gains[k] > 0.0
        record[GAINS, operators[k]] += gains[k]
