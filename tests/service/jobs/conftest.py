import importlib
import time
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from designer.training.targets import TARGETS
from service.api.app import create_app
from service.jobs import attempt, queue, supervisor
from service.settings import Settings
from service.store.database import open_database

PATIENCE_SECONDS = 600  # Workers run at low priority, so on a busy machine they are slow.


@pytest.fixture
def settings(request, tmp_path):
    """On SQLite, unless the test is parametrised with "postgres"."""
    on_postgres = getattr(request, "param", None) == "postgres"
    return Settings(tmp_path / "data", request.getfixturevalue("postgres_url") if on_postgres else None)


@pytest.fixture
def engine(settings):
    engine = open_database(settings)
    yield engine
    engine.dispose()


@pytest.fixture
def client(settings):
    app = create_app(settings)
    yield TestClient(app, base_url="http://127.0.0.1")
    app.state.engine.dispose()


@pytest.fixture
def toy(monkeypatch, tmp_path):
    """Puts the toy in the place of the target moead. Returns the folder of its notes."""
    monkeypatch.syspath_prepend(Path(__file__).parent)
    monkeypatch.setenv("TOY_NOTES", str(tmp_path))
    monkeypatch.setitem(TARGETS, "moead", importlib.import_module("toy_target").TOY)
    monkeypatch.setattr(queue, "SECONDS_BEFORE_RETRY", 0)
    monkeypatch.setattr(supervisor, "POLL_SECONDS", 0.2)
    monkeypatch.setattr(attempt, "RENEWAL_SECONDS", 0.2)
    return tmp_path


@pytest.fixture
def eventually():
    def wait(check):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (result := check()):
            assert time.monotonic() < deadline
            time.sleep(0.2)
        return result

    return wait


@pytest.fixture
def submit(client):
    def post(**request):
        response = client.post("/v1/training-jobs", json=request)
        assert response.status_code == 202, response.text
        return response.headers["location"]

    return post


@pytest.fixture
def ended(client, eventually):
    def wait(url):
        eventually(lambda: client.get(url).json()["finished_at"])
        return client.get(url).json()

    return wait
