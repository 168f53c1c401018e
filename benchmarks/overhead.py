"""CPU time per evaluation, beside a peer's in the same run. Objectives are called one point at a time.

designed    `designer.minimize` and pycma on six of BBOB's functions at d = 10, less the objective's own time
dimensions  the same on one function, from d = 2 to 1,000
fixed       the CMA-ES preset and modcma's C++, on an ellipsoid in Python whose time is included
modules     each strategy and local search as the whole design, beside what its `microseconds` says,
            which leaves out about 0.6 µs that an evaluation costs under any design

Run: OMP_NUM_THREADS=1 python benchmarks/overhead.py [PART ...]
"""

import contextlib
import sys
import time
from collections.abc import Callable
from functools import partial

import cma
import cocoex
import numpy as np

import designer
from modular_ec import Workflow, catalogue
from modular_ec.compiled import Floats
from modular_ec.module import Role
from modular_ec.module_types import Operator

FUNCTIONS = (2, 8, 13, 15, 17, 21)
BOUND, STEP = 5.0, 2.0
MOST_EVALUATIONS = 20_000
"""Runs in many variables are planned for 2000·d evaluations, and stopped here."""
BRANCHES = {
    Role.STRATEGY: "size_log {} clip replace_all",
    Role.MODEL_STRATEGY: "size_2log {}",
    Role.LOCAL_SEARCH: "{}",
}

Objective = Callable[[Floats], float]
Solver = Callable[[Objective, int, int], object]


class Enough(BaseException):
    pass


def designed(objective: Objective, dimension: int, budget: int, design: Workflow | str | None = None) -> None:
    designer.minimize(objective, [(-BOUND, BOUND)] * dimension, budget=budget, seed=1, design=design)


def preset(objective: Objective, dimension: int, budget: int) -> None:
    designed(objective, dimension, budget, "CMA-ES")


def pycma_options(budget: int) -> dict[str, object]:
    return {"bounds": [-BOUND, BOUND], "maxfevals": budget, "seed": 1, "verbose": -9}


def bipop(objective: Objective, dimension: int, budget: int) -> None:
    cma.fmin2(objective, np.ones(dimension), STEP, pycma_options(budget), restarts=9, bipop=True)


def lq(objective: Objective, dimension: int, budget: int) -> None:
    cma.fmin_lq_surr2(objective, np.ones(dimension), STEP, pycma_options(budget), restarts=9)


def modcma(objective: Objective, dimension: int, budget: int) -> None:
    from modcma import c_maes

    c_maes.utils.set_seed(1)
    modules = c_maes.Modules()
    modules.restart_strategy = c_maes.options.RestartStrategy.RESTART
    modules.bound_correction = c_maes.options.CorrectionMethod.SATURATE
    box = np.full(dimension, BOUND)
    settings = c_maes.Settings(dimension, modules, budget=budget, sigma0=STEP, lb=-box, ub=box)
    c_maes.ModularCMAES(c_maes.Parameters(settings)).run(objective)


def overhead(solver: Solver, function: Objective, dimension: int, budget: int) -> float:
    """In µs, without the function's own time."""
    points: list[Floats] = []

    def objective(x: Floats) -> float:
        if len(points) >= MOST_EVALUATIONS:
            raise Enough
        points.append(x)
        return function(x)

    began = time.process_time()
    with contextlib.suppress(Enough):
        solver(objective, dimension, budget)
    solved, evaluated = time.process_time(), points.copy()
    points.clear()
    for x in evaluated:
        objective(x)
    return 1e6 * ((solved - began) - (time.process_time() - solved)) / len(evaluated)


def warm_overhead(function: Objective, dimension: int, budget: int) -> float:
    overhead(designed, function, dimension, budget)  # Loads the kernels.
    return overhead(designed, function, dimension, budget)


def valley(x: Floats) -> float:
    """Not smooth, so that no searcher is done at once."""
    return float(np.abs((x - 1.0).cumsum()).sum())


def compare_designed() -> None:
    problems = [cocoex.BareProblem("bbob", function, 10, 7) for function in FUNCTIONS]
    for name, peer, budget in [("BIPOP-CMA-ES", bipop, 20_000), ("lq-CMA-ES", lq, 2000)]:
        ours = np.array([warm_overhead(problem, 10, budget) for problem in problems])
        theirs = np.array([overhead(peer, problem, 10, budget) for problem in problems])
        print(f"{budget // 10}·d, µs an evaluation on f{', f'.join(map(str, FUNCTIONS))}")
        print(f"  evodesigner  {ours.round(1)}  mean {ours.mean():.1f}")
        print(
            f"  {name:12} {theirs.round(1)}  mean {theirs.mean():.1f}; ratio {ours.sum() / theirs.sum():.3f}"
        )


def compare_dimensions() -> None:
    for d in (2, 5, 20, 30, 50, 100, 200, 1000):
        ours, theirs = warm_overhead(valley, d, 2000 * d), overhead(bipop, valley, d, 2000 * d)
        print(f"d = {d:4}: evodesigner {ours:6.1f} µs, BIPOP-CMA-ES {theirs:6.1f}; ratio {ours / theirs:.2f}")


def whole_time(solver: Solver, dimension: int) -> float:
    weights, budget = np.logspace(0, 6, dimension), 2000 * dimension
    began = time.process_time()
    solver(lambda x: float(weights @ (x * x)), dimension, budget)
    return 1e6 * (time.process_time() - began) / budget


def compare_fixed() -> None:
    for d in (10, 50):
        ours, theirs = np.min([[whole_time(each, d) for each in (preset, modcma)] for _ in range(5)], axis=0)
        print(f"d = {d}: CMA-ES preset {ours:.2f} µs, modcma {theirs:.2f}; ratio {ours / theirs:.2f}")


def compare_modules() -> None:
    dimensions = (2, 5, 10, 20, 30, 50, 100)
    print(f"{'µs (stated) at d =':18}", *(f"{d:15}" for d in dimensions))
    for module in catalogue.modules():
        if issubclass(module, Operator) and module.role in BRANCHES:
            workflow = Workflow(f"uniform {BRANCHES[module.role].format(module.name)} ipop end")
            solver = partial(designed, design=workflow)
            overhead(solver, valley, 5, 2000)  # Loads the kernels.
            pairs = [(overhead(solver, valley, d, 4000), module().microseconds(d)) for d in dimensions]
            print(f"{module.name:18}", *(f"{measured:7.1f} ({stated:5.1f})" for measured, stated in pairs))


PARTS = {
    "designed": compare_designed,
    "dimensions": compare_dimensions,
    "fixed": compare_fixed,
    "modules": compare_modules,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
