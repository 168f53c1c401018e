"""The optimisers that we compare against. Each function is one start; the meter ends or repeats it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize

from designer.benchmarking.meter import Meter, Solve
from designer.extras import needing
from modular_ec.compiled import Floats

with needing("bench"):
    import cma
    import minionpy

FAILED_VALUE = 1e100  # what a peer sees in place of NaN or +inf, which not all of them can rank
UNLIMITED = 10**9

# pycma wants variables of like scale, so it searches COCO's box, with the start and step size usual there.
CMA_HALF_WIDTH = 5.0
CMA_START_HALF_WIDTH = 4.0
CMA_STEP_SIZE = 2.0
CMA_RESTARTS = 9


def _values(meter: Meter, points: ArrayLike) -> Floats:
    return np.fmin(meter(points), FAILED_VALUE)


def _one_point(meter: Meter) -> Callable[[Floats], float]:
    return lambda point: float(_values(meter, point[None])[0])


def _cma_arguments(meter: Meter, seed: int) -> tuple[Any, ...]:
    """The objective, start, step size and options that pycma's front ends take."""
    centre = meter.bounds.mean(axis=1)
    scale = np.ptp(meter.bounds, axis=1) / (2 * CMA_HALF_WIDTH)
    objective = _one_point(meter)
    generator = np.random.default_rng(seed)
    return (
        lambda point: objective(centre + scale * point),
        lambda: generator.uniform(-CMA_START_HALF_WIDTH, CMA_START_HALF_WIDTH, len(centre)),
        CMA_STEP_SIZE,
        {"bounds": [-CMA_HALF_WIDTH, CMA_HALF_WIDTH], "seed": seed, "verbose": -9, "verb_log": 0},
    )


def _bipop_cma_es(meter: Meter, seed: int) -> None:
    cma.fmin2(*_cma_arguments(meter, seed), restarts=CMA_RESTARTS, bipop=True)


def _lq_cma_es(meter: Meter, seed: int) -> None:
    cma.fmin_lq_surr2(*_cma_arguments(meter, seed), restarts=CMA_RESTARTS)


def _differential_evolution(meter: Meter, seed: int) -> None:
    optimize.differential_evolution(_one_point(meter), meter.bounds.tolist(), maxiter=UNLIMITED, rng=seed)


def _dual_annealing(meter: Meter, seed: int) -> None:
    optimize.dual_annealing(_one_point(meter), meter.bounds.tolist(), rng=seed)


def _slsqp(meter: Meter, seed: int) -> None:
    start = np.random.default_rng(seed).uniform(*meter.bounds.T)
    # The default tolerance, 1e-6, would stop it short of the last targets.
    optimize.minimize(
        _one_point(meter),
        start,
        method="SLSQP",
        bounds=meter.bounds.tolist(),
        options={"ftol": 1e-11, "maxiter": 1000},
    )


def _minion(algorithm: str, meter: Meter, seed: int) -> None:
    minionpy.Minimizer(
        lambda points: _values(meter, points).tolist(),
        [(low, high) for low, high in meter.bounds.tolist()],
        algo=algorithm,
        maxevals=meter.remaining,
        seed=seed,
    ).optimize()


PEERS: dict[str, Solve] = {
    "bipop-cma-es": _bipop_cma_es,
    "lq-cma-es": _lq_cma_es,
    "scipy-de": _differential_evolution,
    "dual-annealing": _dual_annealing,
    "slsqp": _slsqp,
    "arrde": partial(_minion, "ARRDE"),
    "rdex": partial(_minion, "RDEX"),
    "l-shade": partial(_minion, "LSHADE"),
    "rcmaes": partial(_minion, "RCMAES"),
}
