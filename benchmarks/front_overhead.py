"""CPU time of `designer.pareto` per evaluation, and of `progress` and `result` at the end of a long run.

The objective's own time is taken off. Run: OMP_NUM_THREADS=1 python benchmarks/front_overhead.py
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

import designer
from modular_ec.compiled import Floats

BUDGET = 50_000
WATCHED = 2000

Objective = Callable[[Any], Floats]


def distances(objectives: int) -> Objective:
    """To some corners of the box. Most late points are then non-dominated, which is the hard case."""
    corners = np.eye(objectives, 10)
    return lambda x: ((x - corners) ** 2).sum(axis=1)


def waits(size: int) -> Objective:
    weights = np.random.default_rng(0).random((2, size))
    return lambda order: weights @ order


def seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def measure(name: str, fun: Objective, bounds: Any, objectives: int) -> None:
    designer.pareto(fun, bounds, n_objectives=objectives, budget=3000, seed=0)  # Loads the kernels.
    optimizer = designer.Optimizer(bounds, n_objectives=objectives, budget=BUDGET, seed=0)
    whole = seconds(lambda: optimizer.minimize(fun))
    points = optimizer.result().history.x[:WATCHED]
    own = seconds(lambda: list(map(fun, points))) / WATCHED
    optimizer.extend(WATCHED)
    watching = 0.0
    while trials := optimizer.ask():
        optimizer.tell(trials[0], fun(trials[0].x))
        watching += seconds(optimizer.progress)
    ending = seconds(optimizer.result)
    front = len(optimizer.result(front_size=None).fun)
    print(
        f"{name:22} {1e6 * (whole / BUDGET - own):5.1f} µs an evaluation; front of {front:6}: "
        f"progress after each tell {1e6 * watching / WATCHED:4.0f} µs, result {1e3 * ending:4.0f} ms"
    )


if __name__ == "__main__":
    for count in (2, 3, 8):
        measure(f"{count} objectives, d = 10", distances(count), [(-1, 1)] * 10, count)
    measure("2 objectives, 100 items", waits(100), designer.Permutation(100), 2)
