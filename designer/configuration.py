"""All that an `Optimizer` is created from, checked, and its stored form."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from designer.designs import Design
from designer.dispatch import Dispatcher
from designer.domain import Domain
from designer.history import History
from designer.inputs import Samples
from designer.policies.model import ModelChoice, resolve_model
from designer.search import Search
from modular_ec import Evaluator
from modular_ec.compiled import Floats


@dataclass(frozen=True)
class Configuration:
    domain: Domain
    budget: int
    seed: int
    design: Design | None
    samples: Samples
    x0: Floats | None
    workers: int
    maximize: bool
    noisy: bool

    def dispatcher(self, model: ModelChoice) -> Dispatcher:
        history, (x, y, constraints, notes) = History(self.domain.width), self.samples
        if len(x):
            history.prepare_for(y, constraints)
            history.store(history.add(x, merge=False), y, constraints)
        search = Search(
            Evaluator(self.domain.space, self.budget),
            self.seed,
            design=self.design,
            model=resolve_model(model) if self.design is None or self.design.controlled else None,
            x0=self.x0,
            workers=self.workers,
            noisy=self.noisy,
            categorical_axes=self.domain.categorical_axes,
            notes=notes,
        )
        return Dispatcher(search, history, self.budget, maximize=self.maximize, noisy=self.noisy)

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
        constraints = np.array(stored["constraints"], float) if len(x) else np.empty((0, 0))
        return cls(
            domain=domain,
            design=None if document["design"] is None else Design.from_dict(document["design"]),
            samples=Samples(x, np.array(stored["y"], float), constraints, stored["notes"]),
            x0=None if document["x0"] is None else np.array(document["x0"], float),
            **{name: document[name] for name in _PLAIN_FIELDS},
        )


def json_numbers(numbers: Floats) -> list[Any]:
    """JSON has no NaN or infinity, so these become the text that `float` reads back."""
    finite = np.isfinite(numbers)
    return (
        numbers if finite.all() else np.where(finite, numbers.astype(object), numbers.astype(str))
    ).tolist()


_PLAIN_FIELDS = ("budget", "seed", "workers", "maximize", "noisy")
