"""What FastAPI cannot know about the OpenAPI document."""

from fastapi import FastAPI

from service.api.bodies import REFERENCE
from service.api.problems import Problem


def complete_document(app: FastAPI) -> None:
    """Call this after adding the routes: the document is cached from then on."""
    document = app.openapi()
    schemas = document["components"]["schemas"]
    schemas["Problem"] = Problem.model_json_schema(ref_template=REFERENCE)
    bodies = [
        body["schema"]
        for operations in document["paths"].values()
        for operation in operations.values()
        for body in operation.get("requestBody", {}).get("content", {}).values()
    ]
    for schema in (schemas["Problem"], *bodies):
        for name, nested in schema.pop("$defs", {}).items():
            schemas.setdefault(name, nested)
    document["components"]["securitySchemes"] = {
        "token": {"type": "http", "scheme": "bearer", "description": "Needed if the service was given one."}
    }
    document["security"] = [{}, {"token": []}]
    document["paths"]["/healthz"]["get"]["security"] = []
