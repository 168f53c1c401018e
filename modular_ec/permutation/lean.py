"""Kernels that run once for each evaluation, where counting references to arrays would cost the most."""

from typing import cast

import numba

from modular_ec.compiled import Function


def lean_kernel(function: Function) -> Function:
    """A kernel that cannot allocate, and so needs no reference counts."""
    compiler = numba.njit(cache=True, error_model="numpy", _nrt=False)  # type: ignore[call-overload]
    return cast(Function, compiler(function))
