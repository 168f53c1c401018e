"""`python -m service.warm_up` compiles the kernels into numba's cache, so that no user waits for them.

Each of STEPS uses one part of the product on a tiny input. A part with kernels of its own adds a step.
"""

import sys
import time
from collections import Counter
from collections.abc import Callable

import numpy as np

import designer
from designer.permutation import FlowShop, solve
from designer.planning.planner import load_kernels
from designer.problems.wide import Distribution
from designer.training import rollouts
from modular_ec import Workflow, catalogue
from modular_ec.compiled import Floats
from modular_ec.grammar import Position

BOX = [(-1.0, 1.0)] * 3
BUDGET = 1500
TRAINING_PROBLEMS = 100


def _rugged(x: Floats) -> Floats:
    return (np.cumsum(x - 0.3, axis=1) ** 2 - np.cos(9 * x)).sum(axis=1)


def _designs() -> None:
    for rows in (12, 1000):
        x = np.random.default_rng(0).uniform(-1, 1, (rows, len(BOX)))
        designer.design(x, _rugged(x), BOX, budget=BUDGET)
    for options in ({}, {"noisy": True}, {"integrality": [1, 0, 0]}, {"constraints": lambda x: x[0]}):
        designer.minimize(_rugged, BOX, budget=BUDGET, seed=0, vectorized=True, **options)


def _modules() -> None:
    """Writes workflows from the modules used least so far, until each has been in one."""
    generator, uses = np.random.default_rng(0), Counter[str]()
    while len(uses) < len(catalogue.modules()):
        position, names = Position(), []
        while not position.is_complete:
            module = min(
                catalogue.legal_next(position), key=lambda each: (uses[each.name], generator.random())
            )
            uses[module.name] += 1
            names.append(module.name)
            position = position.after(module)
        designer.minimize(_rugged, BOX, budget=BUDGET, seed=0, vectorized=True, design=Workflow(names))


def _training_problems() -> None:
    rollouts.validate(None, Distribution(budget_cap=200), range(TRAINING_PROBLEMS))


def _fronts() -> None:
    for count in (2, 3):
        designer.pareto(
            lambda x, m: x[:m] ** 2, BOX, args=(count,), n_objectives=count, budget=BUDGET, seed=0
        )


def _orders() -> None:
    space = designer.Permutation(8)
    designer.minimize(lambda order: order[0], space, budget=200, seed=0)
    designer.pareto(lambda order: order[:2], space, n_objectives=2, budget=200, seed=0)


def _flow_shops() -> None:
    """The default anneals, and the published approaches explore neighbourhoods."""
    times = np.random.default_rng(0).integers(1, 99, (8, 3))
    for approach in ("default", "ndom"):
        solve(FlowShop(times), budget=BUDGET, seed=0, settings=approach)
    solve(FlowShop(times[:3]), budget=BUDGET, seed=0)  # So few orders are all listed.


STEPS: dict[str, Callable[[], None]] = {
    "designs": _designs,
    "modules": _modules,
    "training problems": _training_problems,
    "fronts": _fronts,
    "orders": _orders,
    "flow shops": _flow_shops,
    "planning": load_kernels,
}


def main() -> None:
    for name, step in STEPS.items():
        began = time.process_time()
        step()
        print(f"{name}: {time.process_time() - began:.0f} s", file=sys.stderr)


if __name__ == "__main__":
    main()
