"""The traits that lie on top of a landscape. None moves the solution or lets a feasible point beat it."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from designer.problems.classes import centred_box, scatter
from designer.problems.landscape import evaluate
from designer.problems.synthetic import CENTRAL_SHARE
from designer.problems.wide import objective as layout
from designer.problems.wide.families import HALF_WIDTH, log_uniform
from designer.problems.wide.objective import Model
from modular_ec.compiled import Flags, Floats

INTEGER_LEVELS = (2, 3, 5, 10, 20, 100)
SURVEY_SIZE = 32
# Sizes that follow the landscape's typical value stop following it here, so that an ill-conditioned function
# with values in the millions still has most of its targets within reach.
LARGEST_SCALE = 100.0


class Variables(NamedTuple):
    """`position` is the solution in the landscape's box of ±5; `solution` and `bounds` are the solver's."""

    bounds: Floats
    integer: Flags
    position: Floats
    solution: Floats


def _some(generator: np.random.Generator, dimension: int) -> Flags:
    """Between a fifth and all of the variables, and at least one."""
    return generator.permutation(dimension) < generator.uniform(0.2, 1.0) * dimension


def draw_variables(
    generator: np.random.Generator, dimension: int, traits: Collection[str], in_corner: bool
) -> Variables:
    position = CENTRAL_SHARE * HALF_WIDTH * generator.uniform(-1.0, 1.0, dimension)
    if in_corner:
        position = np.copysign(HALF_WIDTH, position)
    elif "bounds" in traits:
        margin = 0.0 if generator.random() < 0.7 else log_uniform(generator, 1e-3, 0.3)
        position = np.where(_some(generator, dimension), np.copysign(HALF_WIDTH - margin, position), position)
    bounds, solution = centred_box(dimension, HALF_WIDTH), position.copy()
    integer = np.zeros(dimension, dtype=np.bool_)
    if "integer" in traits:
        integer = _some(generator, dimension)
        highest = generator.choice(INTEGER_LEVELS, integer.sum()) - 1
        bounds[integer, 0], bounds[integer, 1] = 0, highest
        solution[integer] = np.rint(highest * (0.5 + 0.5 * position[integer] / HALF_WIDTH))
        position[integer] = HALF_WIDTH * (2.0 * solution[integer] / highest - 1.0)
    return Variables(bounds, integer, position, solution)


def plain_model(recipe: Floats, solution: Floats) -> Model:
    """Reports the landscape's value as it is."""
    axes = np.zeros((layout.AXIS_ROWS, len(solution)))
    axes[layout.SOLUTION], axes[layout.UNIT] = solution, 1.0
    return Model(recipe, axes, np.empty((0, layout.NORMAL + len(solution))), np.zeros(layout.RESPONSE_SIZE))


def draw_model(
    generator: np.random.Generator, recipe: Floats, variables: Variables, traits: Collection[str]
) -> Model:
    bounds, _, position, solution = variables
    dimension = len(solution)
    survey = scatter(generator, centred_box(dimension, HALF_WIDTH), SURVEY_SIZE)
    typical = max(np.sort(evaluate(recipe, survey))[SURVEY_SIZE // 2], 1e-3)
    scale = min(typical, LARGEST_SCALE)
    _, axes, regions, response = plain_model(recipe, solution)
    axes[layout.UNIT] = 2.0 * HALF_WIDTH / (bounds[:, 1] - bounds[:, 0])

    if "bounds" in traits and generator.random() < 0.75:  # the function would go on falling outside the box
        inward = -np.sign(position) * (abs(position) == HALF_WIDTH)
        axes[layout.SLOPE] = inward * scale * 10.0 ** generator.uniform(-3.0, -1.0, dimension)
    if "plateaus" in traits:
        if generator.random() < 0.5:
            axes[layout.STEP] = _some(generator, dimension) * log_uniform(generator, 0.005, 0.5)
        else:
            response[layout.TERRACE] = scale * log_uniform(generator, 1e-4, 0.03)
    if "table" in traits:
        axes[layout.STEP] = 2.0 * HALF_WIDTH / generator.integers(2, 12, dimension)
        response[layout.ROUGHNESS] = scale * log_uniform(generator, 0.003, 0.3)
    if "walls" in traits:
        height, count = typical * log_uniform(generator, 0.03, 30.0), generator.integers(3, 2 * dimension + 4)
        regions = np.vstack([regions, *(_wall(generator, height, dimension) for _ in range(count))])
    if "cliffs" in traits:
        effect = generator.choice([layout.RAISED_CLIFF, layout.FLAT_CLIFF])
        height = typical * log_uniform(generator, 10.0, 1e6)
        regions = np.vstack([regions, _region(generator, effect, height, survey - position)])
    if "failures" in traits:
        regions = np.vstack([regions, _region(generator, layout.FAILING, 0.0, survey - position)])
    if "constraints" in traits:
        regions = np.vstack([regions, _constraints(generator, variables, survey - position, scale)])
    if "distortion" in traits:
        distortion = generator.choice([layout.POWER, layout.LOGARITHM, layout.SATURATION])
        parameter = log_uniform(generator, 0.25, 3.0) if distortion == layout.POWER else scale
        response[layout.DISTORTION], response[layout.DISTORTION_PARAMETER] = distortion, parameter
    elif generator.random() < 0.5:  # a bias costs digits, too many of them after a distortion
        response[layout.BIAS] = generator.uniform(-1000.0, 1000.0)
    if "noise" in traits:
        if generator.random() < 0.6:
            response[layout.RELATIVE_NOISE] = log_uniform(generator, 0.001, 0.1)
        else:
            gap = scale * log_uniform(generator, 1e-5, 0.03)
            shape = response[layout.DISTORTION], response[layout.DISTORTION_PARAMETER]
            response[layout.ABSOLUTE_NOISE] = layout.distorted(gap, *shape)
    return Model(recipe, axes, regions, response)


def _row(effect: int, curvature: float, slack: float, strength: float, normal: Floats) -> Floats:
    row = np.empty(layout.NORMAL + len(normal))
    row[[layout.EFFECT, layout.CURVATURE, layout.SLACK, layout.STRENGTH]] = effect, curvature, slack, strength
    row[layout.NORMAL :] = normal
    return row


def _direction(generator: np.random.Generator, dimension: int) -> Floats:
    """A unit vector over all the variables or, as often, over a few."""
    vector = generator.standard_normal(dimension)
    if generator.random() < 0.5:
        vector *= generator.permutation(dimension) <= generator.integers(3)
    return vector / np.linalg.norm(vector)


def _slack(offsets: Floats, normal: Floats, curvature: float, share: float) -> float:
    """Puts about that share of the offsets in the region, or fewer if the solution would be in it too."""
    heights = np.sort(offsets @ normal + curvature * (offsets**2).sum(axis=1))
    return max(heights[int((1.0 - share) * len(heights))], 0.05)


def _region(generator: np.random.Generator, effect: int, strength: float, offsets: Floats) -> Floats:
    """A half-space, the outside of a ball or the inside of one, that leaves out the solution."""
    normal = _direction(generator, offsets.shape[1])
    curvature = generator.choice([0.0, 0.0, 0.2, -0.2]) / offsets.shape[1]
    return _row(
        effect, curvature, _slack(offsets, normal, curvature, generator.uniform(0.1, 0.6)), strength, normal
    )


def _wall(generator: np.random.Generator, height: float, dimension: int) -> Floats:
    distance = log_uniform(generator, 0.2, HALF_WIDTH)
    return _row(layout.WALL, 0.0, distance, height, _direction(generator, dimension))


def _constraints(
    generator: np.random.Generator, variables: Variables, offsets: Floats, scale: float
) -> Floats:
    """One to five convex constraints. All hold between the solution and one other point of the box."""
    dimension = offsets.shape[1]
    # That point shares the solution's integers, so that the other variables can approach the solution.
    inward = offsets[0] if variables.integer.all() else offsets[0] * ~variables.integer
    count = generator.integers(1, 5, endpoint=True)
    active = min(generator.binomial(count, 0.6), dimension)
    rows = []
    for j in range(count):
        normal = _direction(generator, dimension)
        normal *= -1.0 if normal @ inward > 0.0 else 1.0
        curvature = generator.choice([0.0, 0.5]) * abs(normal @ inward) / (inward @ inward)
        if j < active:
            slack, multiplier = 0.0, scale * log_uniform(generator, 0.003, 0.3)
        else:
            slack, multiplier = _slack(offsets, normal, curvature, generator.uniform(0.05, 0.4)), 0.0
        rows.append(_row(layout.INFEASIBLE, curvature, slack, multiplier, normal))
    return np.array(rows)
