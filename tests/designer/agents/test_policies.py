"""The shipped agents in use."""

import json

import numpy as np
import pytest

import designer
from designer.opening import Opening
from designer.policies.composer import compose
from designer.policies.controller import Controller
from designer.policies.model import GRAPHS, SHIPPED, Model, resolve_model
from designer.situation import CONTEXT_NAMES
from modular_ec import Evaluator, Range, Run, Space, Workflow, catalogue
from modular_ec.module import REGISTER
from modular_ec.module_types import LocalSearch

PORTFOLIO = (
    "from_sample portfolio_2 quasi_newton hand_over ipop end size_log active_cma clip replace_all ipop end"
)
CONTEXT = np.zeros(len(CONTEXT_NAMES), np.float32)


def rastrigin(x):
    return (x**2 + 10 * (1 - np.cos(2 * np.pi * x))).sum(axis=1)


def controlled_run(workflow, objective, generator=None):
    controller = Controller(resolve_model(None), workflow, CONTEXT, generator)
    run = Run(workflow, Evaluator(Space([(-4, 5)] * 4), 1500), 0, controller=controller)
    run.finish(objective)
    return run, controller


def test_changing_the_prefix_changes_agent_1s_logits():
    model = resolve_model(None)

    def logits_after(prefix):
        tokens = [0, *(model.vocabulary.names.index(name) for name in prefix.split())]
        return model.agent1.run(None, {"context": CONTEXT[None], "tokens": np.array([tokens])})[0][0]

    one = logits_after("from_sample portfolio_4 quasi_newton ipop end")
    other = logits_after("from_sample portfolio_4 trust_region ipop end")
    np.testing.assert_allclose(one[:3], other[:3], atol=1e-5)
    assert np.abs(one[-1] - other[-1]).max() > 0.1


def test_agent_1_writes_legal_workflows_for_any_context():
    generator, model = np.random.default_rng(0), resolve_model(None)
    contexts = generator.uniform(-2, 2, (40, len(CONTEXT_NAMES))).astype(np.float32)
    assert len({compose(model, context, generator) for context in contexts}) > 10


def test_the_shipped_model_knows_the_catalogue_and_holds_no_local_path():
    known = resolve_model(None).vocabulary.entries
    for name, entry in known.items():
        parameters = catalogue.lookup(name).parameters
        assert entry["ranges"] == [each.name for each in parameters if isinstance(each, Range)]
    for path in SHIPPED.iterdir():
        assert b"site-packages" not in path.read_bytes() and b"networks.py" not in path.read_bytes()


def test_agent_2_sees_the_same_whatever_the_unit_and_offset_of_the_values():
    workflow = Workflow("uniform portfolio_2 " + "size_log rand_1 binomial clip one_to_one end " * 2)
    plain, moved = (
        np.array(
            [
                action.observation
                for action in controlled_run(workflow, objective, np.random.default_rng(0))[1].actions
            ]
        )
        for objective in (rastrigin, lambda x: 1e-9 * (rastrigin(x) - 100))
    )
    np.testing.assert_allclose(plain[:12], moved[:12], atol=1e-3)


def test_agent_2_moves_free_parameters_within_their_ranges_and_leaves_pinned_ones():
    pinned = catalogue.lookup("rand_1")(F=0.7)
    workflow = Workflow(["uniform", "size_log", pinned, "binomial", "clip", "one_to_one", "end"])
    run, _ = controlled_run(workflow, rastrigin, np.random.default_rng(0))
    assert {decision.settings[0]["rand_1"]["F"] for decision in run.decisions} == {0.7}
    rates = {decision.settings[0]["binomial"]["Cr"] for decision in run.decisions}
    assert len(rates) > 10 and min(rates) >= 0 and max(rates) <= 1


def test_a_module_that_the_model_never_saw_runs_under_control_with_its_defaults():
    try:

        class Wander(LocalSearch):
            name = "wander"
            parameters = (Range("reach", 0.0, 1.0, 0.3),)

            def vary(self, branch, state, x, settings):
                assert settings == {"reach": 0.3}
                return branch.arena.uniform_points(3)

        design = designer.Design(Workflow("uniform wander end"))
        assert (
            designer.minimize(rastrigin, [(-4, 5)] * 2, budget=200, design=design, vectorized=True).nfail == 0
        )
        assert "wander" not in compose(resolve_model(None), CONTEXT).names
    finally:
        del REGISTER["wander"]


def test_a_model_of_a_later_version_or_a_wrong_folder_is_refused(tmp_path):
    with pytest.raises(ValueError, match="not a model folder"):
        Model.load(tmp_path)
    files = {name: (SHIPPED / name).read_bytes() for name in ("model.json", *GRAPHS)}
    with pytest.raises(ValueError, match="version 99"):
        Model(files | {"model.json": json.dumps(json.loads(files["model.json"]) | {"version": 99})})


def probed(objective):
    opening = Opening(Evaluator(Space([(-4, 5)] * 6), 1000), np.random.default_rng(3))
    batch = opening.plan()
    opening.tell(batch, objective(batch.x))
    return {
        name: opening.describe().features[f"probe.{name}"]
        for name in ("interaction", "noise", "ruggedness", "plateau")
    }


def test_the_probes_tell_separable_noisy_rugged_and_stepped_functions_apart():
    bowl = probed(lambda x: (x**2).sum(axis=1))
    assert max(bowl.values()) < 1e-6
    assert probed(lambda x: x.sum(axis=1) ** 2)["interaction"] > 0.01
    assert probed(rastrigin)["interaction"] < 1e-6 < 0.01 < probed(rastrigin)["ruggedness"]
    assert probed(lambda x: (x**2).sum(axis=1) + np.random.default_rng(0).normal(size=len(x)))["noise"] > 1e-3
    assert probed(lambda x: np.floor(x**2).sum(axis=1))["plateau"] == 1


def test_a_run_explains_which_branch_spent_what():
    calls = []
    result = designer.minimize(
        lambda x: calls.append(x) or float(x @ x),
        [(-4, 5)] * 3,
        budget=400,
        seed=0,
        design=designer.Design(Workflow(PORTFOLIO)),
    )
    explanation = result.explanation
    assert explanation.opening == 10
    assert sum(branch.evaluations for branch in explanation.branches) == len(calls) - 10
    busiest = int(np.argmax([branch.evaluations for branch in explanation.branches]))
    assert all(
        name.split(".")[0] in explanation.branches[busiest].modules
        for name in explanation.parameters(busiest)
    )
    assert explanation.parameters(busiest) and "found the best point" in str(explanation)


def test_slow_modules_are_masked_in_many_variables():
    model, generator = resolve_model(None), np.random.default_rng(0)
    small, large = (
        {name for _ in range(30) for name in compose(model, CONTEXT, generator, dimension).names}
        for dimension in (100, 2000)
    )
    assert "lq_cma" in small and not large & {"lq_cma", "trust_region", "active_cma", "mirrored_cma"}
