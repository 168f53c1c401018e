"""Models: list, download, promote, delete."""

from datetime import datetime
from typing import Any

from fastapi import APIRouter, Response
from pydantic import BaseModel, Field
from sqlalchemy import Connection, Engine, Row

from designer.training.targets import TARGETS
from service.api.context import Database
from service.api.jobs import TargetName
from service.api.paging import Page, Paging
from service.api.problems import documented
from service.models.shipped import shipped_models
from service.models.store import STORED, ModelStore, default_id
from service.store.records import fetch
from service.store.training_schema import models

ZIP = "application/zip"

router = APIRouter(prefix="/v1/models", tags=["models"])

_UNKNOWN: dict[int | str, str] = {404: "No model has this id."}


class ModelRecord(BaseModel):
    id: str
    name: str | None = None
    target: TargetName
    version: int = Field(0, description="Counts a target's trained models from 1. A shipped model has 0.")
    default: bool = Field(description="Whether requests that name no model get this one.")
    validation_score: float | None = Field(None, description="On its job's validation problems.")
    default_score: float | None = Field(None, description="The shipped default's score on the same problems.")
    job: str | None = None
    created_at: datetime | None = None


class ModelPage(Page[ModelRecord]):
    shipped: list[ModelRecord] = Field(description="The models that come with the package, on every page.")


@router.get("", responses=documented({422: "A parameter is faulty."}))
def list_models(engine: Database, paging: Paging, target: TargetName | None = None) -> ModelPage:
    """The trained models, the newest first."""
    targets = list(TARGETS) if target is None else [target]
    with engine.connect() as connection:
        rows, token = paging.rows(connection, STORED.where(models.c.target.in_(targets)), models.c.serial)
        defaults = _defaults(connection)
    shipped = [id for id, model in shipped_models().items() if model.target in targets]
    return ModelPage(
        items=[_stored_record(row, defaults) for row in rows],
        next_page_token=token,
        shipped=[_shipped_record(id, defaults) for id in shipped],
    )


@router.get("/{id}", responses=documented(_UNKNOWN))
def get_model(id: str, engine: Database) -> ModelRecord:
    """Its version and scores."""
    return _record(engine, id)


@router.get(
    "/{id}/archive",
    response_class=Response,
    responses={200: {"content": {ZIP: {}}, "description": "The model's folder."}, **documented(_UNKNOWN)},
)
def download_model(id: str, engine: Database) -> Response:
    """Unzipped, it serves as `model=` in Python, and as `--model` or `--from` on the command line."""
    archive = ModelStore(engine).archive(id)
    return Response(
        archive, media_type=ZIP, headers={"Content-Disposition": f'attachment; filename="{id}.zip"'}
    )


@router.post("/{id}/promote", responses=documented({**_UNKNOWN, 409: "It is one of several shipped models."}))
def promote_model(id: str, engine: Database) -> ModelRecord:
    """Make it its target's default. Studies that exist keep their model."""
    ModelStore(engine).promote(id)
    return _record(engine, id)


@router.post("/{id}/demote", responses=documented({**_UNKNOWN, 409: "It is a shipped model."}))
def demote_model(id: str, engine: Database) -> ModelRecord:
    """Undo its promotion: the model that was the default before it is the default again."""
    ModelStore(engine).demote(id)
    return _record(engine, id)


@router.delete("/{id}", status_code=204, responses=documented({**_UNKNOWN, 409: "It is in use, or shipped."}))
def delete_model(id: str, engine: Database) -> None:
    """Refused while it is promoted, a study runs on it, or an unfinished job starts from it."""
    ModelStore(engine).delete(id)


def _record(engine: Engine, id: str) -> ModelRecord:
    with engine.connect() as connection:
        if id in shipped_models():
            return _shipped_record(id, _defaults(connection))
        return _stored_record(fetch(connection, STORED, id, "model"), _defaults(connection))


def _defaults(connection: Connection) -> set[str]:
    return {default_id(connection, target) for target in TARGETS}


def _stored_record(row: Row[Any], defaults: set[str]) -> ModelRecord:
    return ModelRecord.model_validate({**row._mapping, "default": row.id in defaults})


def _shipped_record(id: str, defaults: set[str]) -> ModelRecord:
    return ModelRecord.model_validate(
        {"id": id, "target": shipped_models()[id].target, "default": id in defaults}
    )
