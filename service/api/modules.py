"""The catalogue: modules, the parts of the other optimisers, and presets."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from service import catalogue
from service.api.design_models import WorkflowDocument
from service.api.problems import ProblemError, documented, refusing_bad_values

router = APIRouter(prefix="/v1", tags=["catalogue"])

Target = Literal["designer", "moead", "permutation"]


class RangeParameter(BaseModel):
    kind: Literal["range"]
    name: str
    low: float
    high: float
    default: float


class ChoiceParameter(BaseModel):
    kind: Literal["choice"]
    name: str
    options: list[str]
    default: str | None = Field(description="If null, an option is drawn for each generation.")


class ModuleEntry(BaseModel):
    name: str = Field(description="What workflows call it.")
    target: Target = Field(description="The optimiser that it is a part of. Workflows are the designer's.")
    id: int | None
    type: str
    role: str | None = Field(description="What it is to the grammar.")
    controllable: bool
    summary: str
    source: str
    parameters: list[RangeParameter | ChoiceParameter]
    members: list[str] = Field(description="The modules that a set chooses among.")
    successors: list[str] = Field(description="The modules that follow it in some legal workflow.")


class ModuleList(BaseModel):
    items: list[ModuleEntry]


class Preset(BaseModel):
    name: str
    workflow: WorkflowDocument


class PresetList(BaseModel):
    items: list[Preset]


@router.get("/modules", response_model=ModuleList, responses=documented({422: "A filter is not valid."}))
def list_modules(
    target: Target | None = None,
    type: str | None = None,
    role: str | None = None,
    controllable: bool | None = None,
    search: Annotated[str, Query(description="Words that are all in its name, summary or source.")] = "",
) -> dict[str, Any]:
    """The catalogue, whole or filtered. It is short, so it has no pages."""
    with refusing_bad_values():
        found = catalogue.filtered(catalogue.entries(), target=target, type=type, role=role)
    words = search.casefold().split()
    return {
        "items": [
            entry
            for entry in found
            if controllable in (None, entry["controllable"])
            and all(word in "{name} {summary} {source}".format(**entry).casefold() for word in words)
        ]
    }


@router.get(
    "/modules/{name}", response_model=ModuleEntry, responses=documented({404: "No module has this name."})
)
def get_module(name: str) -> dict[str, Any]:
    """One module or part. A + in its name needs no escaping."""
    try:
        return catalogue.named(name, catalogue.entries())
    except ValueError as error:
        raise ProblemError(404, str(error)) from error


@router.get("/presets", response_model=PresetList, responses=documented({}))
def list_presets() -> dict[str, Any]:
    """Well-known optimisers, written as workflows."""
    return {"items": catalogue.presets()}
