"""The base functions: a formula each, with its usual range and the constants that an instance draws."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from designer.problems.formulas.dispatch import Formula
from modular_ec.compiled import Floats


class Site(NamedTuple):
    """What a base function needs to know of the instance that it is part of."""

    size: int
    generator: np.random.Generator
    rotation: Callable[[], Floats]  # a new (size, size) rotation at each call
    scatter: Callable[[int], Floats]  # that many random points of the box, as the formula sees them


def _no_constants(site: Site) -> Floats:
    return np.empty(0)


def _ramp(last: float, site: Site) -> Floats:
    """From 1 to `last` in equal ratios. BBOB's Λ^α is the ramp to √α."""
    return last ** (np.arange(site.size) / max(site.size - 1, 1))


def _first_and_rest(first: float, rest: float, site: Site) -> Floats:
    return np.where(np.arange(site.size) == 0, first, rest)


def _stretch_then_rotate(site: Site) -> Floats:
    return site.rotation() * _ramp(10**0.5, site)


def _stretch_between_rotations(last: float, site: Site) -> Floats:
    return (site.rotation() * _ramp(last, site)) @ site.rotation()


def _step_ellipsoid_constants(site: Site) -> Floats:
    return np.vstack([_ramp(10**0.5, site), _ramp(10.0, site)[:, None] * site.rotation()])


def _peak_table(peaks: int, first_condition: float, site: Site) -> Floats:
    conditions = np.append(first_condition, 1e6 ** (site.generator.permutation(peaks - 1) / (peaks - 2)))
    exponents = np.tile(np.arange(site.size)[:, None] / max(site.size - 1, 1), peaks)
    table = np.empty((2 * site.size + 1, peaks))
    table[0] = np.log(np.append(10.0, np.linspace(1.1, 9.1, peaks - 1)))
    table[1::2] = site.scatter(peaks).T
    table[1::2, 0] = 0.0
    table[2::2] = conditions ** (0.5 * site.generator.permuted(exponents, axis=0) - 0.25) / (2 * site.size)
    return table


def _dixon_price_optimum(site: Site) -> Floats:
    return 2.0 ** (0.5 ** np.arange(site.size) - 1.0)


@dataclass(frozen=True)
class Base:
    """`reach` is half the width of the range that the function is usually searched in.

    The published instances multiply z by `scale`; where that is None, they fit their box to the reach.
    """

    name: str
    formula: Formula
    reach: float
    scale: float | None = None
    constants: Callable[[Site], Floats] = _no_constants


TRAINING_BASES = (
    Base("sphere", Formula.WEIGHTED_SQUARES, 5, 1, partial(_ramp, 1.0)),
    Base("schwefel-1.2", Formula.SCHWEFEL_1_2, 5, 1),
    Base("ellipsoid-1e4", Formula.WEIGHTED_SQUARES, 5, 1, partial(_ramp, 1e4)),
    Base("ellipsoid-1e6", Formula.WEIGHTED_SQUARES, 5, 1, partial(_ramp, 1e6)),
    Base("bent-cigar", Formula.WEIGHTED_SQUARES, 5, 1, partial(_first_and_rest, 1.0, 1e6)),
    Base("discus", Formula.WEIGHTED_SQUARES, 5, 1, partial(_first_and_rest, 1e6, 1.0)),
    Base("different-powers", Formula.DIFFERENT_POWERS, 5, 1),
    Base("ackley", Formula.ACKLEY, 32, 1),
    Base("schaffer-f6", Formula.SCHAFFER_F6, 20, 1),
    Base("schaffer-f7", Formula.SCHAFFER_F7, 10, 1),
    Base("zakharov", Formula.ZAKHAROV, 5, 1),
    Base("levy", Formula.LEVY, 10, 1),
    Base("rosenbrock", Formula.ROSENBROCK, 2.048),
    Base("weierstrass", Formula.WEIERSTRASS, 0.5),
    Base("griewank", Formula.GRIEWANK, 600, 6),
    Base("rastrigin", Formula.RASTRIGIN, 5.12),
    Base("step-rastrigin", Formula.STEP_RASTRIGIN, 5.12),
    Base("modified-schwefel", Formula.MODIFIED_SCHWEFEL, 1000, 10),
    Base("lunacek", Formula.LUNACEK, 5, 0.1, partial(_stretch_between_rotations, 10.0)),
    Base("katsuura", Formula.KATSUURA, 5),
    Base("griewank-rosenbrock", Formula.GRIEWANK_ROSENBROCK, 5),
    Base("happy-cat", Formula.HAPPY_CAT, 5),
    Base("hgbat", Formula.HGBAT, 5),
    Base("bueche-rastrigin", Formula.BUECHE_RASTRIGIN, 5, None, partial(_ramp, 10**0.5)),
    Base("linear-slope", Formula.LINEAR_SLOPE, 5, 1, partial(_ramp, 10.0)),
    Base("attractive-sector", Formula.ATTRACTIVE_SECTOR, 5, 1, _stretch_then_rotate),
    Base("step-ellipsoid", Formula.STEP_ELLIPSOID, 5, 1, _step_ellipsoid_constants),
    Base("sharp-ridge", Formula.SHARP_RIDGE, 5, 1, _stretch_then_rotate),
    Base(
        "irregular-rastrigin", Formula.IRREGULAR_RASTRIGIN, 5, 1, partial(_stretch_between_rotations, 10**0.5)
    ),
    Base("schwefel", Formula.SCHWEFEL, 5, None, partial(_ramp, 10**0.5)),
    Base("gallagher-101", Formula.GALLAGHER, 5, None, partial(_peak_table, 101, 1e3)),
    Base("gallagher-21", Formula.GALLAGHER, 5, None, partial(_peak_table, 21, 1e6)),
)

HELD_OUT_BASES = (
    Base("styblinski-tang", Formula.STYBLINSKI_TANG, 5),
    Base("dixon-price", Formula.DIXON_PRICE, 10, None, _dixon_price_optimum),
    Base("salomon", Formula.SALOMON, 20),
    Base("alpine", Formula.ALPINE, 10),
    Base("schwefel-2.21", Formula.SCHWEFEL_2_21, 100),
    Base("bohachevsky", Formula.BOHACHEVSKY, 15),
)
