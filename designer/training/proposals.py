"""Workflows to try before Agent-1 knows any: it then learns to write the ones that did best."""

import numpy as np

from modular_ec import Workflow, catalogue
from modular_ec.grammar import Position
from modular_ec.module import Role
from modular_ec.presets import PRESETS, preset

# One word is drawn from each group; "-" stands for no module.
_LOCAL_TAIL = (
    "hand_over hand_over hand_over -",
    "bipop bipop bipop restart_near_best restart_near_best restart_far_from_optima",
)
_STRATEGY_TAIL = ("hand_over - -", "ipop ipop ipop ipop bipop restart_near_best")
_STRATEGY_SIZES = "size_log size_2log size_2log size_4log size_4log size_4log size_8log"

# A portfolio takes branches from distinct rows, by these weights, and keeps this order.
_BRANCHES = (
    (3.0, ("quasi_newton", *_LOCAL_TAIL)),
    (2.2, ("coordinate_search", *_LOCAL_TAIL)),
    (1.0, ("trust_region", *_LOCAL_TAIL)),
    (0.08, ("nelder_mead one_plus_one_cma", *_LOCAL_TAIL)),
    (3.0, ("size_log size_log size_log size_2log size_2log size_4log", "lq_cma", *_STRATEGY_TAIL)),
    (2.2, (_STRATEGY_SIZES, "STRATEGY", "clip clip clip reflect", "replace_all", *_STRATEGY_TAIL)),
    (0.4, ("size_3d size_7d size_18d", "DE_CORE", "hand_over -", "REDUCTION", "restart_anywhere -")),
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
    if kind < 0.01:
        return random_workflow(generator)
    if kind < 0.02:
        return Workflow(preset(generator.choice(list(PRESETS))).names)
    count = generator.choice([2, 3, 4], p=[0.02, 0.08, 0.9])
    weights = np.array([weight for weight, _ in _BRANCHES])
    names = ["from_sample" if generator.random() < 0.97 else "uniform", f"portfolio_{count}"]
    for row in sorted(generator.choice(len(weights), count, replace=False, p=weights / weights.sum())):
        for group in _BRANCHES[row][1]:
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
                    ["active_cma", "mirrored_cma", "mirrored_cma", _any_of(Role.STRATEGY, generator)]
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
