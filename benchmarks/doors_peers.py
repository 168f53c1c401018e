"""Other optimisers on the same problems, in the form that their meters take."""

import sys
import time
from functools import partial
from typing import Any

import doors_inputs as inputs
import numpy as np
from doors_meters import Call

POPULATION = 100
STEP = 2.0


def pycma(budget: int, d: int, vectorized: bool = False) -> Call:
    """IPOP-CMA-ES. It ends the generation that passes the budget."""
    import cma

    fun = inputs.objective(d)
    options = {"bounds": [-inputs.BOUND, inputs.BOUND], "maxfevals": budget, "seed": 1, "verbose": -9}
    at_once = (lambda points: fun(np.array(points)).tolist()) if vectorized else None
    return partial(cma.fmin2, fun, np.zeros(d), STEP, options, restarts=9, parallel_objective=at_once)


def _pymoo(algorithm: Any, fun: inputs.Objective, budget: int, **shape: Any) -> Call:
    from pymoo.core.problem import Problem
    from pymoo.optimize import minimize

    class Vectorised(Problem):
        def _evaluate(self, x: np.ndarray, out: dict[str, Any], *args: object, **kwargs: object) -> None:
            out["F"] = fun(x)

    return partial(minimize, Vectorised(**shape), algorithm, ("n_eval", budget), seed=1)


def nsga2(budget: int, d: int, m: int) -> Call:
    from pymoo.algorithms.moo.nsga2 import NSGA2

    shape = {"n_var": d, "n_obj": m, "xl": -inputs.BOUND, "xu": inputs.BOUND}
    return _pymoo(NSGA2(POPULATION), inputs.objective(d, m), budget, **shape)


def order_ga(budget: int, n: int) -> Call:
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.operators.crossover.ox import OrderCrossover
    from pymoo.operators.mutation.inversion import InversionMutation
    from pymoo.operators.sampling.rnd import PermutationRandomSampling

    algorithm = GA(
        POPULATION, PermutationRandomSampling(), crossover=OrderCrossover(), mutation=InversionMutation()
    )
    return _pymoo(algorithm, inputs.waiting, budget, n_var=n, xl=0, xu=n - 1, vtype=int)


def shop_nsga2(budget: int, jobs: int, machines: int) -> Call:
    """It calls our compiled evaluator."""
    import flowshop_nsga2

    return partial(flowshop_nsga2.nsga2, inputs.shop_times(jobs, machines), budget)


def optuna_study(budget: int, d: int, m: int = 1, is_stored: bool = False) -> Call:
    """Its CMA-ES sampler, or NSGA-II for several objectives. A stored study is kept in SQLite."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.CmaEsSampler if m == 1 else optuna.samplers.NSGAIISampler

    def objective(trial: optuna.Trial) -> Any:
        x = [trial.suggest_float(f"x{index}", -inputs.BOUND, inputs.BOUND) for index in range(d)]
        return inputs.objective(d, m)(np.array(x)).tolist()

    def call() -> None:
        storage = f"sqlite:///{time.time_ns()}.db" if is_stored else None
        study = optuna.create_study(storage=storage, sampler=sampler(seed=1), directions=["minimize"] * m)
        study.optimize(objective, budget)

    return call


def optuna_help(_: int) -> list[Any]:
    return [sys.executable, "-c", "from optuna.cli import main; main()", "--help"]
