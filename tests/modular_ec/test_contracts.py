"""What every module of the catalogue must do. Run as a script, it prints each module's trace digest."""

import hashlib
import json
import os
import subprocess
import sys
from collections import defaultdict
from functools import cache

import numpy as np
import pytest

from modular_ec import Choice, Evaluator, Run, Space, Workflow, catalogue
from modular_ec.arena import Sample
from modular_ec.module import Role

BUILT_IN = [module for module in catalogue.modules() if module.__module__.startswith(("modular_ec", "abc"))]
NAMES = [module.name for module in BUILT_IN]

DE = "rand_1 binomial clip one_to_one"
HOSTS = {
    Role.INITIALISATION: f"* size_log {DE} end",
    Role.SIZE: f"uniform * {DE} end",
    Role.DE_MUTATION: "uniform size_4log * binomial clip one_to_one end",
    Role.DE_CROSSOVER: "uniform size_4log rand_1 * clip one_to_one end",
    Role.GA_CROSSOVER: "uniform size_4log * gaussian_mutation clip ranking end",
    Role.GA_MUTATION: "uniform size_4log sbx * clip ranking end",
    Role.SWARM: "uniform size_4log * clip replace_all end",
    Role.STRATEGY: "uniform size_log * clip replace_all end",
    Role.MODEL_STRATEGY: "uniform size_log * end",
    Role.LOCAL_SEARCH: "uniform * end",
    Role.BOUNDARY: "uniform size_4log rand_2 binomial * one_to_one end",
    Role.DE_SELECTION: "uniform size_4log rand_1 binomial clip * end",
    Role.GA_SELECTION: "uniform size_4log sbx gaussian_mutation clip * end",
    Role.REPLACEMENT: "uniform size_4log pso clip * end",
    Role.MIGRATION: f"uniform rank_split_2 size_log {DE} end size_log {DE} * end",
    Role.HAND_OVER: "uniform random_split_2 size_log cma clip replace_all * end one_plus_one_cma * end",
    Role.REDUCTION: f"uniform size_50 {DE} * final_5 end",
    Role.FINAL_SIZE: f"uniform size_50 {DE} linear_reduction * end",
    Role.POPULATION_RESTART: "uniform size_2log best_2 binomial clip one_to_one * end",
    Role.RESTART: "uniform size_log cma clip replace_all * end",
    Role.END: f"uniform size_log {DE} *",
}


def hosted(module, **pinned):
    if module.role is Role.NICHING:
        host = "uniform * " + "size_log sbx random_reset clip tournament end " * module.branches
    else:
        host = HOSTS[module.role]
    return Workflow([module(**pinned) if name == "*" else name for name in host.split()])


def rugged(x):
    z = np.cumsum(x - 0.7, axis=1)
    return (z**2 + 0.8 * (1 - np.cos(5 * z))).sum(axis=1)


def hostile(x):
    """Failures of every kind, a plateau, and a slope into a corner."""
    values = np.floor(8 * x.sum(axis=1)) + x[:, 0]
    kind = np.floor(x[:, -1] * 1e3) % 11
    return np.select([kind == 0, kind == 1, kind == 2, kind == 3], [np.nan, np.inf, -np.inf, 1e300], values)


def trace(workflow, dimension, budget, objective=rugged, seed=5, integer=None):
    """Every batch of unit points that the workflow asks for, before any decoding."""
    evaluator = Evaluator(Space([(-2, 3)] * dimension, integer), budget)
    known = np.random.default_rng(1).uniform(-2, 3, (12, dimension))
    run = Run(workflow, evaluator, seed, sample=Sample(*evaluator.admit(known, objective(known))))
    batches = []
    while (batch := run.ask()) is not None:
        batches.append(batch.points.copy())
        run.tell(batch, objective(batch.x))
    return np.vstack(batches)


def digest(workflow):
    # Restarts need time to come due, and differ only from the second or third on.
    has_restart = any(module.type_name == "restart" for module in workflow.modules)
    traces = (
        [trace(workflow, 2, 9000)] if has_restart else [trace(workflow, 6, 1000), trace(workflow, 2, 300)]
    )
    return hashlib.sha256(b"".join(each.tobytes() for each in traces)).hexdigest()


@cache
def default_digest(name):
    return digest(hosted(catalogue.lookup(name)))


def test_there_are_ten_types_and_over_a_hundred_variants():
    structural = {"end", "size", "final_size"}
    variants = [module for module in BUILT_IN if module.type_name not in structural]
    assert len({module.type_name for module in variants}) == 10
    assert len(variants) > 100


def test_ids_are_distinct_16_bit_numbers_that_show_control_and_type():
    ids = catalogue.ids()
    assert len(set(ids.values())) == len(ids)
    for module in BUILT_IN:
        bits = f"{ids[module.name]:016b}"
        assert (len(bits), int(bits[0]), int(bits[1:7], 2)) == (16, module.controllable, module.type_number)
        assert int(bits[7:], 2) >= 1


def test_every_module_has_a_summary_and_a_source_and_only_controllable_ones_have_parameters():
    for entry in catalogue.entries():
        if entry["name"] in NAMES:
            assert entry["summary"] and entry["source"], entry["name"]
            assert entry["controllable"] or not entry["parameters"], entry["name"]


@pytest.mark.parametrize("name", NAMES)
def test_runs_its_exact_budget_inside_the_box(name):
    workflow = hosted(catalogue.lookup(name))
    for dimension in (1, 2, 20):
        for objective, integer in [(rugged, None), (hostile, None), (rugged, np.arange(dimension) % 2 == 0)]:
            points = trace(workflow, dimension, 523, objective, integer=integer)
            assert points.shape == (523, dimension)
            assert ((points >= 0) & (points <= 1)).all()


@pytest.mark.parametrize("name", [module.name for module in BUILT_IN if module.parameters])
def test_each_parameter_has_an_effect(name):
    module = catalogue.lookup(name)
    for parameter in module.parameters:
        values = parameter.options if isinstance(parameter, Choice) else (parameter.low, parameter.high)
        values = values[:2] if module.role is Role.MIGRATION else values  # Its host has two branches.
        digests = {digest(hosted(module, **{parameter.name: value})) for value in values}
        assert len(digests) == len(values), parameter.name


def test_no_two_variants_behave_alike():
    alike = defaultdict(list)
    for module in BUILT_IN:
        alike[module.role, default_digest(module.name)].append(module.name)
    assert [names for names in alike.values() if len(names) > 1] == []


def test_a_seed_repeats_every_module_in_another_process():
    environment = os.environ | {"PYTHONHASHSEED": "12345"}
    printed = subprocess.run(
        [sys.executable, __file__], env=environment, capture_output=True, check=True
    ).stdout
    assert json.loads(printed) == {name: default_digest(name) for name in NAMES}


def test_another_seed_gives_another_run():
    workflow = hosted(catalogue.lookup("rand_1"))
    assert not np.array_equal(trace(workflow, 3, 100, seed=0), trace(workflow, 3, 100, seed=1))


@pytest.mark.parametrize("name", [module.name for module in BUILT_IN if not module.members])
def test_the_unit_of_the_values_changes_nothing(name):
    workflow = hosted(catalogue.lookup(name))
    # Powers of two scale floats exactly, so any difference is a hidden absolute tolerance.
    small, large = (
        trace(workflow, 3, 700, lambda x, unit=unit: unit * rugged(x)) for unit in (2.0**-60, 2.0**40)
    )
    np.testing.assert_allclose(small, large, atol=1e-6)


if __name__ == "__main__":
    print(json.dumps({name: default_digest(name) for name in NAMES}))
