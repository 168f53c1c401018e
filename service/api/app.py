"""The application: its routes, its guards and its start."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Literal

from anyio import CapacityLimiter
from fastapi import FastAPI
from pydantic import BaseModel

from service.api import designs, modules
from service.api.access import LocalCallersOnly
from service.api.problems import answer_errors_with_problems, documented

# Further requests wait their turn, which bounds the memory. Two let a small one pass a large one.
DESIGNS_AT_ONCE = 2


class Health(BaseModel):
    status: Literal["ok"]


def create_app() -> FastAPI:
    app = FastAPI(
        title="evodesigner",
        version=version("evodesigner"),
        lifespan=_lifespan,
        # FastAPI's two documentation pages load their scripts from other hosts.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.design_slots = CapacityLimiter(DESIGNS_AT_ONCE)
    app.include_router(designs.router)
    app.include_router(modules.router)
    app.get("/healthz", responses=documented({}))(health)
    app.add_middleware(LocalCallersOnly)
    answer_errors_with_problems(app)
    return app


async def health() -> Health:
    """Answers once the service is ready to design."""
    return Health(status="ok")


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    designs.warm_up()
    yield
