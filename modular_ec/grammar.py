"""Which module may come next. The validator and Agent-1's mask both ask `Position.allowed`.

workflow = Initialisation branch | Initialisation Niching(k) branch×k
branch   = Size core [Migration | HandOver] [Reduction FinalSize] [Restart] End
         | Size Strategy Boundary Replacement [HandOver] [Restart] End
         | (Size ModelStrategy | LocalSearch) [HandOver] [Restart] End
core     = DE-mutation DE-crossover Boundary DE-selection
         | GA-crossover GA-mutation Boundary GA-selection
         | Swarm Boundary Replacement

Sharing needs k ≥ 2. A restart may not follow a migration directly. Restarts that watch a population
are not open to searchers that have none.
"""

from typing import NamedTuple

from modular_ec.module import Module, Role

MOST_BRANCHES = 4
LONGEST_WORKFLOW = 2 + MOST_BRANCHES * 10

_CORES = {
    Role.DE_MUTATION: (Role.DE_CROSSOVER, Role.BOUNDARY, Role.DE_SELECTION),
    Role.GA_CROSSOVER: (Role.GA_MUTATION, Role.BOUNDARY, Role.GA_SELECTION),
    Role.SWARM: (Role.BOUNDARY, Role.REPLACEMENT),
    Role.STRATEGY: (Role.BOUNDARY, Role.REPLACEMENT),
    Role.MODEL_STRATEGY: (),
    Role.LOCAL_SEARCH: (),
}
_WITH_MEMBERS = (Role.DE_MUTATION, Role.GA_CROSSOVER, Role.SWARM)
_OPENING = frozenset({Role.SIZE, Role.LOCAL_SEARCH})


class Position(NamedTuple):
    """All that the grammar needs to know of a prefix. `family` is the role that opened the branch's core."""

    previous: Role | None = None
    family: Role | None = None
    open_branches: int = 1
    has_niching: bool = False

    @property
    def is_complete(self) -> bool:
        return self.open_branches == 0

    def allowed(self) -> frozenset[Role]:
        match self.previous:
            case None:
                return frozenset({Role.INITIALISATION})
            case Role.INITIALISATION:
                return _OPENING | {Role.NICHING}
            case Role.NICHING | Role.END:
                return frozenset() if self.is_complete else _OPENING
            case Role.SIZE:
                return frozenset(_CORES) - {Role.LOCAL_SEARCH}
            case Role.REDUCTION:
                return frozenset({Role.FINAL_SIZE})
            case Role.RESTART | Role.POPULATION_RESTART:
                return frozenset({Role.END})
            case Role.MIGRATION:
                return frozenset({Role.REDUCTION, Role.END})
        assert self.family is not None
        core = (self.family, *_CORES[self.family])
        if self.previous in core[:-1]:
            return frozenset({core[core.index(self.previous) + 1]})
        roles = {Role.RESTART, Role.END}
        if _CORES[self.family]:
            roles.add(Role.POPULATION_RESTART)
        if self.family in _WITH_MEMBERS and self.previous is not Role.FINAL_SIZE:
            roles.add(Role.REDUCTION)
        if self.has_niching and self.previous is core[-1]:
            roles |= {Role.HAND_OVER, Role.MIGRATION} if self.family in _WITH_MEMBERS else {Role.HAND_OVER}
        return frozenset(roles)

    def after(self, module: Module | type[Module]) -> "Position":
        role = module.role
        if role is Role.NICHING:
            return Position(role, None, module.branches, True)  # type: ignore[union-attr]
        if role is Role.END:
            return Position(role, None, self.open_branches - 1, self.has_niching)
        return self._replace(previous=role, family=role if role in _CORES else self.family)


def validate(modules: tuple[Module, ...]) -> None:
    position = Position()
    for index, module in enumerate(modules):
        if position.is_complete:
            raise ValueError(f"illegal workflow: {module.name!r} at position {index} follows the last 'end'")
        if module.role not in position.allowed():
            raise ValueError(
                f"illegal workflow: {module.name!r} ({module.role}) cannot stand at position {index}; "
                f"expected {_listed(position.allowed())}"
            )
        position = position.after(module)
    if not position.is_complete:
        raise ValueError(f"illegal workflow: it stops early; expected {_listed(position.allowed())} next")


def _listed(roles: frozenset[Role]) -> str:
    return " or ".join(sorted(roles))
