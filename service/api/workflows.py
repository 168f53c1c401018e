"""`/v1/workflows`: help with writing a workflow by hand."""

from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from modular_ec import Workflow, catalogue
from modular_ec.grammar import LONGEST_WORKFLOW, Position
from modular_ec.workflow import FORMAT_VERSION
from service.api.bodies import FIRST_FAULT, RequestModel, described_body, json_body
from service.api.design_models import WorkflowDocument
from service.api.problems import documented, invalid, refusing_bad_values

router = APIRouter(prefix="/v1/workflows", tags=["catalogue"])


class PinnedRequest(RequestModel):
    name: str
    parameters: dict[str, Any] = Field({}, description="Values in place of the defaults.")


class ModulesRequest(RequestModel):
    model_config = ConfigDict(json_schema_extra={"examples": [{"modules": ["uniform"]}]})

    version: int = Field(FORMAT_VERSION, ge=1, le=FORMAT_VERSION)
    modules: Annotated[list[str | PinnedRequest], FIRST_FAULT, Field(max_length=LONGEST_WORKFLOW)]


class NextModules(BaseModel):
    modules: list[str] = Field(description="The names of those that may come next.")
    complete: bool = Field(description="Whether the prefix is a whole workflow, which nothing may follow.")


class ValidWorkflow(BaseModel):
    workflow: WorkflowDocument
    tree: str = Field(description="Drawn as text.")


Modules = Annotated[ModulesRequest, json_body(ModulesRequest)]


@router.post(
    "/next",
    responses=documented({422: "No legal workflow starts so. `errors` points at the module."}),
    openapi_extra=described_body(ModulesRequest),
)
def next_modules(prefix: Modules) -> NextModules:
    """The modules that may follow these first ones."""
    position = _position_after(prefix)
    return NextModules(
        modules=[each.name for each in catalogue.legal_next(position)], complete=position.is_complete
    )


@router.post(
    "/validate",
    response_model=ValidWorkflow,
    responses=documented({422: "The workflow is not legal. `errors` points at a faulty module."}),
    openapi_extra=described_body(ModulesRequest),
)
def validate_workflow(written: Modules) -> dict[str, Any]:
    """Check a whole workflow against the grammar, and its pinned parameters against their ranges."""
    _position_after(written)
    with refusing_bad_values():
        workflow = Workflow.from_dict(written.model_dump())
    return {"workflow": workflow.to_dict(), "tree": workflow.tree()}


def _position_after(prefix: ModulesRequest) -> Position:
    position = Position()
    for index, item in enumerate(prefix.modules):
        name, pinned = (item, {}) if isinstance(item, str) else (item.name, item.parameters)
        try:
            module = catalogue.lookup(name)(**pinned)
        except ValueError as error:
            raise invalid(str(error), "modules", index) from None
        if module.role not in position.allowed():
            expected = " or ".join(sorted(position.allowed())) or "nothing after the last 'end'"
            raise invalid(
                f"{name!r} ({module.role}) cannot stand at position {index}; expected {expected}",
                "modules",
                index,
            )
        position = position.after(module)
    return position
