"""CPU time per evaluation of `designer.minimize`, design and control included, beside pycma's.

The objective is called one point at a time, and its own time is taken off. The problems are six of BBOB's.

Run: OMP_NUM_THREADS=1 python benchmarks/overhead.py
"""

import time
from collections.abc import Callable

import cma
import cocoex
import numpy as np

import designer
from modular_ec.compiled import Floats

DIMENSION = 10
FUNCTIONS = (2, 8, 13, 15, 17, 21)
BOUNDS = [(-5.0, 5.0)] * DIMENSION

Objective = Callable[[Floats], float]
Solver = Callable[[Objective, int], object]


def ours(objective: Objective, budget: int) -> None:
    designer.minimize(objective, BOUNDS, budget=budget, seed=1)


def options(budget: int) -> dict[str, object]:
    return {"bounds": [-5, 5], "maxfevals": budget, "seed": 1, "verbose": -9}


def bipop(objective: Objective, budget: int) -> None:
    cma.fmin2(objective, np.ones(DIMENSION), 2, options(budget), restarts=9, bipop=True)


def lq(objective: Objective, budget: int) -> None:
    cma.fmin_lq_surr2(objective, np.ones(DIMENSION), 2, options(budget), restarts=9)


def microseconds(solver: Solver, function: int, budget: int) -> float:
    problem, points = cocoex.BareProblem("bbob", function, DIMENSION, 7), []

    def objective(x: Floats) -> float:
        points.append(x)
        return problem(x)

    began = time.process_time()
    solver(objective, budget)
    solved, evaluated = time.process_time(), points.copy()
    for x in evaluated:
        objective(x)
    return 1e6 * ((solved - began) - (time.process_time() - solved)) / len(evaluated)


def main() -> None:
    for name, peer, per_dimension in [("BIPOP-CMA-ES", bipop, 2000), ("lq-CMA-ES", lq, 200)]:
        budget = per_dimension * DIMENSION
        for function in FUNCTIONS:
            microseconds(ours, function, budget)  # Loads the kernels.
        mine, theirs = (np.array([microseconds(each, f, budget) for f in FUNCTIONS]) for each in (ours, peer))
        print(f"{per_dimension}·d, µs an evaluation on f{', f'.join(map(str, FUNCTIONS))}")
        print(f"  evodesigner  {mine.round(1)}  mean {mine.mean():.1f}")
        print(
            f"  {name:12} {theirs.round(1)}  mean {theirs.mean():.1f}; ratio {mine.sum() / theirs.sum():.3f}"
        )


if __name__ == "__main__":
    main()
