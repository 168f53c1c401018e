"""`/v1/designs`."""

from functools import partial
from typing import Any

import numpy as np
from fastapi import APIRouter, Request
from sqlalchemy import Engine

from designer.designs import design
from designer.domain import Domain
from service.api.bodies import LARGE_LIMITS, answer_large_body, described_body, in_turn
from service.api.context import Database, Models
from service.api.design_models import DesignDocument, DesignRequest, DesignSummary, Options, TableForm
from service.api.paging import Page, Paging
from service.api.problems import ProblemError, documented, refusing_bad_values
from service.api.spaces import SPACE_LIMITS, check_size, points_of, search_space_of
from service.api.uploads import FORM, samples_of, table_form
from service.design_record import design_record
from service.models.store import ModelStore
from service.space_file import space_document
from service.store import designs as stored
from service.store.schema import designs
from service.table_design import design_for, rows_inside

router = APIRouter(prefix="/v1/designs", tags=["designs"])
UNKNOWN = documented({404: "No design has this id."})


def _both_bodies() -> dict[str, Any]:
    described = described_body(DesignRequest)
    described["requestBody"]["content"] |= described_body(TableForm, FORM)["requestBody"]["content"]
    return described


@router.post(
    "",
    response_model=DesignDocument,
    responses=documented(
        {
            404: "No model has this id.",
            413: f"More than {LARGE_LIMITS}, or than {SPACE_LIMITS}.",
            415: "A table was sent as the whole body, and not in a form.",
            422: "The request is not valid.",
        }
    ),
    openapi_extra=_both_bodies(),
)
async def create_design(request: Request, engine: Database, models: Models) -> dict[str, Any]:
    """Design an optimiser from samples of a problem, given as JSON or as an uploaded table, and store it."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type in ("text/csv", "text/tab-separated-values"):
        raise ProblemError(
            415, "Send a table as the field 'file' of a form, as in  curl -F file=@samples.csv"
        )
    if media_type != FORM:
        return await answer_large_body(request, DesignRequest, partial(_from_json, engine, models))
    async with table_form(request) as form:
        return await in_turn(request, partial(_from_table, engine, models, form))


@router.get("", response_model=Page[DesignSummary], responses=documented({}))
def list_designs(engine: Database, paging: Paging) -> dict[str, Any]:
    """The newest first."""
    with engine.connect() as connection:
        rows, token = paging.rows(connection, stored.WITHOUT_SAMPLES, designs.c.serial)
    return {"items": list(map(stored.document_of, rows)), "next_page_token": token}


@router.get("/{id}", response_model=DesignDocument, responses=UNKNOWN)
def get_design(id: str, engine: Database) -> dict[str, Any]:
    """The design as it was first given out."""
    return stored.get_design(engine, id)


@router.delete("/{id}", status_code=204, responses=UNKNOWN)
def delete_design(id: str, engine: Database) -> None:
    """Delete the design and its samples. Studies that were created from it go on."""
    stored.remove_design(engine, id)


def warm_up() -> None:
    """Load the model, and load or compile the kernels, so that the first request does not wait for them."""
    x = np.random.default_rng(0).random((100, 3))
    design(x, (x**2).sum(axis=1), [(0, 1)] * 3, budget=1000)


def _from_json(engine: Engine, models: ModelStore, asked: DesignRequest) -> dict[str, Any]:
    settings = asked.model_dump(include={"budget", "maximize", "noisy", "workers"})
    with refusing_bad_values():
        search_space, (model_id, model) = search_space_of(asked), models.resolve(asked.model)
        domain, is_named = search_space.domain, asked.space is not None
        x, y = points_of(asked.x, domain, "x"), np.array(asked.y, float)
        asked.x.clear()  # As Python objects, the samples take four times the memory.
        plan = design(x, y, search_space.variables, integrality=asked.integrality, model=model, **settings)
        record = design_record(
            plan,
            bounds=domain.space.bounds.tolist(),
            integrality=domain.space.integer.tolist() if is_named else asked.integrality,
            space=space_document(search_space.variables) if is_named else None,
            **settings,
        )
        rows = domain.rows(x)
        inside = domain.space.allows(rows).all(axis=1)
        return stored.add_design(engine, record | _labels(asked, model_id, domain), rows[inside], y[inside])


def _from_table(engine: Engine, models: ModelStore, form: TableForm) -> dict[str, Any]:
    settings = form.model_dump(include={"budget", "maximize", "noisy", "workers"})
    with refusing_bad_values():
        model_id, model = models.resolve(form.model)
        samples, space = samples_of(form)
        check_size(space_document(space))
        _, record = design_for(samples, space, model=model, option_mark="", **settings)
        domain = Domain(space)
        return stored.add_design(
            engine, record | _labels(form, model_id, domain), *rows_inside(samples, domain, [])
        )


def _labels(options: Options, model_id: str, domain: Domain) -> dict[str, Any]:
    return {"name": options.name, "model": model_id, "variables": domain.width}
