"""Storing, choosing, promoting and deleting models."""

import time
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection, Engine, Row, func, insert, select, update

from designer.policies.model import Model, resolve_model
from designer.policies.q_policy import QPolicy
from service.models.archives import files_in, pack, unpack
from service.models.shipped import shipped_id, shipped_models
from service.store.database import lock
from service.store.records import ConflictError, fetch, new_id
from service.store.schema import studies
from service.store.training_schema import UNFINISHED, jobs, models

MODELS_IN_MEMORY = 16
LOCK = "training"

STORED = select(*(column for column in models.c if column is not models.c.archive)).where(
    models.c.archive.is_not(None)
)


class ModelStore:
    """An unknown id raises NotFoundError. Making a store costs nothing: loaded models are shared."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def resolve(self, model_id: str | None, target: str = "designer") -> tuple[str, Any]:
        """The id, and a `Model` or, for another target, a `QPolicy`. None means the default model.

        The id keeps its meaning whatever is promoted later. A model of another target raises ValueError.
        """
        with self._engine.connect() as connection:
            if model_id is None:
                model_id = default_id(connection, target)
            check_target(connection, model_id, target)
        return model_id, _loaded(self._engine, model_id, target)

    def archive(self, model_id: str) -> bytes:
        """The model's folder as a zip file."""
        if shipped := shipped_models().get(model_id):
            return pack(files_in(shipped.folder))
        with self._engine.connect() as connection:
            return fetch(connection, STORED.add_columns(models.c.archive), model_id, "model").archive

    def promote(self, model_id: str) -> None:
        """Promoting a shipped model withdraws every promotion of its target."""
        with self._engine.begin() as connection:
            lock(connection, LOCK)
            if shipped := shipped_models().get(model_id):
                if model_id != shipped_id(shipped.target):
                    raise ConflictError("This shipped model is one of several, each for its own problems.")
                promoted = (models.c.target == shipped.target, models.c.promotion.is_not(None))
                connection.execute(update(models).where(*promoted).values(promotion=None))
            else:
                latest = connection.scalar(select(func.max(models.c.promotion))) or 0
                _change(connection, model_id, promotion=latest + 1)

    def demote(self, model_id: str) -> None:
        """The model that was promoted before it, or else the shipped one, is the default again."""
        with self._engine.begin() as connection:
            _change(connection, model_id, promotion=None)

    def delete(self, model_id: str) -> None:
        with self._engine.begin() as connection:
            lock(connection, LOCK)
            if use := _use_of(connection, _stored(connection, model_id)):
                raise ConflictError(f"The model is in use: {use}.")
            _change(connection, model_id, promotion=None, archive=None)


def add_model(connection: Connection, job: Row[Any], archive: bytes) -> str:
    """Stores a finished job's model as its target's next version. The caller holds LOCK."""
    latest = connection.scalar(select(func.max(models.c.version)).where(models.c.target == job.target)) or 0
    model_id = new_id()
    connection.execute(
        insert(models).values(
            id=model_id,
            created_at=time.time(),
            name=job.name,
            target=job.target,
            version=latest + 1,
            job=job.id,
            validation_score=job.validation_score,
            default_score=job.default_score,
            archive=archive,
        )
    )
    return model_id


def default_id(connection: Connection, target: str) -> str:
    promoted = STORED.where(models.c.target == target, models.c.promotion.is_not(None))
    model = connection.execute(promoted.order_by(models.c.promotion.desc()).limit(1)).first()
    return shipped_id(target) if model is None else model.id


def check_target(connection: Connection, model_id: str, target: str) -> None:
    model = shipped_models().get(model_id) or _stored(connection, model_id)
    if model.target != target:
        raise ValueError(f"The model {model_id} was trained for the target {model.target}, not {target}.")


def _stored(connection: Connection, model_id: str) -> Row[Any]:
    if model_id in shipped_models():
        raise ConflictError("A shipped model cannot be changed. To replace it, promote another.")
    return fetch(connection, STORED, model_id, "model")


def _change(connection: Connection, model_id: str, **values: Any) -> None:
    connection.execute(update(models).where(models.c.id == _stored(connection, model_id).id).values(values))


def _use_of(connection: Connection, model: Row[Any]) -> str | None:
    if model.id == default_id(connection, model.target):
        return "it is promoted"
    starting = select(jobs.c.id).where(jobs.c.start_from == model.id, jobs.c.status.in_(UNFINISHED))
    if job := connection.scalar(starting.limit(1)):
        return f"the training job {job} starts from it"
    if study := connection.scalar(select(studies.c.id).where(studies.c.model == model.id).limit(1)):
        return f"the study {study} runs on it"
    return None


@lru_cache(MODELS_IN_MEMORY)
def _loaded(engine: Engine, model_id: str, target: str) -> Model | QPolicy:
    if model_id == shipped_id("designer"):
        return resolve_model(None)
    files = unpack(ModelStore(engine).archive(model_id))
    return Model(files) if target == "designer" else QPolicy.from_files(files, target)
