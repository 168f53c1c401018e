"""`minimize`: design an optimiser for a function, and run it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from designer import inputs
from designer.constraints import Constraints
from designer.designs import DesignChoice
from designer.domain import Domain
from designer.optimizer import FilePath, Optimizer
from designer.policies.model import ModelChoice
from designer.results import Result
from designer.workers import Workers, concurrency_of


def minimize(
    fun: Callable[..., Any],
    bounds: Any,
    *,
    budget: int,
    seed: int | None = None,
    x0: Any = None,
    args: Sequence[Any] = (),
    samples: Sequence[Any] | None = None,
    design: DesignChoice = None,
    integrality: ArrayLike | None = None,
    constraints: Any = None,
    maximize: bool = False,
    noisy: bool = False,
    vectorized: bool = False,
    workers: Workers = 1,
    concurrency: int | None = None,
    asynchronous: bool = False,
    target: float | None = None,
    time_limit: float | None = None,
    callback: Callable[[Result], object] | None = None,
    checkpoint: FilePath | None = None,
    model: ModelChoice = None,
) -> Result:
    """Minimise `fun(x, *args)` with `budget` evaluations, the landscape sample included.

    Args:
        fun: Returns a number, or a pair of a number and constraint values (met where at most 0).
            NaN, an infinite value or an exception is a failed evaluation, which ranks last.
        bounds: (low, high) pairs or `scipy.optimize.Bounds`; or a mapping from names to `Real`, `Integer`
            and `Categorical`, and then `x` is a dict.
        seed: Repeats a run. If None, one is drawn and reported in the result.
        x0: The first point to evaluate.
        samples: (X, y) or (X, y, constraint values) that you already have. They cost nothing.
        design: A `Design` to run; or a `modular_ec.Workflow` or a preset's name, which run as written.
        integrality: For bounds in pairs, a flag for each variable that is an integer.
        constraints: One or several of: scipy's dicts and constraint objects, functions with g(x) <= 0.
        noisy: Points may be evaluated again, and the end of the budget tests a few candidates for `x`.
        vectorized: `fun` maps an (n, d) array, or a dict of columns, to (n,) values.
        workers: A number of processes (-1 for all cores), or a `concurrent.futures.Executor`.
        concurrency: How many evaluations to run at once; by default, the number of workers.
        asynchronous: Give a worker a new point as soon as it is free. A seed then no longer repeats a run.
        target: Stop at a feasible value as good as this.
        time_limit: Start no evaluation after this many seconds.
        callback: Gets `x`, `fun`, `maxcv` and `nfev` after each batch; True or StopIteration ends the run.
        checkpoint: A file that every result is written to at once. If it exists, the run goes on from it.
        model: The folder of a model that `evodesigner train` made, in place of the shipped one.

    Returns:
        An `OptimizeResult` with `x`, `fun`, `success`, `message`, `nfev`, `nfail`, `nit`, `maxcv`, `seed`,
        `design`, `explanation` and `history`. After Ctrl-C, it holds the run so far.
    """
    if samples is not None and (checks := Constraints(constraints)):
        samples = _with_constraints(samples, Domain(bounds, integrality), checks)
    optimizer = Optimizer(
        bounds,
        budget=budget,
        seed=seed,
        x0=x0,
        samples=samples,
        design=design,
        integrality=integrality,
        maximize=maximize,
        noisy=noisy,
        workers=concurrency_of(workers, concurrency),
        model=model,
    )
    if checkpoint is not None:
        optimizer = resumed(optimizer, Path(checkpoint), model, same_seed=seed is not None)
    return optimizer.minimize(
        fun,
        args=args,
        constraints=constraints,
        vectorized=vectorized,
        workers=workers,
        concurrency=concurrency,
        asynchronous=asynchronous,
        target=target,
        time_limit=time_limit,
        callback=callback,
    )


def resumed(fresh: Optimizer, path: Path, model: ModelChoice, *, same_seed: bool) -> Optimizer:
    """The run in the file if there is one, with `fresh`'s budget, else `fresh`. It keeps the file updated."""
    optimizer = fresh
    if path.exists():
        optimizer = Optimizer.load(path, model=model)
        stored, asked = optimizer.configuration.to_dict(), fresh.configuration.to_dict()
        for name in ("domain", "maximize", "noisy", "x0", "design", "samples", *["seed"] * same_seed):
            if repr(stored[name]) != repr(asked[name]):  # As text, NaN equals NaN.
                setting = "bounds" if name == "domain" else name
                raise ValueError(
                    f"{path} holds a run with another value of {setting}; repeat it, or use another file"
                )
        if fresh.budget < optimizer.budget:
            raise ValueError(
                f"{path} holds a run with a budget of {optimizer.budget}, which can only be raised"
            )
        if fresh.budget > optimizer.budget:
            optimizer.extend(fresh.budget - optimizer.budget)
    optimizer.save(path, keep_updated=True)
    return optimizer


def _with_constraints(samples: Sequence[Any], domain: Domain, constraints: Constraints) -> Sequence[Any]:
    """Samples of (X, y) alone get their constraint values computed, in the rows that will be kept."""
    kept = inputs.checked_samples(samples, domain)
    if kept.constraints.size or not len(kept.x):
        return samples
    values = np.array([constraints(point) for point in domain.points(kept.x)])
    rows = domain.rows(samples[0])
    table = np.full((len(rows), values.shape[1]), np.nan)
    table[domain.space.allows(rows).all(axis=1)] = values
    return samples[0], samples[1], table
