"""Multi-objective reinforcement learning: a Pareto set of policies. All returns are maximised."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from designer.extras import needing

if TYPE_CHECKING:
    from designer.morl.policy_set import PolicySet
    from designer.morl.solver import solve

__all__ = ["PolicySet", "solve"]

# Imported on first use, so that the service can read a recipe without Gymnasium.
_HOMES = {"PolicySet": "policy_set", "solve": "solver"}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        with needing("morl"):
            return resolve_name(f"{__name__}.{_HOMES[name]}:{name}")
    raise AttributeError(name)
