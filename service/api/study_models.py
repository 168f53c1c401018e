"""The bodies of the routes for studies."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, WithJsonSchema

from designer.inputs import MOST_OBJECTIVES
from service.api.bodies import FIRST_FAULT, MOST_VARIABLES, WHOLE, Label, RequestModel
from service.api.design_models import Values, WorkflowDocument
from service.api.spaces import Count, Point, SpaceFields, Workers

LARGEST_BATCH = 1_000
MOST_CONSTRAINTS = MOST_VARIABLES
LARGEST_SEED = 2**53
DAY = 86_400

Lease = Annotated[float, Field(gt=0, le=366 * DAY)]
Value = FiniteFloat | Annotated[Values, Field(min_length=2, max_length=MOST_OBJECTIVES)] | None
Constraints = Annotated[Values, Field(max_length=MOST_CONSTRAINTS)]
StoredPoint = Annotated[Point, Field(description="A list, or for named variables an object.")]
# The library checks this one, so it is only described here.
WorkflowChoice = Annotated[
    Any,
    WithJsonSchema({"anyOf": [{"type": "string"}, {"type": "array"}, {"type": "object"}, {"type": "null"}]}),
]


class SamplesRequest(RequestModel):
    x: list[Point]
    y: Annotated[list[Value], FIRST_FAULT] = Field(description="For each row, a value as in a tell.")
    constraints: Annotated[list[Constraints], FIRST_FAULT] | None = None


class StudyRequest(SpaceFields):
    model_config = ConfigDict(
        json_schema_extra={
            "anyOf": [{"required": ["budget"]}, {"required": ["design_id"]}],
            "examples": [{"bounds": [[-5, 5], [-5, 5]], "budget": 200}],
        }
    )

    permutation: Annotated[int, Field(ge=1, le=MOST_VARIABLES), WHOLE] | None = Field(
        None, description="In place of `bounds`: the orders of this many items."
    )
    design_id: Label | None = Field(None, description="A stored design. It fills in the fields left out.")
    workflow: WorkflowChoice = Field(
        None, description="In place of a design: a preset's name, a list of modules, or a stored workflow."
    )
    budget: Count | None = Field(None, description="The number of trials. Required without a design.")
    n_objectives: Annotated[int, Field(ge=1, le=MOST_OBJECTIVES), WHOLE] = 1
    maximize: bool | Annotated[list[bool], FIRST_FAULT] = Field(
        False, description="For all objectives or for each."
    )
    noisy: bool = False
    workers: Workers = Field(
        1, description="Evaluations that will run at once, if more than the first asks show."
    )
    seed: Annotated[int, Field(ge=0, le=LARGEST_SEED), WHOLE] | None = None
    x0: Point | None = Field(None, description="A point to start from.")
    samples: SamplesRequest | None = Field(None, description="Earlier evaluations, which cost no budget.")
    model: Label | None = Field(None, description="A model's id. By default the promoted or the shipped one.")
    lease_seconds: Lease = Field(DAY, description="After this long, another client may get a pending trial.")
    name: Label | None = Field(None, description="For lists.")


class BudgetRequest(RequestModel):
    budget: Count = Field(description="The new total.")


class AskRequest(RequestModel):
    count: Annotated[int, Field(ge=1, le=LARGEST_BATCH), WHOLE] = 1
    client_id: Label | None = Field(
        None, description="The pending trials of this client come first, so a repeated ask takes no more."
    )
    lease_seconds: Lease | None = Field(None, description="In place of the study's.")


class ResultRequest(RequestModel):
    id: Annotated[int, Field(ge=0, le=LARGEST_SEED), WHOLE] = Field(description="The trial's.")
    value: Value = Field(description="A number, or a list for several objectives. Null marks a failure.")
    constraints: Constraints | None = Field(None, description="Each is met if it is at most 0.")


class TellRequest(RequestModel):
    results: Annotated[list[ResultRequest], FIRST_FAULT, Field(max_length=LARGEST_BATCH)]
    ask: AskRequest | None = Field(None, description="Once the results are stored, ask for more trials.")


class Step(BaseModel):
    value: float
    max_violation: float = Field(description="The largest constraint value, or 0 if all are met.")


class Best(Step):
    trial: int | None = Field(description="Null if it is one of the samples.")
    x: StoredPoint


class Standing(BaseModel):
    state: Literal["running", "waiting", "finished"] = Field(
        description="Waiting: every trial is handed out, but some have no result yet."
    )
    budget: int
    asked: int
    told: int
    failed: int = Field(description="Among those told.")
    best: Best | None = Field(description="The best observation. With several objectives, see the result.")


class StudySummary(Standing):
    id: str
    name: str | None
    created_at: datetime
    variables: int
    n_objectives: int
    maximize: bool | list[bool]
    design_id: str | None
    model: str | None
    lease_seconds: float
    notes: list[str] = Field(description="What was left out, and whether the search had to start afresh.")


class StudyDocument(StudySummary):
    bounds: list[list[float]] | None
    integrality: list[bool] | None
    space: dict[str, Any] | None
    permutation: int | None
    seed: int
    noisy: bool
    workers: int


class AskedTrial(BaseModel):
    id: int
    x: StoredPoint
    lease_ends_at: datetime


class AskAnswer(Standing):
    trials: list[AskedTrial]


class TellAnswer(AskAnswer):
    stored: int = Field(description="How many of the results were new.")


class TrialRecord(BaseModel):
    id: int
    x: StoredPoint
    status: Literal["pending", "ok", "failed"]
    value: float | list[float | None] | None
    constraints: list[float | None]
    client_id: str | None = Field(description="Who held it last.")
    asked_at: datetime
    told_at: datetime | None


class Export(BaseModel):
    version: int
    study: StudyDocument
    trials: list[TrialRecord]


class Improvement(Step):
    evaluations: int = Field(description="How many results were in by then; 0 for the best sample.")


class Convergence(BaseModel):
    evaluations: int
    points: list[Improvement] = Field(description="Empty for several objectives: see the result's front.")


class FrontPoint(BaseModel):
    x: StoredPoint
    value: list[float]


class StudyResult(BaseModel):
    success: bool = Field(description="Whether a feasible point with a finite value was found.")
    message: str
    evaluations: int
    x: Point | None = Field(None, description="The recommended point, for one objective.")
    value: float | None = Field(None, description="If noisy, the mean of repeated evaluations at `x`.")
    max_violation: float | None
    front: list[FrontPoint] = Field([], description="Non-dominated points, for several objectives.")
    workflow: WorkflowDocument | None = Field(description="Null until the study has designed its optimiser.")
