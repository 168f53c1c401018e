"""Where compiled kernels are kept: numba's cache, under a name for each signature and state of the sources.

On its own, numba keeps a kernel after one that it calls in another file has changed, and numbers a kernel's
signatures as they come, so that two processes can give one file to different ones.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from numba.core.caching import FunctionCache, NullCache
from numba.extending import is_jitted

_digests: dict[str, str] = {}
"""Of each file that holds kernels, as it was when it was imported."""


class KernelCache(NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        file = function.__globals__.get("__file__")
        if file is not None and file not in _digests and Path(file).is_file():
            _digests[file] = _digest(Path(file).read_bytes())

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        return self._entry(sig).load_overload(sig, target_context)

    def save_overload(self, sig: Any, cres: Any) -> None:
        self._entry(sig).save_overload(sig, cres)

    def _entry(self, signature: Any) -> FunctionCache | NullCache:
        sources = sorted(_digests[file] for file in _files_behind(self._function.__globals__, set()))
        named = copy_of(self._function)
        named.__qualname__ += "-" + _digest(f"{signature} {sources}".encode())
        try:
            return FunctionCache(named)
        except RuntimeError:  # Neither the package's folder nor the user's cache folder can be written to.
            return NullCache()


def copy_of(function: Callable[..., Any]) -> FunctionType:
    return FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )


def _files_behind(namespace: dict[str, Any], found: set[str]) -> set[str]:
    """Add this module's file and those of the kernels that it imports, directly or not."""
    if (file := namespace.get("__file__")) in _digests and file not in found:
        found.add(file)
        for value in list(namespace.values()):
            if isinstance(value, ModuleType):
                _files_behind(vars(value), found)
            elif is_jitted(value):
                _files_behind(value.py_func.__globals__, found)
    return found


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
