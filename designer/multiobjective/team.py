"""A trained policy as the team of four agents."""

import math
import os
from collections.abc import Collection, Sequence
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from designer.multiobjective.state import DEFAULT_INPUTS, PUBLISHED_INPUTS
from designer.policies.q_policy import QPolicy
from modular_ec.compiled import Flags, Floats, Integers
from modular_ec.multiobjective.controls import AGENTS, DEFAULT, PUBLISHED, STEADY, Menu

TARGET = "moead"
SHIPPED = Path(__file__).with_name("default")

Algorithm = Literal["default", "published"]
MENUS = {"default": DEFAULT, "published": PUBLISHED}
INPUTS = {"default": DEFAULT_INPUTS, "published": PUBLISHED_INPUTS}
PolicySource = QPolicy | str | os.PathLike[str] | None


def legal_actions(menu: Menu, frozen: Collection[str] = ()) -> Flags:
    """(agents, most actions). A frozen agent has its resting action only."""
    if unknown := [agent for agent in frozen if agent not in AGENTS]:
        raise ValueError(f"the agents are {', '.join(AGENTS)}, not {unknown[0]!r}")
    actions = np.arange(max(menu.counts))
    is_frozen = np.array([[agent in frozen] for agent in AGENTS])
    return np.where(is_frozen, actions == np.c_[list(menu.resting)], actions < np.c_[list(menu.counts)])


def joint_legal(legal: Flags, counts: Sequence[int]) -> Flags:
    """(1, joint actions): the mask of one agent that chooses for all four."""
    choices = np.indices(counts).reshape(len(counts), -1)
    return np.atleast_2d(np.take_along_axis(legal, choices, axis=1).all(axis=0))


class Team:
    """`source` is a model folder, a loaded policy, or None for the shipped one.

    The policy may be a single network over the joint actions. Its card may name agents that are `frozen`,
    and a `margin` by which an action has to beat the best fixed policy's.
    """

    def __init__(self, source: PolicySource = None, algorithm: Algorithm = "default") -> None:
        if not isinstance(source, QPolicy):
            source = _shipped() if source is None else QPolicy.load(source, TARGET)
        self.policy, menu = source, MENUS[algorithm]
        if (trained_for := source.card.get("algorithm", algorithm)) != algorithm:
            raise ValueError(f"this policy steers the {trained_for} MOEA/D, not the {algorithm} one")
        self._counts, self._is_joint = menu.counts, len(source.actions) == 1
        source.check_fits(INPUTS[algorithm], (math.prod(menu.counts),) if self._is_joint else menu.counts)
        self._legal = legal_actions(menu, source.card.get("frozen", ()))
        favoured = np.arange(max(menu.counts)) == np.c_[list(STEADY if menu is DEFAULT else menu.resting)]
        self._bonus = float(source.card.get("margin", 0)) * self._for_policy(favoured)

    def act(self, state: Floats, legal: Flags | None = None) -> Integers:
        """An action for each of the four agents."""
        legal = self._legal if legal is None else legal & self._legal
        best = np.where(self._for_policy(legal), self.policy.values(state) + self._bonus, -np.inf).argmax(1)
        return np.array(np.unravel_index(best[0], self._counts)) if self._is_joint else best

    def _for_policy(self, flags: Flags) -> Flags:
        return joint_legal(flags, self._counts) if self._is_joint else flags


@cache
def _shipped() -> QPolicy:
    return QPolicy.load(SHIPPED, TARGET)
