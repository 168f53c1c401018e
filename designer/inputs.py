"""Users' seeds and samples, checked before any evaluation."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from designer.domain import Domain, as_numbers
from modular_ec.compiled import Floats


class Samples(NamedTuple):
    """Rows (n, d), their values (n,) and their constraint values (n, m), with notes on what was tidied."""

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


def checked_samples(samples: Any, domain: Domain) -> Samples:
    """`samples` is None, (X, y) or (X, y, constraint values). Rows outside the space are left out."""
    if samples is None:
        return Samples(np.empty((0, domain.width)), np.empty(0), np.empty((0, 0)), [])
    if not isinstance(samples, tuple | list) or len(samples) not in (2, 3):
        raise ValueError("samples must be (X, y), or (X, y, constraint values)")
    x, y = domain.rows(samples[0]), as_numbers(samples[1], "y")
    if y.shape not in ((len(x),), (len(x), 1)):
        raise ValueError(f"y has shape {y.shape}, but needs one value for each of the {len(x)} rows of x")
    constraints = as_numbers(samples[2], "constraints") if len(samples) == 3 else np.empty((len(x), 0))
    if constraints.ndim not in (1, 2) or len(constraints) != len(x):
        raise ValueError(
            f"constraints has shape {constraints.shape}, but needs a row for each of x's {len(x)}"
        )
    y, constraints = y.reshape(-1), constraints[:, None] if constraints.ndim == 1 else constraints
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
