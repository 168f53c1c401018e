"""The one way that this project compiles a kernel, and the array types that kernels take."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call and cache on disk. Division by zero gives inf or NaN, as in numpy."""
    return cast(Function, numba.njit(cache=True, error_model="numpy")(function))


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that dot products use vector instructions."""
    compiler = numba.njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract"})
    return cast(Function, compiler(function))
