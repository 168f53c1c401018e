"""A searcher's state behind one pointer, which Python hands to a kernel ten times faster than its arrays."""

from typing import Generic, Self, TypeVar

from numba import types
from numba.experimental import structref

from modular_ec.compiled import kernel

State = TypeVar("State", bound=tuple)


class Held(structref.StructRefProxy, Generic[State]):
    """Python and kernels both read `contents`, a named tuple, and see the same arrays in it."""

    contents: State

    def __new__(cls, contents: State) -> Self:
        """Reached only with NUMBA_DISABLE_JIT=1."""
        return object.__new__(cls)


@structref.register
class _HeldType(types.StructRef):
    pass


structref.define_proxy(Held, _HeldType, ["contents"])


def hold(contents: State) -> Held[State]:
    held = _new_held(contents)
    held.contents = contents
    return held


@kernel
def _new_held(contents: State) -> Held[State]:
    return Held(contents)
