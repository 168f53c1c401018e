"""A user's own family of problems, as something to train on."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np

from designer.domain import Domain
from designer.problems.wide.distribution import SPLITS, SplitName
from modular_ec.compiled import Floats
from modular_ec.evaluator import checked_count

_NEEDED = {"fun", "bounds", "budget"}
_OPTIONAL = {"integrality", "maximize", "noisy", "vectorized", "optimum"}


@dataclass(frozen=True)
class Family:
    """`name` is the `module:function` that maps a seed to a dict of arguments for `minimize`."""

    name: str

    @classmethod
    def checked(cls, name: str) -> Self:
        """Tries one point of one problem, so that a fault shows at once and not inside a worker."""
        try:
            problem = cls(name).draw("train", 0)
            space = problem.space
            problem.start(0)(space.decode(np.full((1, space.dimension), 0.5)))
        except Exception as error:
            raise ValueError(f"the family {name} does not work: {type(error).__name__}: {error}") from error
        return cls(name)

    def draw(self, split: SplitName, index: int) -> "FamilyProblem":
        """The seed's remainder by 3 is 0 in training, 1 in validation, and 2 in what is left for a test."""
        return FamilyProblem(resolve_name(self.name)(len(SPLITS) * index + SPLITS.index(split)))


class FamilyProblem:
    workers = 1

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        if not isinstance(arguments, Mapping) or not _NEEDED <= arguments.keys() <= _NEEDED | _OPTIONAL:
            raise ValueError(
                f"it must return a dict with {', '.join(sorted(_NEEDED))}, "
                f"and beyond those only {', '.join(sorted(_OPTIONAL))}"
            )
        self._domain = Domain(arguments["bounds"], arguments.get("integrality"))
        self._function, self._is_vectorized = arguments["fun"], arguments.get("vectorized", False)
        self._sign = -1.0 if arguments.get("maximize") else 1.0
        self._optimum = arguments.get("optimum") or 0.0
        self.space = self._domain.space
        self.budget = checked_count(arguments["budget"], "budget")
        self.noisy = bool(arguments.get("noisy"))
        self.knows_optimum = arguments.get("optimum") is not None

    def start(self, seed: int | np.random.SeedSequence) -> "FamilyObjective":
        return FamilyObjective(self._costs, self._sign * self._optimum)

    def _costs(self, x: Floats) -> Floats:
        if self._is_vectorized:
            values = self._function(self._domain.table(x.copy()))
        else:
            values = [self._function(point) for point in self._domain.points(x)]
        return self._sign * np.array(values, float).reshape(len(x))


class FamilyObjective:
    """Where the optimum is unknown, `best_gap` is the least cost itself."""

    def __init__(self, costs: Callable[[Floats], Floats], optimum: float) -> None:
        self.best_gap, self._costs, self._optimum = math.inf, costs, optimum

    def __call__(self, x: Floats) -> tuple[Floats, None]:
        costs = self._costs(x)
        self.best_gap = min(
            self.best_gap, costs.min(where=np.isfinite(costs), initial=np.inf) - self._optimum
        )
        return costs, None
