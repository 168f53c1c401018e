import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import designer
from service.api import bodies, designs
from service.cli import app as command

DATASETS = Path(__file__).parents[3] / "datasets"
REACTOR, REACTOR_SPACE = DATASETS / "reactor_runs.csv", DATASETS / "reactor_space.toml"
X = np.random.default_rng(0).uniform(-5, 5, (60, 2))
BODY = {
    "x": X.tolist(),
    "y": [None, *(X[1:] ** 2).sum(axis=1).tolist()],
    "bounds": [[-5, 5]] * 2,
    "budget": 300,
}


def changed(**fields):
    return json.dumps(BODY | fields)


def test_a_design_is_the_librarys_and_runs(client):
    options = {"maximize": True, "noisy": True, "workers": 4}
    plan = designer.Design.from_json(client.post("/v1/designs", json=BODY | options).text)
    own = designer.design(X, BODY["y"], BODY["bounds"], budget=300, **options)
    assert plan == replace(own, model="shipped-designer")
    result = designer.minimize(lambda x: x @ x, BODY["bounds"], budget=300, design=plan, seed=0)
    assert result.design.workflow == plan.workflow
    assert result.fun < 1


def test_integrality_reaches_the_design(client):
    body = BODY | {"x": [[0.5, 0], *X.round()[1:].tolist()], "integrality": [True, False]}
    assert "not a whole number" in client.post("/v1/designs", json=body).json()["notes"][0]


def test_the_id_follows_the_design(client):
    ids = [client.post("/v1/designs", content=changed(budget=n)).json()["id"] for n in (300, 3e2, 301)]
    assert ids[0] == ids[1] != ids[2]


def test_samples_with_the_same_features_keep_their_own_design(client):
    ids = {client.post("/v1/designs", content=changed(y=[level] * 60)).json()["id"] for level in (1, 2)}
    assert len(ids) == 2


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
    "deep field": (changed(x=[[0, json.loads("[" * 200 + "]" * 200)]]), "x/0/1"),
    "ragged": (changed(x=[[0, 0], [0]]), "row 1 of x has 1 values"),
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
    "missing": ('{"x": [[0]], "y": [0], "budget": 5}', "Give the search space once"),
    "two spaces": (changed(space={"a": [0, 1]}), "Give the search space once"),
    "text for a number": (changed(bounds=None, space={"a": [0, 1]}, x=[{"a": "0.5"}]), "x/0/0"),
    "variable left out": (changed(bounds=None, space={"a": [0, 1]}, x=[{"b": 1}]), "the variable 'a'"),
    "half a name": (changed(bounds=None, space={"\ud800": [0, 1]}), "not valid Unicode"),
    "null in a name": (changed(name="a\0"), "name"),
    "unknown": (changed(**{"maximise" * 1000: True}), "'maximise"),
    "half a character": ('{"\\ud800": 1}', "unknown"),
    "repeated": ('{"budget": 1, "budget": 2}', "'budget' occurs twice"),
}


@pytest.mark.parametrize(("content", "cause"), BAD_BODIES.values(), ids=BAD_BODIES)
def test_bad_input_gets_a_short_problem_with_the_cause(client, assert_problem, content, cause):
    assert_problem(client.post("/v1/designs", content=content), 422, cause)


def test_limits_are_stated_when_passed(client, assert_problem, monkeypatch):
    claimed = {"content-length": str(bodies.MOST_BYTES + 1)}
    assert_problem(client.post("/v1/designs", content=b"", headers=claimed), 413, "150 MiB")
    for content in (b"[]," * 500_001, b"{}," * 500_001, b"0," * 10_000_000):
        assert_problem(client.post("/v1/designs", content=content), 413, "500,000 rows")
    assert_problem(
        client.post("/v1/designs", content=changed(bounds=[[0, 1]] * 1001)), 413, "1,000 variables"
    )
    assert_problem(client.post("/v1/designs", content=changed(x=[[0] * 1001])), 413, "A row exceeds")
    assert_problem(client.post("/v1/designs", content=changed(x=[[0] * 1000])), 422, "has 1000 values")
    wordy = changed(bounds=None, space={"a" * 300_000: [0, 1]})
    assert_problem(client.post("/v1/designs", content=wordy), 413, "256 KiB")
    monkeypatch.setattr(bodies, "MOST_BYTES", 2**20)
    assert_problem(client.post("/v1/designs", content=iter([b" " * 2**21])), 413, "1 MiB")


def test_a_named_space_takes_rows_as_objects_or_lists(client):
    space = {"rate": {"low": 1e-3, "high": 1, "log": True}, "n": {"type": "integer", "low": 1, "high": 9}}
    space |= {"kind": {"choices": ["a", "b", True]}, "fixed": 2.5}
    rows = [[0.01 * n, n, ["a", "b", True, "other"][n % 4], 2.5] for n in range(1, 10)]
    body = {"space": space, "y": list(range(9)), "budget": 50}
    as_lists = client.post("/v1/designs", json=body | {"x": rows}).json()
    as_objects = [dict(zip(space, row, strict=True)) for row in rows]
    assert client.post("/v1/designs", json=body | {"x": as_objects}).json() == as_lists
    assert (as_lists["sample_count"], as_lists["variables"]) == (7, 4)
    assert "'kind' is not one of" in as_lists["notes"][0]


def test_designs_are_stored_listed_in_pages_and_deleted(start, assert_problem):
    client = start()
    made = [client.post("/v1/designs", json=BODY | {"name": f"n{n}"}).json() for n in range(5)]
    client = start()
    assert client.get(f"/v1/designs/{made[0]['id']}").json() == made[0]
    first = client.get("/v1/designs", params={"limit": 2}).json()
    assert client.delete(f"/v1/designs/{made[3]['id']}").status_code == 204
    rest = client.get("/v1/designs", params={"limit": 3, "page_token": first["next_page_token"]}).json()
    assert [item["name"] for item in first["items"] + rest["items"]] == ["n4", "n3", "n2", "n1", "n0"]
    assert rest["next_page_token"] is None
    for method in ("GET", "DELETE"):
        assert_problem(client.request(method, f"/v1/designs/{made[3]['id']}"), 404, "No design")
    assert_problem(client.get("/v1/designs", params={"limit": 0}), 422, "limit")


def test_an_unknown_model_is_named(client, assert_problem):
    assert_problem(
        client.post("/v1/designs", json=BODY | {"model": "other"}), 404, "No model has the id 'other'"
    )


def uploaded(client, name="runs.csv", space=None, **fields):
    files = {"file": (name, REACTOR.read_bytes())} | ({"space": ("s.toml", space)} if space else {})
    return client.post("/v1/designs", files=files, data=fields)


@pytest.mark.parametrize("has_space", [False, True])
def test_an_uploaded_table_gets_the_commands_design(client, has_space):
    arguments = [
        "design",
        str(REACTOR),
        "--budget",
        "80",
        "--maximize",
        *["--space", str(REACTOR_SPACE)] * has_space,
    ]
    printed = json.loads(CliRunner().invoke(command, arguments).stdout)
    space = REACTOR_SPACE.read_bytes() if has_space else None
    answer = uploaded(client, space=space, budget="80", maximize="true", objective="").json()
    for field in ("workflow", "features", "space", "bounds", "objective", "maximize", "budget"):
        assert answer[field] == printed[field]
    assert answer["name"] == "runs.csv"
    assert "--" not in " ".join(answer["notes"])


def test_a_files_name_chooses_no_place(client):
    assert uploaded(client, "../../runs.csv").json()["name"] == "_.._runs.csv"


def test_a_faulty_form_gets_its_cause(client, assert_problem):
    assert_problem(uploaded(client, "runs.pdf"), 422, "runs.pdf: the type '.pdf' is not read")
    assert_problem(uploaded(client, budget="many"), 422, "budget")
    assert_problem(uploaded(client, budget=["1", "2"]), 422, "twice")
    assert_problem(uploaded(client, bounds="1:0"), 422, "bounds '1:0' must be finite")
    assert_problem(uploaded(client, maximise="true"), 422, "'maximise' is unknown")
    assert_problem(uploaded(client, space=b"x = [1]"), 422, "s.toml: variable 'x'")
    assert_problem(client.post("/v1/designs", files={"file": (None, "a,b")}), 422, "must be a file")
    for media_type, status, cause in (("text/csv", 415, "-F file"), ("multipart/form-data", 422, "boundary")):
        assert_problem(
            client.post("/v1/designs", content="a", headers={"content-type": media_type}), status, cause
        )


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


@pytest.mark.parametrize("row", [[0, "1"], [0, True], [0], None])
def test_a_fault_far_down_a_table_is_found_at_its_row(client, row):
    x = np.random.default_rng(0).random((1300, 2)).tolist()
    x[1234] = row
    body = {"x": x, "y": [0] * len(x), "bounds": [[0, 1]] * 2, "budget": 100}
    answer = client.post("/v1/designs", json=body)
    assert answer.status_code == 422 and answer.json()["errors"][0]["pointer"].startswith("#/x/1234")
