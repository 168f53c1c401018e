"""Paged lists. A page continues after a key, so rows that come or go meanwhile do not shift it."""

from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Query
from pydantic import BaseModel, Field
from sqlalchemy import BigInteger, ColumnElement, Connection, Row, Select, literal

USUAL_PAGE, LARGEST_PAGE = 100, 1000

Item = TypeVar("Item")


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next_page_token: str | None = Field(description="Pass it as `page_token`. Null on the last page.")


@dataclass(frozen=True)
class PageRequest:
    limit: int
    after: int | None

    def rows(
        self, connection: Connection, query: Select[Any], key: ColumnElement[int], *, descending: bool = True
    ) -> tuple[list[Row[Any]], str | None]:
        """This page of `query` and the next page's token. `key` is a selected column of unique integers."""
        if self.after is not None:
            after = literal(self.after, BigInteger)
            query = query.where(key < after if descending else key > after)
        query = query.order_by(key.desc() if descending else key).limit(self.limit + 1)
        rows = list(connection.execute(query))
        page = rows[: self.limit]
        return page, str(page[-1]._mapping[key]) if len(rows) > self.limit else None


async def _page_request(
    limit: Annotated[int, Query(ge=1, le=LARGEST_PAGE, description="The most items to list.")] = USUAL_PAGE,
    page_token: Annotated[str, Query(pattern="^[0-9]{0,18}$", description="From the previous page.")] = "",
) -> PageRequest:
    return PageRequest(limit, int(page_token) if page_token else None)


Paging = Annotated[PageRequest, Depends(_page_request)]
