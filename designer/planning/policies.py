"""Policies: which open list each step of a search takes."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cache
from itertools import repeat
from pathlib import Path

import numpy as np

from designer.planning.heuristics import HEURISTICS, LISTS
from designer.planning.search import Search
from designer.planning.steering import CHOICES, INPUTS, Steering
from designer.planning.task import Task
from designer.policies.q_policy import QPolicy
from modular_ec.compiled import Integers

TARGET = "planning"
SHIPPED = Path(__file__).parent / "models"
SHIPPED_DOMAINS = {
    "barman": "barman",
    "blocksworld": "blocksworld",
    "childsnack": "child-snack",
    "rovers": "rover",
    "sokoban": "sokoban-sequential",
    "visitall": "grid-visit-all",
}
"""Each shipped policy, and the name of its PDDL domain."""

_BLOCK = 1024


class Policy(ABC):
    """`heuristics` are those that the search must compute."""

    name: str
    heuristics: tuple[str, ...] = HEURISTICS

    @abstractmethod
    def schedules(self, search: Search, generator: np.random.Generator) -> Iterator[Integers]:
        """Without end, the lists for the next steps. The search takes them before it asks for more."""

    def drive(self, search: Search, step_limit: int | None = None, seed: int = 0) -> None:
        """Until the search is over, or has taken `step_limit` steps."""
        search.start()
        schedules = self.schedules(search, np.random.default_rng(seed))
        while not search.is_over and search.steps != step_limit:
            search.advance(next(schedules)[: None if step_limit is None else step_limit - search.steps])


class SingleHeuristic(Policy):
    def __init__(self, name: str) -> None:
        self.name, self.heuristics = name, (name,)

    def schedules(self, search: Search, generator: np.random.Generator) -> Iterator[Integers]:
        return repeat(np.full(_BLOCK, HEURISTICS.index(self.name)))


class Alternation(Policy):
    name = "alternation"

    def schedules(self, search: Search, generator: np.random.Generator) -> Iterator[Integers]:
        return repeat(np.arange(_BLOCK) % LISTS)


class RandomChoice(Policy):
    name = "random"

    def schedules(self, search: Search, generator: np.random.Generator) -> Iterator[Integers]:
        while True:
            yield generator.integers(LISTS, size=_BLOCK)


class Learned(Policy):
    def __init__(self, network: QPolicy, name: str = "learned") -> None:
        network.check_fits(INPUTS, [len(CHOICES)])
        self.network, self.name = network, name

    def schedules(self, search: Search, generator: np.random.Generator) -> Iterator[Integers]:
        steering = Steering(search)
        while True:
            yield steering.schedule(int(self.network.values(steering.observe()).argmax()))


FIXED = {policy.name: policy for policy in (Alternation(), RandomChoice(), *map(SingleHeuristic, HEURISTICS))}

PolicyChoice = Policy | str | os.PathLike[str]


def resolve_policy(choice: PolicyChoice) -> Policy:
    """The name of a fixed or a shipped policy, or else a model folder."""
    if isinstance(choice, Policy):
        return choice
    if isinstance(choice, str) and choice in FIXED:
        return FIXED[choice]
    if isinstance(choice, str) and choice in SHIPPED_DOMAINS:
        return _shipped(choice)
    if not Path(choice).is_dir():
        names = ", ".join([*FIXED, *SHIPPED_DOMAINS])
        raise ValueError(f"the policy must be a model folder or one of {names}, not {str(choice)!r}")
    return Learned(QPolicy.load(choice, TARGET), str(choice))


def default_policy(task: Task) -> Policy:
    """The shipped policy for the task's domain, or else alternation.

    A SAS file names no domain. It belongs to one if it uses most of that one's names, and no others.
    """
    for name, domain in SHIPPED_DOMAINS.items():
        if task.domain is None:
            known = set(_shipped(name).network.card["vocabulary"])
            if task.vocabulary <= known and 2 * len(task.vocabulary) > len(known):
                return _shipped(name)
        elif task.domain == domain:
            return _shipped(name)
    return FIXED["alternation"]


@cache
def _shipped(name: str) -> Learned:
    return Learned(QPolicy.load(SHIPPED / name, TARGET), name)
