"""CPU time per evaluation of our DE and L-SHADE beside minionpy's L-SHADE, less the objective's own time.

Run: OMP_NUM_THREADS=1 python benchmarks/de_overhead.py
"""

import time
from collections.abc import Callable
from functools import partial

import minionpy
import numpy as np
from numpy.typing import ArrayLike

from modular_ec import Evaluator, Run, Space, preset
from modular_ec.compiled import Floats

BUDGET_PER_DIMENSION = 2000
REPEATS = 5


class TimedSphere:
    """Its time includes turning minionpy's lists into an array, so that is not held against minionpy."""

    def __init__(self) -> None:
        self.seconds, self.evaluations = 0.0, 0

    def __call__(self, points: ArrayLike) -> Floats:
        start = time.process_time()
        values = ((np.asarray(points) - 1.0) ** 2).sum(axis=1)
        self.seconds += time.process_time() - start
        self.evaluations += len(values)
        return values


Solver = Callable[[TimedSphere, list[tuple[float, float]], int], None]


def ours(name: str, objective: TimedSphere, bounds: list[tuple[float, float]], budget: int) -> None:
    Run(preset(name), Evaluator(Space(bounds), budget), 1).finish(objective)


def reference(objective: TimedSphere, bounds: list[tuple[float, float]], budget: int) -> None:
    minionpy.Minimizer(
        lambda points: objective(points).tolist(), bounds, algo="LSHADE", maxevals=budget, seed=1
    ).optimize()


def microseconds(solver: Solver, dimension: int) -> float:
    """The least of some repeats, which leaves out compilation."""
    times = []
    for _ in range(REPEATS):
        objective, start = TimedSphere(), time.process_time()
        solver(objective, [(-5.0, 5.0)] * dimension, BUDGET_PER_DIMENSION * dimension)
        times.append((time.process_time() - start - objective.seconds) / objective.evaluations)
    return 1e6 * min(times)


def main() -> None:
    print(f"{'d':>3}  {'solver':17}{'µs':>6}{'ratio':>7}")
    for dimension in (10, 50):
        baseline = microseconds(reference, dimension)
        print(f"{dimension:3}  {'minionpy L-SHADE':17}{baseline:6.2f}")
        for name in ("DE", "L-SHADE"):
            cost = microseconds(partial(ours, name), dimension)
            print(f"{dimension:3}  {name:17}{cost:6.2f}{cost / baseline:7.2f}")


if __name__ == "__main__":
    main()
