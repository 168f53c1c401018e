"""What a solver sees of a training problem, and the true gap that training scores it by."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from designer.problems.landscape import new_scratch, value_at_offset
from modular_ec import Space
from modular_ec.compiled import Flags, Floats, kernel
from modular_ec.randomness import Stream, new_stream, normal

# Rows of `axes`. The landscape sees u = UNIT · (x − SOLUTION), rounded to a multiple of STEP where that is
# not 0, and Σ SLOPE · u is added to it.
SOLUTION, UNIT, STEP, SLOPE, AXIS_ROWS = range(5)
# Columns of `regions`. A point is in a region where NORMAL · u + CURVATURE · |u|² − SLACK is above 0.
EFFECT, CURVATURE, SLACK, STRENGTH, NORMAL = range(5)
# Effects. STRENGTH is a constraint's Lagrange multiplier, or a cliff's height.
# A wall is a raised cliff that ends again, where the expression reaches WALL_THICKNESS.
INFEASIBLE, FAILING, RAISED_CLIFF, FLAT_CLIFF, WALL = range(5)
WALL_THICKNESS = 0.8
# Entries of `response`, in the order in which they turn the landscape's value into the reported one.
ROUGHNESS, TERRACE, RELATIVE_NOISE, DISTORTION, DISTORTION_PARAMETER, ABSOLUTE_NOISE, BIAS = range(7)
RESPONSE_SIZE = BIAS + 1
UNDISTORTED, POWER, LOGARITHM, SATURATION = range(4)
_SCRAMBLE = 1e5


class Model(NamedTuple):
    """The arrays that `observe` reads."""

    recipe: Floats
    axes: Floats
    regions: Floats
    response: Floats


@kernel
def distorted(gap: float, distortion: float, parameter: float) -> float:
    """Rises with the gap, also below 0, where infeasible points may lie."""
    if distortion == POWER:
        return math.copysign(abs(gap) ** parameter, gap)
    if distortion == LOGARITHM:
        return math.copysign(math.log1p(abs(gap) / parameter), gap)
    if distortion == SATURATION:
        return gap / (abs(gap) + parameter)
    return gap


@kernel
def reported(gap: float, response: Floats, stream: Stream) -> float:
    if response[RELATIVE_NOISE]:
        gap *= math.exp(response[RELATIVE_NOISE] * normal(stream))
    value = distorted(gap, response[DISTORTION], response[DISTORTION_PARAMETER])
    if response[ABSOLUTE_NOISE]:
        value += response[ABSOLUTE_NOISE] * normal(stream)
    return value + response[BIAS]


@kernel
def gap_and_violation(gap: float, regions: Floats, u: Floats) -> tuple[float, float]:
    """The landscape's value `gap` after the regions have acted on it; NaN where the point fails."""
    violation = 0.0
    for j in range(len(regions)):
        excess = -regions[j, SLACK]
        for i in range(regions.shape[1] - NORMAL):
            excess += (regions[j, NORMAL + i] + regions[j, CURVATURE] * u[i]) * u[i]
        if regions[j, EFFECT] == INFEASIBLE:
            # This raises every feasible point but the solution, and so pushes against the constraint.
            gap -= regions[j, STRENGTH] * excess
            violation += max(excess, 0.0)
        elif excess > 0.0 and not math.isnan(gap):
            if regions[j, EFFECT] == FAILING:
                gap = math.nan
            elif regions[j, EFFECT] != WALL or excess < WALL_THICKNESS:
                gap = regions[j, STRENGTH] + (0.0 if regions[j, EFFECT] == FLAT_CLIFF else gap)
    return gap, violation


@kernel
def observe(
    recipe: Floats,
    axes: Floats,
    regions: Floats,
    response: Floats,
    stream: Stream,
    points: Floats,
    values: Floats,
    violations: Floats,
) -> float:
    """Fill `values` and `violations`, and return the smallest gap of a feasible point that did not fail."""
    count, d = points.shape
    scratch = new_scratch(d)
    best = math.inf
    for row in range(count):
        tilt = phase = 0.0
        for i in range(d):
            u = axes[UNIT, i] * (points[row, i] - axes[SOLUTION, i])
            if axes[STEP, i]:
                u = axes[STEP, i] * np.rint(u / axes[STEP, i])
            scratch[i] = u
            tilt += axes[SLOPE, i] * u
            phase += math.sqrt(i + 2.5) * u
        gap = max(value_at_offset(recipe, scratch, d) + tilt, 0.0)  # rounding may leave it just below 0
        gap, violations[row] = gap_and_violation(gap, regions, scratch)
        if response[ROUGHNESS]:  # the same at each visit, unrelated from cell to cell, and 0 at the solution
            gap += response[ROUGHNESS] * (abs(_SCRAMBLE * math.sin(phase)) % 1.0)
        if response[TERRACE]:
            gap = response[TERRACE] * np.floor(gap / response[TERRACE])
        if violations[row] == 0.0 and gap < best:
            best = gap
        values[row] = reported(gap, response, stream)
    return best


@dataclass(frozen=True, eq=False)
class TrainingProblem:
    """`noisy` is what the solver is told; "noise" in `traits` is the truth. `solution` has gap 0."""

    name: str
    family: str
    traits: tuple[str, ...]
    bounds: Floats
    budget: int
    integer: Flags
    noisy: bool
    workers: int
    model: Model
    knows_optimum = True

    @property
    def space(self) -> Space:
        return Space(self.bounds, self.integer)

    @property
    def dimension(self) -> int:
        return len(self.bounds)

    @property
    def constrained(self) -> bool:
        return "constraints" in self.traits

    @property
    def solution(self) -> Floats:
        return self.model.axes[SOLUTION].copy()

    def start(self, seed: int | np.random.SeedSequence) -> "Objective":
        """A fresh objective for one rollout. The seed sets its noise and nothing else."""
        return Objective(self, new_stream(seed))


class Objective:
    """Maps points (n, d) of the box, integers already rounded, to values (n,) and violations (n,) or None.

    `best_gap` is the smallest distance to the optimum, before noise and distortion, of the feasible points
    so far that did not fail. It is inf until there is one.
    """

    def __init__(self, problem: TrainingProblem, stream: Stream) -> None:
        self.best_gap = math.inf
        self._arguments = (*problem.model, stream)
        self._dimension = problem.dimension
        self._constrained = problem.constrained

    def __call__(self, points: Floats) -> tuple[Floats, Floats | None]:
        points = np.ascontiguousarray(points, np.float64)
        if points.ndim != 2 or points.shape[1] != self._dimension:
            raise ValueError(
                f"the objective takes points of shape (n, {self._dimension}), not {points.shape}"
            )
        values, violations = np.empty(len(points)), np.empty(len(points))
        gap = observe(*self._arguments, points, values, violations)
        if gap < self.best_gap:
            self.best_gap = gap
        return values, violations if self._constrained else None
