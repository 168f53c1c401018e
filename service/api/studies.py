"""`/v1/studies`: creating studies, asking and telling."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any, TypeVar

from anyio import Lock, to_thread
from fastapi import APIRouter, Request, Response
from sqlalchemy import select

from service.api.bodies import (
    LARGE_LIMITS,
    MIB,
    MOST_SMALL_BYTES,
    answer_large_body,
    described_body,
    json_body,
)
from service.api.context import Database, Models
from service.api.new_study import new_study
from service.api.paging import Page, Paging
from service.api.problems import documented, invalid
from service.api.spaces import SPACE_LIMITS
from service.api.study_models import (
    AskAnswer,
    AskRequest,
    BudgetRequest,
    StudyDocument,
    StudyRequest,
    StudySummary,
    TellAnswer,
    TellRequest,
)
from service.store.schema import studies
from service.studies import records, telling
from service.studies.asking import Ask, Desk
from service.studies.definition import Definition
from service.studies.records import Study

router = APIRouter(prefix="/v1/studies", tags=["studies"])

UNKNOWN: dict[int | str, str] = {404: "No study has this id."}
_FAULTY: dict[int | str, str] = {
    413: f"More than {MOST_SMALL_BYTES // MIB} MiB.",
    422: "The request is not valid.",
}

Answer = TypeVar("Answer")


@router.post(
    "",
    status_code=201,
    response_model=StudyDocument,
    responses=documented(
        _FAULTY
        | {404: "No design or model has this id.", 413: f"More than {LARGE_LIMITS}, or than {SPACE_LIMITS}."}
    ),
    openapi_extra=described_body(StudyRequest),
)
async def create_study(
    request: Request, response: Response, engine: Database, models: Models
) -> dict[str, Any]:
    """Start a study, from a search space and a budget, or from a stored design."""
    study, definition = await answer_large_body(request, StudyRequest, partial(new_study, engine, models))
    response.headers["Location"] = f"{router.prefix}/{study.id}"
    return document_of(study, definition)


@router.get("", response_model=Page[StudySummary], responses=documented({}))
def list_studies(engine: Database, paging: Paging) -> dict[str, Any]:
    """The newest first."""
    with engine.connect() as connection:
        rows, token = paging.rows(connection, select(studies), studies.c.serial)
    return {"items": list(map(_summary_of, rows)), "next_page_token": token}


@router.get("/{id}", response_model=StudyDocument, responses=documented(UNKNOWN))
def get_study(id: str, engine: Database) -> dict[str, Any]:
    """Its settings, its progress and its best observation."""
    with engine.connect() as connection:
        return document_of(records.read_study(connection, id), records.read_definition(connection, id))


@router.patch(
    "/{id}",
    response_model=StudyDocument,
    responses=documented(UNKNOWN | _FAULTY | {409: "The budget is larger already."}),
    openapi_extra=described_body(BudgetRequest),
)
def extend_study(
    id: str, asked: Annotated[BudgetRequest, json_body(BudgetRequest)], engine: Database
) -> dict[str, Any]:
    """Raise the budget, also after the end. The search goes on where it was."""
    records.set_budget(engine, id, asked.budget)
    return get_study(id, engine)


@router.delete("/{id}", status_code=204, responses=documented(UNKNOWN))
def delete_study(id: str, request: Request, engine: Database) -> None:
    """Delete the study with all its trials."""
    records.remove_study(engine, id)
    request.app.state.desk.replicas.discard(id)


@router.post(
    "/{id}/ask",
    response_model=AskAnswer,
    responses=documented(UNKNOWN | _FAULTY),
    openapi_extra=described_body(AskRequest),
)
async def ask(
    id: str, asked: Annotated[AskRequest, json_body(AskRequest)], request: Request
) -> dict[str, Any]:
    """Up to `count` trials: those that the client holds, then those whose lease ran out, then new ones."""
    wish = Ask(asked.count, asked.client_id, asked.lease_seconds)
    study, trials = await at_the_desk(request, id, lambda desk: desk.ask(id, wish))
    return _summary_of(study) | {"trials": trials}


@router.post(
    "/{id}/tell",
    response_model=TellAnswer,
    responses=documented(
        _FAULTY
        | {404: "No study or trial has this id.", 409: "A trial has another result. Nothing was stored."}
    ),
    openapi_extra=described_body(TellRequest),
)
async def tell(
    id: str, told: Annotated[TellRequest, json_body(TellRequest)], request: Request, engine: Database
) -> dict[str, Any]:
    """Store results durably, all or none. A trial's first result counts; sending it again changes nothing."""
    results = [(each.id, telling.Outcome(each.value, each.constraints or [])) for each in told.results]
    try:
        study, stored = await to_thread.run_sync(telling.tell, engine, id, results)
    except telling.UnfitResultError as error:
        raise invalid(str(error), "results", error.index, error.field) from None
    answer = _summary_of(study) | {"trials": []} if told.ask is None else await ask(id, told.ask, request)
    return answer | {"stored": stored}


async def at_the_desk(request: Request, id: str, work: Callable[[Desk], Answer]) -> Answer:
    """One request of a study at a time. The others wait without a thread, so they hold up no other study."""
    async with request.app.state.study_turns.setdefault(id, Lock()):
        return await to_thread.run_sync(work, request.app.state.desk)


def document_of(study: Study, definition: Definition) -> dict[str, Any]:
    settings = {"seed": definition.seed, "noisy": definition.noisy, "workers": definition.workers}
    return _summary_of(study) | asdict(definition.search_space) | settings


def _summary_of(study: Study) -> dict[str, Any]:
    flags = study.maximize
    derived = {"n_objectives": len(flags), "maximize": flags if len(flags) > 1 else flags[0]}
    return study._asdict() | derived | {"state": records.state_of(study)}
