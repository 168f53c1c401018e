"""The bodies of the routes for designs."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, WithJsonSchema

from service.api.bodies import FIRST_FAULT, Label, RequestModel
from service.api.spaces import Count, Point, SpaceFields, Workers

Values = Annotated[list[FiniteFloat | None], FIRST_FAULT]
File = Annotated[Any, WithJsonSchema({"type": "string", "format": "binary"})]
EXAMPLE: dict[str, Any] = {
    "x": [[0, 0], [1, 2], [-3, 1], [2, -2], [4, 4], [-1, -4]],
    "y": [0, 5, 10, 8, None, 17],
    "bounds": [[-5, 5], [-5, 5]],
    "budget": 500,
}


class Options(RequestModel):
    maximize: bool = False
    noisy: bool = Field(False, description="Whether a point's value varies between calls.")
    workers: Workers = Field(1, description="Evaluations that will run at once.")
    model: Label | None = Field(None, description="A model's id. By default the promoted or the shipped one.")
    name: Label | None = Field(None, description="For lists.")


class DesignRequest(Options, SpaceFields):
    model_config = ConfigDict(json_schema_extra={"examples": [EXAMPLE]})

    x: list[Point] = Field(description="The samples, one a row: a list, or for named variables an object.")
    y: Values = Field(description="Their values; null if failed.")
    budget: Count = Field(description="New evaluations that the optimiser will get.")


class TableForm(Options):
    """The options of `evodesigner design`. An empty field counts as left out."""

    file: File = Field(description="One evaluation a row: CSV, TSV, xlsx, JSON or npz, by its file name.")
    space: File = Field(None, description="A space file, TOML or JSON.")
    budget: Count | None = Field(None, description="By default 200 a variable.")
    bounds: list[str] = Field([], description="LOW:HIGH for all variables, or NAME=LOW:HIGH for one.")
    objective: str | None = Field(None, description="The objective's column.")
    variables: list[str] = Field([], description="The variables' columns, separated by commas.")
    decimal: str | None = Field(None, description="'.' or ',', if the file leaves it open.")


class PinnedModule(BaseModel):
    name: str
    parameters: dict[str, float | str]


class WorkflowDocument(BaseModel):
    version: int
    modules: list[str | PinnedModule]


class DesignSummary(BaseModel):
    id: str = Field(description="A digest of the design and its samples.")
    name: str | None
    created_at: datetime
    variables: int
    sample_count: int = Field(description="The samples inside the search space.")
    budget: int
    model: str = Field(description="The id of the model that wrote the workflow.")
    workflow: WorkflowDocument


class DesignDocument(DesignSummary):
    """`designer.Design.from_json` reads this."""

    version: int
    features: dict[str, float] = Field(description="The landscape features of the samples.")
    notes: list[str] = Field(description="What was merged or dropped.")
    controlled: bool = Field(description="Whether Agent-2 steers the run.")
    bounds: list[list[float]] = Field(description="For a category, the places of its choices, from 0.")
    integrality: list[bool] | None
    space: dict[str, Any] | None = Field(description="The variables, if they have names.")
    objective: str | None = Field(None, description="The objective's column, if the samples came as a table.")
    maximize: bool
    noisy: bool
    workers: int
