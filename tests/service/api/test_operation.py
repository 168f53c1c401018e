"""Access, the OpenAPI document, metrics, and real server processes."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy.exc import OperationalError
from typer.testing import CliRunner

from service.cli import app as command

TOKEN = "a-token-for-the-tests"
BENCHMARKS = Path(__file__).parents[3] / "benchmarks"


def test_only_this_machine_and_its_own_origin_are_served(client, assert_problem):
    for host in ("localhost:1", "[::1]:8000", "127.0.0.1"):
        assert client.get("/healthz", headers={"host": host, "origin": f"http://{host}"}).status_code == 200
    for host in ("other.example", "localhost.example", "localhost:1@other.example", "[", ""):
        assert_problem(client.get("/healthz", headers={"host": host}), 403, "Host")
    for origin in ("http://other.example", "null", "http://127.0.0.1:8001"):
        assert_problem(client.post("/v1/studies", json={}, headers={"origin": origin}), 403, "origin")


def test_another_site_may_link_but_not_embed(client, assert_problem):
    foreign = {"sec-fetch-site": "cross-site"}
    assert_problem(client.get("/v1/studies", headers=foreign | {"sec-fetch-dest": "image"}), 403, "origin")
    linked = client.get("/v1/studies", headers=foreign | {"sec-fetch-dest": "document"})
    assert (linked.status_code, linked.headers["x-frame-options"]) == (200, "DENY")


def test_a_token_guards_everything_but_the_health_check(start, assert_problem):
    client = start(token=TOKEN)
    client.headers["host"] = "service.example"
    paths = client.app.openapi()["paths"]
    for path in ("/", "/openapi.json", "/healthz/", *paths.keys() - {"/healthz"}):
        for method in paths.get(path, ["get"]):
            assert_problem(client.request(method, path), 401, "Bearer")
    assert client.get("/healthz").status_code == 200
    for wrong in (TOKEN, f"Bearer {TOKEN}x", "Bearer", "Basic !", b"Basic \xe9", b"Bearer \xe9"):
        assert "Basic" in client.get("/metrics", headers={"authorization": wrong}).headers["www-authenticate"]
    assert client.get("/metrics", headers={"authorization": f"bearer {TOKEN}"}).status_code == 200
    for origin, status in (("https://service.example", 200), ("https://other.example", 403)):
        assert (
            client.get("/metrics", auth=("anyone", TOKEN), headers={"origin": origin}).status_code == status
        )


@pytest.mark.parametrize(
    ("arguments", "token", "cause"),
    [
        (["--host", "0.0.0.0"], None, "needs an API token"),
        (["--host", "0.0.0.0"], "", "at least 16"),
        ([], "short", "at least 16"),
        (["--token-file", __file__], TOKEN, "not both"),
        (["--database-url", "mysql://user:secret@localhost/name"], None, "must have the form"),
        (["--database-url", "sqlite://"], None, "must have the form"),
    ],
)
def test_an_unsafe_start_is_refused(arguments, token, cause, monkeypatch, tmp_path):
    monkeypatch.setattr("uvicorn.run", lambda *_, **__: pytest.fail("a server was started"))
    arguments = ["serve", "--data-dir", str(tmp_path), *arguments]
    result = CliRunner().invoke(command, arguments, env={"EVODESIGNER_TOKEN": token})
    assert result.exit_code == 2
    assert cause in result.stderr and "secret" not in result.stderr


def test_unknown_routes_and_methods_are_problems(client, assert_problem):
    assert_problem(client.get("/v2/designs"), 404, "Not Found")
    assert_problem(refusal := client.put("/v1/designs"), 405, "Not Allowed")
    assert refusal.headers["allow"] == "GET, POST"


def test_a_lost_database_asks_for_a_retry(client, assert_problem, monkeypatch):
    def refused():
        raise OperationalError(None, None, ConnectionRefusedError())

    monkeypatch.setattr(client.app.state.engine, "connect", refused)
    for path in ("/healthz", "/v1/studies"):
        assert_problem(response := client.get(path), 503, "database")
        assert response.headers["retry-after"] == "1"


def test_the_openapi_document_describes_every_body(client):
    response = client.get("/openapi.json")
    document = response.json()
    for reference in re.findall(r'"\$ref":"([^"]+)"', response.text):
        assert reference.removeprefix("#/components/schemas/") in document["components"]["schemas"]
    operations = [operation for path in document["paths"].values() for operation in path.values()]
    assert len({operation["operationId"] for operation in operations}) == len(operations)
    assert all(operation["description"] and "default" in operation["responses"] for operation in operations)
    assert len(document["paths"]["/v1/designs"]["post"]["requestBody"]["content"]) == 2


def test_metrics_count_by_route_and_not_by_id(client):
    def counts():
        families = text_string_to_metric_families(client.get("/metrics").text)
        samples = (each for family in families for each in family.samples)
        return {
            tuple(each.labels.values()): each.value
            for each in samples
            if each.name == "evodesigner_requests_total"
        }

    before = counts()
    for id in ("a", "b"):
        client.get(f"/v1/studies/{id}/result")
        client.request(id, f"/{id}")
    after = counts()
    for labels in (("GET", "/v1/studies/{id}/result", "404"), ("other", "other", "404")):
        assert after[labels] - before.get(labels, 0) == 2


def test_a_real_server_logs_json_without_its_token_and_stops_cleanly(tmp_path):
    serve = [sys.executable, "-c", "from service.cli import main; main()", "serve", "--port", "0"]
    environment = os.environ | {"EVODESIGNER_TOKEN": TOKEN, "EVODESIGNER_DATA_DIR": str(tmp_path)}
    with subprocess.Popen(serve, env=environment, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(filter(None, map(re.compile(r"http://127\.0\.0\.1:\d+").search, server.stderr)))[0]
            httpx.get(f"{address}/v1/studies?a={TOKEN}", auth=("", TOKEN), timeout=60, trust_env=False)
        finally:
            server.terminate()
        log = server.stderr.read()
    request = json.loads(log.splitlines()[0])
    assert (request["event"], request["path"], request["status"]) == ("request", "/v1/studies", 200)
    assert all(json.loads(line)["level"] == "info" for line in log.splitlines())
    assert TOKEN not in log
    assert server.returncode == 0
    assert [path.name for path in tmp_path.iterdir()] == ["evodesigner.db"]  # SQLite's log is folded in.


def run_benchmark(name, *arguments):
    done = subprocess.run([sys.executable, BENCHMARKS / name, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("on_postgres", [False, True])
def test_a_killed_server_loses_no_result(request, on_postgres):
    database = ["--database-url", request.getfixturevalue("postgres_url")] if on_postgres else []
    run_benchmark("service_kill.py", "--kills", "1", *database)


def test_generated_requests_get_answers_that_fit_the_document():
    run_benchmark("service_fuzz.py", "--examples", "3", "--phases", "examples,fuzzing")
