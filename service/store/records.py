"""Ids, fetching by id, and the errors that the service answers with 404, 409 and 503."""

import re
import secrets
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection, Row, Select

ID_BYTES = 8
POSSIBLE_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)


class NotFoundError(LookupError):
    def __init__(self, what: str, id: object) -> None:
        super().__init__(f"No {what} has the id {id!r:.70}.")


class ConflictError(Exception):
    """The request contradicts what is stored. `faults` says how, by JSON pointer into the request."""

    def __init__(self, message: str, faults: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.faults = faults or {}


class BusyError(Exception):
    """Nothing was changed, and the request may be sent again."""


def new_id() -> str:
    return secrets.token_hex(ID_BYTES)


def possible_id(id: str, what: str) -> str:
    """PostgreSQL raises an error, instead of finding nothing, for text with a null character."""
    if not POSSIBLE_ID.fullmatch(id):
        raise NotFoundError(what, id)
    return id


def fetch(connection: Connection, query: Select[Any], id: str, what: str) -> Row[Any]:
    """The row of `query` whose `id` column has this value. `what` names the kind in the error."""
    if (
        row := connection.execute(query.where(query.selected_columns.id == possible_id(id, what))).first()
    ) is None:
        raise NotFoundError(what, id)
    return row
