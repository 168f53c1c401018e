"""A request's body, read within a limit and checked against a model."""

import json
from typing import Any, NoReturn, TypeVar

from fastapi import Depends, Request
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from starlette.requests import ClientDisconnect

from service.api.problems import Fault, ProblemError
from service.json_text import without_repeated_keys

MOST_BYTES = 16 * 2**20

Body = TypeVar("Body", bound=BaseModel)


def json_body(model: type[Body]) -> Any:
    """For a small body: `asked: Annotated[Model, json_body(Model)]`, with `described_body` on the route.

    Unlike FastAPI's own reading, it has a size limit, strict types and no NaN, and needs no content type.
    """

    async def parsed(request: Request) -> Body:
        return parse_body(await read_body(request), model)

    return Depends(parsed)


def described_body(model: type[BaseModel]) -> dict[str, Any]:
    """A route's `openapi_extra`."""
    schema = model.model_json_schema(ref_template="#/components/schemas/{model}")
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


async def read_body(request: Request) -> bytes:
    _check_size(int(request.headers.get("content-length", 0)))
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            _check_size(len(body))
    except ClientDisconnect:
        raise ProblemError(400, "The connection closed before the body ended.") from None
    return bytes(body)


def parse_body(body: bytes, model: type[Body]) -> Body:
    try:
        document = json.loads(body, parse_constant=_refuse_constant, object_pairs_hook=without_repeated_keys)
    except RecursionError:
        raise ProblemError(422, "The body is nested too deeply.") from None
    except ValueError as error:
        raise ProblemError(422, f"The body is not valid JSON: {error}") from None
    fields = ", ".join(model.model_fields)
    if not isinstance(document, dict):
        raise ProblemError(422, f"The body must be a JSON object. Its fields are {fields}.")
    for key in document:  # Pydantic would report each one, and there may be a million.
        if key not in model.model_fields:
            raise ProblemError(422, f"The field {key[:60]!r} is unknown. The fields are {fields}.")
    try:
        return model.model_validate(document, strict=True)
    except ValidationError as error:
        raise _refusal(error.errors(include_input=False)) from None


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise ProblemError(413, f"The body is larger than the limit of {MOST_BYTES // 2**20} MiB.")


def _refuse_constant(token: str) -> NoReturn:
    raise ValueError("it has a literal for a number that is not finite. Write a failed value as null.")


def _refusal(errors: list[ErrorDetails]) -> ProblemError:
    faults = [Fault(detail=each["msg"], pointer="/".join(map(str, ("#", *each["loc"])))) for each in errors]
    detail = "; ".join(f"{fault.pointer.removeprefix('#/')}: {fault.detail}" for fault in faults)
    return ProblemError(422, detail, faults)
