"""Median evaluations to a gap of 1e-8 of each evolution strategy, beside its reference implementation.

The references are pycma and, if it is installed, pypop7. Both sides start in [−5, 5]^d with a step of 2,
and restart when they stop. Our runs keep to that box; the references' are unbounded, which spares them.

Run: OMP_NUM_THREADS=1 python benchmarks/strategy_references.py [STRATEGY ...]
"""

import contextlib
import importlib
import importlib.util
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import cma
import numpy as np

from modular_ec import Evaluator, Run, Space, Workflow
from modular_ec.compiled import Floats

TARGET = 1e-8
BOUND, STEP = 5.0, 2.0
OUR_RUNS = 15


def ramp(z: Floats) -> Floats:
    return np.linspace(0.0, 1.0, z.shape[1])


def rosenbrock(z: Floats) -> Floats:
    return (100 * (z[:, :-1] ** 2 + 2 * z[:, :-1] - z[:, 1:]) ** 2 + z[:, :-1] ** 2).sum(axis=1)


FUNCTIONS: dict[str, Callable[[Floats], Floats]] = {
    "sphere": lambda z: (z**2).sum(axis=1),
    "ellipsoid": lambda z: z**2 @ 1e6 ** ramp(z),
    "axis ellipsoid": lambda z: z**2 @ 1e6 ** ramp(z),
    "cigar": lambda z: z[:, 0] ** 2 + 1e6 * (z[:, 1:] ** 2).sum(axis=1),
    "rosenbrock": rosenbrock,
    "powers": lambda z: np.sqrt((np.abs(z) ** (2 + 4 * ramp(z))).sum(axis=1)),
    "ridge": lambda z: z[:, 0] ** 2 + 100 * np.linalg.norm(z[:, 1:], axis=1),
    "rastrigin": lambda z: (z**2 + 10 - 10 * np.cos(2 * np.pi * z)).sum(axis=1),
}


class Finished(Exception):
    """The target is reached or the budget spent."""


class Instance:
    """A shifted function, rotated unless its name says "axis", that counts evaluations to the target."""

    def __init__(self, name: str, dimension: int, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.function, self.dimension, self.seed = FUNCTIONS[name], dimension, seed
        self.optimum = self.random.uniform(-3, 3, dimension)
        rotation = np.linalg.qr(self.random.normal(size=(dimension, dimension)))[0]
        self.rotation = np.eye(dimension) if name.startswith("axis") else rotation
        self.budget, self.spent, self.needed = 10_000 * dimension, 0, np.inf

    def __call__(self, x: Floats) -> Floats:
        values = self.function((x - self.optimum) @ self.rotation)
        self.spent += len(values)
        if values.min() <= TARGET:
            self.needed = self.spent
        if self.spent >= min(self.needed, self.budget):
            raise Finished
        return values

    def value(self, point: Floats) -> float:
        return float(self(np.atleast_2d(point))[0])

    def start(self) -> Floats:
        return self.random.uniform(-4, 4, self.dimension)


def ours(workflow: str, instance: Instance) -> None:
    evaluator = Evaluator(Space([(-BOUND, BOUND)] * instance.dimension), instance.budget)
    Run(Workflow(workflow), evaluator, instance.seed).finish(instance)


def pycma(instance: Instance, bipop: bool = False, **options: Any) -> None:
    options |= {"seed": instance.seed, "verbose": -9}
    cma.fmin2(
        None,
        instance.start,
        STEP,
        options,
        parallel_objective=lambda points: list(instance(np.array(points))),
        restarts=9,
        bipop=bipop,
    )


def pycma_lq(instance: Instance) -> None:
    cma.fmin_lq_surr2(
        instance.value, instance.start, STEP, {"seed": instance.seed, "verbose": -9}, restarts=9
    )


def pypop7(name: str, instance: Instance) -> None:
    bound = np.full(instance.dimension, BOUND)
    problem = {
        "fitness_function": instance.value,
        "ndim_problem": instance.dimension,
        "lower_boundary": -bound,
        "upper_boundary": bound,
    }
    options = {"seed_rng": instance.seed, "sigma": STEP, "verbose": False}
    getattr(importlib.import_module("pypop7.optimizers.es"), name)(problem, options).optimize()


class Case(NamedTuple):
    strategy: str
    reference: Callable[[Instance], None]
    dimension: int
    functions: tuple[str, ...]
    reference_runs: int = 3
    restart: str = "ipop"

    def workflow(self) -> str:
        cores = {"lq_cma": "size_log lq_cma", "one_plus_one_cma": "one_plus_one_cma"}
        core = cores.get(self.strategy, f"size_log {self.strategy} clip replace_all")
        return f"uniform {core} {self.restart} end"


UNIMODAL = ("sphere", "axis ellipsoid", "ellipsoid", "cigar", "rosenbrock", "powers", "ridge")
CASES = [
    Case("active_cma", pycma, 10, UNIMODAL, 5),
    Case("active_cma", pycma, 5, ("rastrigin",), 9),
    Case("active_cma", partial(pycma, bipop=True), 5, ("rastrigin",), 7, "bipop"),
    Case("mirrored_cma", pycma, 10, ("sphere", "cigar")),
    Case("cma", partial(pycma, CMA_active=False), 10, ("sphere", "ellipsoid", "powers")),
    Case("sep_cma", partial(pycma, CMA_diagonal=True), 20, ("sphere", "axis ellipsoid")),
    Case("lq_cma", pycma_lq, 5, ("sphere", "ellipsoid", "rosenbrock", "powers", "ridge"), 5),
    Case("lq_cma", pycma_lq, 10, ("ellipsoid", "rosenbrock", "powers")),
]
PYPOP7_CASES = [
    Case("mmes", partial(pypop7, "MMES"), 64, ("sphere", "cigar")),
    Case("lm_ma", partial(pypop7, "LMMAES"), 64, ("sphere",)),
    Case("one_plus_one_cma", partial(pypop7, "OPOA2010"), 10, ("sphere", "ellipsoid", "powers")),
]


def measure(solver: Callable[[Instance], None], name: str, dimension: int, runs: int) -> tuple[float, float]:
    """The median evaluations to the target, and the CPU microseconds of each, objective included."""
    instances = [Instance(name, dimension, seed) for seed in range(1, runs + 1)]
    start = time.process_time()
    for instance in instances:
        with contextlib.suppress(Finished):
            solver(instance)
    microseconds = 1e6 * (time.process_time() - start) / sum(instance.spent for instance in instances)
    return float(np.median([instance.needed for instance in instances])), microseconds


def main(strategies: list[str]) -> None:
    print("| strategy | restart | function | d | ours | reference | ratio | our µs | reference µs |")
    print("|---" * 9 + "|")
    for case in CASES + (PYPOP7_CASES if importlib.util.find_spec("pypop7") else []):
        if strategies and case.strategy not in strategies:
            continue
        solver = partial(ours, case.workflow())
        measure(solver, "sphere", 2, 1)  # Loads the kernels.
        for name in case.functions:
            our_count, our_time = measure(solver, name, case.dimension, OUR_RUNS)
            count, reference_time = measure(case.reference, name, case.dimension, case.reference_runs)
            print(
                f"| {case.strategy} | {case.restart} | {name} | {case.dimension} | {our_count:.0f} "
                f"| {count:.0f} | {our_count / count:.2f} | {our_time:.1f} | {reference_time:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:])
