"""Workflows to try before Agent-1 knows any: it then learns to write the ones that did best."""

import numpy as np

from modular_ec import Workflow, catalogue
from modular_ec.grammar import Position
from modular_ec.module import Role
from modular_ec.presets import PRESETS, preset

# One word is drawn from each group; "-" stands for no module.
_LOCAL_TAIL = (
    "hand_over hand_over hand_over hand_over hand_over -",
    "bipop bipop bipop bipop restart_near_best restart_far_from_optima",
)
_STRATEGY_TAIL = ("hand_over - -", "ipop ipop ipop ipop ipop bipop")
_SIZES = "size_log size_log size_2log size_2log size_2log size_4log size_4log size_8log"

_QUASI_NEWTON = ("quasi_newton", *_LOCAL_TAIL)
_COORDINATES = ("coordinate_search", *_LOCAL_TAIL)
_TRUST_REGION = ("trust_region", *_LOCAL_TAIL)
_SIMPLE_LOCAL = ("nelder_mead one_plus_one_cma", *_LOCAL_TAIL)
_ASSISTED = (_SIZES, "lq_cma", *_STRATEGY_TAIL)
_STRATEGY = (_SIZES, "STRATEGY", "clip clip reflect", "replace_all", *_STRATEGY_TAIL)
_DIFFERENTIAL = ("size_3d size_3d size_7d", "DE_CORE", "hand_over -", "REDUCTION", "restart_anywhere -")

# A portfolio takes one branch, or none, from each row, by these weights. It has only one strategy:
# given two, Agent-2 learns to feed the quicker starter and never finds out what the other is good for.
_SLOTS = (
    {_QUASI_NEWTON: 0.96, (): 0.04},
    {_COORDINATES: 0.92, (): 0.08},
    {_ASSISTED: 0.45, _STRATEGY: 0.55},
    {_TRUST_REGION: 0.3, _DIFFERENTIAL: 0.3, _SIMPLE_LOCAL: 0.05, (): 0.35},
)
_ADAPTIVE_PRESETS = ("L-SHADE", "jSO", "L-SRTDE")


def random_workflow(generator: np.random.Generator) -> Workflow:
    """Each module uniformly among those that the grammar allows."""
    position, modules = Position(), []
    while not position.is_complete:
        legal = catalogue.legal_next(position)
        modules.append(legal[generator.integers(len(legal))])
        position = position.after(modules[-1])
    return Workflow(modules)


def propose(generator: np.random.Generator) -> Workflow:
    """Mostly portfolios of strong parts; now and then a preset or a random workflow."""
    kind = generator.random()
    if kind < 0.005:
        return random_workflow(generator)
    if kind < 0.01:
        return Workflow(preset(generator.choice(list(PRESETS))).names)
    drawn = (list(slot)[generator.choice(len(slot), p=list(slot.values()))] for slot in _SLOTS)
    branches = [branch for branch in drawn if branch]
    if len(branches) < 2:
        return propose(generator)
    names = ["from_sample" if generator.random() < 0.97 else "uniform", f"portfolio_{len(branches)}"]
    for branch in branches:
        for group in branch:
            names += _expand(generator.choice(group.split()), generator)
        names.append("end")
    return Workflow(names)


def _expand(word: str, generator: np.random.Generator) -> list[str]:
    match word:
        case "-":
            return []
        case "STRATEGY":
            return [
                generator.choice(
                    ["mirrored_cma", "active_cma", _any_of(Role.STRATEGY, generator)], p=[0.8, 0.1, 0.1]
                )
            ]
        case "REDUCTION":
            return [_any_of(Role.REDUCTION, generator), _any_of(Role.FINAL_SIZE, generator)]
        case "DE_CORE":
            mutation, crossover, *rest = preset(generator.choice(_ADAPTIVE_PRESETS)).names[2:6]
            return [mutation, crossover if generator.random() < 0.6 else "eigen_binomial", *rest]
    return [word]


def _any_of(role: Role, generator: np.random.Generator) -> str:
    return generator.choice([module.name for module in catalogue.modules() if module.role is role])
