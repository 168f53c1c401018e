"""Creating, reading, extending and removing studies."""

import time
from collections.abc import Iterator
from typing import Any

from sqlalchemy import Column, Connection, Engine, Row, Select, bindparam, delete, insert, select, update

from service.json_text import utf8_json
from service.store.records import ConflictError, NotFoundError, fetch, new_id, possible_id
from service.store.samples import StoredSamples
from service.store.schema import improvements, studies, study_inputs
from service.studies.definition import Definition

Study = Row[Any]
"""A row of the table `studies`."""

ROWS_AT_ONCE = 500
# Building a statement takes longer than running it, so those of asks and tells are built once.
_THIS_STUDY = studies.c.id == bindparam("study_id")
_READ = select(studies).where(_THIS_STUDY)
CHANGE = update(studies).where(_THIS_STUDY).returning(studies)
_LOCK = CHANGE.values(told=studies.c.told)


def create_study(
    engine: Engine,
    definition: Definition,
    samples: tuple[Any, ...] | None,
    loaded_model: Any,
    *,
    notes: list[str],
    **columns: Any,
) -> Study:
    """Raises ValueError if the optimiser would refuse the definition or the samples."""
    utf8_json(document := definition.to_dict())
    optimizer, id = definition.optimizer(samples, loaded_model), new_id()
    checked, best = optimizer.configuration.samples, None
    stored = StoredSamples(checked.x, checked.y, checked.constraints)
    if len(definition.maximize) == 1 and (start := optimizer.progress()).x is not None:
        x = definition.search_space.json_point(start.x)
        best = {"trial": None, "x": x, "value": start.fun, "max_violation": start.maxcv}
    row = {
        "id": id,
        "created_at": time.time(),
        "variables": definition.search_space.domain.width,
        "maximize": definition.maximize,
        "budget": definition.budget,
        "constraint_count": stored.constraint_count,
        "best": best,
        "notes": [*notes, *checked.notes],
        "log": new_id(),
    }
    inputs = {"study": id, "definition": document, "samples": stored.to_bytes() if len(stored.x) else None}
    with engine.begin() as connection:
        study = connection.execute(insert(studies).returning(studies), row | columns).one()
        connection.execute(insert(study_inputs), inputs)
        if best is not None:
            connection.execute(insert(improvements), improvement(id, 0, best))
    return study


def improvement(id: str, evaluations: int, best: dict[str, Any]) -> dict[str, Any]:
    return {
        "study": id,
        "evaluations": evaluations,
        "value": best["value"],
        "max_violation": best["max_violation"],
    }


def read_study(connection: Connection, id: str, *, locking: bool = False) -> Study:
    """With `locking`, no other transaction changes the study until this one ends."""
    study = connection.execute(_LOCK if locking else _READ, {"study_id": possible_id(id, "study")}).first()
    if study is None:
        raise NotFoundError("study", id)
    return study


def read_input(connection: Connection, id: str, column: Column[Any]) -> Any:
    query = select(study_inputs.c.study.label("id"), column)
    return fetch(connection, query, id, "study")._mapping[column]


def read_definition(connection: Connection, id: str) -> Definition:
    return Definition.from_dict(read_input(connection, id, study_inputs.c.definition))


def set_budget(engine: Engine, id: str, budget: int) -> Study:
    """The new total, and not the increase, so that a repeated request adds nothing."""
    with engine.begin() as connection:
        study = read_study(connection, id, locking=True)
        if budget < study.budget:
            raise ConflictError(f"The budget is {study.budget} already, and can only grow.")
        return connection.execute(CHANGE, {"study_id": id, "budget": budget}).one()


def remove_study(engine: Engine, id: str) -> None:
    with engine.begin() as connection:
        read_study(connection, id, locking=True)
        connection.execute(delete(studies).where(studies.c.id == id))


def state_of(study: Study) -> str:
    if study.asked < study.budget and not study.is_exhausted:
        return "running"
    return "waiting" if study.told < study.asked else "finished"


def numbered(column: Column[int], *others: Column[Any]) -> Select[*tuple[Any, ...]]:
    """A query for `blocks`: a study's rows in the order of `column`, which counts them from 0."""
    span = column >= bindparam("start"), column < bindparam("stop")
    return select(*others).where(column.table.c.study == bindparam("study_id"), *span).order_by(column)


def blocks(id: str, start: int, stop: int) -> Iterator[dict[str, Any]]:
    """The parameters with which a `numbered` query reads these rows, a few at a time."""
    for first in range(start, stop, ROWS_AT_ONCE):
        yield {"study_id": id, "start": first, "stop": min(first + ROWS_AT_ONCE, stop)}
