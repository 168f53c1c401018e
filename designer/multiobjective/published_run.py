"""A run of the published MOEA/D on one of its benchmarks, a generation at a time."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from designer.multiobjective.frrmab import Window, choose_operator, new_window, record_improvement
from designer.multiobjective.problems import BENCHMARKS, Problem, benchmark, evaluate_one
from designer.multiobjective.state import PublishedState
from modular_ec.compiled import Floats, kernel
from modular_ec.multiobjective import published
from modular_ec.multiobjective.controls import ADAPT, PUBLISHED
from modular_ec.multiobjective.published import POPULATION, Population
from modular_ec.multiobjective.variation import PARENTS, SBX
from modular_ec.multiobjective.weights import neighbourhoods, spread_weights
from modular_ec.randomness import Stream, new_stream, permutation, uniforms

Override = Literal["sbx", "frrmab"]
_BY_BANDIT = -1
_OVERRIDES = {"sbx": SBX, "frrmab": _BY_BANDIT}
# Shares of the run: the least time between adaptations, and when they end.
_PAUSE, _LAST = 0.05, 0.9


class PublishedRun:
    """`override` takes the place of the operator agent. "sbx" evaluates two children for each subproblem.

    Only adaptation reads the elite archive, so with `adapts` off none is kept.
    """

    def __init__(
        self, problem: Problem, generations: int, seed: int, override: Override | None, adapts: bool
    ) -> None:
        if problem.name not in BENCHMARKS or problem is not benchmark(problem.name, problem.objectives):
            raise ValueError(f"the published algorithm runs on {', '.join(BENCHMARKS)} from `benchmark` only")
        self.generations, self.generation, self._adapted_at = generations, 0, 0
        self._kind, self._stream = BENCHMARKS.index(problem.name), new_stream(seed)
        self._override, self._adapts = override, adapts
        self._window = new_window(len(PUBLISHED.operator), POPULATION // 2)
        points = uniforms(self._stream, POPULATION, problem.dimension)
        costs, weights = problem.evaluate(points), spread_weights(problem.objectives, POPULATION)
        nearest = neighbourhoods(weights, max(PUBLISHED.neighbourhood))
        self.population = Population(points, costs, weights, nearest, costs.min(axis=0))
        self.evaluated, self._state = [costs.copy()], PublishedState(problem)
        self._elite = points.copy(), costs.copy()

    @property
    def costs(self) -> Floats:
        return self.population.costs

    @property
    def progress(self) -> float:
        return self.generation / self.generations

    @property
    def may_adapt(self) -> bool:
        has_paused = self.generation - self._adapted_at >= _PAUSE * self.generations
        return self._adapts and has_paused and self.progress < _LAST

    def observe(self, has_improved: bool) -> Floats:
        return self._state.observe(self.costs, self.progress, has_improved)

    def play(self, actions: Sequence[int]) -> None:
        weights, neighbourhood, operator, scale = actions
        own = self.population
        points, costs = _generation(
            self._stream,
            own,
            self._window,
            self._kind,
            PUBLISHED.neighbourhood[neighbourhood],
            operator if self._override is None else _OVERRIDES[self._override],
            PUBLISHED.scale[scale],
        )
        self.evaluated.append(costs)
        if self._adapts:
            points, costs = np.vstack([self._elite[0], points]), np.vstack([self._elite[1], costs])
            rows = published.elite_rows(costs)
            self._elite = points[rows], costs[rows]
        if weights == ADAPT and self.may_adapt:
            published.adapt_weights(own, *self._elite)
            own.nearest[:] = neighbourhoods(own.weights, own.nearest.shape[1])
            self._adapted_at = self.generation
        self.generation += 1


@kernel
def _generation(
    stream: Stream, own: Population, window: Window, kind: int, neighbours: int, choice: int, scale: float
) -> tuple[Floats, Floats]:
    """Visit every subproblem. Returns the children and their costs."""
    (size, dimension), brood = own.points.shape, 2 if choice == SBX else 1
    points, costs = np.empty((brood * size, dimension)), np.empty((brood * size, len(own.ideal)))
    parents, room, work = np.empty(PARENTS, np.int64), np.empty(size, np.int64), np.empty(dimension)
    for turn, i in enumerate(permutation(stream, size)):
        operator = choose_operator(window, stream) if choice == _BY_BANDIT else choice
        pool = room[: published.fill_pool(stream, own.nearest, i, neighbours, choice == SBX, room)]
        parents[0], first = i, brood * turn
        published.conceive(stream, own.points, parents, pool, operator, scale, points[first : first + brood])
        for row in range(first, first + brood):
            evaluate_one(kind, points[row], costs[row], work)
            improvement = published.replace(stream, own, pool, points[row], costs[row])
            if choice == _BY_BANDIT:
                record_improvement(window, operator, improvement)
    return points, costs
