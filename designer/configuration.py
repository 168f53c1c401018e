"""All that an `Optimizer` is created from, checked, and its stored form."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from designer.designed_search import DesignedSearch
from designer.designs import Design
from designer.dispatch import Dispatcher
from designer.domain import Domain
from designer.history import History, Sign
from designer.inputs import Samples, value_shape
from designer.policies.model import ModelChoice, resolve_model
from designer.search import Search
from designer.specialist_search import SpecialistSearch
from designer.standings import Standings
from modular_ec import Evaluator
from modular_ec.compiled import Floats
from modular_ec.evaluator import Account


@dataclass(frozen=True)
class Configuration:
    """`maximize` is a flag for one objective, and a list of flags for several."""

    domain: Domain
    objectives: int
    budget: int
    seed: int
    design: Design | None
    samples: Samples
    x0: Floats | None
    workers: int
    maximize: bool | list[bool]
    noisy: bool

    def __post_init__(self) -> None:
        if self.design is not None and not self.is_designed:
            raise ValueError("a design is for one objective, in a space that is no Permutation")
        if self.noisy and self.objectives > 1:
            raise ValueError("noisy is for one objective; with several, average some calls in the objective")

    @property
    def is_designed(self) -> bool:
        """Whether a workflow does the search, and not a specialist."""
        return self.objectives == 1 and not self.domain.is_order

    @property
    def sign(self) -> Sign:
        signs = np.where(self.maximize, -1.0, 1.0)
        return signs.item() if self.objectives == 1 else signs

    def dispatcher(self, model: ModelChoice) -> Dispatcher:
        history, (x, y, constraints, _) = History(self.domain.space, self.objectives), self.samples
        if len(x):
            history.prepare_for(y, constraints)
            history.store(history.add(self.domain.stored_rows(x), merge=False), y, constraints)
        search, standings = self._search(model), self._standings(history)
        return Dispatcher(search, history, standings, self.budget, sign=self.sign, noisy=self.noisy)

    def _search(self, model: ModelChoice) -> Search:
        if not self.is_designed:
            return SpecialistSearch(
                Account(self.domain.space, self.budget),
                self.seed,
                objectives=self.objectives,
                model=model,
                x0=self.x0,
                workers=self.workers,
            )
        return DesignedSearch(
            Evaluator(self.domain.space, self.budget),
            self.seed,
            design=self.design,
            model=resolve_model(model) if self.design is None or self.design.controlled else None,
            x0=self.x0,
            workers=self.workers,
            noisy=self.noisy,
            categorical_axes=self.domain.categorical_axes,
            notes=self.samples.notes,
        )

    def _standings(self, history: History) -> Standings:
        if self.objectives == 1:
            return Standings(history, self.sign)
        from designer.front import Front  # Only here, so that `minimize` starts without moocore.

        return Front(history, self.sign)

    def to_dict(self) -> dict[str, Any]:
        """Strict JSON data."""
        x, y, constraints, notes = self.samples
        return {
            "domain": self.domain.to_dict(),
            "design": None if self.design is None else self.design.to_dict(),
            "samples": {
                "x": x.tolist(),
                "y": json_numbers(y),
                "constraints": json_numbers(constraints),
                "notes": notes,
            },
            "x0": None if self.x0 is None else self.x0.tolist(),
            **{name: getattr(self, name) for name in _PLAIN_FIELDS},
        }

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> Self:
        domain, stored = Domain.from_dict(document["domain"]), document["samples"]
        x = np.array(stored["x"], float).reshape(-1, domain.width)
        y = np.array(stored["y"], float).reshape(len(x), *value_shape(document["objectives"]))
        constraints = np.array(stored["constraints"], float) if len(x) else np.empty((0, 0))
        return cls(
            domain=domain,
            design=None if document["design"] is None else Design.from_dict(document["design"]),
            samples=Samples(x, y, constraints, stored["notes"]),
            x0=None if document["x0"] is None else np.array(document["x0"], float),
            **{name: document[name] for name in _PLAIN_FIELDS},
        )


def json_numbers(numbers: Floats) -> list[Any]:
    """JSON has no NaN or infinity, so these become the text that `float` reads back."""
    finite = np.isfinite(numbers)
    return (
        numbers if finite.all() else np.where(finite, numbers.astype(object), numbers.astype(str))
    ).tolist()


_PLAIN_FIELDS = ("objectives", "budget", "seed", "workers", "maximize", "noisy")
