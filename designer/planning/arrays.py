"""How the planner's kernels are compiled, and the flat arrays that they work on.

The kernels take tuples of dozens of arrays. They allocate nothing, so numba's reference counting, which
would cost more than their work, is off. Indices are unsigned, which spares the check for negative ones.
"""

from collections.abc import Iterable, Sequence, Sized
from itertools import accumulate, chain
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import NDArray

from modular_ec.compiled import Function
from modular_ec.kernel_cache import KernelCache

Indices = NDArray[np.uint32]
Records = NDArray[Any]
Record = np.void
Whole = int | np.integer[Any]

NONE = 2**32 - 1
INFINITE = 2**31 - 1
CAP = 2**29
"""Finite heuristic values stop growing here."""


def lean_kernel(function: Function, **options: Any) -> Function:
    options |= {"_nrt": False, "no_cfunc_wrapper": True}
    compiled = numba.njit(error_model="numpy", **options)(function)
    compiled._cache = KernelCache(function)  # numba's own fails where no folder can be written to.
    return cast(Function, compiled)


def inner_kernel(function: Function) -> Function:
    """For kernels alone: Python cannot call it, which saves much of the time to compile it."""
    return lean_kernel(function, no_cpython_wrapper=True)


def inlined_kernel(function: Function) -> Function:
    """An inner kernel that becomes part of its callers."""
    return lean_kernel(function, no_cpython_wrapper=True, forceinline=True)


def record(indices: str = "", integers: str = "", floats: str = "") -> np.dtype[Any]:
    """A record type with the named fields, of 32 unsigned bits, 64 signed bits, and double precision."""
    kinds = ((floats, np.float64), (integers, np.int64), (indices, np.uint32))
    return np.dtype([(name, kind) for names, kind in kinds for name in names.split()], align=True)


def indices(values: Iterable[int]) -> Indices:
    return np.fromiter(values, np.uint32)


def starts(rows: Iterable[Sized]) -> Indices:
    """Row k of the rows laid end to end reaches from `starts[k]` to `starts[k + 1]`."""
    return indices(accumulate(map(len, rows), initial=0))


def ragged(rows: Sequence[Sequence[int]]) -> tuple[Indices, Indices]:
    return starts(rows), indices(chain.from_iterable(rows))
