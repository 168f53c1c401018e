"""The learners, on tiny tasks whose best policy is known, and the training loop."""

import dataclasses
import json
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import numpy as np
import pytest
import safetensors.numpy
import torch
from typer.testing import CliRunner

import designer
from designer.policies.composer import compose
from designer.policies.controller import Controller
from designer.policies.model import SHIPPED, Model, resolve_model
from designer.policies.observation import OBSERVATION_NAMES
from designer.problems.wide import Distribution
from designer.situation import CONTEXT_NAMES
from designer.training import ppo, reward, stage, trainer
from designer.training.episodes import Episode, open_problem, play
from designer.training.experience import group_of
from designer.training.export import Exporter
from designer.training.learner import Learner
from designer.training.proposals import propose
from designer.training.recipe import Recipe
from modular_ec import Evaluator, Run, Space, Workflow
from service.cli import app

VOCABULARY = resolve_model(None).vocabulary
TINY = Recipe(
    iterations=4,
    warm_start_iterations=2,
    problems_per_iteration=3,
    workflows_per_problem=2,
    validation_problems=2,
    distribution=Distribution(dimension_bands=((2, 3, 1.0),), budget_cap=200),
)


@pytest.fixture(scope="module")
def exporter():
    torch.set_num_threads(1)
    return Exporter(VOCABULARY)


def context_of(sign):
    return np.full(len(CONTEXT_NAMES), sign, np.float32)


def test_onnx_agrees_with_torch_on_the_shipped_weights():
    learner, model = Learner(VOCABULARY, TINY), resolve_model(None)
    learner.restore({"weights": safetensors.numpy.load_file(SHIPPED / trainer.WEIGHTS)})
    generator = np.random.default_rng(0)
    for length in (1, 5, 12):
        inputs = {
            "context": generator.normal(size=(1, len(CONTEXT_NAMES))).astype(np.float32),
            "tokens": generator.integers(len(VOCABULARY), size=(1, length)),
        }
        more = {
            "branches": np.sort(generator.integers(4, size=(1, length))),
            "observation": generator.normal(size=(1, length, len(OBSERVATION_NAMES))).astype(np.float32),
        }
        for session, network, given in [
            (model.agent1, learner.agent1, inputs),
            (model.agent2, learner.agent2, inputs | more),
        ]:
            expected = (
                network(**{name: torch.as_tensor(array) for name, array in given.items()}).detach().numpy()
            )
            assert np.abs(expected).max() > 0.01
            np.testing.assert_allclose(session.run(None, given)[0], expected, atol=1e-4)


def scored(workflow, context, earned):
    return Episode(
        workflow, context, [], np.ones(2), np.array([0.0, 1.0]), np.array([float(earned)]), np.zeros(1), 0
    )


def test_reinforce_learns_which_initialisation_each_context_rewards(exporter):
    best = {1: "sobol", -1: "gaussian"}
    recipe = Recipe(iterations=60, warm_start_iterations=0, agents="agent1", agent1_rate=(1.5e-3, 1e-3))
    learner, generator = Learner(VOCABULARY, recipe), np.random.default_rng(0)
    for iteration in range(recipe.iterations):
        model, groups = Model(exporter.files(learner.weights())), []
        for sign in (1, -1):
            workflows = [compose(model, context_of(sign), generator) for _ in range(16)]
            episodes = [scored(each, context_of(sign), each.names[0] == best[sign]) for each in workflows]
            groups.append(group_of(episodes, VOCABULARY))
        learner.learn(groups, iteration)
    for sign, name in best.items():
        assert (
            np.mean([compose(model, context_of(sign), generator).names[0] == name for _ in range(40)]) > 0.85
        )


def test_the_warm_start_learns_to_write_the_better_workflow(exporter):
    good, bad = (
        Workflow("halton trust_region bipop end"),
        Workflow("uniform size_50 pso clip replace_all end"),
    )
    learner = Learner(VOCABULARY, Recipe(agents="agent1"))
    group = group_of([scored(good, context_of(1), 3), scored(bad, context_of(1), 0)], VOCABULARY)
    for iteration in range(30):
        learner.learn([group], iteration)
    assert compose(Model(exporter.files(learner.weights())), context_of(1)) == good


TWO_BRANCHES = Workflow(
    "uniform portfolio_2 " + "size_log rand_1 binomial clip one_to_one hand_over end " * 2
)


def controlled(model, sign, generator):
    controller = Controller(model, TWO_BRANCHES, context_of(sign), generator)
    run = Run(TWO_BRANCHES, Evaluator(Space([(0, 1)] * 2), 96), 0, controller=controller)
    run.finish(lambda x: x.sum(axis=1))
    chosen = [next(iter(decision.settings.items())) for decision in run.decisions]
    return controller, chosen


def test_ppo_learns_the_branch_the_parameter_and_the_option_that_are_rewarded(exporter):
    """The context says which branch pays; a higher F and the option "nothing" always do."""
    recipe = Recipe(iterations=60, agents="agent2", agent2_rate=(1e-3, 5e-4), ppo_epochs=3)
    learner, generator = Learner(VOCABULARY, recipe), np.random.default_rng(0)
    for iteration in range(recipe.iterations):
        model, groups = Model(exporter.files(learner.weights())), []
        for sign in (1, -1):
            episodes = []
            for _ in range(12):
                controller, chosen = controlled(model, sign, generator)
                rewards = [
                    (branch == (sign > 0))
                    + 4 * settings["rand_1"]["F"]
                    + (settings["hand_over"]["take"] == "nothing")
                    - 3
                    for branch, settings in chosen
                ]
                marks = np.linspace(0, 1, len(rewards) + 1)
                episodes.append(
                    Episode(
                        TWO_BRANCHES,
                        context_of(sign),
                        controller.actions,
                        1 + 0 * marks,
                        marks,
                        np.array(rewards),
                        np.zeros(1),
                        0,
                    )
                )
            groups.append(group_of(episodes, VOCABULARY))
        learner.learn(groups, iteration)
    for sign in (1, -1):
        for branch, settings in controlled(model, sign, None)[1]:
            assert branch == (sign > 0)
            assert settings["rand_1"]["F"] > 0.65
            assert settings["hand_over"]["take"] == "nothing"


def test_an_untrained_agent_2_leaves_the_run_as_it_is(exporter):
    model, generator = Model(exporter.files(Learner(VOCABULARY, TINY).weights())), np.random.default_rng(0)
    for index in range(10):
        opened, workflow = (
            open_problem(Distribution(budget_cap=600).draw("train", index), (index,)),
            propose(generator),
        )
        assert np.array_equal(
            play(model, opened, workflow, "greedy").gaps, play(model, opened, workflow, "none").gaps
        )


def test_advantages_match_a_hand_worked_case():
    # The errors are 1 + 2 − 4 = −1, 0 + 1 − 2 = −1 and 3 − 1 = 2.
    advantages = ppo.advantages_of(np.array([1.0, 0.0, 3.0]), np.array([4.0, 2.0, 1.0]), 0.5)
    assert advantages.tolist() == [-1.0, 0.0, 2.0]


def test_the_reward_sees_precision_and_prefers_early_progress():
    progress = np.array([0.0, 0.5, 1.0])
    assert reward.progress_rewards(np.array([1.0, 1e-3, 1e-8]), progress).tolist() == [3 * 0.875, 5 * 0.625]
    assert reward.progress_rewards(np.array([1e-9, 1e-12, 0.0]), progress).tolist() == [0, 0]


def test_a_resumed_run_equals_an_unbroken_one_and_its_model_designs(tmp_path, exporter, monkeypatch):
    monkeypatch.setattr(trainer, "Exporter", lambda vocabulary: exporter)
    with ThreadPoolExecutor(1) as pool:
        unbroken = trainer.Trainer(TINY, tmp_path / "unbroken", SHIPPED)
        list(unbroken.run(pool))
        rows = trainer.Trainer(TINY, tmp_path / "broken", SHIPPED).run(pool)
        list(islice(rows, 2))
        rows.close()
        resumed = trainer.Trainer(TINY, tmp_path / "broken")
        assert [row["iteration"] for row in resumed.run(pool)] == [3, 4]
    model = Model.load(tmp_path / "broken" / stage.MODEL)
    assert model.id == Model.load(tmp_path / "unbroken" / stage.MODEL).id != resolve_model(None).id
    assert len(model.card["stages"]) == len(resolve_model(None).card["stages"]) + 1
    x = np.random.default_rng(0).random((30, 2))
    assert designer.design(x, x.sum(axis=1), [(0, 1)] * 2, budget=99, model=model).model == model.id
    with pytest.raises(ValueError, match="seed was 0"):
        trainer.Trainer(dataclasses.replace(TINY, seed=1), tmp_path / "broken")


def test_the_train_command_trains_from_scratch_on_worker_processes(tmp_path):
    (tmp_path / "recipe.json").write_text(json.dumps(TINY.to_dict()))
    arguments = [
        "train",
        str(tmp_path / "run"),
        "--recipe",
        str(tmp_path / "recipe.json"),
        "--iterations",
        "3",
    ]
    summary = json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)
    metrics = [json.loads(line) for line in (tmp_path / "run" / stage.METRICS).read_text().splitlines()]
    assert summary["finished"] and summary["validation_score"] == metrics[2]["validation_score"]
    assert Model.load(summary["model"]).card["stages"][0]["iterations"] == 3


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"iteratons": 3}, "iteratons"),
        ({"iterations": 0}, "iterations must be"),
        ({"agents": "all"}, "agents"),
        ({"distribution": {"clean": 2}}, "clean must be"),
        ({"distribution": {"claen": 1}}, "claen"),
        ({"version": 2}, "version 2"),
    ],
)
def test_a_bad_recipe_is_refused_with_its_cause(settings, cause):
    with pytest.raises(ValueError, match=cause):
        Recipe.from_dict(settings)
