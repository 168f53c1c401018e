"""The ten module types and the three structural tokens: what a variant of each has to implement.

Points are C-ordered float64 rows of the unit box [0, 1]^d. Costs are always finite, lower is better,
and a failed evaluation costs `modular_ec.evaluator.FAILED`.
"""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from modular_ec.compiled import Floats, Integers
from modular_ec.module import Controllable, Role, Uncontrollable
from modular_ec.parameters import Settings

if TYPE_CHECKING:
    from modular_ec.arena import Arena
    from modular_ec.branch import Branch

INITIAL_STEP = 0.2


class Launch(NamedTuple):
    """The population that a branch starts from. NaN marks a cost that has yet to be evaluated."""

    x: Floats
    cost: Floats
    step: float = INITIAL_STEP

    @classmethod
    def unevaluated(cls, x: Floats, step: float = INITIAL_STEP) -> Launch:
        return cls(x, np.full(len(x), np.nan), step)


class Initialisation(Uncontrollable):
    type_name, type_number, role = "initialisation", 1, Role.INITIALISATION

    @abstractmethod
    def draw(self, arena: Arena, count: int) -> Launch: ...


class Niching(Uncontrollable):
    """Splits a workflow into `branches` sub-populations."""

    type_name, type_number, role = "niching", 2, Role.NICHING
    branches: ClassVar[int]


class Partition(Niching):
    """Divides one evaluated population among branches, which then take turns."""

    @abstractmethod
    def split(self, arena: Arena, x: Floats, cost: Floats, sizes: list[int]) -> list[Integers]:
        """The rows of each branch."""


class Portfolio(Niching):
    """Branches start when they first get a share of the budget; a controller sets the shares."""


class Operator(Controllable):
    """What mutations, crossovers and other updates have in common: they make the next points."""

    def start(self, branch: Branch) -> Any:
        """Fresh state for the calls below. Called on every start, restart and hand-over.

        `branch.x` and `branch.cost` hold an evaluated population (of one, for a local search or after a
        hand-over), `branch.size` the number of offspring wanted, `branch.step` the scale to search at,
        and `branch.shape` None or a covariance to begin with, as `shape` returns it.
        """
        return None

    @abstractmethod
    def vary(self, branch: Branch, state: Any, x: Floats, settings: Settings) -> Floats:
        """A new (n, d) array, n ≥ 1. `x` is the previous operator's result, or else the population."""

    def learn(self, branch: Branch, state: Any, x: Floats, cost: Floats, settings: Settings) -> None:
        """See the repaired offspring and their costs, before selection. May set `branch.converged`."""

    def step(self, branch: Branch, state: Any) -> float:
        """The scale of the search now: a root-mean-square distance per coordinate."""
        return branch.spread()

    def shape(self, branch: Branch, state: Any) -> Floats | None:
        """Learned curvature, if any: a (d, d) covariance or inverse Hessian, scaled to a trace of d."""
        return None

    def microseconds(self, dimension: int) -> float:
        """A model of this operator's CPU time per evaluation, which training weighs against progress."""
        return 0.1 + 0.01 * dimension


class Mutation(Operator):
    type_name, type_number = "mutation", 1


class DifferentialMutation(Mutation):
    role = Role.DE_MUTATION


class GeneticMutation(Mutation):
    role = Role.GA_MUTATION


class Crossover(Operator):
    type_name, type_number = "crossover", 2


class DifferentialCrossover(Crossover):
    """Crosses the mutants `x` with their parents, `branch.x`."""

    role = Role.DE_CROSSOVER


class GeneticCrossover(Crossover):
    role = Role.GA_CROSSOVER


class OtherUpdate(Operator):
    type_name, type_number = "other_update", 3


class Swarm(OtherUpdate):
    role = Role.SWARM


class Strategy(OtherUpdate):
    """An evolution strategy. It must set `branch.converged` before its arithmetic breaks down."""

    role = Role.STRATEGY


class ModelStrategy(OtherUpdate):
    """A strategy that evaluates part of each generation, in batches, and keeps to the box by itself."""

    role = Role.MODEL_STRATEGY


class LocalSearch(OtherUpdate):
    """A state machine from one point, which keeps to the box and sets `branch.converged` at its end."""

    role = Role.LOCAL_SEARCH


class Boundary(Uncontrollable):
    type_name, type_number, role = "boundary", 3, Role.BOUNDARY

    @abstractmethod
    def repair(self, branch: Branch, x: Floats, settings: Settings) -> None:
        """Move every gene of `x` into [0, 1], in place."""


class Selection(Uncontrollable):
    type_name, type_number = "selection", 4

    @abstractmethod
    def select(self, branch: Branch, x: Floats, cost: Floats) -> None:
        """Make `branch.x` and `branch.cost` the survivors among themselves and these offspring."""


class DifferentialSelection(Selection):
    role = Role.DE_SELECTION


class GeneticSelection(Selection):
    role = Role.GA_SELECTION


class Replacement(Selection):
    role = Role.REPLACEMENT


class Restart(Uncontrollable):
    """When a branch starts again, and from where. By default: once converged, from uniform points."""

    type_name, type_number, role = "restart", 5, Role.RESTART

    def is_due(self, branch: Branch) -> bool:
        return branch.has_converged()

    def relaunch(self, branch: Branch) -> Launch:
        return Launch.unevaluated(branch.arena.uniform_points(branch.initial_size))


class Reduction(Uncontrollable):
    type_name, type_number, role = "reduction", 6, Role.REDUCTION

    @abstractmethod
    def completed(self, progress: float) -> float:
        """How much of the way to the final size is gone when this share of the budget is spent."""


class Sharing(Controllable):
    type_name, type_number = "sharing", 5

    @abstractmethod
    def share(self, branch: Branch, settings: Settings) -> None:
        """Take something from the other branches, before this one makes its next points."""


class End(Uncontrollable):
    """Closes a branch."""

    name = "end"
    source = "Guo et al. 2025"
    type_name, type_number, role = "end", 7, Role.END


class Size(Uncontrollable):
    type_name, type_number, role = "size", 8, Role.SIZE

    @abstractmethod
    def count(self, dimension: int) -> int: ...


class FinalSize(Uncontrollable):
    type_name, type_number, role = "final_size", 9, Role.FINAL_SIZE
    count: ClassVar[int]
