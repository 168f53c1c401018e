"""Making an environment from an id, `module:name`, a function or an instance."""

import warnings
from collections.abc import Mapping
from importlib import import_module
from pkgutil import resolve_name
from typing import Any

import gymnasium
import mo_gymnasium

from designer.morl.teams.centralised import Centralised

_OWN = {
    "surround-v0": "designer.morl.teams.surround:Surround",
    "surround-pair-v0": "designer.morl.teams.surround:surround_pair",
    "modular-ec-stopping-v0": "designer.morl.stopping:Stopping",
}


def make_environment(source: Any, options: Mapping[str, Any]) -> gymnasium.Env:
    """`options` go to whatever makes it. A team's environment comes back as that of one central agent."""
    if isinstance(source, str):
        environment = _named(source, options)
    elif callable(source):
        environment = source(**options)
    elif options:
        raise ValueError("options are for making an environment, but this one is made already")
    else:
        environment = source
    if hasattr(environment, "agent_iter"):
        raise ValueError("the agents of this environment take turns; use its parallel form, parallel_env()")
    if hasattr(environment, "possible_agents"):
        return Centralised(environment)
    if not all(hasattr(environment, name) for name in ("observation_space", "action_space", "reset", "step")):
        raise ValueError(f"{environment!r:.100} is no Gymnasium or PettingZoo environment")
    return environment


def _named(name: str, options: Mapping[str, Any]) -> Any:
    try:
        if name in _OWN:
            return resolve_name(_OWN[name])(**options)
        module, _, member = name.rpartition(":")
        if module and (factory := getattr(import_module(module), member, None)):
            return factory(**options)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*precision lowered by casting")
            return mo_gymnasium.make(name, **options)
    except gymnasium.error.UnregisteredEnv as error:
        raise ValueError(f"unknown environment {name!r}: {error}") from None
    except ImportError as error:
        if name in _OWN:
            raise
        raise ValueError(f"cannot make the environment {name!r}: {error}") from None
    except (gymnasium.error.Error, TypeError, AssertionError) as error:
        raise ValueError(f"cannot make the environment {name!r}: {error}") from None
