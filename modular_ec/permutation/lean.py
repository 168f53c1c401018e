"""Kernels that run once for each evaluation, where counting references to arrays would cost the most."""

from modular_ec.compiled import Function, _compiled


def lean_kernel(function: Function) -> Function:
    """It cannot allocate, and keeps its sums in order: the walk tests weighted sums for equality."""
    return _compiled(function, reorders_sums=False, allocates=False)
