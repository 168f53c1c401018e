"""From a table's samples and their space to a design."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from designer.designs import Design, design
from designer.domain import Domain
from designer.landscape.description import failure_note
from designer.policies.model import ModelChoice
from designer.variables import Categorical, Variable
from modular_ec.compiled import Floats
from service.design_record import design_record
from service.space_file import space_document
from service.tables import Samples
from service.tables.table import listed

BUDGET_PER_VARIABLE = 200


def design_for(
    samples: Samples,
    space: Mapping[str, Variable],
    *,
    budget: int | None,
    maximize: bool,
    noisy: bool,
    workers: int,
    model: ModelChoice,
    option_mark: str = "--",
) -> tuple[Design, dict[str, Any]]:
    """The design, whose notes begin with those of the samples, and its record.

    `option_mark` precedes the name of an option in a note: two dashes on the command line, none in a form.
    """
    domain, notes = Domain(space), list(samples.notes)
    x, y = rows_inside(samples, domain, notes)
    if budget is None:
        budget = BUDGET_PER_VARIABLE * max(domain.space.dimension, 1)
        notes.append(
            f"The budget is {budget}, {BUDGET_PER_VARIABLE} a variable. Set it with {option_mark}budget."
        )
    goal = "maximising" if maximize else "minimising"
    notes.append(f"Designed from {len(y)} samples, for {goal} {samples.objective!r} in {budget} evaluations.")
    columns = {
        name: [each.choices[int(place)] for place in column] if isinstance(each, Categorical) else column
        for (name, each), column in zip(space.items(), x.T, strict=True)
    }
    settings: dict[str, Any] = {"budget": budget, "maximize": maximize, "noisy": noisy, "workers": workers}
    plan = design(columns, y, space, model=model, **settings)
    # The table's own note has these failures, with their places.
    known = failure_note(int(np.isnan(y).sum()), len(y))
    plan = replace(plan, notes=(*notes, *(note for note in plan.notes if note != known)))
    return plan, design_record(
        plan,
        bounds=domain.space.bounds.tolist(),
        integrality=domain.space.integer.tolist(),
        **settings,
        objective=samples.objective,
        space=space_document(space),
    )


def rows_inside(samples: Samples, domain: Domain, notes: list[str]) -> tuple[Floats, Floats]:
    """The library would leave the others out too, but cannot say where in the file they are."""
    assert domain.names is not None
    columns = dict(zip(samples.names, samples.x.T, strict=True))
    x = np.column_stack(
        [
            columns[name] if name in columns else np.full(len(samples.y), fixed)
            for name, (fixed, _) in zip(domain.names, domain.space.bounds, strict=True)
        ]
    )
    allowed = domain.space.allows(x)
    inside = allowed.all(axis=1)
    if inside.all():
        return x, samples.y
    row = inside.argmin()
    fault = domain.describe_fault(x[row], int(allowed[row].argmin()))
    example = f"in {samples.unit} {samples.positions[row]}, {fault}"
    if not inside.any():
        raise ValueError(f"no sample lies in the search space: {example}.")
    places = listed(samples.unit, samples.positions[~inside].tolist())
    notes.append(f"Dropped as outside the search space: {places} ({example}).")
    return x[inside], samples.y[inside]
