"""The crossovers of a genetic algorithm. Random pairs make two children; an odd one out passes through."""

from __future__ import annotations

from typing import TYPE_CHECKING

from modular_ec.compiled import Floats, kernel
from modular_ec.module_types import GeneticCrossover
from modular_ec.parameters import Range, Settings
from modular_ec.randomness import Stream, permutation, uniform

if TYPE_CHECKING:
    from modular_ec.branch import Branch

_SIMULATED_BINARY, _ARITHMETIC, _MULTI_POINT = range(3)


class SimulatedBinary(GeneticCrossover):
    """Spread two children about their parents' midpoint; a larger `eta` keeps them nearer the parents."""

    name = "sbx"
    source = "Deb and Agrawal 1995"
    parameters = (Range("eta", 1.0, 5.0, 2.0),)

    def vary(self, branch: Branch, state: None, x: Floats, settings: Settings) -> Floats:
        return _blend_pairs(branch.arena.stream, x, _SIMULATED_BINARY, settings["eta"])

    def microseconds(self, dimension: int) -> float:
        return 0.1 + 0.02 * dimension


class Arithmetic(GeneticCrossover):
    """Each child is `alpha` of one parent and the rest of the other."""

    name = "arithmetic"
    source = "Michalewicz 1992"
    parameters = (Range("alpha", 0.0, 1.0, 0.5),)

    def vary(self, branch: Branch, state: None, x: Floats, settings: Settings) -> Floats:
        return _blend_pairs(branch.arena.stream, x, _ARITHMETIC, settings["alpha"])


class MultiPoint(GeneticCrossover):
    """The parents swap each gene with probability `Cr`."""

    name = "multi_point"
    source = "Syswerda 1989"
    parameters = (Range("Cr", 0.0, 1.0, 0.5),)

    def vary(self, branch: Branch, state: None, x: Floats, settings: Settings) -> Floats:
        return _blend_pairs(branch.arena.stream, x, _MULTI_POINT, settings["Cr"])


@kernel
def _blend_pairs(stream: Stream, x: Floats, kind: int, setting: float) -> Floats:
    """The three differ only in the weight that a child gives to the gene of the parent in its own row."""
    children = x.copy()
    order = permutation(stream, len(x))
    for k in range(1, len(x), 2):
        a, b = order[k - 1], order[k]
        for j in range(x.shape[1]):
            if kind == _SIMULATED_BINARY:
                u = uniform(stream)
                beta = (2.0 * u if u <= 0.5 else 1.0 / (2.0 - 2.0 * u)) ** (1.0 / (setting + 1.0))
                weight = 0.5 * (1.0 + beta)
            elif kind == _MULTI_POINT:
                weight = 1.0 * (uniform(stream) >= setting)
            else:
                weight = setting
            children[a, j] = weight * x[a, j] + (1.0 - weight) * x[b, j]
            children[b, j] = weight * x[b, j] + (1.0 - weight) * x[a, j]
    return children
