"""`POST /v1/designs`."""

from typing import Annotated, Any

import numpy as np
from anyio import to_thread
from fastapi import APIRouter, Request
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat

from designer.designs import design
from service.api.bodies import MOST_BYTES, parse_body, read_body
from service.api.problems import Fault, ProblemError, documented
from service.design_record import MOST_EVALUATIONS, design_record

MOST_ROWS = 100_000
MOST_VARIABLES = 1_000
MOST_NUMBERS = 2_000_000
LIMITS = f"{MOST_ROWS:,} rows, {MOST_VARIABLES:,} variables and {MOST_NUMBERS:,} numbers"
ARRAY_FIELDS = 4
# Otherwise each of a million faulty entries would get its own error.
FIRST_FAULT = Field(fail_fast=True)

router = APIRouter()


def _whole(value: object) -> object:
    """JSON has one kind of number, so 5e3 is a count too."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


Count = Annotated[int, Field(ge=1, le=MOST_EVALUATIONS), BeforeValidator(_whole)]
Point = Annotated[list[FiniteFloat], FIRST_FAULT]
Pair = Annotated[list[FiniteFloat], FIRST_FAULT, Field(min_length=2, max_length=2)]


class Task(BaseModel):
    """What a design is made for."""

    bounds: Annotated[list[Pair], FIRST_FAULT] = Field(description="[low, high] for each variable.")
    integrality: Annotated[list[bool], FIRST_FAULT] | None = Field(None, description="Flags the integers.")
    budget: Count = Field(description="New evaluations that the optimiser will get.")
    maximize: bool = False
    noisy: bool = False
    workers: Count = Field(1, description="Evaluations that will run at once.")


class DesignRequest(Task):
    model_config = ConfigDict(extra="forbid")

    x: Annotated[list[Point], FIRST_FAULT] = Field(description="The samples, one a row.")
    y: Annotated[list[FiniteFloat | None], FIRST_FAULT] = Field(description="Their values; null if failed.")


class PinnedModule(BaseModel):
    name: str
    parameters: dict[str, float | str]


class WorkflowDocument(BaseModel):
    version: int
    modules: list[str | PinnedModule]


class DesignDocument(Task):
    """`designer.Design.from_json` reads this."""

    id: str = Field(description="A digest of the other fields.")
    version: int
    workflow: WorkflowDocument
    features: dict[str, float] = Field(description="The landscape features of the samples.")
    notes: list[str] = Field(description="What was merged or dropped.")
    controlled: bool = Field(description="Whether Agent-2 steers the run.")
    model: str = Field(description="The id of the model that wrote the workflow.")


@router.post(
    "/v1/designs",
    response_model=DesignDocument,
    responses=documented(
        {413: f"More than {MOST_BYTES // 2**20} MiB, or than {LIMITS}.", 422: "The request is not valid."}
    ),
    openapi_extra={
        "requestBody": {
            "required": True,
            "content": {"application/json": {"schema": DesignRequest.model_json_schema()}},
        }
    },
)
async def create_design(request: Request) -> dict[str, Any]:
    """Design an optimiser from samples of a problem."""
    # FastAPI would parse the body on the event loop, where it holds up every other request.
    body = await read_body(request)
    return await to_thread.run_sync(_design_from_body, body, limiter=request.app.state.design_slots)


def warm_up() -> None:
    """Load the model, and load or compile the kernels, so that the first request does not wait for them."""
    x = np.random.default_rng(0).random((100, 3))
    design(x, (x**2).sum(axis=1), [(0, 1)] * 3, budget=1000)


def _design_from_body(body: bytes) -> dict[str, Any]:
    # Parsing holds the interpreter's lock, so what is plainly too large is refused before it.
    if body.count(b"[") > MOST_ROWS + MOST_VARIABLES + ARRAY_FIELDS or body.count(b",") >= MOST_NUMBERS:
        raise ProblemError(413, f"The body exceeds the limit of {LIMITS}.")
    asked = parse_body(body, DesignRequest)
    _check_shape(asked)
    task = asked.model_dump(include=set(Task.model_fields))
    try:
        return design_record(design(asked.x, np.array(asked.y, float), **task), **task)
    except ValueError as error:
        raise ProblemError(422, str(error)) from error


def _check_shape(asked: DesignRequest) -> None:
    rows, width = max(len(asked.x), len(asked.y)), len(asked.bounds)
    if rows > MOST_ROWS or width > MOST_VARIABLES:
        raise ProblemError(413, f"There are {rows:,} rows and {width:,} variables; the limit is {LIMITS}.")
    for index, point in enumerate(asked.x):
        if len(point) != width:
            detail = f"row {index} of x has {len(point)} numbers, but bounds has {width} variables"
            raise ProblemError(422, detail, [Fault(detail=detail, pointer=f"#/x/{index}")])
    if asked.integrality is not None and len(asked.integrality) != width:
        detail = f"integrality has {len(asked.integrality)} flags, but bounds has {width} variables"
        raise ProblemError(422, detail, [Fault(detail=detail, pointer="#/integrality")])
