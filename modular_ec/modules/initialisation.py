"""Initialisation: where the first population lies."""

import numpy as np

from modular_ec.arena import Arena
from modular_ec.convergence import spread
from modular_ec.module_types import INITIAL_STEP, Initialisation, Launch
from modular_ec.randomness import generator_from, normals

_SMALLEST_STEP = 1e-6


class Uniform(Initialisation):
    """Independent uniform points."""

    name = "uniform"
    source = "Kazimipour et al. 2014"

    def draw(self, arena: Arena, count: int) -> Launch:
        return Launch.unevaluated(arena.uniform_points(count))


class Sobol(Initialisation):
    """The first points of a scrambled Sobol sequence."""

    name = "sobol"
    source = "Sobol 1967"

    def draw(self, arena: Arena, count: int) -> Launch:
        from scipy.stats import qmc  # Slow to import, and few workflows need it.

        sequence = qmc.Sobol(arena.dimension, rng=generator_from(arena.stream))
        return Launch.unevaluated(sequence.random_base2((count - 1).bit_length())[:count])


class Halton(Initialisation):
    """The first points of a scrambled Halton sequence."""

    name = "halton"
    source = "Halton 1960"

    def draw(self, arena: Arena, count: int) -> Launch:
        from scipy.stats import qmc

        sequence = qmc.Halton(arena.dimension, rng=generator_from(arena.stream))
        return Launch.unevaluated(np.ascontiguousarray(sequence.random(count)))


class LatinHypercube(Initialisation):
    """One point in each of n equal strata of every variable."""

    name = "latin_hypercube"
    source = "McKay et al. 1979"

    def draw(self, arena: Arena, count: int) -> Launch:
        return Launch.unevaluated(latin_hypercube(generator_from(arena.stream), count, arena.dimension))


class Gaussian(Initialisation):
    """Normal around the centre of the box, with a fifth of its width as deviation."""

    name = "gaussian"
    source = "Kazimipour et al. 2014"

    def draw(self, arena: Arena, count: int) -> Launch:
        return Launch.unevaluated(
            np.clip(0.5 + 0.2 * normals(arena.stream, count, arena.dimension), 0.0, 1.0)
        )


class FromSample(Initialisation):
    """The best points of the landscape sample, which cost nothing more; uniform points make up the rest."""

    name = "from_sample"
    source = "evodesigner"

    def draw(self, arena: Arena, count: int) -> Launch:
        x, cost = arena.sample
        order = np.argsort(cost, kind="stable")
        missing = Launch.unevaluated(arena.uniform_points(max(count - len(order), 0)))
        # The best points of an earlier run lie close together, and then the search goes on at their scale.
        elite = x[order[: max(count, arena.dimension + 3)]]
        step = INITIAL_STEP if len(elite) < 4 else min(max(2 * spread(elite), _SMALLEST_STEP), INITIAL_STEP)
        best = order[:count]
        return Launch(np.vstack([x[best], missing.x]), np.concatenate([cost[best], missing.cost]), step)


def latin_hypercube(generator: np.random.Generator, count: int, dimension: int) -> np.ndarray:
    """Written out because `minimize` always needs it, and importing `scipy.stats` outlasts a small run."""
    strata = generator.random((count, dimension)).argsort(axis=0)
    return (strata + generator.random((count, dimension))) / count
