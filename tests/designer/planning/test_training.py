import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from designer.planning import Outcome, plan
from designer.planning.policies import resolve_policy
from designer.planning.steering import CHOICES, INPUTS
from designer.policies.q_policy import QPolicy
from designer.training.planning import PlanningRecipe, PlanningTrainer

SMALL = {"iterations": 2, "episodes_per_iteration": 2, "validation_problems": 2}


def always(choice):
    bias = np.eye(len(CHOICES), dtype=np.float32)[None, [choice]]
    weights = np.zeros((1, len(INPUTS), len(CHOICES)), np.float32)
    return QPolicy(INPUTS, [len(CHOICES)], {"weights.0": weights, "biases.0": bias})


def test_a_model_trained_on_a_folder_plans_and_names_no_path(courier, tmp_path):
    pytest.importorskip("torch")
    trainer = PlanningTrainer(PlanningRecipe(problems=str(courier), **SMALL), tmp_path)
    with ThreadPoolExecutor(1) as pool:
        rows = list(trainer.run(pool))
    assert len(rows) == 2 and rows[-1]["loss"] > 0
    result = plan(courier / "domain.pddl", courier / "ring.pddl", policy=tmp_path / "model")
    assert result.outcome == Outcome.SOLVED
    card = (tmp_path / "model" / "model.json").read_text()
    assert str(courier.parent) not in card
    assert {"drive", "parked"} <= set(json.loads(card)["vocabulary"])


def test_an_episode_follows_the_policy_and_the_score_counts_its_steps(courier):
    control = PlanningRecipe(problems=str(courier)).task()
    for index, task in enumerate(control.tasks()):
        episode = control.play(always(0), 0.0, -1 - index, np.random.default_rng(0))
        result = plan(task, policy="ff")
        assert episode.is_terminal and not episode.actions.any()
        assert episode.states.shape == (len(episode.rewards) + 1, len(INPUTS))
        assert (episode.rewards[-1] > 1) == (result.outcome == Outcome.SOLVED)
        if result.outcome == Outcome.SOLVED:
            assert control.score(always(0), index) == pytest.approx(-np.log10(result.steps))


def test_a_problem_that_is_cut_off_scores_below_any_that_is_solved_within_the_cap(courier):
    control = PlanningRecipe(problems=str(courier), validation_steps=2).task()
    assert all(-np.log10(20) <= control.score(None, index) <= -np.log10(4) for index in range(2))


def test_a_broken_problem_or_a_missing_folder_stops_training_before_it_starts(courier, tmp_path):
    pytest.importorskip("torch")
    with pytest.raises(ValueError, match="--problems FOLDER"):
        PlanningTrainer(PlanningRecipe(), tmp_path / "run")
    folder = shutil.copytree(courier, tmp_path / "problems")
    (folder / "cut.sas").write_text("begin_version\n")
    with pytest.raises(ValueError, match=r"cut\.sas is truncated"):
        PlanningTrainer(PlanningRecipe(problems=str(folder)), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_model_with_other_inputs_is_refused(tmp_path):
    stranger = QPolicy(INPUTS[::-1], [len(CHOICES)], always(0).weights)
    for name, content in stranger.files("planning").items():
        (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match="other inputs"):
        resolve_policy(tmp_path)
