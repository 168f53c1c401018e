"""Stored designs, each with the samples that it was made from."""

import hashlib
import time
from contextlib import suppress
from typing import Any

import numpy as np
from sqlalchemy import Engine, Row, delete, insert, select
from sqlalchemy.exc import IntegrityError

from modular_ec.compiled import Floats
from service.design_record import ID_LENGTH
from service.json_text import utf8_json
from service.store.records import fetch
from service.store.samples import StoredSamples
from service.store.schema import designs

WITHOUT_SAMPLES = select(designs.c.serial, designs.c.id, designs.c.created_at, designs.c.document)


def add_design(engine: Engine, record: dict[str, Any], x: Floats, y: Floats) -> dict[str, Any]:
    """The id is a digest of the record and the samples, so a repeated request stores nothing new."""
    record = record | {"sample_count": len(y)}
    samples = StoredSamples(x, y, np.empty((len(y), 0))).to_bytes()
    digest = hashlib.sha256(utf8_json(record))
    digest.update(samples)
    id = digest.hexdigest()[:ID_LENGTH]
    with suppress(IntegrityError), engine.begin() as connection:
        connection.execute(
            insert(designs), {"id": id, "created_at": time.time(), "document": record, "samples": samples}
        )
    return get_design(engine, id)


def get_design(engine: Engine, id: str) -> dict[str, Any]:
    with engine.connect() as connection:
        return document_of(fetch(connection, WITHOUT_SAMPLES, id, "design"))


def design_samples(engine: Engine, id: str) -> StoredSamples:
    with engine.connect() as connection:
        row = fetch(connection, select(designs.c.id, designs.c.samples), id, "design")
    return StoredSamples.from_bytes(row.samples)


def remove_design(engine: Engine, id: str) -> None:
    with engine.begin() as connection:
        fetch(connection, select(designs.c.id), id, "design")
        connection.execute(delete(designs).where(designs.c.id == id))


def document_of(row: Row[Any]) -> dict[str, Any]:
    return row.document | {"id": row.id, "created_at": row.created_at}
