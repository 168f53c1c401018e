"""A design: the workflow that Agent-1 wrote for a problem, and the features that it saw."""

import json
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from designer import inputs
from designer.domain import Domain
from designer.opening import Opening
from designer.policies.composer import compose
from designer.policies.model import Model, ModelChoice, resolve_model
from modular_ec import Evaluator, Workflow, preset
from modular_ec.module_types import Operator
from modular_ec.workflow import check_version, first_of

FORMAT_VERSION = 1


@dataclass(frozen=True, repr=False)
class Design:
    """`controlled` says whether Agent-2 steers the run. `model` is the id of the model that wrote it."""

    workflow: Workflow
    features: dict[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    controlled: bool = True
    model: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return {
            "version": FORMAT_VERSION,
            "workflow": self.workflow.to_dict(),
            "features": self.features,
            "notes": list(self.notes),
            "controlled": self.controlled,
            "model": self.model,
        }

    @classmethod
    def from_dict(cls, document: object) -> Self:
        """Other keys, such as the `id` that the service adds, are ignored."""
        if not isinstance(document, Mapping) or "workflow" not in document:
            raise ValueError('a design is an object with "version" and "workflow"')
        check_version(document, "design", FORMAT_VERSION)
        features, notes = document.get("features", {}), document.get("notes", [])
        controlled, model = document.get("controlled", True), document.get("model")
        if not isinstance(features, Mapping) or not all(map(_is_finite_number, features.values())):
            raise ValueError('the "features" of a design must map names to finite numbers')
        if not isinstance(notes, list) or not all(isinstance(note, str) for note in notes):
            raise ValueError('the "notes" of a design must be a list of strings')
        if not isinstance(controlled, bool) or not isinstance(model, str | None):
            raise ValueError('in a design, "controlled" must be true or false, and "model" a string or null')
        return cls(Workflow.from_dict(document["workflow"]), dict(features), tuple(notes), controlled, model)

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), allow_nan=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        try:
            return cls.from_dict(json.loads(text))
        except (json.JSONDecodeError, RecursionError) as error:
            raise ValueError(f"a design must be JSON: {error}") from None

    def __repr__(self) -> str:
        searchers = [first_of(branch, Operator).name for branch in self.workflow.branches]
        return f"<Design of {', '.join(searchers)}; explain() has the rest>"

    def explain(self) -> str:
        """The workflow as a tree, then the notes on the sample and every feature."""
        width = max(map(len, self.features), default=0)
        features = [f"  {name:{width}}  {value:10.4g}" for name, value in sorted(self.features.items())]
        return "\n".join([self.workflow.tree(), *self.notes, *(["Features:"] if features else []), *features])


DesignChoice = Design | Workflow | str | None


@np.errstate(all="ignore")
def design(
    X: Any,
    y: ArrayLike,
    bounds: Any,
    *,
    budget: int,
    integrality: ArrayLike | None = None,
    maximize: bool = False,
    noisy: bool = False,
    workers: int = 1,
    model: ModelChoice = None,
) -> Design:
    """Design an optimiser for the problem that the samples `X` (n, d) and their values `y` (n,) come from.

    `budget` is the number of new evaluations that it will get, `workers` how many run at once; the rest is
    as in `minimize`. A NaN or infinite value marks a failure. Rows outside `bounds` are left out and noted.
    """
    domain, workers = Domain(bounds, integrality), inputs.checked_workers(workers)
    opening = Opening(Evaluator(domain.space, budget), np.random.default_rng(0))
    x, values, _, notes = inputs.checked_samples((X, y), domain)
    if not len(x):
        raise ValueError("x has no rows: a design needs samples of the problem")
    if not domain.space.dimension:
        raise ValueError("every variable is fixed by equal bounds, so there is nothing to design for")
    opening.admit(x, -values if maximize else values)
    return design_from(opening, resolve_model(model), workers, noisy, notes)


def design_from(opening: Opening, model: Model, workers: int, noisy: bool, notes: Sequence[str]) -> Design:
    landscape = opening.describe()
    situation = opening.situation(landscape.features, workers, noisy)
    workflow = compose(model, situation.context(), dimension=situation.dimension)
    return Design(workflow, landscape.features, (*notes, *landscape.notes), model=model.id)


def resolve_design(choice: DesignChoice) -> Design | None:
    """A workflow or a preset's name runs as written, without Agent-2."""
    if isinstance(choice, str):
        choice = preset(choice)
    if isinstance(choice, Workflow):
        return Design(choice, controlled=False)
    if not isinstance(choice, Design | None):
        raise ValueError(
            f"design must be a Design, a Workflow or a preset's name, not {type(choice).__name__}"
        )
    return choice


def _is_finite_number(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) <= sys.float_info.max
