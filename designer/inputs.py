"""Users' seeds, objectives and samples, checked before any evaluation."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from designer.domain import Domain, as_numbers
from designer.objective import SEVERAL_OBJECTIVES
from modular_ec.compiled import Floats
from modular_ec.evaluator import checked_count

MOST_OBJECTIVES = 50
MOST_WORKERS = 10_000


class Samples(NamedTuple):
    """Rows (n, d), values (n,) or (n, objectives), constraint values (n, k), and notes on what was tidied."""

    x: Floats
    y: Floats
    constraints: Floats
    notes: list[str]


def checked_seed(seed: object) -> int:
    """The seed, or for None a fresh one, which the result then reports."""
    if seed is None:
        return int(np.random.default_rng().integers(2**53))
    if isinstance(seed, bool) or not isinstance(seed, Integral) or int(seed) < 0:
        raise ValueError(f"seed must be a whole number of at least 0, or None, not {seed!r}")
    return int(seed)


def checked_objectives(count: object) -> int:
    if (objectives := checked_count(count, "n_objectives")) > MOST_OBJECTIVES:
        raise ValueError(f"{objectives} objectives are more than the limit of {MOST_OBJECTIVES}")
    return objectives


def checked_workers(count: object, name: str = "workers") -> int:
    if (workers := checked_count(count, name)) > MOST_WORKERS:
        raise ValueError(f"{name} is {workers:,}, which is more than the limit of {MOST_WORKERS:,}")
    return workers


def checked_maximize(maximize: Any, objectives: int) -> bool | list[bool]:
    """A flag for one objective, and a list of flags for several."""
    flags = np.array(maximize, object)
    if flags.shape not in ((), (objectives,)) or any(flag not in (True, False, None) for flag in flags.flat):
        each = f", or one of these for each of the {objectives} objectives" * (objectives > 1)
        raise ValueError(f"maximize must be True or False{each}, not {maximize!r:.100}")
    return np.resize(flags.astype(bool), value_shape(objectives)).tolist()


def checked_front_size(size: object) -> int | None:
    return None if size is None else checked_count(size, "front_size")


def value_shape(objectives: int) -> tuple[int, ...]:
    """Of one point's result. One objective has plain numbers, as in scipy."""
    return () if objectives == 1 else (objectives,)


def checked_samples(samples: Any, domain: Domain, objectives: int = 1) -> Samples:
    """`samples` is None, (X, y) or (X, y, constraint values). Rows outside the space are left out."""
    shape = value_shape(objectives)
    if samples is None:
        return Samples(np.empty((0, domain.width)), np.empty((0, *shape)), np.empty((0, 0)), [])
    if not isinstance(samples, tuple | list) or len(samples) not in (2, 3):
        raise ValueError("samples must be (X, y), or (X, y, constraint values)")
    x, y = domain.rows(samples[0]), as_numbers(samples[1], "y")
    if y.shape not in ((len(x), *shape), (len(x), objectives)) and (len(x) or y.size):
        wanted = "one value" if objectives == 1 else f"{objectives} values"
        hint = SEVERAL_OBJECTIVES * (objectives == 1 and y.ndim == 2 and len(y) == len(x))
        raise ValueError(
            f"y has shape {y.shape}, but needs {wanted} for each of the {len(x)} rows of x{hint}"
        )
    constraints = as_numbers(samples[2], "constraints") if len(samples) == 3 else np.empty((len(x), 0))
    if constraints.ndim not in (1, 2) or len(constraints) != len(x):
        raise ValueError(
            f"constraints has shape {constraints.shape}, but needs a row for each of x's {len(x)}"
        )
    y, constraints = y.reshape(-1, *shape), constraints[:, None] if constraints.ndim == 1 else constraints
    allowed = domain.space.allows(x)
    kept = allowed.all(axis=1)
    if kept.all():
        return Samples(x, y, constraints, [])
    row, column = np.argwhere(~allowed)[0]
    example = f"in row {row}, {domain.describe_fault(x[row], column)}"
    if not kept.any():
        raise ValueError(f"no row of x lies in the search space: {example}")
    dropped = np.count_nonzero(~kept)
    note = f"{dropped} of {len(x)} rows lie outside the search space and were left out ({example})."
    return Samples(x[kept], y[kept], constraints[kept], [note])
