import json
from contextlib import ExitStack

import pytest
from fastapi.testclient import TestClient

from service.api.app import create_app
from service.settings import Settings


def started(settings):
    return TestClient(create_app(settings), base_url="http://127.0.0.1:8000")


@pytest.fixture(scope="session")
def client(tmp_path_factory):
    """One service on SQLite, shared by the tests."""
    with started(Settings(tmp_path_factory.mktemp("data"))) as client:
        yield client


@pytest.fixture
def start(request, tmp_path):
    """Starts services on one fresh database: SQLite, unless the test is parametrised with "postgres"."""
    url = request.getfixturevalue("postgres_url") if getattr(request, "param", None) == "postgres" else None
    with ExitStack() as running:
        yield lambda **options: running.enter_context(started(Settings(tmp_path, url, **options)))


@pytest.fixture
def assert_problem():
    def check(response, status, cause):
        assert response.status_code == status, response.text
        assert response.headers["content-type"] == "application/problem+json"
        problem = json.loads(response.text, parse_constant=pytest.fail)
        assert {"type", "title", "instance"} <= problem.keys()
        assert problem["status"] == status
        assert cause in problem["detail"]
        assert len(response.content) < 2000
        return problem

    return check
