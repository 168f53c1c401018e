"""evodesigner: a black-box optimiser that designs itself from samples of the problem."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from designer.variables import Categorical, Integer, Permutation, Real

if TYPE_CHECKING:
    from designer.designs import Design, design
    from designer.integrations.scipy import scipy_method
    from designer.minimization import minimize, pareto
    from designer.optimizer import ConflictingResultError, Optimizer, Trial
    from designer.report import write_report

__all__ = [
    "Categorical",
    "ConflictingResultError",
    "Design",
    "Integer",
    "Optimizer",
    "Permutation",
    "Real",
    "Trial",
    "design",
    "minimize",
    "pareto",
    "scipy_method",
    "write_report",
]

# These are imported on first use, so that a subpackage or the command line starts without the rest.
_HOMES = {
    "ConflictingResultError": "optimizer",
    "Design": "designs",
    "Optimizer": "optimizer",
    "Trial": "optimizer",
    "design": "designs",
    "minimize": "minimization",
    "pareto": "minimization",
    "scipy_method": "integrations.scipy",
    "write_report": "report",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'designer' has no attribute {name!r}")
    return getattr(import_module(f"designer.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
