"""`/v1/studies/{id}/...`: what a study has found, and its history."""

from collections.abc import Iterator
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse
from sqlalchemy import select

from service.api.context import Database
from service.api.paging import LARGEST_PAGE, Page, Paging
from service.api.problems import documented
from service.api.studies import UNKNOWN, at_the_desk, document_of
from service.api.study_models import Convergence, Export, StudyDocument, StudyResult, TrialRecord
from service.store.schema import trials
from service.studies import history, reports
from service.studies.records import read_definition, read_study

EXPORT_VERSION = 1
USUAL_POINTS = 200

router = APIRouter(prefix="/v1/studies/{id}", tags=["studies"], responses=documented(UNKNOWN))

Points = Annotated[int, Query(ge=2, le=LARGEST_PAGE, description="The most points to give.")]


@router.get("/result", response_model=StudyResult)
async def get_result(id: str, request: Request, points: Points = USUAL_POINTS) -> dict[str, Any]:
    """The recommended point, or for several objectives a well-spread front, at any time."""
    question = partial(reports.result, front_size=points)
    return await at_the_desk(request, id, lambda desk: desk.consult(id, question))


@router.get("/convergence", response_model=Convergence)
def get_convergence(id: str, engine: Database, points: Points = USUAL_POINTS) -> dict[str, Any]:
    """The best value against the number of results, as the steps at which it changed."""
    with engine.connect() as connection:
        study = read_study(connection, id)
        return {"evaluations": study.told, "points": reports.convergence(connection, study, points)}


@router.get("/trials", response_model=Page[TrialRecord])
def list_trials(
    id: str,
    engine: Database,
    paging: Paging,
    pending: Annotated[bool, Query(description="Only those without a result.")] = False,
    newest_first: bool = False,
) -> dict[str, Any]:
    """In the order in which they were handed out."""
    with engine.connect() as connection:
        query = select(trials).where(trials.c.study == read_study(connection, id).id)
        if pending:
            query = query.where(trials.c.arrival.is_(None))
        rows, token = paging.rows(connection, query, trials.c.id, descending=newest_first)
    return {"items": list(map(history.record_of, rows)), "next_page_token": token}


@router.get(
    "/export",
    response_model=Export,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}},
)
def export_study(id: str, engine: Database, format: Literal["json", "csv"] = "json") -> StreamingResponse:
    """Every trial as JSON, or as CSV those with a result. `evodesigner design` reads the CSV."""
    with engine.connect() as connection:
        study, definition = read_study(connection, id), read_definition(connection, id)
    blocks = history.trial_blocks(engine, study)
    if format == "csv":
        content, media_type = history.as_csv(study, definition, blocks), "text/csv"
    else:
        content, media_type = _as_json(document_of(study, definition), blocks), "application/json"
    headers = {"Content-Disposition": f'attachment; filename="study-{study.id}.{format}"'}
    return StreamingResponse(content, headers=headers, media_type=media_type)


def _as_json(study: dict[str, Any], blocks: Iterator[list[dict[str, Any]]]) -> Iterator[bytes]:
    empty = Export(version=EXPORT_VERSION, study=StudyDocument(**study), trials=[]).model_dump_json()
    yield empty.removesuffix("]}").encode()
    for index, block in enumerate(blocks):
        yield (
            b"," * (index > 0) + ",".join(TrialRecord(**trial).model_dump_json() for trial in block).encode()
        )
    yield b"]}"
