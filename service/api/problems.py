"""Every error as a problem document (RFC 9457)."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

import structlog
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as NoFreeConnectionError
from starlette.exceptions import HTTPException
from starlette.routing import compile_path

from service.store.records import BusyError, ConflictError, NotFoundError

MEDIA_TYPE = "application/problem+json"
LONGEST_TEXT = 500
RETRY_SOON = {"Retry-After": "1"}


class Fault(BaseModel):
    detail: str
    pointer: str = Field(description="A JSON pointer into the request, such as #/x/3/0.")


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    instance: str
    errors: list[Fault] = Field(default=[], description="The faulty fields, where they are known.")


class ProblemError(HTTPException):
    def __init__(
        self, status: int, detail: str, faults: Sequence[Fault] = (), retry_after: int | None = None
    ) -> None:
        """`retry_after` is in seconds, for 429 and 503."""
        super().__init__(status, detail, None if retry_after is None else {"Retry-After": str(retry_after)})
        self.faults = faults


def pointer_to(*place: str | int) -> str:
    steps = (str(step)[:100].replace("~", "~0").replace("/", "~1") for step in place)
    return "/".join(("#", *steps))


def invalid(detail: str, *place: str | int) -> ProblemError:
    """The refusal of one field of the body."""
    return ProblemError(422, detail, [Fault(detail=detail, pointer=pointer_to(*place))])


@contextmanager
def refusing_bad_values() -> Iterator[None]:
    """The library reports bad input as a ValueError."""
    try:
        yield
    except ValueError as error:
        raise ProblemError(422, str(error)) from error


def problem_response(
    request: Request,
    status: int,
    detail: str,
    faults: Sequence[Fault] = (),
    headers: Mapping[str, str] | None = None,
) -> Response:
    problem = Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        detail=detail[:LONGEST_TEXT],
        instance=quote(request.scope["path"][:LONGEST_TEXT], safe="/+"),
        errors=list(faults),
    )
    return Response(json.dumps(problem.model_dump()), status, headers, MEDIA_TYPE)


def documented(descriptions: Mapping[int | str, str]) -> dict[int | str, dict[str, Any]]:
    """A route's `responses` for these statuses, and for the refusals that all routes share."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    shared: dict[int | str, str] = {
        401: "The service has an API token, and the request does not carry it.",
        403: "The request comes from a page of another site, or names a foreign Host.",
        "default": "Any other error.",
    }
    return {
        status: {"description": text, "content": content}
        for status, text in {**descriptions, **shared}.items()
    }


def answer_errors_with_problems(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        faults = error.faults if isinstance(error, ProblemError) else ()
        headers = dict(error.headers or {})
        if error.status_code == HTTPStatus.METHOD_NOT_ALLOWED and (methods := _methods_at(request)):
            headers["Allow"] = ", ".join(methods)
        return problem_response(request, error.status_code, error.detail, faults, headers)

    @app.exception_handler(RequestValidationError)
    async def misspelt(request: Request, error: RequestValidationError) -> Response:
        details = (f"{' '.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
        return problem_response(request, 422, "; ".join(details))

    @app.exception_handler(NotFoundError)
    async def missing(request: Request, error: NotFoundError) -> Response:
        return problem_response(request, 404, str(error))

    @app.exception_handler(ConflictError)
    async def contradicted(request: Request, error: ConflictError) -> Response:
        faults = [Fault(detail=detail, pointer=pointer) for pointer, detail in error.faults.items()]
        return problem_response(request, 409, str(error), faults)

    @app.exception_handler(BusyError)
    async def overtaken(request: Request, error: BusyError) -> Response:
        return problem_response(request, 503, str(error), headers=RETRY_SOON)

    @app.exception_handler(OperationalError)
    @app.exception_handler(NoFreeConnectionError)
    async def unavailable(request: Request, error: Exception) -> Response:
        structlog.get_logger().error("database unavailable", cause=str(error))
        detail = "The database is busy, full or out of reach. The log has the cause."
        return problem_response(request, 503, detail, headers=RETRY_SOON)

    @app.exception_handler(Exception)
    async def failed(request: Request, error: Exception) -> Response:
        return problem_response(request, 500, "The server failed. Its log has the cause.")


def _methods_at(request: Request) -> list[str]:
    """The router knows only those of the first route that has this path."""
    return sorted(
        method.upper()
        for template, operations in request.app.openapi()["paths"].items()
        if compile_path(template)[0].match(request.scope["path"])
        for method in operations
    )
