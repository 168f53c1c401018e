"""The application: its routes, its guards and its start."""

import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Literal
from weakref import WeakValueDictionary

from anyio import CapacityLimiter
from fastapi import FastAPI
from pydantic import BaseModel
from sqlalchemy import select

from service.api import designs, jobs, models, modules, observation, studies, study_reports, workflows
from service.api.access import OPEN_PATH, Guard
from service.api.context import Database
from service.api.openapi import complete_document
from service.api.problems import answer_errors_with_problems, documented
from service.models.store import ModelStore
from service.settings import Settings
from service.store.database import open_database
from service.studies.asking import Desk
from service.web.pages import add_pages

# Further ones wait their turn, which bounds the memory. Two let a small one pass a large one.
SAMPLE_SETS_AT_ONCE = 2


class Health(BaseModel):
    status: Literal["ok"]


def create_app(settings: Settings) -> FastAPI:
    """Opens the database, so that a fault there is known before anything else starts."""
    app = FastAPI(
        title="evodesigner",
        version=version("evodesigner"),
        lifespan=_lifespan,
        generate_unique_id_function=lambda route: route.name,
        # FastAPI's two documentation pages load their scripts from other hosts.
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.settings = settings
    app.state.engine = open_database(settings)
    app.state.models = ModelStore(app.state.engine)
    app.state.desk = Desk(app.state.engine, app.state.models)
    app.state.study_turns = WeakValueDictionary()
    app.state.sample_slots = CapacityLimiter(SAMPLE_SETS_AT_ONCE)
    for routes in (designs, modules, workflows, studies, study_reports, jobs, models, observation):
        app.include_router(routes.router)
    app.get(OPEN_PATH, tags=["operation"], responses=documented({503: "The database is out of reach."}))(
        health
    )
    add_pages(app)
    app.add_middleware(Guard, settings.token)
    app.add_middleware(observation.Observer)
    answer_errors_with_problems(app)
    complete_document(app)
    return app


def health(engine: Database) -> Health:
    """Answers once the service is ready to design, and while it reaches its database."""
    with engine.connect() as connection:
        connection.execute(select(1))
    return Health(status="ok")


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    designs.warm_up()
    # Otherwise each full collection walks all that was imported, and stalls every request for 0.1 s.
    gc.freeze()
    yield
    gc.unfreeze()
    app.state.engine.dispose()
