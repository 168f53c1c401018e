"""The one way that this project compiles a kernel, and the array types that kernels take."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.registry import CPUDispatcher
from numpy.typing import NDArray

from modular_ec.kernel_cache import KernelCache, copy_of

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first call and cache on disk. Division by zero gives inf or NaN, as in numpy."""
    return _compiled(function, reorders_sums=False, allocates=True)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that dot products use vector instructions."""
    return _compiled(function, reorders_sums=True, allocates=True)


def lean_kernel(function: Function) -> Function:
    """A summing kernel that neither makes nor returns an array, and so need not count references to any.

    With a state of many arrays, the counting takes more time to run and to compile than the arithmetic.
    """
    return _compiled(function, reorders_sums=True, allocates=False)


def ordered_lean_kernel(function: Function) -> Function:
    """A lean kernel that keeps its sums in order, for code that tests them for equality."""
    return _compiled(function, reorders_sums=False, allocates=False)


def inlined_kernel(function: Function) -> Function:
    """An ordered lean kernel that becomes part of its callers."""
    return _compiled(function, reorders_sums=False, allocates=False, is_inlined=True)


def _compiled(
    function: Function, *, reorders_sums: bool, allocates: bool, is_inlined: bool = False
) -> Function:
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    # An option that is left out would be inherited from whichever caller is compiled first.
    options = {
        "nopython": True,
        "error_model": "numpy",
        "fastmath": {"reassoc", "contract"} if reorders_sums else False,
        "_nrt": allocates,
        "forceinline": is_inlined,
        "no_cfunc_wrapper": True,
    }
    return cast(Function, _Kernel(function, {}, options))


class _Kernel(CPUDispatcher):
    """Other kernels call a twin without the code that unpacks Python's arguments: it is slow to compile."""

    def __init__(self, function: Callable[..., Any], local_types: dict, options: dict[str, Any]) -> None:
        super().__init__(function, local_types, options)
        self._cache = KernelCache(function)

    @cached_property
    def _twin(self) -> CPUDispatcher:
        return CPUDispatcher(copy_of(self.py_func), {}, self.targetoptions | {"no_cpython_wrapper": True})

    @property
    def _numba_type_(self) -> Any:
        return numba.typeof(self._twin)
