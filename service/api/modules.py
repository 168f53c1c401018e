"""`GET /v1/modules`."""

from functools import cache
from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from modular_ec import catalogue
from service.api.problems import ProblemError, documented

router = APIRouter()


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
    id: int
    type: str
    role: str = Field(description="What it is to the grammar.")
    controllable: bool
    summary: str
    source: str
    parameters: list[RangeParameter | ChoiceParameter]
    members: list[str] = Field(description="The modules that a set chooses among.")
    successors: list[str] = Field(description="The modules that follow it in some legal workflow.")


class ModuleList(BaseModel):
    items: list[ModuleEntry]


@cache
def _entries() -> dict[str, ModuleEntry]:
    return {entry["name"]: ModuleEntry(**entry) for entry in catalogue.entries()}


@router.get("/v1/modules", responses=documented({}))
async def list_modules() -> ModuleList:
    """The whole catalogue."""
    return ModuleList(items=list(_entries().values()))


@router.get("/v1/modules/{name}", responses=documented({404: "No module has this name."}))
async def get_module(name: str) -> ModuleEntry:
    """One module. A + in its name needs no escaping."""
    try:
        return _entries()[catalogue.lookup(name).name]
    except ValueError as error:
        raise ProblemError(404, str(error)) from error
