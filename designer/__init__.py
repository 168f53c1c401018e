"""evodesigner: a black-box optimiser that designs itself from samples of the problem."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from designer.variables import Categorical, Integer, Real

if TYPE_CHECKING:
    from designer.designs import Design, design
    from designer.minimization import minimize
    from designer.optimizer import ConflictingResultError, Optimizer, Trial

__all__ = [
    "Categorical",
    "ConflictingResultError",
    "Design",
    "Integer",
    "Optimizer",
    "Real",
    "Trial",
    "design",
    "minimize",
]

# These are imported on first use, so that a subpackage or the command line starts without the rest.
_HOMES = {
    "ConflictingResultError": "optimizer",
    "Design": "designs",
    "Optimizer": "optimizer",
    "Trial": "optimizer",
    "design": "designs",
    "minimize": "minimization",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'designer' has no attribute {name!r}")
    return getattr(import_module(f"designer.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
