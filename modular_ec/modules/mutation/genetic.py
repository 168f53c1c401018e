"""The mutations of a genetic algorithm, which change each child by itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from modular_ec.compiled import Floats, kernel
from modular_ec.module_types import GeneticMutation
from modular_ec.parameters import Range, Settings
from modular_ec.randomness import Stream, normals, uniform

if TYPE_CHECKING:
    from modular_ec.branch import Branch


class GaussianMutation(GeneticMutation):
    """Add normal noise to every gene; its deviation `sigma` is a share of the box."""

    name = "gaussian_mutation"
    source = "Schwefel 1977"
    parameters = (Range("sigma", 0.001, 0.1, 0.01),)

    def vary(self, branch: Branch, state: None, x: Floats, settings: Settings) -> Floats:
        return x + settings["sigma"] * normals(branch.arena.stream, *x.shape)


class PolynomialMutation(GeneticMutation):
    """Move every gene part of the way to one of its bounds; a larger `eta` makes shorter moves."""

    name = "polynomial_mutation"
    source = "Deb and Goyal 1996"
    parameters = (Range("eta", 1.0, 5.0, 2.0),)

    def vary(self, branch: Branch, state: None, x: Floats, settings: Settings) -> Floats:
        return _polynomial(branch.arena.stream, x, 1.0 / (settings["eta"] + 1.0))

    def microseconds(self, dimension: int) -> float:
        return 0.1 + 0.03 * dimension


class RandomReset(GeneticMutation):
    """Redraw each gene uniformly, with probability `Cr`."""

    name = "random_reset"
    source = "Michalewicz 1992"
    parameters = (Range("Cr", 0.0, 1.0, 0.1),)

    def vary(self, branch: Branch, state: None, x: Floats, settings: Settings) -> Floats:
        return _reset(branch.arena.stream, x, settings["Cr"])


@kernel
def _polynomial(stream: Stream, x: Floats, exponent: float) -> Floats:
    mutants = np.empty(x.shape)
    for i in range(x.shape[0]):
        for j in range(x.shape[1]):
            u = uniform(stream)
            if u <= 0.5:
                mutants[i, j] = x[i, j] * (2.0 * u) ** exponent
            else:
                mutants[i, j] = 1.0 - (1.0 - x[i, j]) * (2.0 - 2.0 * u) ** exponent
    return mutants


@kernel
def _reset(stream: Stream, x: Floats, rate: float) -> Floats:
    mutants = np.empty(x.shape)
    for i in range(x.shape[0]):
        for j in range(x.shape[1]):
            mutants[i, j] = uniform(stream) if uniform(stream) < rate else x[i, j]
    return mutants
