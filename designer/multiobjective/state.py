"""What the agents see. The published state needs the true front; that of the default algorithm does not."""

import math
from functools import cache

import numpy as np

from designer.multiobjective.problems import Problem
from modular_ec.compiled import Floats, kernel, summing_kernel
from modular_ec.multiobjective.distances import square_distances, transposed
from modular_ec.multiobjective.indicators import hypervolume
from modular_ec.multiobjective.moead import GAINS, MIXED, SUCCESSES, USES, Moead
from modular_ec.multiobjective.pareto import non_dominated
from modular_ec.multiobjective.variation import OPERATORS
from modular_ec.randomness import new_stream, normals, uniforms

_MEASURES = ("hypervolume", "non_dominated", "distance")
_SUMMARIES = ("now", "change", "recent_mean", "recent_deviation", "mean", "deviation")
PUBLISHED_INPUTS = (
    *("inverse_objectives", "inverse_dimension", "progress", "stagnation"),
    *(f"{measure}.{summary}" for summary in _SUMMARIES for measure in _MEASURES),
)
DEFAULT_INPUTS = (
    *PUBLISHED_INPUTS,
    *("log_budget", "log_dimension", "screening", "success_rate", "log_gain", "log_scatter"),
    *(f"share.{OPERATORS[operator]}" for operator in MIXED),
)

_RECENT = 5
_RAYS = 128
_MARGIN = 1.1
_RANDOM_SOLUTIONS = 100_000
# A mean gain for each child below this share of the front's span counts as standing still.
_NEGLIGIBLE_GAIN = 1e-4


class _History:
    """The latest measures and the moments of all, and the time of the last improvement."""

    def __init__(self, objectives: int, dimension: int) -> None:
        self._sizes = 1 / objectives, 1 / dimension
        self._recent, self._moments = np.zeros((_RECENT, len(_MEASURES))), np.zeros((2, len(_MEASURES)))
        self._count, self._improved_at = 0, 0.0

    def state(self, measures: tuple[float, float, float], progress: float, has_improved: bool) -> Floats:
        if has_improved:
            self._improved_at = progress
        summaries = _summarise(self._recent, self._moments, self._count, measures)
        self._count += 1
        return np.concatenate(
            [[*self._sizes, progress, 10 * max(progress - self._improved_at, 0)], summaries]
        )


class PublishedState:
    """Stagnation is the time since the best IGD, in tenths of the run."""

    def __init__(self, problem: Problem) -> None:
        self._history, self._box = _History(problem.objectives, problem.dimension), _box(problem)

    def observe(self, costs: Floats, progress: float, has_improved: bool) -> Floats:
        scaled = costs / self._box
        volume = hypervolume(scaled, 1.0) if costs.shape[1] <= 3 else _filled_share(scaled)
        leaders = costs[non_dominated(costs)]
        # A member that another holds a copy of is non-dominated too.
        share = np.isin(costs.sum(axis=1), leaders.sum(axis=1)).mean()
        return self._history.state((volume, float(share), _evenness(costs)), progress, has_improved)


class DefaultState:
    """The same measures on the search's own scale, and how well its operators are doing. Free of units."""

    def __init__(self, search: Moead) -> None:
        self._history = _History(len(search.members.costs), search.members.points.shape[1])

    def observe(self, search: Moead, progress: float) -> Floats:
        own = search.members
        leaders = np.ascontiguousarray(own.scaled.T[search.leading])
        measures = _filled_share(leaders / _MARGIN), len(leaders) / search.size, _evenness(leaders)
        totals = search.record.sum(axis=1)
        uses = max(totals[USES], 1.0)
        gain = totals[GAINS] / uses
        extras = [
            (math.log10(min(search.budget, 1e5)) - 3.5),
            math.log10(min(own.points.shape[1], 100)) - 1,
            search.is_screening,
            3 * totals[SUCCESSES] / uses,
            math.log10(gain + 1e-6) / 2 + 1.5,
            math.log10(float(np.median(own.points.std(axis=0))) + 1e-4) + 1.5,
        ]
        state = self._history.state(measures, progress, gain > _NEGLIGIBLE_GAIN)
        return np.concatenate([state, extras, 2 * search.mixture[MIXED]])


@cache
def _box(problem: Problem) -> Floats:
    if problem.objectives > 3:
        return _MARGIN * problem.front.max(axis=0)
    return _MARGIN * problem.evaluate(uniforms(new_stream(0), _RANDOM_SOLUTIONS, problem.dimension)).max(
        axis=0
    )


@cache
def _inverse_rays(objectives: int) -> Floats:
    rays = np.abs(normals(new_stream(0), objectives, _RAYS))
    return np.linalg.norm(rays, axis=0) / rays


def _filled_share(scaled: Floats) -> float:
    """The hypervolume in the unit box, estimated along a small fixed set of rays from its far corner."""
    inverse, objectives = _inverse_rays(scaled.shape[1]), scaled.shape[1]
    return float((_reaches(scaled, inverse) ** objectives).sum() / (inverse.min(axis=0) ** objectives).sum())


@kernel
def _reaches(scaled: Floats, inverse_rays: Floats) -> Floats:
    longest, reach = np.zeros(_RAYS), np.empty(_RAYS)
    for point in scaled:
        for ray in range(_RAYS):
            reach[ray] = np.inf
        for j in range(len(point)):
            room = 1.0 - max(point[j], 0.0)
            for ray in range(_RAYS):
                reach[ray] = min(reach[ray], room * inverse_rays[j, ray])
        for ray in range(_RAYS):
            longest[ray] = max(longest[ray], reach[ray])
    return longest


@summing_kernel
def _evenness(costs: Floats) -> float:
    """The mean of the distances among the rows over the largest."""
    columns, squares, largest = transposed(costs), np.empty(len(costs)), np.zeros(len(costs))
    total = widest = 0.0
    for point in costs:
        square_distances(columns, point, squares)
        for i in range(len(costs)):
            total += math.sqrt(squares[i])
            largest[i] = max(largest[i], squares[i])
    for square in largest:
        widest = max(widest, math.sqrt(square))
    return total / len(costs) ** 2 / widest if widest else 0.0


@kernel
def _summarise(recent: Floats, moments: Floats, count: int, measures: tuple[float, float, float]) -> Floats:
    """Enter measurement number `count`, and return `_SUMMARIES` of each measure."""
    summaries, held = np.empty((len(_SUMMARIES), len(measures))), min(count + 1, _RECENT)
    for k, value in enumerate(measures):
        change = value - recent[(count - 1) % _RECENT, k] if count else 0.0
        recent[count % _RECENT, k] = value
        moments[0, k] += (value - moments[0, k]) / (count + 1)
        moments[1, k] += (value**2 - moments[1, k]) / (count + 1)
        mean = square = 0.0
        for row in range(held):
            mean, square = mean + recent[row, k] / held, square + recent[row, k] ** 2 / held
        lately, overall = square - mean**2, moments[1, k] - moments[0, k] ** 2
        column = value, change, mean, math.sqrt(max(lately, 0.0)), moments[0, k], math.sqrt(max(overall, 0.0))
        for row, summary in enumerate(column):
            summaries[row, k] = summary
    return summaries.reshape(-1)
