"""The landscapes of the training distribution, on a box of ±5."""

import math
from collections.abc import Collection

import numpy as np
from scipy.linalg import block_diag

from designer.problems.bases import Base
from designer.problems.classes import (
    TRAINING_CLASSES,
    Frame,
    ProblemClass,
    centred_box,
    draw_term,
    random_rotation,
)
from designer.problems.formulas import curves
from designer.problems.formulas.dispatch import Formula
from designer.problems.landscape import Term, pack
from modular_ec.compiled import Floats

HALF_WIDTH = 5.0
CURVES = {"exponentials": curves.EXPONENTIALS, "sigmoids": curves.SIGMOIDS, "sinusoids": curves.SINUSOIDS}
SINGLES = [each for each in TRAINING_CLASSES if each.kind == "single"]
# The classes that each family chooses among. A calibration has none.
CLASSES = {
    "single": SINGLES,
    "composition": [each for each in TRAINING_CLASSES if each.kind == "composition"],
    "hybrid": [each for each in TRAINING_CLASSES if each.kind == "hybrid"],
    "chained": [each for each in SINGLES if not each.is_slope],
    "low_effective": [each for each in SINGLES if not each.is_slope],
}


def log_uniform(generator: np.random.Generator, low: float, high: float) -> float:
    return low * (high / low) ** generator.random()


def _axis_scales(generator: np.random.Generator, dimension: int, traits: Collection[str]) -> Floats:
    """At most 1, and up to a thousand times smaller."""
    if "scales" not in traits:
        return np.ones(dimension)
    exponents = generator.uniform(1.0, 3.0) * generator.random(dimension)
    return 10.0 ** (exponents.min() - exponents)


def _orientation(generator: np.random.Generator, dimension: int, traits: Collection[str]) -> Floats:
    if "unrotated" in traits:
        matrix = np.diag(np.where(generator.random(dimension) < 0.5, -1.0, 1.0))
    elif "block-rotated" in traits:
        size = generator.integers(2, max(dimension // 2, 2), endpoint=True)
        sizes = np.diff([*range(0, dimension, size), dimension])
        matrix = block_diag(*(random_rotation(generator, each) for each in sizes))
    else:
        return random_rotation(generator, dimension)
    return matrix[:, generator.permutation(dimension)]


def calibration(
    generator: np.random.Generator, curve: str, solution: Floats, traits: Collection[str]
) -> Floats:
    """The recipe of a least-squares fit whose true parameters are `solution`."""
    dimension = len(solution)
    data = np.empty(curves.data_count(dimension))
    curves.predict(CURVES[curve], solution, data)
    term = Term(Formula.MISFIT, 0, dimension, 1.0, 1.0, np.concatenate([solution, data, [CURVES[curve]]]))
    return pack(solution, np.diag(_axis_scales(generator, dimension, traits)), [term])


def class_landscape(
    generator: np.random.Generator,
    family: str,
    problem_class: ProblemClass,
    solution: Floats,
    traits: Collection[str],
) -> Floats:
    """The recipe of a new instance of the class, in the form that the family gives it."""
    dimension = len(solution)
    if family == "chained":  # each variable is an increment, and the function sees the running totals
        matrix = np.tri(dimension) * math.sqrt(2.0 / (dimension + 1))
    elif problem_class.is_slope:
        matrix = np.diag(np.sign(solution))
    else:
        matrix = _orientation(generator, dimension, traits)
    scales = _axis_scales(generator, dimension, traits)
    matrix = matrix * (scales if generator.random() < 0.5 else scales[:, None])
    rotated = "unrotated" not in traits and "block-rotated" not in traits
    frame = Frame(centred_box(dimension, HALF_WIDTH), solution, matrix, rotated)
    zoom = log_uniform(generator, 0.5, 2.0)

    def scale_of(base: Base) -> float:
        return zoom * base.reach / HALF_WIDTH

    if family == "low_effective":
        effective = range(generator.integers(1, max(dimension // 3, 1), endpoint=True))
        (base,) = problem_class.bases
        terms = [draw_term(generator, frame, base, effective, scale_of(base), 1.0)]
    else:
        terms = problem_class.draw_terms(generator, frame, scale_of)
    if "irregular" not in traits:
        return pack(solution, matrix, terms)
    oscillation, asymmetry = ((True, 0.0), (True, 0.2), (False, 0.5))[generator.integers(3)]
    return pack(solution, matrix, terms, oscillation, asymmetry)
