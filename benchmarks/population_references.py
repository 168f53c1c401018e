"""Evaluations to a target for our adaptive DEs and for minionpy's, at equal sizes and boundary handling.

Run: python benchmarks/population_references.py
"""

import argparse
import math
from collections.abc import Callable
from dataclasses import replace

import minionpy
import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import ortho_group

from modular_ec import Evaluator, Run, Space, Workflow
from modular_ec.compiled import Floats
from modular_ec.modules.mutation.adaptive import Jade
from modular_ec.presets import PRESETS

TARGET = 1e-8
BUDGET_PER_DIMENSION = 10_000
HALF_WIDTH = 100.0
REFERENCES = {"L-SHADE": "LSHADE", "jSO": "jSO", "L-SRTDE": "LSRTDE", "JADE": "JADE", "JADE*": "JADE"}


class ArithmeticJade(Jade):
    """JADE* averages successful F arithmetically, as minionpy does. The paper takes the Lehmer mean."""

    rule = replace(Jade.rule, power=1.0)


def sphere(z: Floats) -> Floats:
    return (z * z).sum(axis=1)


def ellipsoid(z: Floats) -> Floats:
    return (z * z) @ np.logspace(0, 4, z.shape[1])


def rosenbrock(z: Floats) -> Floats:
    z = 0.02048 * z + 1
    return (100 * (z[:, :-1] ** 2 - z[:, 1:]) ** 2 + (z[:, :-1] - 1) ** 2).sum(axis=1)


def ackley(z: Floats) -> Floats:
    z = 0.32 * z
    waves = np.exp(np.cos(2 * np.pi * z).mean(axis=1))
    return 20 + math.e - 20 * np.exp(-0.2 * np.sqrt((z * z).mean(axis=1))) - waves


def rastrigin(z: Floats) -> Floats:
    z = 0.0512 * z
    return (z * z + 10 - 10 * np.cos(2 * np.pi * z)).sum(axis=1)


CASES = [(sphere, 10), (ellipsoid, 10), (rosenbrock, 10), (ackley, 10), (rastrigin, 10), (ackley, 30)]


class Instance:
    """A shifted function, rotated unless it is Rastrigin's, which counts its evaluations."""

    def __init__(self, function: Callable[[Floats], Floats], dimension: int, seed: int) -> None:
        generator = np.random.default_rng(seed)
        self.function = function
        self.shift = 0.8 * HALF_WIDTH * generator.uniform(-1, 1, dimension)
        rotation = ortho_group.rvs(dimension, random_state=generator)
        self.rotation = np.eye(dimension) if function is rastrigin else rotation
        self.bounds = [(-HALF_WIDTH, HALF_WIDTH)] * dimension
        self.budget = BUDGET_PER_DIMENSION * dimension
        self.spent, self.needed = 0, math.inf

    def __call__(self, x: ArrayLike) -> Floats:
        values = self.function((np.asarray(x) - self.shift) @ self.rotation)
        self.spent += len(values)
        if values.min() <= TARGET:
            self.needed = self.spent
            raise RuntimeError("the target is reached")  # minionpy turns any other error into this one
        return values


def evaluations(name: str, instance: Instance, seed: int, is_ours: bool) -> float:
    names = PRESETS[name.removesuffix("*")].replace("halving", "redraw").split()
    workflow = Workflow(ArithmeticJade if (name, each) == ("JADE*", "jade") else each for each in names)
    run = Run(workflow, Evaluator(Space(instance.bounds), instance.budget), seed)
    branch = run.branches[0]
    options = {
        "population_size": branch.size,
        "minimum_population_size": branch.final_size.count if branch.final_size else branch.size,
        "bound_strategy": "random",
        "x_tol": 0.0,
    }
    try:
        if is_ours:
            run.finish(instance)
        else:
            minionpy.Minimizer(
                lambda x: instance(x).tolist(),
                instance.bounds,
                algo=REFERENCES[name],
                maxevals=instance.budget,
                seed=seed,
                options=options,
            ).optimize()
    except RuntimeError:
        if instance.needed == math.inf:
            raise
    return instance.needed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=11)
    seeds = range(1, parser.parse_args().seeds + 1)
    print(f"Median evaluations to {TARGET:g}; inf where most runs miss it.")
    print(ArithmeticJade.__doc__)
    print(f"{'preset':9}{'function':12}{'d':>3}{'ours':>9}{'minionpy':>10}{'ratio':>7}")
    for name in REFERENCES:
        for function, dimension in CASES:
            ours, theirs = (
                float(
                    np.median(
                        [evaluations(name, Instance(function, dimension, s), s, is_ours) for s in seeds]
                    )
                )
                for is_ours in (True, False)
            )
            print(f"{name:9}{function.__name__:12}{dimension:3}{ours:9.0f}{theirs:10.0f}{ours / theirs:7.2f}")


if __name__ == "__main__":
    main()
