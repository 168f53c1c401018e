"""Multi-strategy sets: modules of one type, of which the parameter `op` picks one for each generation."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING, Any

from modular_ec import module_types
from modular_ec.compiled import Floats
from modular_ec.module import REGISTER, Module
from modular_ec.module_types import Boundary, Operator
from modular_ec.parameters import Choice, Settings
from modular_ec.randomness import below

if TYPE_CHECKING:
    from modular_ec.branch import Branch


class StrategySet(Module):
    """Each member keeps its own parameters, under the name "member.parameter"."""

    source = "Guo et al. 2025"
    controllable = True
    type_number = 4

    def choose(self, branch: Branch, settings: Settings) -> tuple[Any, Settings]:
        """This generation's member and its settings."""
        name = settings["op"] or self.members[below(branch.arena.stream, len(self.members))].name
        member = self.instances[name]
        return member, {each.name: settings[f"{name}.{each.name}"] for each in member.parameters}

    @cached_property
    def instances(self) -> dict[str, Any]:
        return {member.name: member() for member in self.members}


class OperatorSet(StrategySet, Operator):
    """The members have one kind of state, which they share, and do all their work in `vary`."""

    def start(self, branch: Branch) -> Any:
        return self.instances[self.members[0].name].start(branch)

    def vary(self, branch: Branch, state: Any, x: Floats, settings: Settings) -> Floats:
        member, own_settings = self.choose(branch, settings)
        return member.vary(branch, state, x, own_settings)

    def microseconds(self, dimension: int) -> float:
        return sum(member.microseconds(dimension) for member in self.instances.values()) / len(self.members)


class BoundarySet(StrategySet, Boundary):
    def repair(self, branch: Branch, x: Floats, settings: Settings) -> None:
        member, own_settings = self.choose(branch, settings)
        member.repair(branch, x, own_settings)


def _pairs_and_triple(*names: str) -> list[str]:
    return ["+".join(group) for size in (2, 3) for group in combinations(names, size)]


_SETS: dict[type[Module], list[str]] = {
    module_types.DifferentialMutation: [
        "rand_1+rand_2+current_to_rand_1",
        "rand_1+best_2+current_to_rand_1",
        "current_to_pbest_1_archive+current_to_rand_1_archive+weighted_rand_to_pbest_1",
        "rand_1+best_1",
        "current_to_best_1+current_to_rand_1",
        "rand_2+current_to_best_1+current_to_rand_1",
        "best_2+current_to_best_1+current_to_rand_1",
        "current_to_best_1+rand_to_best_1+current_to_rand_1",
        "rand_2+best_2+current_to_best_1+current_to_rand_1",
        "rand_2+best_2+current_to_pbest_1+current_to_rand_1",
        "current_to_pbest_1+current_to_rand_1_archive",
        "current_to_pbest_1_archive+rand_1+best_1",
        "best_1+best_2+current_to_best_1",
        "rand_to_pbest_1+current_to_best_1",
        "rand_2+pbest_2+current_to_best_1",
        "rand_2+rand_to_pbest_1_archive",
        "rand_2+pbest_2+rand_to_pbest_1",
        "rand_2_archive+pbest_2",
        "rand_to_best_1+rand_to_pbest_1_archive",
        "rand_2_archive+pbest_2+current_to_pbest_1_archive+current_to_rand_1_archive",
        "best_1+best_2",
        "rand_1+rand_2",
        "current_to_pbest_1_archive+current_to_best_1",
        "current_to_rand_1_archive+current_to_rand_1",
    ],
    module_types.DifferentialCrossover: [
        *_pairs_and_triple("binomial", "pbest_binomial", "exponential"),
        "binomial+pbest_binomial_archive",
        "pbest_binomial_archive+exponential",
    ],
    module_types.GeneticMutation: _pairs_and_triple(
        "gaussian_mutation", "polynomial_mutation", "random_reset"
    ),
    module_types.GeneticCrossover: _pairs_and_triple("sbx", "arithmetic", "multi_point"),
    module_types.Swarm: _pairs_and_triple("pso", "fdr_pso", "clpso"),
    Boundary: ["clip+redraw+wrap+reflect+halving"],
}


def _define(kind: type[Module], name: str) -> None:
    names = tuple(name.split("+"))
    members = tuple(REGISTER[each] for each in names)
    own_parameters = [
        replace(each, name=f"{member.name}.{each.name}") for member in members for each in member.parameters
    ]
    attributes = {
        "name": name,
        "members": members,
        "parameters": (Choice("op", names), *own_parameters),
        "uses_archive": any(member.uses_archive for member in members),
        "__doc__": f"One of {', '.join(names[:-1])} and {names[-1]} in each generation.",
        "__module__": __name__,
    }
    type(name, (BoundarySet,) if kind is Boundary else (OperatorSet, kind), attributes)


for _kind, _names in _SETS.items():
    for _name in _names:
        _define(_kind, _name)
