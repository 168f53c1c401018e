"""Training MOEA/D's agents, and using the result."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import designer
from designer.multiobjective.baselines import play_baseline, play_trained
from designer.multiobjective.problems import benchmark
from designer.multiobjective.team import SHIPPED, Team
from designer.training.moead import MoeadRecipe, MoeadTrainer
from modular_ec.multiobjective.controls import AGENTS, DEFAULT

TINY = {"iterations": 2, "episodes_per_iteration": 2, "validation_problems": 2, "budgets": [300, 900]}


def trained(folder, start_from=None, **settings):
    pytest.importorskip("torch")
    trainer = MoeadTrainer(MoeadRecipe.from_dict(TINY, settings), folder, start_from)
    with ThreadPoolExecutor(1) as pool:
        rows = list(trainer.run(pool))
    assert np.isfinite([rows[-1]["loss"], rows[-1]["validation_score"]]).all()
    return folder / "model"


@pytest.mark.parametrize(
    "settings",
    [{"mixing": "qmix"}, {"mixing": "iql", "reward": "graded"}, {"joint": True, "reward": "triangle"}],
    ids=str,
)
def test_each_learner_makes_a_policy_for_the_published_algorithm(settings, tmp_path):
    model = trained(tmp_path, algorithm="published", objectives=[3], **settings)
    assert Team(model, "published").policy.actions == ((128,) if "joint" in settings else (2, 4, 4, 4))
    igds = play_trained(model, benchmark("DTLZ2", 3), 0, 4200, "published").igds
    assert len(igds) == 21
    assert igds.min() < igds[0]
    with pytest.raises(ValueError, match="steers the published MOEA/D"):
        designer.pareto(lambda x: x, [(0, 1)] * 2, n_objectives=2, budget=50, model=model)


@pytest.mark.parametrize("joint", [False, True])
def test_a_frozen_agent_rests_in_training_and_in_use(joint, tmp_path):
    settings = {"frozen": AGENTS[:3], "joint": joint, "margin": 0}
    team = Team(trained(tmp_path, **settings))
    episode = MoeadRecipe.from_dict(TINY, settings).task().play(team.policy, 1.0, 0, np.random.default_rng(0))
    explored = np.c_[np.unravel_index(episode.actions[:, 0], DEFAULT.counts)] if joint else episode.actions
    assert len(set(explored[:, 3])) > 1
    for actions in [*explored, *map(team.act, episode.states)]:
        assert tuple(actions[:3]) == DEFAULT.resting[:3]


def test_with_a_wide_margin_a_fine_tuned_policy_is_the_fixed_one(tmp_path):
    model, problem = trained(tmp_path, SHIPPED, margin=100), benchmark("WFG4", 3)
    assert len(Team(model).policy.card["stages"]) == len(Team().policy.card["stages"]) + 1
    fixed = play_baseline("steady", problem, 0, 3000).igds
    np.testing.assert_array_equal(play_trained(model, problem, 0, 3000).igds, fixed)
    assert not np.array_equal(play_trained(None, problem, 0, 3000).igds, fixed)


@pytest.mark.parametrize(
    "settings",
    [
        {"frozen": ["size"]},
        {"budgets": [900, 300]},
        {"objectives": [11]},
        {"reward": "square"},
        {"margin": -1},
    ],
    ids=str,
)
def test_a_bad_recipe_is_refused(settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))}|the agents are"):
        MoeadRecipe.from_dict(settings)
