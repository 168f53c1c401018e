"""A planning task with finite-domain variables (SAS+), and the check of a plan against it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple


class Operator(NamedTuple):
    """`conditions` and `effects` are facts in rising order, at most one for each variable."""

    name: str
    conditions: tuple[int, ...]
    effects: tuple[int, ...]
    cost: int


@dataclass(frozen=True)
class Task:
    """A fact is a variable with one of its values. Facts are numbered through, variable by variable.

    `sizes` has each variable's number of values, and `initial` each variable's fact at the start.
    `predicates` are the names in its facts, and `domain` is the name of its PDDL domain, if that is known.
    """

    sizes: tuple[int, ...]
    initial: tuple[int, ...]
    goals: tuple[int, ...]
    operators: tuple[Operator, ...]
    predicates: frozenset[str] = frozenset()
    domain: str | None = None

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The names of predicates and actions."""
        return self.predicates | {operator.name.split()[0] for operator in self.operators}

    @cached_property
    def first_fact(self) -> list[int]:
        return list(accumulate(self.sizes, initial=0))[:-1]

    @cached_property
    def variable_of(self) -> list[int]:
        return [variable for variable, size in enumerate(self.sizes) for _ in range(size)]

    def is_solved_by(self, plan: Iterable[Operator]) -> bool:
        """Replays the plan. This shares no code with the search."""
        state = list(self.initial)

        def hold(facts: tuple[int, ...]) -> bool:
            return all(state[self.variable_of[fact]] == fact for fact in facts)

        for operator in plan:
            if not hold(operator.conditions):
                return False
            for fact in operator.effects:
                state[self.variable_of[fact]] = fact
        return hold(self.goals)
