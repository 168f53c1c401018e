"""The flat arrays that the planner's kernels work on.

The kernels take tuples of dozens of arrays. They allocate nothing, so numba's reference counting, which
would cost more than their work, is off. Indices are unsigned, which spares the check for negative ones.
"""

from collections.abc import Iterable, Sequence, Sized
from itertools import accumulate, chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.uint32]
Records = NDArray[Any]
Record = np.void
Whole = int | np.integer[Any]

NONE = 2**32 - 1
INFINITE = 2**31 - 1
CAP = 2**29
"""Finite heuristic values stop growing here."""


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
