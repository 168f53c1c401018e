"""How a route reaches what the application holds: annotate a parameter with one of these types.

The providers are coroutines, since FastAPI would hand a plain function to a thread.
"""

from typing import Annotated

from fastapi import Depends, Request
from sqlalchemy import Engine

from service.models.store import ModelStore
from service.settings import Settings


async def _engine(request: Request) -> Engine:
    return request.app.state.engine


async def _settings(request: Request) -> Settings:
    return request.app.state.settings


async def _models(request: Request) -> ModelStore:
    return request.app.state.models


Database = Annotated[Engine, Depends(_engine)]
ServiceSettings = Annotated[Settings, Depends(_settings)]
Models = Annotated[ModelStore, Depends(_models)]
