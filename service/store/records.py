"""Ids, fetching by id, and the two errors that the service answers with 404 and 409."""

import re
import secrets
from typing import Any

from sqlalchemy import Connection, Row, Select

ID_BYTES = 8
# PostgreSQL raises an error, instead of finding nothing, for text with a null character.
POSSIBLE_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)


class NotFoundError(LookupError):
    def __init__(self, what: str, id: object) -> None:
        super().__init__(f"No {what} has the id {id!r:.70}.")


class ConflictError(Exception):
    """The request contradicts what is stored."""


def new_id() -> str:
    return secrets.token_hex(ID_BYTES)


def fetch(connection: Connection, query: Select[Any], id: str, what: str) -> Row[Any]:
    """The row of `query` whose `id` column has this value. `what` names the kind in the error."""
    found = query.where(query.selected_columns.id == id)
    if not POSSIBLE_ID.fullmatch(id) or (row := connection.execute(found).first()) is None:
        raise NotFoundError(what, id)
    return row
