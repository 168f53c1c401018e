"""`minimize` and `pareto`: optimise a function with one objective, or with several."""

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
from designer.standings import FRONT_SIZE
from designer.workers import Workers, concurrency_of

_FIXED_SETTINGS = ("domain", "objectives", "maximize", "noisy", "x0", "design", "samples")
_ARGUMENTS = {"domain": "bounds", "objectives": "n_objectives"}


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
            and `Categorical`, and then `x` is a dict; or a `Permutation`, and then `x` is an order.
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
    optimizer = Optimizer(
        bounds,
        budget=budget,
        seed=seed,
        x0=x0,
        samples=_with_constraints(samples, constraints, bounds, integrality, 1),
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


def pareto(
    fun: Callable[..., Any],
    bounds: Any,
    *,
    n_objectives: int,
    budget: int,
    seed: int | None = None,
    front_size: int | None = FRONT_SIZE,
    x0: Any = None,
    args: Sequence[Any] = (),
    samples: Sequence[Any] | None = None,
    integrality: ArrayLike | None = None,
    constraints: Any = None,
    maximize: bool | Sequence[bool] = False,
    vectorized: bool = False,
    workers: Workers = 1,
    concurrency: int | None = None,
    asynchronous: bool = False,
    time_limit: float | None = None,
    callback: Callable[[Result], object] | None = None,
    checkpoint: FilePath | None = None,
    model: ModelChoice = None,
) -> Result:
    """Find the best trade-offs among the `n_objectives` values of `fun(x, *args)`, in `budget` evaluations.

    The arguments are those of `minimize`, except:

    Args:
        fun: Returns a number for each objective, or a pair of these and constraint values.
            A tuple of two numbers is two objectives. If any is NaN or infinite, the evaluation failed.
        front_size: The most points to return, spread evenly over the front. None returns all.
        samples: As in `minimize`, with y of shape (n, n_objectives).
        maximize: One flag for all objectives, or one for each.
        vectorized: `fun` maps n points to an (n, n_objectives) array, or to a tuple of its columns.

    Returns:
        As `minimize`, but `x` (k, d) and `fun` (k, n_objectives) hold the feasible points that no other
        evaluation dominates, from the best in the first objective on. With names, `x` is a list of dicts.
    """
    if (objectives := inputs.checked_objectives(n_objectives)) == 1:
        raise ValueError("n_objectives must be at least 2; for one objective, use designer.minimize")
    optimizer = Optimizer(
        bounds,
        n_objectives=objectives,
        budget=budget,
        seed=seed,
        x0=x0,
        samples=_with_constraints(samples, constraints, bounds, integrality, objectives),
        integrality=integrality,
        maximize=maximize,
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
        time_limit=time_limit,
        callback=callback,
        front_size=front_size,
    )


def resumed(fresh: Optimizer, path: Path, model: ModelChoice, *, same_seed: bool) -> Optimizer:
    """The run in the file if there is one, with `fresh`'s budget, else `fresh`. It keeps the file updated."""
    optimizer = fresh
    if path.exists() and not _is_false_start(saved := Optimizer.load(path, model=model), fresh):
        optimizer, stored, asked = saved, saved.configuration.to_dict(), fresh.configuration.to_dict()
        for name in (*_FIXED_SETTINGS, *["seed"] * same_seed):
            if stored[name] != asked[name]:
                raise ValueError(
                    f"{path} holds a run with another value of {_ARGUMENTS.get(name, name)}; "
                    "repeat it, or use another file"
                )
        if fresh.budget < optimizer.budget:
            raise ValueError(
                f"{path} holds a run with a budget of {optimizer.budget}, which can only be raised"
            )
        if fresh.budget > optimizer.budget:
            optimizer.extend(fresh.budget - optimizer.budget)
    optimizer.save(path, keep_updated=True)
    return optimizer


def _is_false_start(saved: Optimizer, fresh: Optimizer) -> bool:
    """Whether the saved run had the wrong number of objectives, and so ended without a result to keep."""
    old, new = saved.configuration, fresh.configuration
    is_same_space = old.domain.to_dict() == new.domain.to_dict()
    return (
        is_same_space
        and old.objectives != new.objectives
        and not (saved.progress().nfev or len(old.samples.x))
    )


def _with_constraints(
    samples: Sequence[Any] | None,
    constraints: Any,
    bounds: Any,
    integrality: ArrayLike | None,
    objectives: int,
) -> Sequence[Any] | None:
    """Samples of (X, y) alone get their constraint values computed, in the rows that will be kept."""
    if samples is None or not (checks := Constraints(constraints)):
        return samples
    domain = Domain(bounds, integrality)
    kept = inputs.checked_samples(samples, domain, objectives)
    if kept.constraints.size or not len(kept.x):
        return samples
    values = np.array([checks(point) for point in domain.points(kept.x)])
    rows = domain.rows(samples[0])
    table = np.full((len(rows), values.shape[1]), np.nan)
    table[domain.space.allows(rows).all(axis=1)] = values
    return samples[0], samples[1], table
