import json
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest
from fastapi.testclient import TestClient

import designer
from modular_ec import catalogue
from service.api import bodies, designs
from service.api.app import create_app

X = np.random.default_rng(0).uniform(-5, 5, (60, 2))
BODY = {
    "x": X.tolist(),
    "y": [None, *(X[1:] ** 2).sum(axis=1).tolist()],
    "bounds": [[-5, 5]] * 2,
    "budget": 300,
}


@pytest.fixture(scope="module")
def client():
    with TestClient(create_app(), base_url="http://127.0.0.1:8000") as client:
        yield client


def changed(**fields):
    return json.dumps(BODY | fields)


def assert_problem(response, status, cause):
    assert (response.status_code, response.headers["content-type"]) == (status, "application/problem+json")
    problem = json.loads(response.text, parse_constant=pytest.fail)
    assert {"type", "title", "instance"} <= problem.keys()
    assert problem["status"] == status
    assert cause in problem["detail"]
    assert len(response.content) < 2000


def test_a_design_is_the_librarys_and_runs(client):
    options = {"maximize": True, "noisy": True, "workers": 4}
    plan = designer.Design.from_json(client.post("/v1/designs", json=BODY | options).text)
    assert plan == designer.design(X, BODY["y"], BODY["bounds"], budget=300, **options)
    result = designer.minimize(lambda x: x @ x, BODY["bounds"], budget=300, design=plan, seed=0)
    assert result.design.workflow == plan.workflow
    assert result.fun < 1


def test_integrality_reaches_the_design(client):
    body = BODY | {"x": [[0.5, 0], *X.round()[1:].tolist()], "integrality": [True, False]}
    assert "not a whole number" in client.post("/v1/designs", json=body).json()["notes"][0]


def test_the_id_follows_the_design(client):
    ids = [client.post("/v1/designs", content=changed(budget=n)).json()["id"] for n in (300, 3e2, 301)]
    assert ids[0] == ids[1] != ids[2]


@pytest.mark.parametrize(
    "fields",
    [
        {"y": [None] * 60},
        {"y": [1] * 60},
        {"y": [1.7e308, -1.7e308] * 30},
        {"x": [[0, 0]], "y": [1]},
        {"budget": 1},
        {"bounds": [[-8e307, 8e307]] * 2},
    ],
)
def test_poor_samples_still_get_a_design(client, fields):
    response = client.post("/v1/designs", json=BODY | fields)
    assert response.status_code == 200
    assert designer.Design.from_json(response.text).workflow.branches


BAD_BODIES = {
    "empty": ("", "not valid JSON"),
    "not text": (b"\x80\x81{", "not valid JSON"),
    "list": ("[]", "must be a JSON object"),
    "NaN": (changed(y=[np.nan] * 60), "null"),
    "overflow": (changed(y=[7777] * 60).replace("7777", "1e999"), "y/0: Input should be a finite number"),
    "huge integer": (changed(x=[[10**400, 0]] * 60), "x/0/0"),
    "deep": ("[" * 50_000, "nested too deeply"),
    "deep field": (changed(x=json.loads("[" * 200 + "]" * 200)), "x/0/0"),
    "ragged": (changed(x=[[0, 0], [0]]), "row 1 of x has 1 numbers"),
    "booleans": (changed(x=[[0, True]] * 50_000), "x/0/1: Input should be a valid number"),
    "long string": (changed(y=["1" * 100_000]), "y/0"),
    "null in x": (changed(x=[[0, None]]), "x/0/1"),
    "short y": (changed(y=[1]), "each of the 60 rows"),
    "no rows": (changed(x=[], y=[]), "no rows"),
    "no variables": (changed(x=[], y=[], bounds=[]), "bounds is empty"),
    "inverted": (changed(bounds=[[5, -5]] * 2), "inverted"),
    "triple": (changed(bounds=[[0, 1, 2]] * 2), "bounds/0"),
    "outside": (changed(bounds=[[8, 9]] * 2), "no row of x lies"),
    "boolean budget": (changed(budget=True), "budget"),
    "fractional budget": (changed(budget=1.5), "budget"),
    "zero budget": (changed(budget=0), "budget"),
    "huge budget": (changed(budget=10**400), "budget"),
    "integrality": (changed(integrality=[True]), "integrality has 1 flags"),
    "missing": ('{"x": [[0]], "y": [0], "budget": 5}', "bounds: Field required"),
    "unknown": (changed(**{"maximise" * 1000: True}), "'maximise"),
    "half a character": ('{"\\ud800": 1}', "unknown"),
    "repeated": ('{"budget": 1, "budget": 2}', "'budget' occurs twice"),
}


@pytest.mark.parametrize(("content", "cause"), BAD_BODIES.values(), ids=BAD_BODIES)
def test_bad_input_gets_a_short_problem_with_the_cause(client, content, cause):
    assert_problem(client.post("/v1/designs", content=content), 422, cause)


def test_limits_are_stated_when_passed(client):
    too_long = b" " * (bodies.MOST_BYTES + 1)
    assert_problem(client.post("/v1/designs", content=too_long), 413, "16 MiB")
    assert_problem(client.post("/v1/designs", content=iter([too_long])), 413, "16 MiB")
    for fields in (
        {"x": [[0]] * 100_001},
        {"x": [[]] * 200_000},
        {"x": [[0] * 2_000_000]},
        {"bounds": [[0, 1]] * 1001},
    ):
        assert_problem(
            client.post("/v1/designs", json=BODY | fields), 413, "100,000 rows, 1,000 variables and 2,000,000"
        )


def test_modules_are_listed_and_found_by_name(client):
    items = {item["name"]: item for item in client.get("/v1/modules").json()["items"]}
    assert list(items.values()) == json.loads(json.dumps(catalogue.entries()))
    for spelling in ("pso+clpso", "pso%2Bclpso"):
        assert client.get(f"/v1/modules/{spelling}").json() == items["pso+clpso"]
    assert_problem(client.get("/v1/modules/binomal"), 404, "did you mean binomial")


def test_unknown_routes_and_methods_are_problems(client):
    assert_problem(client.get("/docs"), 404, "Not Found")
    assert_problem(client.get("/v1/designs"), 405, "Not Allowed")


def test_only_this_machine_and_its_own_origin_are_served(client):
    for host in ("localhost:1", "[::1]:8000", "127.0.0.1"):
        assert client.get("/healthz", headers={"host": host, "origin": f"http://{host}"}).status_code == 200
    for host in ("other.example", "localhost.example", "localhost:1@other.example", "[", ""):
        assert_problem(client.get("/healthz", headers={"host": host}), 403, "Host")
    for origin in ("http://other.example", "null", "http://127.0.0.1:8001"):
        assert_problem(client.post("/v1/designs", json=BODY, headers={"origin": origin}), 403, "origin")


def test_the_openapi_document_describes_every_body(client):
    response = client.get("/openapi.json")
    document = response.json()
    for reference in re.findall(r'"\$ref":"([^"]+)"', response.text):
        assert reference.removeprefix("#/components/schemas/") in document["components"]["schemas"]
    operation = document["paths"]["/v1/designs"]["post"]
    assert set(operation["requestBody"]["content"]["application/json"]["schema"]["required"]) == set(BODY)
    assert {"200", "403", "413", "422"} <= operation["responses"].keys()
    described = document["components"]["schemas"]["DesignDocument"]["properties"]
    assert described.keys() == client.post("/v1/designs", json=BODY).json().keys()


def test_health_answers_while_a_design_is_under_way(client, monkeypatch):
    started, answered = threading.Event(), threading.Event()

    def held_design(*arguments, **options):
        started.set()
        assert answered.wait(20)
        return designer.design(*arguments, **options)

    monkeypatch.setattr(designs, "design", held_design)
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(client.post, "/v1/designs", json=BODY)
        assert started.wait(20)
        assert client.get("/healthz").json() == {"status": "ok"}
        answered.set()
        assert pending.result().status_code == 200


def test_a_real_server_gives_the_same_design(client):
    command = [sys.executable, "-c", "from service.cli import main; main()", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(filter(None, map(re.compile(r"http://127\.0\.0\.1:\d+").search, server.stderr)))[0]
            response = httpx.post(f"{address}/v1/designs", json=BODY, timeout=60, trust_env=False)
        finally:
            server.terminate()
    assert response.json()["workflow"] == client.post("/v1/designs", json=BODY).json()["workflow"]
