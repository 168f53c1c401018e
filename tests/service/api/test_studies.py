import csv
import io
import json
import time

import numpy as np
import pytest

import designer
from modular_ec import preset
from service.studies import asking

BOX = [[-1, 1]] * 3
on_both_databases = pytest.mark.parametrize("start", ["sqlite", "postgres"], indirect=True)


def sphere(x):
    return float(((np.array(x) - 0.3) ** 2).sum())


def created(client, **fields):
    response = client.post("/v1/studies", json={"bounds": BOX, "budget": 60, "seed": 0} | fields)
    assert response.status_code == 201, response.text
    return response.headers["location"]


def ask(client, url, **fields):
    return client.post(f"{url}/ask", json=fields).json()["trials"]


def tell(client, url, *results):
    fields = ("id", "value", "constraints")
    return client.post(
        f"{url}/tell", json={"results": [dict(zip(fields, each, strict=False)) for each in results]}
    )


def finish(client, url, evaluate, count=10):
    """Gives every trial with its result."""
    told, results = [], []
    while True:
        answer = client.post(f"{url}/tell", json={"results": results, "ask": {"count": count}}).json()
        if not answer["trials"]:
            assert answer["state"] == "finished"
            return told
        results = [{"id": trial["id"], **evaluate(trial["x"])} for trial in answer["trials"]]
        told += [{"x": trial["x"], **result} for trial, result in zip(answer["trials"], results, strict=True)]


@pytest.mark.parametrize("maximize", [False, True])
def test_a_study_is_the_librarys_run(client, maximize):
    sign = -1 if maximize else 1
    url = created(client, maximize=maximize, x0=[0.5, 0, 0])
    told = finish(client, url, lambda x: {"value": None if x[0] < -0.5 else sign * sphere(x)}, count=7)
    optimizer, points = designer.Optimizer(BOX, budget=60, seed=0, maximize=maximize, x0=[0.5, 0, 0]), []
    while trials := optimizer.ask(7):
        for trial in trials:
            optimizer.tell(trial, None if trial.x[0] < -0.5 else sign * sphere(trial.x))
            points.append(trial.x.tolist())
    own, study, result = optimizer.result(), client.get(url).json(), client.get(f"{url}/result").json()
    assert [each["x"] for each in told] == points
    assert (study["told"], study["failed"]) == (60, own.nfail) and own.nfail > 0
    assert (
        (result["x"], result["value"])
        == (study["best"]["x"], study["best"]["value"])
        == (own.x.tolist(), own.fun)
    )
    assert (result["message"], result["workflow"]) == (own.message, own.design.workflow.to_dict())


def test_the_convergence_curve_is_the_running_best_at_bounded_size(client):
    url = created(client, workflow="DE")
    values = [each["value"] for each in finish(client, url, lambda x: {"value": sphere(x)})]
    steps = [(n + 1, value) for n, value in enumerate(values) if value < min(values[:n], default=np.inf)]
    for points, expected in ((200, steps), (2, [steps[0], steps[-1]])):
        curve = client.get(f"{url}/convergence", params={"points": points}).json()
        assert [(step["evaluations"], step["value"]) for step in curve["points"]] == expected
    assert len(steps) > 2
    assert client.get(f"{url}/result").json()["workflow"] == preset("DE").to_dict()


def test_a_study_from_a_design_takes_its_settings_and_samples(client, assert_problem):
    x = [[0.3, 0.3, 0.3], *np.random.default_rng(0).uniform(-1, 1, (29, 3)).tolist()]
    body = {"x": x, "y": [-sphere(row) for row in x], "bounds": BOX, "budget": 20, "maximize": True}
    design = client.post("/v1/designs", json=body).json()
    url, bare, other = (
        client.post("/v1/studies", json={"design_id": design["id"], **fields}).headers["location"]
        for fields in ({}, {"samples": None}, {"bounds": BOX, "budget": 5})
    )
    client.delete(f"/v1/designs/{design['id']}")
    assert len(finish(client, url, lambda x: {"value": -sphere(x)})) == 20
    assert client.get(url).json()["best"] == {"trial": None, "x": x[0], "value": 0, "max_violation": 0}
    assert client.get(f"{url}/result").json()["workflow"] == design["workflow"]
    assert [
        (each["best"], each["budget"]) for each in (client.get(bare).json(), client.get(other).json())
    ] == [(None, 20), (None, 5)]
    assert_problem(client.post("/v1/studies", json={"design_id": design["id"]}), 404, "No design")


def test_a_feasible_result_beats_a_lower_one(client, assert_problem):
    samples = {"x": [[0, 0, 0], [1, 1, 1], [5, 0, 0]], "y": [0, None, 1], "constraints": [[2], [], [0]]}
    url = created(client, samples=samples)
    assert "1 of 3 rows lie outside" in client.get(url).json()["notes"][0]
    ask(client, url, count=5)
    problem = assert_problem(tell(client, url, (0, 1, [1]), (1, 1)), 422, "has 0 constraint values")
    assert problem["errors"][0]["pointer"] == "#/results/1/constraints"
    assert tell(client, url, (0, 1, [1])).json()["best"]["trial"] == 0
    answer = tell(client, url, (1, 9, [-1]), (2, -5, [0.1]), (3, None), (4, -9, [None])).json()
    assert (answer["best"]["trial"], answer["failed"]) == (1, 2)
    assert client.get(f"{url}/result").json()["value"] == 9


def test_only_failures_give_no_best(client):
    url = created(client, budget=12)
    finish(client, url, lambda x: {"value": None})
    result = json.loads(client.get(f"{url}/result").text, parse_constant=pytest.fail)
    assert (result["success"], result["x"], result["value"], client.get(url).json()["best"]) == (
        False,
        None,
        None,
        None,
    )
    assert "No finite value" in result["message"]


def test_a_noisy_study_recommends_a_mean(client):
    url, noise = created(client, noisy=True, budget=200), np.random.default_rng(0)
    finish(client, url, lambda x: {"value": sphere(x) + noise.normal(0, 0.1)}, count=20)
    assert client.get(f"{url}/result").json()["value"] > client.get(url).json()["best"]["value"]


def test_integers_are_whole_and_a_small_space_runs_out(client):
    url = created(client, bounds=[[0, 3], [0, 3]], integrality=[True, True], budget=100)
    told = finish(client, url, lambda x: {"value": sum(x)})
    assert sorted(each["x"] for each in told) == [[a, b] for a in range(4) for b in range(4)]
    assert {type(number) for each in told for number in each["x"]} == {int}
    assert "exhausted" in client.get(f"{url}/result").json()["message"]


def test_several_objectives_give_a_front(client, assert_problem):
    samples = {"x": [[1, 1, 1], [0, 0, 1]], "y": [None, [9, -9]]}
    url = created(client, n_objectives=2, maximize=[False, True], samples=samples)
    told = finish(client, url, lambda x: {"value": [x[0], None if x[1] > 0.8 else x[0] - x[1] ** 2]})
    values = [each["value"] for each in told if None not in each["value"]]
    front = {(a, b) for a, b in values if not any(c <= a and d >= b and (c, d) != (a, b) for c, d in values)}
    assert {tuple(point["value"]) for point in client.get(f"{url}/result").json()["front"]} == front
    assert len(client.get(f"{url}/result", params={"points": 3}).json()["front"]) == 3
    assert "value_1,value_2" in client.get(f"{url}/export?format=csv").text
    assert_problem(tell(client, url, (0, 1)), 422, "a list of 2 numbers")


def test_a_permutation_is_a_list_of_its_items(client):
    url = created(client, bounds=None, permutation=6, x0=[5, 4, 3, 2, 1, 0])
    told = finish(client, url, lambda x: {"value": sum(abs(item - place) for place, item in enumerate(x))})
    assert all(sorted(each["x"]) == list(range(6)) for each in told)
    assert (
        client.get(f"{url}/result").json()["value"] == min(each["value"] for each in told) < told[0]["value"]
    )
    assert "0,5 4 3 2 1 0,18" in client.get(f"{url}/export?format=csv").text


@on_both_databases
def test_a_repeated_ask_or_tell_changes_nothing(start, assert_problem):
    client = start()
    url = created(client)
    held = [trial["x"] for trial in ask(client, url, count=3, client_id="a")]
    assert [trial["x"] for trial in ask(client, url, count=3, client_id="a")] == held
    assert [
        trial["id"] for trial in ask(client, url, client_id="b") + ask(client, url) + ask(client, url)
    ] == [3, 4, 5]
    assert [tell(client, url, (2, 0.1 + 0.2), (0, None), (0, None)).json()["stored"] for _ in range(2)] == [
        2,
        0,
    ]
    assert [trial["id"] for trial in ask(client, url, count=2, client_id="a")] == [1, 6]
    problem = assert_problem(tell(client, url, (1, 5), (2, 0.3)), 409, "Trial 2 has another result")
    assert [fault["pointer"] for fault in problem["errors"]] == ["#/results/1"]
    assert_problem(tell(client, url, (1, 5), (1, 6)), 409, "Trial 1")
    assert_problem(tell(client, url, (1, 5), (2**53, 5)), 404, "No trial")
    assert [trial["id"] for trial in client.get(f"{url}/trials?pending=true").json()["items"]] == [
        1,
        3,
        4,
        5,
        6,
    ]
    assert_problem(client.get("/v1/studies/%00"), 404, "No study")
    assert client.delete(url).status_code == 204
    assert_problem(client.post(f"{url}/ask"), 404, "No study")


@on_both_databases
def test_a_lease_that_ran_out_passes_the_trial_on_and_the_first_result_counts(start, assert_problem):
    client = start()
    url = created(client, budget=2)
    ask(client, url, client_id="alive")
    [lost] = ask(client, url, client_id="slow", lease_seconds=0.001)
    time.sleep(0.01)
    [again] = ask(client, url, count=2, client_id="other")
    assert (again["id"], again["x"]) == (lost["id"], lost["x"])
    answer = client.post(f"{url}/ask", json={"client_id": "slow"}).json()
    assert (answer["trials"], answer["state"]) == ([], "waiting")
    assert tell(client, url, (lost["id"], 1)).json()["stored"] == 1
    assert_problem(tell(client, url, (lost["id"], 2)), 409, "another result")


def test_the_budget_grows_once_for_each_total(client, assert_problem):
    url = created(client, budget=15)
    finish(client, url, lambda x: {"value": sphere(x)})
    assert [client.patch(url, json={"budget": 25}).json()["state"] for _ in range(2)] == ["running"] * 2
    assert len(finish(client, url, lambda x: {"value": sphere(x)})) == 10
    assert_problem(client.patch(url, json={"budget": 20}), 409, "can only grow")


def test_pending_trials_are_limited(client, monkeypatch):
    monkeypatch.setattr(asking, "MOST_PENDING", 4)
    url = created(client)
    assert [len(ask(client, url, count=3)) for _ in range(3)] == [3, 1, 0]
    tell(client, url, (0, 1))
    assert len(ask(client, url, count=3)) == 1


def test_the_history_is_paged_and_exported(client, monkeypatch):
    monkeypatch.setattr("service.studies.records.ROWS_AT_ONCE", 7)
    space = {
        "=a": [0, 1],
        "value": {"type": "integer", "low": -5, "high": 5},
        "c": {"choices": ["=1+1", 'b,"c']},
    }
    url = created(client, bounds=None, space=space, budget=20)
    told = finish(client, url, lambda x: {"value": x["=a"] if x["value"] < 4 else None, "constraints": [-1]})
    client.patch(url, json={"budget": 21})
    ask(client, url)
    listed, token = [], ""
    while token is not None:
        page = client.get(f"{url}/trials", params={"limit": 8, "page_token": token}).json()
        listed, token = listed + page["items"], page["next_page_token"]
    assert [{key: trial[key] for key in told[0]} for trial in listed[:-1]] == told
    assert client.get(f"{url}/trials?newest_first=true&limit=1").json()["items"][0]["status"] == "pending"
    assert client.get(f"{url}/export").json() == {
        "version": 1,
        "study": client.get(url).json(),
        "trials": listed,
    }

    table = client.get(f"{url}/export?format=csv").text
    rows = list(csv.DictReader(io.StringIO(table)))
    assert [float(row["value"]) if row["value"] else None for row in rows] == [each["value"] for each in told]
    assert {row["c"] for row in rows} == {"'=1+1", 'b,"c'} and "'=a" in rows[0]
    assert client.post("/v1/designs", files={"file": ("history.csv", table)}).json()["sample_count"] == 20


def test_studies_are_listed_with_their_standing(client):
    url = created(client, name="<b>mine</b>")
    ask(client, url)
    tell(client, url, (0, 2))
    [newest] = client.get("/v1/studies?limit=1").json()["items"]
    assert (newest["name"], newest["told"], newest["best"]["value"]) == ("<b>mine</b>", 1, 2)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"bounds": [[3, 1]]}, "variable 0"),
        ({"bounds": None}, "Give the search space"),
        ({"permutation": 3}, "Give the search space"),
        ({"budget": None}, "budget"),
        ({"workers": 10**9}, "10000"),
        ({"x0": [9, 0, 0]}, "x0 is outside"),
        ({"x0": ["0", 0, 0]}, "x0/0"),
        ({"maximize": [True, False]}, "maximize"),
        ({"workflow": "unheard-of"}, "the presets are"),
        ({"workflow": ["uniform"]}, "stops early"),
        ({"workflow": 3}, "a workflow is"),
        ({"workflow": "DE", "n_objectives": 2}, "one objective"),
        ({"model": "shipped-designer", "n_objectives": 2}, "target designer"),
        ({"samples": {"x": [[0, 0, 0]], "y": []}}, "y has shape"),
        ({"samples": {"x": [], "y": [], "z": 1}}, "'z' is unknown"),
        ({"samples": {"x": [[0] * 3] * 2, "y": [1, 2], "constraints": [[1], []]}}, "row 1 of constraints"),
    ],
)
def test_a_faulty_study_gets_its_cause(client, assert_problem, fields, cause):
    assert_problem(client.post("/v1/studies", json={"bounds": BOX, "budget": 9} | fields), 422, cause)


def test_faulty_asks_and_tells_get_their_cause(client, assert_problem):
    url = created(client)
    assert_problem(client.post(f"{url}/ask", json={"count": 1001}), 422, "1000")
    assert_problem(tell(client, url, *[(0, 1)] * 1001), 422, "at most 1000")
    assert_problem(tell(client, url, (0,)), 422, "results/0/value: Field required")
    assert_problem(tell(client, url, (0, "1")), 422, "results/0/value: Input should be a valid number")
    assert_problem(client.post(f"{url}/tell", content='{"results": [{"id": 0, "value": NaN}]}'), 422, "null")
    assert_problem(client.post(f"{url}/tell", content=b" " * 2**23), 413, "4 MiB")
