"""Run the local search on a problem that has a compiled evaluator."""

from dataclasses import dataclass, replace

import numpy as np

from designer.inputs import checked_seed
from designer.permutation.problems import OrderProblem
from modular_ec.compiled import Floats, Integers
from modular_ec.multiobjective.pareto import non_dominated
from modular_ec.permutation.compiled_run import CompiledRun
from modular_ec.permutation.loop import OuterLoop
from modular_ec.permutation.settings import Settings, settings_from


@dataclass(frozen=True)
class Front:
    """The non-dominated orders, one for each distinct row of `costs`, by rising first objective."""

    orders: Integers
    costs: Floats
    evaluations: int
    seed: int
    is_exact: bool  # Every order was evaluated, and no bound on the archive dropped one.


def solve(
    problem: OrderProblem, *, budget: int, seed: int | None = None, settings: Settings | str = "default"
) -> Front:
    """Search with exactly `budget` evaluations; with fewer if that is enough to try every order.

    `settings` is a `Settings` or a name in `APPROACHES`. Without a `seed`, one is drawn and reported.
    """
    seed = checked_seed(seed)
    run = start_run(problem, budget, seed, settings_from(settings))
    run.finish()
    return front_of(problem, run, seed)


def start_run(problem: OrderProblem, budget: int, seed: int, settings: Settings) -> CompiledRun:
    if not isinstance(problem, OrderProblem):
        raise TypeError(
            f"expected a FlowShop, TravellingSalesman or QuadraticAssignment, not {type(problem).__name__}"
        )
    settings = replace(settings, moves=settings.moves or problem.moves)
    return CompiledRun(
        OuterLoop(problem.size, problem.objectives, budget, seed, settings), problem.evaluator()
    )


def front_of(problem: OrderProblem, run: CompiledRun, seed: int) -> Front:
    orders = run.loop.front.orders
    costs = problem.costs(orders)
    rows = non_dominated(costs)
    rows = rows[np.lexsort(costs[rows].T[::-1])]
    is_exact = bool(run.listing) and run.loop.settings.bound == "unbounded"
    return Front(orders[rows], costs[rows], run.spent, seed, is_exact)
