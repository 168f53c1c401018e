"""A weighted sum of formulas over z = matrix @ (x − solution), packed to make a batch one compiled call."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from designer.problems.formulas.bbob import MOST_PEAKS
from designer.problems.formulas.curves import data_count
from designer.problems.formulas.dispatch import Formula, formula_value
from designer.problems.formulas.transforms import multiply, oscillate, skew
from modular_ec.compiled import Floats, kernel

# A recipe is one flat array: this header, the solution, the matrix, then each term's header and constants.
OSCILLATION, ASYMMETRY, RECIPE_HEADER = range(3)
FORMULA, START, SIZE, SCALE, WEIGHT, CONSTANT_COUNT, TERM_HEADER = range(7)


class Term(NamedTuple):
    """weight · formula(scale · z[start : start + size], constants)."""

    formula: Formula
    start: int
    size: int
    scale: float
    weight: float
    constants: Floats


def pack(
    solution: Floats, matrix: Floats, terms: Iterable[Term], oscillation: bool = False, asymmetry: float = 0.0
) -> Floats:
    """The recipe that `evaluate` reads. BBOB's oscillation and asymmetry (its β) apply to z."""
    pieces = [np.array([oscillation, asymmetry]), solution, matrix.ravel()]
    for formula, start, size, scale, weight, constants in terms:
        pieces += [np.array([formula.value, start, size, scale, weight, constants.size]), constants.ravel()]
    return np.concatenate(pieces, dtype=np.float64)


@kernel
def new_scratch(dimension: int) -> Floats:
    """Room for the offset, z, one term's part of z, and a formula's own work, in that order."""
    return np.empty(3 * dimension + max(MOST_PEAKS, data_count(dimension)))


@kernel
def value_at_offset(recipe: Floats, scratch: Floats, d: int) -> float:
    """The value where x − solution is `scratch[:d]`, which is left as it is."""
    z = scratch[d : 2 * d]
    multiply(recipe[RECIPE_HEADER + d :], scratch[:d], z)
    if recipe[OSCILLATION]:
        oscillate(z)
    if recipe[ASYMMETRY]:
        skew(z, recipe[ASYMMETRY])
    total = 0.0
    term = RECIPE_HEADER + d + d * d
    while term < len(recipe):
        start, size, scale = int(recipe[term + START]), int(recipe[term + SIZE]), recipe[term + SCALE]
        part = scratch[2 * d : 2 * d + size]
        for i in range(size):
            part[i] = scale * z[start + i]
        end = term + TERM_HEADER + int(recipe[term + CONSTANT_COUNT])
        value = formula_value(
            int(recipe[term + FORMULA]), part, recipe[term + TERM_HEADER : end], scratch[3 * d :]
        )
        total += recipe[term + WEIGHT] * value
        term = end
    return total


@kernel
def evaluate(recipe: Floats, points: Floats) -> Floats:
    """(n, d) to (n,). The caller makes sure that d is the recipe's."""
    count, d = points.shape
    values = np.empty(count)
    scratch = new_scratch(d)
    for row in range(count):
        for i in range(d):
            scratch[i] = points[row, i] - recipe[RECIPE_HEADER + i]
        values[row] = value_at_offset(recipe, scratch, d)
    return values
