"""Every error as a problem document (RFC 9457)."""

import json
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any
from urllib.parse import quote

from fastapi import FastAPI, Request, Response
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from service.store.records import ConflictError, NotFoundError

MEDIA_TYPE = "application/problem+json"
LONGEST_TEXT = 500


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
        403: "The Host or Origin header is not this machine's.",
        "default": "Any other error.",
    }
    return {
        status: {"description": text, "content": content}
        for status, text in {**descriptions, **shared}.items()
    }


def answer_errors_with_problems(app: FastAPI) -> None:
    """Call this after adding the routes: it completes the OpenAPI document, which is then cached."""

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        faults = error.faults if isinstance(error, ProblemError) else ()
        return problem_response(request, error.status_code, error.detail, faults, error.headers)

    @app.exception_handler(NotFoundError)
    @app.exception_handler(ConflictError)
    async def contradicted(request: Request, error: Exception) -> Response:
        return problem_response(request, 404 if isinstance(error, NotFoundError) else 409, str(error))

    @app.exception_handler(Exception)
    async def failed(request: Request, error: Exception) -> Response:
        return problem_response(request, 500, "The server failed. Its log has the cause.")

    schema = Problem.model_json_schema(ref_template="#/components/schemas/{model}")
    app.openapi()["components"]["schemas"].update(schema.pop("$defs"), Problem=schema)
