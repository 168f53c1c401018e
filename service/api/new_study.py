"""From the body of `POST /v1/studies` to a stored study."""

from typing import Any

import numpy as np
from sqlalchemy import Engine

from designer import Design
from designer.designs import resolve_design
from designer.domain import Domain
from designer.inputs import checked_maximize, checked_seed, value_shape
from modular_ec import Workflow
from service.api.problems import ProblemError, invalid, refusing_bad_values
from service.api.spaces import point_of, points_of, search_space_of
from service.api.study_models import SamplesRequest, StudyRequest
from service.models.store import ModelStore
from service.store.designs import design_samples, get_design
from service.studies.definition import Definition
from service.studies.records import Study, create_study
from service.tables.table import MOST_CELLS

SETTINGS_OF_A_DESIGN = ("budget", "maximize", "noisy", "workers", "model")


def new_study(engine: Engine, models: ModelStore, asked: StudyRequest) -> tuple[Study, Definition]:
    """A design's samples are taken over only with its space: in another, they are another problem's."""
    design, has_own_space = None, bool(asked.bounds or asked.space or asked.permutation)
    if asked.design_id is not None:
        design = get_design(engine, asked.design_id)
        asked = _completed(asked, design, has_own_space)
    with refusing_bad_values():
        definition = _definition(asked, design)
        domain, samples, notes = definition.search_space.domain, None, []
        if asked.samples is not None:
            samples = _samples(asked.samples, domain, asked.n_objectives)
        elif design is not None and not has_own_space and "samples" not in asked.model_fields_set:
            x, y, _ = design_samples(engine, design["id"])
            samples = domain.table(x), y
            notes.append(f"The study starts from the design's {len(y)} samples.")
        model_id, model = definition.model(models, asked.model)
        columns = asked.model_dump(include={"name", "design_id", "lease_seconds"})
        study = create_study(engine, definition, samples, model, notes=notes, model=model_id, **columns)
    return study, definition


def _completed(asked: StudyRequest, design: dict[str, Any], has_own_space: bool) -> StudyRequest:
    if asked.workflow is not None:
        raise invalid("Give design_id or workflow, not both.", "workflow")
    names = [*SETTINGS_OF_A_DESIGN, "name"]
    if not has_own_space:
        names += ["space"] if design["space"] else ["bounds", "integrality"]
    given = asked.model_dump(include=set(names), exclude_unset=True, exclude_none=True)
    return asked.model_copy(update={name: design[name] for name in names if name not in given})


def _definition(asked: StudyRequest, design: dict[str, Any] | None) -> Definition:
    search_space = search_space_of(asked, asked.permutation)
    if asked.budget is None:
        raise invalid("budget: Field required", "budget")
    plan = _written_design(asked.workflow) if design is None else Design.from_dict(design)
    return Definition(
        search_space=search_space,
        budget=asked.budget,
        seed=checked_seed(asked.seed),
        maximize=np.atleast_1d(checked_maximize(asked.maximize, asked.n_objectives)).tolist(),
        noisy=asked.noisy,
        workers=asked.workers,
        x0=None if asked.x0 is None else point_of(asked.x0, search_space.domain, "x0"),
        design=None if plan is None else plan.to_dict(),
    )


def _written_design(workflow: Any) -> Design | None:
    if isinstance(workflow, list):
        return resolve_design(Workflow(workflow))
    return resolve_design(workflow if isinstance(workflow, str | None) else Workflow.from_dict(workflow))


def _samples(samples: SamplesRequest, domain: Domain, objectives: int) -> tuple[Any, ...]:
    """As in a tell, a failed evaluation may have null for all its values, and no constraint values."""
    x = points_of(samples.x, domain, "samples", "x")
    failure = np.full(value_shape(objectives), np.nan).tolist()
    y = [failure if value is None else value for value in samples.y]
    if not (count := max(map(len, samples.constraints or ()), default=0)):
        return x, y
    assert samples.constraints is not None
    for index, (value, row) in enumerate(zip(samples.y, samples.constraints, strict=False)):
        if len(row) != count and (row or value is not None):
            detail = f"row {index} of constraints has {len(row)} values, but another has {count}"
            raise invalid(detail, "samples", "constraints", index)
    if count * len(samples.constraints) > MOST_CELLS:
        raise ProblemError(413, f"The constraints exceed the limit of {MOST_CELLS:,} values.")
    unknown = [None] * count
    return x, y, [row or unknown for row in samples.constraints]
