import json

import pytest

from modular_ec import catalogue, preset
from modular_ec.multiobjective.catalogue import PARTS as MOEAD_PARTS
from modular_ec.permutation.catalogue import PARTS as PERMUTATION_PARTS


def names(client, **filters):
    return [item["name"] for item in client.get("/v1/modules", params=filters).json()["items"]]


def test_modules_are_listed_and_found_by_name(client, assert_problem):
    items = {item["name"]: item for item in client.get("/v1/modules?target=designer").json()["items"]}
    expected = [entry | {"target": "designer"} for entry in catalogue.entries()]
    assert list(items.values()) == json.loads(json.dumps(expected))
    for spelling in ("pso+clpso", "pso%2Bclpso"):
        assert client.get(f"/v1/modules/{spelling}").json() == items["pso+clpso"]
    assert_problem(client.get("/v1/modules/binomal"), 404, "did you mean binomial")


def test_the_other_optimisers_parts_are_listed_too(client):
    for target, parts in (("moead", MOEAD_PARTS), ("permutation", PERMUTATION_PARTS)):
        assert names(client, target=target) == [part.name for part in parts]
        assert client.get(f"/v1/modules/{parts[0].name}").json()["summary"] == parts[0].description
    assert len(set(names(client))) == len(catalogue.modules()) + len(MOEAD_PARTS) + len(PERMUTATION_PARTS)


def test_filters_narrow_the_list_together(client, assert_problem):
    modules = catalogue.modules()
    crossovers = [each.name for each in modules if each.type_name == "crossover"]
    assert names(client, target="designer", type="Crossover") == crossovers
    assert names(client, role="niching") == [each.name for each in modules if each.role == "niching"]
    fixed = [each.name for each in modules if not each.controllable]
    assert names(client, target="designer", controllable=False) == fixed
    assert "binomial" in names(client, search="BINOMIAL", type="crossover")
    assert names(client, search="binomial unheard-of") == []
    assert_problem(client.get("/v1/modules?type=mutant"), 422, "the types are")


def test_following_the_next_modules_gives_a_valid_workflow(client):
    modules = []
    while not (step := client.post("/v1/workflows/next", json={"modules": modules}).json())["complete"]:
        modules.append(step["modules"][len(modules) % len(step["modules"])])
    assert step["modules"] == []
    answer = client.post("/v1/workflows/validate", json={"modules": modules}).json()
    assert answer["workflow"] == {"version": 1, "modules": modules}


def test_every_preset_validates(client):
    for item in client.get("/v1/presets").json()["items"]:
        answer = client.post("/v1/workflows/validate", json=item["workflow"]).json()
        assert answer["tree"] == preset(item["name"]).tree()


@pytest.mark.parametrize(
    ("modules", "cause", "pointers"),
    [
        (["uniform"], "stops early", []),
        (["uniform", "binomial"], "cannot stand at position 1", ["#/modules/1"]),
        (["uniform", "binomal"], "did you mean binomial", ["#/modules/1"]),
        ([{"name": "uniform", "parameters": {"F": 1}}], "has no parameter 'F'", ["#/modules/0"]),
        (["uniform"] * 100, "at most 42", ["#/modules"]),
    ],
)
def test_a_faulty_workflow_gets_its_cause_and_place(client, assert_problem, modules, cause, pointers):
    problem = assert_problem(client.post("/v1/workflows/validate", json={"modules": modules}), 422, cause)
    assert [fault["pointer"] for fault in problem["errors"]] == pointers
