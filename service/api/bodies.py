"""A request's body, read within limits and checked against a model."""

import json
import re
from collections.abc import AsyncGenerator, Callable, Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated, Any, NoReturn, TypeVar

from anyio import to_thread
from fastapi import Depends, Request
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import PydanticCustomError
from starlette.requests import ClientDisconnect

from service.api.problems import Fault, ProblemError, pointer_to
from service.json_text import without_repeated_keys
from service.tables.table import MOST_CELLS

MIB = 2**20
MOST_SMALL_BYTES = 4 * MIB
MOST_BYTES = 150 * MIB
MOST_ROWS = 500_000
LARGE_LIMITS = f"{MOST_BYTES // MIB} MiB, {MOST_ROWS:,} rows (arrays and objects) and {MOST_CELLS:,} values"
MOST_VARIABLES = 1_000
WIDE_TABLE = re.compile(rb'\[\s*+\[(?:[^][{}",]*+,){%d}' % MOST_VARIABLES)  # by its first row
MOST_FAULTS = 10
UNKNOWN_FIELD = "The field {key} is unknown. The fields are {fields}."
REFERENCE = "#/components/schemas/{model}"
# Otherwise each of a million faulty entries would get its own error.
FIRST_FAULT = Field(fail_fast=True)
# JSON has one kind of number, so 5e3 is a count too.
WHOLE = BeforeValidator(
    lambda value: int(value) if isinstance(value, float) and value.is_integer() else value
)

Label = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]+$")]
Body = TypeVar("Body", bound=BaseModel)
Answer = TypeVar("Answer")


class RequestModel(BaseModel):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _stop_at_an_unknown_field(cls, document: object) -> object:
        """Pydantic would report each one, and there may be a million."""
        for key in document if isinstance(document, dict) else ():
            if key not in cls.model_fields:
                facts = {"key": repr(key[:60]), "fields": ", ".join(cls.model_fields)}
                raise PydanticCustomError("unknown", UNKNOWN_FIELD, facts)
        return document


def json_body(model: type[Body]) -> Any:
    """For a small body: `asked: Annotated[Model, json_body(Model)]`, with `described_body` on the route.

    Unlike FastAPI's own reading, it has a size limit, strict types and no NaN, and needs no content type.
    """

    async def parsed(request: Request) -> Body:
        body = b"".join([chunk async for chunk in chunks_of(request, MOST_SMALL_BYTES)])
        return parse_body(body or b"{}", model)

    return Depends(parsed)


def described_body(model: type[BaseModel], media_type: str = "application/json") -> dict[str, Any]:
    """A route's `openapi_extra`."""
    schema = model.model_json_schema(ref_template=REFERENCE)
    is_required = "required" in schema or "anyOf" in schema
    return {"requestBody": {"required": is_required, "content": {media_type: {"schema": schema}}}}


async def answer_large_body(request: Request, model: type[Body], answer: Callable[[Body], Answer]) -> Answer:
    """For a body with samples. It waits on the disk for its turn, and is parsed and answered in a thread."""
    rows = values = 0
    with SpooledTemporaryFile(MIB) as file:
        async for chunk in chunks_of(request, MOST_BYTES):
            rows += chunk.count(b"[") + chunk.count(b"{")
            values += chunk.count(b",")
            if rows > MOST_ROWS or values >= MOST_CELLS:
                raise ProblemError(413, f"The body exceeds the limit of {LARGE_LIMITS}.")
            file.write(chunk)
        return await in_turn(request, lambda: answer(parse_body(_unless_too_wide(file), model)))


async def in_turn(request: Request, work: Callable[[], Answer]) -> Answer:
    """Work on samples runs in few threads, which bounds its memory."""
    return await to_thread.run_sync(work, limiter=request.app.state.sample_slots)


async def chunks_of(request: Request, most_bytes: int) -> AsyncGenerator[bytes]:
    too_large = ProblemError(413, f"The body is larger than the limit of {most_bytes // MIB} MiB.")
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise too_large
    size = 0
    try:
        async for chunk in request.stream():
            if (size := size + len(chunk)) > most_bytes:
                raise too_large
            yield chunk
    except ClientDisconnect:
        raise ProblemError(400, "The connection closed before the body ended.") from None


def parse_body(body: bytes, model: type[Body]) -> Body:
    try:
        document = json.loads(
            body,
            parse_float=_float_in_python if len(body) > MOST_SMALL_BYTES else float,
            parse_constant=_refuse_constant,
            object_pairs_hook=without_repeated_keys,
        )
    except RecursionError:
        raise ProblemError(422, "The body is nested too deeply.") from None
    except ValueError as error:
        raise ProblemError(422, f"The body is not valid JSON: {error}") from None
    if not isinstance(document, dict):
        fields = ", ".join(model.model_fields)
        raise ProblemError(422, f"The body must be a JSON object. Its fields are {fields}.")
    with refusing_faults():
        return model.model_validate(document, strict=True)


@contextmanager
def refusing_faults(*place: str | int) -> Iterator[None]:
    """Turns pydantic's errors, in the part of the body at `place`, into a refusal."""
    try:
        yield
    except ValidationError as error:
        faults = [
            Fault(detail=each["msg"], pointer=pointer_to(*place, *filter(_is_in_body, each["loc"])))
            for each in error.errors(include_input=False)[:MOST_FAULTS]
        ]
        details = (f"{fault.pointer}: {fault.detail}".lstrip("#/: ") for fault in faults)
        raise ProblemError(422, "; ".join(details), faults) from None


def _unless_too_wide(file: IO[bytes]) -> bytes:
    """Parsing would find this too, but only after seconds, with the whole body in memory."""
    file.seek(0)
    overlap = b""
    while block := file.read(MIB):
        if WIDE_TABLE.search(overlap + block):
            raise ProblemError(
                413, f"A row exceeds the limit of {MOST_VARIABLES:,} variables or constraints."
            )
        overlap = block[-MIB // 8 :]
    file.seek(0)
    return file.read()


def _is_in_body(step: str | int) -> bool:
    """Pydantic's path to a fault also names the member of a union that it tried."""
    return isinstance(step, int) or not (step in ("float", "bool", "str") or "[" in step)


def _float_in_python(text: str) -> float:
    """Only between Python calls can other threads run. Without any, a large body would stall the rest."""
    return float(text)


def _refuse_constant(token: str) -> NoReturn:
    raise ValueError("it has a literal for a number that is not finite. Write a failed value as null.")
