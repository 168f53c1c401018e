"""Each local search against its reference: median evaluations per variable to a gap of 1e-8.

Both sides restart from uniform points, on shifted and rotated functions with an offset. Where the median run
misses the target, the table shows the median gap that it reached. Run: python benchmarks/local_references.py
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Table
from scipy import optimize

from modular_ec import Evaluator, Run, Space, Workflow
from modular_ec.compiled import Floats

Objective = Callable[[Floats], Floats]
Solver = Callable[[Objective, int, int], None]

TARGET = 1e-8
BUDGET_PER_VARIABLE = 200
BOUND = 5.0


def ramp(z: Floats, last: float) -> Floats:
    return last ** np.linspace(0, 1, z.shape[1])


def wavy(z: Floats) -> Floats:
    """A smooth irregularity that looks the same at every scale."""
    return z * np.exp(0.07 * np.sin(6 * np.log(np.abs(z) + 1e-300)))


def rastrigin(z: Floats) -> Floats:
    return (z**2 + 10 - 10 * np.cos(2 * np.pi * z)).sum(axis=1)


ROTATED: dict[str, Objective] = {
    "sphere": lambda z: (z**2).sum(axis=1),
    "ellipsoid 1e2": lambda z: z**2 @ ramp(z, 1e2),
    "ellipsoid 1e6": lambda z: z**2 @ ramp(z, 1e6),
    "wavy discus": lambda z: 1e6 * wavy(z[:, 0]) ** 2 + (wavy(z[:, 1:]) ** 2).sum(axis=1),
    "cigar": lambda z: z[:, 0] ** 2 + 1e6 * (z[:, 1:] ** 2).sum(axis=1),
    "Rosenbrock": lambda z: np.asarray(optimize.rosen(z.T + 1)),
    "powers": lambda z: np.sqrt((np.abs(z) ** np.linspace(2, 6, z.shape[1])).sum(axis=1)),
    "ridge": lambda z: z[:, 0] ** 2 + 100 * np.linalg.norm(z[:, 1:], axis=1),
}
SEPARABLE: dict[str, Objective] = {
    "wavy ellipsoid": lambda z: wavy(z) ** 2 @ ramp(z, 1e6),
    "wavy Rastrigin": lambda z: rastrigin(wavy(z) * ramp(z, 3.0)),
}


class Finished(Exception):
    """The target is reached, or the budget is spent."""


def module(name: str, objective: Objective, dimension: int, seed: int) -> None:
    evaluator = Evaluator(Space([(-BOUND, BOUND)] * dimension), BUDGET_PER_VARIABLE * dimension)
    Run(Workflow(f"uniform {name} restart_anywhere end"), evaluator, seed).finish(objective)


def reference(method: Any, objective: Objective, dimension: int, seed: int) -> None:
    generator = np.random.default_rng(seed)
    options: Any = {"maxiter": 100_000} | ({"adaptive": True} if method == "Nelder-Mead" else {})

    def at_point(x: Floats) -> float:
        return float(objective(x[None])[0])

    while True:
        optimize.minimize(
            at_point,
            generator.uniform(-BOUND, BOUND, dimension),
            method=method,
            bounds=[(-BOUND, BOUND)] * dimension,
            tol=1e-14,
            options=options,
        )


def measure(solver: Solver, function: str, dimension: int, seed: int) -> tuple[float, float]:
    """Evaluations per variable to the target (infinite if missed), and the last gap."""
    generator = np.random.default_rng([seed, dimension])
    shift, offset = generator.uniform(-4, 4, dimension), generator.uniform(-1e3, 1e3)
    rotation = np.linalg.qr(generator.normal(size=(dimension, dimension)))[0]
    gaps: list[float] = []

    def objective(x: Floats) -> Floats:
        z = x - shift
        values = ROTATED[function](z @ rotation) if function in ROTATED else SEPARABLE[function](z)
        gaps.extend(values)
        if values.min() <= TARGET or len(gaps) >= BUDGET_PER_VARIABLE * dimension:
            raise Finished
        return values + offset

    with suppress(Finished):
        solver(objective, dimension, seed)
    return len(gaps) / dimension if min(gaps) <= TARGET else np.inf, min(gaps)


def compare(name: str, methods: list[str], functions: list[str], dimensions: list[int], seeds: int) -> Table:
    table = Table("function", "d", name, *methods)
    solvers = [partial(module, name), *(partial(reference, method) for method in methods)]
    for function in functions:
        for dimension in dimensions:
            runs = [[measure(each, function, dimension, seed) for seed in range(seeds)] for each in solvers]
            medians = np.median(runs, axis=1)
            cells = [f"{count:.0f}" if count < np.inf else f"gap {gap:.0e}" for count, gap in medians]
            table.add_row(function, str(dimension), *cells)
    return table


def main() -> None:
    console = Console()
    smooth = ["sphere", "ellipsoid 1e2", "Rosenbrock"]
    console.print(compare("quasi_newton", ["SLSQP", "L-BFGS-B"], list(ROTATED), [2, 10, 20], 5))
    console.print(compare("trust_region", ["COBYQA"], [*smooth, "ellipsoid 1e6"], [2, 5], 3))
    console.print(compare("coordinate_search", ["Powell"], list(SEPARABLE), [2, 10, 20], 5))
    console.print(compare("nelder_mead", ["Nelder-Mead"], smooth, [2, 5, 10], 9))


if __name__ == "__main__":
    main()
