"""One start of each solver that `real_problems.py` compares, on integer variables or under constraints."""

from collections.abc import Callable
from typing import Any, NamedTuple

import cma
import cmaes
import numpy as np
import optuna
from scipy import optimize

import designer
from designer.benchmarking.peers import CMA_RESTARTS, UNLIMITED
from modular_ec.compiled import Flags, Floats


class Task(NamedTuple):
    """`evaluate` charges one evaluation, and returns the value and the constraint values of a point."""

    evaluate: Callable[[Floats], tuple[float, Floats]]
    bounds: Floats
    integer: Flags
    x0: Floats | None
    budget: int

    def value(self, x: Floats) -> float:
        return self.evaluate(x)[0]

    def apart(self) -> tuple[Callable[[Floats], float], Callable[[Floats], Floats]]:
        """The objective and the constraints as two functions, which share one evaluation of each point."""
        known: dict[bytes, tuple[float, Floats]] = {}

        def both(x: Floats) -> tuple[float, Floats]:
            if (key := np.asarray(x).tobytes()) not in known:
                known[key] = self.evaluate(x)
            return known[key]

        return lambda x: both(x)[0], lambda x: both(x)[1]


Start = Callable[[Task, int], object]


def evodesigner(task: Task, seed: int, model: str | None) -> None:
    objective = task.value if task.x0 is None else task.evaluate
    options: dict[str, Any] = {"integrality": task.integer, "x0": task.x0, "model": model}
    designer.minimize(objective, task.bounds, budget=task.budget, seed=seed, **options)


def cma_options(bounds: Floats, seed: int) -> dict[str, Any]:
    """With a step size of 1, each variable starts with a deviation of a fifth of its range."""
    return {
        "bounds": bounds.T.tolist(),
        "CMA_stds": np.ptp(bounds, axis=1) / 5,
        "seed": seed,
        "verbose": -9,
        "verb_log": 0,
    }


def inner_start(bounds: Floats, seed: int) -> Callable[[], Floats]:
    generator = np.random.default_rng(seed)
    return lambda: bounds[:, 0] + np.ptp(bounds, axis=1) * generator.uniform(0.1, 0.9, len(bounds))


def _pycma_integer(task: Task, seed: int) -> None:
    options = cma_options(task.bounds, seed) | {"integer_variables": np.flatnonzero(task.integer).tolist()}
    cma.fmin2(task.value, inner_start(task.bounds, seed), 1.0, options, restarts=CMA_RESTARTS)


def _de_integer(task: Task, seed: int) -> None:
    bounds = task.bounds.tolist()
    optimize.differential_evolution(task.value, bounds, integrality=task.integer, maxiter=UNLIMITED, rng=seed)


def _optuna(task: Task, seed: int) -> None:
    def objective(trial: optuna.Trial) -> float:
        x = [
            trial.suggest_int(f"x{j:02}", int(low), int(high))
            if task.integer[j]
            else trial.suggest_float(f"x{j:02}", low, high)
            for j, (low, high) in enumerate(task.bounds.tolist())
        ]
        return task.value(np.array(x, float))

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    optuna.create_study(sampler=optuna.samplers.CmaEsSampler(with_margin=True, seed=seed)).optimize(objective)


def _cma_with_margin(task: Task, seed: int) -> None:
    """The optimiser inside Optuna's sampler, set up as there, without the study's cost for each trial."""
    low, width, dimension = task.bounds[:, 0], np.ptp(task.bounds, axis=1), len(task.bounds)
    box, steps = np.tile([0.0, 1.0], (dimension, 1)), task.integer / width
    search = cmaes.CMAwM(
        np.full(dimension, 0.5), 1 / 6, box, steps, n_max_resampling=10 * dimension, seed=seed
    )
    while not search.should_stop():
        asked = [search.ask() for _ in range(search.population_size)]
        search.tell([(raw, task.value(low + width * rounded)) for rounded, raw in asked])


def _pycma_constrained(task: Task, seed: int) -> None:
    objective, constraints = task.apart()
    options = cma_options(task.bounds, seed)
    cma.fmin_con2(objective, task.x0, 1.0, lambda x: constraints(x).tolist(), options=options)


def _de_constrained(task: Task, seed: int) -> None:
    objective, constraints = task.apart()
    limits = optimize.NonlinearConstraint(constraints, -np.inf, 0.0)
    optimize.differential_evolution(
        objective, task.bounds.tolist(), constraints=limits, x0=task.x0, maxiter=UNLIMITED, rng=seed
    )


def _slsqp(task: Task, seed: int) -> None:
    """From the given point, then from random ones. It aims 1e-9 inside, or it would end just outside."""
    objective, constraints = task.apart()
    limits = optimize.NonlinearConstraint(constraints, -np.inf, -1e-9)
    start, anywhere = np.asarray(task.x0), inner_start(task.bounds, seed)
    while True:
        optimize.minimize(
            objective, start, method="SLSQP", bounds=task.bounds.tolist(), constraints=limits, tol=1e-11
        )
        start = anywhere()


MIXED_PEERS: dict[str, Start] = {
    "pycma": _pycma_integer,
    "scipy-de": _de_integer,
    "cmaes-margin": _cma_with_margin,
}
OPTUNA: dict[str, Start] = {"optuna": _optuna}
CONSTRAINED_PEERS: dict[str, Start] = {
    "pycma": _pycma_constrained,
    "scipy-de": _de_constrained,
    "slsqp": _slsqp,
}
